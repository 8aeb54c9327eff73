#include "runtime/files/files.h"

#include <limits>

#include "runtime/ops/dense/fill.h"
#include "runtime/ops/structure/assemble.h"
#include "testing/device_test.h"
#include "testing/scratch.h"

namespace spargo {
namespace {

namespace fs = std::filesystem;
using enum ElementType;
using ::testing::ElementsAre;
using testing::failsWith;
using testing::valuesOf;

constexpr const char* kColumn =
    "%%MatrixMarket matrix coordinate real general\n3 1 2\n3 1 4\n3 1 1";

void expectSame(const Tensor& actual, const Tensor& expected) {
  EXPECT_EQ(describe(actual), describe(expected));
  EXPECT_TRUE(valuesOf<char>(actual) == valuesOf<char>(expected));
  EXPECT_TRUE(toEntries(actual).coordinates == toEntries(expected).coordinates);
}

void expectRoundTrip(const Tensor& tensor, std::initializer_list<const char*> names) {
  const testing::Scratch scratch;
  for (const char* name : names) {
    SCOPED_TRACE(concat(describe(tensor), " as ", name));
    writeTensor(scratch / name, tensor);
    const Shape anySizes(tensor.rank(), -1);
    expectSame(readTensor(scratch / name, {tensor.type(), anySizes, tensor.format()}), tensor);
  }
}

TEST(Files, EveryTypeReadsBackExactlyFromEveryFormat) {
  for (const ElementType type : {I1, I8, I16, I32, I64, F16, BF16, F32, F64, C32, C64}) {
    expectRoundTrip(randomTensor(type, {7, 5}, {}, 1), {"a.mtx", "a.npy", "a.npz", "a.tns"});
    expectRoundTrip(randomTensor(type, {7, 53}, Format::csc(), 2),
                    {"a.MTX.gz", "a.npz", "a.tns.zst"});
  }
}

TEST(Files, EveryShapeReadsBack) {
  for (const Shape& shape : {Shape{}, {1}, {5}, {3, 0}, {0, 3}, {131, 257}})
    expectRoundTrip(randomTensor(F32, shape, {}, 3), {"a.mtx", "a.npy", "a.npz", "a.tns"});
  expectRoundTrip(randomTensor(F64, {2, 3, 40}, Format::coo(3), 4), {"a.npy", "a.npz", "a.tns.gz"});
  expectRoundTrip(zerosTensor(F64, {4, 3}, Format::csr()), {"a.mtx", "a.npy", "a.npz", "a.tns"});
}

TEST(Files, ExtremeValuesReadBackExactly) {
  using Limits = std::numeric_limits<double>;
  expectRoundTrip(testing::denseTensor<double>(
                      {7}, {0.1, -0.0, Limits::denorm_min(), -Limits::min(), Limits::lowest(),
                            Limits::infinity(), Limits::quiet_NaN()}),
                  {"a.mtx"});
  expectRoundTrip(testing::denseTensor<std::int64_t>({2}, {INT64_MIN, INT64_MAX}), {"a.mtx"});
}

TEST(Files, UnsignedIntegersKeepTheirWholeRange) {
  const testing::Scratch scratch;
  const Tensor allBits = testing::denseTensor<std::int64_t>({2, 1}, {-1, 7});
  for (const char* name : {"a.mtx", "a.npy", "a.npz", "a.tns"}) {
    SCOPED_TRACE(name);
    for (const Format& format : {Format::dense(), Format::csr()}) {
      writeTensor(scratch / name, fromEntries(toEntries(allBits), format), /*isUnsigned=*/true);
      const FileTensor read = readFileTensor(scratch / name);
      EXPECT_TRUE(read.isUnsigned);
      EXPECT_THAT(valuesOf<std::uint64_t>(read.tensor), ElementsAre(UINT64_MAX, 7));
    }
    EXPECT_THAT(valuesOf<double>(readTensor(scratch / name, {F64})), ElementsAre(0x1p64, 7));
    EXPECT_THAT([&] { readTensor(scratch / name); },
                failsWith("the value 18446744073709551615 does not fit i64"));
    writeTensor(scratch / name, testing::denseTensor<std::int8_t>({1}, {-1}), /*isUnsigned=*/true);
    EXPECT_THAT(valuesOf<int>(readTensor(scratch / name, {I32})), ElementsAre(255));
  }
  EXPECT_THAT(valuesOf<std::int16_t>(readTensor(scratch / "a.npy")), ElementsAre(255));
}

TEST(Files, AColumnServesAsAVectorAndDuplicatesAreAdded) {
  const testing::Scratch scratch;
  const fs::path path = scratch.write("x.mtx", kColumn);
  EXPECT_THAT(valuesOf<float>(readTensor(path, {F32, Shape{-1}, Format::dense()})),
              ElementsAre(0, 0, 5));
  EXPECT_EQ(readTensor(path).format(), Format::csr());
  EXPECT_THAT([&] { readTensor(path, {.shape = Shape{4, -1}}); },
              failsWith("x.mtx: the file's shape is 3x1, but 4x? is needed"));
}

TEST(Files, AFileWithoutSizesTakesTheRequestedOnes) {
  const testing::Scratch scratch;
  EXPECT_THAT(readTensor(scratch.write("t.tns", "1 2 3 4\n"), {.shape = Shape{5, -1, 3}}).shape(),
              ElementsAre(5, 2, 3));
}

TEST(Files, SaysWhyAFileCannotBeUsed) {
  const testing::Scratch scratch;
  const fs::path huge = scratch.write("huge.tns", "# sizes 1000000000000000000 2\n1 1 1\n");
  EXPECT_THAT([&] { readTensor(huge, {.format = Format::csr(8)}); },
              failsWith("huge.tns: 1e+18 positions"));
  EXPECT_EQ(readTensor(huge).format(), Format::coo(2, 8));
  EXPECT_EQ(readTensor(huge, {.format = Format::dcsr(8)}).valueCount(), 1);
  EXPECT_EQ(readTensor(scratch.write("ids.txt", "0 500000000\n")).format(), Format::coo(2));
  EXPECT_THAT([&] { readTensor(scratch / "no.mtx"); },
              failsWith("no.mtx: cannot open the file: No such file"));
  EXPECT_THAT([&] { checkOutputPath(scratch / "y.csv"); },
              failsWith("y.csv: unknown kind of file"));
}

TEST(Files, AFailedOutputLeavesAllOldFilesWhole) {
  const testing::Scratch scratch;
  const std::vector paths = {scratch.write("a.npy", "old a"), scratch.write("b.mtx", "old b")};
  const std::vector tensors(2, onesTensor(F32, {2, 2, 2}));
  EXPECT_THAT([&] { writeTensors(paths, tensors); }, failsWith("b.mtx: Matrix Market holds"));
  EXPECT_THAT([&] { writeTensors(std::vector(2, paths[0]), tensors); }, failsWith("two results"));
  EXPECT_EQ(testing::contentsOf(paths[0]), "old a");
  EXPECT_EQ(testing::contentsOf(paths[1]), "old b");
  EXPECT_EQ(scratch.fileCount(), 2);
}

TEST(Files, MlirsOutputIsExtendedFrostt) {
  const testing::Scratch scratch;
  writeTensorAsMlir(scratch / "out", readTensor(scratch.write("x.mtx", kColumn)));
  EXPECT_EQ(testing::contentsOf(scratch / "out"), "# extended FROSTT format\n2 1\n3 1\n3 1 5\n");
}

TEST(Fill, MakesOnesAndZerosInAnyFormat) {
  EXPECT_THAT(valuesOf<int>(onesTensor(I32, {2, 2}, Format::csr())), ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(valuesOf<float>(zerosTensor(F32, {2})), ElementsAre(0, 0));
  EXPECT_EQ(zerosTensor(F32, {9, 9}, Format::csr()).valueCount(), 0);
  EXPECT_THAT([] { onesTensor(F32, {1L << 30, 1L << 30}); }, failsWith("elements need"));
}

TEST(Fill, RandomValuesFollowFromTheSeed) {
  const auto values = valuesOf<double>(randomTensor(F64, {999}, {}, 7));
  EXPECT_EQ(values, valuesOf<double>(randomTensor(F64, {999}, {}, 7)));
  EXPECT_NE(values, valuesOf<double>(randomTensor(F64, {999}, {}, 8)));
  EXPECT_NEAR(std::ranges::min(values), -0.98, 0.02);
  EXPECT_NEAR(std::ranges::max(values), 0.98, 0.02);
  EXPECT_EQ(randomTensor(F32, {5, 1001}, Format::csr(), 7).valueCount(), 5 * 16);
  EXPECT_EQ(randomTensor(F16, {3, 100}, Format::twoOfFour(), 7).valueCount(), 3 * 50);
}

}  // namespace
}  // namespace spargo
