#include "io/npz.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "io/npy.h"
#include "io/numbers.h"
#include "support/format.h"

namespace spargo::io {
namespace {

constexpr std::size_t kMaxMembers = 64;

/// Turns the arrays of one of SciPy's formats into entries.
class SparseArrays {
public:
  SparseArrays(std::map<std::string, TensorData> arrays, Share share)
      : arrays_(std::move(arrays)), share_(share) {}

  TensorData decode(const std::string& format) && {
    TensorData& values = array("data");
    valueShape_ = values.shape;
    result_ = {.shape = indices("shape"),
               .sparse = true,
               .type = values.type,
               .isUnsigned = values.isUnsigned};
    result_.values = std::move(values.values);
    result_.tally = values.tally;
    require(result_.shape.size() <= kMaxRank && !result_.shape.empty() &&
                std::ranges::min(result_.shape) >= 0,
            "the array 'shape' is not a shape");
    if (format == "coo")
      decodeCoo();
    else if (format == "csr" || format == "csc" || format == "bsr")
      decodeCompressed(format);
    else if (format == "dia")
      decodeDiagonals();
    else
      fail(ErrorKind::InvalidInput, "unknown sparse format ", quote(format),
           "; expected one of: csr, csc, coo, bsr, dia");
    return std::move(result_);
  }

private:
  TensorData& array(const std::string& name) {
    const auto found = arrays_.find(name + ".npy");
    require(found != arrays_.end(), "the array '", name, "' is missing");
    return found->second;
  }

  Indices indices(const std::string& name) {
    TensorData data = std::move(array(name));
    require(isInteger(data.type), "the array '", name, "' must hold integers");
    convertValues(data, ElementType::I64);
    const auto numbers = data.valuesAs<std::int64_t>();
    return {numbers.begin(), numbers.end()};
  }

  static void requireBelow(std::int64_t index, std::int64_t size) {
    require(index >= 0 && index < size, "the index ", index, " is outside 0 to ", size - 1);
  }

  void decodeCoo() {
    const std::size_t rank = result_.shape.size();
    const std::size_t count = result_.count();
    if (arrays_.contains("coords.npy")) {
      const Indices all = indices("coords");
      require(valueShape_.size() == 1 && all.size() == rank * valueShape_[0],
              "'coords' and 'data' differ in length");
      for (std::size_t dimension = 0; dimension < rank; ++dimension) {
        const auto first =
            all.begin() + dimension * valueShape_[0] + share_.firstOf(valueShape_[0]);
        result_.coordinates.emplace_back(first, first + count);
      }
    } else {
      require(rank == 2, "'row' and 'col' need a shape of rank 2");
      result_.coordinates.push_back(indices("row"));
      result_.coordinates.push_back(indices("col"));
    }
    for (std::size_t dimension = 0; dimension < rank; ++dimension) {
      require(result_.coordinates[dimension].size() == count,
              "the indices and 'data' differ in length");
      for (const std::int64_t index : result_.coordinates[dimension])
        requireBelow(index, result_.shape[dimension]);
    }
  }

  /// CSR and CSC are BSR with blocks of one entry.
  void decodeCompressed(const std::string& format) {
    const bool isVector = format == "csr" && result_.shape.size() == 1;
    require(isVector || result_.shape.size() == 2, format, " needs a shape of rank 2");
    require(valueShape_.size() == (format == "bsr" ? 3 : 1), "'data' has the wrong rank");
    Indices sizes = {isVector ? 1 : result_.shape[0], result_.shape.back()};
    if (format == "csc")
      std::swap(sizes[0], sizes[1]);
    const std::int64_t height = format == "bsr" ? valueShape_[1] : 1;
    const std::int64_t width = format == "bsr" ? valueShape_[2] : 1;
    require(height > 0 && width > 0 && sizes[0] % height == 0 && sizes[1] % width == 0,
            "the blocks do not tile the matrix");

    const Indices positions = indices("indptr");
    const std::int64_t listed = elementCount(array("indices").shape);
    const Indices blocks = indices("indices");
    const std::int64_t first = share_.firstOf(listed), end = first + std::ssize(blocks);
    require(share_.count == 1 || listed == valueShape_[0], "'indices' and 'data' differ in length");
    require(std::ssize(positions) - 1 == sizes[0] / height && positions[0] == 0 &&
                std::ranges::is_sorted(positions) &&
                positions.back() <= std::min(listed, valueShape_[0]),
            "the array 'indptr' does not fit the shape, 'indices' and 'data'");
    Indices outer;
    Indices inner;
    for (std::int64_t row = 0; row + 1 < std::ssize(positions); ++row) {
      for (std::int64_t block = std::max(positions[row], first) - first;
           block < std::min(positions[row + 1], end) - first; ++block) {
        requireBelow(blocks[block], sizes[1] / width);
        for (std::int64_t within = 0; within < height * width; ++within) {
          outer.push_back(row * height + within / width);
          inner.push_back(blocks[block] * width + within % width);
        }
      }
    }
    result_.values.resize(inner.size() * sizeOf(result_.type));
    if (format == "csc")
      outer.swap(inner);
    if (!isVector)
      result_.coordinates.push_back(std::move(outer));
    result_.coordinates.push_back(std::move(inner));
  }

