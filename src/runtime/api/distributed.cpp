// spargo/distributed.h.

#include "runtime/api/handles.h"
#include "runtime/distributed/halo.h"
#include "runtime/distributed/split_files.h"

using namespace spargo;
using namespace spargo::api;

namespace {

OwnSizes sizesOf(const SpargoSplit* known, std::int32_t count) {
  OwnSizes sizes;
  for (std::int32_t i = 0; i < count; ++i)
    sizes[given(known, "known")[i].whole] = known[i].own;
  return sizes;
}

}  // namespace

SpargoStatus spargoDeviceOfRank(const SpargoTransport* transport, const char* wanted,
                                const char** device) {
  return guarded([&] {
    thread_local std::string name;
    name = Ranks(*given(transport, "transport")).claimResources(given(wanted, "wanted"));
    *given(device, "device") = name.c_str();
  });
}

SpargoStatus spargoContextJoin(SpargoContext* context, const SpargoTransport* transport) {
  return guarded([&] {
    Context& entered = enter(context);
    auto ranks = std::make_shared<Ranks>(*given(transport, "transport"));
    ranks->connect(entered);
    entered.options().ranks = std::move(ranks);
  });
}

SpargoStatus spargoContextTraffic(const SpargoContext* context, SpargoTraffic* traffic) {
  return guarded(
      [&] { *given(traffic, "traffic") = ranksOf(given(context, "context")->context).traffic; });
}

SpargoStatus spargoTensorReadSplit(SpargoContext* context, const char* path, const char* kind,
                                   const char* base, const SpargoSplit* known, int32_t knownCount,
                                   SpargoTensor** result) {
  return guarded([&] {
    given(result, "result");
    const FileHints hints = {parseChoice<io::FileFormat>("kind", given(kind, "kind")),
                             parseChoice<io::Base>("base", given(base, "base"))};
    OwnSizes sizes = sizesOf(known, knownCount);
    FileTensor read = readSplit(enter(context), given(path, "path"), {.hints = hints}, 0, sizes,
                                /*keepUnsigned=*/true);
    *result = new SpargoTensor(std::move(read.tensor), read.isUnsigned);
  });
}

SpargoStatus spargoTensorSplit(SpargoContext* context, const SpargoTensor* entries,
                               const SpargoSplit* known, int32_t knownCount,
                               SpargoTensor** result) {
  return guarded([&] {
    given(result, "result");
    Context& entered = enter(context);
    Ranks& ranks = ranksOf(entered);
    EntryList list;
    ranks.together([&] { list = toEntries(given(entries, "entries")->view(entered)); });
    OwnSizes sizes = sizesOf(known, knownCount);
    *result = new SpargoTensor(splitEntries(ranks, std::move(list), 0, Format::csr(), sizes),
                               entries->isUnsigned());
  });
}

SpargoStatus spargoTensorOwnEntries(SpargoContext* context, const SpargoTensor* matrix,
                                    int32_t dimension, SpargoTensor** result) {
  return guarded([&] {
    given(result, "result");
    EntryList list =
        ownEntries(ranksOf(enter(context)), given(matrix, "matrix")->outline(), dimension);
    const Format format = Format::coo(2, std::ranges::max(list.shape) > INT32_MAX ? 8 : 4);
    *result = new SpargoTensor(fromEntries(std::move(list), format), matrix->isUnsigned());
  });
}

SpargoStatus spargoTensorSplitEntryCount(const SpargoTensor* matrix, int64_t* count) {
  return guarded([&] {
    *given(count, "count") = ghostPartOf(given(matrix, "matrix")->outline()).entriesOfAllRanks;
  });
}

SpargoStatus spargoTensorWriteSplit(SpargoContext* context, const SpargoTensor* tensor,
                                    int32_t dimension, const char* path) {
  return guarded([&] {
    Context& entered = enter(context);
    const SplitTensor written{{given(tensor, "tensor")->view(entered), tensor->isUnsigned()},
                              dimension};
    require(std::cmp_less(dimension, written.part.tensor.rank()), "the tensor has no dimension ",
            dimension);
    const std::filesystem::path name = given(path, "path");
    writeSplit(entered, {&name, 1}, {&written, 1});
  });
}
