#include "stock/mgpu/operands.h"

#include "runtime/ops/structure/assemble.h"
#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/indices.h"
#include "stock/mgpu/arrays.h"

namespace spargo::mgpu {
namespace {

BufferRef borrowItems(Context& context, void* address, Shape counts, std::size_t itemBytes) {
  counts.push_back(static_cast<std::int64_t>(itemBytes));
  return borrowArray(context, address, elementCount(counts));
}

std::vector<LevelStorage> cooLevels(Context& context, const SparseArrays& arrays) {
  const std::int32_t width = arrays.format.coordinateBytes;
  BufferRef positions = Buffer::fromVector(std::vector<std::int64_t>{0, arrays.entries});
  if (arrays.layout == SparseLayout::Coo || arrays.entries == 0)
    return {{positions, borrowItems(context, arrays.outer, {arrays.entries}, width)},
            {nullptr, borrowItems(context, arrays.inner, {arrays.entries}, width)}};

  const Shape shape = {arrays.entries, 2};
  const Tensor pairs(*parseElementType(concat("i", 8 * width)), shape,
                     borrowItems(context, arrays.outer, shape, width));
  const BufferRef split = transpose(context, pairs, std::array{1, 0}, Format::dense()).values();
  const DevicePtr rows = split->device(context, Access::Read);
  const std::size_t bytes = split->bytes() / 2;
  return {{positions, Buffer::overDevice(context, rows, bytes, split)},
          {nullptr, Buffer::overDevice(context, rows.offsetBy(bytes), bytes, split)}};
}

PatternRef checkedPattern(Context& context, const SparseArrays& arrays) {
  Format format = arrays.format;
  Shape sizes = format.levelSizes(arrays.shape);
  std::vector<LevelStorage> levels(sizes.size());
  if (arrays.layout == SparseLayout::Compressed)
    levels[1] = {borrowItems(context, arrays.outer, {sizes[0] + 1}, format.positionBytes),
                 borrowItems(context, arrays.inner, {arrays.entries}, format.coordinateBytes)};
  else
    levels = cooLevels(context, arrays);
  sizes[0] = 1;
  sizes[1] = arrays.entries;
  const BufferRef values = borrowItems(context, arrays.values, sizes, sizeOf(arrays.type));

  const Tensor sorted = assemble(context, arrays.type, arrays.shape, format, levels, values);
  if (sorted.values() == values || values->bytes() == 0)
    return sorted.pattern();
  // The arrays were not in order. They must stay as they are, since SDDMM writes the values.
  for (Level& level : format.levels)
    if (level.kind != LevelKind::Dense)
      level.ordered = level.unique = false;
  return assemble(context, arrays.type, arrays.shape, format, levels, values).pattern();
}

std::vector<std::uint64_t> hashIndices(Context& context, const SparseArrays& arrays) {
  const structure::IndexOps ops(context);
  std::vector<std::uint64_t> hashes;
  const auto add = [&](void* address, std::int64_t count, std::int32_t width) {
    const auto items =
        structure::Indices::over(borrowItems(context, address, {count}, width), width);
    const Survey survey =
        count > 0 ? ops.kernels().survey(context, ops.read(items), count) : Survey{};
    hashes.insert(hashes.end(), std::begin(survey.hashes), std::end(survey.hashes));
  };
  const Format& format = arrays.format;
  const bool hasPairs = arrays.layout == SparseLayout::InterleavedCoo;
  if (arrays.layout == SparseLayout::Compressed)
    add(arrays.outer, format.levelSizes(arrays.shape)[0] + 1, format.positionBytes);
  else
    add(arrays.outer, arrays.entries * (hasPairs ? 2 : 1), format.coordinateBytes);
  if (!hasPairs)
    add(arrays.inner, arrays.entries, format.coordinateBytes);
  return hashes;
}

}  // namespace

ElementType valueType(std::int32_t code) {
  switch (code) {
  case 0: return ElementType::F32;
  case 1: return ElementType::F64;
  case 2: return ElementType::F16;
  case 3: return ElementType::I8;
  case 4: return ElementType::C32;
  case 5: return ElementType::C64;
  case 10: return ElementType::I32;
  case 14: return ElementType::BF16;
  case 20: return ElementType::I16;
  case 24: return ElementType::I64;
  default:
    fail(ErrorKind::Unsupported, "the type code ", code,
         " is none of f16, bf16, f32, f64, complex<f32>, complex<f64> and i8 to i64");
  }
}

std::int32_t indexBytes(std::int32_t code) {
  require(code >= 1 && code <= 3, "the index type code is ", code,
          ", but must be 1, 2 or 3, for 16, 32 or 64 bits");
  return 1 << code;
}

Factor factorOf(const Tensor& tensor, std::int32_t mode) {
  require(mode >= 0 && mode <= 2, "the transpose mode is ", mode, ", but must be 0, 1 or 2");
  return {tensor, mode > 0, mode == 2 && isComplex(tensor.type())};
}

void requireComputeType(std::int32_t code, ElementType out) {
  const ElementType compute = valueType(code);
  if (sizeOf(compute) > sizeOf(sumType(out)) || isInteger(compute) != isInteger(out))
    fail(ErrorKind::Unsupported, "a result of type ", out, " is computed in ", sumType(out),
         ", but the compute type is ", compute);
}

Tensor DenseHandle::tensor(Context& context) const {
  const Shape shape(sizes.begin(), sizes.begin() + rank);
  return {type, shape, borrowItems(context, values, shape, sizeOf(type))};
}

SparseArrays SparseHandle::arrays() const {
  const std::scoped_lock lock(mutex_);
  return arrays_;
}

void SparseHandle::setArrays(SparseArrays arrays) {
  const std::scoped_lock lock(mutex_);
  arrays_ = std::move(arrays);
  pattern_.reset();
}

Tensor SparseHandle::tensor(Context& context) {
  const std::scoped_lock lock(mutex_);
  // The code that stock MLIR generates uses each handle once, which needs no hash.
  auto hashes = pattern_ ? hashIndices(context, arrays_) : std::vector<std::uint64_t>();
  if (hashes.empty() || hashes != hashes_) {
    pattern_ = checkedPattern(context, arrays_);
    hashes_ = std::move(hashes);
  }
  return {arrays_.type, pattern_,
          borrowItems(context, arrays_.values, {pattern_->entries()}, sizeOf(arrays_.type))};
}

}  // namespace spargo::mgpu
