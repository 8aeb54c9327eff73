#include "runtime/cuda/vendor.h"

#include <cstdlib>

namespace spargo::cuda {

std::vector<std::string> toolkitCandidates(const std::string& fileName) {
  std::vector<std::string> candidates = {fileName};
  if (const char* home = std::getenv("CUDA_HOME"))
    candidates.push_back(concat(home, "/lib64/", fileName));
  candidates.push_back("/usr/local/cuda/lib64/" + fileName);
  return candidates;
}

std::optional<cudaDataType> vendorType(ElementType type) {
  switch (type) {
  case ElementType::I8: return CUDA_R_8I;
  case ElementType::I32: return CUDA_R_32I;
  case ElementType::F16: return CUDA_R_16F;
  case ElementType::BF16: return CUDA_R_16BF;
  case ElementType::F32: return CUDA_R_32F;
  case ElementType::F64: return CUDA_R_64F;
  case ElementType::C32: return CUDA_C_32F;
  case ElementType::C64: return CUDA_C_64F;
  default: return std::nullopt;
  }
}

}  // namespace spargo::cuda
