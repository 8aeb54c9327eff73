// The public C API, on the caller's own arrays and streams.
#include <memory>

#include "spargo/compiler.h"
#include "testing/device_test.h"

namespace spargo::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

template <auto Destroy>
struct Destroyer {
  void operator()(auto* handle) const { Destroy(handle); }
};
using OwnedTensor = std::unique_ptr<SpargoTensor, Destroyer<spargoTensorDestroy>>;

constexpr SpargoTensorType kMatrix = {kSpargoF32, 2, {2, 2}, "csr"};
constexpr SpargoTensorType kVector = {kSpargoF32, 1, {2}, "dense"};

void succeed(SpargoStatus status) {
  if (status != kSpargoOk)
    throw std::runtime_error(spargoLastError());
}

template <typename T>
SpargoSpan onHost(std::vector<T>& items) {
  return {items.data(), std::ssize(items), kSpargoHost};
}

/// The fixture's context plays the caller, who has a stream and device memory of their own.
class CApi : public DeviceTest {
protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (IsSkipped())
      return;
    SpargoContext* made = nullptr;
    succeed(spargoContextCreate(GetParam().c_str(), context().queue().nativeHandle(), &made));
    api_.reset(made);
  }

  void TearDown() override {
    api_.reset();
    memory_.clear();
    DeviceTest::TearDown();
  }

  SpargoContext* api() { return api_.get(); }

  template <typename T>
  SpargoSpan onDevice(const std::vector<T>& items) {
    const DevicePtr address =
        memory_.emplace_back(context().allocate(sizeof(T) * items.size())).get();
    const SpargoSpan span{reinterpret_cast<void*>(address.bits), std::ssize(items), kSpargoDevice};
    write(span, items);
    return span;
  }

  template <typename T>
  void write(const SpargoSpan& to, const std::vector<T>& items) {
    context().queue().upload({reinterpret_cast<std::uintptr_t>(to.data)}, items.data(),
                             sizeof(T) * items.size(), TransferMode::RegularDma);
  }

  std::vector<float> read(const SpargoSpan& from) {
    std::vector<float> items(from.count);
    context().queue().download(items.data(), {reinterpret_cast<std::uintptr_t>(from.data)},
                               sizeof(float) * items.size(), TransferMode::RegularDma);
    return items;
  }

  OwnedTensor create(const SpargoTensorType& type, const std::vector<SpargoSpan>& arrays,
                     SpargoSharing sharing) {
    SpargoTensor* tensor = nullptr;
    succeed(spargoTensorCreate(api(), &type, arrays.data(), arrays.size(), sharing, &tensor));
    return OwnedTensor(tensor);
  }

  /// The operands are a matrix `a` and the vectors `x` and `y`.
  OwnedTensor evaluate(const char* expression, const std::vector<const SpargoTensor*>& arguments) {
    const SpargoOperand operands[] = {{"a", kMatrix}, {"x", kVector}, {"y", kVector}};
    char* text = nullptr;
    SpargoOperand type{};
    succeed(spargoTranslate(expression, operands, 3, "main", nullptr, &text, &type));
    const std::unique_ptr<char, Destroyer<spargoTextDestroy>> ownedText(text);
    const SpargoSource source{"test", text, nullptr};
    SpargoFunction* function = nullptr;
    succeed(spargoCompile(api(), &source, nullptr, &function));
    const std::unique_ptr<SpargoFunction, Destroyer<spargoFunctionDestroy>> owned(function);
    SpargoTensor* result = nullptr;
    succeed(spargoFunctionCall(api(), function, arguments.data(), arguments.size(), &result, 1));
    return OwnedTensor(result);
  }

  std::vector<float> valuesOf(const OwnedTensor& tensor) {
    std::vector<float> values(2);
    const SpargoSpan span = onHost(values);
    succeed(spargoTensorCopyOut(api(), tensor.get(), 0, &span));
    return values;
  }

  std::vector<std::int32_t> rows = {0, 2, 3}, columns = {0, 1, 1};
  std::vector<float> values = {1, 2, 3};

