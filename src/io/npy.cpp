#include "io/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "io/numbers.h"

namespace spargo::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMaxHeaderBytes = 1 << 16;
/// In the order of ElementType.
constexpr std::array<std::string_view, 11> kDtypes = {"|b1", "|i1", "<i2", "<i4", "<i8", "<f2",
                                                      "",    "<f4", "<f8", "<c8", "<c16"};

struct NpyHeader {
  std::string dtype;
  bool columnMajor = false;
  Indices shape;
};

/// What follows `key` in the header, which is a Python dictionary.
std::string_view valueOf(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  require(colon != std::string_view::npos, "the .npy header has no '", key, "'");
  return header.substr(std::min(header.find_first_not_of(' ', colon + 1), header.size()));
}

Indices parseShape(std::string_view text) {
  const std::size_t close = text.find(')');
  require(text.starts_with('(') && close != std::string_view::npos,
          "the .npy header's shape is not a tuple");
  text = text.substr(1, close);
  Indices shape;
  // Python 2 put an L after a number.
  constexpr std::string_view kSeparators = " ,L)";
  for (std::size_t begin = text.find_first_not_of(kSeparators); begin != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(kSeparators, begin);
    shape.push_back(parseNumber<std::int64_t>(text.substr(begin, end - begin)));
    require(shape.back() >= 0, "the size ", shape.back(), " is negative");
    require(shape.size() <= kMaxRank, "the rank is past the limit of ", kMaxRank);
    begin = text.find_first_not_of(kSeparators, end);
  }
  return shape;
}

NpyHeader readHeader(Input& input) {
  require(isNpy(input), "not a .npy file: it does not start with NumPy's mark");
  const int version = static_cast<unsigned char>(input.take(8, "the header")[kMagic.size()]);
  require(version >= 1 && version <= 3, "unknown .npy version ", version);
  std::uint32_t length = 0;
  const std::string lengthBytes = input.take(version == 1 ? 2 : 4, "the header");
  std::memcpy(&length, lengthBytes.data(), lengthBytes.size());
  require(length <= kMaxHeaderBytes, "the .npy header claims ", length, " bytes");
  const std::string text = input.take(length, "the header");

  const std::string_view dtype = valueOf(text, "descr");
  require(dtype.starts_with('\'') || dtype.starts_with('"'),
          "the array holds records; save a plain array of numbers");
  const std::string_view order = valueOf(text, "fortran_order");
  require(order.starts_with("True") || order.starts_with("False"),
          "the .npy header's fortran_order is neither True nor False");
  NpyHeader header = {std::string(dtype.substr(1, dtype.find(dtype[0], 1) - 1)),
                      order.starts_with("True"), parseShape(valueOf(text, "shape"))};
  if (header.dtype.find_first_of("<>|=") != 0)
    header.dtype.insert(0, "=");
  return header;
}

/// Memory grows with the bytes that really come, whatever the header claims.
std::vector<std::byte> readElements(Input& input, std::size_t bytes) {
  constexpr std::size_t kStep = 1 << 20;
  std::vector<std::byte> elements;
  reserveLarge(elements, bytes);
  while (elements.size() < bytes) {
    const std::size_t held = elements.size();
    elements.resize(std::min(bytes, held + kStep));
    const std::size_t got = held + input.read(&elements[held], elements.size() - held);
    require(got == elements.size() || !input.atEnd(), "the file is truncated: it has ", got,
            " of the ", bytes, " bytes of data that its header promises");
  }
  return elements;
}

}  // namespace

bool isNpy(Input& input) { return input.peek(kMagic.size()) == kMagic; }

TensorData readNpy(Input& input, std::int64_t heldBytes, Share share) {
  const NpyHeader header = readHeader(input);
  std::string code = header.dtype.substr(1);
  const bool isUnsigned = code.starts_with('u');
  if (isUnsigned)
    code[0] = 'i';
  const auto* known = std::ranges::find_if(
      kDtypes, [&](std::string_view dtype) { return !dtype.empty() && dtype.substr(1) == code; });
  require(known != kDtypes.end(), "the dtype ", quote(header.dtype),
          " is not supported; save booleans, integers, or floats with 16 to 64 bits a part");

  TensorData data = {.shape = header.shape,
                     .type = static_cast<ElementType>(known - kDtypes.begin()),
                     .isUnsigned = isUnsigned};
  const std::size_t bytes = sizeOf(data.type);
  Indices own = data.shape;
  data.tally.isShare = share.count > 1 && !own.empty() && !(header.columnMajor && own.size() > 1);
  if (data.tally.isShare)
    own[0] = share.countOf(own[0]);
  else if (share.index > 0)
    return data;
  const std::int64_t size = requireFitsMemory(own, bytes, "elements") * bytes;
  requireFitsMemory(Indices{size + heldBytes}, 1, "bytes of arrays");
  if (data.tally.isShare && size > 0)
    input.skip(share.firstOf(data.shape[0]) * (size / own[0]));
  data.values = readElements(input, size);
  require((data.tally.isShare && (share.index + 1 < share.count)) || input.atEnd(),
          "more data follows the ", size, " bytes that the header promises");
  if (header.dtype[0] == '>') {
    const std::ptrdiff_t partBytes = isComplex(data.type) ? bytes / 2 : bytes;
    for (auto part = data.values.begin(); part != data.values.end(); part += partBytes)
      std::reverse(part, part + partBytes);
  }
  if (data.type == ElementType::I1)
    for (std::byte& value : data.values)
      value = std::byte{value != std::byte{0}};
  if (header.columnMajor && !data.tally.isShare)
    reorderFromColumnMajor(data);
  return data;
}

std::string readNpyString(Input& input) {
  const NpyHeader header = readHeader(input);
  require(header.dtype.find_first_of("SU") == 1 && header.shape.empty(), "expected one string");
  // Without their zeros, ASCII letters are the same bytes at any width.
  std::string text(input.peek(kMaxHeaderBytes));
  std::erase(text, '\0');
  return text;
}

std::string npyHeader(std::string_view dtype, std::span<const std::int64_t> shape) {
  std::string text = concat("{'descr': '", dtype, "', 'fortran_order': False, 'shape': (");
  for (const std::int64_t size : shape)
    text += concat(size, ",");
  text += "), }";
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kPrefixBytes = kMagic.size() + 4;
  const std::size_t length =
      ceilDiv(kPrefixBytes + text.size() + 1, kAlignment) * kAlignment - kPrefixBytes;
  text.resize(length - 1, ' ');
  return concat(kMagic, '\1', '\0', static_cast<char>(length % 256),
                static_cast<char>(length / 256), text, '\n');
}

std::string npyDtype(ElementType type, bool isUnsigned) {
  std::string dtype(kDtypes.at(static_cast<std::size_t>(type)));
  if (isUnsigned)
    dtype[1] = 'u';
  return dtype;
}

void writeNpy(OutputFile& out, const TensorView& tensor) {
  out.write(npyHeader(npyDtype(tensor.type, tensor.isUnsigned), tensor.shape));
  out.write({reinterpret_cast<const char*>(tensor.values.data()), tensor.values.size()});
}

}  // namespace spargo::io
