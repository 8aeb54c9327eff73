#include "runtime/cuda/launcher.h"

#include <algorithm>
#include <utility>

namespace spargo::cuda {
namespace {

/// Making a graph costs as much as dozens of launches, which a short loop would not win back.
constexpr int kRepeatsBeforeHolding = 8;
/// Where the host never waits, a step ends when its first kernel comes round after so many calls.
constexpr std::size_t kShortestUnawaitedStep = 8;
constexpr std::size_t kLongestStep = 64;
/// A loop's buffers take turns, so it needs a graph for each turn.
constexpr std::size_t kMostGraphs = 32;
/// Arguments that never come back, such as a trip count, stop the search for this many steps.
constexpr int kStepsOfRest = 2000;

}  // namespace

void Launcher::beginProgram() {
  const std::scoped_lock lock(mutex_);
  inProgram_ = true;
}

void Launcher::endProgram() {
  const std::scoped_lock lock(mutex_);
  inProgram_ = false;
  interrupt();
}

void Launcher::launch(const KernelCall& call) {
  const std::scoped_lock lock(mutex_);
  if (!inProgram_ || !isShort(call) || step_.size() == kLongestStep) {
    interrupt();
    return call.shape.launchOn(stream_, call.arguments);
  }
  if (step_.size() >= kShortestUnawaitedStep && call.shape.function == step_.function(0))
    closeStep();
  const std::size_t place = step_.size();
  const bool isExpected = repeats_ >= kRepeatsBeforeHolding && launched_ == 0 &&
                          place < previous_.size() &&
                          previous_.function(place) == call.shape.function;
  step_.add(call);
  if (!isExpected)
    launchHeld();
}

void Launcher::endStep() {
  const std::scoped_lock lock(mutex_);
  closeStep();
}

void Launcher::flush() {
  const std::scoped_lock lock(mutex_);
  interrupt();
}

bool Launcher::isShort(const KernelCall& call) const {
  const auto volume = [](dim3 sizes) { return std::int64_t{sizes.x} * sizes.y * sizes.z; };
  return !call.sizes.empty() &&
         volume(call.shape.grid) <= residentThreads_ / volume(call.shape.block);
}

void Launcher::launchHeld() {
  // A call that fails is not tried again.
  while (launched_ < step_.size())
    step_.launchOn(stream_, launched_++);
}

void Launcher::interrupt() {
  launchHeld();
  step_.clear();
  launched_ = 0;
  repeats_ = std::min(repeats_, 0);
}

void Launcher::closeStep() {
  const bool repeats = step_.size() > 1 && step_.hasKernelsOf(previous_);
  repeats_ = repeats ? std::min(repeats_ + 1, kRepeatsBeforeHolding) : 0;
  if (cudaGraphExec_t graph = repeats && launched_ == 0 ? graphOfStep() : nullptr) {
    SPARGO_CUDA(cudaGraphLaunch, graph, stream_.load());
    launched_ = step_.size();
    ++graphLaunches_;
  }
  launchHeld();
  std::swap(step_, previous_);
  step_.clear();
  launched_ = 0;
}

cudaGraphExec_t Launcher::graphOfStep() {
  std::string key = step_.key();
  if (const auto found = graphs_.find(key); found != graphs_.end()) {
    misses_ = 0;
    if (!found->second)
      found->second = step_.makeGraph();
    return found->second.get();
  }
  if (graphs_.size() == kMostGraphs)
    graphs_.clear();
  graphs_.emplace(std::move(key), nullptr);
  if (++misses_ == kMostGraphs) {
    misses_ = 0;
    repeats_ = -kStepsOfRest;
  }
  return nullptr;
}

}  // namespace spargo::cuda
