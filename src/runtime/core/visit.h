// Spargo is a guest on the caller's thread, device and stream.
#pragma once

#include <cstdint>
#include <memory>

namespace spargo {

class Capture;
class Context;
struct Stream;

/// One call of a public function. When it ends, the thread has the device that it came with, and
/// nothing touches the caller's stream until the next.
class Visit {
public:
  Visit() noexcept;
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit();

  /// The innermost on this thread. Null in a program that calls the runtime's own classes.
  static Visit* current() noexcept;

  /// Starts to use the context's device and stream. The context must outlive the visit.
  void enter(Context& context);

  /// What a device's driver kept for the thread before the visit changed it.
  struct ThreadState {
    void (*restore)(const ThreadState&) noexcept = nullptr;
    void* driverContext = nullptr;
    int captureMode = 0;
  };
  ThreadState found;

private:
  friend class Capture;
  friend class OutsideCapture;

  Visit* outer_;
  Stream* stream_ = nullptr;
  std::shared_ptr<Capture> capture_;
  std::uint64_t interlude_ = 0;
};

/// While this lives, work runs at once although the stream is capturing a graph, and may wait for
/// the device. It is for what outlasts the call and follows from constants, such as a transposed
/// pattern. We call that time an interlude. Without a capture this does nothing.
class OutsideCapture {
public:
  OutsideCapture() noexcept;
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;
  ~OutsideCapture();

  /// A number that only the present interlude has, or 0 if there is none.
  static std::uint64_t interlude() noexcept;

private:
  Visit* interrupted_ = nullptr;
};

}  // namespace spargo
