// The arguments and results of a run over several ranks. All of them call each method together.
#pragma once

#include "fillings.h"
#include "frontend/program.h"
#include "runtime/abi/function.h"
#include "runtime/distributed/split_files.h"

namespace spargo::tool {

class Distribution {
public:
  Distribution(Context& context, frontend::SplitDimensions splits)
      : context_(context), splits_(std::move(splits)) {}

  bool splitsArgument(std::size_t argument) const { return splits_.parameters[argument] >= 0; }
  Tensor read(std::size_t argument, const std::string& path, const TensorRequest& request);
  Tensor fill(std::size_t argument, const std::string& content, ElementType element,
              const Shape& shape, const Format& format, std::uint64_t seed);
  Shape wholeShapeOfArgument(std::size_t argument, const Tensor& part) const;

  void checkOutputs(const abi::Function& function,
                    std::span<const std::filesystem::path> paths) const;
  void write(std::span<const std::filesystem::path> paths, std::span<const Tensor> results) const;
  bool splitsResult(std::size_t result) const { return splits_.results[result] >= 0; }
  std::string describeResult(std::size_t result, const Tensor& part) const;

private:
  Shape wholeShape(const Tensor& part, int dimension) const;

  Context& context_;
  frontend::SplitDimensions splits_;
  OwnSizes sizes_;
};

}  // namespace spargo::tool
