#include "runtime/cpu/structure/kernels.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>
#include <utility>
#include <vector>

#include "runtime/core/context.h"
#include "runtime/cpu/address.h"
#include "runtime/cpu/structure/pieces.h"
#include "runtime/cpu/structure/sort.h"
#include "runtime/kernels/structure_steps.h"
#include "support/parallel.h"

namespace spargo::cpu {
namespace {

using Index = std::int64_t;

struct Memory {
  template <typename T>
  static T* at(DevicePtr data) {
    return address<T>(data);
  }
};
using Bodies = StepBodies<Memory>;

template <typename Word>
void copyTiles(StridedMatrix to, StridedMatrix from, Index rows, Index columns) {
  constexpr Index kTile = 32;
  const Index tilesAcross = ceilDiv(columns, kTile);
  Word* out = address<Word>(to.data);
  const Word* in = address<Word>(from.data);
  parallelFor(ceilDiv(rows, kTile) * tilesAcross, kGrain / (kTile * kTile),
              [=](Index begin, Index end) {
                for (Index tile = begin; tile < end; ++tile) {
                  const Index top = tile / tilesAcross * kTile, left = tile % tilesAcross * kTile;
                  for (Index i = top; i < std::min(rows, top + kTile); ++i) {
                    for (Index j = left; j < std::min(columns, left + kTile); ++j)
                      out[i * to.rowStride + j * to.columnStride] =
                          in[i * from.rowStride + j * from.columnStride];
                  }
                }
              });
}

// The bodies are too long for a core to run ahead to their next random read by itself.

void prefetch(DevicePtr array, Index place, Index bytes) {
  __builtin_prefetch(address<char>(array.offsetBy(place * bytes)));
}
void prefetch(const step::Gather& s, Index i) {
  prefetch(s.in.data, Bodies::load(s.places, i), s.in.bytes);
}
void prefetch(const step::Move& s, Index i) {
  prefetch(s.in, Bodies::load(s.from, i), s.elementBytes);
}
void prefetch(const step::Take& s, Index i) {
  if (s.inner == 1 && i < s.count)
    prefetch(s.in, Bodies::load(s.indices, i), s.elementBytes);
}
void prefetch(const step::FoldRuns& s, Index i) {
  if (s.inner == 1 && i < s.runs && s.starts.data)
    prefetch(s.in, Bodies::load(s.order, Bodies::load(s.starts, i)), sizeOf(s.out.type));
}
template <typename AnyStep>
void prefetch(const AnyStep&, Index) {}

/// Writes the chosen indices from `next` on, if there is an array, and returns where they end.
template <typename Test>
Index selectRange(const Test& shared, Index begin, Index end, IndexArray out, Index next) {
  const Test test = shared;
  if (!out.data) {
    for (Index i = begin; i < end; ++i)
      next += Bodies::holds(test, i);
    return next;
  }
  // Through a small batch, so that no branch hangs on the test.
  std::array<Index, 256> batch;
  while (begin < end) {
    std::size_t found = 0;
    for (const Index stop = std::min(end, begin + std::ssize(batch)); begin < stop; ++begin) {
      batch[found] = begin;
      found += Bodies::holds(test, begin);
    }
    for (std::size_t k = 0; k < found; ++k)
      Bodies::store(out, next++, batch[k]);
  }
  return next;
}

template <typename Word>
void copyRunRange(const RunCopy& shared, Index begin, Index end) {
  const RunCopy copy = shared;
  Word* out = address<Word>(copy.valuesOut);
  const Word* in = address<Word>(copy.values);
  for (Index run = Bodies::countBelow(copy.offsets, 0, copy.runs, begin + 1) - 1; begin < end;
       ++run) {
    const Index skipped = begin - Bodies::load(copy.offsets, run);
    const Index length = std::min(end, Bodies::load(copy.offsets, run + 1)) - begin;
    const Index to = Bodies::load(copy.targets, run) + skipped;
    const Index from = Bodies::load(copy.firsts, run) + skipped;
    // Gathered rows lie anywhere.
    if (constexpr Index kAhead = 8; run + kAhead < copy.runs) {
      const Index later = Bodies::load(copy.firsts, run + kAhead);
      __builtin_prefetch(in + later);
      __builtin_prefetch(address<char>(copy.coordinates.data) + later * copy.coordinates.bytes);
    }
    for (Index k = 0; k < length; ++k) {
      out[to + k] = in[from + k];
      Bodies::store(copy.coordinatesOut, to + k,
                    Bodies::load(copy.coordinates, from + k) + copy.shift);
    }
    begin += length;
  }
}

class CpuStructureKernels : public StructureKernels {
public:
  void forEach(Context& context, Index count, const Step& step) override {
    ++context.stats().launches;
    visitStep<Memory>(step, [&](auto bodies, const auto& shared) {
      parallelFor(count, kGrain, [&](Index begin, Index end) {
        // A local copy cannot alias what the step writes, so its fields stay in registers.
        const auto own = shared;
        for (Index i = begin; i < end; ++i) {
          if (constexpr Index kAhead = 48; i + kAhead < end)
            prefetch(own, i + kAhead);
          bodies.run(own, i);
        }
      });
    });
  }

