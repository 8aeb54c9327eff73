// What the benchmark found, and its forms of output.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace spargo::bench {

/// Spargo's or the vendor's side of one case. Times are in microseconds.
struct Side {
  std::string kernel;
  double time = 0;
  /// With a pattern never seen before; for the vendor, with its preprocessing.
  std::optional<double> firstCall;
  /// The largest error, relative to the sum of the magnitudes of an element's terms.
  double error = 0;
  double tolerance = 0;
  /// For SpGEMM: the peak of device memory beyond the operands and the result.
  std::optional<double> workspaceBytes;

  bool isWrong() const { return !(error <= tolerance); }
};

struct Result {
  std::string product;
  std::string variant;  ///< The type and the dense operands: "f32 k=32".
  std::string matrix;
  std::string set = "generated";  ///< As Matrix::set.
  std::int64_t entries = 0;
  /// Each operand read once and the result written once, as the caller stores them.
  double leastBytes = 0;
  Side spargo;
  std::optional<double> planTime;
  std::optional<Side> vendor;
  /// The candidates that the planner timed.
  std::vector<std::pair<std::string_view, double>> trials;
  /// For SpGEMM: the size of the result, and the time with new values over the same patterns.
  std::optional<double> resultBytes, rerunTime;

  bool isWrong() const { return spargo.isWrong() || (vendor && vendor->isWrong()); }
};

struct Report {
  std::string device;
  double copyBytesPerSecond = 0;
  std::vector<Result> results;
};

/// The speed-ups of one product and variant, over one set of matrices.
struct Summary {
  std::string product, variant, set;
  std::vector<double> speedups;

  double worst() const;
  double geometricMean() const;
};

std::vector<Summary> summarize(const Report& report);

void writeChart(std::ostream& out, const Report& report);
void writeTable(std::ostream& out, const Report& report);
void writeJson(std::ostream& out, const Report& report);

}  // namespace spargo::bench
