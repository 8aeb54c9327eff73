// Split tensors from and to files. All ranks call these together.
#pragma once

#include "runtime/distributed/split.h"
#include "runtime/files/files.h"

namespace spargo {

struct SplitTensor {
  FileTensor part;
  int dimension;  ///< -1 if every rank has all of it.
};

/// Unsigned integers stay so if `keepUnsigned`. Without a format, a sparse matrix is CSR.
FileTensor readSplit(Context& context, const std::filesystem::path& path,
                     const TensorRequest& request, std::size_t dimension, OwnSizes& sizes,
                     bool keepUnsigned);

/// Fails now, rather than after the work, unless such a tensor can be written there. Rank 0 alone
/// looks at the path.
void checkSplitOutput(Ranks& ranks, const std::filesystem::path& path, std::size_t rank,
                      bool isSparse, bool isSplit);

/// Rank 0 writes, and holds one other rank's part at a time. No old file is replaced until all new
/// ones are complete.
void writeSplit(Context& context, std::span<const std::filesystem::path> paths,
                std::span<const SplitTensor> tensors);

}  // namespace spargo
