#include "arguments.h"

#include <algorithm>
#include <map>
#include <optional>
#include <regex>

#include "io/numbers.h"
#include "runtime/abi/types.h"
#include "runtime/files.h"
#include "runtime/fill.h"

namespace spargo::tool {
namespace {

/// A word that is no file: what to fill a tensor with, and its shape if the word has one.
struct Filling {
  std::string content;
  std::optional<Shape> shape;
};

Shape parseShape(const std::string& text) {
  require(std::regex_match(text, std::regex(R"(([0-9]+|\?)(x([0-9]+|\?))*)")),
          "expected a shape such as 100x32 or ?x32 after the colon, but got '", text, "'");
  Shape shape;
  for (std::size_t start = 0; start < text.size();) {
    const std::string size = text.substr(start, text.find('x', start) - start);
    shape.push_back(size == "?" ? kSpargoAnySize : io::parseNumber<std::int64_t>(size));
    start += size.size() + 1;
  }
  return shape;
}

std::optional<Filling> parseFilling(const std::string& word) {
  static const std::string number = R"([-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf|nan))";
  static const std::regex content("ones|zeros|random|true|false|" + number + "(," + number + ")?",
                                  std::regex::icase);
  constexpr std::size_t kLongest = 400;
  const std::size_t colon = word.find(':');
  Filling filling{word.substr(0, colon)};
  if (word.size() > kLongest || !std::regex_match(filling.content, content))
    return std::nullopt;
  if (colon != std::string::npos)
    filling.shape = parseShape(word.substr(colon + 1));
  return filling;
}

template <typename T>
T parseValue(const std::string& text) {
  const std::size_t comma = text.find(',');
  require(comma == std::string::npos || kIsComplex<T>, "'", text,
          "' is a complex number, or has a decimal comma");
  if constexpr (std::is_integral_v<T>) {
    const std::int64_t value =
        text == "true" ? 1 : (text == "false" ? 0 : io::parseNumber<std::int64_t>(text));
    require(static_cast<T>(value) == value, text, " does not fit in ", kTypeOf<T>);
    return static_cast<T>(value);
  } else {
    return numericCast<T>(Complex<double>{
        io::parseNumber<double>(text.substr(0, comma)),
        comma == std::string::npos ? 0 : io::parseNumber<double>(text.substr(comma + 1))});
  }
}

Tensor fill(const std::string& content, const SpargoType& type, const Shape& shape,
            std::uint64_t seed) {
  const ElementType element = abi::elementOf(type);
  const Format format = abi::formatOf(type);
  if (content == "zeros")
    return zerosTensor(element, shape, format);
  if (content == "random")
    return randomTensor(element, shape, format, seed);
  Tensor tensor = onesTensor(element, shape, format);
  if (content != "ones")
    visitType(element, [&]<typename T>() {
      std::ranges::fill(tensor.values()->write<T>(), parseValue<T>(content));
    });
  return tensor;
}

/// The sizes that the arguments so far have settled.
class KnownSizes {
public:
  void learn(const SpargoSlot& parameter, const Shape& shape) {
    for (std::size_t dimension = 0; dimension < shape.size(); ++dimension)
      if (shape[dimension] != kSpargoAnySize)
        sizes_.emplace(parameter.impliedSizes[dimension], shape[dimension]);
  }

  /// Fills the sizes that `shape` leaves open.
  Shape complete(const SpargoSlot& parameter, Shape shape) const {
    for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
      const std::int64_t implied = parameter.impliedSizes[dimension];
      if (shape[dimension] == kSpargoAnySize && (implied >= 0 || sizes_.contains(implied)))
        shape[dimension] = implied >= 0 ? implied : sizes_.at(implied);
    }
    return shape;
  }

private:
  std::map<std::int64_t, std::int64_t> sizes_;
};

class Binder {
public:
  Binder(const abi::Function& function, const std::vector<std::string>& words, std::uint64_t seed)
      : function_(function),
        words_(words),
        seed_(seed),
        fillings_(words.size()),
        tensors_(words.size()) {}

  std::vector<Tensor> bind() {
    forEachArgument(&Binder::takeWhatIsGiven);
    forEachArgument(&Binder::inferTheRest);
    std::vector<Tensor> tensors;
    tensors.reserve(tensors_.size());
    for (std::optional<Tensor>& tensor : tensors_)
      tensors.push_back(std::move(*tensor));
    return tensors;
  }

private:
  void forEachArgument(void (Binder::*step)(std::size_t, const SpargoSlot&)) {
    for (std::size_t i = 0; i < words_.size(); ++i) {
      const SpargoSlot& parameter = function_.parameters()[i];
      try {
        (this->*step)(i, parameter);
      } catch (const Error& error) {
        throw error.at(concat("argument ", i + 1, " (", abi::describe(parameter.type), ")"));
      }
    }
  }

  void takeWhatIsGiven(std::size_t i, const SpargoSlot& parameter) {
    const SpargoType& type = parameter.type;
    std::optional<Filling>& filling = fillings_[i] = parseFilling(words_[i]);
    if (!filling) {
      tensors_[i] =
          readTensor(words_[i], {abi::elementOf(type), abi::shapeOf(type), abi::formatOf(type)});
    } else {
      filling->shape = filling->shape.value_or(abi::shapeOf(type));
      require(std::ssize(*filling->shape) == type.rank, "expected ", type.rank, " sizes, but '",
              words_[i], "' has ", filling->shape->size());
      if (type.rank == 0)
        tensors_[i] = fill(filling->content, type, {}, seedOf(i));
    }
    sizes_.learn(parameter, tensors_[i] ? tensors_[i]->shape() : *filling->shape);
    if (type.isScalar && abi::elementOf(type) == ElementType::I64)
      sizes_.learn(parameter, {tensors_[i]->values()->read<std::int64_t>().front()});
  }

  void inferTheRest(std::size_t i, const SpargoSlot& parameter) {
    if (tensors_[i])
      return;
    const Filling& filling = *fillings_[i];
    const Shape shape = sizes_.complete(parameter, *filling.shape);
    if (std::ranges::count(shape, kSpargoAnySize) > 0) {
      Shape example = shape;
      std::ranges::replace(example, std::int64_t{kSpargoAnySize}, 32);
      fail(ErrorKind::InvalidInput, "the size of dimension ",
           std::ranges::find(shape, kSpargoAnySize) - shape.begin(),
           " does not follow from the other arguments; give a shape, as in ", filling.content, ":",
           describe(example));
    }
    tensors_[i] = fill(filling.content, parameter.type, shape, seedOf(i));
  }

  /// Two random arguments differ, from each other and from those of the next seed.
  std::uint64_t seedOf(std::size_t argument) const { return seed_ * words_.size() + argument; }

  const abi::Function& function_;
  const std::vector<std::string>& words_;
  std::uint64_t seed_;
  KnownSizes sizes_;
  std::vector<std::optional<Filling>> fillings_;
  std::vector<std::optional<Tensor>> tensors_;
};

}  // namespace

std::vector<Tensor> bindArguments(const abi::Function& function,
                                  const std::vector<std::string>& words, std::uint64_t seed) {
  function.checkArgumentCount(words.size());
  return Binder(function, words, seed).bind();
}

}  // namespace spargo::tool
