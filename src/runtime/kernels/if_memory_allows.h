#pragma once

#include "support/error.h"

namespace spargo {

/// For what only makes a product faster: if memory runs out, the product goes on without.
template <typename Work>
void ifMemoryAllows(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::OutOfMemory)
      throw;
  }
}

}  // namespace spargo
