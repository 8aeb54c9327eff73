#pragma once

#include "io/entry_reader.h"

namespace spargo::io {

enum class Symmetry { General, Symmetric, Skew, Hermitian };

/// Completes a square matrix from one triangle. A sparse one may store each entry on either side of
/// the diagonal; a dense one has its lower triangle by columns, without the diagonal if it is skew.
void expandSymmetry(Entries& entries, Symmetry symmetry);

}  // namespace spargo::io
