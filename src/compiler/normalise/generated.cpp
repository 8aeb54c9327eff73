// The ops whose region gives an element from its indices: tensor.generate and tensor.pad.

#include "compiler/builders.h"
#include "compiler/checks/operand_checks.h"
#include "compiler/normalise/structure.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

using Values = Mover::Values;

/// Copies a body that takes indices into one of a linalg.generic.
IRMapping cloneOverIndices(OpBuilder& builder, Location location, Block& body) {
  IRMapping mapping;
  for (const BlockArgument index : body.getArguments())
    mapping.map(index, linalg::IndexOp::create(builder, location, index.getArgNumber()));
  for (Operation& inner : body.without_terminator())
    builder.clone(inner, mapping);
  return mapping;
}

/// A dense tensor of the op's shape, whose elements the op's region gives from their indices.
Value generate(Mover& mover, Operation* op, ArrayRef<OpFoldResult> sizes) {
  RankedTensorType type = mover.resultType().dropEncoding();
  Values open;
  for (const auto [dimension, size] : llvm::enumerate(mover.valuesOf(sizes)))
    if (type.isDynamicDim(dimension))
      open.push_back(size);
  const Value empty = tensor::EmptyOp::create(mover, type, open);
  Block& body = op->getRegion(0).front();
  Value element = body.getTerminator()->getOperand(0);
  if (element.getParentBlock() != &body && body.getOperations().size() == 1)
    return linalg::FillOp::create(mover, element, empty).getResult(0);

  const auto build = [&](OpBuilder& inside, Location location, ValueRange) {
    linalg::YieldOp::create(inside, location,
                            cloneOverIndices(inside, location, body).lookupOrDefault(element));
  };
  return linalg::GenericOp::create(
             mover, TypeRange(type), ValueRange(), empty,
             mover.getMultiDimIdentityMap(type.getRank()),
             SmallVector<utils::IteratorType>(type.getRank(), utils::IteratorType::parallel), build)
      .getResult(0);
}

/// A kernel cannot end the run, so another finds the largest index that the body reads with.
void checkIndex(Mover& mover, Block& body, Value generated, Value index, Value size) {
  const int64_t rank = cast<ShapedType>(generated.getType()).getRank();
  const auto scalar = RankedTensorType::get({}, mover.getIndexType());
  const Value start =
      linalg::FillOp::create(mover, mover.index(0),
                             tensor::EmptyOp::create(mover, scalar, ValueRange()).getResult())
          .getResult(0);
  const auto build = [&](OpBuilder& inside, Location location, ValueRange elements) {
    const Value own = cloneOverIndices(inside, location, body).lookupOrDefault(index);
    linalg::YieldOp::create(inside, location,
                            arith::MaxUIOp::create(inside, location, elements[1], own).getResult());
  };
  const SmallVector<AffineMap> maps{mover.getMultiDimIdentityMap(rank),
                                    AffineMap::get(rank, 0, mover.getContext())};
  const Value largest =
      linalg::GenericOp::create(
          mover, TypeRange(scalar), generated, start, maps,
          SmallVector<utils::IteratorType>(rank, utils::IteratorType::reduction), build)
          .getResult(0);
  // With no elements nothing is read, and the largest index stays 0.
  Value shortest = mover.index(1);
  for (const Value length : mover.sizesOf(generated))
    shortest = arith::MinUIOp::create(mover, shortest, length);
  const Value room =
      arith::SubIOp::create(mover, arith::AddIOp::create(mover, size, mover.index(1)), shortest);
  CheckIndexOp::create(mover, tensor::ExtractOp::create(mover, largest, ValueRange()), room);
}

LogicalResult generateOp(tensor::GenerateOp op, PatternRewriter& rewriter) {
  if (!Mover::serves(op))
    return failure();
  Mover mover(op, rewriter);
  for (const Value size : op.getDynamicExtents())
    cf::AssertOp::create(
        mover, arith::CmpIOp::create(mover, arith::CmpIPredicate::sge, size, mover.index(0)),
        "an array has a negative size");
  const Value generated = generate(
      mover, op, getMixedValues(op.getType().getShape(), op.getDynamicExtents(), rewriter));
  Block& body = op.getBody().front();
  for (tensor::ExtractOp read : body.getOps<tensor::ExtractOp>())
    if (read.getTensor().getParentBlock() != &body)
      for (const auto [index, size] : llvm::zip(read.getIndices(), mover.sizesOf(read.getTensor())))
        checkIndex(mover, body, generated, index, size);
  return mover.finish(generated);
}

LogicalResult pad(tensor::PadOp op, PatternRewriter& rewriter) {
  if (!Mover::serves(op))
    return failure();
  Mover mover(op, rewriter);
  buildPaddingChecks(mover, op);
  const Values low = mover.valuesOf(op.getMixedLowPad()),
               high = mover.valuesOf(op.getMixedHighPad());
  Values sizes = mover.sizesOf(op.getSource());
  for (auto [size, before, after] : llvm::zip(sizes, low, high))
    size = createSum(mover, op.getLoc(), size, createSum(mover, op.getLoc(), before, after));

  const Value padding = op.getConstantPaddingValue();
  const RankedTensorType open =
      op.getType().clone(SmallVector<int64_t>(sizes.size(), ShapedType::kDynamic));
  const Value frame = isSparse(open) && padding && isConstantZero(padding)
                          ? tensor::EmptyOp::create(mover, open, sizes).getResult()
                          : generate(mover, op, getAsOpFoldResult(sizes));
  return mover.finish(InsertSliceOp::create(mover, frame.getType(), op.getSource(), frame, low,
                                            Values(low.size(), mover.index(1))));
}

}  // namespace

void addGeneratingPatterns(RewritePatternSet& patterns) { patterns.add(generateOp).add(pad); }

}  // namespace spargo::compiler
