// Compresses a 2:4 matrix and multiplies by it, padding whatever the library cannot take as it is.
#include "runtime/cuda/dense/cusparselt/plan_cache.h"
#include "runtime/cuda/dense/own_kernels.h"
#include "runtime/cuda/dense/structured.h"
#include "runtime/cuda/initcheck.h"
#include "runtime/kernels/structure.h"

namespace spargo::cuda {
namespace {

/// The sizes of the 2:4 matrix, and of dense ones, must span a multiple of this many bytes.
constexpr std::int64_t kStructuredBytes = 32, kDenseBytes = 16;

std::int64_t padded(std::int64_t size, std::int64_t bytes, ElementType type) {
  const std::int64_t multiple = bytes / static_cast<std::int64_t>(sizeOf(type));
  return ceilDiv(size, multiple) * multiple;
}

/// A matrix in the sizes and layout that the library wants: itself if it has them, and otherwise
/// memory of its own.
class Staged {
public:
  Staged(Context& context, const DenseOperand& matrix, std::int64_t rows, std::int64_t columns,
         bool columnMajor, bool apart = false)
      : context_(context),
        matrix_(matrix),
        operand_{rows, columns, columnMajor, matrix.values, matrix.type} {
    if (apart || isPadded() || columnMajor != matrix.columnMajor ||
        !matrix.values.isAligned(kLtAlignment)) {
      memory_ = context.allocate(rows * columns * sizeOf(matrix.type));
      operand_.values = memory_.get();
    }
  }

  const DenseOperand& operand() const { return operand_; }

  void copyIn() const {
    if (isPadded())
      context_.queue().setBytes(memory_.get(), 0, memory_.bytes());
    copy(operand_, matrix_);
  }
  void copyOut() const { copy(matrix_, operand_); }

private:
  bool isPadded() const {
    return operand_.rows != matrix_.rows || operand_.columns != matrix_.columns;
  }

  void copy(const DenseOperand& to, const DenseOperand& from) const {
    if (memory_.get())
      context_.device().kernels<StructureKernels>().copyMatrix(
          context_, {to.values, to.rowStride(), to.columnStride()},
          {from.values, from.rowStride(), from.columnStride()}, matrix_.rows, matrix_.columns,
          static_cast<std::int32_t>(sizeOf(matrix_.type)));
  }

  Context& context_;
  DenseOperand matrix_, operand_;
  DeviceMemory memory_;
};

class LtCompressedMatrix : public CompressedMatrix {
public:
  LtCompressedMatrix(Context& context, const DenseOperand& matrix) {
    const Staged dense(context, matrix, padded(matrix.rows, kStructuredBytes, matrix.type),
                       padded(matrix.columns, kStructuredBytes, matrix.type), false);
    dense.copyIn();
    memory_ = compressForLt(context, LtHandle(context), dense.operand());
    operand_ = dense.operand();
    operand_.values = memory_.get();
  }

  void multiply(Context& context, const DenseOperand& b, const DenseOperand& c,
                const ProductSpec& call) override {
    // The library wants i8 contiguous along the sum, and would scale integer sums in f32.
    const bool integers = isInteger(b.type);
    const bool scalesApart = integers && !(call.alpha.isOne() && !call.readsOutput);
    const std::int64_t columns = padded(b.columns, kDenseBytes, b.type);
    const Staged factor(context, b, operand_.columns, columns, b.columnMajor || integers);
    const Staged output(context, c, operand_.rows, columns, c.columnMajor, scalesApart);
    LtProduct product{operand_, factor.operand(), output.operand()};
    factor.copyIn();
    if (!integers) {
      product.alpha = call.alpha.as<float>();
      product.beta = call.libraryBeta().as<float>();
      if (call.readsOutput)
        output.copyIn();
    }

    const LtHandle handle(context);
    planFor(context, handle, product, call.repeated)->run(context, handle, product);
    markDefined(context, product.c);
    ++context.stats().launches;
    if (scalesApart)
      accumulate(context, output.operand(), c, call);
    else
      output.copyOut();
  }

private:
  DenseOperand operand_;
  DeviceMemory memory_;
};

}  // namespace

std::unique_ptr<CompressedMatrix> compressStructured(Context& context, const DenseOperand& matrix) {
  return std::make_unique<LtCompressedMatrix>(context, matrix);
}

}  // namespace spargo::cuda
