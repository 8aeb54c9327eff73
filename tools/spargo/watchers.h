// What `spargo run` shows of a program while it runs, and after.
#pragma once

#include <chrono>
#include <cstdint>
#include <iosfwd>
#include <map>
#include <utility>

#include "runtime/core/context.h"

namespace spargo::tool {

using Clock = std::chrono::steady_clock;

/// The time of each op. It waits for the device between ops, so they no longer overlap.
class Profile {
public:
  explicit Profile(Context& context) : context_(context) {}

  /// Ends the op before. The texts must outlive the profile; nulls start no op.
  void enter(const char* location, const char* operation);
  void print(std::ostream& out) const;

private:
  using Op = std::pair<const char*, const char*>;  ///< Its location and its name.
  struct Row {
    std::int64_t calls = 0;
    Clock::duration time{};
  };

  Context& context_;
  std::map<Op, Row> rows_;
  Row* running_ = nullptr;
  Clock::time_point started_;
};

/// A line of status on standard error, once a run has lasted a second. It needs a terminal there.
class Progress {
public:
  explicit Progress(const Stats& stats);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  static bool hasTerminal();
  void enter(const char* location, const char* operation);

private:
  void erase();

  const Stats& stats_;
  Clock::time_point started_, nextUpdate_;
  bool shown_ = false;
};

}  // namespace spargo::tool
