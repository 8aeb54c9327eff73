#include "bench/report.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <ostream>

#include "support/error.h"

namespace spargo::bench {
namespace {

using Json = nlohmann::ordered_json;
using Row = std::vector<std::string>;

std::optional<double> speedupOf(const Result& result) {
  return result.vendor ? std::optional(result.vendor->time / result.spargo.time) : std::nullopt;
}

double floorShareOf(const Report& report, const Result& result) {
  return 1e6 * result.leastBytes / report.copyBytesPerSecond / result.spargo.time;
}

std::string fixed(std::optional<double> number, int decimals) {
  return number ? concat(std::fixed, std::setprecision(decimals), *number) : "-";
}

/// The first `textColumns` are aligned left, and the others right.
void writeAligned(std::ostream& out, const std::vector<Row>& rows, std::size_t textColumns) {
  std::vector<int> widths(rows.front().size());
  for (const Row& row : rows)
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], static_cast<int>(row[i].size()));
  for (const Row& row : rows)
    for (std::size_t i = 0; i < row.size(); ++i)
      out << (i < textColumns ? std::left : std::right) << std::setw(widths[i]) << row[i]
          << (i + 1 < row.size() ? "  " : "\n");
}

void writeReruns(std::ostream& out, const Report& report) {
  const auto megabytes = [](std::optional<double> bytes) {
    return bytes ? fixed(*bytes / 1e6, 1) : "-";
  };
  std::vector<Row> rows{{"product", "variant", "matrix", "rerun", "full / rerun", "result MB",
                         "workspace MB", "vendor's MB"}};
  for (const Result& result : report.results)
    if (result.rerunTime)
      rows.push_back({result.product, result.variant, result.matrix, fixed(result.rerunTime, 1),
                      fixed(result.spargo.time / *result.rerunTime, 2),
                      megabytes(result.resultBytes), megabytes(result.spargo.workspaceBytes),
                      result.vendor ? megabytes(result.vendor->workspaceBytes) : "-"});
  if (rows.size() > 1)
    writeAligned(out << "\n", rows, 3);
}

Json toJson(std::optional<double> number) { return number ? Json(*number) : Json(); }

Json toJson(const Side& side) {
  return {{"kernel", side.kernel},
          {"microseconds", side.time},
          {"first_call_microseconds", toJson(side.firstCall)},
          {"workspace_bytes", toJson(side.workspaceBytes)},
          {"error", side.error},
          {"tolerance", side.tolerance}};
}

}  // namespace

double Summary::worst() const { return std::ranges::min(speedups); }

double Summary::geometricMean() const {
  double logs = 0;
  for (const double speedup : speedups)
    logs += std::log(speedup);
  return std::exp(logs / speedups.size());
}

std::vector<Summary> summarize(const Report& report) {
  std::vector<Summary> summaries;
  for (const Result& result : report.results) {
    if (!result.vendor)
      continue;
    const Summary key{result.product, result.variant, result.set};
    auto found = std::ranges::find_if(summaries, [&](const Summary& other) {
      return other.product == key.product && other.variant == key.variant && other.set == key.set;
    });
    if (found == summaries.end())
      found = summaries.insert(found, key);
    found->speedups.push_back(*speedupOf(result));
  }
  return summaries;
}

void writeTable(std::ostream& out, const Report& report) {
  out << report.device << ", copy rate " << fixed(report.copyBytesPerSecond / 1e9, 0)
      << " GB/s. Times in microseconds.\n\n";
  std::vector<Row> rows{{"product", "variant", "matrix", "kernel", "vendor's", "entries", "time",
                         "vendor", "speed-up", "of floor", "plan", "first", "vendor first",
                         "check"}};
  for (const Result& result : report.results) {
    const std::optional<Side>& vendor = result.vendor;
    rows.push_back({result.product, result.variant, result.matrix, result.spargo.kernel,
                    vendor ? vendor->kernel : "-", concat(result.entries),
                    fixed(result.spargo.time, 1), vendor ? fixed(vendor->time, 1) : "-",
                    fixed(speedupOf(result), 2), fixed(100 * floorShareOf(report, result), 0) + "%",
                    fixed(result.planTime, 0), fixed(result.spargo.firstCall, 0),
                    vendor ? fixed(vendor->firstCall, 0) : "-",
                    result.spargo.isWrong() ? "WRONG"
                    : result.isWrong()      ? "VENDOR WRONG"
                                            : "ok"});
  }
  writeAligned(out, rows, 5);

  writeReruns(out, report);

  rows = {{"product", "variant", "matrices", "cases", "geometric mean", "worst"}};
  for (const Summary& summary : summarize(report))
    rows.push_back({summary.product, summary.variant, summary.set, concat(summary.speedups.size()),
                    fixed(summary.geometricMean(), 2), fixed(summary.worst(), 2)});
  if (rows.size() > 1)
    writeAligned(out << "\n", rows, 3);
}

void writeJson(std::ostream& out, const Report& report) {
  Json results = Json::array(), summaries = Json::array();
  for (const Result& result : report.results)
    results.push_back({{"product", result.product},
                       {"variant", result.variant},
                       {"matrix", result.matrix},
                       {"set", result.set},
                       {"entries", result.entries},
                       {"spargo", toJson(result.spargo)},
                       {"vendor", result.vendor ? toJson(*result.vendor) : Json()},
                       {"speedup", toJson(speedupOf(result))},
                       {"floor_share", floorShareOf(report, result)},
                       {"plan_microseconds", toJson(result.planTime)},
                       {"trials", result.trials},
                       {"rerun_microseconds", toJson(result.rerunTime)},
                       {"result_bytes", toJson(result.resultBytes)},
                       {"correct", !result.isWrong()}});
  for (const Summary& summary : summarize(report))
    summaries.push_back({{"product", summary.product},
                         {"variant", summary.variant},
                         {"matrices", summary.set},
                         {"cases", summary.speedups.size()},
                         {"geometric_mean", summary.geometricMean()},
                         {"worst", summary.worst()}});
  const Json all{{"device", report.device},
                 {"copy_bytes_per_second", report.copyBytesPerSecond},
                 {"results", results},
                 {"summaries", summaries}};
  out << all.dump(1, ' ', false, Json::error_handler_t::replace) << "\n";
}

}  // namespace spargo::bench
