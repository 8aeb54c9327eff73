// Chooses the grid of a generated kernel, so that it fills the card whatever the shape of its work.

#include "runtime/cuda/generated/scheduler.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "runtime/cuda/generated/loaded_code.h"
#include "runtime/kernels/generated.h"
#include "runtime/ops/structure/csr_view.h"

namespace spargo::cuda {
namespace {

using generated::Launch;

/// One warp folds a point's partial results, which bounds how many there should be.
constexpr std::int64_t kMostPieces = 4096;
/// With several waves of blocks, a last wave that is partly empty costs little.
constexpr std::int64_t kWaves = 2;
/// So few that one thread could take them all in the time of a launch or two.
constexpr std::int64_t kFewEntries = 256;

struct LastBlockCounter {
  DeviceMemory memory;
};

void start(const Launch& launch, std::string_view name, std::int64_t blocks) {
  if (blocks > std::numeric_limits<std::int32_t>::max())
    fail(ErrorKind::Unsupported, "a kernel needs ", blocks, " blocks, more than a GPU can launch");
  std::vector<void*> parameters(launch.kernel.wordCount);
  for (std::size_t word = 0; word < parameters.size(); ++word)
    parameters[word] = launch.words + word;
  Device& device = launch.context.device();
  device.kernels<GeneratedKernels>().launchOnWords(
      launch.context, findKernel(device, launch.code.ptx, name, launch.kernel.number),
      {.grid = {static_cast<std::uint32_t>(blocks), 1, 1}, .block = {kSpargoBlockThreads, 1, 1}},
      parameters);
}

std::int64_t threadsToFill(const Launch& launch) {
  return kWaves * launch.context.device().kernels<GeneratedKernels>().residentThreads();
}

/// The power of two nearest above `wanted`, within a warp.
std::int64_t teamSize(std::int64_t wanted) {
  return std::bit_ceil<std::uint64_t>(std::clamp<std::int64_t>(wanted, 1, kSpargoWarpLanes));
}

void startTeams(const Launch& launch, std::string_view name, std::int64_t tasks,
                std::int64_t lanes) {
  launch.words[kSpargoTasksWord] = tasks;
  launch.words[kSpargoLaneBitsWord] = std::countr_zero<std::uint64_t>(lanes);
  if (tasks > 0)
    start(launch, name, ceilDiv(tasks * lanes, kSpargoBlockThreads));
}

void runMap(const Launch& launch) {
  Context& context = launch.context;
  const std::int64_t tiles =
      ceilDiv(launch.points(), launch.kernel.pointsPerThread * kSpargoBlockThreads);
  if (launch.kernel.accumulators == 0)
    return start(launch, "work", tiles);

  const auto counter = context.scratch().obtain<LastBlockCounter>(0, [&] {
    DeviceMemory memory = context.allocate(sizeof(std::uint32_t));
    context.queue().setBytes(memory.get(), 0, memory.bytes());
    return LastBlockCounter{std::move(memory)};
  });
  launch.words[kSpargoCounterWord] = launch.wordOf(counter->memory.get());
  const std::int64_t blocks =
      std::clamp<std::int64_t>(tiles, 1, threadsToFill(launch) / kSpargoBlockThreads);
  const DeviceMemory partials = launch.allocatePartials(blocks);
  start(launch, "work", blocks);
}

void reduceDenseItems(const Launch& launch) {
  const std::int64_t points = launch.points();
  const std::int64_t threads = threadsToFill(launch);
  // Lanes that take different items also make up for a lack of points.
  const std::int64_t wanted =
      launch.kernel.itemsAdjoin ? kSpargoWarpLanes : threads / kMostPieces / points;
  const std::int64_t lanes =
      launch.kernel.serial ? 1 : teamSize(std::min(wanted, launch.items() / kSpargoItemsInFlight));
  const std::int64_t pieces =
      launch.cutItems(std::min({threads / (points * lanes),
                                launch.items() / (lanes * 4 * kSpargoItemsInFlight), kMostPieces}));
  const DeviceMemory partials = launch.allocatePartials(pieces > 1 ? pieces * points : 0);
  startTeams(launch, "work", pieces * points, lanes);
  if (pieces > 1)
    startTeams(launch, "fold", points, teamSize(pieces / kSpargoItemsInFlight));
}

/// The split that SpMM would make of the driver's groups, taken as rows.
std::shared_ptr<const WorkTable> splitGroups(const Launch& launch) {
  Context& context = launch.context;
  const EntryView& driver = *launch.driver;
  GeneratedKernels& kernels = context.device().kernels<GeneratedKernels>();
  if (driver.csr())
    return kernels.splitRows(context, csrOperand(context, *driver.csr()));
  const BufferRef& positions = driver.positions();
  // The complement of a version is no pattern's id, under which the same plans may hold a split.
  return kernels.splitRows(context, {.rows = driver.groups(),
                                     .columns = driver.entries(),
                                     .entries = driver.entries(),
                                     .wideIndices = driver.wideIndices(),
                                     .positions = positions->device(context, Access::Read),
                                     .patternId = ~positions->version(),
                                     .plans = &launch.driverPattern->plans(context)});
}

void reduceEntries(const Launch& launch) {
  const EntryView& driver = *launch.driver;
  const std::int64_t points = launch.points();
  const bool serial = launch.kernel.serial;
  const std::int64_t lanes =
      launch.kernel.itemsAdjoin && !serial
          ? teamSize(driver.entries() / driver.groups() / kSpargoItemsInFlight)
          : 1;
  const auto table = serial || driver.entries() <= kFewEntries ? nullptr : splitGroups(launch);
  if (!table || table->cutCount == 0)
    return startTeams(launch, "work", driver.groups() * points, lanes);

  const DeviceMemory partials = launch.allocatePartials(table->slotCount * points);
  launch.words[kSpargoTableWord] = launch.wordOf(table->pieces.get());
  startTeams(launch, "work", table->pieceCount * points, lanes);
  launch.words[kSpargoTableWord] = launch.wordOf(table->cuts.get());
  const std::int64_t tasks = table->cutCount * points;
  startTeams(launch, "fold", tasks, teamSize(threadsToFill(launch) / tasks));
}

class GridScheduler final : public generated::Scheduler {
public:
  bool canRun(const SpargoKernelCode& code) const override { return code.ptx != nullptr; }

  std::int64_t wordOf(DevicePtr pointer) const override {
    return static_cast<std::int64_t>(pointer.bits);
  }

  void run(const Launch& launch) const override {
    if (!launch.kernel.reduces)
      runMap(launch);
    else if (launch.kernel.driverGivesItems)
      reduceEntries(launch);
    else
      reduceDenseItems(launch);
  }
};

}  // namespace

generated::Scheduler& scheduler() {
  static GridScheduler scheduler;
  return scheduler;
}

}  // namespace spargo::cuda
