#include "distribution.h"

#include <algorithm>

#include "runtime/distributed/halo.h"
#include "runtime/ops/dense/fill.h"
#include "support/abi_types.h"

namespace spargo::tool {

Tensor Distribution::read(std::size_t argument, const std::string& path,
                          const TensorRequest& request) {
  return readSplit(context_, path, request, splits_.parameters[argument], sizes_,
                   /*keepUnsigned=*/false)
      .tensor;
}

Tensor Distribution::fill(std::size_t argument, const std::string& content, ElementType element,
                          const Shape& shape, const Format& format, std::uint64_t seed) {
  Ranks& ranks = ranksOf(context_);
  const int dimension = splits_.parameters[argument];
  if (std::ranges::count(shape, kSpargoAnySize) > 0)
    return tool::fill(content, element, shape, format, seed);
  if (!format.isDense() || (content == "random" && dimension > 0)) {
    // Only the whole tensor has the random numbers that one process would get.
    EntryList entries{shape, std::vector<io::Indices>(shape.size()), element, Buffer::create(0)};
    if (ranks.rank() == 0)
      entries = toEntries(tool::fill(content, element, shape, format, seed));
    return splitEntries(ranks, std::move(entries), dimension, format, sizes_);
  }
  const Bounds bounds = boundsFor(ranks, sizes_, shape[dimension]);
  Shape own = shape;
  own[dimension] = sizes_[shape[dimension]];
  if (content != "random")
    return tool::fill(content, element, own, format, seed);
  return randomTensor(element, own, format, seed,
                      bounds[ranks.rank()] * elementCount({own.begin() + 1, own.end()}));
}

Shape Distribution::wholeShape(const Tensor& part, int dimension) const {
  Shape shape = part.shape();
  ranksOf(context_).add(part.isSparse() ? std::span(shape)
                                        : std::span(shape).subspan(dimension, 1));
  return shape;
}

Shape Distribution::wholeShapeOfArgument(std::size_t argument, const Tensor& part) const {
  return wholeShape(part, splits_.parameters[argument]);
}

void Distribution::checkOutputs(const abi::Function& function,
                                std::span<const std::filesystem::path> paths) const {
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const SpargoType& type = function.results()[i].type;
    checkSplitOutput(ranksOf(context_), paths[i], type.rank, !abi::formatOf(type).isDense(),
                     splitsResult(i));
  }
}

void Distribution::write(std::span<const std::filesystem::path> paths,
                         std::span<const Tensor> results) const {
  std::vector<SplitTensor> parts;
  parts.reserve(paths.size());
  for (std::size_t i = 0; i < paths.size(); ++i)
    parts.push_back({{results[i]}, splits_.results[i]});
  writeSplit(context_, paths, parts);
}

std::string Distribution::describeResult(std::size_t result, const Tensor& part) const {
  return concat(
      part.isSparse() ? "sparse " : "", describe(wholeShape(part, splits_.results[result])), "x",
      part.type(),
      part.isSparse() ? concat(" with ", ghostPartOf(part).entriesOfAllRanks, " entries") : "",
      " on ", ranksOf(context_).size(), ranksOf(context_).size() == 1 ? " rank" : " ranks");
}

}  // namespace spargo::tool
