#include "mpi/transport.h"

#include <mpi.h>

#include <array>
#include <chrono>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int kData = 0, kFailure = 1;

struct World {
  int rank = 0, size = 1;
  /// The first listens for a rank that has failed, so that no wait outlasts it.
  std::vector<MPI_Request> requests;
  std::array<char, 2048> notice{};
  bool hasHeardOfFailure = false;
  std::string error;
};

World& world() {
  static World one;
  return one;
}

const char* errorOf(int status) {
  if (status == MPI_SUCCESS)
    return nullptr;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  world().error = std::string("MPI failed: ") + text.data();
  return world().error.c_str();
}

const char* start(void*, const SpargoMessage* sends, int32_t sendCount,
                  const SpargoMessage* receives, int32_t receiveCount) {
  std::vector<MPI_Request>& requests = world().requests;
  int status = MPI_SUCCESS;
  for (const SpargoMessage* message = receives;
       message != receives + receiveCount && status == MPI_SUCCESS; ++message)
    status = MPI_Irecv(message->data, static_cast<int>(message->bytes), MPI_BYTE, message->peer,
                       kData, MPI_COMM_WORLD, &requests.emplace_back(MPI_REQUEST_NULL));
  for (const SpargoMessage* message = sends; message != sends + sendCount && status == MPI_SUCCESS;
       ++message)
    status = MPI_Isend(message->data, static_cast<int>(message->bytes), MPI_BYTE, message->peer,
                       kData, MPI_COMM_WORLD, &requests.emplace_back(MPI_REQUEST_NULL));
  return errorOf(status);
}

const char* finish(void*) {
  World& all = world();
  for (std::size_t left = all.requests.size() - 1; left > 0 && !all.hasHeardOfFailure; --left) {
    int done = 0;
    if (const char* error = errorOf(MPI_Waitany(static_cast<int>(all.requests.size()),
                                                all.requests.data(), &done, MPI_STATUS_IGNORE)))
      return error;
    all.hasHeardOfFailure = done == 0;
  }
  all.requests.resize(1);
  return all.hasHeardOfFailure ? all.notice.data() : nullptr;
}

}  // namespace

const char* spargoMpiOpen(SpargoTransport* transport) {
  World& all = world();
  int provided = 0;
  if (MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS)
    return "MPI could not be started";
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_rank(MPI_COMM_WORLD, &all.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &all.size);
  *transport = {all.rank, all.size, nullptr, start, finish};
  return errorOf(MPI_Irecv(all.notice.data(), all.notice.size() - 1, MPI_BYTE, MPI_ANY_SOURCE,
                           kFailure, MPI_COMM_WORLD, &all.requests.emplace_back(MPI_REQUEST_NULL)));
}

void spargoMpiClose(const char* failure) {
  World& all = world();
  if (failure == nullptr) {
    MPI_Cancel(all.requests.data());
    MPI_Wait(all.requests.data(), MPI_STATUS_IGNORE);
    MPI_Finalize();
    return;
  }
  all.error =
      ("rank " + std::to_string(all.rank) + " failed: " + failure).substr(0, all.notice.size() - 1);
  for (int peer = 0; peer < all.size && !all.hasHeardOfFailure; ++peer)
    if (peer != all.rank)
      MPI_Isend(all.error.data(), static_cast<int>(all.error.size()), MPI_BYTE, peer, kFailure,
                MPI_COMM_WORLD, &all.requests.emplace_back(MPI_REQUEST_NULL));
  // The launcher kills all ranks once one has exited, so they first get some time to say why.
  using namespace std::chrono_literals;
  MPI_Request& barrier = all.requests.emplace_back(MPI_REQUEST_NULL);
  MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
  const auto end = std::chrono::steady_clock::now() + 5s;
  for (int done = 0; MPI_Test(&barrier, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0 &&
                     std::chrono::steady_clock::now() < end;)
    std::this_thread::sleep_for(1ms);
}
