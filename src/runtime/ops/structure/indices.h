// Whole-array arithmetic on indices, on the context's device.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "runtime/core/buffer.h"
#include "runtime/core/context.h"
#include "runtime/kernels/structure.h"

namespace spargo::structure {

/// The first `count` integers of a buffer. Without a buffer they are 0, 1, 2, ..., at no cost.
struct Indices {
  BufferRef buffer;
  std::int32_t bytes = 8;
  std::int64_t count = 0;

  static Indices iota(std::int64_t count) { return {nullptr, 8, count}; }
  /// Undefined contents.
  static Indices create(std::int64_t count, std::int32_t bytes);
  /// All of a buffer; a null one counts as empty.
  static Indices over(const BufferRef& buffer, std::int32_t bytes);

  bool isIota() const { return buffer == nullptr; }
  Indices first(std::int64_t prefix) const { return {buffer, bytes, prefix}; }
};

/// scale * indices, as a term of a sum.
struct Term {
  const Indices& indices;
  std::int64_t scale = 1;
};

/// The bytes of `count` elements. More than any memory holds is ErrorKind::OutOfMemory.
std::size_t arrayBytes(std::int64_t count, std::size_t elementBytes);

class IndexOps {
public:
  explicit IndexOps(Context& context) : context_(context) {}

  Context& context() const { return context_; }
  /// 4 if that holds `largest` and the options do not ask for wide indices, else 8.
  std::int32_t widthFor(std::int64_t largest) const;

  IndexArray read(const Indices& indices) const;
  IndexArray write(const Indices& indices) const;
  /// Waits for the device.
  std::int64_t at(const Indices& indices, std::int64_t i) const;
  void forEach(std::int64_t count, const Step& step) const;

  Indices zeros(std::int64_t count) const;
  /// In a buffer of exactly that width and length: their own, if it is one.
  Indices stored(const Indices& indices, std::int32_t bytes) const;
  Indices gather(const Indices& indices, const Indices& places) const;
  /// indices / divisor % modulus, where a modulus of 0 means none.
  Indices digit(const Indices& indices, std::int64_t divisor, std::int64_t modulus) const;
  /// a + b, whose magnitude is `largest` at most.
  Indices add(Term a, Term b, std::int64_t largest) const;
  Indices add(Term a, std::int64_t offset, std::int64_t largest) const;
  /// The sums of the first 0, 1, ..., all of the lengths.
  Indices offsets(const Indices& lengths) const;

  /// For each of `count` items, the segment that it lies in.
  Indices expand(const Indices& starts, std::int64_t count) const;
  /// Where each of `segments` segments starts among ascending owners, and where the last ends.
  Indices compress(const Indices& owners, std::int64_t segments) const;
  /// For each of the ascending bounds, how many of the ascending items lie below it.
  Indices countBelow(const Indices& items, const Indices& bounds) const;
  /// For each needle its place among the items, or -1. Those ascend strictly. All are below
  /// `limit`.
  Indices match(const Indices& items, std::int64_t limit, const Indices& needles) const;

  struct Sorted {
    Indices keys, payload;
  };
  /// A stable sort by keys below `keyLimit`. The payload is below its own count.
  Sorted sort(const Indices& keys, std::int64_t keyLimit, const Indices& payload) const;
  /// The same by the keys' low bits, as an unsigned number.
  Sorted sortByBits(const Indices& keys, int bits, const Indices& payload) const;

  std::optional<std::int64_t> findFirst(std::int64_t count, const Predicate& predicate) const;
  /// The first index whose item lies outside [0, last].
  std::optional<std::int64_t> findOutside(const Indices& indices, std::int64_t last) const;
  Indices select(std::int64_t count, const Predicate& predicate) const;
  /// The places of the items that are not negative.
  Indices selectFound(const Indices& indices) const;
  /// See step::Compare. The keys must outlive the predicate.
  Predicate compare(std::span<const Indices> keys, int relations) const;

  StructureKernels& kernels() const { return context_.device().kernels<StructureKernels>(); }

private:
  Context& context_;
};

/// More levels or dimensions than kMaxLevels is ErrorKind::Unsupported.
void requireFewLevels(std::size_t levels);

}  // namespace spargo::structure
