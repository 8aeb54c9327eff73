#include "testing/format_samples.h"

#include <gtest/gtest.h>

#include <cstring>
#include <random>

#include "runtime/ops/structure/assemble.h"

namespace spargo::testing {
namespace {

using enum LevelKind;
using enum LevelPart;

Level loosely(Level level) {
  level.ordered = false;
  return level;
}

Level repeating(Level level) {
  level.unique = false;
  return level;
}

Format withWidths(Format format, std::int32_t positionBytes, std::int32_t coordinateBytes) {
  format.positionBytes = positionBytes;
  format.coordinateBytes = coordinateBytes;
  return format;
}

std::int64_t indexAt(const BufferRef& buffer, std::int32_t bytes, std::int64_t i) {
  std::int64_t index = 0;
  EXPECT_LE((i + 1) * bytes, buffer->bytes());
  std::memcpy(&index, static_cast<const char*>(buffer->host(Access::Read)) + i * bytes, bytes);
  return index;
}

class Reader {
public:
  explicit Reader(const Tensor& tensor)
      : tensor_(tensor), sizes_(tensor.format().levelSizes(tensor.shape())) {
    visitType(tensor.type(), [&]<typename T>() {
      for (const T value : tensor.values()->read<T>()) {
        const auto wide = numericCast<Complex<double>>(value);
        values_.emplace_back(wide.re, wide.im);
      }
    });
  }

  Elements read() {
    if (!tensor_.isSparse())
      return {tensor_.shape(), values_};
    result_ = {tensor_.shape(), std::vector<std::complex<double>>(elementCount(tensor_.shape()))};
    visit(0, 0, 0);
    return result_;
  }

private:
  void visit(std::size_t depth, std::int64_t parent, std::int64_t element) {
    const Format& format = tensor_.format();
    if (depth == format.levels.size()) {
      result_.items.at(element) += values_.at(parent);
      return;
    }
    const Level& level = format.levels[depth];
    const LevelStorage& arrays = tensor_.pattern()->levels()[depth];
    const std::int64_t fixed = level.kind == Dense ? sizes_[depth] : std::max(level.stored, 1);
    std::int64_t begin = parent * fixed, end = begin + fixed;
    if (level.kind == Compressed || level.kind == LooseCompressed) {
      const std::int64_t first = level.kind == Compressed ? parent : 2 * parent;
      begin = indexAt(arrays.positions, format.positionBytes, first);
      end = indexAt(arrays.positions, format.positionBytes, first + 1);
    }
    const Shape& shape = tensor_.shape();
    const std::int64_t stride = elementCount({shape.begin() + level.dimension + 1, shape.end()}) *
                                (level.part == Block ? level.blockSize : 1);
    for (std::int64_t place = begin, before = -1; place < end; ++place) {
      const std::int64_t coordinate =
          level.kind == Dense ? place - begin
                              : indexAt(arrays.coordinates, format.coordinateBytes, place);
      if (level.ordered && coordinate < before + level.unique)
        ADD_FAILURE() << "level " << depth << " has " << coordinate << " after " << before;
      before = coordinate;
      visit(depth + 1, place, element + coordinate * stride);
    }
  }

