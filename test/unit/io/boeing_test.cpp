#include "io/reading.h"

namespace spargo::io {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

/// A 2x2 matrix with the entries (0,0), (1,0) and (1,1).
std::string lower(const std::string& type, const std::string& format, const std::string& values) {
  return outcome("a.txt", "% A title (1)      KEY\n 4 1 1 2\n" + type +
                              "    2 2 3 0\n(3I1)           (3i1)           " + format +
                              "\n134\n122\n" + values);
}

TEST(Boeing, ReadsEveryType) {
  EXPECT_EQ(lower("RUA", "(3F3.0)", " 1. 2. 3."), "2x2 f64: (0,0)=1 (1,0)=2 (1,1)=3");
  EXPECT_EQ(lower("psa", "", ""), "2x2 f64: (0,0)=1 (0,1)=1 (1,0)=1 (1,1)=1");
  EXPECT_EQ(lower("iza", "(2I17)", "0 9007199254740993\n0\n"),
            "2x2 i64: (0,0)=0 (0,1)=-9007199254740993 (1,0)=9007199254740993 (1,1)=0");
  EXPECT_EQ(lower("CHA", "(4F2.0)", "1.0.2.3.\n4.0."),
            "2x2 complex<f64>: (0,0)=1 0 (0,1)=2 -3 (1,0)=2 3 (1,1)=4 0");
}

TEST(Boeing, ReadsNumbersAsFortranWritesThem) {
  for (const auto& [format, values] : std::vector<std::pair<std::string, std::string>>{
           {"(1P,2D10.3)", " 1.500D+00-2.000D-01\n 3.000+100"},
           {"(1P3E9.2)", " 1.50E 00-2.00E-01 3.00+100    SEQ00007"},
           {"( 3( 1X , ES11.3E3 ) )", "   1.500E+000  -2.000E-001   3.000E+100"},
           {"(F4.2,1PF4.1,0PG7.1)", " 150-2.0 3.E100"},
           {"(3E25.16)", "1.5 -0.2 3e100"},
           {"(3E10.2)", " 1.50E+00-2.00E-013.00E+100"},
       })
    EXPECT_EQ(lower("rra", format, values), "2x2 f64: (0,0)=1.5 (1,0)=-0.2 (1,1)=3e+100") << format;
}

TEST(Boeing, LeavesOutRightHandSides) {
  EXPECT_EQ(outcome("a.rua",
                    "\n 4 1 1 1 1\nRUA 2 1 1\n(2I2) (1I2) (1F4.1) (2F4.1)\nF 1 0\n 1 2\n 2\n 7.5\n "
                    "1.0 2.0\n"),
            "2x1 f64: (1,0)=7.5");
}

TEST(Boeing, NamesTheLineAndCauseOfAFault) {
  EXPECT_THAT(outcome("a.rb", "1 2\n"), StartsWith("a.rb:1: expected a Rutherford-Boeing header"));
  EXPECT_THAT(lower("pse", "", ""), StartsWith("a.txt:3: the type 'pse' is a list of finite"));
  EXPECT_THAT(lower("rua", "(3A4)", ""), HasSubstr("'(3A4)' is no Fortran format"));
  EXPECT_THAT(lower("rua", "(999(999(1X)))", ""), HasSubstr("is no Fortran format"));
  EXPECT_EQ(lower("rua", "(2F3.0)", " 1. 2.\n"), "a.txt:7: the file ends after 2 of its 3 values");
  EXPECT_THAT(lower("rua", "(3F3.0)", " 1. 2.\n"), StartsWith("a.txt:7: expected 3 numbers"));
  EXPECT_THAT(lower("rua", "(3E4.2)", "   1   2   3"), HasSubstr("'1' has no decimal point"));
  const std::string header = "title\n2 1 1 0\npua 2 2 2 0\n(3I2) (2I2)\n";
  EXPECT_THAT(outcome("a.rb", header + " 0 1 2\n 1 2"),
              StartsWith("a.rb:5: column pointer 1 is 0"));
  EXPECT_THAT(outcome("a.rb", header + " 1 2 2\n 1 2"),
              StartsWith("a.rb:5: column pointer 3 is 2"));
  EXPECT_EQ(outcome("a.rb", header + " 1 2 3\n 1 3"), "a.rb:6: row 3 is outside 1 to 2");
}

}  // namespace
}  // namespace spargo::io
