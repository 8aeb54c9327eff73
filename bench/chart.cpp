// The speed-ups as an SVG chart: a row for each product and variant, and in it a line for each set.

#include <algorithm>
#include <array>
#include <cmath>
#include <ostream>

#include "bench/report.h"
#include "support/error.h"

namespace spargo::bench {
namespace {

constexpr double kWidth = 860, kLeft = 230, kRight = 30, kTop = 70, kRowHeight = 52;
constexpr std::array kColours = {"#1b6ca8", "#d9730d", "#2e8b57", "#8a5fbf"};

/// A set is named after a user's folder.
std::string label(double x, double y, const std::string& text, const char* anchor,
                  const char* colour = "#222") {
  std::string escaped;
  for (const char letter : text)
    escaped += letter == '&'   ? "&amp;"
               : letter == '<' ? "&lt;"
               : letter == '>' ? "&gt;"
                               : std::string(1, letter);
  return concat("<text x='", x, "' y='", y, "' text-anchor='", anchor, "' fill='", colour, "'>",
                escaped, "</text>\n");
}

std::string upright(double x, double top, double bottom, const char* colour, int width) {
  return concat("<path d='M", x, " ", top, "V", bottom, "' stroke='", colour, "' stroke-width='",
                width, "'/>\n");
}

/// Adds the name if it is new.
std::size_t placeOf(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0)
    names.push_back(name);
  return std::ranges::find(names, name) - names.begin();
}

}  // namespace

void writeChart(std::ostream& out, const Report& report) {
  const std::vector<Summary> summaries = summarize(report);
  require(!summaries.empty(), "there is no chart without the vendor's times, which need a GPU");
  std::vector<std::string> rows, sets;
  double lowest = 0, highest = 1;
  for (const Summary& summary : summaries) {
    placeOf(rows, summary.product + " " + summary.variant);
    placeOf(sets, summary.set);
    lowest = std::min(lowest, std::floor(std::log2(summary.worst())));
    highest = std::max(highest, std::ceil(std::log2(std::ranges::max(summary.speedups))));
  }
  const double bottom = kTop + kRowHeight * rows.size();
  const auto xOf = [&](double speedup) {
    return kLeft + (kWidth - kLeft - kRight) * (std::log2(speedup) - lowest) / (highest - lowest);
  };

  const std::string size = concat("width='", kWidth, "' height='", bottom + 30, "'");
  out << "<svg xmlns='http://www.w3.org/2000/svg' " << size
      << " font-family='sans-serif' font-size='13'>\n<rect " << size << " fill='white'/>\n"
      << label(kWidth / 2, 22, "Speed-up over the vendor's best on " + report.device, "middle")
      << label(kLeft, 48, "a dot a matrix, a bar the geometric mean:", "start");
  for (std::size_t set = 0; set < sets.size(); ++set)
    out << label(kLeft + 290 + 80.0 * set, 48, sets[set], "start", kColours[set % kColours.size()]);
  for (auto power = static_cast<int>(lowest); power <= highest; ++power)
    out << upright(xOf(std::exp2(power)), kTop, bottom, power == 0 ? "#222" : "#ddd", 1)
        << label(xOf(std::exp2(power)), bottom + 18, concat(std::exp2(power), "x"), "middle");
  for (std::size_t row = 0; row < rows.size(); ++row)
    out << label(kLeft - 14, kTop + kRowHeight * (row + 0.5) + 4, rows[row], "end");
  for (const Summary& summary : summaries) {
    const std::size_t set = placeOf(sets, summary.set);
    const char* colour = kColours[set % kColours.size()];
    const double y = kTop +
                     kRowHeight * (placeOf(rows, summary.product + " " + summary.variant) + 0.5) +
                     20 * (2.0 * set + 1 - sets.size()) / sets.size();
    for (const double speedup : summary.speedups)
      out << concat("<circle cx='", xOf(speedup), "' cy='", y, "' r='4' opacity='0.5' fill='",
                    colour, "'/>\n");
    out << upright(xOf(summary.geometricMean()), y - 6, y + 6, colour, 3);
  }
  out << "</svg>\n";
}

}  // namespace spargo::bench
