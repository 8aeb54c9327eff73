// What a kernel computes, whichever threads do it: the steps that host and GPU kernels share.
#pragma once

#include "compiler/generate/running.h"

namespace spargo::compiler {

/// The first kernel of a launch, or the one that folds its partial results.
enum class Phase { Work, Fold };

/// Some items of one group's points; in the fold, the slots of their partial results.
struct Piece {
  Int group, begin, end;
  Int slot;  ///< Where the partial results go, or -1 if the piece is all there is.
};

/// What one iteration gives.
struct Evaluated {
  Values results;  ///< One for each result of the op.
  Values running;
};

class Computation {
public:
  Computation(const Operands& operands, Phase phase)
      : operands_(operands),
        emitter_(operands.emitter),
        schedule_(operands.schedule),
        phase_(phase),
        running_(operands) {}

  const RunningValues& running() const { return running_; }

  Evaluated evaluate(const Place& place, const Values& running) const;
  /// Stores the results that are not totals.
  void storePoint(const Place& place, const Evaluated& point) const;
  void storeTotals(const Values& running) const;

  Piece piece(Int number) const;
  Place groupPlace(const Piece& piece) const;
  /// The running values with which a piece starts at a point.
  Values start(const Place& point) const;
  /// The loops that the piece's items count through, if they are plain dense ones.
  Loops denseItemLoops() const;
  /// Takes in one item. `pointNumber` counts the point within its group.
  Values step(const Place& point, Int pointNumber, Int item, const Values& running) const;
  void complete(const Piece& piece, const Place& point, Int pointNumber,
                const Values& running) const;

private:
  Element read(Evaluator& evaluator, unsigned source, const Place& place) const;
  Evaluated evaluateBody(Evaluator& evaluator, Elements arguments,
                         llvm::ArrayRef<Element> running) const;
  mlir::Value seed(unsigned result, const Place& place) const;
  Values seeds(const Place& place) const;
  Values countAbsent(Int present, const Loops& reduced, const Values& running) const;
  void finish(const Place& place, Values running) const;

  const Operands& operands_;
  Emitter& emitter_;
  const Schedule& schedule_;
  Phase phase_;
  RunningValues running_;
};

}  // namespace spargo::compiler
