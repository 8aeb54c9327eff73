#include "bench/bench.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "bench/check.h"
#include "bench/matrices.h"
#include "bench/report.h"
#include "testing/device_test.h"

namespace spargo::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

SPARGO_DEVICE_SUITE(Bench);

struct Outcome {
  int status;
  std::string output, errors;
};

Outcome runBench(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "bench");
  std::vector<char*> argv;
  argv.reserve(arguments.size());
  for (std::string& argument : arguments)
    argv.push_back(argument.data());
  ::testing::internal::CaptureStdout();
  ::testing::internal::CaptureStderr();
  const int status = bench::run(static_cast<int>(argv.size()), argv.data());
  return {status, ::testing::internal::GetCapturedStdout(),
          ::testing::internal::GetCapturedStderr()};
}

TEST(BenchChart, KeepsAFoldersNameAsText) {
  const bench::Report report{.results = {{.product = "spmv",
                                          .set = "<a&b>",
                                          .spargo = {.time = 1},
                                          .vendor = bench::Side{.time = 2}}}};
  std::ostringstream chart;
  bench::writeChart(chart, report);
  EXPECT_THAT(chart.str(), HasSubstr("&lt;a&amp;b"));
  EXPECT_THAT(chart.str(), HasSubstr("<circle"));
}

TEST(BenchMatrices, StencilsHaveTheirKnownSizes) {
  EXPECT_EQ(bench::loadMatrix("grid2d-5pt-10").entries(), 5 * 100 - 4 * 10);
  EXPECT_EQ(bench::loadMatrix("grid3d-27pt-5").entries(), 13 * 13 * 13);
  EXPECT_EQ(bench::loadMatrix("fem3d-3dof-5").entries(), 9 * 13 * 13 * 13);
  EXPECT_THAT(bench::loadMatrix("grid2d-5pt-2").coordinates(),
              ElementsAre(0, 1, 2, 0, 1, 3, 0, 2, 3, 1, 2, 3));
}

TEST(BenchMatrices, RmatIsSkewedWhereUniformIsNot) {
  const auto longestRow = [](const bench::Matrix& matrix) {
    EXPECT_EQ(matrix.rows(), 8192);
    EXPECT_GT(matrix.entries(), 8192 * 7);
    int longest = 0;
    for (std::int64_t row = 0; row < matrix.rows(); ++row)
      longest = std::max(longest, matrix.positions()[row + 1] - matrix.positions()[row]);
    return longest;
  };
  EXPECT_EQ(longestRow(bench::loadMatrix("uniform-8K-8")), 8);
  EXPECT_GT(longestRow(bench::loadMatrix("rmat-13-8")), 500);
}

TEST(BenchMatrices, ABadNameListsTheGenerators) {
  EXPECT_THAT([] { bench::loadMatrix("rmat-3"); }, failsWith("neither a file nor one of grid2d"));
  EXPECT_THAT([] { bench::loadMatrix("rmat-40-2"); }, failsWith("more than 32-bit indices hold"));
}

TEST(BenchReport, SummarisesByGeometricMeanAndMarksWrongResults) {
  bench::Report report{"a card", 1e9};
  for (const double vendorTime : {2, 8})
    report.results.push_back({.product = "spmv",
                              .spargo = {.time = 1, .error = vendorTime, .tolerance = 3},
                              .vendor = bench::Side{.time = vendorTime}});
  std::ostringstream table, json;
  writeTable(table, report);
  writeJson(json, report);
  EXPECT_THAT(table.str(), ::testing::ContainsRegex("WRONG.*generated +2 +4.00 +2.00"));
  EXPECT_THAT(json.str(), HasSubstr("\"correct\": false"));
}

TEST(BenchCommand, AnUnknownProductIsAUsageError) {
  const Outcome outcome = runBench({"--products", "spmv,fft"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("fft not in {spmv,"));
}

TEST_P(Bench, TheCheckFindsOneWrongElementAndANan) {
  const auto errorOf = [&](const std::vector<float>& byColumns) {
    const Tensor tensor = denseTensor({2, 2}, byColumns);
    const DenseOperand output{2, 2, true, tensor.values()->device(context(), Access::Read)};
    return bench::largestErrors(
        context(), {&output, 1},
        [](std::int64_t, std::span<double> expected, std::span<double> magnitudes) {
          std::ranges::copy(std::array{1, 2, 3, 4}, expected.begin());
          std::ranges::fill(magnitudes, 10);
        })[0];
  };
  EXPECT_EQ(errorOf({1, 3, 2, 4}), 0);
  EXPECT_EQ(errorOf({1, 3, 7, 4}), 0.5);
  EXPECT_EQ(errorOf({1, NAN, 2, 4}), INFINITY);
}

TEST_P(Bench, TimesAttentionBesideThreeStepsOnAGpu) {
  const Outcome outcome =
      runBench({"rmat-7-4", "--products", "attention", "--device", GetParam(), "--json"});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(outcome.output.find("\"vendor\": null") == std::string::npos, onGpu())
      << outcome.errors;
}

TEST_P(Bench, TimesAndChecksEachProduct) {
  const Outcome outcome =
      runBench({"rmat-7-4", "--products", "spmv,spmv-transposed,spmm,sddmm,spgemm", "--widths", "5",
                "--column-major", "--device", GetParam(), "--json"});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, HasSubstr("\"variant\": \"f16 k=5 column-major\""));
  EXPECT_THAT(outcome.output, HasSubstr(onGpu() ? "CSR_ALG" : "\"vendor\": null"));
}

}  // namespace
}  // namespace spargo::testing
