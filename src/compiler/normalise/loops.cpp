#include "compiler/normalise/loops.h"

#include "compiler/builders.h"
#include "compiler/dialect/dialect.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// The coordinates in each dimension and then the values, in the order in which the op visits them.
SmallVector<Value> listEntries(sparse_tensor::ForeachOp op, PatternRewriter& rewriter) {
  const Location location = op.getLoc();
  Value source = op.getTensor();
  const auto type = cast<RankedTensorType>(source.getType());
  SmallVector<Type> vectors(type.getRank(),
                            RankedTensorType::get(ShapedType::kDynamic, rewriter.getIndexType()));
  vectors.push_back(RankedTensorType::get(ShapedType::kDynamic, type.getElementType()));
  const auto entriesOf = [&](Value tensor) -> SmallVector<Value> {
    return EntriesOp::create(rewriter, location, vectors, tensor, /*on_host=*/true).getVectors();
  };
  // Only a tensor without an encoding can be given an order.
  const AffineMap map = op.getOrder().value_or(rewriter.getMultiDimIdentityMap(type.getRank()));
  const auto order = llvm::map_to_vector(llvm::seq(map.getNumResults()),
                                         [&](unsigned place) { return map.getDimPosition(place); });
  if (SparseElementsAttr literal;
      !isSparse(type) && !order.empty() && matchPattern(source, m_Constant(&literal)))
    return entriesOf(sparse_tensor::ConvertOp::create(rewriter, location,
                                                      compressedType(type, order, false), source));
  if (map.isIdentity())
    return entriesOf(source);

  source =
      TransposeOp::create(rewriter, location, type.clone(applyPermutationMap(map, type.getShape())),
                          source, llvm::to_vector_of<int32_t>(order));
  const SmallVector<Value> listed = entriesOf(source);
  SmallVector<Value> byDimension = listed;
  for (const auto [place, dimension] : llvm::enumerate(order))
    byDimension[dimension] = listed[place];
  return byDimension;
}

LogicalResult foreachToLoop(sparse_tensor::ForeachOp op, PatternRewriter& rewriter) {
  const Location location = op.getLoc();
  const SmallVector<Value> byDimension = listEntries(op, rewriter);

  const Value zero = arith::ConstantIndexOp::create(rewriter, location, 0);
  const Value one = arith::ConstantIndexOp::create(rewriter, location, 1);
  const Value count = tensor::DimOp::create(rewriter, location, byDimension.back(), zero);
  SmallVector<Value> arguments;
  auto loop = scf::ForOp::create(
      rewriter, location, zero, count, one, op.getInitArgs(),
      [&](OpBuilder& body, Location, Value entry, ValueRange carried) {
        for (const Value vector : byDimension)
          arguments.push_back(tensor::ExtractOp::create(body, location, vector, entry));
        llvm::append_range(arguments, carried);
      });

  Operation* yield = op.getBody()->getTerminator();
  rewriter.mergeBlocks(op.getBody(), loop.getBody(), arguments);
  rewriter.setInsertionPoint(yield);
  rewriter.replaceOpWithNewOp<scf::YieldOp>(yield, yield->getOperands());
  rewriter.replaceOp(op, loop.getResults());
  return success();
}

LogicalResult forallToLoops(scf::ForallOp op, PatternRewriter& rewriter) {
  const SmallVector<Value> begins = op.getLowerBound(rewriter), ends = op.getUpperBound(rewriter),
                           steps = op.getStep(rewriter);
  const auto buildBody = [&](OpBuilder& body, Location, ValueRange counters, ValueRange carried) {
    IRMapping copies;
    copies.map(op.getInductionVars(), counters);
    copies.map(op.getRegionIterArgs(), carried);
    for (Operation& step : op.getBody()->without_terminator())
      body.clone(step, copies);

    scf::ValueVector results(carried.begin(), carried.end());
    for (Operation& write : op.getTerminator().getYieldingOps()) {
      auto slice = cast<tensor::ParallelInsertSliceOp>(write);
      Value& result = results[cast<BlockArgument>(slice.getDest()).getArgNumber() - op.getRank()];
      const auto copied = [&](ValueRange values) {
        return llvm::map_to_vector(values,
                                   [&](Value value) { return copies.lookupOrDefault(value); });
      };
      result = tensor::InsertSliceOp::create(
          body, slice.getLoc(), result.getType(), copies.lookupOrDefault(slice.getSource()), result,
          copied(slice.getOffsets()), copied(slice.getSizes()), copied(slice.getStrides()),
          slice.getStaticOffsets(), slice.getStaticSizes(), slice.getStaticStrides());
    }
    return results;
  };
  rewriter.replaceOp(
      op, scf::buildLoopNest(rewriter, op.getLoc(), begins, ends, steps, op.getOutputs(), buildBody)
              .results);
  return success();
}

}  // namespace

void addLoopPatterns(RewritePatternSet& patterns) {
  patterns.add(foreachToLoop).add(forallToLoops);
}

}  // namespace spargo::compiler
