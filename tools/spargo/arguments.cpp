#include "arguments.h"

#include <algorithm>
#include <map>
#include <optional>

#include "fillings.h"
#include "runtime/files/files.h"
#include "support/abi_types.h"

namespace spargo::tool {
namespace {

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
  Binder(const abi::Function& function, const std::vector<std::string>& words, std::uint64_t seed,
         FileHints hints, Distribution* distribution)
      : function_(function),
        words_(words),
        seed_(seed),
        hints_(hints),
        distribution_(distribution),
        fillings_(words.size()),
        tensors_(words.size()) {}

  std::vector<Tensor> bind() {
    forEachArgument(&Binder::takeSplitMatrix);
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

  bool isSplit(std::size_t i) const {
    return distribution_ != nullptr && distribution_->splitsArgument(i);
  }

  /// Before the others, which are split as its entries suggest.
  void takeSplitMatrix(std::size_t i, const SpargoSlot& parameter) {
    if (isSplit(i) && !abi::formatOf(parameter.type).isDense())
      takeWhatIsGiven(i, parameter);
  }

  void takeWhatIsGiven(std::size_t i, const SpargoSlot& parameter) {
    if (tensors_[i])
      return;
    const SpargoType& type = parameter.type;
    std::optional<Filling>& filling = fillings_[i] = parseFilling(words_[i]);
    if (!filling) {
      const TensorRequest request{abi::elementOf(type), abi::shapeOf(type), abi::formatOf(type),
                                  hints_};
      tensors_[i] =
          isSplit(i) ? distribution_->read(i, words_[i], request) : readTensor(words_[i], request);
    } else {
      filling->shape = filling->shape.value_or(abi::shapeOf(type));
      require(std::ssize(*filling->shape) == type.rank, "expected ", type.rank, " sizes, but '",
              words_[i], "' has ", filling->shape->size());
      if (type.rank == 0)
        tensors_[i] = fill(filling->content, abi::elementOf(type), {}, {}, seedOf(i));
    }
    sizes_.learn(parameter, !tensors_[i] ? *filling->shape
                            : isSplit(i) ? distribution_->wholeShapeOfArgument(i, *tensors_[i])
                                         : tensors_[i]->shape());
    if (type.isScalar && abi::elementOf(type) == ElementType::I64)
      sizes_.learn(parameter, {tensors_[i]->values()->read<std::int64_t>().front()});
  }

  void inferTheRest(std::size_t i, const SpargoSlot& parameter) {
    if (tensors_[i])
      return;
    const Filling& filling = *fillings_[i];
    const Shape shape = sizes_.complete(parameter, *filling.shape);
    const ElementType element = abi::elementOf(parameter.type);
    const Format format = abi::formatOf(parameter.type);
    tensors_[i] = isSplit(i)
                      ? distribution_->fill(i, filling.content, element, shape, format, seedOf(i))
                      : fill(filling.content, element, shape, format, seedOf(i));
  }

  /// Two random arguments differ, from each other and from those of the next seed.
  std::uint64_t seedOf(std::size_t argument) const { return seed_ * words_.size() + argument; }

  const abi::Function& function_;
  const std::vector<std::string>& words_;
  std::uint64_t seed_;
  FileHints hints_;
  Distribution* distribution_;
  KnownSizes sizes_;
  std::vector<std::optional<Filling>> fillings_;
  std::vector<std::optional<Tensor>> tensors_;
};

}  // namespace

std::vector<Tensor> bindArguments(const abi::Function& function,
                                  const std::vector<std::string>& words, std::uint64_t seed,
                                  FileHints hints, Distribution* distribution) {
  function.checkArgumentCount(words.size());
  return Binder(function, words, seed, hints, distribution).bind();
}

}  // namespace spargo::tool
