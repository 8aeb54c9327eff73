#pragma once

#include <cstring>
#include <string>

#include "support/error.h"

namespace spargo::io {

/// The system failed to open, read or write a file, whatever the file holds.
struct FileError : Error {
  FileError(int number, const std::string& message)
      : Error(ErrorKind::InvalidInput, message), number(number) {}

  /// "<file>: cannot <verb> the file: <the system's words>"
  static FileError of(const std::string& file, const char* verb, int number) {
    return {number, concat(file, ": cannot ", verb, " the file: ", std::strerror(number))};
  }

  int number;  ///< As errno.
};

}  // namespace spargo::io
