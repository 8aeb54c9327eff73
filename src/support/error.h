// The one way Spargo reports a failure. C entry points turn it into a status.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace spargo {

enum class ErrorKind {
  InvalidInput,  ///< A bad file, program or argument.
  OutOfRange,    ///< An index outside its dimension.
  Unsupported,   ///< Valid input that Spargo has no way to run.
  Unavailable,   ///< A device or library that is not on this machine.
  OutOfMemory,
  Device,  ///< A failed CUDA or vendor call.
  Internal,
};

class Error : public std::runtime_error {
public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const { return kind_; }

  /// The same error, led by where it happened: "<place>: <message>".
  Error at(const std::string& place) const { return {kind_, place + ": " + what()}; }

private:
  ErrorKind kind_;
};

/// Streams the parts into one string, whatever the locale.
template <typename... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return std::move(text).str();
}

template <typename... Parts>
[[noreturn]] void fail(ErrorKind kind, const Parts&... parts) {
  throw Error(kind, concat(parts...));
}

/// Throws ErrorKind::InvalidInput unless the condition holds.
template <typename... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) [[unlikely]]
    fail(ErrorKind::InvalidInput, parts...);
}

}  // namespace spargo
