// How a kernel reaches its operands through its words.
#pragma once

#include "compiler/generate/emitter.h"
#include "compiler/generate/layout.h"

namespace spargo::compiler {

/// One iteration of the op's loops, or the part of it that is known so far.
struct Place {
  /// One a loop, and last the driver's entry, which counts as a loop of its own.
  llvm::SmallVector<Int> coordinates;
  /// A tensor that is indexed by exactly `flatLoops` has this offset, with no need of coordinates.
  Loops flatLoops;
  Int flat;
};

class Operands {
public:
  /// `narrow` promises that all sparse inputs have 32-bit indices.
  Operands(Emitter& emitter, const Schedule& schedule, const Layout& layout,
           llvm::ArrayRef<Int> words, unsigned addressSpace, bool narrow)
      : emitter(emitter),
        schedule(schedule),
        layout(layout),
        words_(words),
        addressSpace_(addressSpace),
        narrow_(narrow) {}

  Int word(unsigned number) const { return words_[number]; }
  mlir::Value pointer(unsigned word) const { return emitter.pointer(words_[word], addressSpace_); }

  unsigned entryLoop() const { return layout.firstScalarWord - layout.firstSizeWord; }
  Int size(unsigned loop) const;
  /// The point loops, led by the entry loop if the driver gives the points.
  Loops pointLoops() const;

  /// `place`, moved to the position of this row-major index within `loops`.
  Place locate(Place place, const Loops& loops, Int index) const;
  /// `place`, moved `steps` along the last of its flat loops.
  Place advance(Place place, Int steps) const;
  /// Whether nothing needs the coordinates of these loops apart.
  bool isFlat(const Loops& loops) const;
  /// Fills in the coordinates of the driver's entry.
  Place withDriverCoordinates(Place place) const;

  /// Item `index` of an array whose width is that of the sparse input's indices.
  Int loadIndex(unsigned input, mlir::Value array, Int index) const;
  Int position(unsigned input, Int group) const;
  /// Where a sparse source that is not the driver stores the entry, or -1.
  Int lookUp(unsigned source, const Place& place) const;
  mlir::Value loadEntry(unsigned source, Int entry) const;
  /// For the driver or a dense source.
  mlir::Value load(unsigned source, const Place& place) const;
  void store(unsigned result, const Place& place, mlir::Value value) const;

  /// Rewrites what `region` still takes from the program's function to take it from the words.
  void resolveCaptures(mlir::Region& region) const;

  Emitter& emitter;
  const Schedule& schedule;
  const Layout& layout;

private:
  Int evaluate(mlir::AffineExpr expression, const Place& place) const;
  Int offset(mlir::AffineMap map, const Place& place, unsigned firstSizeWord) const;
  Int coordinate(unsigned input, unsigned dimension, Int entry) const;
  Int search(unsigned source, const Place& place) const;
  mlir::Value gather(unsigned input, mlir::ValueRange indices) const;

  llvm::ArrayRef<Int> words_;
  unsigned addressSpace_;
  bool narrow_;
};

}  // namespace spargo::compiler
