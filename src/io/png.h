#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace spargo::io {

/// The bytes of a PNG file, from rows of `width` pixels in which 0 is black.
std::string encodeGreyPng(std::span<const unsigned char> pixels, std::size_t width);

}  // namespace spargo::io
