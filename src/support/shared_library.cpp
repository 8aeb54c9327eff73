#include "support/shared_library.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>
#include <utility>

#include "support/error.h"

namespace spargo {
namespace {

/// A plain name is first looked for in $SPARGO_LIBRARY_PATH, which the Python package extends.
std::vector<std::string> withOwnFolders(const std::vector<std::string>& candidates) {
  const char* path = std::getenv("SPARGO_LIBRARY_PATH");
  std::vector<std::string> all;
  for (const std::string& name : candidates) {
    std::istringstream folders(path != nullptr && name.find('/') == std::string::npos ? path : "");
    for (std::string folder; std::getline(folders, folder, ':');)
      if (std::string file = concat(folder, "/", name);
          folder.starts_with('/') && access(file.c_str(), F_OK) == 0)
        all.push_back(std::move(file));
    all.push_back(name);
  }
  return all;
}

}  // namespace

SharedLibrary::SharedLibrary(std::string title, const std::vector<std::string>& candidates)
    : title_(std::move(title)) {
  for (const std::string& candidate : withOwnFolders(candidates)) {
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
