#include "compiler/normalise/loops.h"

#include "compiler/dialect/dialect.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

LogicalResult foreachToLoop(sparse_tensor::ForeachOp op, PatternRewriter& rewriter) {
  const Location location = op.getLoc();
  const auto type = cast<RankedTensorType>(op.getTensor().getType());
  SmallVector<Type> vectors(type.getRank(),
                            RankedTensorType::get(ShapedType::kDynamic, rewriter.getIndexType()));
  vectors.push_back(RankedTensorType::get(ShapedType::kDynamic, type.getElementType()));
  // Only a dense tensor can have an order of its own, which is the storage order of its transpose.
  const AffineMap order = op.getOrder().value_or(rewriter.getMultiDimIdentityMap(type.getRank()));
  Value source = op.getTensor();
  if (!order.isIdentity()) {
    const auto permutation = llvm::map_to_vector(
        llvm::seq(order.getNumResults()),
        [&](unsigned place) { return static_cast<int32_t>(order.getDimPosition(place)); });
    source = TransposeOp::create(rewriter, location,
                                 type.clone(applyPermutationMap(order, type.getShape())), source,
                                 permutation);
  }
  auto entries = EntriesOp::create(rewriter, location, vectors, source);
  const SmallVector<Value> listed = entries.getVectors();
  SmallVector<Value> byDimension = listed;
  for (const unsigned place : llvm::seq(order.getNumResults()))
    byDimension[order.getDimPosition(place)] = listed[place];

  const Value zero = arith::ConstantIndexOp::create(rewriter, location, 0);
  const Value one = arith::ConstantIndexOp::create(rewriter, location, 1);
  const Value count = tensor::DimOp::create(rewriter, location, entries.getVectors().back(), zero);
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
