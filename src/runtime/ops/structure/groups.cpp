#include "runtime/ops/structure/groups.h"

#include <algorithm>

#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/level_build.h"
#include "runtime/ops/structure/listing.h"

namespace spargo::structure {
namespace {

/// The arrays of a result, to be filled.
class Target {
public:
  Target(const IndexOps& ops, ElementType type, std::int64_t count, std::int64_t minorSize,
         const Format& format)
      : ops_(ops),
        type_(type),
        coordinates_(Indices::create(
            count,
            std::max(ops.widthFor(minorSize - 1), isGrouped(format) ? format.coordinateBytes : 0))),
        values_(Buffer::create(arrayBytes(count, sizeOf(type)))),
        coordinatesAt_(ops.write(coordinates_)),
        valuesAt_(values_->device(ops.context(), Access::Overwrite)) {}

  void copyAll(const Tensor& matrix, std::int64_t start) const {
    copyIndices(ops_, coordinatesAt_, start, Groups::of(*matrix.pattern()).coordinates);
    copyValues(ops_, valuesAt_, start * sizeOf(type_), matrix.values());
  }

  /// See RunCopy.
  void copyRuns(const Tensor& matrix, const Indices& offsets, const Indices& firsts,
                const Indices& targets, std::int64_t count, std::int64_t shift) const {
    if (count > 0)
      ops_.kernels().copyRuns(
          ops_.context(), count,
          {ops_.read(offsets), ops_.read(firsts), ops_.read(targets), offsets.count - 1,
           coordinatesAt_, ops_.read(Groups::of(*matrix.pattern()).coordinates), shift, valuesAt_,
           matrix.values()->device(ops_.context(), Access::Read),
           static_cast<std::int32_t>(sizeOf(type_))});
  }

  Tensor finish(std::size_t major, const Indices& starts, const Shape& shape,
                const Format& format) const {
    return fromGroups(ops_, {major, starts, coordinates_}, type_, values_, shape, format);
  }

private:
  const IndexOps& ops_;
  ElementType type_;
  Indices coordinates_;
  BufferRef values_;
  IndexArray coordinatesAt_;
  DevicePtr valuesAt_;
};

struct Spans {
  Indices firsts, lengths;
};

Spans spansOf(const IndexOps& ops, const Groups& groups, const Indices& chosen,
              IndexArray coordinates = {}, std::int64_t low = 0, std::int64_t high = 0) {
  const std::int32_t bytes = ops.widthFor(groups.coordinates.count);
  Spans spans{Indices::create(chosen.count, bytes), Indices::create(chosen.count, bytes)};
  ops.forEach(chosen.count,
              step::Spans{ops.write(spans.lengths), ops.write(spans.firsts),
                          ops.read(groups.starts), ops.read(chosen), coordinates, low, high});
  return spans;
}

}  // namespace

Groups Groups::of(const Pattern& pattern) {
  const Format& format = pattern.format();
  const LevelStorage& level = pattern.levels()[1];
  return {static_cast<std::size_t>(format.levels[0].dimension),
          Indices::over(level.positions, format.positionBytes),
          Indices::over(level.coordinates, format.coordinateBytes)};
}

bool isGrouped(const Format& format) {
  static const Format csr = Format::csr(), csc = Format::csc();
  return format.levels == csr.levels || format.levels == csc.levels;
}

Tensor fromGroups(const IndexOps& ops, const Groups& groups, ElementType type,
                  const BufferRef& values, const Shape& shape, const Format& format) {
  Format own = groups.major == 0 ? Format::csr(8) : Format::csc(8);
  if (own.levels == format.levels)
    own = format;
  else
    own.coordinateBytes = groups.coordinates.bytes;
  std::vector<LevelStorage> levels{{},
                                   storeLevel(ops, own, own.levels[1], shape[groups.minor()],
                                              groups.starts, groups.coordinates)};
  const auto pattern =
      std::make_shared<Pattern>(shape, own, std::move(levels), groups.coordinates.count);
  return convert(ops.context(), {type, pattern, values}, format);
}

Tensor takeGroups(const IndexOps& ops, const Tensor& matrix, const Indices& chosen,
                  std::int64_t low, std::int64_t high, const Format& format) {
  const Groups groups = Groups::of(*matrix.pattern());
  const bool isCut = high - low < matrix.size(groups.minor());
  const Spans spans =
      spansOf(ops, groups, chosen, isCut ? ops.read(groups.coordinates) : IndexArray(), low, high);
  const Indices starts = ops.offsets(spans.lengths);
  const std::int64_t count = ops.at(starts, chosen.count);
  const Target target(ops, matrix.type(), count, high - low, format);
  target.copyRuns(matrix, starts, spans.firsts, starts, count, -low);
  Shape shape(2, chosen.count);
  shape[groups.minor()] = high - low;
  return target.finish(groups.major, starts, shape, format);
}

Tensor concatenateGroups(const IndexOps& ops, std::span<const Tensor> parts, std::size_t dimension,
                         const Shape& shape, const Format& format) {
  const std::size_t major = format.levels[0].dimension;
  std::int64_t total = 0;
  for (const Tensor& part : parts)
    total += part.valueCount();
  const Target target(ops, parts[0].type(), total, shape[1 - major], format);

  if (dimension == major) {
    const Indices starts =
        Indices::create(shape[major] + 1, std::max(ops.widthFor(total), format.positionBytes));
    const IndexArray startsAt = ops.write(starts);
    for (std::int64_t group = 0, entry = 0; const Tensor& part : parts) {
      copyIndices(ops, startsAt, group, Groups::of(*part.pattern()).starts, entry);
      target.copyAll(part, entry);
      group += part.size(major);
      entry += part.valueCount();
    }
    return target.finish(major, starts, shape, format);
  }

  Indices starts = Groups::of(*parts[0].pattern()).starts;
  for (const Tensor& part : parts.subspan(1))
    starts = ops.add({starts}, {Groups::of(*part.pattern()).starts}, total);
  Indices next = starts;
  for (std::int64_t shift = 0; const Tensor& part : parts) {
    const Groups groups = Groups::of(*part.pattern());
    target.copyRuns(part, groups.starts, groups.starts, next, part.valueCount(), shift);
    shift += part.size(dimension);
    if (&part != &parts.back())
      next = ops.add({spansOf(ops, groups, Indices::iota(shape[major])).lengths}, {next}, total);
  }
  return target.finish(major, starts, shape, format);
}

}  // namespace spargo::structure
