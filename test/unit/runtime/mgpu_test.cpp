#include <array>
#include <thread>

#include "stock/mgpu/arrays.h"
#include "stock/mgpu/interface.h"
#include "stock/mgpu/session.h"
#include "testing/device_test.h"

namespace spargo {
namespace {

using ::testing::ElementsAre;
using Floats = std::vector<float>;
using Ints = std::vector<int32_t>;

constexpr int32_t kF32 = 0, kF64 = 1, kF16 = 2, kC32 = 4, kI32 = 10;
constexpr int32_t kIndex16 = 1, kIndex32 = 2, kIndex64 = 3;
constexpr int32_t kPlain = 0, kTranspose = 1, kAdjoint = 2;

/// A stream, with the arrays and handles that are made on it.
class Program {
public:
  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() {
    for (void* matrix : sparse_)
      mgpuDestroySpMat(matrix, stream);
    for (void* matrix : dense_)
      mgpuDestroyDnMat(matrix, stream);
    for (void* array : arrays_)
      mgpuMemFree(array, stream);
    mgpuStreamSynchronize(stream);
    mgpuStreamDestroy(stream);
  }

  template <typename T>
  void* put(const std::vector<T>& items) {
    void* array = arrays_.emplace_back(mgpuMemAlloc(items.size() * sizeof(T), stream, 0));
    mgpuMemcpy(array, items.data(), items.size() * sizeof(T), stream);
    return array;
  }

  template <typename T = float>
  std::vector<T> get(void* array, std::size_t count) const {
    std::vector<T> items(count);
    mgpuMemcpy(items.data(), array, count * sizeof(T), stream);
    mgpuStreamSynchronize(stream);
    return items;
  }

  void* keep(void* sparse) { return sparse_.emplace_back(sparse); }
  void* vector(int64_t size, void* values, int32_t type = kF32) {
    return dense_.emplace_back(mgpuCreateDnVec(size, values, type, stream));
  }
  void* matrix(int64_t rows, int64_t columns, void* values) {
    return dense_.emplace_back(mgpuCreateDnMat(rows, columns, values, kF32, stream));
  }
  void* csr(int64_t rows, int64_t columns, int64_t entries, std::array<void*, 3> arrays,
            int32_t type = kF32) {
    return keep(mgpuCreateCsr(rows, columns, entries, arrays[0], arrays[1], arrays[2], kIndex32,
                              kIndex32, type, stream));
  }
  /// [1 0 2; 0 3 0]
  void* sample() {
    return csr(2, 3, 3, {put(Ints{0, 2, 3}), put(Ints{0, 2, 1}), put(Floats{1, 2, 3})});
  }

  Floats spmv(void* a, const Floats& x, const Floats& y, int32_t mode = kPlain) {
    void* out = put(y);
    mgpuSpMV(mode, a, vector(x.size(), put(x)), vector(y.size(), out), kF32, nullptr, stream);
    return get(out, y.size());
  }

