// Tensors from and to files (docs/files.md). All of this happens on the host.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>

#include "io/file_format.h"
#include "io/output_file.h"
#include "io/tensor_data.h"
#include "runtime/core/tensor.h"
#include "runtime/ops/structure/assemble.h"

namespace spargo {

/// What the user says about a text file that does not say so itself. See io::ReadOptions.
struct FileHints {
  io::FileFormat kind = io::FileFormat::Unknown;
  io::Base base = io::Base::Auto;
};

/// What the caller needs from a file. Whatever is unset is as the file has it.
struct TensorRequest {
  /// Floating-point values are rounded to it. Any other loss, such as complex to real or 1.5 to an
  /// integer, is an error.
  std::optional<ElementType> type;
  /// Gives the rank; a negative size stands for any. A matrix of one column or one row serves as a
  /// vector, a vector as one column, and a single element as a scalar.
  std::optional<Shape> shape;
  /// Unset: dense for a dense file, CSR for a sparse matrix and COO for other sparse tensors.
  std::optional<Format> format;
  FileHints hints;
};

/// A tensor, and whether its integers are unsigned, which its storage does not say.
struct FileTensor {
  Tensor tensor;
  bool isUnsigned = false;
};

/// Unsigned integers stay so, unless a type is requested.
FileTensor readFileTensor(const std::filesystem::path& path, const TensorRequest& request = {});
/// Unsigned integers get the next wider signed type, unless a type is requested.
Tensor readTensor(const std::filesystem::path& path, const TensorRequest& request = {});

/// Gives what a file holds the request's rank, and a signed type unless it may `keepUnsigned`.
void adaptData(io::TensorData& data, const TensorRequest& request, bool keepUnsigned);
/// Of a run of a dense tensor's elements, which begins at element `first`.
EntryList nonzerosOf(io::TensorData data, std::int64_t first);

/// Fails now, rather than after the work, if writeTensor could not write to this path.
void checkOutputPath(const std::filesystem::path& path);

void requireDistinct(std::span<const std::filesystem::path> paths);

/// Into a file that is open for this path.
void writeTensorTo(io::OutputFile& out, const std::filesystem::path& path,
                   const FileTensor& tensor);

/// Writes in the format that the extension names. After a failure an old file is as it was.
void writeTensor(const std::filesystem::path& path, const Tensor& tensor, bool isUnsigned = false);
/// One tensor a path. No old file is replaced until all new ones are complete.
void writeTensors(std::span<const std::filesystem::path> paths,
                  std::span<const FileTensor> tensors);
void writeTensors(std::span<const std::filesystem::path> paths, std::span<const Tensor> tensors);
/// For sparse_tensor.out: as writeTensor, but .tns and unknown extensions get extended FROSTT,
/// and the empty name means standard output.
void writeTensorAsMlir(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace spargo