  std::optional<Index> findFirst(Context& context, Index count,
                                 const Predicate& predicate) override {
    ++context.stats().launches;
    std::atomic<Index> first = count;
    std::visit(
        [&](const auto& test) {
          parallelFor(count, kGrain, [&](Index begin, Index end) {
            Index best = first;
            Index i = begin;
            for (end = std::min(end, best); i < end && !Bodies::holds(test, i);)
              ++i;
            while (i < end && i < best && !first.compare_exchange_weak(best, i)) {
            }
          });
        },
        predicate);
    return first < count ? std::optional<Index>(first) : std::nullopt;
  }

  void select(Context& context, Index count, const Predicate& predicate,
              FunctionRef<IndexArray(Index)> allocate) override {
    ++context.stats().launches;
    const Pieces pieces(count);
    std::vector<Index> starts(pieces.size() + 1);
    // Counts each piece's indices, or given an array writes them from the piece's start.
    const auto pass = [&](IndexArray out) {
      pieces.forEach([&](Index piece, Index begin, Index end) {
        starts[piece] = std::visit(
            [&](const auto& test) { return selectRange(test, begin, end, out, starts[piece]); },
            predicate);
      });
    };
    pass({});
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Index{0});
    if (const IndexArray out = allocate(starts.back()); out.data)
      pass(out);
  }

  void scan(Context& context, DevicePtr numbers, Index count) override {
    ++context.stats().launches;
    auto* items = address<Index>(numbers);
    std::exclusive_scan(items, items + count, items, Index{0});
  }

  void expand(Context& context, IndexArray owners, Index count, IndexArray starts,
              Index segments) override {
    countBelowEach(context, owners, count, {}, starts, segments, 1);
  }

  void compress(Context& context, IndexArray starts, Index segments, IndexArray bounds,
                IndexArray owners, Index count) override {
    countBelowEach(context, starts, segments, bounds, owners, count, 0);
  }

  Survey survey(Context& context, IndexArray items, Index count) override {
    ++context.stats().launches;
    const Pieces pieces(count);
    std::vector<Survey> found(pieces.size());
    pieces.forEach([&](Index piece, Index begin, Index end) {
      Survey own;
      for (Index i = begin; i < end; ++i)
        own = Bodies::joined(own, Bodies::surveyOf(items, i));
      found[piece] = own;
    });
    return std::reduce(found.begin(), found.end(), Survey{}, Bodies::joined);
  }

  void copyRuns(Context& context, Index count, const RunCopy& copy) override {
    ++context.stats().launches;
    parallelFor(count, kGrain, [&](Index begin, Index end) {
      visitWord(copy.elementBytes,
                [&](auto word) { copyRunRange<decltype(word)>(copy, begin, end); });
    });
  }

  /// On one thread, in NumPy's order. That is still faster than sorting on many.
  bool scatterRepeats(Context& context, Index count, const step::Scatter& step) override {
    // The checked device is to take the way of a GPU, and half-width sums must be rounded once.
    if (!context.device().sharesHostMemory() || step.out.type == ElementType::F16 ||
        step.out.type == ElementType::BF16)
      return false;
    ++context.stats().launches;
    visitType(step.out.type, [&]<typename T>() {
      const step::Scatter own = step;
      for (Index i = 0; i < count; ++i)
        StepBodies<Memory, T>::run(own, i);
    });
    return true;
  }

  void sort(Context& context, SortArrays out, SortArrays in, Index count, int bits,
            bool wide) override {
    ++context.stats().launches;
    sortPairs(out, in, count, bits, wide);
  }

  void copyMatrix(Context& context, StridedMatrix to, StridedMatrix from, Index rows, Index columns,
                  std::int32_t elementBytes) override {
    ++context.stats().launches;
    visitWord(elementBytes, [&](auto word) { copyTiles<decltype(word)>(to, from, rows, columns); });
  }

private:
  /// out[i] = (how many of the ascending items are below bounds[i] + shift) - shift, by a merge.
  static void countBelowEach(Context& context, IndexArray out, Index count, IndexArray bounds,
                             IndexArray items, Index itemCount, Index shift) {
    ++context.stats().launches;
    parallelFor(count, kGrain, [=](Index begin, Index end) {
      Index below = Bodies::countBelow(items, 0, itemCount, Bodies::load(bounds, begin) + shift);
      for (Index i = begin; i < end; ++i) {
        const Index bound = Bodies::load(bounds, i) + shift;
        while (below < itemCount && Bodies::load(items, below) < bound)
          ++below;
        Bodies::store(out, i, below - shift);
      }
    });
  }
};

}  // namespace

StructureKernels& structureKernels() {
  static CpuStructureKernels kernels;
  return kernels;
}

}  // namespace spargo::cpu
