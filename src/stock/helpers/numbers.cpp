// The runner's random numbers, sorts and comparisons.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#include "stock/helpers/print.h"

namespace spargo {
namespace {

/// The standard fixes this generator's sequence, so a seed gives what it gives in stock MLIR.
using Generator = std::mt19937;

/// Lets `change` work on the first `count` elements of a memref of rank 1, whatever its stride.
template <typename T>
void changeElements(const void* descriptor, std::uint64_t count, const auto& change) {
  const Memref memref(1, descriptor);
  T* const first = reinterpret_cast<T*>(memref.data) + memref.offset;
  std::vector<T> items(std::min<std::uint64_t>(count, memref.sizes[0]));
  for (std::int64_t index = 0; index < std::ssize(items); ++index)
    items[index] = first[index * memref.strides[0]];
  change(items);
  for (std::int64_t index = 0; index < std::ssize(items); ++index)
    first[index * memref.strides[0]] = items[index];
}

/// NaN goes last: it has no place in an order by `<`.
template <typename T>
void sortFirst(std::uint64_t count, const void* descriptor) {
  changeElements<T>(descriptor, count, [](std::vector<T>& items) {
    std::sort(items.begin(),
              std::partition(items.begin(), items.end(), [](T item) { return !std::isnan(item); }));
  });
}

/// By MLIR's rule: f32 and f64 must be finite and near, and all else equal.
bool matches(const std::byte* actual, const std::byte* expected, ElementType type) {
  return visitType(type, [&]<typename T>() {
    const T got = *reinterpret_cast<const T*>(actual);
    const T wanted = *reinterpret_cast<const T*>(expected);
    if constexpr (std::is_floating_point_v<T>)
      return std::isfinite(got) && std::isfinite(wanted) &&
             std::abs(got - wanted) <=
                 static_cast<T>(sizeof(T) == 4 ? 1e-6 : 1e-12) * std::abs(wanted);
    else
      return numericCast<SumOf<T>>(got) == numericCast<SumOf<T>>(wanted);
  });
}

/// The number of elements that differ, of which it prints the first few; -1 if the layouts do.
std::int64_t verify(const Memref& actual, const Memref& expected, ElementType type, bool isIndex) {
  constexpr std::int64_t kMostShown = 10;
  if (actual.offset != expected.offset || !std::ranges::equal(actual.sizes, expected.sizes) ||
      !std::ranges::equal(actual.strides, expected.strides)) {
    std::fprintf(stderr, "%s\n%s\n", formatMemrefLayout(actual).c_str(),
                 formatMemrefLayout(expected).c_str());
    return -1;
  }
  const std::int64_t count =
      std::reduce(actual.sizes.begin(), actual.sizes.end(), std::int64_t{1}, std::multiplies());
  std::int64_t errors = 0;
  for (std::int64_t element = 0; element < count; ++element) {
    std::int64_t offset = actual.offset;
    std::int64_t rest = element;
    for (std::size_t dimension = actual.sizes.size(); dimension-- > 0;
         rest /= actual.sizes[dimension])
      offset += rest % actual.sizes[dimension] * actual.strides[dimension];
    const std::int64_t byte = offset * static_cast<std::int64_t>(sizeOf(type));
    if (!matches(actual.data + byte, expected.data + byte, type) && ++errors <= kMostShown)
      std::fputs(concat(formatElement(actual.data + byte, type, isIndex),
                        " != ", formatElement(expected.data + byte, type, isIndex),
                        " offset = ", offset, "\n")
                     .c_str(),
                 stderr);
  }
  return errors;
}

}  // namespace

#define SPARGO_DEFINE_VERIFIERS(suffix, type, isIndex)                                             \
  std::int64_t verifyMemRef##suffix(std::int64_t rank, const void* actual, const void* expected) { \
    return verify({rank, actual}, {rank, expected}, ElementType::type, isIndex);                   \
  }                                                                                                \
  std::int64_t _mlir_ciface_verifyMemRef##suffix(const UnrankedMemref* actual,                     \
                                                 const UnrankedMemref* expected) {                 \
    return verify(Memref(*actual), Memref(*expected), ElementType::type, isIndex);                 \
  }

extern "C" {

void* rtsrand(std::uint64_t seed) { return new Generator(seed); }
void rtdrand(void* generator) { delete static_cast<Generator*>(generator); }

/// From 0 to `most`, both included, which is what MLIR's library does.
std::uint64_t rtrand(void* generator, std::uint64_t most) {
  return std::uniform_int_distribution<std::uint64_t>(0, most)(*static_cast<Generator*>(generator));
}

/// Fills the memref with a permutation of its indices.
void _mlir_ciface_shuffle(const void* descriptor, void* generator) {
  changeElements<std::uint64_t>(descriptor, UINT64_MAX, [&](std::vector<std::uint64_t>& items) {
    std::iota(items.begin(), items.end(), 0);
    std::shuffle(items.begin(), items.end(), *static_cast<Generator*>(generator));
  });
}

void _mlir_ciface_stdSortI64(std::uint64_t count, const void* descriptor) {
  sortFirst<std::int64_t>(count, descriptor);
}
void _mlir_ciface_stdSortF32(std::uint64_t count, const void* descriptor) {
  sortFirst<float>(count, descriptor);
}
void _mlir_ciface_stdSortF64(std::uint64_t count, const void* descriptor) {
  sortFirst<double>(count, descriptor);
}

SPARGO_MEMREF_ELEMENTS(SPARGO_DEFINE_VERIFIERS)

}  // extern "C"

}  // namespace spargo
