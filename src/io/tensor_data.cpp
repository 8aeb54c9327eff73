#include "io/tensor_data.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <utility>

#include "io/numbers.h"
#include "support/parallel.h"

namespace spargo::io {
namespace {

/// Holds a value of any element type without loss.
struct WideValue {
  Complex<double> number;
  std::int64_t integer = 0;
  bool isWhole = false;  ///< Whether `integer` holds it.
};

template <typename T>
WideValue widen(const std::byte* from) {
  const T value = *reinterpret_cast<const T*>(from);
  WideValue wide = {numericCast<Complex<double>>(value)};
  if constexpr (std::is_integral_v<T>) {
    wide.integer = static_cast<std::int64_t>(+value);
    wide.isWhole = std::in_range<std::int64_t>(+value);
  } else if (isWholeNumber(wide.number.re)) {
    wide.integer = static_cast<std::int64_t>(wide.number.re);
    wide.isWhole = true;
  }
  return wide;
}

/// Returns whether the value fits.
template <typename T>
bool narrow(const WideValue& wide, std::byte* to) {
  T& value = *reinterpret_cast<T*>(to);
  if constexpr (std::is_integral_v<T>) {
    value = static_cast<T>(wide.integer);
    return wide.isWhole && value == wide.integer;
  } else {
    value = numericCast<T>(wide.number);
    return !overflowed(wide.number, numericCast<Complex<double>>(value));
  }
}

}  // namespace

std::int64_t requireFitsMemory(std::span<const std::int64_t> sizes, std::size_t itemBytes,
                               std::string_view what) {
  if (std::ranges::count(sizes, 0) > 0)
    return 0;
  const double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  double count = 1;
  for (const std::int64_t size : sizes)
    count *= static_cast<double>(size);
  constexpr double kGiB = 1 << 30;
  if (count * itemBytes > memory)
    fail(ErrorKind::OutOfMemory, count, " ", what, " need ", count * itemBytes / kGiB,
         " GiB, but this machine has ", std::ceil(memory / kGiB), " GiB of memory");
  return static_cast<std::int64_t>(count);
}

void adviseHugePages(void* memory, std::size_t bytes) {
  constexpr std::size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, memory, bytes))
    madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

void convertValues(TensorData& data, ElementType type,
                   FunctionRef<void(std::int64_t, const std::string&)> reject) {
  if (type == data.type && !data.isUnsigned)
    return;
  if (isComplex(data.type) && !isComplex(type))
    reject(0, concat("the values are complex, but ", type, " is needed"));

  const auto load =
      visitValueType(data.type, data.isUnsigned, []<typename T>() { return &widen<T>; });
  const auto store = visitType(type, []<typename T>() { return &narrow<T>; });
  const std::size_t fromBytes = sizeOf(data.type);
  const std::size_t toBytes = sizeOf(type);
  const std::int64_t count = data.count();
  std::vector<std::byte> converted(count * toBytes);

  constexpr std::int64_t kPiece = 1 << 16;
  std::vector<std::int64_t> misfits(ceilDiv(count, kPiece), count);
  parallelTasks(std::ssize(misfits), [&](std::int64_t piece, int) {
    const std::int64_t end = std::min(count, (piece + 1) * kPiece);
    for (std::int64_t index = piece * kPiece; index < end; ++index) {
      if (!store(load(&data.values[index * fromBytes]), &converted[index * toBytes])) {
        misfits[piece] = index;
        return;
      }
    }
  });
  for (const std::int64_t index : misfits)
    if (index < count)
      reject(index, concat("the value ",
                           formatValue(data.type, &data.values[index * fromBytes], data.isUnsigned),
                           " does not fit ", type));
  data.type = type;
  data.isUnsigned = false;
  data.values = std::move(converted);
}

void convertValues(TensorData& data, ElementType type) {
  convertValues(data, type, [](std::int64_t, const std::string& cause) {
    fail(ErrorKind::InvalidInput, cause);
  });
}

void reorderFromColumnMajor(TensorData& data) {
  if (std::ranges::count_if(data.shape, [](std::int64_t size) { return size != 1; }) < 2)
    return;
  const std::size_t bytes = sizeOf(data.type);
  std::vector<std::byte> reordered(data.values.size());
  parallelFor(data.count(), 1 << 16, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t to = begin; to < end; ++to) {
      std::int64_t from = 0;
      std::int64_t rest = to;
      for (auto size = data.shape.rbegin(); size != data.shape.rend(); ++size) {
        from = from * *size + rest % *size;
        rest /= *size;
      }
      std::memcpy(&reordered[to * bytes], &data.values[from * bytes], bytes);
    }
  });
  data.values = std::move(reordered);
}

}  // namespace spargo::io
