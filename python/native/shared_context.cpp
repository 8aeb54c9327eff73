#include "shared_context.h"

namespace spargo::python {
namespace {

using Clock = std::chrono::steady_clock;
/// Looking for a signal takes the GIL, which another thread may hold for milliseconds.
constexpr std::chrono::milliseconds kCheckpointInterval{50};

constexpr const char* kDeterministic = "deterministic";

Context open(const std::string& device) {
  const Unlocked unlocked;
  return Context(device);
}

}  // namespace

SharedContext::SharedContext(const std::string& device) : context_(open(device)) {
  check(spargoContextSetInterrupt(context_.get(), shouldStop, this));
}

void SharedContext::setOption(const std::string& name, const std::string& value) {
  const Unlocked unlocked(turn_);
  context_.setOption(name, value);
  if (name == kDeterministic)
    isDeterministic_ = wantsDeterminism_ = value == "true";
}

void SharedContext::handOver(std::uintptr_t stream) {
  const Unlocked unlocked(turn_);
  check(moveTo(stream));
}

SharedContext::HandBack::~HandBack() {
  // Only a failed device fails here, which the next call reports.
  for (const std::uintptr_t stream : streams)
    shared.moveTo(stream);
}

int SharedContext::shouldStop(void* self) {
  Clock::time_point& next = static_cast<SharedContext*>(self)->nextCheckpoint_;
  if (Clock::now() < next)
    return 0;
  const bool stops = Unlocked::checkpoint();
  next = Clock::now() + kCheckpointInterval;
  return stops ? 1 : 0;
}

bool SharedContext::askTorchForDeterminism() {
  static const nb::handle modules = nb::borrow(PyImport_GetModuleDict()).release();
  static const nb::handle name = nb::str("torch").release();
  static nb::handle ask;
  if (!ask) {
    const nb::handle torch = PyDict_GetItem(modules.ptr(), name.ptr());
    // Another thread may be in the middle of importing it.
    if (torch && PyModule_Check(torch.ptr()))
      ask = nb::handle(PyDict_GetItemString(PyModule_GetDict(torch.ptr()),
                                            "are_deterministic_algorithms_enabled"))
                .inc_ref();
  }
  // At exit the function may have lost its globals.
  return ask && Py_IsInitialized() != 0 && callPython(ask).ptr() == Py_True;
}

std::uintptr_t SharedContext::followedStream() const {
  const nb::object ask = currentStream_;
  return ask && Py_IsInitialized() != 0 ? nb::cast<std::uintptr_t>(callPython(ask)) : 0;
}

void SharedContext::prepare(std::uintptr_t stream, std::span<const std::uintptr_t> others,
                            bool torchIsDeterministic) {
  for (const std::uintptr_t other : others)
    check(moveTo(other));
  if (stream != stream_)
    check(moveTo(stream));
  if (const bool wanted = wantsDeterminism_ || torchIsDeterministic; wanted != isDeterministic_) {
    context_.setOption(kDeterministic, wanted ? "true" : "false");
    isDeterministic_ = wanted;
  }
  nextCheckpoint_ = Clock::now() + kCheckpointInterval;
}

SpargoStatus SharedContext::moveTo(std::uintptr_t stream) {
  const SpargoStatus status =
      spargoContextSetStream(context_.get(), reinterpret_cast<void*>(stream));
  stream_ = status == kSpargoOk ? Stream(stream) : std::nullopt;
  return status;
}

}  // namespace spargo::python
