#include "runtime/ops/dense/weights24.h"

#include <array>
#include <tuple>
#include <vector>

#include "runtime/core/capture.h"
#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/level_build.h"

namespace spargo {
namespace {

/// The values' version, the pattern, the rows and how the factor is to be taken.
using Key = std::tuple<std::uint64_t, std::uint64_t, std::int64_t, ElementType, ElementType,
                       ElementType, bool, bool, Pruning, bool>;

struct KeptWeights {
  Key key;
  std::weak_ptr<Buffer> source;
  std::shared_ptr<Weights24> weights;

  bool isStale() const {
    const BufferRef values = source.lock();
    return !values || values->version() != std::get<0>(key);
  }
};
using KeptList = std::vector<KeptWeights>;

/// Not to be held across an allocation, which may need the list to give way.
std::shared_ptr<KeptList> keptList(Context& context) {
  return context.constants().obtain<KeptList>(0, [] { return KeptList(); });
}

Tensor rowMajor(Context& context, const Factor& factor, const ProductTypes& types) {
  const std::array<std::int32_t, 2> order = {factor.transposed, !factor.transposed};
  const Tensor dense = transpose(context, factor.tensor, order, Format::dense());
  return {types.input, dense.shape(),
          denseValues(context, {dense, false, factor.conjugated}, types)};
}

std::int64_t groupsInRow(const Tensor& matrix) { return ceilDiv(matrix.size(1), 4); }

std::optional<std::int64_t> findGroupOutside(Context& context, const Tensor& matrix,
                                             std::int32_t least, std::int32_t most) {
  const ValueArray values{matrix.values()->device(context, Access::Read), matrix.type()};
  return structure::IndexOps(context).findFirst(
      matrix.size(0) * groupsInRow(matrix),
      step::NonzerosOutside{values, matrix.size(1), least, most});
}

void enforcePattern(Context& context, Tensor& matrix, Pruning pruning) {
  const std::int64_t inRow = groupsInRow(matrix);
  if (pruning != Pruning::None) {
    const DevicePtr values =
        matrix.ownValues(context, Access::Update).device(context, Access::Update);
    structure::IndexOps(context).forEach(
        matrix.size(0) * inRow,
        step::PruneFours{values, matrix.type(), static_cast<std::int32_t>(sizeOf(matrix.type())),
                         matrix.size(1)});
  }
  if (pruning == Pruning::Prune)
    return;
  if (const auto group = findGroupOutside(context, matrix, 0, 2))
    structure::failCrowdedGroup(2, 4, {*group / inRow, *group % inRow * 4});
}

Weights24 prepare(Context& context, const Factor& factor, const ProductTypes& types,
                  Pruning pruning, bool compressed) {
  Tensor matrix = rowMajor(context, factor, types);
  enforcePattern(context, matrix, pruning);
  Weights24 weights{.multipliesZeros = !isInteger(types.out)};
  if (compressed) {
    weights.compressed = context.device().kernels<DenseKernels>().compress(
        context, denseOperand(context, {matrix}, *matrix.values(), types));
    // A graph's weights may differ at each replay.
    weights.multipliesZeros = weights.multipliesZeros && (matrix.values()->isReplayed() ||
                                                          findGroupOutside(context, matrix, 2, 4));
  }
  // Holding the factor's own buffer would keep it alive, and its owner from writing in place.
  if ((!compressed || weights.multipliesZeros) && matrix.values() != factor.tensor.values())
    weights.dense = std::move(matrix);
  return weights;
}

std::shared_ptr<Weights24> keptWeights(Context& context, const Factor& factor,
                                       const ProductTypes& types, Pruning pruning,
                                       bool compressed) {
  const OutsideCapture outside;
  const Tensor& tensor = factor.tensor;
  const Key key{tensor.values()->version(),
                tensor.isSparse() ? tensor.pattern()->id() : 0,
                factor.rows(),
                tensor.type(),
                types.input,
                types.out,
                factor.transposed,
                factor.conjugated,
                pruning,
                compressed};
  std::erase_if(*keptList(context), [](const KeptWeights& kept) { return kept.isStale(); });
  for (const auto list = keptList(context); const KeptWeights& kept : *list) {
    if (kept.key == key)
      return kept.weights;
  }
  auto weights = std::make_shared<Weights24>(prepare(context, factor, types, pruning, compressed));
  keptList(context)->push_back({key, tensor.values(), weights});
  return weights;
}

}  // namespace

std::shared_ptr<Weights24> weightsOf(Context& context, const Factor& factor,
                                     const ProductTypes& types, Pruning pruning, bool compressed) {
  auto weights =
      factor.tensor.values()->isReplayed()
          ? std::make_shared<Weights24>(prepare(context, factor, types, pruning, compressed))
          : keptWeights(context, factor, types, pruning, compressed);
  keepForGraph(weights);
  return weights;
}

Tensor pruneTo24(Context& context, const Tensor& matrix) {
  require(matrix.rank() == 2 && matrix.size(1) % 4 == 0,
          "2:4 needs a matrix whose columns are a multiple of 4, but this is ", describe(matrix));
  Tensor dense = convert(context, matrix, Format::dense());
  enforcePattern(context, dense, Pruning::Prune);
  return convert(context, dense, Format::twoOfFour());
}

}  // namespace spargo
