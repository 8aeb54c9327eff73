// A pack is a padding, a reshape that splits the tiled dimensions, and a transpose. An unpack is
// the reverse. The tiles' sizes need not be known before the program runs.

#include "compiler/builders.h"
#include "compiler/normalise/structure.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

using Values = Mover::Values;

struct Tiling {
  /// For each dimension of the split tensor, which of the packed one it is.
  SmallVector<int64_t> places;
  Values splitSizes, paddedSizes;
};

template <typename Op>
Tiling tilingOf(Mover& mover, Op op, Value packed, int64_t rank) {
  const Values sizes = mover.sizesOf(packed), tiles = mover.valuesOf(op.getMixedTiles());
  const ArrayRef<int64_t> outerOrder = op.getOuterDimsPerm(), tiled = op.getInnerDimsPos();
  Tiling tiling;
  for (const int64_t dimension : llvm::seq(rank)) {
    tiling.places.push_back(
        outerOrder.empty() ? dimension : llvm::find(outerOrder, dimension) - outerOrder.begin());
    Value& padded = tiling.paddedSizes.emplace_back(sizes[tiling.places.back()]);
    if (const int64_t tile = llvm::find(tiled, dimension) - tiled.begin();
        tile < std::ssize(tiled)) {
      tiling.places.push_back(rank + tile);
      CheckSizeOp::create(mover, tiles[tile], "the tile", sizes[rank + tile],
                          "its dimension in the packed tensor");
      padded = createProduct(mover, op.getLoc(), padded, tiles[tile]);
    }
  }
  tiling.splitSizes = applyPermutation(sizes, tiling.places);
  return tiling;
}

LogicalResult pack(linalg::PackOp op, PatternRewriter& rewriter) {
  if (!Mover::serves(op))
    return failure();
  Mover mover(op, rewriter);
  Value source = op.getSource();
  const Values sizes = mover.sizesOf(source);
  const Tiling tiling = tilingOf(mover, op, op.getDest(), std::ssize(sizes));
  SmallVector<OpFoldResult> extra;
  for (const auto [size, padded] : llvm::zip(sizes, tiling.paddedSizes)) {
    if (op.getPaddingValue())
      extra.emplace_back(arith::SubIOp::create(mover, padded, size).getResult());
    else
      CheckSizeOp::create(mover, size, "a size of the source", padded, "what its tiles cover");
  }
  if (op.getPaddingValue())
    source = tensor::PadOp::create(mover, Mover::openType(source.getType(), sizes.size()), source,
                                   SmallVector<OpFoldResult>(sizes.size(), mover.getIndexAttr(0)),
                                   extra, op.getPaddingValue());
  return mover.finish(mover.transpose(mover.reshape(source, tiling.splitSizes),
                                      invertPermutationVector(tiling.places)));
}

LogicalResult unpack(linalg::UnPackOp op, PatternRewriter& rewriter) {
  if (!Mover::serves(op))
    return failure();
  Mover mover(op, rewriter);
  const Values sizes = mover.sizesOf(op.getDest());
  const Tiling tiling = tilingOf(mover, op, op.getSource(), std::ssize(sizes));
  const Value padded =
      mover.reshape(mover.transpose(op.getSource(), tiling.places), tiling.paddedSizes);
  return mover.finish(mover.slice(padded, Values(sizes.size(), mover.index(0)), sizes,
                                  Values(sizes.size(), mover.index(1)), mover.resultType()));
}

}  // namespace

void addPackingPatterns(RewritePatternSet& patterns) { patterns.add(pack).add(unpack); }

}  // namespace spargo::compiler
