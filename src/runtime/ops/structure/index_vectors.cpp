#include "runtime/ops/structure/index_vectors.h"

#include <algorithm>
#include <array>
#include <optional>

#include "runtime/core/visit.h"

namespace spargo::structure {
namespace {

/// By the versions of their buffers, so that a loop over the same indices never waits.
struct RecentSurveys {
  struct Item {
    std::uint64_t version = 0;
    std::int32_t bytes = 0;
    Survey survey;
  };
  std::array<Item, 64> items;  ///< The last used first.
};

Survey surveyOf(const IndexOps& ops, const Indices& indices) {
  if (indices.count == 0)
    return {};
  Context& context = ops.context();
  const auto recent = context.constants().obtain<RecentSurveys>(0, [] { return RecentSurveys(); });
  auto& items = recent->items;
  const std::uint64_t version = indices.buffer->version();
  auto found = std::ranges::find_if(items, [&](const RecentSurveys::Item& item) {
    return item.version == version && item.bytes == indices.bytes;
  });
  if (found == items.end()) {
    std::optional<OutsideCapture> outside;
    if (!indices.buffer->isReplayed())
      outside.emplace();
    *--found = {version, indices.bytes,
                ops.kernels().survey(context, ops.read(indices), indices.count)};
  }
  std::rotate(items.begin(), found, found + 1);
  return items.front().survey;
}

}  // namespace

void failOutOfRange(std::int64_t index, std::size_t dimension, std::int64_t size) {
  fail(ErrorKind::OutOfRange, "index ", index, " is out of range for dimension ", dimension,
       ", of size ", size);
}

IndexVectors checkIndices(const IndexOps& ops, std::span<const Tensor> vectors, const Shape& shape,
                          std::size_t first, bool wraps) {
  IndexVectors checked;
  for (std::size_t dimension = first; const Tensor& vector : vectors) {
    require(vector.valueCount() == vectors[0].valueCount(),
            "vectors of indices must have one length, but have ", vectors[0].valueCount(), " and ",
            vector.valueCount());
    Indices indices = Indices::over(vector.values(), sizeOf(vector.type()));
    const Survey survey = surveyOf(ops, indices);
    const std::int64_t size = shape.at(dimension);
    if (survey.most >= size)
      failOutOfRange(survey.most, dimension, size);
    if (survey.least < (wraps ? -size : 0))
      failOutOfRange(survey.least, dimension, size);
    if (survey.least < 0) {
      // The sign's bit, spread over a word, is -1 for those that wrap.
      const Indices signs = Indices::create(indices.count, 4);
      ops.forEach(indices.count, step::Digit{ops.write(signs), ops.read(indices), 1, 0, 63});
      indices = ops.add({indices}, {signs, -size}, size);
    }
    checked.indices.push_back(std::move(indices));
    checked.surveys.push_back(survey);
    ++dimension;
  }
  return checked;
}

}  // namespace spargo::structure
