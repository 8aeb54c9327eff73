#include "bench/matrices.h"

#include <algorithm>
#include <filesystem>

#include "bench/generators/generators.h"
#include "runtime/files/files.h"

namespace spargo::bench {

std::span<const std::int32_t> Matrix::positions() const {
  return pattern->levels()[1].positions->read<std::int32_t>();
}

std::span<const std::int32_t> Matrix::coordinates() const {
  return pattern->levels()[1].coordinates->read<std::int32_t>();
}

PatternRef Matrix::freshPattern() const {
  return std::make_shared<Pattern>(pattern->shape(), pattern->format(), pattern->levels(),
                                   pattern->entries());
}

Matrix loadMatrix(const std::string& name) {
  if (PatternRef pattern = generate(name))
    return {name, "generated", std::move(pattern)};
  require(std::filesystem::exists(name), name, " is neither a file nor one of ", kGeneratorNames);
  const std::string fileName = std::filesystem::path(name).filename();
  return {fileName.substr(0, std::min(fileName.rfind(".mtx"), fileName.rfind(".npz"))), "files",
          readTensor(name, {.shape = Shape{-1, -1}, .format = Format::csr()}).pattern()};
}

}  // namespace spargo::bench
