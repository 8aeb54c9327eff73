#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "io/read.h"

namespace spargo::io {
namespace {

constexpr std::int64_t kEntries = 70'000;

/// Entry i lies in row i. The indent moves each stripe's end through the places of a line.
std::string textWith(std::string_view lineEnd, std::size_t indent) {
  std::string text = concat("%%MatrixMarket matrix coordinate pattern general", lineEnd, kEntries,
                            " 1 ", kEntries, lineEnd, std::string(indent, ' '));
  for (std::int64_t row = 1; row <= kEntries; ++row)
    text += std::to_string(row) + " 1   " + std::string(lineEnd);
  return text;
}

TEST(Shares, TogetherHoldEachEntryOnce) {
  Indices all(kEntries);
  std::iota(all.begin(), all.end(), 0);
  for (std::size_t indent = 0; indent < 13; ++indent) {
    const std::string text = textWith(indent % 4 == 3 ? "\n" : "\r\n", indent);
    Indices rows;
    for (int index = 0; index < 3; ++index) {
      const TensorData share = read(*openMemory(text), "a.mtx", {.share = {index, 3}});
      EXPECT_GT(share.count(), 0);
      rows.insert(rows.end(), share.coordinates[0].begin(), share.coordinates[0].end());
    }
    std::ranges::sort(rows);
    ASSERT_EQ(rows, all) << indent;
  }
}

TEST(Shares, NameTheLineOfAFaultIfTheyCount) {
  std::string text = textWith("\r\n", 0);
  text.replace(text.find("\n30000 1"), 8, "\n30000 x");
  const auto readSecond = [&] { read(*openMemory(text), "a.mtx", {.share = {1, 3, true}}); };
  EXPECT_THAT(readSecond, ::testing::ThrowsMessage<Error>(::testing::HasSubstr("a.mtx:30002: ")));
}

}  // namespace
}  // namespace spargo::io
