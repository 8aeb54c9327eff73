#include <fstream>

#include "io/reading.h"
#include "testing/scratch.h"

namespace spargo::io {
namespace {

using enum ElementType;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string matrix(const std::string& kind, const std::string& body,
                   std::optional<ElementType> type = {}) {
  return outcome("a.mtx", "%%MatrixMarket matrix " + kind + "\n" + body, {type});
}

std::string real(const std::string& body, std::optional<ElementType> type = {}) {
  return matrix("coordinate real general", body, type);
}

TEST(MatrixMarket, ReadsEveryField) {
  EXPECT_EQ(real("2 3 2\n1 2 0.5\n2 3 -7\n"), "2x3 f64: (0,1)=0.5 (1,2)=-7");
  EXPECT_EQ(matrix("coordinate pattern general", "2 2 1\n2 1\n"), "2x2 f64: (1,0)=1");
  EXPECT_EQ(matrix("coordinate complex general", "1 1 1\n1 1 2 -3\n"),
            "1x1 complex<f64>: (0,0)=2 -3");
  EXPECT_EQ(matrix("coordinate integer general", "1 1 1\n1 1 -9223372036854775807\n"),
            "1x1 i64: (0,0)=-9223372036854775807");
  EXPECT_EQ(matrix("array real general", "2 3\n1\n2\n3\n4\n5\n6\n"), "2x3 f64: 1 3 5 2 4 6");
  EXPECT_EQ(matrix("array real general", "3 0\n"), "3x0 f64:");
  EXPECT_EQ(outcome("v", "%%MatrixMarket vector coordinate real general\n4 1\n3 9"),
            "4 f64: (2)=9");
}

TEST(MatrixMarket, ExpandsEverySymmetryFromEitherTriangle) {
  EXPECT_EQ(matrix("coordinate real symmetric", "3 3 3\n1 1 4\n1 2 5\n3 2 6\n"),
            "3x3 f64: (0,0)=4 (0,1)=5 (1,0)=5 (1,2)=6 (2,1)=6");
  EXPECT_EQ(matrix("coordinate integer skew-symmetric", "2 2 1\n2 1 5\n"),
            "2x2 i64: (0,1)=-5 (1,0)=5");
  EXPECT_EQ(matrix("coordinate complex hermitian", "2 2 1\n1 2 1 2\n"),
            "2x2 complex<f64>: (0,1)=1 2 (1,0)=1 -2");
  EXPECT_EQ(matrix("array real symmetric", "2 2\n1\n2\n3\n"), "2x2 f64: 1 2 2 3");
  EXPECT_EQ(matrix("array real skew-symmetric", "2 2\n7\n"), "2x2 f64: 0 -7 7 0");
}

TEST(MatrixMarket, TakesTextAsEditorsSaveIt) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string text =
        concat("\xef\xbb\xbf", end, " %matrixmarket MATRIX Coordinate Real GENERAL", end, "% note",
               end, "\t2\t2  2 ", end, end, "1 1 1 % first", end, "% between", end, "2\t2\t");
    EXPECT_EQ(outcome("a.mtx", text + "2"), "2x2 f64: (0,0)=1 (1,1)=2");
    EXPECT_EQ(outcome("a.mtx", text + "x"), "a.mtx:8: 'x' is not a number");
  }
}

TEST(MatrixMarket, TakesEverySpellingOfANumber) {
  EXPECT_EQ(matrix("array real general", "8 1\n+1.5\n1D-3\n.5\n2.\nInf\n-infinity\nNaN\n1e-999\n"),
            "8x1 f64: 1.5 0.001 0.5 2 inf -inf nan 0");
  EXPECT_EQ(real("2.0 1e1 1\n2.000e+00 +10 3\n"), "2x10 f64: (1,9)=3");
}

TEST(MatrixMarket, TakesOneSignBeforeDigits) {
  EXPECT_EQ(matrix("array real general", "3 1\n-.5\n-0\n-2e1\n"), "3x1 f64: -0.5 -0 -20");
  for (const std::string word : {"-", "-.", "--1", "+-1"})
    EXPECT_EQ(matrix("array real general", "1 1\n" + word),
              "a.mtx:3: '" + word + "' is not a number");
}

TEST(MatrixMarket, ConvertsValuesOnlyWithoutLoss) {
  EXPECT_EQ(real("1 1 1\n1 1 7.038531e-26\n", F32), "1x1 f32: (0,0)=7.038531e-26");
  EXPECT_EQ(real("1 1 1\n1 1 9007199254740993\n", I64), "1x1 i64: (0,0)=9007199254740993");
  EXPECT_EQ(real("1 1 1\n1 1 2.0\n", C32), "1x1 complex<f32>: (0,0)=2 0");
  EXPECT_EQ(real("1 1 1\n1 1 1.5\n", I32), "a.mtx:3: '1.5' is not a whole number");
  EXPECT_EQ(real("2 2 2\n1 1 1\n\n2 2 300\n", I8), "a.mtx:5: the value 300 does not fit i8");
  EXPECT_EQ(real("1 1 1\n1 1 1e300\n", F32), "a.mtx:3: the value '1e300' does not fit f32");
  EXPECT_EQ(real("1 1 1\n1 1 70000\n", F16), "a.mtx:3: the value 70000 does not fit f16");
  EXPECT_EQ(matrix("coordinate complex general", "1 1 0\n", F64),
            "a.mtx:1: the values are complex, but f64 is needed");
  EXPECT_EQ(matrix("coordinate integer skew-symmetric", "2 2 1\n2 1 -128\n", I8),
            "a.mtx:3: the negated value does not fit i8");
}

