#include "support/format_names.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "support/error.h"

namespace spargo {
namespace {

constexpr std::string_view kBlocked = "bsr:";
constexpr std::string_view kPlainNames[] = {"dense", "csr", "csc", "dcsr", "coo", "csf", "2:4"};
constexpr std::int32_t kUsualIndexBytes = 4;

/// 0 unless the text is a positive number.
std::int64_t positiveNumber(std::string_view text) {
  std::int64_t number = 0;
  const char* end = std::to_address(text.end());
  const bool whole = std::from_chars(std::to_address(text.begin()), end, number).ptr == end;
  return whole ? std::max<std::int64_t>(number, 0) : 0;
}

Format compressedFibres(std::int32_t rank, std::int32_t indexBytes) {
  Format format{{}, indexBytes, indexBytes};
  for (std::int32_t dimension = 0; dimension < rank; ++dimension)
    format.levels.push_back({LevelKind::Compressed, dimension});
  return format;
}

std::optional<Format> blockedFormat(std::string_view block, std::int32_t indexBytes) {
  const std::size_t cross = block.find('x');
  const std::int64_t rows = positiveNumber(block.substr(0, cross));
  const std::int64_t columns = cross == block.npos ? 0 : positiveNumber(block.substr(cross + 1));
  if (rows == 0 || columns == 0)
    return std::nullopt;
  // MLIR has no encoding for the others.
  require(rows > 1 && columns > 1, "the blocks of bsr must be 2x2 or larger; use csr for ", block);
  return Format::bsr(rows, columns, indexBytes);
}

std::optional<Format> formatNamed(std::string_view name, std::int32_t rank, std::int32_t bytes) {
  if (name == "dense")
    return Format::dense();
  if (name == "csr")
    return Format::csr(bytes);
  if (name == "csc")
    return Format::csc(bytes);
  if (name == "dcsr")
    return Format::dcsr(bytes);
  if (name == "coo")
    return Format::coo(rank, bytes);
  if (name == "csf")
    return compressedFibres(rank, bytes);
  if (name == "2:4")
    return Format::twoOfFour();
  return name.starts_with(kBlocked) ? blockedFormat(name.substr(kBlocked.size()), bytes)
                                    : std::nullopt;
}

}  // namespace

Format parseFormat(std::string_view name, std::size_t rank) {
  if (name == "dense")
    return Format::dense();
  const std::size_t slash = name.find('/');
  const std::string_view base = name.substr(0, slash);
  const std::int64_t bits =
      slash == name.npos ? 8 * kUsualIndexBytes : positiveNumber(name.substr(slash + 1));
  require(bits == 8 || bits == 16 || bits == 32 || bits == 64, "the format '", name,
          "' must have 8, 16, 32 or 64 bits an index");
  const std::optional<Format> format = formatNamed(base, rank, bits / 8);
  require(format.has_value(), "unknown format '", name,
          "'; choose dense, csr, csc, dcsr, coo, csf, bsr:RxC or 2:4");
  const bool suitsRank = base == "coo" || base == "csf" ? rank > 0 : base == "dense" || rank == 2;
  require(suitsRank, "the format ", base, " cannot hold a tensor of rank ", rank);
  return *format;
}

bool isFormatName(std::string_view text) {
  const std::string_view base = text.substr(0, text.find('/'));
  return base.starts_with(kBlocked) || std::ranges::count(kPlainNames, base) > 0;
}

std::string nameOf(const Format& format) {
  if (format.isDense())
    return "dense";
  if (format == Format::twoOfFour())
    return "2:4";
  const std::int32_t bytes = format.coordinateBytes;
  const std::string width = bytes == kUsualIndexBytes ? "" : "/" + std::to_string(8 * bytes);
  for (const std::string_view name : kPlainNames)
    if (format == formatNamed(name, format.levels.size(), bytes))
      return std::string(name) + width;
  if (format.levels.size() == 4) {
    const std::int64_t rows = format.levels[0].blockSize, columns = format.levels[1].blockSize;
    if (format == Format::bsr(rows, columns, bytes))
      return concat(kBlocked, rows, "x", columns, width);
  }
  return "other";
}

}  // namespace spargo