  void* const stream = mgpuStreamCreate();

private:
  std::vector<void*> arrays_, sparse_, dense_;
};

SPARGO_DEVICE_SUITE(Mgpu);

TEST_P(Mgpu, SpmvAddsTheProductInEveryLayout) {
  const mgpu::Session session(context());
  Program p;
  void* values = p.put(Floats{1, 2, 3});
  for (void* a : {
           p.sample(),
           p.csr(2, 3, 3, {p.put(Ints{0, 2, 3}), p.put(Ints{2, 0, 1}), p.put(Floats{2, 1, 3})}),
           p.keep(mgpuCreateCsc(2, 3, 3, p.put(std::vector<int64_t>{0, 1, 2, 3}),
                                p.put(std::vector<int16_t>{0, 1, 0}), p.put(Floats{1, 3, 2}),
                                kIndex64, kIndex16, kF32, p.stream)),
           p.keep(mgpuCreateCoo(2, 3, 3, p.put(Ints{0, 0, 1}), p.put(Ints{0, 2, 1}), values,
                                kIndex32, kF32, p.stream)),
           p.keep(mgpuCreateCoo(2, 3, 4, p.put(Ints{1, 0, 0, 1}), p.put(Ints{1, 2, 0, 1}),
                                p.put(Floats{1, 2, 1, 2}), kIndex32, kF32, p.stream)),
           p.keep(mgpuCreateCooAoS(2, 3, 3, p.put(Ints{0, 0, 0, 2, 1, 1}), values, kIndex32, kF32,
                                   p.stream)),
           p.keep(mgpuCreateBsr(1, 1, 1, 2, 3, p.put(Ints{0, 1}), p.put(Ints{0}),
                                p.put(Floats{1, 0, 2, 0, 3, 0}), kIndex32, kIndex32, kF32,
                                p.stream)),
       }) {
    EXPECT_THAT(p.spmv(a, {1, 10, 100}, {1000, 2000}), ElementsAre(1201, 2030));
    EXPECT_THAT(p.spmv(a, {1, 10}, {0, 0, 0}, kTranspose), ElementsAre(1, 30, 2));
  }
}

TEST_P(Mgpu, IntegerAndComplexProductsGetScalarsOfTheirOwnType) {
  const mgpu::Session session(context());
  Program p;
  void* positions = p.put(Ints{0, 1});
  void* columns = p.put(Ints{0});
  void* y = p.put(Ints{5});
  mgpuSpMV(kPlain, p.csr(1, 1, 1, {positions, columns, p.put(Ints{3})}, kI32),
           p.vector(1, p.put(Ints{7}), kI32), p.vector(1, y, kI32), kI32, nullptr, p.stream);
  EXPECT_THAT(p.get<int32_t>(y, 1), ElementsAre(26));
  void* z = p.put(Floats{1, 1});
  mgpuSpMV(kAdjoint, p.csr(1, 1, 1, {positions, columns, p.put(Floats{0, 1})}, kC32),
           p.vector(1, p.put(Floats{2, 3}), kC32), p.vector(1, z, kC32), kC32, nullptr, p.stream);
  EXPECT_THAT(p.get(z, 2), ElementsAre(4, -1));
}

TEST_P(Mgpu, AHandleSeesEveryChangeToItsArrays) {
  const mgpu::Session session(context());
  Program p;
  void* columns = p.put(Ints{0, 2, 1});
  void* values = p.put(Floats{1, 2, 3});
  void* a = p.csr(2, 3, 3, {p.put(Ints{0, 2, 3}), columns, values});
  for (int use = 0; use < 3; ++use)
    EXPECT_THAT(p.spmv(a, {1, 10}, {0, 0, 0}, kTranspose), ElementsAre(1, 30, 2));
  mgpuMemset32(values, std::bit_cast<uint32_t>(5.0F), 3, p.stream);
  EXPECT_THAT(p.spmv(a, {1, 10}, {0, 0, 0}, kTranspose), ElementsAre(5, 50, 5));
  mgpuMemset32(static_cast<int32_t*>(columns) + 2, 0, 1, p.stream);
  EXPECT_THAT(p.spmv(a, {1, 10}, {0, 0, 0}, kTranspose), ElementsAre(55, 0, 5));
}

TEST_P(Mgpu, AHandleSeesWritesThatBypassTheLibrary) {
  const mgpu::Session session(context());
  Program p;
  const auto copyBehindItsBack = [&](void* to, void* from, std::size_t bytes) {
    mgpuStreamSynchronize(p.stream);
    context().queue().copy(mgpu::devicePtr(to), mgpu::devicePtr(from), bytes);
    context().queue().synchronize();
  };
  void* positions = p.put(Ints{0, 2, 3});
  void* columns = p.put(Ints{0, 2, 1});
  void* values = p.put(Floats{1, 2, 3});
  void* a = p.csr(2, 3, 3, {positions, columns, values});
  const auto expectEachTime = [&](const Floats& expected) {
    for (int use = 0; use < 5; ++use)
      EXPECT_EQ(p.spmv(a, {1, 10}, {0, 0, 0}, kTranspose), expected);
  };
  expectEachTime({1, 30, 2});
  copyBehindItsBack(values, p.put(Floats{4, 5, 6}), 12);
  expectEachTime({4, 60, 5});
  copyBehindItsBack(columns, p.put(Ints{1, 0, 2}), 12);
  expectEachTime({5, 4, 60});
  copyBehindItsBack(positions, p.put(Ints{0, 1, 3}), 12);
  expectEachTime({50, 4, 60});
}

TEST_P(Mgpu, TakesHostArraysAndAnOutputThatIsAlsoTheInput) {
  const mgpu::Session session(context());
  Program p;
  Ints positions = {0, 1, 2}, columns = {1, 0};
  Floats values = {2, 3}, x = {1, 10};
  void* swap = p.csr(2, 2, 2, {positions.data(), columns.data(), values.data()});
  mgpuSpMV(kPlain, swap, p.vector(2, x.data()), p.vector(2, x.data()), kF32, nullptr, nullptr);
  EXPECT_THAT(x, ElementsAre(21, 13));
}

TEST_P(Mgpu, SpmmAddsTheProduct) {
  const mgpu::Session session(context());
  Program p;
  void* c = p.put(Floats(4, 1000));
  mgpuSpMM(kPlain, kTranspose, p.sample(), p.matrix(2, 3, p.put(Floats{1, 2, 3, 4, 5, 6})),
           p.matrix(2, 2, c), kF32, nullptr, p.stream);
  EXPECT_THAT(p.get(c, 4), ElementsAre(1007, 1016, 1006, 1015));
}

TEST_P(Mgpu, SddmmWritesValuesInTheCallersOrder) {
  const mgpu::Session session(context());
  Program p;
  void* values = p.put(Floats{1000, 2000, 3000});
  void* mask = p.csr(2, 3, 3, {p.put(Ints{0, 2, 3}), p.put(Ints{2, 0, 1}), values});
  void* a = p.matrix(2, 1, p.put(Floats{1, 2}));
  void* b = p.matrix(1, 3, p.put(Floats{1, 10, 100}));
  for (int call = 0; call < 2; ++call)
    mgpuSDDMM(kPlain, kPlain, a, b, mask, kF32, nullptr, p.stream);
  EXPECT_THAT(p.get(values, 3), ElementsAre(1200, 2002, 3040));
}

TEST_P(Mgpu, SpgemmRunsStepByStep) {
  const mgpu::Session session(context());
  Program p;
  void* a = p.sample();
  void* positions = p.put(Ints(4, -1));
  void* c = p.csr(3, 3, 0, {positions, nullptr, nullptr});
  void* steps = mgpuSpGEMMCreateDescr(p.stream);
  for (auto* step : {mgpuSpGEMMWorkEstimation, mgpuSpGEMMCompute}) {
    const int64_t bytes = step(steps, kTranspose, kPlain, a, a, c, kF32, 0, nullptr, p.stream);
    step(steps, kTranspose, kPlain, a, a, c, kF32, bytes, p.put(std::vector<char>(bytes)),
         p.stream);
  }
  int64_t rows = 0, columns = 0, entries = 0;
  mgpuSpMatGetSize(c, &rows, &columns, &entries, p.stream);
  ASSERT_THAT((std::array{rows, columns, entries}), ElementsAre(3, 3, 5));
  void* indices = p.put(Ints(5));
  void* values = p.put(Floats(5, NAN));
  mgpuSetCsrPointers(c, positions, indices, values, p.stream);
  mgpuSpGEMMCopy(steps, kTranspose, kPlain, a, a, c, kF32, p.stream);
  mgpuSpGEMMDestroyDescr(steps, p.stream);
  EXPECT_THAT(p.get<int32_t>(positions, 4), ElementsAre(0, 2, 3, 5));
  EXPECT_THAT(p.get<int32_t>(indices, 5), ElementsAre(0, 2, 1, 0, 2));
  EXPECT_THAT(p.get(values, 5), ElementsAre(1, 2, 9, 2, 4));
  EXPECT_THAT(p.spmv(c, {1, 10, 100}, {0, 0, 0}), ElementsAre(201, 90, 402));
}

/// [1 2 3 4] times [1 10 100 0]', added to 1.
float multiplyTwoOfFour(int32_t prune) {
  Program p;
  const auto halves = [&](const Floats& items) {
    return p.put(std::vector<Half>(items.begin(), items.end()));
  };
  std::array<int64_t, 64> a, b, c, sizes;
  void* left = halves({1, 2, 3, 4});
  void* out = halves({1});
  mgpuCusparseLtCreate2To4SpMat(&a, 1, 4, left, kF16, p.stream);
  mgpuCreateCuSparseLtDnMat(&b, 4, 1, halves({1, 10, 100, 0}), kF16, p.stream);
  mgpuCreateCuSparseLtDnMat(&c, 1, 1, out, kF16, p.stream);
  mgpuCuSparseLtSpMMBufferSize(sizes.data(), kPlain, kPlain, &a, &b, &c, 0, prune, p.stream);
  mgpuCuSparseLtSpMM(&a, &b, &c, nullptr, nullptr, nullptr, p.stream);
  EXPECT_EQ(static_cast<float>(p.get<Half>(left, 1)[0]), 1);
  return static_cast<float>(p.get<Half>(out, 1)[0]);
}

TEST_P(Mgpu, TwoOfFourPrunesOnRequestAndLeavesItsInputAlone) {
  const mgpu::Session session(context());
  EXPECT_EQ(multiplyTwoOfFour(1), 301);
}

TEST_P(Mgpu, EventsOrderOneStreamAfterAnother) {
  const mgpu::Session session(context());
  constexpr std::size_t kCount = 1000003;
  Program first, second;
  void* array = first.put(std::vector<uint16_t>(kCount + 1));
  void* event = mgpuEventCreate();
  mgpuMemset16(array, 0x1234, kCount, first.stream);
  mgpuEventRecord(event, first.stream);
  mgpuStreamWaitEvent(second.stream, event);
  EXPECT_THAT(second.get<uint16_t>(static_cast<uint16_t*>(array) + kCount - 1, 2),
              ElementsAre(0x1234, 0));
  mgpuEventSynchronize(event);
  mgpuEventDestroy(event);
}

TEST_P(Mgpu, WorksOnTheCallersOwnStream) {
  const mgpu::Session session(context());
  Program p;
  void* array = p.put(Ints(1 << 20));
  mgpuStreamSynchronize(p.stream);
  const DevicePtr address = {reinterpret_cast<std::uintptr_t>(array)};
  context().queue().setBytes(address, 1, 4 << 20);
  mgpuMemcpy(array, static_cast<int32_t*>(array) + (1 << 20) - 1, 4,
             context().queue().nativeHandle());
  mgpuMemset16(array, 7, 1, context().queue().nativeHandle());
  EXPECT_EQ(context().readBack<int32_t>(address), 0x01010007);
}

TEST_P(Mgpu, PoolsStreamsAndCountsTheirWorkTogether) {
  {
    const mgpu::Session session(context());
    void* stream = mgpuStreamCreate();
    mgpuStreamDestroy(stream);
    Program first, second;
    EXPECT_EQ(first.stream, stream);
    first.put(Floats(100));
    second.get(second.put(Floats(50)), 1);
  }
  const bool copies = !context().device().sharesHostMemory();
  EXPECT_EQ(context().stats().uploadBytes, copies ? 600 : 0);
  EXPECT_EQ(context().stats().downloads, copies ? 1 : 0);
  EXPECT_EQ(context().stats().peakDeviceBytes, 600);
}

TEST_P(Mgpu, ReportsMemoryThatWasNeverFreed) {
  Context own(context().device());
  {
    const mgpu::Session session(own);
    mgpuMemAlloc(24, nullptr, 0);
  }
  EXPECT_EQ(own.stats().liveDeviceBytes, 24);
}

TEST_P(Mgpu, EightThreadsOnEightStreamsGetTheirOwnResults) {
  const mgpu::Session session(context());
  Program owner;
  void* shared = owner.sample();
  mgpuStreamSynchronize(owner.stream);
  std::vector<std::jthread> threads(8);
  float scale = 0;
  for (std::jthread& thread : threads) {
    thread = std::jthread([shared, k = ++scale] {
      mgpuCreateSparseEnv();
      for (int round = 0; round < 20; ++round) {
        Program p;
        EXPECT_THAT(p.spmv(p.sample(), {k, 10, 100}, {0, 0}), ElementsAre(200 + k, 30));
        EXPECT_THAT(p.spmv(shared, {k, 1}, {0, 0, 0}, kTranspose), ElementsAre(k, 3, 2 * k));
      }
      mgpuDestroySparseEnv();
    });
  }
}

void expectExit(const std::string& message, void (*body)(Program&)) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&] {
    Context context(openDevice("checked"), {.memoryLimit = 1 << 20});
    const mgpu::Session session(context);
    Program p;
    body(p);
  };
  EXPECT_EXIT(run(), ::testing::ExitedWithCode(1), ::testing::HasSubstr(message));
}

