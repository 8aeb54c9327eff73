#pragma once

#include <string>

#include "support/error.h"

namespace spargo {

/// A matrix is singular or not definite, or its iteration did not converge: NumPy's LinAlgError.
struct MatrixError : Error {
  explicit MatrixError(const std::string& message) : Error(ErrorKind::InvalidInput, message) {}
};

}  // namespace spargo
