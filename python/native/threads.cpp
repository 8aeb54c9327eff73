#include "threads.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

namespace spargo::python {
namespace {

namespace nb = nanobind;
using namespace std::chrono_literals;

constexpr auto kSignalInterval = 50ms;
constexpr auto kLongestWaitAtExit = 1s;

/// What the threads without the GIL are doing. A forked child starts a new one.
struct Threads {
  bool mayWork() const { return bars == 0 || isBarring; }

  std::mutex mutex;
  std::condition_variable changed;
  int working = 0, delayingForks = 0;
  int bars = 0;  ///< Threads that are about to fork or exit. No other may work meanwhile.
  static inline thread_local bool isBarring = false;
  unsigned forks = 0;
  unsigned long mainThread = 0;
};
Threads* threads = new Threads;

struct Abandoned {
  PyObject* object;
  Abandoned* next;
};
std::atomic<Abandoned*> lastAbandoned;

/// Before 3.14, Python ends a daemon thread that asks for the GIL at exit by unwinding its stack,
/// which aborts the process at the first C++ destructor or handler. The thread sleeps instead.
void orSleepForEver(const auto& takeGil) noexcept {
  try {
    takeGil();
  } catch (...) {
    for (;;)
      pause();
  }
}

/// The stable ABI of Python 3.12 has no other way to ask without the GIL.
bool isFinalizing() { return Py_IsInitialized() == 0; }

void count(int change, bool delaysForks) {
  threads->working += change;
  threads->delayingForks += delaysForks ? change : 0;
  if (change < 0)
    threads->changed.notify_all();
}

std::unique_lock<std::mutex> barOtherThreads() {
  std::unique_lock lock(threads->mutex);
  ++threads->bars;
  Threads::isBarring = true;
  return lock;
}

void beforeFork() {
  std::unique_lock lock = barOtherThreads();
  threads->changed.wait(lock, [] { return threads->delayingForks == 0; });
}

void afterForkInParent() {
  const std::scoped_lock lock(threads->mutex);
  --threads->bars;
  Threads::isBarring = false;
  threads->changed.notify_all();
}

void afterForkInChild() {
  threads = new Threads{.forks = threads->forks + 1, .mainThread = PyThread_get_thread_ident()};
  Threads::isBarring = false;
}

/// Libraries destroy their globals next, under any thread that still uses them.
void atExit() {
  std::unique_lock lock = barOtherThreads();
  if (threads->changed.wait_for(lock, kLongestWaitAtExit, [] { return threads->working == 0; }))
    return;
  // The handler that is registered last runs first.
  const auto skipTheRest = [](int status, void*) {
    std::fflush(stdout);
    std::_Exit(status);
  };
  on_exit(skipTheRest, nullptr);
}

}  // namespace

Unlocked::Unlocked(Turn* turn, bool delaysForks) : turn_(turn), delaysForks_(delaysForks) {
  for (;;) {
    thread_ = PyEval_SaveThread();
    if (tryToBegin())
      return;
    orSleepForEver([&] { PyEval_RestoreThread(thread_); });
    if (PyErr_CheckSignals() != 0)
      throw nb::python_error();
  }
}

bool Unlocked::tryToBegin() {
  const std::thread::id self = std::this_thread::get_id(), nobody;
  std::unique_lock lock(threads->mutex);
  if (turn_ && turn_->forks_ != threads->forks) {
    if (turn_->holder_ != self)
      *turn_ = {};
    turn_->next_ = nobody;
    turn_->forks_ = threads->forks;
  }
  const auto mayBegin = [&] {
    if (!turn_ || turn_->holder_ == self)
      return threads->mayWork();
    // Or else a thread that calls in a loop would take the turn again before another has woken.
    if (turn_->next_ == nobody)
      turn_->next_ = self;
    return threads->mayWork() && turn_->holder_ == nobody && turn_->next_ == self;
  };
  const bool begins = mayBegin() || threads->changed.wait_for(lock, kSignalInterval, mayBegin);
  if (turn_ && turn_->next_ == self) {
    turn_->next_ = nobody;
    threads->changed.notify_all();
  }
  if (!begins)
    return false;
  if (turn_) {
    turn_->holder_ = self;
    ++turn_->depth_;
  }
  count(1, delaysForks_);
  return true;
}

Unlocked::~Unlocked() {
  {
    const std::scoped_lock lock(threads->mutex);
    if (turn_ && --turn_->depth_ == 0)
      turn_->holder_ = {};
    count(-1, delaysForks_);
  }
  orSleepForEver([&] { PyEval_RestoreThread(thread_); });
}

bool Unlocked::checkpoint() {
  {
    const std::scoped_lock lock(threads->mutex);
    count(-1, true);
  }
  bool stops = false;
  if (PyThread_get_thread_ident() == threads->mainThread) {
    const PyGILState_STATE state = PyGILState_Ensure();
    stops = PyErr_CheckSignals() != 0;
    PyGILState_Release(state);
  } else {
    stops = isFinalizing();
  }
  std::unique_lock lock(threads->mutex);
  threads->changed.wait(lock, [] { return threads->mayWork(); });
  count(1, true);
  return stops;
}

nb::object callPython(nb::handle function) {
  PyObject* result = nullptr;
  orSleepForEver([&] { result = PyObject_CallNoArgs(function.ptr()); });
  if (!result)
    throw nb::python_error();
  return nb::steal(result);
}

void abandon(void* object) {
  auto* abandoned = new Abandoned{static_cast<PyObject*>(object), lastAbandoned};
  while (!lastAbandoned.compare_exchange_weak(abandoned->next, abandoned)) {
  }
}

void dropAbandoned() {
  if (lastAbandoned.load(std::memory_order_relaxed) == nullptr)
    return;
  for (Abandoned* abandoned = lastAbandoned.exchange(nullptr); abandoned != nullptr;) {
    orSleepForEver([&] { Py_DECREF(abandoned->object); });
    delete std::exchange(abandoned, abandoned->next);
  }
}

void guardProcess() {
  threads->mainThread = nb::cast<unsigned long>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("before") = nb::cpp_function(beforeFork),
      nb::arg("after_in_parent") = nb::cpp_function(afterForkInParent),
      nb::arg("after_in_child") = nb::cpp_function(afterForkInChild));
  Py_AtExit(atExit);
}

}  // namespace spargo::python
