// What a kernel computes, whichever threads do it: the steps that host and GPU kernels share.
#pragma once

#include "compiler/generate/operands.h"

namespace spargo::compiler {

/// The first kernel of a launch, or the one that folds its partial results.
enum class Phase { Work, Fold };

/// Some items of one group's points; in the fold, the slots of their partial results.
struct Piece {
  Int group, begin, end;
  Int slot;  ///< Where the partial results go, or -1 if the piece is all there is.
};

/// "Running values" has one value for each total of a map, or each result of a reduction.
class Computation {
public:
  Computation(const Operands& operands, Phase phase)
      : operands_(operands),
        emitter_(operands.emitter),
        schedule_(operands.schedule),
        phase_(phase) {}

  Values identities() const;
  Values combine(const Values& left, const Values& right) const;
  Values loadPartials(Int index, Emitter::Load kind) const;
  void storePartials(Int index, const Values& running) const;

  /// The value of every result at a point of a map.
  Values evaluate(const Place& place, const Values& running) const;
  Values runningAmong(const Values& results) const;
  /// Stores those results of `evaluate` that are not totals.
  void storePoint(const Place& place, const Values& results) const;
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
  llvm::SmallVector<unsigned> accumulatingResults() const;
  Values evaluateWith(const Place& place, const Values& running, Values loaded,
                      unsigned next) const;
  Values seeds(const Place& place) const;
  Values countAbsent(Int present, const Loops& reduced, const Values& running) const;
  void finish(const Place& place, Values running) const;

  const Operands& operands_;
  Emitter& emitter_;
  const Schedule& schedule_;
  Phase phase_;
};

}  // namespace spargo::compiler
