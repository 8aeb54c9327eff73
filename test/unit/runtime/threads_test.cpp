// The runtime under several threads and streams, and over a long life.
#include <malloc.h>

#include <atomic>
#include <barrier>
#include <thread>

#include "runtime/core/faults.h"
#include "runtime/ops/products/products.h"
#include "runtime/ops/structure/convert.h"
#include "testing/device_test.h"
#include "testing/fault_sweep.h"
#include "testing/heap.h"
#include "testing/reference.h"

namespace spargo::testing {
namespace {

using namespace reference;
using enum ElementType;

SPARGO_DEVICE_SUITE(Threads);

void onThreads(int count, const std::function<void()>& work) {
  std::vector<std::jthread> threads(count);
  for (std::jthread& thread : threads)
    thread = std::jthread(work);
}

struct SetUpCounter : faults::Injector {
  bool fails(std::string_view step) noexcept override {
    count += step == "cusparseCreate";
    return false;
  }
  static inline std::atomic<int> count;
};

/// Ends the process with status 0 if all is right.
[[noreturn]] void makeFirstCalls(const std::string& deviceName, int threads) {
  const Matrix a = randomSparse(23, 23, 1), x = randomDense(23, 1, 2);
  const Tensor sparse = toTensor(a, F32, Format::csr()), vector = toVector(x, F32);
  std::barrier together(threads);
  std::atomic<int> right;
  onThreads(threads, [&] {
    const SetUpCounter counter;
    together.arrive_and_wait();
    Context context(openDevice(deviceName), {.kernels = KernelChoice::Vendor});
    if (holds(spmv(context, {sparse}, {vector}, vector), multiply(1, a, x, 1, x)))
      ++right;
  });
  std::cerr << right << " right results, " << SetUpCounter::count << " set-ups\n";
  std::_Exit(right == threads && SetUpCounter::count == (deviceName == "cuda") ? 0 : 1);
}

TEST_P(Threads, MayMakeTheVeryFirstCallAloneOrEightAtOnce) {
  // This style runs the statement in a new process, in which nothing is set up.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (const int threads : {1, 8})
    EXPECT_EXIT(makeFirstCalls(GetParam(), threads), ::testing::ExitedWithCode(0), "");
}

TEST_P(Threads, AProductFollowsSlowWorkOnTheCallersStream) {
  const Tensor a = toTensor({2, 2, {{0, 1, 2}, {1, 0, 3}}}, F32, Format::csr());
  const Tensor late = denseTensor<float>({2}, {5, 7});
  Queue& callers = context().queue();
  const DeviceMemory ballast = context().allocate(onGpu() ? 256 << 20 : 1);
  const DeviceMemory x = context().allocate(8), y = context().allocate(8);
  Device& device = context().device();
  Context guest(device, device.borrowQueue(callers.nativeHandle()), {});
  const auto over = [&](const DeviceMemory& memory) {
    return Tensor(F32, Shape{2}, Buffer::overDevice(guest, memory.get(), 8, nullptr));
  };
  const DevicePtr source = late.values()->device(context(), Access::Read);
  // Only the second call of each kind has no set-up that might wait for the device by chance.
  using enum KernelChoice;
  for (const KernelChoice kernels : {Native, Native, Vendor, Vendor}) {
    guest.options().kernels = kernels;
    callers.setBytes(x.get(), 0, 8);
    for (int pass = 0; pass < 100; ++pass)
      callers.setBytes(ballast.get(), pass, ballast.bytes());
    callers.copy(x.get(), source, 8);
    const Tensor result = spmv(guest, {a}, {over(x)}, over(y), {.readsOutput = false});
    EXPECT_THAT((context().readBack<std::array<float, 2>>(y.get())),
                ::testing::ElementsAre(14, 15));
  }
}

/// Operands that all threads share, and a round of five calls on them.
class Soak {
public:
  static constexpr int kCallsPerRound = 5;

  /// Each context lives for a few rounds, as that of a server's request would.
  void runRounds(Device& device, int rounds) const {
    constexpr int kRoundsPerContext = 50;
    for (int done = 0; done < rounds; done += kRoundsPerContext) {
      const bool vendor = done / kRoundsPerContext % 2 == 1;
      Context context(device, {.kernels = vendor ? KernelChoice::Vendor : KernelChoice::Auto});
      for (int round = 1; round <= kRoundsPerContext; ++round)
        runRound(context, round == kRoundsPerContext);
    }
  }

private:
  void runRound(Context& context, bool fromScratch) const {
    const Tensor a = fromScratch ? freshCopy(sparse_) : sparse_;
    const Tensor y = spmv(context, {a, true}, {vector_}, vector_);
    const Tensor c = spmm(context, {a}, {dense_}, dense_);
    const Tensor sampled = sddmm(context, {dense_}, {dense_, true}, a, Sampling::Add);
    const Tensor byColumns = convert(context, sampled, Format::csc());
    const Tensor last =
        fromScratch ? spgemm(context, {a}, {sparse_}, a) : spmv(context, {byColumns}, {y}, vector_);
    if (!fromScratch)
      return;
    EXPECT_TRUE(holds(y, multiply(1, transposed(a_), x_, 1, x_)));
    EXPECT_TRUE(holds(c, multiply(1, a_, b_, 1, b_)));
    EXPECT_TRUE(holds(byColumns, sample(1, b_, transposed(b_), 1, a_)));
    EXPECT_TRUE(holds(last, multiply(1, a_, a_, 1, a_)));
  }

  Matrix a_ = randomSparse(9, 9, 1), x_ = randomDense(9, 1, 2), b_ = randomDense(9, 4, 3);
  Tensor sparse_ = toTensor(a_, F32, Format::csr());
  Tensor vector_ = toVector(x_, F32), dense_ = toTensor(b_, F32);
};

TEST_P(Threads, LeaveFreeMemoryWhereItWasAfterAHundredThousandCalls) {
  constexpr int kThreads = 4, kRounds = 100'000 / kThreads / Soak::kCallsPerRound;
  const Soak soak;
  Device& device = context().device();
  struct Usage {
    std::int64_t blocks, hostBytes, freeDeviceBytes;
  };
  const auto usageAfter = [&](int rounds) {
    onThreads(kThreads, [&] { soak.runRounds(device, rounds); });
    const struct mallinfo2 heap = mallinfo2();
    return Usage{liveHeapBlocks(), static_cast<std::int64_t>(heap.uordblks + heap.hblkhd),
                 static_cast<std::int64_t>(device.availableBytes())};
  };
  const Usage warm = usageAfter(kRounds / 10), end = usageAfter(kRounds);
  // The smallest block that each call could lose would come to over 3 MB, and one for each context
  // to 400 blocks.
  EXPECT_LT(end.hostBytes - warm.hostBytes, 1 << 20);
  EXPECT_LT(end.blocks - warm.blocks, 100);
  // The driver takes memory 2 MiB at a time. Its smallest block for each call would come to 50 MB.
  EXPECT_LE(warm.freeDeviceBytes - end.freeDeviceBytes, 4 << 20);
}

}  // namespace
}  // namespace spargo::testing
