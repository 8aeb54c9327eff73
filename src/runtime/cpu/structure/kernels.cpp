#include "runtime/cpu/structure/kernels.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>
#include <vector>

#include "runtime/core/context.h"
#include "runtime/cpu/address.h"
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

constexpr Index kGrain = 1 << 14;

/// Splits [0, count) into the same pieces on every pass, for kernels that count before they write.
class Pieces {
public:
  explicit Pieces(Index count)
      : count_(count), pieces_(std::min<Index>(ceilDiv(count, kGrain), threadCount())) {}

  Index size() const { return pieces_; }
  void forEach(FunctionRef<void(Index piece, Index begin, Index end)> body) const {
    const Index length = ceilDiv(count_, pieces_);
    parallelTasks(pieces_, [&](Index piece, int) {
      body(piece, std::min(count_, piece * length), std::min(count_, (piece + 1) * length));
    });
  }

private:
  Index count_, pieces_;
};

/// One stable counting sort by `bits` bits of the keys.
template <typename T>
void sortByDigit(StructureKernels::SortArrays out, StructureKernels::SortArrays in, Index count,
                 int shift, int bits) {
  const T *keys = address<T>(in.keys), *payload = address<T>(in.payload);
  T *keysOut = address<T>(out.keys), *payloadOut = address<T>(out.payload);
  const Index buckets = Index{1} << bits;
  const auto digit = [=](Index i) { return (keys[i] >> shift) & (buckets - 1); };
  const Pieces pieces(count);
  std::vector<Index> cursors(pieces.size() * buckets);
  pieces.forEach([&](Index piece, Index begin, Index end) {
    Index* counts = &cursors[piece * buckets];
    for (Index i = begin; i < end; ++i)
      ++counts[digit(i)];
  });
  Index total = 0;
  for (Index bucket = 0; bucket < buckets; ++bucket) {
    for (Index piece = 0; piece < pieces.size(); ++piece)
      total += std::exchange(cursors[piece * buckets + bucket], total);
  }
  pieces.forEach([&](Index piece, Index begin, Index end) {
    Index* next = &cursors[piece * buckets];
    for (Index i = begin; i < end; ++i) {
      const Index to = next[digit(i)]++;
      keysOut[to] = keys[i];
      payloadOut[to] = payload[i];
    }
  });
}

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

class CpuStructureKernels : public StructureKernels {
public:
  void forEach(Context& context, Index count, const Step& step) override {
    ++context.stats().launches;
    visitStep<Memory>(step, [&](auto bodies, const auto& shared) {
      parallelFor(count, kGrain, [&](Index begin, Index end) {
        // A local copy cannot alias what the step writes, so its fields stay in registers.
        const auto own = shared;
        for (Index i = begin; i < end; ++i)
          bodies.run(own, i);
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
        Index next = starts[piece];
        std::visit(
            [&](const auto& test) {
              for (Index i = begin; i < end; ++i) {
                if (!Bodies::holds(test, i))
                  continue;
                if (out.data)
                  Bodies::store(out, next, i);
                ++next;
              }
            },
            predicate);
        starts[piece] = next;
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
    countBelowEach(context, owners, count, starts, segments, 1);
  }

  void compress(Context& context, IndexArray starts, Index segments, IndexArray owners,
                Index count) override {
    countBelowEach(context, starts, segments, owners, count, 0);
  }

  void sort(Context& context, SortArrays out, SortArrays in, Index count, int bits,
            bool wide) override {
    ++context.stats().launches;
    // More buckets than this scatter over more lines than the cache holds.
    constexpr int kMostDigitBits = 12;
    const int passes = ceilDiv(bits, kMostDigitBits);
    const int digitBits = ceilDiv(bits, passes);
    const std::size_t spareBytes = passes > 1 ? count * (wide ? 8 : 4) : 0;
    const DeviceMemory spareKeys = context.allocate(spareBytes);
    const DeviceMemory sparePayload = context.allocate(spareBytes);
    for (int pass = 0; pass < passes; ++pass) {
      const SortArrays to =
          (passes - pass) % 2 == 1 ? out : SortArrays{spareKeys.get(), sparePayload.get()};
      (wide ? sortByDigit<std::int64_t> : sortByDigit<std::int32_t>)(to, in, count,
                                                                     pass * digitBits, digitBits);
      in = to;
    }
  }

  void copyMatrix(Context& context, StridedMatrix to, StridedMatrix from, Index rows, Index columns,
                  std::int32_t elementBytes) override {
    ++context.stats().launches;
    visitWord(elementBytes, [&](auto word) { copyTiles<decltype(word)>(to, from, rows, columns); });
  }

private:
  /// out[i] = (how many of the ascending items are below i + shift) - shift, by a merge.
  static void countBelowEach(Context& context, IndexArray out, Index count, IndexArray items,
                             Index itemCount, Index shift) {
    ++context.stats().launches;
    parallelFor(count, kGrain, [=](Index begin, Index end) {
      Index below = Bodies::countBelow(items, 0, itemCount, begin + shift);
      for (Index i = begin; i < end; ++i) {
        while (below < itemCount && Bodies::load(items, below) < i + shift)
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
