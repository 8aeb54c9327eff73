#include "runtime/ops/structure/value_map.h"

#include <atomic>

#include "runtime/ops/structure/folds.h"

namespace spargo::structure {
namespace {

struct KeptValues {
  std::uint64_t sourceVersion;
  BufferRef values;
};

/// Room, beside a map's number, for an element type and a flag.
constexpr std::int64_t kVariantsPerMap = 64;

/// `count` values that are zero but for result[to[i]] = values[from[i]].
BufferRef moveValues(const IndexOps& ops, ElementType type, const BufferRef& values,
                     const Indices& from, const Indices& to, std::int64_t count) {
  const std::size_t bytes = arrayBytes(count, sizeOf(type));
  const bool fillsAll = to.count == count;
  if (fillsAll && from.isIota() && to.isIota() && values->bytes() == bytes)
    return values;
  Context& context = ops.context();
  BufferRef result = fillsAll ? Buffer::create(bytes) : zeroBuffer(context, type, count);
  ops.forEach(to.count,
              step::Move{result->device(context, fillsAll ? Access::Overwrite : Access::Update),
                         values->device(context, Access::Read),
                         static_cast<std::int32_t>(sizeOf(type)), ops.read(to), ops.read(from)});
  return result;
}

}  // namespace

ValueMap::ValueMap(std::int64_t count)
    : sources_(Indices::iota(count)),
      runs_(sources_),
      slots_(sources_),
      sourceCount_(count),
      targetCount_(count) {}

ValueMap::ValueMap(const DistinctEntries& entries, std::int64_t sourceCount, Indices slots,
                   std::int64_t targetCount)
    : sources_(entries.sources),
      runs_(entries.runs),
      slots_(std::move(slots)),
      sourceCount_(sourceCount),
      targetCount_(targetCount),
      hasLongRuns_(entries.hasLongRuns) {
  static std::atomic<std::int64_t> lastId;
  if (!isIdentity())
    id_ = ++lastId;
}

bool ValueMap::isIdentity() const {
  return sources_.isIota() && !merges() && slots_.isIota() && sourceCount_ == slots_.count &&
         targetCount_ == slots_.count;
}

void ValueMap::narrow(const IndexOps& ops) {
  if (!sources_.isIota())
    sources_ = ops.stored(sources_, ops.widthFor(sourceCount_));
}

BufferRef ValueMap::apply(const IndexOps& ops, ElementType type, const BufferRef& values,
                          Folding folding) const {
  if (!merges())
    return moveValues(ops, type, values, sources_, slots_, targetCount_);
  const BufferRef sums = foldRuns(ops, type, values, {1, sourceCount_, 1},
                                  {{}, sources_, runs_, hasLongRuns_}, folding);
  return moveValues(ops, type, sums, Indices::iota(runs_.count), slots_, targetCount_);
}

BufferRef ValueMap::applyKept(const IndexOps& ops, const Tensor& tensor, ElementType type,
                              bool conjugate) const {
  conjugate = conjugate && isComplex(type);
  if (isIdentity() && type == tensor.type() && !conjugate)
    return tensor.values();

  Plans& plans = tensor.pattern()->plans(ops.context());
  const std::int64_t variant = id_ * kVariantsPerMap + static_cast<int>(type) * 2 + conjugate;
  const std::uint64_t version = tensor.values()->version();
  if (const auto kept = plans.find<KeptValues>(variant); kept && kept->sourceVersion == version)
    return kept->values;

  // The stale copy goes first, so that the new one can take its memory.
  plans.put<KeptValues>(nullptr, variant);
  BufferRef values =
      apply(ops, type, castBuffer(ops, tensor.values(), tensor.type(), type, conjugate));
  plans.put(std::make_shared<KeptValues>(KeptValues{version, values}), variant);
  return values;
}

BufferRef ValueMap::revert(const IndexOps& ops, ElementType type, const BufferRef& values) const {
  return moveValues(ops, type, values, slots_, firstSources(ops), sourceCount_);
}

BufferRef takeValues(const IndexOps& ops, ElementType type, const BufferRef& values,
                     const Indices& places) {
  return moveValues(ops, type, values, places, Indices::iota(places.count), places.count);
}

BufferRef castBuffer(const IndexOps& ops, const BufferRef& values, ElementType from, ElementType to,
                     bool conjugate) {
  if (from == to && !(conjugate && isComplex(to)))
    return values;
  const auto count = static_cast<std::int64_t>(values->bytes() / sizeOf(from));
  BufferRef result = Buffer::create(arrayBytes(count, sizeOf(to)));
  ops.forEach(count, step::Cast{{result->device(ops.context(), Access::Overwrite), to},
                                {values->device(ops.context(), Access::Read), from},
                                conjugate});
  return result;
}

BufferRef zeroBuffer(Context& context, ElementType type, std::int64_t count) {
  BufferRef result = Buffer::create(arrayBytes(count, sizeOf(type)));
  if (count > 0)
    context.queue().setBytes(result->device(context, Access::Overwrite), 0, result->bytes());
  return result;
}

}  // namespace spargo::structure