TEST(MatrixMarket, NamesTheLineAndCauseOfABadHeader) {
  EXPECT_THAT(outcome("a.mtx", ""), StartsWith("a.mtx:1: expected a banner"));
  EXPECT_THAT(outcome("a.mtx", "2 2 1\n1 1 1\n"), StartsWith("a.mtx:1: expected a banner"));
  EXPECT_THAT(matrix("coordinate real", ""), StartsWith("a.mtx:1: the banner must name"));
  EXPECT_THAT(matrix("array real general base-0", ""), HasSubstr("unknown word 'base-0'"));
  EXPECT_EQ(matrix("dense real general", ""),
            "a.mtx:1: unknown format 'dense'; expected one of: coordinate, array");
  EXPECT_EQ(real("%\n2 2\n"),
            "a.mtx:3: expected the sizes (rows, columns, entries), but found 2 numbers");
  EXPECT_EQ(real("2 -2 0\n"), "a.mtx:2: the size -2 is negative");
  EXPECT_THAT(matrix("array real symmetric", "2 3\n"), HasSubstr("square, but this is 2x3"));
}

TEST(MatrixMarket, NamesTheLineAndCauseOfABadEntry) {
  EXPECT_EQ(real("2 3 1\n0 1 1\n"), "a.mtx:3: row 0 is outside 1 to 2; this format counts from 1");
  EXPECT_EQ(real("2 3 1\n1 4 1\n"), "a.mtx:3: column 4 is outside 1 to 3");
  EXPECT_THAT(real("2 3 1\n1 1 1,5\n"), StartsWith("a.mtx:3: '1,5' has a comma"));
  EXPECT_THAT(real("2 3 1\n1 1\n"), StartsWith("a.mtx:3: expected 3 numbers"));
  EXPECT_THAT(real("2 3 1\n1 1 1 1\n"), HasSubstr("but found more"));
  EXPECT_EQ(real("2 3 2\n1 1 1\n"),
            "a.mtx:3: the file ends after 1 of the 2 entries that line 2 promises");
  EXPECT_EQ(real("2 3 1\n1 1 1\n\n2 2 2\n"),
            "a.mtx:5: more entries than the 1 that line 2 promises");
  EXPECT_THAT(matrix("coordinate real symmetric", "2 2 2\n2 1 5\n1 2 5\n"),
              StartsWith("a.mtx:4: entry (1, 2) is stored on both sides"));
  EXPECT_THAT(matrix("coordinate real skew-symmetric", "2 2 1\n1 1 5\n"),
              HasSubstr("must have a zero diagonal"));
}

TEST(MatrixMarket, CountsLinesAcrossBlocksAndThreads) {
  constexpr int kEntries = 300001;
  std::string body = concat(kEntries, " 1 ", kEntries, "\r\n");
  for (int row = 1; row < kEntries; ++row)
    body += std::to_string(row) + (row % 1000 == 0 ? " 1 0.25\r\n\r\n" : " 1 0.25\r\n");
  EXPECT_EQ(real(body + "1 2 3"), "a.mtx:300303: column 2 is outside 1 to 1");

  const std::string text = "%%MatrixMarket matrix coordinate real general\n" + body + "300001 1 3";
  const Indices rows = read(*openMemory(text), "a.mtx").coordinates[0];
  EXPECT_EQ(rows.size(), kEntries);
  EXPECT_EQ(std::ranges::adjacent_find(rows, [](auto a, auto b) { return b != a + 1; }),
            rows.end());
}

TEST(MatrixMarket, RefusesWhatIsPastItsLimits) {
  EXPECT_THAT(real("5 5 1000000000000000000\n"), StartsWith("a.mtx:2: 1e+18 entries need"));
  EXPECT_THAT(matrix("array real general", "4000000000 4000000000\n"), HasSubstr("elements need"));
  EXPECT_EQ(real("1 1 1\n" + std::string(2 << 20, '1')), "a.mtx:3: the line is longer than 1 MiB");
  EXPECT_THAT(real("1 1 1\n" + std::string(33 << 20, '\n')),
              HasSubstr("MiB of comments and blanks"));
}

/// The sum of i * j^2 * A(i,j), counting from 1.
Complex<double> checksum(TensorData data) {
  const std::int64_t columns = data.shape.size() > 1 ? data.shape[1] : 1;
  Complex<double> sum = {0, 0};
  for (std::int64_t entry = 0; entry < data.count(); ++entry) {
    const double row = 1 + (data.sparse ? data.coordinates[0][entry] : entry / columns);
    const double column =
        1 + (data.coordinates.size() > 1 ? data.coordinates[1][entry] : entry % columns);
    sum += Complex<double>{row * column * column, 0} * data.valuesAs<Complex<double>>()[entry];
  }
  return sum;
}

TEST(MatrixMarket, ReadsOtherProjectsFilesToTheirChecksums) {
  const auto folder = testing::sharedFolder() / "formats";
  std::ifstream table(folder / "EXPECTED.tsv");
  if (!table)
    GTEST_SKIP() << folder << " is absent";
  std::string name, rows, columns, re, im, source;
  std::getline(table, name);
  int files = 0;
  for (; table >> name >> rows >> columns >> re >> im >> source; ++files) {
    SCOPED_TRACE(name);
    const TensorData data = readFile(folder / name, {.type = C64, .base = Base::Each});
    if (rows != "-") {
      EXPECT_EQ(data.shape[0], std::stol(rows));
      EXPECT_EQ(data.shape.size() > 1 ? data.shape[1] : 1, std::stol(columns));
    }
    if (re != "-") {
      EXPECT_NEAR(checksum(data).re, std::stod(re), 1e-10 * std::abs(std::stod(re)));
      EXPECT_NEAR(checksum(data).im, std::stod(im), 1e-10 * std::abs(std::stod(im)));
    }
  }
  EXPECT_GT(files, 0);
}

}  // namespace
}  // namespace spargo::io
