// The C functions that MLIR's vector.print, sparse_tensor.print and integration programs call,
// with MLIR's output format. The runtime library exports them. They print through C's stdout.

#include <bit>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "stock/helpers/print.h"

namespace spargo {
namespace {

void printUnranked(const Memref& memref, ElementType type, bool isIndex) {
  printText("Unranked Memref " + formatMemref(memref, type, isIndex));
}

void copyElements(std::int64_t elementBytes, const Memref& from, const Memref& to,
                  std::size_t dimension, std::int64_t fromOffset, std::int64_t toOffset) {
  if (dimension == from.sizes.size()) {
    std::memcpy(to.data + toOffset * elementBytes, from.data + fromOffset * elementBytes,
                elementBytes);
    return;
  }
  for (std::int64_t index = 0; index < from.sizes[dimension]; ++index)
    copyElements(elementBytes, from, to, dimension + 1,
                 fromOffset + index * from.strides[dimension],
                 toOffset + index * to.strides[dimension]);
}

/// LLVM calls this to round to bf16, and takes the result from a floating-point register.
template <typename Wide>
float truncateToBFloat16(Wide value) {
  return std::bit_cast<float>(std::uint32_t{BFloat16(static_cast<float>(value)).bits});
}

template <typename Clock, typename Duration>
auto now() {
  return std::chrono::duration_cast<Duration>(Clock::now().time_since_epoch()).count();
}

}  // namespace

#define SPARGO_DEFINE_RANKED_PRINTER(rank, suffix, type, isIndex)                        \
  void _mlir_ciface_printMemref##rank##d##suffix(const void* descriptor) {               \
    printText("Memref " + formatMemref({rank, descriptor}, ElementType::type, isIndex)); \
  }

#define SPARGO_DEFINE_PRINTERS(suffix, type, isIndex)                           \
  void printMemref##suffix(std::int64_t rank, const void* descriptor) {         \
    printUnranked({rank, descriptor}, ElementType::type, isIndex);              \
  }                                                                             \
  void _mlir_ciface_printMemref##suffix(const UnrankedMemref* memref) {         \
    printUnranked(Memref(*memref), ElementType::type, isIndex);                 \
  }                                                                             \
  void _mlir_ciface_printMemrefShape##suffix(const UnrankedMemref* memref) {    \
    printText("Unranked Memref " + formatMemrefLayout(Memref(*memref)) + "\n"); \
  }                                                                             \
  SPARGO_DEFINE_RANKED_PRINTER(1, suffix, type, isIndex)

extern "C" {

// Older versions of libgcc lack these, and a library that `spargo compile` wrote may need them.
float __truncsfbf2(float value) { return truncateToBFloat16(value); }
float __truncdfbf2(double value) { return truncateToBFloat16(value); }

void printI64(std::int64_t value) { printText(std::to_string(value)); }
void printU64(std::uint64_t value) { printText(std::to_string(value)); }
void printF64(double value) { printText(formatReal(value)); }
void printF32(float value) { printF64(value); }
void printF16(std::uint16_t bits) { printF64(static_cast<float>(std::bit_cast<Half>(bits))); }
void printBF16(std::uint16_t bits) { printF64(static_cast<float>(std::bit_cast<BFloat16>(bits))); }
void printString(const char* text) { printText(text); }
void printOpen() { printText("( "); }
void printClose() { printText(" )"); }
void printComma() { printText(", "); }
void printNewline() { printText("\n"); }
void printFlops(double flops) { std::fprintf(stderr, "%lf GFLOPS\n", flops / 1e9); }

SPARGO_MEMREF_ELEMENTS(SPARGO_DEFINE_PRINTERS)
SPARGO_DEFINE_RANKED_PRINTER(0, F32, F32, false)
SPARGO_DEFINE_RANKED_PRINTER(2, F32, F32, false)
SPARGO_DEFINE_RANKED_PRINTER(3, F32, F32, false)
SPARGO_DEFINE_RANKED_PRINTER(4, F32, F32, false)

double rtclock() { return now<std::chrono::system_clock, std::chrono::duration<double>>(); }

std::int64_t _mlir_ciface_nanoTime() {
  return now<std::chrono::system_clock, std::chrono::nanoseconds>();
}

/// This cannot fail, so an unset variable gives a path that explains why it does not open.
const char* getTensorFilename(std::int64_t index) {
  const std::string variable = "TENSOR" + std::to_string(index);
  if (const char* path = std::getenv(variable.c_str()))
    return path;
  static std::mutex mutex;
  static std::map<std::int64_t, std::string> unset;
  const std::scoped_lock lock(mutex);
  return unset.try_emplace(index, "<" + variable + " is not set>/").first->second.c_str();
}

void memrefCopy(std::int64_t elementBytes, const UnrankedMemref* source,
                const UnrankedMemref* target) {
  const Memref from(*source);
  const Memref to(*target);
  copyElements(elementBytes, from, to, 0, from.offset, to.offset);
}

}  // extern "C"

}  // namespace spargo
