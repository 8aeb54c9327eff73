#pragma once

#include <filesystem>
#include <optional>

namespace spargo::io {

enum class FileFormat { MatrixMarket, Npy, Npz, Frostt, ExtendedFrostt };

/// By the extension, in any letter case and before a final .gz.
std::optional<FileFormat> formatOfName(const std::filesystem::path& path);

/// The same, or an error that lists the extensions.
FileFormat requireFormatOfName(const std::filesystem::path& path);

}  // namespace spargo::io
