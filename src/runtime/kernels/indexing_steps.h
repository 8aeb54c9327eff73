// The bodies of the steps that look up, gather, scatter, fold and order.
#pragma once

#include <cstdint>

#include "runtime/kernels/array_access.h"
#include "runtime/kernels/folding.h"
#include "runtime/kernels/structure.h"

namespace spargo {

template <typename Memory, typename Value>
struct IndexingBodies : ArrayAccess<Memory> {
  using Index = std::int64_t;
  using Access = ArrayAccess<Memory>;
  using Access::countBelow, Access::divide, Access::load, Access::moveElement, Access::store;

  static SPARGO_HOST_DEVICE void run(const step::Renumber& s, Index i) {
    const Index distance = s.stride < 0 ? s.offset - load(s.in, i) : load(s.in, i) - s.offset;
    const auto [place, rest] =
        divide(distance < 0 ? 0 : distance, s.stride < 0 ? -s.stride : s.stride);
    store(s.out, i, distance >= 0 && rest == 0 && place < s.size ? place : -1);
  }

  static SPARGO_HOST_DEVICE void run(const step::Locate& s, Index i) {
    const bool isGrouped = s.positions.data.bits != 0;
    Index low = isGrouped ? load(s.positions, load(s.groups, i)) : 0;
    Index high = isGrouped ? load(s.positions, load(s.groups, i) + 1) : s.total;
    for (int key = 0; key < s.keyCount; ++key) {
      const Index wanted = load(s.wanted[key], i);
      low = countBelow(s.keys[key], low, high, wanted);
      if (low == high || load(s.keys[key], low) != wanted)
        return store(s.out, i, -1);
      if (key + 1 < s.keyCount)
        high = countBelow(s.keys[key], low, high, wanted + 1);
    }
    store(s.out, i, low);
  }

  static SPARGO_HOST_DEVICE void run(const step::Narrow& s, Index i) {
    store(s.out, i,
          countBelow(s.items, load(s.lows, i), load(s.highs, i), load(s.wanted, i) + s.shift));
  }

  static SPARGO_HOST_DEVICE void run(const step::Spans& s, Index i) {
    const Index group = load(s.groups, i);
    Index first = load(s.positions, group), end = load(s.positions, group + 1);
    if (s.coordinates.data.bits != 0) {
      first = countBelow(s.coordinates, first, end, s.low);
      end = countBelow(s.coordinates, first, end, s.high);
    }
    store(s.firsts, i, first);
    store(s.out, i, end - first);
  }

  struct Place {
    Index outer, middle, inner;
  };
  static SPARGO_HOST_DEVICE Place placeOf(Index i, Index middle, Index inner) {
    const auto line = divide(i, inner);
    const auto slab = divide(line.quotient, middle);
    return {slab.quotient, slab.remainder, line.remainder};
  }

  /// For a Take or a Scatter: the element on the side that the indices name.
  template <typename Indexing>
  static SPARGO_HOST_DEVICE Index indexedPlace(const Indexing& s, Index i) {
    const Place place = placeOf(i, s.count, s.inner);
    return (place.outer * s.size + load(s.indices, place.middle)) * s.inner + place.inner;
  }

  static SPARGO_HOST_DEVICE void run(const step::Take& s, Index i) {
    moveElement(s.out, i, s.in, indexedPlace(s, i), s.elementBytes);
  }

  static SPARGO_HOST_DEVICE auto valueAt(DevicePtr array, Index i) {
    return numericCast<FoldedAs<Value>>(Memory::template at<Value>(array)[i]);
  }
  template <typename Folded>
  static SPARGO_HOST_DEVICE void setValue(ValueArray array, Index i, Folded value) {
    Memory::template at<Value>(array.data)[i] = numericCast<Value>(value);
  }

  static SPARGO_HOST_DEVICE void run(const step::Scatter& s, Index i) {
    const Index to = indexedPlace(s, i);
    const auto value = valueAt(s.in, i);
    setValue(
        s.out, to,
        s.folding.fold == Fold::Last ? value : fold(valueAt(s.out.data, to), value, s.folding));
  }

  static SPARGO_HOST_DEVICE void run(const step::FoldRuns& s, Index i) {
    constexpr int kBits = step::FoldRuns::kChunkBits;
    const Place place = placeOf(i, s.runs, s.inner);
    const auto startOf = [&](Index run) {
      return run == s.runs ? s.total : s.starts.data.bits != 0 ? load(s.starts, run) : run << kBits;
    };
    const auto element = [&](DevicePtr array, Index size, Index k) {
      return valueAt(array, (place.outer * size + k) * s.inner + place.inner);
    };
    const Index end = startOf(place.middle + 1);
    Index next = s.folding.fold == Fold::Last ? end - 1 : startOf(place.middle);
    auto folded = element(s.in, s.size, load(s.order, next++));
    while (next < end) {
      int bits = 0;
      for (; bits < kBits * s.tierCount; bits += kBits)
        if (const Index span = Index{1} << (bits + kBits);
            (next & (span - 1)) != 0 || next + span > end)
          break;
      folded = fold(
          folded,
          bits == 0 ? element(s.in, s.size, load(s.order, next))
                    : element(s.tiers[bits / kBits - 1], ((s.total - 1) >> bits) + 1, next >> bits),
          s.folding);
      next += Index{1} << bits;
    }
    setValue(s.out, i, folded);
  }

