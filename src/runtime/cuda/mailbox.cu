#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <vector>

#include "runtime/cuda/kernel_call.h"
#include "runtime/cuda/mailbox.h"
#include "runtime/cuda/status.h"

namespace spargo::cuda {
namespace {

/// Four bytes of the result, and above them a mark that they have arrived. One store brings both,
/// so no fence is needed.
using Letter = std::uint64_t;
constexpr unsigned kLetterBytes = 4;
constexpr Letter kArrived = Letter{1} << 32;
constexpr unsigned kLettersPerBox = kLargestMail / kLetterBytes;

__global__ void post(volatile Letter* box, const std::uint8_t* from, unsigned bytes) {
  const unsigned first = threadIdx.x * kLetterBytes;
  Letter letter = kArrived;
#pragma unroll
  for (unsigned i = 0; i < kLetterBytes; ++i)
    if (first + i < bytes)
      letter |= Letter{from[first + i]} << 8 * i;
  box[threadIdx.x] = letter;
}

/// They last as long as the device, since freeing mapped memory waits for all its streams.
class Mailboxes {
public:
  volatile Letter* take() {
    const std::scoped_lock lock(*mutex_);
    if (idle_.empty()) {
      constexpr std::size_t kBoxesPerPage = 16;
      void* page = nullptr;
      SPARGO_CUDA(cudaHostAlloc, &page, kBoxesPerPage * kLettersPerBox * sizeof(Letter),
                  cudaHostAllocMapped | cudaHostAllocPortable);
      for (std::size_t box = 0; box < kBoxesPerPage; ++box)
        idle_.push_back(static_cast<Letter*>(page) + box * kLettersPerBox);
    }
    volatile Letter* box = idle_.back();
    idle_.pop_back();
    return box;
  }

  void giveBack(volatile Letter* box) {
    const std::scoped_lock lock(*mutex_);
    idle_.push_back(box);
  }

private:
  std::unique_ptr<std::mutex> mutex_ = std::make_unique<std::mutex>();
  std::vector<volatile Letter*> idle_;
};

/// A longer wait is left to the driver, which also reports a kernel's fault.
void awaitLetters(const volatile Letter* box, unsigned count, cudaStream_t stream) {
  constexpr std::chrono::microseconds kLongestWatch{2000};
  const auto start = std::chrono::steady_clock::now();
  while (!std::all_of(box, box + count, [](Letter letter) { return letter >= kArrived; }))
    if (std::chrono::steady_clock::now() - start > kLongestWatch)
      return SPARGO_CUDA(cudaStreamSynchronize, stream);
}

}  // namespace

void fetchByMail(CudaDevice& device, cudaStream_t stream, void* to, DevicePtr from,
                 std::size_t bytes) {
  auto& mailboxes = device.library<Mailboxes>();
  auto size = static_cast<unsigned>(bytes);
  const unsigned count = (size + kLetterBytes - 1) / kLetterBytes;
  // After an error the box is not given back, as letters may still be on their way to it.
  volatile Letter* box = mailboxes.take();
  std::fill_n(box, count, 0);
  const auto* source = address<const std::uint8_t>(from);
  void* arguments[] = {static_cast<void*>(&box), static_cast<void*>(&source), &size};
  KernelShape{reinterpret_cast<const void*>(post), dim3(1), dim3(count)}.launchOn(stream,
                                                                                  arguments);
  awaitLetters(box, count, stream);

  std::uint32_t words[kLettersPerBox];
  std::copy_n(box, count, words);
  std::memcpy(to, words, bytes);
  mailboxes.giveBack(box);
}

}  // namespace spargo::cuda
