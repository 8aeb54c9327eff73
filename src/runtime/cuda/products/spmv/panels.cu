// A panel is a tile so large that its rows' sums just fit in shared memory. Its entries are sorted
// by column, so a warp gathers from a few cache lines of x, and adds its products to the sums
// atomically. An entry is its value and one word: its sum's slot, and its column as an offset from
// the lowest of its run of 32 entries.
#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "runtime/cuda/products/spmv/repacked.h"
#include "runtime/cuda/products/spmv/tiles.cuh"
#include "runtime/kernels/structure.h"

namespace spargo::cuda {
namespace {

constexpr int kThreads = 1024;
constexpr int kSlotBits = 15;
/// Marks a run whose columns are too far apart for offsets. They are read from the matrix.
constexpr int kNoBase = -1;

/// A row has the slot of its number. So that lanes seldom meet on one slot, a long row spreads its
/// entries over further slots, which follow those of all rows.
struct ExtraSlots {
  static constexpr int kEntriesPerSlot = 128, kMost = 64;

  __device__ ExtraSlots(const Tile<int>& tile, int2 range)
      : first(tile.rows() + range.x / kEntriesPerSlot),
        count(min((range.y - range.x) / kEntriesPerSlot, kMost)) {}

  int first, count;
};

struct PanelArrays {
  TileArrays<int> tiles;
  int* sources;  ///< For each entry, its place in the matrix.
  unsigned* words;
  int* bases;  ///< For each run.
};

/// The grid's y is the panel.
__global__ void assignSlots(CsrArrays<void, int> a, TileArrays<int> tiles, int droppedBits,
                            int columnBits, int* keys, int* places, std::uint16_t* slots) {
  const Tile<int> tile(tiles, blockIdx.y);
  if (globalThread() >= tile.entries())
    return;
  const int own = static_cast<int>(globalThread()), entry = tile.start.entry + own;
  const int row = rowOfEntry(a.positions + tile.start.row, 0, tile.rows() - 1, entry);
  const ExtraSlots extra(tile, tile.range(a.positions, row));
  slots[entry] = extra.count > 0 ? extra.first + own % extra.count : row;
  keys[entry] = blockIdx.y << columnBits | a.coordinates[entry] >> droppedBits;
  places[entry] = entry;
}

__global__ void packWords(const int* coordinates, int entries, const std::uint16_t* slots,
                          PanelArrays out) {
  const int entry = static_cast<int>(globalThread());
  const int source = out.sources[min(entry, entries - 1)];
  const int column = coordinates[source];
  const int base = __reduce_min_sync(kWholeWarp, column);
  const bool fits = __all_sync(kWholeWarp, column - base < 1 << (32 - kSlotBits));
  if (entry >= entries)
    return;
  out.words[entry] = static_cast<unsigned>(column - base) << kSlotBits | slots[source];
  if (entry % kWarpSize == 0)
    out.bases[entry / kWarpSize] = fits ? base : kNoBase;
}

template <typename T>
__device__ void addProducts(const CsrArrays<T, int>& a, const PanelArrays& in,
                            const Tile<int>& tile, const T* x, const TypedSpec<SumOf<T>>& spec,
                            SumOf<T>* sums) {
  constexpr int kBatch = 32 / sizeof(SumOf<T>);
  const int warp = threadIdx.x / kWarpSize, lane = threadIdx.x % kWarpSize;
  const int begin = tile.start.entry, end = tile.end.entry;
  const auto isOwn = [=](int entry) { return entry >= begin && entry < end; };
#pragma unroll 1
  for (int run = begin / kWarpSize + warp * kBatch; run * kWarpSize < end;
       run += blockDim.x / kWarpSize * kBatch) {
    const int first = run * kWarpSize + lane;
    const bool loadsBase = lane < kBatch && (run + lane) * kWarpSize < end;
    const int bases = loadsBase ? loadOnce(in.bases + run + lane) : 0;
    unsigned words[kBatch];
    T values[kBatch], gathered[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      const int entry = first + i * kWarpSize;
      words[i] = isOwn(entry) ? loadOnce(in.words + entry) : 0;
      values[i] = isOwn(entry) ? loadOnce(a.values + entry) : T{};
    }
    if (__any_sync(kWholeWarp, bases == kNoBase)) {
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const int entry = first + i * kWarpSize;
        gathered[i] = isOwn(entry) ? loadShared(x + a.coordinates[in.sources[entry]]) : T{};
      }
    } else {
#pragma unroll
      for (int i = 0; i < kBatch; ++i)
        gathered[i] = loadShared(x + valueOfLane(bases, i) + (words[i] >> kSlotBits));
    }
    applyScale(spec.scaleA, values);
    applyScale(spec.scaleB, gathered);
#pragma unroll
    for (int i = 0; i < kBatch; ++i)
      if (isOwn(first + i * kWarpSize))
        atomicAdd(sums + words[i] % (1 << kSlotBits), widenedProduct(values[i], gathered[i]));
  }
}

/// `a` has the packed values.
template <typename T>
__global__ __launch_bounds__(kThreads) void multiplyPanels(CsrArrays<T, int> a, PanelArrays in,
                                                           int slots, const T* x,
                                                           SpmvOutput<SumOf<T>> y) {
  using Sum = SumOf<T>;
  extern __shared__ double sharedMemory[];
  __shared__ Sum cut[2];
  Sum* sums = reinterpret_cast<Sum*>(sharedMemory);
  const Tile<int> tile(in.tiles);
  for (int slot = threadIdx.x; slot < slots; slot += kThreads)
    sums[slot] = 0;
  __syncthreads();
  addProducts(a, in, tile, x, y.spec, sums);
  __syncthreads();

  Sum terms{};
  int2 next = tile.range(a.positions, threadIdx.x);
  for (int row = threadIdx.x; row < tile.rows(); row += kThreads) {
    const ExtraSlots extra(tile, next);
    next = tile.range(a.positions, row + kThreads);
    Sum sum = sums[row];
    for (int slot = extra.first; slot < extra.first + extra.count; ++slot)
      sum += sums[slot];
    terms += tile.store(row, sum, cut, y);
  }
  tile.finish(in.tiles, cut, y, terms);
}

struct Cut {
  Tiles tiles;
  std::int64_t size, slots;  ///< The most work and the most slots of any panel.
};

/// The fewest panels that fit, in whole waves over the multiprocessors.
std::optional<Cut> cutIntoPanels(Context& context, const CsrOperand& a) {
  constexpr std::int64_t kMostPanels = 65535, kMostTries = 4;
  const Card card = cardOf(context);
  // The rest of the memory is the cache through which the loads pass.
  const std::int64_t capacity =
      std::min<std::int64_t>(card.sharedBytes * 3 / 4 / sizeOf(sumType(a.type)), 1 << kSlotBits);
  std::int64_t slots =
      ceilDiv(a.rows + a.entries / ExtraSlots::kEntriesPerSlot, card.multiprocessors);
  std::int64_t waves = 1;
  for (int tries = 0; tries < kMostTries; ++tries) {
    waves = ceilDiv(waves * slots, capacity);
    if (waves * card.multiprocessors > kMostPanels)
      break;
    const TileSize size{ceilDiv(a.rows + a.entries, waves * card.multiprocessors)};
    Tiles tiles(context, a, size);
    std::vector<TileEdge<int>> edges(tiles.count() + 1);
    context.queue().download(edges.data(),
                             {std::bit_cast<std::uintptr_t>(tiles.arrays<int>().edges)},
                             edges.size() * sizeof(edges[0]), TransferMode::RegularDma);
    slots = 0;
    for (std::size_t i = 1; i < edges.size(); ++i)
      slots = std::max<std::int64_t>(
          slots, edges[i].row - edges[i - 1].row + 1 +
                     (edges[i].entry - edges[i - 1].entry) / ExtraSlots::kEntriesPerSlot);
    if (slots <= capacity)
      return Cut{std::move(tiles), size.largest(), slots};
  }
  return std::nullopt;
}

class Panels final : public Repacked {
public:
  Panels(Context& context, const CsrOperand& a, Cut cut)
      : cut_(std::move(cut)),
        sources_(context.allocate(a.entries * sizeof(int))),
        words_(context.allocate(a.entries * sizeof(unsigned))),
        bases_(context.allocate(ceilDiv(a.entries, kWarpSize) * sizeof(int))) {
    const DeviceMemory slots = context.allocate(a.entries * sizeof(std::uint16_t));
    sortByColumn(context, a, address<std::uint16_t>(slots));
    launch(context, packWords, gridOver(a.entries), address<const int>(a.coordinates),
           static_cast<int>(a.entries), address<const std::uint16_t>(slots), arrays());
    values_ = context.allocate(a.entries * sizeOf(a.type));
  }

