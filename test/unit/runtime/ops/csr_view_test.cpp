#include "runtime/ops/structure/csr_view.h"

#include <algorithm>
#include <numeric>

#include "runtime/ops/structure/assemble.h"
#include "runtime/ops/structure/entry_view.h"
#include "testing/device_test.h"
#include "testing/format_samples.h"

namespace spargo::testing {
namespace {

using enum ElementType;
using ::testing::ElementsAre;
using Ints = std::vector<std::int32_t>;

SPARGO_DEVICE_SUITE(CsrViews);
SPARGO_DEVICE_SUITE(EntryViews);

/// 4x3 COO with (3, 2) stored as 3 and as 10, and (0, 1) between them.
Tensor repeatingMatrix(Context& context) {
  Format format = Format::coo();
  format.levels[0].ordered = format.levels[1].ordered = format.levels[1].unique = false;
  return assemble(context, F32, {4, 3}, format,
                  {{Buffer::fromVector(Ints{0, 3}), Buffer::fromVector(Ints{3, 0, 3})},
                   {nullptr, Buffer::fromVector(Ints{2, 1, 2})}},
                  Buffer::fromVector(std::vector<float>{3, 1, 10}));
}

TEST_P(CsrViews, HoldTheMatrixAndLeadBackInEveryFormat) {
  const Elements matrix = randomElements({12, 18}, 0.2, 1);
  for (const auto& [name, format] : matrixFormats()) {
    const Tensor source = tensorOf(matrix, F32, format);
    for (const bool wide : {false, true}) {
      context().options().wideIndices = wide;
      for (const bool transposed : {false, true}) {
        SCOPED_TRACE(concat(name, " ", wide, transposed));
        const Tensor csr = asCsr(context(), source, transposed, F64);
        EXPECT_EQ(csr.format(), Format::csr(wide ? 8 : 4));
        EXPECT_EQ(elementsOf(csr), transposed ? matrix.transposed() : matrix);
        EXPECT_EQ(elementsOf(fromCsr(context(), csr, source.pattern(), transposed)), matrix);
      }
    }
  }
}

TEST_P(CsrViews, CostNothingForCsrAndForTransposedCsc) {
  const Elements matrix = randomElements({12, 18}, 0.2, 2);
  const Tensor csr = tensorOf(matrix, F32, Format::csr());
  const Tensor csc = tensorOf(matrix, F32, Format::csc());
  EXPECT_EQ(asCsr(context(), csr, false, F32).pattern(), csr.pattern());
  EXPECT_EQ(asCsr(context(), csc, true, F32).values(), csc.values());
  EXPECT_EQ(csrView(context(), csc.pattern(), true).sources, nullptr);
  EXPECT_EQ(context().stats().launches + context().stats().allocations, 0);
}

TEST_P(CsrViews, AddRepeatedEntriesAndReturnTheSumToTheFirst) {
  const Tensor matrix = repeatingMatrix(context());
  const CsrView view = csrView(context(), matrix.pattern(), false);
  EXPECT_TRUE(view.merged);
  EXPECT_TRUE(std::ranges::equal(view.sources->read<std::int32_t>(), Ints{1, 0}));
  const Tensor csr = asCsr(context(), matrix, false, F32);
  EXPECT_THAT(valuesOf<float>(csr), ElementsAre(1, 13));
  EXPECT_THAT(valuesOf<float>(fromCsr(context(), csr, matrix.pattern(), false)),
              ElementsAre(13, 1, 0));
}

TEST_P(CsrViews, KeepReorderedValuesUntilTheyChange) {
  Tensor matrix = tensorOf(randomElements({12, 18}, 0.2, 3), F32, Format::csr());
  const BufferRef first = asCsr(context(), matrix, true, F32).values();
  EXPECT_EQ(asCsr(context(), matrix, true, F32).values(), first);
  matrix.ownValues(context(), Access::Update).write<float>(Access::Update)[0] = 42;
  EXPECT_EQ(elementsOf(asCsr(context(), matrix, true, F32)), elementsOf(matrix).transposed());
}

TEST_P(CsrViews, GiveUpReorderedValuesWhenMemoryRunsOut) {
  const Tensor matrix = tensorOf(randomElements({12, 18}, 1, 4), F32, Format::csr());
  const std::weak_ptr<Buffer> kept = asCsr(context(), matrix, true, F32).values();
  ASSERT_FALSE(kept.expired());
  context().options().memoryLimit = context().stats().liveDeviceBytes;
  context().allocate(64);
  EXPECT_TRUE(kept.expired());
}

/// The tensor that a view describes. Checks that each entry is in its group.
Elements elementsThrough(Context& context, const Tensor& tensor, const Ints& dimensions) {
  const EntryView view(context, tensor.pattern(), dimensions);
  Elements result = randomElements(tensor.shape(), 0, 0);
  const BufferRef values = view.values(context, tensor, F64);
  const auto positions = view.positions()->read<std::int32_t>();
  EXPECT_EQ(positions.size(), view.groups() + 1);
  EXPECT_EQ(positions.back(), view.entries());
  for (std::int64_t group = 0; group < view.groups(); ++group) {
    for (std::int64_t entry = positions[group]; entry < positions[group + 1]; ++entry) {
      const auto extend = [&](std::int64_t index, std::int32_t d) {
        return index * tensor.size(d) + view.coordinates(context, d)->read<std::int32_t>()[entry];
      };
      EXPECT_EQ(std::accumulate(dimensions.begin(), dimensions.end(), 0L, extend), group);
      std::int64_t element = 0;
      for (std::size_t d = 0; d < tensor.rank(); ++d)
        element = extend(element, d);
      result.items[element] = values->read<double>()[entry];
    }
  }
  EXPECT_EQ(elementsOf(view.restore(context, F64, values)), result);
  return result;
}

TEST_P(EntryViews, GroupATensorByAnyOfItsDimensions) {
  const Elements elements = randomElements({3, 5, 4}, 0.3, 5);
  for (const auto& [name, format] : rank3Formats()) {
    const Tensor tensor = tensorOf(elements, F32, format);
    for (const Ints& dimensions : {Ints{}, Ints{0}, Ints{2}, Ints{2, 1}, Ints{1, 2, 0}})
      EXPECT_EQ(elementsThrough(context(), tensor, dimensions), elements) << name;
  }
}

TEST_P(EntryViews, GroupAMatrixWithRepeatedEntries) {
  const Tensor matrix = repeatingMatrix(context());
  for (const Ints& dimensions : {Ints{}, Ints{0}, Ints{1}, Ints{1, 0}})
    EXPECT_EQ(elementsThrough(context(), matrix, dimensions), elementsOf(matrix));
}

TEST_P(EntryViews, AreTheCsrViewForOneDimensionOfAMatrix) {
  const Tensor matrix = tensorOf(randomElements({12, 18}, 0.2, 6), F32, Format::coo());
  const EntryView view(context(), matrix.pattern(), Ints{1});
  const Tensor csr = asCsr(context(), matrix, true, F32);
  EXPECT_EQ(view.csr(), csr.pattern());
  EXPECT_EQ(view.positions(), csr.pattern()->levels()[1].positions);
  EXPECT_EQ(view.coordinates(context(), 0), csr.pattern()->levels()[1].coordinates);
  EXPECT_EQ(view.values(context(), matrix, F32), csr.values());
}

}  // namespace
}  // namespace spargo::testing
