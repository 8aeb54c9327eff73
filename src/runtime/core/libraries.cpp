#include "runtime/core/libraries.h"

#include "runtime/cpu/dense/blas.h"
#include "runtime/cpu/dense/lapack.h"

#ifdef SPARGO_HAVE_CUDA
#include "runtime/cuda/cusparse_library.h"
#include "runtime/cuda/dense/cublas_library.h"
#include "runtime/cuda/dense/cusolver.h"
#include "runtime/cuda/dense/structured.h"
#include "runtime/cuda/nccl_link.h"
#endif

namespace spargo {
namespace {

LibraryStatus statusOf(const char* name, const SharedLibrary& library, const char* without) {
  return {name, library.isLoaded(),
          library.isLoaded() ? library.status() : concat(library.status(), "; ", without)};
}

}  // namespace

std::vector<LibraryStatus> surveyLibraries() {
  const char* ownGemm = "dense products run on Spargo's own kernel";
  std::vector<LibraryStatus> libraries = {
      statusOf("BLAS", cpu::blasLibrary(), ownGemm),
      statusOf("LAPACK", cpu::lapackLibrary(), "spargo.linalg needs a GPU")};
#ifdef SPARGO_HAVE_CUDA
  libraries.push_back(
      statusOf("cuSPARSE", cuda::cusparseLibrary(), "--kernels vendor is not available"));
  libraries.push_back(statusOf("cuBLAS", cuda::cublasLibrary(), ownGemm));
  libraries.push_back(statusOf("cuSOLVER", cuda::cusolverLibrary(), "spargo.linalg needs the CPU"));
  libraries.push_back(
      statusOf("NCCL", cuda::ncclLibrary(), "ranks talk through the host's memory"));
  libraries.push_back(cuda::cusparseLtStatus());
  if (!libraries.back().found)
    libraries.back().detail += "; 2:4 products run as dense ones";
#endif
  return libraries;
}

}  // namespace spargo
