#include "runtime/core/faults.h"

#include <utility>

#include "support/error.h"

namespace spargo::faults {
namespace {

thread_local Injector* current = nullptr;

}  // namespace

Injector::Injector() : outer_(std::exchange(current, this)) {}

Injector::~Injector() { current = outer_; }

bool strike(std::string_view step) noexcept { return current != nullptr && current->fails(step); }

void before(std::string_view step) {
  if (strike(step)) [[unlikely]]
    fail(ErrorKind::Device, step, " failed: an injected fault");
}

}  // namespace spargo::faults
