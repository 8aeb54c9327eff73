#include "world.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "mpi/transport.h"
#include "support/shared_library.h"

namespace spargo::tool {
namespace {

decltype(&spargoMpiClose) closeMpi = nullptr;

std::string plugInPath() {
  Dl_info runtime{};
  dladdr(reinterpret_cast<void*>(&spargoDeviceOfRank), &runtime);
  return std::filesystem::path(runtime.dli_fname).replace_filename("libspargo_mpi.so");
}

/// Under another MPI's launcher, each process would take itself for the only one.
void requireMatchingLauncher(int size) {
  for (const char* name :
       {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", "WORLD_SIZE"})
    if (const char* started = std::getenv(name);
        started != nullptr && size == 1 && std::strtol(started, nullptr, 10) > 1)
      fail(ErrorKind::Unavailable, "the launcher has started ", started, " processes (", name,
           "), but MPI sees only one; use the mpiexec of the MPI that Spargo was built with");
}

}  // namespace

std::shared_ptr<Ranks> joinWorld() {
  const SharedLibrary plugIn("MPI, with which Spargo must be built for --distributed,",
                             {plugInPath()});
  SpargoTransport transport{};
  if (const char* error = plugIn.function<decltype(spargoMpiOpen)>("spargoMpiOpen")(&transport))
    fail(ErrorKind::Unavailable, error);
  closeMpi = plugIn.function<decltype(spargoMpiClose)>("spargoMpiClose");
  requireMatchingLauncher(transport.size);
  return std::make_shared<Ranks>(transport);
}

void leaveWorld(const char* failure) {
  if (closeMpi != nullptr)
    std::exchange(closeMpi, nullptr)(failure);
}

}  // namespace spargo::tool
