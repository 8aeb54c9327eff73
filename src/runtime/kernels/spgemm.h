// Sparse times sparse, and the merging of two patterns. All operands of a call have one index
// width, which the arrays of its result share, and one element type, which is its own sumType.
#pragma once

#include <cstdint>

#include "runtime/core/context.h"
#include "runtime/core/scalar.h"
#include "runtime/kernels/operands.h"
#include "support/function_ref.h"

namespace spargo {

/// Where a product's entries go.
struct ProductArrays {
  DevicePtr coordinates, values;
};

/// Called when a product's entries have been counted. It may throw, and a second call frees what
/// the first gave. Null arrays tell the kernel to stop there, leaving the positions as they are.
using AllocateProduct = FunctionRef<ProductArrays(std::int64_t entries)>;

inline CsrOperand productOperand(const CsrOperand& a, const CsrOperand& b, DevicePtr positions,
                                 std::int64_t entries, ProductArrays arrays) {
  return {.rows = a.rows,
          .columns = b.columns,
          .entries = entries,
          .wideIndices = a.wideIndices,
          .positions = positions,
          .coordinates = arrays.coordinates,
          .values = arrays.values,
          .type = a.type};
}

/// What the symbolic phase saw, which lets the numeric phase leave out kernels that would find no
/// row. The defaults are right for any product.
struct ProductProfile {
  bool startsWithThreads = false;
  bool lightRows = true, heavyRows = true;
  /// No row of the result has more entries.
  std::int64_t longestRow = INT64_MAX;
};

struct VendorSpgemm {
  /// The first to try. More frugal ones follow when it runs out of resources.
  SpgemmAlgorithm algorithm = SpgemmAlgorithm::Auto;
  float chunkFraction = 0.2F;
};

enum class MergeKind { Union, Intersection };

/// A CSR pattern made from one or two others, with the place of each entry in those, or -1.
struct MergedArrays {
  std::int64_t entries = 0;
  DeviceMemory positions, coordinates, leftPlaces, rightPlaces;

  /// Allocates all but `rightPlaces`, which follows the size of `leftPlaces` where it is needed.
  static MergedArrays allocate(Context& context, const CsrOperand& left, std::int64_t entries) {
    const std::size_t indexBytes = left.wideIndices ? 8 : 4;
    return {entries, context.allocate((left.rows + 1) * indexBytes),
            context.allocate(entries * indexBytes), context.allocate(entries * indexBytes)};
  }
};

/// Element i is scale * values[places[i]], and absent where the place is -1.
struct CombinedTerm {
  DevicePtr values;
  DevicePtr places;  ///< Null: the place of element i is i.
  Scalar scale = 1;
};

/// An array of sums or products of two terms. A product has no absent elements.
struct Combination {
  enum class Kind { Sum, Product } kind;
  CombinedTerm left, right;
  DevicePtr out;  ///< May be the values of a term that has no places.
  std::int64_t count;
  ElementType type;
  bool widePlaces;
};

class SpgemmKernels {
public:
  virtual ~SpgemmKernels() = default;

  /// Both phases: writes the a.rows + 1 positions of alpha a b, then its sorted coordinates and its
  /// values. Both factors have entries.
  virtual ProductProfile multiply(Context& context, const CsrOperand& a, const CsrOperand& b,
                                  Scalar alpha, DevicePtr positions, AllocateProduct allocate) = 0;

  /// The numeric phase alone: writes alpha a b to the values of `c`, which has the product's
  /// pattern.
  virtual void multiplyValues(Context& context, const CsrOperand& a, const CsrOperand& b,
                              const CsrOperand& c, Scalar alpha, const ProductProfile& profile) = 0;

  /// Writes a b to the values of `c`, whatever its pattern. Unless `hits` is null, sets that index
  /// to 1 for each entry of `c` that the product has too.
  virtual void multiplyMasked(Context& context, const CsrOperand& a, const CsrOperand& b,
                              const CsrOperand& c, DevicePtr hits) = 0;

  /// Both phases in the vendor's library. Returns false where there is no such library, or the
  /// library cannot do it.
  virtual bool multiplyWithVendor(Context& /*context*/, const CsrOperand& /*a*/,
                                  const CsrOperand& /*b*/, Scalar /*alpha*/,
                                  VendorSpgemm /*choice*/, DevicePtr /*positions*/,
                                  AllocateProduct /*allocate*/) {
    return false;
  }

  /// For patterns of one shape, whose entry counts together fit their index width.
  virtual MergedArrays merge(Context& context, const CsrOperand& left, const CsrOperand& right,
                             MergeKind kind) = 0;

  /// The entries whose index in `flags` is 1 rather than 0, with their places in `leftPlaces`.
  /// `flags` has one index to spare at its end, and is overwritten.
  virtual MergedArrays select(Context& context, const CsrOperand& pattern, DevicePtr flags) = 0;

  virtual void combine(Context& context, const Combination& combination) = 0;
};

/// visitType for the types that are their own sumType.
template <typename Visitor>
void visitSumType(ElementType type, Visitor&& visitor) {
  visitType(type, [&]<typename T>() {
    if constexpr (std::is_same_v<T, SumOf<T>>)
      visitor.template operator()<T>();
    else
      fail(ErrorKind::Internal, "no SpGEMM kernel takes ", type);
  });
}

}  // namespace spargo
