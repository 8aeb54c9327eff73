// Work without the GIL, which must not be caught halfway by a fork or by the end of the process.
#pragma once

#include <nanobind/nanobind.h>

#include <thread>

namespace spargo::python {

/// Says which thread may use something. It is a lock that a signal's handler may take again, whose
/// wait Ctrl-C can end, and that a forked child finds free.
class Turn {
  friend class Unlocked;

  std::thread::id holder_, next_;
  int depth_ = 0;
  unsigned forks_ = 0;  ///< Of the process, when the fields above were set.
};

/// Releases the GIL while it lives. A fork, and the end of the process, wait for it to go or to
/// reach a checkpoint.
class Unlocked {
public:
  /// For work that takes no lock of Spargo's and may block for ever, such as reading a pipe. A
  /// fork does not wait for it.
  struct OwnDataAlone {};

  Unlocked() : Unlocked(nullptr, true) {}
  explicit Unlocked(OwnDataAlone /*tag*/) : Unlocked(nullptr, false) {}
  /// Waits for the turn, and throws what a signal's handler raises meanwhile.
  explicit Unlocked(Turn& turn) : Unlocked(&turn, true) {}
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

  /// For such work, between two of its steps. True if it is to stop, as a signal's handler has
  /// raised an exception or the interpreter is ending.
  static bool checkpoint();

private:
  Unlocked(Turn* turn, bool delaysForks);
  bool tryToBegin();

  Turn* const turn_;
  const bool delaysForks_;
  PyThreadState* thread_ = nullptr;
};

/// Calls a Python function with the GIL held.
nanobind::object callPython(nanobind::handle function);

/// Gives up a reference without the GIL. It is dropped by the next call of dropAbandoned.
void abandon(void* object);
void dropAbandoned();

/// Registers what a fork and the end of the process must do.
void guardProcess();

}  // namespace spargo::python
