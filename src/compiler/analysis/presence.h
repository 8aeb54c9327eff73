// Where a value is present, in terms of which sparse operands store an entry.
#pragma once

#include <cstdint>

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "mlir/IR/Builders.h"

namespace spargo::compiler {

/// A set of sparse operands, one bit each.
using SourceSet = std::uint64_t;

/// The numbers of the set's members, ascending.
llvm::SmallVector<unsigned> membersOf(SourceSet set);

/// A union of intersections of patterns, such as that of `A * B + C`. No term contains another, and
/// the terms ascend, so equal covers compare equal.
class Cover {
public:
  static Cover nowhere() { return {}; }
  static Cover everywhere() { return of(0); }
  /// The places at which all of these operands store an entry.
  static Cover of(SourceSet sources);

  llvm::ArrayRef<SourceSet> terms() const { return terms_; }
  bool isNowhere() const { return terms_.empty(); }
  bool isEverywhere() const { return !terms_.empty() && terms_.front() == 0; }

  friend Cover operator|(Cover left, const Cover& right);
  friend Cover operator&(const Cover& left, const Cover& right);
  bool operator==(const Cover&) const = default;

private:
  void add(SourceSet term);

  llvm::SmallVector<SourceSet, 2> terms_;
};

/// Whether a value is present, both at run time and as far as the compiler can tell.
struct Presence {
  static Presence never() { return {nullptr, Cover::nowhere(), Cover::nowhere()}; }
  static Presence always() { return {nullptr, Cover::everywhere(), Cover::everywhere()}; }
  /// For a condition that follows from values, not from patterns.
  static Presence where(mlir::Value flag) { return {flag, Cover::everywhere(), Cover::nowhere()}; }

  bool isNever() const { return possible.isNowhere(); }
  bool isAlways() const { return certain.isEverywhere(); }
  /// Whether the operands' patterns alone say where the value is present.
  bool isExact() const { return possible == certain; }
  /// `flag`, or a new constant where that is null.
  mlir::Value buildFlag(mlir::OpBuilder& builder, mlir::Location location) const;

  mlir::Value flag;  ///< An i1. It may be null if the value is never or always present.
  Cover possible;    ///< The value is absent outside this cover,
  Cover certain;     ///< and present within this one.
};

/// The covers of a value that is like `ifPresent` where `condition` is present, and else like
/// `ifAbsent`. The result has no flag.
Presence chooseCovers(const Presence& condition, const Presence& ifPresent,
                      const Presence& ifAbsent);

/// The same with its flag.
Presence choose(mlir::OpBuilder& builder, mlir::Location location, const Presence& condition,
                const Presence& ifPresent, const Presence& ifAbsent);

}  // namespace spargo::compiler