private:
  std::unique_ptr<SpargoContext, Destroyer<spargoContextDestroy>> api_;
  std::vector<DeviceMemory> memory_;
};

INSTANTIATE_TEST_SUITE_P(Devices, CApi, ::testing::Values("cpu", "checked", "cuda"),
                         [](const auto& device) { return device.param; });

TEST_P(CApi, WritesAProductIntoTheCallersDeviceArrayWithNoCopy) {
  const SpargoSpan stored = onDevice(values), out = onDevice<float>({7, 7});
  const auto a = create(kMatrix, {onDevice(rows), onDevice(columns), stored}, kSpargoBorrow);
  const auto x = create(kVector, {onDevice<float>({1, 10})}, kSpargoBorrow);
  const auto y = create(kVector, {out}, kSpargoBorrowWritable);
  evaluate("y(i) = a(i,j) * x(j)", {a.get(), x.get(), y.get()});
  EXPECT_THAT(read(out), ElementsAre(21, 30));

  write<float>(stored, {2, 4, 6});
  evaluate("y(i) = a(i,j) * x(j)", {a.get(), x.get(), y.get()});
  EXPECT_THAT(read(out), ElementsAre(42, 60));
  SpargoStats stats{};
  succeed(spargoContextStats(api(), &stats));
  EXPECT_EQ(stats.uploads + stats.downloads, 0);
}

TEST_P(CApi, NeverWritesAnArrayThatIsBorrowedForReading) {
  std::vector<float> ones = {1, 1};
  const SpargoSpan out = onDevice<float>({7, 7});
  const auto a = create(kMatrix, {onHost(rows), onHost(columns), onHost(values)}, kSpargoCopy);
  const auto x = create(kVector, {onHost(ones)}, kSpargoBorrow);
  const auto y = create(kVector, {out}, kSpargoBorrow);
  values.assign(3, 0);
  const auto sum = evaluate("z(i) = y(i) + a(i,j) * x(j)", {a.get(), x.get(), y.get()});
  EXPECT_THAT(valuesOf(sum), ElementsAre(10, 10));
  EXPECT_THAT(read(out), ElementsAre(7, 7));
  succeed(spargoTensorCopyOut(api(), sum.get(), 0, &out));
  EXPECT_THAT(read(out), ElementsAre(10, 10));
}

TEST_P(CApi, ReadsAnArrayThatIsPassedTwiceBeforeItWritesIt) {
  const auto a = create(kMatrix, {onHost(rows), onHost(columns), onHost(values)}, kSpargoCopy);
  const auto x = create(kVector, {onDevice<float>({1, 10})}, kSpargoBorrowWritable);
  EXPECT_THAT(valuesOf(evaluate("y(i) = a(j,i) * x(j)", {a.get(), x.get(), x.get()})),
              ElementsAre(1, 32));
}

TEST_P(CApi, NeverWritesAnArrayThatAnotherArgumentBorrowsToo) {
  const SpargoSpan both = onDevice<float>({1, 10});
  const auto a = create(kMatrix, {onHost(rows), onHost(columns), onHost(values)}, kSpargoCopy);
  const auto x = create(kVector, {both}, kSpargoBorrow);
  const auto y = create(kVector, {both}, kSpargoBorrowWritable);
  EXPECT_THAT(valuesOf(evaluate("y(i) = a(j,i) * x(j)", {a.get(), x.get(), y.get()})),
              ElementsAre(1, 32));
  EXPECT_THAT(read(both), ElementsAre(1, 10));
}

TEST_P(CApi, GoesOnInOrderOnAnotherStream) {
  const auto a = create(kMatrix, {onHost(rows), onHost(columns), onHost(values)}, kSpargoCopy);
  const auto x = create(kVector, {onDevice<float>({1, 1})}, kSpargoCopy);
  const auto first = evaluate("z(i) = y(i) + a(i,j) * x(j)", {a.get(), x.get(), x.get()});
  succeed(spargoContextSetStream(api(), nullptr));
  const auto second = evaluate("z(i) = y(i) + a(i,j) * x(j)", {a.get(), first.get(), x.get()});
  EXPECT_THAT(valuesOf(second), ElementsAre(13, 13));
}

