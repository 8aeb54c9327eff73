#include <dlfcn.h>
#include <gmock/gmock.h>

#include <array>
#include <cmath>

#include "stock/helpers/print.h"

namespace spargo {
namespace {

struct MatrixDescriptor {
  float *allocated, *data;
  std::int64_t offset, rows, columns, rowStride, columnStride;
};

template <typename Result = void, typename... Arguments>
Result call(const char* name, Arguments... arguments) {
  void* address = dlsym(RTLD_DEFAULT, name);
  return reinterpret_cast<Result (*)(Arguments...)>(address)(arguments...);
}

TEST(Helpers, PrintAVectorAsMlirDoes) {
  ::testing::internal::CaptureStdout();
  call("printOpen");
  call("printF32", 1234567.0F);
  call("printComma");
  call("printF16", Half(0.1F).bits);
  call("printComma");
  call("printU64", ~std::uint64_t{0});
  call("printClose");
  call("printNewline");
  EXPECT_EQ(::testing::internal::GetCapturedStdout(),
            "( 1.23457e+06, 0.0999756, 18446744073709551615 )\n");
}

TEST(Helpers, PrintAndCopyStridedMemrefs) {
  std::array<float, 5> source = {0, 1, 2, 3, 4.5};
  std::array<float, 4> target = {};
  const MatrixDescriptor from = {nullptr, source.data(), 1, 2, 2, 1, 2};
  const MatrixDescriptor to = {nullptr, target.data(), 0, 2, 2, 2, 1};
  EXPECT_THAT(formatMemref({2, &from}, ElementType::F32, false),
              ::testing::EndsWith(" rank = 2 offset = 1 sizes = [2, 2] strides = [1, 2] data = \n"
                                  "[[1,   3], \n [2,   4.5]]\n"));
  const UnrankedMemref unrankedFrom = {2, &from};
  const UnrankedMemref unrankedTo = {2, &to};
  call("memrefCopy", std::int64_t{sizeof(float)}, &unrankedFrom, &unrankedTo);
  EXPECT_THAT(target, ::testing::ElementsAre(1, 3, 2, 4.5));
}

TEST(Helpers, CountTheElementsThatDiffer) {
  std::array<float, 4> actual = {1, 2.000001F, 3.1F, INFINITY};
  std::array<float, 4> expected = {1, 2, 3, INFINITY};
  const MatrixDescriptor got = {nullptr, actual.data(), 0, 2, 2, 2, 1};
  MatrixDescriptor wanted = {nullptr, expected.data(), 0, 2, 2, 2, 1};
  const UnrankedMemref unrankedGot = {2, &got};
  const UnrankedMemref unrankedWanted = {2, &wanted};
  ::testing::internal::CaptureStderr();
  EXPECT_EQ(call<std::int64_t>("_mlir_ciface_verifyMemRefF32", &unrankedGot, &unrankedWanted), 2);
  wanted.rows = 1;
  EXPECT_EQ(call<std::int64_t>("verifyMemRefF32", unrankedGot.rank, unrankedGot.descriptor,
                               unrankedWanted.descriptor),
            -1);
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              ::testing::StartsWith("3.1 != 3 offset = 2\n"));
}

TEST(Helpers, SortPartOfAStridedMemref) {
  std::array<float, 8> items = {9, 3, 9, 1, 9, 2, 9, 0};
  const struct {
    float *allocated, *data;
    std::int64_t offset, size, stride;
  } odd = {nullptr, items.data(), 1, 4, 2};
  call("_mlir_ciface_stdSortF32", std::uint64_t{3}, static_cast<const void*>(&odd));
  EXPECT_THAT(items, ::testing::ElementsAre(9, 1, 9, 2, 9, 3, 9, 0));
}

TEST(Helpers, TensorFilenamesComeFromTheEnvironment) {
  setenv("TENSOR70", "a.mtx", 1);
  EXPECT_STREQ(call<const char*>("getTensorFilename", std::int64_t{70}), "a.mtx");
  EXPECT_THAT(call<const char*>("getTensorFilename", std::int64_t{71}),
              ::testing::HasSubstr("TENSOR71 is not set"));
}

}  // namespace
}  // namespace spargo
