// Lets a test make any allocation, copy, launch or library call fail.
#pragma once

#include <string_view>

namespace spargo::faults {

/// While it lives, it decides which of its thread's steps fail.
class Injector {
public:
  Injector();
  Injector(const Injector&) = delete;
  Injector& operator=(const Injector&) = delete;
  virtual ~Injector();

  virtual bool fails(std::string_view step) noexcept = 0;

private:
  Injector* outer_;
};

/// Whether the step is to fail. For an allocator, which then returns null.
bool strike(std::string_view step) noexcept;

/// Comes before a step, and throws ErrorKind::Device if that is to fail.
void before(std::string_view step);

}  // namespace spargo::faults
