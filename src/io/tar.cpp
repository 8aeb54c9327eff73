#include "io/tar.h"

#include <charconv>

#include "support/error.h"

namespace spargo::io {
namespace {

constexpr std::size_t kBlockBytes = 512;
constexpr std::size_t kMarkOffset = 257;
constexpr std::size_t kMaxPathBytes = 1 << 16;

std::string untilZero(std::string_view field) {
  return std::string(field.substr(0, field.find('\0')));
}

/// Octal text, or from 8 GiB on a big-endian number after a marker byte.
std::uint64_t parseSize(std::string_view field) {
  std::uint64_t size = 0;
  if (field[0] == '\x80') {
    for (const unsigned char byte : field.substr(1))
      size = size << 8 | byte;
    return size;
  }
  field.remove_prefix(std::min(field.find_first_not_of(' '), field.size()));
  require(std::from_chars(field.begin(), field.end(), size, 8).ec == std::errc(),
          "the tar archive is damaged: a member has no size");
  return size;
}

}  // namespace

bool isTar(Input& input) {
  const std::string_view header = input.peek(kBlockBytes);
  return header.size() == kBlockBytes && header.substr(kMarkOffset).starts_with("ustar") &&
         header.find('\0') != std::string_view::npos;
}

void readTar(Input& input, FunctionRef<void(const std::string&, Input&)> visit) {
  std::string longPath;
  while (isTar(input)) {
    const std::string header = input.take(kBlockBytes, "a member's header");
    const std::uint64_t size = parseSize(std::string_view(header).substr(124, 12));
    const char kind = header[156];
    const std::unique_ptr<Input> contents = openPart(input, size);
    if (kind == 'L') {
      longPath = untilZero(contents->peek(kMaxPathBytes));
    } else if (kind == '0' || kind == '\0') {
      visit(longPath.empty() ? untilZero(header.substr(0, 100)) : longPath, *contents);
      longPath.clear();
    }
    contents->drain();
    input.take((kBlockBytes - size % kBlockBytes) % kBlockBytes, "a member");
  }
  require(input.take(kBlockBytes, "the archive") == std::string(kBlockBytes, '\0'),
          "the tar archive is damaged");
  input.drain();
}

}  // namespace spargo::io
