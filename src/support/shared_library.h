#pragma once

#include <string>
#include <vector>

namespace spargo {

/// A library that is loaded at run time, so that Spargo starts without it. It is never unloaded,
/// as vendor libraries leave threads and exit handlers behind.
class SharedLibrary {
public:
  /// Loads the first of `candidates`, file names or paths, that loads. `title` names it in errors.
  SharedLibrary(std::string title, const std::vector<std::string>& candidates);

  bool isLoaded() const { return handle_ != nullptr; }
  /// The candidate that was loaded, or else why the first one was not.
  const std::string& status() const { return status_; }

  /// A missing library or symbol is ErrorKind::Unavailable.
  template <typename Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

private:
  void* symbol(const char* name) const;

  std::string title_;
  std::string status_;
  void* handle_ = nullptr;
};

}  // namespace spargo

#define SPARGO_QUOTE(name) #name

/// The function `name`, as its header declares it, looked up once in a SharedLibrary:
///   SPARGO_IMPORT(cusparseLibrary(), cusparseSpMV)(handle, ...)
#define SPARGO_IMPORT(library, name)                                                      \
  ([] {                                                                                   \
    static auto* const imported = (library).function<decltype(name)>(SPARGO_QUOTE(name)); \
    return imported;                                                                      \
  }())
