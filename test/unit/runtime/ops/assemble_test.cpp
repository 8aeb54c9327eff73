#include "runtime/ops/structure/assemble.h"

#include <algorithm>
#include <map>
#include <random>

#include "runtime/ops/structure/convert.h"
#include "testing/device_test.h"
#include "testing/format_samples.h"

namespace spargo::testing {
namespace {

using enum ElementType;
using ::testing::ElementsAre;
using Ints = std::vector<std::int32_t>;
using Floats = std::vector<float>;

SPARGO_DEVICE_SUITE(Assemble);

const Format kLoose{{{LevelKind::Dense, 0}, {LevelKind::LooseCompressed, 1}}, 4, 4};

/// A 2x3 matrix in a format with a dense and a compressed level.
Tensor assembleRows(Context& context, Ints positions, Ints coordinates, Floats values,
                    const Format& format = Format::csr()) {
  return assemble(
      context, F32, {2, 3}, format,
      {{}, {Buffer::fromVector(std::move(positions)), Buffer::fromVector(std::move(coordinates))}},
      Buffer::fromVector(std::move(values)));
}

Elements matrixOf(std::vector<std::complex<double>> items) { return {{2, 3}, std::move(items)}; }

TEST(FromEntries, SortsAndAddsDuplicates) {
  const EntryList list{
      {6, 6}, {{3, 0, 3, 1}, {2, 5, 2, 0}}, F32, Buffer::fromVector(Floats{3, 1, 10, 2})};
  Elements expected = randomElements({6, 6}, 0, 0);
  expected.at(3, 2) = 13, expected.at(0, 5) = 1, expected.at(1, 0) = 2;
  EXPECT_EQ(elementsOf(fromEntries(list, Format::dense())), expected);
  for (const auto& [name, format] : matrixFormats())
    EXPECT_EQ(elementsOf(fromEntries(list, format)), expected) << name;

  const EntryList back = toEntries(fromEntries(list, Format::csc()));
  EXPECT_THAT(back.coordinates, ElementsAre(ElementsAre(1, 3, 0), ElementsAre(0, 2, 5)));
  EXPECT_EQ(back.values->read<float>()[1], 13);
}

void expectLongListSorted(const Shape& shape, const Format& format, bool byLastDimension) {
  using Position = std::vector<std::int64_t>;
  std::mt19937_64 random(shape.front());
  std::vector<Position> positions(40'000);
  for (Position& position : positions)
    for (const std::int64_t size : shape)
      position.push_back(static_cast<std::int64_t>(random() % size));
  if (byLastDimension)
    std::ranges::sort(positions, {}, [](const Position& position) { return position.back(); });

  EntryList list{shape, std::vector<Position>(shape.size()), F32};
  Floats values;
  std::map<Position, float> sumsByLevels;
  for (const Position& position : positions) {
    Position byLevels;
    for (std::size_t d = 0; d < shape.size(); ++d) {
      list.coordinates[d].push_back(position[d]);
      byLevels.push_back(position[format.levels[d].dimension]);
    }
    sumsByLevels[byLevels] += values.emplace_back(1 + random() % 100);
  }
  list.values = Buffer::fromVector(std::move(values));

  const EntryList back = toEntries(fromEntries(std::move(list), format));
  ASSERT_EQ(back.coordinates[0].size(), sumsByLevels.size());
  std::size_t entry = 0;
  for (const auto& [byLevels, sum] : sumsByLevels) {
    for (std::size_t l = 0; l < shape.size(); ++l)
      ASSERT_EQ(back.coordinates[format.levels[l].dimension][entry], byLevels[l]);
    ASSERT_EQ(back.values->read<float>()[entry++], sum);
  }
}

TEST(FromEntries, SortsLongListsOfAnyShape) {
  constexpr std::int64_t kHuge = std::int64_t{1} << 40;
  for (const bool byLastDimension : {false, true}) {
    for (const Shape& shape : {Shape{300, 200}, {1, 70'000}, {70'000, 1}, {2, 2}, {9000, 900'000}})
      for (const Format& format : {Format::csr(), Format::csc()})
        expectLongListSorted(shape, format, byLastDimension);
    for (const Shape& shape : {Shape{50, 7, 3000}, {kHuge, 1 << 22}, {kHuge, kHuge}})
      expectLongListSorted(shape, Format::coo(shape.size(), 8), byLastDimension);
  }
}

TEST(FromEntries, RefusesACoordinateOutOfRange) {
  const EntryList list{{2, 3}, {{0, 1}, {1, 3}}, F32, Buffer::fromVector(Floats{1, 2})};
  EXPECT_THAT([&] { fromEntries(list, Format::csr()); },
              failsWith("dimension 1 has size 3, but entry 1 has the coordinate 3"));
}

TEST(ToEntries, ListsAllElementsOfADenseTensor) {
  EXPECT_THAT(toEntries(denseTensor<float>({2, 2}, {1, 0, 0, 2})).coordinates,
              ElementsAre(ElementsAre(0, 0, 1, 1), ElementsAre(0, 1, 0, 1)));
}

TEST_P(Assemble, NeedsWideCoordinatesPastTwoToThe31) {
  const std::int64_t last = (std::int64_t{1} << 31) + 7;
  const EntryList list{{1, last + 1}, {{0, 0}, {last, 5}}, F32, Buffer::fromVector(Floats{1, 2})};
  const Tensor byColumn =
      transpose(context(), fromEntries(list, Format::csr(8)), std::array{1, 0}, Format::dcsr(8));
  EXPECT_THAT(toEntries(byColumn).coordinates[0], ElementsAre(5, last));
  EXPECT_THAT([&] { fromEntries(list, Format::csr(4)); },
              failsWith("coordinate 2147483655 does not fit crdWidth = 32"));
}

TEST_P(Assemble, SharesSoundArraysOfEveryFormat) {
  const auto check = [&](const Elements& elements, const NamedFormat& named) {
    const Tensor source = convert(context(), tensorOf(elements, F32), named.format);
    const Tensor tensor = assemble(context(), F32, source.shape(), named.format,
                                   source.pattern()->levels(), source.values());
    EXPECT_EQ(tensor.values(), source.values()) << named.name;
    EXPECT_EQ(elementsOf(tensor), elements) << named.name;
  };
  for (const NamedFormat& named : matrixFormats())
    check(randomElements({12, 18}, 0.2, 1), named);
  for (const NamedFormat& named : rank3Formats())
    check(randomElements({3, 5, 4}, 0.3, 2), named);
  check(twoOfEachFour(randomElements({3, 8}, 1, 3), 4), {"2:4", Format::twoOfFour()});
}

TEST_P(Assemble, IgnoresSpareCapacity) {
  const Tensor tensor = assembleRows(context(), {0, 1, 2, -5}, {2, 0, 99}, {1, 2, NAN, NAN});
  EXPECT_THAT(valuesOf<float>(tensor), ElementsAre(1, 2));
  EXPECT_EQ(elementsOf(tensor), matrixOf({0, 0, 1, 2, 0, 0}));
}

TEST_P(Assemble, SortsShuffledRowsAndAddsDuplicates) {
  EXPECT_THAT(valuesOf<float>(assembleRows(context(), {0, 3, 4}, {2, 0, 2, 1}, {3, 1, 10, 5})),
              ElementsAre(1, 13, 5));
}

TEST_P(Assemble, SortsTripletsInColumnOrder) {
  const Tensor coo = assemble(context(), F32, {2, 3}, Format::coo(),
                              {{Buffer::fromVector(Ints{0, 3}), Buffer::fromVector(Ints{1, 0, 1})},
                               {nullptr, Buffer::fromVector(Ints{0, 1, 2})}},
                              Buffer::fromVector(Floats{1, 2, 3}));
  EXPECT_THAT(valuesOf<float>(coo), ElementsAre(2, 1, 3));
}

TEST_P(Assemble, LeavesUnorderedRowsAloneUnlessTheyRepeat) {
  Format format = Format::csr();
  format.levels[1].ordered = false;
  EXPECT_THAT(valuesOf<float>(assembleRows(context(), {0, 2, 2}, {2, 0}, {1, 2}, format)),
              ElementsAre(1, 2));
  EXPECT_THAT(valuesOf<float>(assembleRows(context(), {0, 3, 3}, {2, 0, 2}, {1, 2, 3}, format)),
              ElementsAre(2, 4));
}

TEST_P(Assemble, SkipsTheGapsOfALooseLevel) {
  const Tensor tensor =
      assembleRows(context(), {3, 5, 0, 1}, {1, -7, 99, 0, 2}, {5, NAN, NAN, 1, 2}, kLoose);
  EXPECT_EQ(elementsOf(tensor), matrixOf({1, 0, 2, 0, 5, 0}));
  EXPECT_EQ(tensor.valueCount(), 3);
}

TEST_P(Assemble, RefusesBrokenArrays) {
  const auto broken = [&](const Ints& positions, const Ints& coordinates,
                          const Format& format = Format::csr()) {
    return [=, this] { assembleRows(context(), positions, coordinates, {1, 2}, format); };
  };
  EXPECT_THAT(broken({0, 2, 1}, {0, 1}),
              failsWith("must not decrease, but positions[2] is 1 after 2"));
  EXPECT_THAT(broken({1, 1, 2}, {0, 1}), failsWith("must start at 0, but start at 1"));
  EXPECT_THAT(broken({0, 2}, {0, 1}), failsWith("level 1 needs 3 positions, but has 2"));
  EXPECT_THAT(broken({0, 1, 9}, {0, 1}), failsWith("level 1 needs 9 coordinates, but has 2"));
  EXPECT_THAT(broken({0, 1, 2}, {0, 3}), failsWith("level 1 has size 3, but coordinates[1] is 3"));
  EXPECT_THAT(broken({0, 1, 2}, {-1, 0}), failsWith("coordinates[0] is -1"));
  EXPECT_THAT(broken({0, 1, 3}, {0, 1, 2}), failsWith("needs 3 values, but has 2"));
  EXPECT_THAT(broken({0, 1, 1, 7}, {0, 1}, kLoose), failsWith("one of its positions is 7"));
  EXPECT_THAT(broken({0, 1, 2, 1}, {0, 1}, kLoose), failsWith("positions[3] is 1 after 2"));
  EXPECT_THAT(broken({0, 1, 2, 3}, {0, 1, 2}, kLoose), failsWith("needs 3 values, but has 2"));
}

TEST_P(Assemble, MakesZerosThatStoreOnlyWhatTheFormatMust) {
  const Elements none = randomElements({6, 12}, 0, 0);
  for (const auto& [name, format] : matrixFormats())
    EXPECT_EQ(elementsOf(zeros(context(), F64, {6, 12}, format)), none) << name;
  EXPECT_EQ(elementsOf(zeros(context(), F16, {6, 12})), none);
  EXPECT_EQ(elementsOf(zeros(context(), F16, {6, 12}, Format::twoOfFour())), none);
  EXPECT_EQ(zeros(context(), F32, {6, 12}, Format::bsr(2, 2)).valueCount(), 0);
}

}  // namespace
}  // namespace spargo::testing
