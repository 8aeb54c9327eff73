#include "compiler/dialect/dialect.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// Rows and columns of an operand as it enters the product. A vector is one column.
std::pair<int64_t, int64_t> sizesOf(RankedTensorType type, bool transposed) {
  if (type.getRank() == 1)
    return {type.getDimSize(0), 1};
  return {type.getDimSize(transposed ? 1 : 0), type.getDimSize(transposed ? 0 : 1)};
}

LogicalResult verifyShapes(ProductOp op) {
  const auto [aRows, aColumns] = sizesOf(op.getA().getType(), op.getTransposeA());
  const auto [bRows, bColumns] = sizesOf(op.getB().getType(), op.getTransposeB());
  const auto [outRows, outColumns] = sizesOf(op.getOut().getType(), op.getTransposeOut());
  auto differ = [](int64_t left, int64_t right) {
    return ShapedType::isStatic(left) && ShapedType::isStatic(right) && left != right;
  };
  if (differ(aColumns, bRows))
    return op.emitOpError() << "has a left factor of " << aColumns
                            << " columns but a right factor of " << bRows << " rows";
  if (differ(aRows, outRows))
    return op.emitOpError() << "has a left factor of " << aRows << " rows but an output of "
                            << outRows;
  if (differ(bColumns, outColumns))
    return op.emitOpError() << "has a right factor of " << bColumns << " columns but an output of "
                            << outColumns;
  return success();
}

LogicalResult verifyScale(ProductOp op, Value scale, const char* name, Value tensor,
                          const char* role) {
  const Type element = getElementTypeOrSelf(tensor);
  if (!scale || scale.getType() == element)
    return success();
  return op.emitOpError() << "expects " << name << " of the " << role << "'s element type "
                          << element << ", but has " << scale.getType();
}

LogicalResult verifyProduct(ProductOp op, bool takesBeta = true) {
  const Value out = op.getOut();
  if (failed(verifyScale(op, op.getAlpha(), "alpha", out, "output")) ||
      failed(verifyScale(op, op.getBeta(), "beta", out, "output")) ||
      failed(verifyScale(op, op.getScaleTerms(), "scale_terms", out, "output")) ||
      failed(verifyScale(op, op.getScaleOut(), "scale_out", out, "output")) ||
      failed(verifyScale(op, op.getScaleA(), "scale_a", op.getA(), "left factor")) ||
      failed(verifyScale(op, op.getScaleB(), "scale_b", op.getB(), "right factor")))
    return failure();
  const Type element = getElementTypeOrSelf(out);
  for (const auto factor : {op.getA(), op.getB()})
    if (isa<ComplexType>(factor.getType().getElementType()) && !isa<ComplexType>(element))
      return op.emitOpError() << "has a complex factor but an output of " << element;
  if (op.getBeta() && !takesBeta)
    return op.emitOpError("multiplies by its mask, so it takes no beta");
  if (op.getBeta() && op.getScaleOut())
    return op.emitOpError("takes beta or scale_out, but not both");
  return verifyShapes(op);
}

template <typename Op>
LogicalResult verifyWithEpilogue(Op op) {
  const Type element = getElementTypeOrSelf(op.getOut());
  if (op.hasEpilogue() && !isa<Float32Type, Float64Type>(element))
    return op.emitOpError() << "takes a bias, a relu or a dot product in f32 or f64 alone, but has "
                            << element;
  if (failed(verifyScale(op, op.getBias(), "bias", op.getOut(), "output")))
    return failure();
  return verifyProduct(op);
}

}  // namespace

bool ProductOp::overwritesOut() { return getBeta() && isConstantZero(getBeta()); }

LogicalResult SpmvOp::verify() {
  if (getTransposeB() || getTransposeOut())
    return emitOpError("can transpose its matrix, but not a vector");
  if (getDot() && getElementTypeOrSelf(getDot()) != getElementTypeOrSelf(getOut()))
    return emitOpError("expects a dot product of the output's element type");
  return verifyWithEpilogue(*this);
}

LogicalResult SpmmOp::verify() { return verifyWithEpilogue(*this); }

LogicalResult SddmmOp::verify() { return verifyProduct(*this, getSampling() == SamplingKind::Add); }

LogicalResult SpgemmOp::verify() {
  if (const auto fraction = getChunkFraction()) {
    const float value = fraction->convertToFloat();
    if (!(value > 0 && value <= 1))
      return emitOpError() << "expects a chunk fraction above 0 and at most 1, but has " << value;
  }
  return verifyProduct(*this);
}

LogicalResult MaskedSpgemmOp::verify() { return verifyProduct(*this, /*takesBeta=*/false); }

LogicalResult Spmm24Op::verify() {
  const auto encoding = sparse_tensor::getSparseTensorEncoding(getA().getType());
  if (encoding && !sparse_tensor::isNOutOfMLT(encoding.getLvlTypes().back()))
    return emitOpError() << "expects a left factor that is dense or structured[2, 4], but has "
                         << getA().getType();
  return verifyProduct(*this);
}

LogicalResult GemmOp::verify() { return verifyProduct(*this); }

}  // namespace spargo::compiler
