// Contexts, and all that they do with tensors and functions.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <mutex>
#include <numeric>
#include <optional>

#include "bindings.h"

namespace spargo::python {
namespace {

using Clock = std::chrono::steady_clock;
/// Looking for a signal takes the GIL, which another thread may hold for milliseconds.
constexpr std::chrono::milliseconds kSignalInterval{50};

/// A cudaStream_t. None leaves the context where it is.
using Stream = std::optional<std::uintptr_t>;
/// An address, a count of items and whether they are on the device.
using SpanFields = std::tuple<std::uintptr_t, std::int64_t, bool>;

SpargoMemory toMemory(bool onDevice) { return onDevice ? kSpargoDevice : kSpargoHost; }

SpargoSpan toSpan(const SpanFields& fields) {
  const auto [address, count, onDevice] = fields;
  return {reinterpret_cast<void*>(address), count, toMemory(onDevice)};
}

/// A context that Python's threads take turns on, without the GIL.
class SharedContext {
public:
  explicit SharedContext(const std::string& device) : context_(device) {
    check(spargoContextSetInterrupt(context_.get(), hasSignal, this));
  }
  SharedContext(const SharedContext&) = delete;
  SharedContext& operator=(const SharedContext&) = delete;

  const Context& context() const { return context_; }

  template <typename Work>
  auto run(Stream stream, const Work& work) {
    const nb::gil_scoped_release unlocked;
    const std::scoped_lock turn(mutex_);
    if (stream)
      context_.setStream(reinterpret_cast<void*>(*stream));
    nextLook_ = Clock::now() + kSignalInterval;
    return work(context_);
  }

  /// Runs a C function whose last argument receives a tensor.
  template <typename Make, typename... Arguments>
  Tensor make(Stream stream, Make make, Arguments... arguments) {
    Tensor made;
    run(stream, [&](Context& context) { check(make(context.get(), arguments..., made.out())); });
    return made;
  }

private:
  static int hasSignal(void* self) {
    Clock::time_point& nextLook = static_cast<SharedContext*>(self)->nextLook_;
    if (Clock::now() < nextLook)
      return 0;
    const nb::gil_scoped_acquire locked;
    nextLook = Clock::now() + kSignalInterval;
    return PyErr_CheckSignals();
  }

  Context context_;
  std::recursive_mutex mutex_;  ///< A signal's handler may use the context in the middle of a call.
  Clock::time_point nextLook_;
};

Tensor create(SharedContext& shared, const TypeFields& fields,
              const std::vector<SpanFields>& arrays, int sharing, Stream stream) {
  const SpargoTensorType type = toType(fields);
  std::vector<SpargoSpan> spans(arrays.size());
  std::ranges::transform(arrays, spans.begin(), toSpan);
  return shared.make(stream, spargoTensorCreate, &type, spans.data(), spans.size(),
                     static_cast<SpargoSharing>(sharing));
}

Tensor withValues(SharedContext& shared, const Tensor& tensor, int element,
                  const SpanFields& values, int sharing, Stream stream) {
  const SpargoSpan span = toSpan(values);
  return shared.make(stream, spargoTensorWithValues, tensor.get(),
                     static_cast<SpargoElement>(element), &span,
                     static_cast<SpargoSharing>(sharing));
}

std::uintptr_t expose(SharedContext& shared, const Tensor& tensor, bool onDevice, Stream stream) {
  void* data = nullptr;
  shared.run(stream, [&](Context& context) {
    check(spargoTensorExpose(context.get(), tensor.get(), toMemory(onDevice), &data));
  });
  return reinterpret_cast<std::uintptr_t>(data);
}

std::vector<Tensor> call(SharedContext& shared, const Function& function, const nb::list& arguments,
                         Stream stream) {
  std::vector<const SpargoTensor*> handles;
  handles.reserve(arguments.size());
  for (const nb::handle argument : arguments)
    handles.push_back(nb::cast<const Tensor&>(argument).get());
  return shared.run(stream, [&](Context& context) { return function.call(context, handles); });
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

Function compileSource(const SharedContext& shared, const std::string& name,
                       const std::string& text, const std::string& entry,
                       const nb::bytes& cacheFolder) {
  const SpargoSource source{name.c_str(), text.c_str(), entry.c_str()};
  const char* folder = cacheFolder.c_str();
  const nb::gil_scoped_release unlocked;
  Function function;
  check(spargoCompile(shared.context().get(), &source, folder, function.out()));
  return function;
}

nb::tuple stats(const SharedContext& shared) {
  const SpargoStats counts = shared.context().stats();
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
                    const nb::gil_scoped_release unlocked;
                    return Tensor::read(name, kind, base);
                  });

  nb::class_<SharedContext>(module, "Context")
      .def(nb::init<const std::string&>(), nb::call_guard<nb::gil_scoped_release>())
      .def("device", [](const SharedContext& shared) { return shared.context().device(); })
      .def("stats", stats)
      .def("set_stream", [](SharedContext& shared,
                            std::uintptr_t stream) { shared.run(stream, [](Context&) {}); })
      .def("set_option",
           [](SharedContext& shared, const std::string& name, const std::string& value) {
             shared.run({}, [&](Context& context) { context.setOption(name, value); });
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
             return shared.make(stream, spargoTensorConvert, tensor.get(), format.c_str());
           })
      .def("prune",
           [](SharedContext& shared, const Tensor& tensor, Stream stream) {
             return shared.make(stream, spargoTensorPrune24, tensor.get());
           })
      .def("write",
           [](SharedContext& shared, const Tensor& tensor, const nb::bytes& path, Stream stream) {
             const std::string name = path.c_str();
             shared.run(stream, [&](Context& context) { tensor.write(context, name); });
           })
      .def("compile", compileSource)
      .def("call", call)
      .def("multiply_into", multiplyInto);
}

}  // namespace spargo::python