  void copyValues(Context& context, const CsrOperand& a) override {
    const step::Move gather{.out = values_.get(),
                            .in = a.values,
                            .elementBytes = static_cast<std::int32_t>(sizeOf(a.type)),
                            .from = {sources_.get(), sizeof(int)}};
    context.device().kernels<StructureKernels>().forEach(context, a.entries, gather);
  }

  void multiply(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                const ProductSpec& spec) const override {
    visitTunedType(a.type, [&]<typename T>() {
      using Sum = SumOf<T>;
      CsrArrays<T, int> packed(a);
      packed.values = address<const T>(values_);
      launch(context, multiplyPanels<T>, {cut_.tiles.count(), kThreads, cut_.slots * sizeof(Sum)},
             packed, arrays(), static_cast<int>(cut_.slots), address<const T>(x),
             SpmvOutput<Sum>(context, y, spec, 2 * cut_.tiles.count()));
    });
  }

private:
  void sortByColumn(Context& context, const CsrOperand& a, std::uint16_t* slots) const {
    // The order within a cache line does not matter, and fewer bits sort faster.
    constexpr int kBitsWithinLine = 4;
    const int panelBits = std::bit_width<std::uint64_t>(cut_.tiles.count() - 1);
    const int allBits = std::bit_width<std::uint64_t>(a.columns - 1);
    const int columnBits = std::min(std::max(allBits - kBitsWithinLine, 1), 31 - panelBits);
    const DeviceMemory keys = context.allocate(sources_.bytes());
    const DeviceMemory places = context.allocate(sources_.bytes());
    Grid grid = gridOver(cut_.size);
    grid.blocksY = static_cast<unsigned>(cut_.tiles.count());
    launch(context, assignSlots, grid, CsrArrays<void, int>(a), cut_.tiles.arrays<int>(),
           std::max(allBits - columnBits, 0), columnBits, address<int>(keys), address<int>(places),
           slots);
    // The sorted keys are not needed, so they go where the words will be.
    context.device().kernels<StructureKernels>().sort(context, {words_.get(), sources_.get()},
                                                      {keys.get(), places.get()}, a.entries,
                                                      panelBits + columnBits, false);
  }

  PanelArrays arrays() const {
    return {cut_.tiles.arrays<int>(), address<int>(sources_), address<unsigned>(words_),
            address<int>(bases_)};
  }

  Cut cut_;
  DeviceMemory sources_, words_, bases_, values_;
};

}  // namespace

std::unique_ptr<Repacked> packPanels(Context& context, const CsrOperand& a) {
  std::optional<Cut> cut = cutIntoPanels(context, a);
  return cut ? std::make_unique<Panels>(context, a, std::move(*cut)) : nullptr;
}

}  // namespace spargo::cuda
