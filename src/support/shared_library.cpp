#include "support/shared_library.h"

#include <dlfcn.h>

#include <utility>

#include "support/error.h"

namespace spargo {

SharedLibrary::SharedLibrary(std::string title, const std::vector<std::string>& candidates)
    : title_(std::move(title)) {
  for (const std::string& candidate : candidates) {
    handle_ = dlopen(candidate.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_) {
      status_ = candidate;
      return;
    }
    if (status_.empty())
      status_ = dlerror();
  }
}

void* SharedLibrary::symbol(const char* name) const {
  if (!handle_)
    fail(ErrorKind::Unavailable, title_, " was not found: ", status_);
  void* address = dlsym(handle_, name);
  if (!address)
    fail(ErrorKind::Unavailable, title_, " (", status_, ") has no function ", name);
  return address;
}

}  // namespace spargo