  /// Zeros on a diagonal are padding, as they are to SciPy.
  void decodeDiagonals() {
    const Indices offsets = indices("offsets");
    require(result_.shape.size() == 2 && valueShape_.size() == 2 &&
                share_.countOf(valueShape_[0]) == std::ssize(offsets),
            "the array 'offsets' does not fit the shape and 'data'");
    const std::vector<std::byte> diagonals = std::exchange(result_.values, {});
    const std::size_t bytes = sizeOf(result_.type);
    result_.coordinates.resize(2);
    for (std::int64_t diagonal = 0; diagonal < std::ssize(offsets); ++diagonal) {
      for (std::int64_t column = 0; column < std::min(valueShape_[1], result_.shape[1]); ++column) {
        const std::byte* value = &diagonals[(diagonal * valueShape_[1] + column) * bytes];
        if (offsets[diagonal] > column || offsets[diagonal] <= column - result_.shape[0] ||
            std::all_of(value, value + bytes, [](std::byte part) { return part == std::byte{0}; }))
          continue;
        result_.coordinates[0].push_back(column - offsets[diagonal]);
        result_.coordinates[1].push_back(column);
        result_.values.insert(result_.values.end(), value, value + bytes);
      }
    }
  }

  std::map<std::string, TensorData> arrays_;
  Share share_;
  Indices valueShape_;
  TensorData result_;
};

/// pydata/sparse names no format.
std::optional<std::string> impliedFormat(std::map<std::string, TensorData>& arrays) {
  if (!arrays.contains("fill_value.npy"))
    return std::nullopt;
  if (arrays.contains("coords.npy"))
    return "coo";
  const auto axes = arrays.find("compressed_axes.npy");
  if (axes == arrays.end() || axes->second.count() != 1)
    return std::nullopt;
  convertValues(axes->second, ElementType::I64);
  return axes->second.valuesAs<std::int64_t>()[0] == 0 ? "csr" : "csc";
}

void requireZeroFill(TensorData fill) {
  require(fill.count() == 1, "the array 'fill_value' must hold one number");
  const std::string text = formatValue(fill.type, fill.values.data(), fill.isUnsigned);
  require(visitType(fill.type, [&]<typename T>() { return isZero(fill.valuesAs<T>()[0]); }),
          "the array's fill_value is ", text, ", but what a sparse tensor does not store is 0; ",
          "subtract that value before saving, or save the dense array");
}

bool isNeededWhole(const std::string& name) {
  return name == "shape.npy" || name == "indptr.npy" || name == "coords.npy" ||
         name == "fill_value.npy" || name == "compressed_axes.npy";
}

}  // namespace

void NpzArrays::add(const std::string& name, Input& contents) {
  require(++members_ <= kMaxMembers, "the archive has more than ", kMaxMembers, " members");
  try {
    if (name == "format.npy")
      format_ = readNpyString(contents);
    else
      bytes_ += std::ssize(
          (arrays_[name] = readNpy(contents, bytes_, isNeededWhole(name) ? Share{} : share_))
              .values);
    contents.drain();
  } catch (const Error& error) {
    throw error.at(quote(name));
  }
}

TensorData NpzArrays::decode() && {
  if (!format_)
    format_ = impliedFormat(arrays_);
  if (format_) {
    if (const auto fill = arrays_.find("fill_value.npy"); fill != arrays_.end())
      requireZeroFill(fill->second);
    return SparseArrays(std::move(arrays_), share_).decode(*format_);
  }
  std::string names;
  for (const auto& [name, array] : arrays_)
    names += (names.empty() ? "" : ", ") + quote(name.substr(0, name.rfind(".npy")));
  require(members_ == 1, "expected a SciPy sparse matrix or a single array, but found ", members_,
          " arrays: ", names);
  return std::move(arrays_.begin()->second);
}

}  // namespace spargo::io
