// Spargo's C API with owners for its handles, and exceptions for its statuses. Needs C++17.
// Only a program that calls spargo::compile links libspargo_compiler.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "spargo/compiler.h"
#include "spargo/spargo.h"

namespace spargo {
// Keeps these names apart from the library's own classes.
inline namespace v1 {

class Error : public std::runtime_error {
public:
  Error(SpargoStatus status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  SpargoStatus status() const { return status_; }

private:
  SpargoStatus status_;
};

inline void check(SpargoStatus status) {
  if (status != kSpargoOk)
    throw Error(status, spargoLastError());
}

/// Owns a handle of the C API.
template <typename Handle, void (*Destroy)(Handle*)>
class Owner {
public:
  Owner() = default;
  explicit Owner(Handle* handle) : handle_(handle) {}
  Owner(Owner&& other) noexcept { std::swap(handle_, other.handle_); }
  Owner& operator=(Owner&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owner() { Destroy(handle_); }

  Handle* get() const { return handle_; }
  /// Lets go of the handle, and gives the place where a C function stores the next.
  Handle** out() {
    Destroy(handle_);
    handle_ = nullptr;
    return &handle_;
  }

private:
  Handle* handle_ = nullptr;
};

using Text = Owner<char, spargoTextDestroy>;

class Context : public Owner<SpargoContext, spargoContextDestroy> {
public:
  explicit Context(const std::string& device = "auto", void* stream = nullptr) {
    check(spargoContextCreate(device.c_str(), stream, out()));
  }

  std::string device() const { return spargoContextDevice(get()); }
  void setStream(void* stream) { check(spargoContextSetStream(get(), stream)); }
  void setOption(const std::string& name, const std::string& value) {
    check(spargoContextSetOption(get(), name.c_str(), value.c_str()));
  }
  void synchronize() { check(spargoContextSynchronize(get())); }
  void releaseMemory() { check(spargoContextReleaseMemory(get())); }
  SpargoStats stats() const {
    SpargoStats stats{};
    check(spargoContextStats(get(), &stats));
    return stats;
  }
};

template <typename T>
constexpr SpargoElement elementOf() {
  if constexpr (std::is_same_v<T, bool>) {
    return kSpargoBool;
  } else if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
    return sizeof(T) == 8   ? kSpargoI64
           : sizeof(T) == 4 ? kSpargoI32
                            : (sizeof(T) == 2 ? kSpargoI16 : kSpargoI8);
  } else if constexpr (std::is_integral_v<T>) {
    return sizeof(T) == 8   ? kSpargoU64
           : sizeof(T) == 4 ? kSpargoU32
                            : (sizeof(T) == 2 ? kSpargoU16 : kSpargoU8);
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return sizeof(T) == 4 ? kSpargoF32 : kSpargoF64;
  } else {
    static_assert(std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>,
                  "Spargo has no such element type");
    return sizeof(T) == 8 ? kSpargoC32 : kSpargoC64;
  }
}

inline SpargoTensorType tensorType(SpargoElement element, const std::vector<std::int64_t>& shape,
                                   const std::string& format = "dense") {
  SpargoTensorType type{element, static_cast<std::int32_t>(shape.size()), {}, {}};
  if (shape.size() > std::size(type.shape))
    throw Error(kSpargoUnsupported, "a tensor has 16 dimensions at most");
  if (format.size() >= sizeof(type.format))
    throw Error(kSpargoInvalidInput, "unknown format '" + format + "'");
  std::copy(shape.begin(), shape.end(), type.shape);
  format.copy(type.format, format.size());
  return type;
}

template <typename T>
SpargoSpan onHost(const std::vector<T>& items) {
  return {const_cast<T*>(items.data()), static_cast<std::int64_t>(items.size()), kSpargoHost};
}

inline SpargoSpan onDevice(const void* data, std::int64_t count) {
  return {const_cast<void*>(data), count, kSpargoDevice};
}

class Tensor : public Owner<SpargoTensor, spargoTensorDestroy> {
public:
  using Owner::Owner;
  Tensor(Context& context, const SpargoTensorType& type, const std::vector<SpargoSpan>& arrays,
         SpargoSharing sharing = kSpargoCopy) {
    check(spargoTensorCreate(context.get(), &type, arrays.data(),
                             static_cast<std::int32_t>(arrays.size()), sharing, out()));
  }

  static Tensor read(const std::string& path, const std::string& kind = "auto",
                     const std::string& base = "auto") {
    Tensor tensor;
    check(spargoTensorReadAs(path.c_str(), kind.c_str(), base.c_str(), tensor.out()));
    return tensor;
  }
  void write(Context& context, const std::string& path) const {
    check(spargoTensorWrite(context.get(), get(), path.c_str()));
  }

  SpargoTensorType type() const {
    SpargoTensorType type{};
    check(spargoTensorType(get(), &type));
    return type;
  }
  std::int32_t arrayCount() const { return spargoTensorArrayCount(get()); }
  std::int64_t arrayLength(std::int32_t array) const {
    std::int64_t count = 0;
    check(spargoTensorArrayLength(get(), array, &count));
    return count;
  }
  std::int64_t valueCount() const { return arrayLength(arrayCount() - 1); }

  void copyOut(Context& context, std::int32_t array, const SpargoSpan& to) const {
    check(spargoTensorCopyOut(context.get(), get(), array, &to));
  }
  /// The stored values, on the host.
  template <typename T>
  std::vector<T> values(Context& context) const {
    if (elementOf<T>() != type().element)
      throw Error(kSpargoInvalidInput, "the tensor's values have another element type");
    std::vector<T> items(valueCount());
    copyOut(context, arrayCount() - 1, onHost(items));
    return items;
  }

  Tensor convert(Context& context, const std::string& format) const {
    Tensor result;
    check(spargoTensorConvert(context.get(), get(), format.c_str(), result.out()));
    return result;
  }
};

class Function : public Owner<SpargoFunction, spargoFunctionDestroy> {
public:
  using Owner::Owner;

  /// `givenUp` is as for spargoFunctionCallInPlace.
  std::vector<Tensor> call(Context& context, const std::vector<const SpargoTensor*>& arguments,
                           const std::uint8_t* givenUp = nullptr) const {
    std::vector<SpargoTensor*> handles(spargoFunctionResultCount(get()));
    std::vector<Tensor> results;
    results.reserve(handles.size());
    check(spargoFunctionCallInPlace(context.get(), get(), arguments.data(), givenUp,
                                    static_cast<std::int32_t>(arguments.size()), handles.data(),
                                    static_cast<std::int32_t>(handles.size())));
    for (SpargoTensor* handle : handles)
      results.emplace_back(handle);
    return results;
  }

  template <typename... Tensors>
  std::vector<Tensor> operator()(Context& context, const Tensors&... arguments) const {
    return call(context, {arguments.get()...});
  }
};

inline Function compile(const Context& context, const std::string& mlir,
                        const std::string& entry = "", const std::string& cacheFolder = "") {
  const SpargoSource source{"<text>", mlir.c_str(), entry.c_str()};
  Function function;
  check(spargoCompile(context.get(), &source, cacheFolder.c_str(), function.out()));
  return function;
}

}  // namespace v1
}  // namespace spargo
