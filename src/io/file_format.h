// The kinds of file, and what a user can say about one.
#pragma once

#include <array>
#include <filesystem>
#include <optional>

#include "support/choices.h"
#include "support/element_type.h"

namespace spargo::io {

/// Those up to Boeing are the kinds of text that a user can name.
enum class FileFormat {
  Unknown,
  MatrixMarket,
  Frostt,
  Edges,
  UnweightedEdges,
  Boeing,
  Npy,
  Npz,
  ExtendedFrostt
};

/// What indices count from. With Each, a dimension counts from 0 if it holds a 0.
enum class Base { Auto, Zero, One, Each };

/// One of several readers of a file, which together get each entry once. Reader 0 gets all of a
/// file that cannot be shared.
struct Share {
  int index = 0, count = 1;
  /// Whether to look at the others' text too, without which errors name the wrong line.
  bool countsLines = false;

  std::int64_t firstOf(std::int64_t items) const { return firstOf(items, index); }
  std::int64_t countOf(std::int64_t items) const {
    return firstOf(items, index + 1) - firstOf(items);
  }

private:
  std::int64_t firstOf(std::int64_t items, int reader) const {
    return items / count * reader + items % count * reader / count;
  }
};

struct ReadOptions {
  /// Unset, values have the file's type.
  std::optional<ElementType> type;
  /// Overrides the extension, but not a banner or the mark of a binary file.
  FileFormat kind = FileFormat::Unknown;
  /// For FROSTT and edge lists, unless the file states its own.
  Base base = Base::Auto;
  Share share;
};

/// In lower case, and before one of compression: ".mtx" for "A.MTX.gz".
std::string extensionOf(const std::filesystem::path& path);

FileFormat formatOfName(const std::filesystem::path& path);

/// The same, but Unknown for a format that is only read.
FileFormat writtenFormatOfName(const std::filesystem::path& path);
/// The same, or an error that lists the extensions.
FileFormat requireWrittenFormatOfName(const std::filesystem::path& path);

}  // namespace spargo::io

namespace spargo {

template <>
inline constexpr std::array kWordsFor<io::FileFormat> = {
    "auto", "matrix-market", "frostt", "edges", "unweighted-edges", "rutherford-boeing"};
template <>
inline constexpr std::array kWordsFor<io::Base> = {"auto", "0", "1", "each"};

}  // namespace spargo