TEST(MgpuFailure, NamesTheCallAndTheCauseAndExitsWithStatusOne) {
  expectExit("mgpuSpMV: spmv: cannot multiply",
             [](Program& p) { p.spmv(p.sample(), {1}, {0, 0}); });
  expectExit("coordinates[0] is 9", [](Program& p) {
    p.spmv(p.csr(1, 1, 1, {p.put(Ints{0, 1}), p.put(Ints{9}), p.put(Floats{1})}), {1}, {0});
  });
  expectExit("mgpuMemcpy: an array needs 8 bytes, but its allocation has 4",
             [](Program& p) { p.get(p.put(Floats{1}), 2); });
  expectExit("or was freed already", [](Program& p) { mgpuMemFree(p.put(Floats{1}), p.stream); });
  expectExit("mgpuMemAlloc: out of memory", [](Program& p) {
    mgpuMemAlloc(600000, nullptr, 0);
    mgpuMemAlloc(600000, p.stream, 0);
  });
  expectExit("but the compute type is f64", [](Program& p) {
    void* x = p.vector(3, p.put(Floats(3)));
    mgpuSpMV(kPlain, p.sample(), x, p.vector(2, p.put(Floats(2))), kF64, nullptr, p.stream);
  });
  expectExit("mgpuCuSparseLtSpMM: ", [](Program&) { multiplyTwoOfFour(0); });
}

}  // namespace
}  // namespace spargo
