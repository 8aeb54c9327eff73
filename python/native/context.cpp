// Contexts, and all that they do with tensors and functions.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "shared_context.h"
#include "source.h"
#include "spargo/portrait.h"

namespace spargo::python {
namespace {

/// An address, a count of items and whether they are on the device.
using SpanFields = std::tuple<std::uintptr_t, std::int64_t, bool>;

SpargoMemory toMemory(bool onDevice) { return onDevice ? kSpargoDevice : kSpargoHost; }

SpargoSpan toSpan(const SpanFields& fields) {
  const auto [address, count, onDevice] = fields;
  return {reinterpret_cast<void*>(address), count, toMemory(onDevice)};
}

/// Runs a C function whose last argument receives a tensor.
template <typename Make, typename... Arguments>
Tensor make(SharedContext& shared, Stream stream, Make make, Arguments... arguments) {
  Tensor made;
  shared.run(stream,
             [&](Context& context) { check(make(context.get(), arguments..., made.out())); });
  return made;
}

Tensor create(SharedContext& shared, const TypeFields& fields,
              const std::vector<SpanFields>& arrays, int sharing, Stream stream) {
  const SpargoTensorType type = toType(fields);
  std::vector<SpargoSpan> spans(arrays.size());
  std::ranges::transform(arrays, spans.begin(), toSpan);
  return make(shared, stream, spargoTensorCreate, &type, spans.data(), spans.size(),
              static_cast<SpargoSharing>(sharing));
}

Tensor withValues(SharedContext& shared, const Tensor& tensor, int element,
                  const SpanFields& values, int sharing, Stream stream) {
  const SpargoSpan span = toSpan(values);
  return make(shared, stream, spargoTensorWithValues, tensor.get(),
              static_cast<SpargoElement>(element), &span, static_cast<SpargoSharing>(sharing));
}

std::uintptr_t expose(SharedContext& shared, const Tensor& tensor, bool onDevice, Stream stream) {
  void* data = nullptr;
  shared.run(stream, [&](Context& context) {
    check(spargoTensorExpose(context.get(), tensor.get(), toMemory(onDevice), &data));
  });
  return reinterpret_cast<std::uintptr_t>(data);
}

/// `given` has the streams of the libraries whose arrays are among the arguments.
std::vector<Tensor> callInPlace(SharedContext& shared, const Function& function,
                                const nb::list& arguments,
                                std::optional<std::vector<std::uintptr_t>> given,
                                const std::vector<std::size_t>& givenUp) {
  std::vector<std::uint8_t> flags(givenUp.empty() ? 0 : arguments.size());
  for (const std::size_t place : givenUp)
    flags.at(place) = 1;
  std::vector<const SpargoTensor*> handles;
  std::vector<std::pair<std::size_t, Number>> numbers;
  handles.reserve(arguments.size());
  for (const nb::handle argument : arguments) {
    const Tensor* tensor = nullptr;
    if (!nb::try_cast(argument, tensor, /*convert=*/false))
      numbers.emplace_back(handles.size(), argument);
    handles.push_back(tensor ? tensor->get() : nullptr);
  }
  std::vector<std::uintptr_t> streams = std::move(given).value_or(std::vector<std::uintptr_t>());
  // Not the default stream if there is another, which may be capturing a graph.
  const Stream stream = streams.empty() ? Stream() : std::ranges::max(streams);
  std::erase(streams, stream);
  const auto work = [&](Context& context) {
    std::vector<Tensor> lent;
    lent.reserve(numbers.size());
    for (auto& [place, number] : numbers)
      handles[place] = lent.emplace_back(number.lend(context)).get();
    return function.call(context, handles, flags.empty() ? nullptr : flags.data());
  };
  return shared.run(stream, work, streams);
}

std::vector<Tensor> call(SharedContext& shared, const Function& function, const nb::list& arguments,
                         std::optional<std::vector<std::uintptr_t>> streams) {
  return callInPlace(shared, function, arguments, std::move(streams), {});
}

void keepForGraph(SharedContext& shared, nb::handle object, Stream stream) {
  nb::object kept = nb::borrow(object);
  shared.run(stream, [&](Context& context) {
    check(spargoContextKeepForGraph(context.get(), abandon, kept.release().ptr()));
  });
  dropAbandoned();
}

bool isFixed(SharedContext& shared, const Tensor& tensor) {
  const auto ask = [&](SpargoContext* context) {
    int answer = 0;
    check(spargoTensorIsFixed(context, tensor.get(), &answer));
    return answer != 0;
  };
  // The default stream cannot capture, which spares most writes a turn on the context.
  return (shared.followedStream() != 0 || ask(nullptr)) &&
         shared.run({}, [&](Context& context) { return ask(context.get()); });
}

/// The address and the shape of a row-major array.
using DenseFields = std::tuple<std::uintptr_t, std::vector<std::int64_t>>;

/// Calls function(matrix, factor, out) on borrowed arrays, and leaves the result in `out`. Made of
/// the other methods, this would take as long again as a small product.
void multiplyInto(SharedContext& shared, const Function& function, const Tensor& matrix,
                  int element, const DenseFields& factor, const DenseFields& out, bool onDevice,
                  Stream stream) {
  const auto spanOf = [&](const DenseFields& array) {
    const auto& [address, shape] = array;
    return toSpan({address,
                   std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()),
                   onDevice});
  };
  shared.run(stream, [&](Context& context) {
    const auto borrow = [&](const DenseFields& array, SpargoSharing sharing) {
      return Tensor(context, tensorType(static_cast<SpargoElement>(element), std::get<1>(array)),
                    {spanOf(array)}, sharing);
    };
    function(context, matrix, borrow(factor, kSpargoBorrow), borrow(out, kSpargoBorrowWritable))
        .at(0)
        .copyOut(context, 0, spanOf(out));
  });
}

Function compileSource(const SharedContext& shared, nb::handle source,
                       const nb::bytes& cacheFolder) {
  const auto compile = prepareCompile(source, cacheFolder.c_str());
  const Unlocked unlocked;
  return Function(compile(shared.context().get()));
}

nb::tuple portrait(SharedContext& shared, const Tensor& tensor, Stream stream) {
  const char *facts = nullptr, *image = nullptr;
  std::int64_t bytes = 0;
  shared.run(stream, [&](Context& context) {
    check(spargoTensorPortrait(context.get(), tensor.get(), &facts, &image, &bytes));
  });
  return nb::make_tuple(facts, nb::bytes(image, bytes));
}

nb::tuple stats(const SharedContext& shared) {
  const SpargoStats counts = shared.context().stats();
  dropAbandoned();
  return nb::make_tuple(counts.uploads, counts.uploadBytes, counts.downloads, counts.downloadBytes,
                        counts.launches, counts.deviceBytes, counts.peakDeviceBytes);
}

}  // namespace

