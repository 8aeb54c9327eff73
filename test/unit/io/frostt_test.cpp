#include "io/reading.h"

namespace spargo::io {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST(Frostt, InfersSizesAndWhereCountingStarts) {
  EXPECT_EQ(outcome("t.tns", "# note\n1 2 3 0.5\n2 1 1 4"), "2x2x3 f64: (0,1,2)=0.5 (1,0,0)=4");
  EXPECT_EQ(outcome("t.tns", "1 0 5\n0 1 6\n"), "2x2 f64: (0,1)=6 (1,0)=5");
  EXPECT_EQ(outcome("t.tns", "2 1\n3 4\n"), "3 f64: (1)=1 (2)=4");
}

TEST(Frostt, AsksForTheBaseIfOnlySomeDimensionsHoldAZero) {
  const std::string text = "1 2 7\n0 1 5\n";
  EXPECT_THAT(outcome("t.tns", text),
              StartsWith("t.tns:2: dimension 1 holds the index 0 but dimension 2 does not"));
  EXPECT_EQ(outcome("t.tns", text, {.base = Base::Zero}), "2x3 f64: (0,1)=5 (1,2)=7");
  EXPECT_EQ(outcome("t.tns", text, {.base = Base::Each}), "2x2 f64: (0,0)=5 (1,1)=7");
  EXPECT_EQ(outcome("t.tns", text, {.base = Base::One}),
            "t.tns:2: an index is 0, but the base is 1");
  EXPECT_EQ(outcome("t.tns", "# base 0\n# sizes 4 4\n" + text, {.base = Base::One}),
            "4x4 f64: (0,1)=5 (1,2)=7");
}

TEST(Frostt, TakesSizesFromAnyHeader) {
  for (const char* name : {"t.tns", "pipe"}) {
    EXPECT_EQ(outcome(name, "# sizes 5 6\n1 2 3\n"), "5x6 f64: (0,1)=3");
    EXPECT_EQ(outcome(name, "# note\n2 1\n5 6\n1 2 3\n"), "5x6 f64: (0,1)=3");
    EXPECT_EQ(outcome(name, "# extended FROSTT format\n2 0\n5 6\n"), "5x6 f64:");
    EXPECT_EQ(outcome(name, "3\n2 1 4\n1 1 2 4.5\n"), "2x1x4 f64: (0,0,1)=4.5");
    EXPECT_EQ(outcome(name, "2\n3 3\n0 0 1\n"), "3x3 f64: (0,0)=1");
    EXPECT_EQ(outcome(name, "1 1\n5\n2 3 4\n"), "5 complex<f64>: (1)=3 4");
  }
}

TEST(Frostt, RoundsNoInteger) {
  EXPECT_EQ(outcome("t.tns", "1 -9007199254740993\n2 3\n"), "2 i64: (0)=-9007199254740993 (1)=3");
  EXPECT_EQ(outcome("t.tns", "1 9223372036854775807\n"), "1 i64: (0)=9223372036854775807");
  EXPECT_EQ(outcome("t.tns", "1 18446744073709551615\n"),
            "1 unsigned i64: (0)=18446744073709551615");
  EXPECT_EQ(outcome("t.tns", "1 9007199254740992\n"), "1 f64: (0)=9007199254740992");
  EXPECT_EQ(outcome("t.tns", "1 9007199254740993\n2 0.5\n"), "2 f64: (0)=9007199254740992 (1)=0.5");
  EXPECT_EQ(outcome("t.tns", "# sizes 1\n# values integer\n1 3\n"), "1 i64: (0)=3");
}

TEST(Frostt, NamesTheLineAndCauseOfAFault) {
  EXPECT_THAT(outcome("t.tns", ""), StartsWith("t.tns:1: expected an entry"));
  EXPECT_THAT(outcome("t.tns", "1 1 1 1\n1 1 1\n"), StartsWith("t.tns:2: expected 4 numbers"));
  EXPECT_EQ(outcome("t.tns", "1 1 -1 1\n"), "t.tns:1: index -1 is negative");
  EXPECT_EQ(outcome("t.tns", "3 1\n2 2 2\n1 3 1 1\n"), "t.tns:3: index 3 is outside 1 to 2");
  EXPECT_THAT(outcome("t.tns", "0 1\n9223372036854775807 1\n"),
              HasSubstr(":2: index 9223372036854775807 is outside"));
}

}  // namespace
}  // namespace spargo::io
