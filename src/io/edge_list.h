// A graph as one edge a line, as SNAP, KONECT, NetworkX and spreadsheets save it.
#pragma once

#include "io/file_format.h"
#include "io/line_reader.h"
#include "io/tensor_data.h"

namespace spargo::io {

/// A square matrix with an entry for each line, counted from 0. KONECT's first line changes that:
/// its nodes count from 1, `sym` is mirrored and `bip` need not be square.
TensorData readEdgeList(LineReader& text, const ReadOptions& options);

}  // namespace spargo::io
