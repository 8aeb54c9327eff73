// Spargo in a process whose device, streams and memory belong to somebody else.
#include <cuda.h>

#include <array>
#include <numeric>
#include <thread>

#include "runtime/cuda/handles.h"
#include "runtime/kernels/generated.h"
#include "spargo/spargo.h"
#include "support/shared_library.h"
#include "testing/device_test.h"

#define DRIVER(name) SPARGO_IMPORT(driver(), name)

namespace spargo::testing {
namespace {

using Guest = DeviceTest;
INSTANTIATE_TEST_SUITE_P(Devices, Guest, ::testing::Values("cuda"),
                         [](const auto& device) { return device.param; });

const SharedLibrary& driver() {
  static const SharedLibrary library("the driver", {"libcuda.so.1"});
  return library;
}

CUcontext currentContext() {
  CUcontext current = nullptr;
  DRIVER(cuCtxGetCurrent)(&current);
  return current;
}

/// A context of the C API with a tensor that lies on the device.
struct Caller {
  static constexpr std::int64_t kCount = 1 << 21;

  explicit Caller(cudaStream_t stream) {
    std::vector<float> values(kCount, 3);
    const SpargoTensorType type{kSpargoF32, 1, {kCount}, "dense"};
    const SpargoSpan span{values.data(), kCount, kSpargoHost};
    SpargoTensor* dense = nullptr;
    EXPECT_EQ(spargoContextCreate("cuda", stream, &context), kSpargoOk);
    EXPECT_EQ(spargoTensorCreate(context, &type, &span, 1, kSpargoCopy, &dense), kSpargoOk);
    EXPECT_EQ(spargoTensorConvert(context, dense, "coo", &tensor), kSpargoOk);
    spargoTensorDestroy(dense);
  }
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller() {
    spargoContextDestroy(context);
    spargoTensorDestroy(tensor);
  }

  std::vector<float> valuesThrough(SpargoContext* reader) const {
    std::vector<float> values(kCount);
    const SpargoSpan span{values.data(), kCount, kSpargoHost};
    EXPECT_EQ(spargoTensorCopyOut(reader, tensor, 1, &span), kSpargoOk) << spargoLastError();
    return values;
  }

  SpargoContext* context = nullptr;
  SpargoTensor* tensor = nullptr;
};

TEST_P(Guest, LeavesAThreadTheContextThatItHad) {
  std::jthread([] {
    CUcontext own = nullptr;
    for (const bool hasOwn : {false, true}) {
      if (hasOwn)
        ASSERT_EQ(DRIVER(cuCtxCreate)(&own, nullptr, 0, 0), CUDA_SUCCESS);
      {
        const Caller caller(nullptr);
        EXPECT_EQ(caller.valuesThrough(caller.context).back(), 3);
        EXPECT_EQ(currentContext(), own);
      }
      EXPECT_EQ(currentContext(), own);
    }
    DRIVER(cuCtxDestroy)(own);
  });
}

TEST_P(Guest, OutlivesTheCallersStream) {
  for (const bool goesOn : {false, true}) {
    cuda::OwnedStream stream = cuda::createStream();
    const Caller caller(stream.get()), other(nullptr);
    stream.reset();
    if (goesOn)
      ASSERT_EQ(spargoContextSetStream(caller.context, nullptr), kSpargoOk);
    EXPECT_EQ(caller.valuesThrough(goesOn ? caller.context : other.context).back(), 3);
  }
}

TEST_P(Guest, CopiesHostMemoryThatIsPartlyRegistered) {
  constexpr std::size_t kCount = 3 << 20, kBytes = kCount * sizeof(int);
  std::vector<int> all(kCount + 2000);
  std::iota(all.begin(), all.end(), 0);
  SPARGO_CUDA(cudaHostRegister, all.data(), kBytes / 2, cudaHostRegisterDefault);
  const cuda::Owned<void*, cudaHostUnregister> registered(all.data());
  const DeviceMemory memory = context().allocate(kBytes);
  context().queue().upload(memory.get(), &all[2000], kBytes, TransferMode::Auto);
  context().queue().download(&all[1], memory.get(), kBytes, TransferMode::Auto);
  EXPECT_EQ(all[1], 2000);
  EXPECT_EQ(all[kCount], kCount + 1999);
}

TEST_P(Guest, LetsThreadsLaunchOneKernelWithDifferentSharedMemory) {
  Device& device = context().device();
  auto& kernels = device.kernels<GeneratedKernels>();
  const auto module = kernels.load(
      ".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry idle() { ret; }");
  void* kernel = module->kernel("idle");
  std::array<std::jthread, 4> threads;
  std::uint32_t kibibytes = 40;
  for (std::jthread& thread : threads)
    thread = std::jthread([&, bytes = (kibibytes += 10) << 10] {
      Context own(device);
      for (int launch = 0; launch < 3000; ++launch)
        ASSERT_NO_THROW(kernels.launch(own, kernel, {.sharedBytes = bytes}, nullptr));
      own.queue().synchronize();
    });
}

}  // namespace
}  // namespace spargo::testing