  static SPARGO_HOST_DEVICE void run(const step::ScanChunks& s, Index i) {
    const Place place = placeOf(i, divide(s.size + s.chunk - 1, s.chunk).quotient, s.inner);
    const Index first = place.middle * s.chunk;
    Index element = (place.outer * s.size + first) * s.inner + place.inner;
    auto running = valueAt(s.in, element);
    if (place.middle > 0)
      running = fold(valueAt(s.carries, i - s.inner), running, s.folding);
    setValue(s.out, element, running);
    for (Index k = 1; k < s.chunk && first + k < s.size; ++k) {
      element += s.inner;
      running = fold(running, valueAt(s.in, element), s.folding);
      setValue(s.out, element, running);
    }
  }

  static SPARGO_HOST_DEVICE std::uint64_t keyOf(ValueArray array, Index i, step::KeyPart part,
                                                bool isUnsigned) {
    const auto as = [&](auto zero) {
      return orderKey(Access::template loadAs<decltype(zero)>(array, i), isUnsigned);
    };
    switch (array.type) {
    case ElementType::I1:
    case ElementType::I8: return as(std::int8_t{});
    case ElementType::I16: return as(std::int16_t{});
    case ElementType::I32: return as(std::int32_t{});
    case ElementType::I64: return as(std::int64_t{});
    case ElementType::F64: return as(0.0);
    case ElementType::C32:
    case ElementType::C64: {
      const auto value = Access::template loadAs<Complex<double>>(array, i);
      if (part == step::KeyPart::HasNan)
        return isNan(value);
      return orderKey(part == step::KeyPart::Real ? value.re : value.im, false);
    }
    default: return as(0.0F);
    }
  }

  static SPARGO_HOST_DEVICE void run(const step::OrderKey& s, Index i) {
    const std::uint64_t key = keyOf(s.in, load(s.order, i), s.part, s.isUnsigned);
    store(s.out, i, static_cast<Index>(s.descending ? ~key : key));
  }

  static SPARGO_HOST_DEVICE void run(const step::Search& s, Index i) {
    const auto comesBefore = [&](Index item) {
      for (int part = s.items.type >= ElementType::C32 ? 2 : 0; part >= 0; --part) {
        const auto own = keyOf(s.items, item, static_cast<step::KeyPart>(part), s.isUnsigned);
        const auto wanted = keyOf(s.needles, i, static_cast<step::KeyPart>(part), s.isUnsigned);
        if (own != wanted)
          return own < wanted;
      }
      return s.right;
    };
    Index low = 0;
    for (Index high = s.count; low < high;) {
      if (const Index middle = low + ((high - low) >> 1); comesBefore(middle))
        low = middle + 1;
      else
        high = middle;
    }
    store(s.out, i, low);
  }

  static SPARGO_HOST_DEVICE bool holds(const step::LongRun& p, Index i) {
    return (i + 1 < p.runs ? load(p.starts, i + 1) : p.total) - load(p.starts, i) > p.limit;
  }

  static SPARGO_HOST_DEVICE bool holds(const step::Inside& p, Index i) {
    return static_cast<std::uint64_t>(load(p.in, i)) < static_cast<std::uint64_t>(p.last) + 1;
  }

  static SPARGO_HOST_DEVICE std::uint64_t scramble(std::uint64_t bits) {
    bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93U;
    bits = (bits ^ (bits >> 29)) * 0xa0761d6478bd642fU;
    return bits ^ (bits >> 32);
  }

  static SPARGO_HOST_DEVICE Survey surveyOf(IndexArray items, Index i) {
    const Index item = load(items, i);
    const auto place = static_cast<std::uint64_t>(i), bits = static_cast<std::uint64_t>(item);
    return {item,
            item,
            i > 0 && item <= load(items, i - 1),
            {scramble(bits + place * 0x9e3779b97f4a7c15U),
             scramble(~(place + bits * 0xe7037ed1a0b428dbU))}};
  }

  static SPARGO_HOST_DEVICE Survey joined(const Survey& a, const Survey& b) {
    return {a.least < b.least ? a.least : b.least,
            a.most > b.most ? a.most : b.most,
            a.disorder + b.disorder,
            {a.hashes[0] + b.hashes[0], a.hashes[1] + b.hashes[1]}};
  }
};

}  // namespace spargo