  const Tensor& tensor_;
  Shape sizes_;
  std::vector<std::complex<double>> values_;
  Elements result_;
};

}  // namespace

const std::vector<NamedFormat>& matrixFormats() {
  Format interleaved = Format::coo(2, 8);
  interleaved.levels[1].interleaved = true;
  const Level blockRow{Dense, 0, Block, 3}, inRow{Dense, 0, InBlock, 3};
  const Level blockColumn{Compressed, 1, Block, 2}, inColumn{Dense, 1, InBlock, 2};
  static const std::vector<NamedFormat> formats = {
      {"CSR", Format::csr()},
      {"CSR, 64 bits", Format::csr(8)},
      {"CSR, mixed widths", withWidths(Format::csr(), 2, 1)},
      {"CSC", Format::csc()},
      {"CSC, mixed widths", withWidths(Format::csc(), 8, 2)},
      {"COO", Format::coo()},
      {"COO, interleaved", interleaved},
      {"COO, unordered and repeating",
       {{loosely(repeating({Compressed, 1})), loosely(repeating({Singleton, 0}))}, 4, 4}},
      {"DCSR", Format::dcsr()},
      {"BSR", Format::bsr(2, 3)},
      {"BSR, column-major blocks", {{blockRow, blockColumn, inColumn, inRow}, 4, 8}},
      {"BSC", {{{Dense, 1, Block, 2}, {Compressed, 0, Block, 3}, inRow, inColumn}, 2, 4}},
      {"loose", {{{Dense, 0}, {LooseCompressed, 1}}, 4, 4}},
      {"unordered rows", {{{Dense, 0}, loosely({Compressed, 1})}, 4, 4}},
      {"dense rows", {{{Compressed, 0}, {Dense, 1}}, 4, 4}},
      {"column-major", {{{Dense, 1}, {Dense, 0}}}},
  };
  return formats;
}

const std::vector<NamedFormat>& rank3Formats() {
  static const std::vector<NamedFormat> formats = {
      {"CSF", {{{Compressed, 0}, {Compressed, 1}, {Compressed, 2}}, 4, 4}},
      {"CSF, permuted", {{{Compressed, 2}, {Compressed, 0}, {Compressed, 1}}, 8, 1}},
      {"COO", Format::coo(3)},
      {"batched CSR", {{{Dense, 0}, {Dense, 1}, {Compressed, 2}}, 2, 2}},
      {"batched COO", {{{Dense, 0}, repeating({LooseCompressed, 1}), {Singleton, 2}}, 4, 4}},
      {"blocked",
       {{{Dense, 1}, {Compressed, 2, Block, 2}, {Compressed, 0}, {Dense, 2, InBlock, 2}}}},
  };
  return formats;
}

Elements Elements::transposed() const {
  Elements result{{shape[1], shape[0]}, items};
  for (std::int64_t i = 0; i < shape[0]; ++i) {
    for (std::int64_t j = 0; j < shape[1]; ++j)
      result.at(j, i) = at(i, j);
  }
  return result;
}

std::ostream& operator<<(std::ostream& out, const Elements& elements) {
  return out << describe(elements.shape) << " " << ::testing::PrintToString(elements.items);
}

Elements randomElements(Shape shape, double fill, unsigned seed, bool complex) {
  std::mt19937 random(seed);
  const auto part = [&] { return (random() % 2 == 0 ? 1.0 : -1.0) * (1 + random() % 3); };
  std::vector<std::complex<double>> items(elementCount(shape));
  for (std::complex<double>& item : items) {
    if (random() % 1000 < fill * 1000)
      item = {part(), complex ? part() : 0};
  }
  return {std::move(shape), std::move(items)};
}

Elements twoOfEachFour(Elements matrix, unsigned seed) {
  std::mt19937 random(seed);
  for (std::int64_t i = 0; i < matrix.shape[0]; ++i) {
    for (std::int64_t group = 0; group < matrix.shape[1]; group += 4) {
      const std::int64_t first = group + random() % 4, second = group + random() % 4;
      for (std::int64_t j = group; j < std::min(group + 4, matrix.shape[1]); ++j) {
        if (j != first && j != second)
          matrix.at(i, j) = 0;
      }
    }
  }
  return matrix;
}

Elements multiplyAdd(std::complex<double> alpha, const Elements& a, const Elements& b,
                     std::complex<double> beta, Elements c) {
  const std::int64_t depth = a.shape[1], columns = b.shape[1];
  for (std::complex<double>& item : c.items)
    item *= beta;
  for (std::int64_t i = 0; i < a.shape[0]; ++i) {
    for (std::int64_t p = 0; p < depth; ++p) {
      const std::complex<double> factor = alpha * a.at(i, p);
      for (std::int64_t j = 0; factor != 0.0 && j < columns; ++j)
        c.items[i * columns + j] += factor * b.items[p * columns + j];
    }
  }
  return c;
}

Elements roundedTo(ElementType type, Elements elements) {
  visitType(type, [&]<typename T>() {
    for (std::complex<double>& item : elements.items) {
      const T stored = isInteger(type) ? numericCast<T>(static_cast<std::int64_t>(item.real()))
                                       : numericCast<T>(Complex<double>{item.real(), item.imag()});
      const auto wide = numericCast<Complex<double>>(stored);
      item = {wide.re, wide.im};
    }
  });
  return elements;
}

Tensor tensorOf(const Elements& elements, ElementType type, const Format& format) {
  const Shape& shape = elements.shape;
  EntryList list{shape, std::vector<std::vector<std::int64_t>>(shape.size()), type};
  std::vector<Complex<double>> nonzeros;
  for (std::size_t element = 0; element < elements.items.size(); ++element) {
    const std::complex<double> item = elements.items[element];
    if (item == 0.0)
      continue;
    nonzeros.push_back({item.real(), item.imag()});
    std::int64_t rest = element;
    for (std::size_t d = shape.size(); d-- > 0; rest /= shape[d])
      list.coordinates[d].push_back(rest % shape[d]);
  }
  list.values = Buffer::create(nonzeros.size() * sizeOf(type));
  visitType(type, [&]<typename T>() {
    std::ranges::transform(nonzeros, list.values->write<T>().begin(),
                           numericCast<T, Complex<double>>);
  });
  return fromEntries(list, format);
}

Elements elementsOf(const Tensor& tensor) { return Reader(tensor).read(); }

}  // namespace spargo::testing
