// How a case of SpMV, SpMM or SDDMM is measured.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/check.h"
#include "bench/random_values.h"
#include "bench/session.h"
#include "bench/vendor.h"
#include "runtime/ops/products/products.h"

namespace spargo::bench {

/// A type with a dense width, which is 0 for a vector.
struct Variant {
  ElementType type;
  std::int64_t width = 0;
};

/// Calls `run` for each matrix and variant that was asked for, or else the standard ones.
void forEachCase(Session& session, const std::vector<Variant>& standard,
                 FunctionRef<void(const Matrix&, Variant)> run);

/// A dense matrix of random values, stored by rows or by columns.
class RandomMatrix {
public:
  RandomMatrix(Context& context, DenseOperand layout, std::uint64_t seed);

  Factor factor(bool transposed = false) const {
    return {stored_, operand_.columnMajor != transposed};
  }
  const DenseOperand& operand() const { return operand_; }
  /// `scratch` must be as long as a row.
  const double* row(std::int64_t row, std::vector<double>& scratch) const {
    return values_.gather(row * operand_.rowStride(), operand_.columnStride(), scratch);
  }

private:
  RandomValues values_;
  Tensor stored_;
  DenseOperand operand_;
};

struct ProductCase {
  std::string product;
  const Matrix& matrix;
  Variant variant;
  const RandomValues& sparseValues;
  double leastBytes;
  /// The layout and type of the result's values.
  DenseOperand output;
  /// The tensor that receives the result over `pattern`, given its values.
  FunctionRef<Tensor(const PatternRef& pattern, BufferRef values)> makeOutput;
  /// Runs Spargo's operation on the sparse matrix.
  FunctionRef<Tensor(const Tensor& sparse, Tensor output, const ProductSpec&)> spargo;
  /// Called only on a GPU.
  FunctionRef<std::vector<VendorAlgorithm>(const CsrOperand& sparse, const DenseOperand& output)>
      vendor;
  Reference reference;
  /// A last step that the vendor's call lacks. It is done for the check, and is not timed.
  std::function<void(const CsrOperand& sparse, const DenseOperand& output)> finishVendor;
};

/// Times both sides, checks them, and adds the result to the session.
void measure(Session& session, const ProductCase& product);

/// The bytes of the matrix's CSR arrays.
double csrBytes(const Matrix& matrix, ElementType type);
double bytesOf(const DenseOperand& matrix);

}  // namespace spargo::bench
