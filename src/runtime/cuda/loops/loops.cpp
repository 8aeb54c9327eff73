// The host makes a loop's first trips, in which plans settle. It then records one, and a graph
// repeats that. The graph leaves the state just where the recorded trip left it, so the host goes
// on as if it had made every trip itself.

#include "runtime/cuda/loops/loops.h"

#include <algorithm>
#include <optional>

#include "runtime/cuda/cuda_queue.h"
#include "runtime/cuda/driver.h"
#include "runtime/cuda/loops/advance.h"
#include "runtime/cuda/products/planning.h"
#include "support/function_ref.h"

namespace spargo::cuda {
namespace {

using OwnedGraph = Owned<cudaGraph_t, cudaGraphDestroy>;
using Executable = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

/// Making a graph costs as much as dozens of launches, which a short loop would not win back.
constexpr std::int64_t kTripsBeforeRecording = 8, kFewestTripsLeft = 24;
/// Copying more would take longer than the launches that the graph saves.
constexpr std::size_t kMostMovedBytes = std::size_t{8} << 20;
/// A graph without a test holds several trips, up to about so many launches.
constexpr std::int64_t kLaunchesPerGraph = 32;

/// Owns the blocks of a recorded trip.
struct EndedTrip : Trip {
  explicit EndedTrip(Queue& queue) : Trip(recorderOf(queue).end()), queue(queue) {}
  EndedTrip(const EndedTrip&) = delete;
  EndedTrip& operator=(const EndedTrip&) = delete;
  ~EndedTrip() {
    for (const Block& block : held)
      queue.free(block.memory, block.bytes);
  }
  Queue& queue;
};

/// What the loop alone holds counts as written, so that no copy of it is taken for current.
std::vector<Slot> slotsOf(Context& context, const LoopState& state) {
  std::vector<Slot> slots;
  slots.reserve(state.carried.size());
  for (const auto& [tensor, isSole] : state.carried) {
    Buffer& values = *tensor->values();
    const bool isOwn = isSole && !values.whole();
    slots.push_back({values.device(context, isOwn ? Access::Update : Access::Read), values.bytes(),
                     tensor->shape(), isOwn});
  }
  return slots;
}

/// Empty if the trip cannot be made to start where it ended, or not cheaply.
std::optional<Moves> movesOf(const Trip& trip, const std::vector<Slot>& end, DevicePtr going) {
  Moves moves;
  std::size_t movedBytes = 0;
  for (std::size_t i = 0; i < end.size(); ++i) {
    const Slot &from = end[i], &to = trip.start[i];
    if (from.shape != to.shape || from.isSole != to.isSole)
      return std::nullopt;
    // Two places of the state may hold one tensor, as long as they go on doing so.
    const std::size_t twin =
        std::ranges::find(trip.start, to.memory, &Slot::memory) - trip.start.begin();
    if (end[twin].memory != from.memory)
      return std::nullopt;
    if (from.memory == to.memory || twin < i)
      continue;
    const bool isStillOurs = std::ranges::count(trip.held, to.memory, &Block::memory) > 0 ||
                             std::ranges::count(end, to.memory, &Slot::memory) > 0;
    movedBytes += to.bytes;
    if (!to.isSole || !isStillOurs || to.memory == going || !to.memory.isAligned(4) ||
        !from.memory.isAligned(4) || moves.count == Moves::kMost || movedBytes > kMostMovedBytes)
      return std::nullopt;
    moves.hasOddBytes |= to.bytes % 4 != 0;
    moves.moves[moves.count++] = {address<void>(to.memory), address<void>(from.memory),
                                  static_cast<std::uint32_t>(to.bytes)};
  }
  return moves;
}

OwnedGraph createGraph() {
  cudaGraph_t graph = nullptr;
  SPARGO_CUDA(cudaGraphCreate, &graph, 0);
  return OwnedGraph(graph);
}

/// Uses a stream of its own, as the default stream cannot capture.
void captureInto(cudaGraph_t graph, FunctionRef<void(cudaStream_t)> work) {
  const OwnedStream stream = createStream();
  const std::scoped_lock lock(ownCaptureMutex());
  SPARGO_CUDA(cudaStreamBeginCaptureToGraph, stream.get(), graph, nullptr, nullptr, 0,
              cudaStreamCaptureModeRelaxed);
  try {
    work(stream.get());
  } catch (...) {
    ignore(cudaStreamEndCapture(stream.get(), &graph));
    throw;
  }
  SPARGO_CUDA(cudaStreamEndCapture, stream.get(), &graph);
}

Executable instantiate(const OwnedGraph& graph) {
  cudaGraphExec_t executable = nullptr;
  SPARGO_CUDA(cudaGraphInstantiate, &executable, graph.get(), 0);
  return Executable(executable);
}

void replay(const Trip& trip, cudaStream_t stream) {
  for (const auto& work : trip.work)
    work(stream);
}

void launchAndPoll(Context& context, const Executable& graph) {
  SPARGO_CUDA(cudaGraphLaunch, graph.get(), streamOf(context));
  ++context.stats().launches;
  if (const auto& watcher = context.options().onOperation)
    watcher("", "a loop");
}

void runWhile(Context& context, const Trip& trip, const Moves& moves, DevicePtr going) {
  const DeviceMemory turns = allocateFilled(context, 1, sizeof(Turns), 0);
  const OwnedGraph graph = createGraph();
  LoopTest test{.going = address<const bool>(going), .turns = address<Turns>(turns)};
  SPARGO_CUDA(cudaGraphConditionalHandleCreate, &test.condition, graph.get(), 1,
              cudaGraphCondAssignDefault);
  cudaGraphNodeParams loop{.type = cudaGraphNodeTypeConditional};
  loop.conditional.handle = test.condition;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
  SPARGO_CUDA(cudaGraphAddNode, &node, graph.get(), nullptr, nullptr, 0, &loop);
  captureInto(loop.conditional.phGraph_out[0], [&](cudaStream_t stream) {
    replay(trip, stream);
    advance(stream, moves, test);
  });
  const Executable executable = instantiate(graph);
  advance(streamOf(context), moves);
  do {
    launchAndPoll(context, executable);
  } while (context.readBack<bool>(going));
}

/// Never waits. It leaves to the host the last few trips, which would not fill a graph.
std::int64_t runCounted(Context& context, const Trip& trip, const Moves& moves, std::int64_t left) {
  const std::int64_t tripsPerGraph =
      std::clamp<std::int64_t>(kLaunchesPerGraph / std::ssize(trip.work), 1, left / 8);
  const OwnedGraph graph = createGraph();
  captureInto(graph.get(), [&](cudaStream_t stream) {
    for (std::int64_t i = 0; i < tripsPerGraph; ++i) {
      advance(stream, moves);
      replay(trip, stream);
    }
  });
  const Executable executable = instantiate(graph);
  for (std::int64_t i = 0; i < left / tripsPerGraph; ++i)
    launchAndPoll(context, executable);
  return left - left % tripsPerGraph;
}

class GraphLoops : public LoopKernels {
public:
  std::int64_t repeat(Context& context, const LoopState& state) override {
    // The caller's graph takes each trip as it comes.
    if (Capture::underWay())
      return 0;
    TripRecorder& recorder = recorderOf(context.queue());
    const std::int64_t trip = ++recorder.hostTrips;
    const std::int64_t made = trip == kTripsBeforeRecording + 1 ? takeOver(context, state) : 0;
    if (!goesOn(state, made))
      leaveLoop(context);
    else if (trip == kTripsBeforeRecording && (state.going || state.left > kFewestTripsLeft))
      recorder.begin(slotsOf(context, state));
    return made;
  }

  void leaveLoop(Context& context) noexcept override {
    recorderOf(context.queue()).hostTrips = 0;
    const EndedTrip dropped(context.queue());
  }

private:
  static bool goesOn(const LoopState& state, std::int64_t made) {
    return state.going ? state.going->read<bool>()[0] : state.left > made;
  }

  static std::int64_t takeOver(Context& context, const LoopState& state) {
    const EndedTrip trip(context.queue());
    if (!trip.isWhole || trip.work.empty() || !goesOn(state, 0))
      return 0;
    const DevicePtr going =
        state.going ? state.going->device(context, Access::Update) : DevicePtr{};
    const std::optional<Moves> moves = movesOf(trip, slotsOf(context, state), going);
    if (!moves)
      return 0;
    ++recorderOf(context.queue()).deviceLoops;
    if (!going)
      return runCounted(context, trip, *moves, state.left);
    runWhile(context, trip, *moves, going);
    return 0;
  }
};

}  // namespace

LoopKernels& loopKernels() {
  static GraphLoops kernels;
  return kernels;
}

}  // namespace spargo::cuda
