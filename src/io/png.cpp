#include "io/png.h"

#include <zlib.h>

#include <new>
#include <vector>

namespace spargo::io {
namespace {

std::string bigEndian(std::size_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16),
          static_cast<char>(number >> 8), static_cast<char>(number)};
}

std::string chunk(const char* type, const std::string& data) {
  const std::string body = type + data;
  return bigEndian(data.size()) + body +
         bigEndian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

}  // namespace

std::string encodeGreyPng(std::span<const unsigned char> pixels, std::size_t width) {
  std::vector<unsigned char> rows;
  for (auto row = pixels.begin(); row != pixels.end(); row += static_cast<std::ptrdiff_t>(width)) {
    rows.push_back(0);  // No filter.
    rows.insert(rows.end(), row, row + static_cast<std::ptrdiff_t>(width));
  }
  uLongf bytes = compressBound(rows.size());
  std::string packed(bytes, '\0');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &bytes, rows.data(), rows.size()) != Z_OK)
    throw std::bad_alloc();
  packed.resize(bytes);
  const std::string eightBitsOfGrey = {8, 0, 0, 0, 0};
  return "\x89PNG\r\n\x1a\n" +
         chunk("IHDR", bigEndian(width) + bigEndian(pixels.size() / width) + eightBitsOfGrey) +
         chunk("IDAT", packed) + chunk("IEND", "");
}

}  // namespace spargo::io
