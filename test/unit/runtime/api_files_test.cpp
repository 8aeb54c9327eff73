// Files and unsigned integers, through the public API.
#include <gmock/gmock.h>

#include "spargo/spargo.hpp"
#include "testing/scratch.h"

namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(ApiFiles, ATensorStaysUnsigned) {
  const spargo::testing::Scratch scratch;
  spargo::Context context("checked");
  const std::vector<std::uint8_t> values = {255, 0, 1, 200};
  const spargo::Tensor dense(context, spargo::tensorType(kSpargoU8, {1, 4}),
                             {spargo::onHost(values)});
  spargo::Tensor sparse = dense.convert(context, "csr");
  void* exposed = nullptr;
  spargo::check(spargoTensorExpose(context.get(), sparse.get(), kSpargoHost, &exposed));
  sparse.write(context, scratch / "a.npz");
  EXPECT_THAT(spargo::Tensor::read(scratch / "a.npz").values<std::uint8_t>(context),
              ElementsAre(255, 1, 200));

  const std::vector<std::uint64_t> wide = {UINT64_MAX, 2, 3};
  const SpargoSpan span = spargo::onHost(wide);
  spargo::Tensor other;
  spargo::check(spargoTensorWithValues(context.get(), sparse.get(), kSpargoU64, &span,
                                       kSpargoBorrow, other.out()));
  EXPECT_EQ(other.values<std::uint64_t>(context), wide);
  EXPECT_THAT([&] { spargo::check(spargoTensorPrune24(context.get(), dense.get(), other.out())); },
              ThrowsMessage<spargo::Error>(HasSubstr("cannot prune unsigned integers")));
}

TEST(ApiFiles, TakesAKindAndABase) {
  const spargo::testing::Scratch scratch;
  const std::string path = scratch.write("g.txt", "1 3 0.5\n");
  EXPECT_EQ(spargo::Tensor::read(path, "edges", "1").type().shape[0], 3);
  EXPECT_THAT([&] { spargo::Tensor::read(path, "graph"); },
              ThrowsMessage<spargo::Error>(HasSubstr("kind must be one of auto, matrix-market")));
}

TEST(ApiFiles, TellsTheSystemsFailuresFromBadContents) {
  const spargo::testing::Scratch scratch;
  spargo::Tensor tensor;
  EXPECT_EQ(spargoTensorRead((scratch / "no.mtx").c_str(), tensor.out()), kSpargoFileFailed);
  EXPECT_EQ(spargoLastErrno(), ENOENT);
  EXPECT_EQ(spargoTensorRead((scratch / ".").c_str(), tensor.out()), kSpargoFileFailed);
  EXPECT_EQ(spargoLastErrno(), EISDIR);
  EXPECT_EQ(spargoTensorRead(scratch.write("a.mtx", "").c_str(), tensor.out()),
            kSpargoInvalidInput);
}

}  // namespace
