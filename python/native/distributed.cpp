// spargo/distributed.h. A transport is the address of one that ctypes has made.

#include "spargo/distributed.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "shared_context.h"

namespace spargo::python {
namespace {

using Sizes = std::vector<std::pair<std::int64_t, std::int64_t>>;

std::vector<SpargoSplit> splitsOf(const Sizes& sizes) {
  std::vector<SpargoSplit> splits;
  splits.reserve(sizes.size());
  for (const auto& [whole, own] : sizes)
    splits.push_back({whole, own});
  return splits;
}

template <typename Make, typename... Arguments>
Tensor make(SharedContext& shared, Make make, Arguments... arguments) {
  Tensor made;
  shared.run({}, [&](Context& context) { check(make(context.get(), arguments..., made.out())); });
  return made;
}

std::string deviceOfRank(std::uintptr_t transport, const std::string& wanted) {
  const char* name = nullptr;
  check(spargoDeviceOfRank(reinterpret_cast<const SpargoTransport*>(transport), wanted.c_str(),
                           &name));
  return name;
}

void join(SharedContext& shared, std::uintptr_t transport) {
  shared.run({}, [&](Context& context) {
    check(spargoContextJoin(context.get(), reinterpret_cast<const SpargoTransport*>(transport)));
  });
}

nb::tuple traffic(const SharedContext& shared) {
  SpargoTraffic counts{};
  check(spargoContextTraffic(shared.context().get(), &counts));
  return nb::make_tuple(counts.haloMessages, counts.haloBytes, counts.allReduces,
                        counts.usesNccl != 0);
}

Tensor readSplit(SharedContext& shared, const nb::bytes& path, const std::string& kind,
                 const std::string& base, const Sizes& known) {
  const std::string name = path.c_str();
  return make(shared, spargoTensorReadSplit, name.c_str(), kind.c_str(), base.c_str(),
              splitsOf(known).data(), known.size());
}

Tensor split(SharedContext& shared, const Tensor& entries, const Sizes& known) {
  return make(shared, spargoTensorSplit, entries.get(), splitsOf(known).data(), known.size());
}

Tensor ownEntries(SharedContext& shared, const Tensor& matrix, int dimension) {
  return make(shared, spargoTensorOwnEntries, matrix.get(), dimension);
}

std::int64_t splitEntryCount(const Tensor& matrix) {
  std::int64_t count = 0;
  check(spargoTensorSplitEntryCount(matrix.get(), &count));
  return count;
}

void writeSplit(SharedContext& shared, const Tensor& tensor, int dimension, const nb::bytes& path) {
  const std::string name = path.c_str();
  shared.run({}, [&](Context& context) {
    check(spargoTensorWriteSplit(context.get(), tensor.get(), dimension, name.c_str()));
  });
}

}  // namespace

void bindDistributed(nb::module_& module) {
  module.def("device_of_rank", deviceOfRank);
  module.def("join", join);
  module.def("traffic", traffic);
  module.def("read_split", readSplit);
  module.def("split", split);
  module.def("own_entries", ownEntries);
  module.def("split_entry_count", splitEntryCount);
  module.def("write_split", writeSplit);
}

}  // namespace spargo::python
