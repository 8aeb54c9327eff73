#include "runtime/files/portrait.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "io/png.h"
#include "runtime/ops/structure/assemble.h"
#include "runtime/ops/structure/convert.h"

namespace spargo {
namespace {

constexpr std::int64_t kMostPixels = 512, kLeastPixels = 32;

std::int64_t scaled(std::int64_t index, std::int64_t from, std::int64_t to) {
  return static_cast<std::int64_t>(__int128_t{index} * to / from);
}

std::string describeRows(std::vector<std::int64_t> rows, std::int64_t rowCount) {
  std::ranges::sort(rows);
  std::vector<std::int64_t> lengths;
  for (std::size_t entry = 0; entry < rows.size(); ++entry) {
    if (entry == 0 || rows[entry] != rows[entry - 1])
      lengths.push_back(0);
    ++lengths.back();
  }
  std::ranges::sort(lengths);
  const std::int64_t empty = rowCount - std::ssize(lengths);
  const auto lengthAt = [&](std::int64_t place) {
    return place < empty ? 0 : lengths[place - empty];
  };
  return concat("row lengths  least ", lengthAt(0), ", median ", lengthAt(rowCount / 2), ", mean ",
                std::fixed, std::setprecision(1), static_cast<double>(rows.size()) / rowCount,
                ", most ", lengthAt(rowCount - 1), empty > 0 ? concat("; ", empty, " empty") : "",
                "\n");
}

}  // namespace

Portrait::Portrait(const Tensor& tensor) {
  require(tensor.rank() > 0, "a single number has no pattern to show");
  Context host(openDevice("cpu"));
  EntryList entries =
      toEntries(tensor.isSparse() ? tensor : convert(host, tensor, Format::coo(tensor.rank(), 8)));
  const std::int64_t count = std::ssize(entries.coordinates[0]);
  double elements = 1;
  for (const std::int64_t size : tensor.shape())
    elements *= static_cast<double>(size);
  facts_ = concat("shape        ", describe(tensor.shape()), "\n",
                  tensor.isSparse() ? "entries      " : "nonzeros     ", count, " (",
                  std::setprecision(3), count > 0 ? 100 * count / elements : 0, "%)\n");

  const std::int64_t rows = tensor.size(0), columns = tensor.rank() > 1 ? tensor.size(1) : 1;
  const std::int64_t longer = std::max<std::int64_t>({rows, columns, 1});
  const auto pixelsFor = [&](std::int64_t size) {
    return std::clamp(std::max(scaled(size, longer, kMostPixels), kLeastPixels), std::int64_t{1},
                      std::max<std::int64_t>(size, 1));
  };
  height_ = pixelsFor(rows);
  width_ = pixelsFor(columns);
  counts_.resize(height_ * width_);
  for (std::int64_t entry = 0; entry < count; ++entry)
    ++counts_[scaled(entries.coordinates[0][entry], rows, height_) * width_ +
              (tensor.rank() > 1 ? scaled(entries.coordinates[1][entry], columns, width_) : 0)];
  if (rows > 0)
    facts_ += describeRows(std::move(entries.coordinates[0]), rows);
}

std::string Portrait::text() const {
  // A character has four rows of two dots, which are bits in this order.
  constexpr int kBits[4][2] = {{0, 3}, {1, 4}, {2, 5}, {6, 7}};
  constexpr std::int64_t kMostDots = 88;
  const std::int64_t step = ceilDiv(std::max(height_, width_), kMostDots);
  const std::int64_t lines = ceilDiv(height_, 4 * step), length = ceilDiv(width_, 2 * step);
  std::vector<unsigned> cells(lines * length);
  for (std::int64_t y = 0; y < height_; ++y)
    for (std::int64_t x = 0; x < width_; ++x)
      if (counts_[y * width_ + x] > 0)
        cells[y / step / 4 * length + x / step / 2] |= 1U << kBits[y / step % 4][x / step % 2];
  std::string edge, body;
  for (std::int64_t x = 0; x < length; ++x)
    edge += "─";
  for (std::int64_t cell = 0; cell < std::ssize(cells); ++cell) {
    // U+2800 and up, in UTF-8.
    const std::string dots = {'\xe2', static_cast<char>(0xa0 | cells[cell] >> 6),
                              static_cast<char>(0x80 | (cells[cell] & 63))};
    body += concat(cell % length == 0 ? "│" : "", dots, cell % length + 1 == length ? "│\n" : "");
  }
  return concat("┌", edge, "┐\n", body, "└", edge, "┘\n");
}

std::string Portrait::image() const {
  constexpr unsigned char kEmpty = 250, kLightest = 170, kFrame = 120;
  const std::int64_t zoom = std::min(kMostPixels / std::max(height_, width_), kLeastPixels);
  const std::int64_t height = height_ * zoom + 2, width = width_ * zoom + 2;
  const double most = std::log(static_cast<double>(std::ranges::max(counts_)));
  std::vector<unsigned char> pixels(height * width, kFrame);
  for (std::int64_t y = 0; y + 2 < height; ++y)
    for (std::int64_t x = 0; x + 2 < width; ++x) {
      const auto count = static_cast<double>(counts_[y / zoom * width_ + x / zoom]);
      pixels[(y + 1) * width + x + 1] =
          count == 0
              ? kEmpty
              : static_cast<unsigned char>(most > 0 ? kLightest * (1 - std::log(count) / most) : 0);
    }
  return io::encodeGreyPng(pixels, width);
}

}  // namespace spargo
