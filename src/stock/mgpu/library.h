// What all mgpu calls share: the device, the pooled streams and the memory.
#pragma once

#include <exception>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/core/context.h"
#include "runtime/core/visit.h"
#include "stock/mgpu/allocations.h"
#include "support/error.h"
#include "support/function_ref.h"

namespace spargo::mgpu {

/// Safe across threads.
class Library {
public:
  /// That of the present Session, or else one on SPARGO_DEVICE that is made on first use.
  static Library& current();
  /// Null ends the session. Returns the library of the session before.
  static std::unique_ptr<Library> setSession(std::unique_ptr<Library> library);

  Library(Device& device, Options options) : device_(device), options_(std::move(options)) {}

  /// The calling thread's device.
  Device& device() const;
  void selectGpu(int index);
  Allocations& allocations() { return allocations_; }

  /// On a GPU the handle is a cudaStream_t.
  void* takeStream();
  void returnStream(void* handle);

  /// Runs `work` in the order of a stream from takeStream, or of the caller's own CUDA stream. With
  /// a null handle it waits for the work.
  void run(void* handle, FunctionRef<void(Context&)> work);

  /// Marks the stream as one on which a kernel of the program may be running, or no longer.
  void noteKernels(const Context& context, bool running);
  /// Those streams, or with `all` every stream.
  std::vector<std::shared_ptr<Stream>> streamsWithKernels(bool all);

  /// Waits for all work, drops the streams and adds their counts to `total`.
  void close(Stats& total);

private:
  enum class Use { Pooled, Taken, Default };

  struct Lane {
    Lane(Device& device, const Options& options) : context(device, options) {}

    void* handle() {
      void* native = context.queue().nativeHandle();
      return native ? native : this;
    }

    Context context;
    std::mutex mutex;  ///< A context is for one thread at a time.
    Use use = Use::Pooled;
    bool runsKernels = false;
  };

  Lane& findOrAdd(Use use);
  Lane* findTaken(void* handle);
  std::int64_t liveBytes() const;

  Device& device_;
  const Options options_;
  Allocations allocations_;
  std::mutex mutex_;
  std::list<Lane> lanes_;
  std::int64_t peakBytes_ = 0;
};

[[noreturn]] void exitWithFailure(const char* call, const char* cause);

/// The body of an entry point.
template <typename Body>
auto guarded(const char* call, const Body& body) noexcept {
  try {
    Visit visit;
    return body();
  } catch (const std::exception& error) {
    exitWithFailure(call, error.what());
  }
}

/// The body of an entry point that puts work on a stream.
void onStream(const char* call, void* stream, FunctionRef<void(Context&)> work) noexcept;

/// The object behind a handle.
template <typename Handle>
Handle& handleAs(void* handle) {
  require(handle != nullptr, "a handle is null");
  return *static_cast<Handle*>(handle);
}

}  // namespace spargo::mgpu