void bindContext(nb::module_& module) {
  nb::class_<Tensor>(module, "Handle")
      .def("type", [](const Tensor& tensor) { return fromType(tensor.type()); })
      .def("array_count", &Tensor::arrayCount)
      .def("array_length", &Tensor::arrayLength)
      .def_static("read",
                  [](const nb::bytes& path, const std::string& kind, const std::string& base) {
                    const std::string name = path.c_str();
                    const Unlocked unlocked(Unlocked::OwnDataAlone{});
                    return Tensor::read(name, kind, base);
                  });

  module.def("current_gpu", spargoCurrentGpu);
  nb::class_<SharedContext>(module, "Context")
      .def(nb::init<const std::string&>())
      .def("device", [](const SharedContext& shared) { return shared.context().device(); })
      .def("stats", stats)
      .def("follow", &SharedContext::follow)
      .def("hand_over", &SharedContext::handOver)
      .def("keep_for_graph", keepForGraph)
      .def("is_fixed", isFixed)
      .def("set_option", &SharedContext::setOption)
      .def("release_memory",
           [](SharedContext& shared) {
             shared.run({}, [](Context& context) { context.releaseMemory(); });
             dropAbandoned();
           })
      .def("synchronize",
           [](SharedContext& shared) {
             shared.run({}, [](Context& context) { context.synchronize(); });
           })
      .def("create", create)
      .def("with_values", withValues)
      .def("expose", expose)
      .def("copy_out",
           [](SharedContext& shared, const Tensor& tensor, std::int32_t array, const SpanFields& to,
              Stream stream) {
             shared.run(stream,
                        [&](Context& context) { tensor.copyOut(context, array, toSpan(to)); });
           })
      .def("convert",
           [](SharedContext& shared, const Tensor& tensor, const std::string& format,
              Stream stream) {
             return make(shared, stream, spargoTensorConvert, tensor.get(), format.c_str());
           })
      .def("prune",
           [](SharedContext& shared, const Tensor& tensor, Stream stream) {
             return make(shared, stream, spargoTensorPrune24, tensor.get());
           })
      .def("write",
           [](SharedContext& shared, const Tensor& tensor, const nb::bytes& path, Stream stream) {
             const std::string name = path.c_str();
             shared.run(stream, [&](Context& context) { tensor.write(context, name); });
           })
      .def("portrait", portrait)
      .def("compile", compileSource)
      .def("call", call)
      .def("call_in_place", callInPlace)
      .def("multiply_into", multiplyInto);
}

}  // namespace spargo::python
