// How one linalg.generic is to run as a kernel. spargo/abi_kernels.h explains the terms.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "compiler/analysis/presence.h"
#include "compiler/generate/combiner.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace spargo::compiler {

using Loops = llvm::SmallVector<unsigned>;

/// Keeps a kernel's parameters well within the GPU's 4 KiB.
inline constexpr std::size_t kMostKernelScalars = 64;

/// A tensor as the body reads it. Operands that agree in both are one source.
struct Source {
  mlir::Value tensor;
  mlir::AffineMap map;
  bool isSparse = false;
  bool hasValues = true;
};

/// Where an argument of the body comes from. With neither, it is absent or not read.
struct Argument {
  std::optional<unsigned> source;
  mlir::Value uniform;  ///< The scalar of a linalg.fill.
};

/// The iterations at which the sources store entries as `cover` asks, seen along some loops.
struct Iterations {
  Cover cover;
  Loops loops;
};

struct Schedule {
  mlir::linalg::GenericOp op;
  llvm::SmallVector<Source> sources;
  llvm::SmallVector<Argument> arguments;
  /// What the body uses from outside: tensors that it extracts from, and scalars but constants.
  llvm::SmallVector<mlir::Value> gathered, scalars;

  bool reduces = false;
  /// One a result; set for totals, and for the results of a reduction that is not serial.
  llvm::SmallVector<std::optional<Combiner>> combiners;
  bool serial = false;

  std::optional<unsigned> driver;
  bool driverGivesItems = false;
  /// If the driver's absent entries change the reduction, all in the same way: the loops along
  /// which they are counted.
  std::optional<Loops> countsAbsent;
  /// Set for a driver that is yet to be made.
  std::optional<Iterations> newPattern;
  /// Whether the sparse result keeps only some of the driver's entries.
  bool filters = false;

  /// Outermost first. The driver's entries go before the point loops or the item loops.
  Loops groupLoops, pointLoops, itemLoops;
  bool itemsAdjoin = false;

  /// Whether the result is a running value rather than one that each iteration stores.
  bool accumulates(unsigned result) const { return reduces || combiners[result].has_value(); }
  /// Whether its partial results need a flag to say that they have no term yet.
  bool startsAbsent(unsigned result) const {
    return combiners[result] && !combiners[result]->hasIdentity();
  }
};

SourceSet sparseSources(const Schedule& schedule);

/// Whether both maps have the same plain dimensions as results, in any order.
bool haveSameLoops(mlir::AffineMap left, mlir::AffineMap right);

/// Whether the new pattern is just unions and intersections of patterns over its own loops.
bool isMerge(const Schedule& schedule);

/// The loops of a map's results, which must all be plain dimensions.
Loops loopsOf(mlir::AffineMap map);

/// The schedule, or why the op has none and must run on the host.
std::variant<Schedule, std::string> findSchedule(mlir::linalg::GenericOp op);

}  // namespace spargo::compiler
