#include "watchers.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

#include "support/error.h"

namespace spargo::tool {
namespace {

using namespace std::chrono_literals;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr const char* kSaveCursor = "\0337";
constexpr const char* kRestoreCursor = "\0338";
constexpr const char* kEraseRestOfLine = "\033[K";

std::size_t terminalColumns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void Profile::enter(const char* location, const char* operation) {
  context_.queue().synchronize();
  if (running_) {
    ++running_->calls;
    running_->time += Clock::now() - started_;
  }
  running_ = location ? &rows_[{location, operation}] : nullptr;
  started_ = Clock::now();
}

void Profile::print(std::ostream& out) const {
  std::vector<std::pair<Op, Row>> sorted(rows_.begin(), rows_.end());
  std::ranges::sort(sorted, std::greater(), [](const auto& row) { return row.second.time; });
  Milliseconds total{};
  for (const auto& row : sorted)
    total += row.second.time;

  out << "        ms  share      calls  op                      location\n" << std::fixed;
  for (const auto& [op, row] : sorted)
    out << std::right << std::setprecision(3) << std::setw(10) << Milliseconds(row.time).count()
        << std::setprecision(1) << std::setw(6) << 100 * (row.time / total) << '%' << std::setw(11)
        << row.calls << "  " << std::left << std::setw(22) << op.second << "  " << op.first << '\n';
}

Progress::Progress(const Stats& stats)
    : stats_(stats), started_(Clock::now()), nextUpdate_(started_ + 1s) {
  // The program's own output then waits for the next update, which takes the status out of its way.
  static char buffer[1 << 16];
  std::fflush(stdout);
  std::setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
}

Progress::~Progress() { erase(); }

bool Progress::hasTerminal() { return isatty(STDERR_FILENO) != 0; }

void Progress::enter(const char* location, const char* operation) {
  const Clock::time_point now = Clock::now();
  if (now < nextUpdate_)
    return;
  nextUpdate_ = now + 200ms;
  erase();
  const std::string status =
      concat("spargo: ", (now - started_) / 1s, " s, ", stats_.launches.load(), " kernels, ",
             operation, " at ", location);
  std::cerr << kSaveCursor + status.substr(0, terminalColumns() - 1) + kRestoreCursor;
  shown_ = true;
}

void Progress::erase() {
  if (std::exchange(shown_, false))
    std::fputs(kEraseRestOfLine, stderr);
  std::fflush(stdout);
}

}  // namespace spargo::tool
