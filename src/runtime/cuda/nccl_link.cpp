#include "runtime/cuda/nccl_link.h"

#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/handles.h"
#include "runtime/cuda/vendor.h"

// The toolkit has no nccl.h. These have stood since NCCL 2.7.
extern "C" {
struct ncclComm;
int ncclGetUniqueId(spargo::LinkKernels::Ticket* ticket);
int ncclCommInitRank(ncclComm** communicator, int size, spargo::LinkKernels::Ticket ticket,
                     int rank);
int ncclCommAbort(ncclComm* communicator);
int ncclGroupStart();
int ncclGroupEnd();
int ncclSend(const void* from, std::size_t count, int type, int peer, ncclComm*, cudaStream_t);
int ncclRecv(void* to, std::size_t count, int type, int peer, ncclComm*, cudaStream_t);
int ncclAllReduce(const void* from, void* to, std::size_t count, int type, int fold, ncclComm*,
                  cudaStream_t);
const char* ncclGetErrorString(int status);
}

#define SPARGO_NCCL(function, ...) \
  checkNccl(SPARGO_IMPORT(ncclLibrary(), function)(__VA_ARGS__), #function)

namespace spargo::cuda {
namespace {

constexpr int kBytes = 0, kInt32 = 2, kInt64 = 4, kFloat32 = 7, kFloat64 = 8, kSum = 0;

void checkNccl(int status, std::string_view call) {
  if (status != 0)
    fail(ErrorKind::Device, call,
         " failed: ", SPARGO_IMPORT(ncclLibrary(), ncclGetErrorString)(status));
}

int ncclTypeOf(ElementType type) {
  using enum ElementType;
  return type == F64 ? kFloat64 : type == F32 ? kFloat32 : type == I64 ? kInt64 : kInt32;
}

/// Unlike destroying it, this does not wait for ranks that may have died.
struct Abort {
  void operator()(ncclComm* communicator) const noexcept {
    if (!isForkedChild())
      SPARGO_IMPORT(ncclLibrary(), ncclCommAbort)(communicator);
  }
};

template <typename Work>
void asGroup(const Work& work) {
  SPARGO_NCCL(ncclGroupStart);
  try {
    work();
  } catch (...) {
    SPARGO_IMPORT(ncclLibrary(), ncclGroupEnd)();
    throw;
  }
  SPARGO_NCCL(ncclGroupEnd);
}

class NcclLink : public Link {
public:
  NcclLink(const LinkKernels::Ticket& ticket, int rank, int size) {
    ncclComm* made = nullptr;
    SPARGO_NCCL(ncclCommInitRank, &made, size, ticket, rank);
    communicator_.reset(made);
  }

  void start(Context& context, DevicePtr from, std::span<const Portion> sends, DevicePtr to,
             std::span<const Portion> receives) override {
    order(streamOf(context), stream_.get());
    asGroup([&] {
      for (const Portion& portion : sends)
        SPARGO_NCCL(ncclSend, address<void>(from.offsetBy(portion.offset)), portion.bytes, kBytes,
                    portion.peer, communicator_.get(), stream_.get());
      for (const Portion& portion : receives)
        SPARGO_NCCL(ncclRecv, address<void>(to.offsetBy(portion.offset)), portion.bytes, kBytes,
                    portion.peer, communicator_.get(), stream_.get());
    });
  }

  void finish(Context& context) override { order(stream_.get(), streamOf(context)); }

  void add(Context& context, std::span<const Addends> arrays) override {
    cudaStream_t stream = streamOf(context);
    asGroup([&] {
      for (const Addends& array : arrays)
        SPARGO_NCCL(ncclAllReduce, address<void>(array.from), address<void>(array.to), array.count,
                    ncclTypeOf(array.type), kSum, communicator_.get(), stream);
    });
  }

private:
  void order(cudaStream_t earlier, cudaStream_t later) {
    SPARGO_CUDA(cudaEventRecord, event_.get(), earlier);
    SPARGO_CUDA(cudaStreamWaitEvent, later, event_.get(), 0);
  }

  OwnedStream stream_ = createStream();
  OwnedEvent event_ = createEvent();
  std::unique_ptr<ncclComm, Abort> communicator_;
};

class NcclKernels : public LinkKernels {
public:
  std::string cardOf(Context& context) override {
    const cudaUUID_t& card = deviceOf(context).properties().uuid;
    return ncclLibrary().isLoaded() ? std::string(card.bytes, sizeof(card.bytes)) : "";
  }

  Ticket newTicket() override {
    Ticket ticket{};
    SPARGO_NCCL(ncclGetUniqueId, &ticket);
    return ticket;
  }

  std::unique_ptr<Link> connect(Context& context, const Ticket& ticket, int rank,
                                int size) override {
    context.device().activate();
    return std::make_unique<NcclLink>(ticket, rank, size);
  }
};

}  // namespace

const SharedLibrary& ncclLibrary() {
  static const SharedLibrary library("NCCL", toolkitCandidates("libnccl.so.2"));
  return library;
}

LinkKernels& linkKernels() {
  static NcclKernels kernels;
  return kernels;
}

}  // namespace spargo::cuda