TEST_P(CApi, RefusesBrokenArraysOnTheDevice) {
  using Ints = std::vector<std::int32_t>;
  const auto expectRefusal = [&](const SpargoTensorType& type, const Ints& first,
                                 const Ints& second, const char* cause) {
    const std::vector arrays = {onDevice(first), onDevice(second), onDevice(values)};
    for (const SpargoSharing sharing : {kSpargoCopy, kSpargoBorrow})
      EXPECT_THAT([&] { create(type, arrays, sharing); },
                  ::testing::ThrowsMessage<std::runtime_error>(HasSubstr(cause)));
  };
  expectRefusal(kMatrix, {0, 3, 2}, columns, "must not decrease");
  expectRefusal(kMatrix, {0, 2, INT32_MAX}, columns, "needs 2147483647 coordinates");
  expectRefusal(kMatrix, rows, {0, 1, -1}, "coordinates[2] is -1");
  expectRefusal({kSpargoF32, 2, {2, 2}, "coo"}, {0, 0, 2}, columns, "coordinates[2] is 2");
  expectRefusal({kSpargoF32, 2, {2, 2}, "coo"}, {0, 0, 1, 1}, {0, 1, 1, 0}, "but 3 values");
  expectRefusal({kSpargoF32, 2, {-2, 2}, "csr"}, rows, columns, "negative");
  expectRefusal({kSpargoF32, 2, {std::int64_t{1} << 40, 2}, "csr"}, rows, columns, "but has 3");
  expectRefusal({kSpargoF32, 2, {INT64_MAX, 2}, "csr"}, rows, columns,
                "9223372036854775808 positions");
  expectRefusal({kSpargoF32, 2, {2, 2}, "bsr:0x0"}, rows, columns, "bsr:0x0");
  EXPECT_TRUE(create(kMatrix, {onDevice(rows), onDevice(columns), onDevice(values)}, kSpargoCopy));
}

TEST_P(CApi, RefusesBadArgumentsWithAStatusAndACause) {
  const auto refused = [](const char* cause) {
    return ::testing::ThrowsMessage<std::runtime_error>(HasSubstr(cause));
  };
  EXPECT_THAT([&] { create(kMatrix, {onHost(values)}, kSpargoCopy); },
              refused("csr has 3 arrays, but 1 were given"));
  EXPECT_THAT([&] { create(kVector, {onHost(values)}, kSpargoCopy); }, refused("take 8 bytes"));
  EXPECT_THAT([&] { create(kVector, {{nullptr, 2}}, kSpargoCopy); }, refused("address is null"));
  EXPECT_THAT([&] { create({kSpargoF32, 17}, {}, kSpargoCopy); }, refused("rank must be from 0"));
  EXPECT_THAT([&] { evaluate("y(i) = a(i,j) * x(j)", {nullptr, nullptr, nullptr}); },
              refused("argument 1 of main is null"));
  columns = {1, 0, 1};
  EXPECT_THAT(
      [&] { create(kMatrix, {onHost(rows), onHost(columns), onHost(values)}, kSpargoBorrow); },
      refused("only with sorted coordinates"));

  const auto a = create(kMatrix, {onHost(rows), onHost(columns), onHost(values)}, kSpargoCopy);
  const SpargoSpan tooShort{values.data(), 2, kSpargoHost};
  EXPECT_EQ(spargoTensorCopyOut(api(), a.get(), 2, &tooShort), kSpargoInvalidInput);
  EXPECT_STREQ(spargoLastError(), "array 2 has 3 items, but there is room for 2");
  EXPECT_EQ(spargoContextSynchronize(nullptr), kSpargoInvalidInput);
  SpargoContext* missing = nullptr;
  EXPECT_EQ(spargoContextCreate("cuda:99", nullptr, &missing), kSpargoUnavailable);
  EXPECT_EQ(missing, nullptr);
}

}  // namespace
}  // namespace spargo::testing
