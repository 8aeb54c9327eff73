#include "compiler/gpu_dialect/warp_reduce.h"

#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "spargo/abi_kernels.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// How many lanes the thread's warp has, as an i32.
Value liveLanes(ImplicitLocOpBuilder& builder) {
  Value thread = arith::ConstantIndexOp::create(builder, 0);
  Value threads = arith::ConstantIndexOp::create(builder, 1);
  for (const gpu::Dimension axis : {gpu::Dimension::x, gpu::Dimension::y, gpu::Dimension::z}) {
    const Value offset =
        arith::MulIOp::create(builder, gpu::ThreadIdOp::create(builder, axis), threads);
    thread = arith::AddIOp::create(builder, thread, offset);
    threads = arith::MulIOp::create(builder, threads, gpu::BlockDimOp::create(builder, axis));
  }
  const Value warp = arith::ConstantIndexOp::create(builder, kSpargoWarpLanes);
  const Value first =
      arith::SubIOp::create(builder, thread, arith::RemUIOp::create(builder, thread, warp));
  const Value lanes =
      arith::MinUIOp::create(builder, warp, arith::SubIOp::create(builder, threads, first));
  return arith::IndexCastOp::create(builder, builder.getI32Type(), lanes);
}

/// Another lane's number, and whether there is such a lane.
std::pair<Value, Value> shuffle(ImplicitLocOpBuilder& builder, Value number, gpu::ShuffleMode mode,
                                int offset, Value lanes) {
  const Type type = number.getType();
  const unsigned bits = type.getIntOrFloatBitWidth();
  Value word = builder.createOrFold<arith::BitcastOp>(builder.getIntegerType(bits), number);
  const unsigned wordBits = bits > 32 ? 64 : 32;
  if (bits < wordBits)
    word = arith::ExtUIOp::create(builder, builder.getIntegerType(wordBits), word);
  auto moved = gpu::ShuffleOp::create(
      builder, word, arith::ConstantIntOp::create(builder, offset, 32), lanes, mode);
  word = moved.getShuffleResult();
  if (bits < wordBits)
    word = arith::TruncIOp::create(builder, builder.getIntegerType(bits), word);
  return {builder.createOrFold<arith::BitcastOp>(type, word), moved.getValid()};
}

}  // namespace

LogicalResult reduceOverLiveLanes(gpu::SubgroupReduceOp op, PatternRewriter& rewriter) {
  if (op.getClusterSize() || !op.getType().isIntOrFloat() ||
      op.getType().getIntOrFloatBitWidth() > 64)
    return rewriter.notifyMatchFailure(op, "it has clusters, or no plain number");
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  const Value lanes = liveLanes(builder);
  Value total = op.getValue();
  for (int distance = 1; distance < kSpargoWarpLanes; distance *= 2) {
    const auto [other, exists] = shuffle(builder, total, gpu::ShuffleMode::DOWN, distance, lanes);
    const Value both = vector::makeArithReduction(
        builder, op.getLoc(), gpu::convertReductionKind(op.getOp()), total, other);
    total = arith::SelectOp::create(builder, exists, both, total);
  }
  rewriter.replaceOp(op, shuffle(builder, total, gpu::ShuffleMode::IDX, 0, lanes).first);
  return success();
}

}  // namespace spargo::compiler
