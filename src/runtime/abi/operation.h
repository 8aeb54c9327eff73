// Makes an entry of the table of operations from a C++ function. The types of the function's
// parameters, after the context, say what each field is:
//
//   const Tensor&, const Tensor*, const std::vector<Tensor>&   borrowed: one, optional, many
//   Tensor                                                     consumed
//   Scalar                                                     an operand that is a number
//   bool, an integer, an enum, a float or double               an attribute
//   std::optional<T>, const std::vector<T>&                    of those numbers and attributes
//   ResultType, InLoop                                         what the compiler knows of the op
//   T&&, where T has a static function `of`                    the fields of that function
//
// The function returns a Tensor, or an optional, a vector or a pair of them.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "runtime/abi/execution.h"
#include "runtime/core/scalar.h"
#include "spargo/abi_operations.h"

namespace spargo::abi {

/// The type that the program declares for a result: the first such field for the first result.
struct ResultType {
  const SpargoType& type;
};

/// Whether the op stands in a loop, and so is likely to meet the same operands again.
struct InLoop {
  bool value;
};

/// Reads the words and slots of one call in their order, and then takes its results.
class Call {
public:
  Call(SpargoExecution& execution, const std::int64_t* words, void** slots)
      : execution_(execution), words_(words + 1), slots_(slots), resultsLeft_(words[0]) {}

  std::int64_t word() { return *words_++; }
  const Tensor& borrow() { return execution_.borrow(static_cast<SpargoHandle*>(*slots_++)); }
  Tensor take() { return execution_.take(static_cast<SpargoHandle*>(*slots_++)); }
  Scalar number();
  const SpargoType& type();

  void give(Tensor result);
  void give(std::optional<Tensor> result);
  void give(std::vector<Tensor> results);
  template <typename First, typename Second>
  void give(std::pair<First, Second> results) {
    give(std::move(results.first));
    give(std::move(results.second));
  }
  /// Fails unless the op has got as many results as it has.
  void finish() const;

private:
  SpargoExecution& execution_;
  const std::int64_t* words_;
  void** slots_;
  std::int64_t resultsLeft_;
};

using Fields = std::vector<SpargoField>;

template <typename T>
constexpr std::int32_t kindOf() {
  if constexpr (std::is_same_v<T, Tensor>)
    return kSpargoBorrowed;
  else if constexpr (std::is_same_v<T, Scalar>)
    return kSpargoNumber;
  else if constexpr (std::is_same_v<T, ResultType>)
    return kSpargoResultType;
  else if constexpr (std::is_same_v<T, InLoop>)
    return kSpargoInLoop;
  else
    return std::is_floating_point_v<T> ? kSpargoReal : kSpargoInteger;
}

template <typename T>
T readValue(Call& call) {
  if constexpr (std::is_same_v<T, Tensor>)
    return call.borrow();
  else if constexpr (std::is_same_v<T, Scalar>)
    return call.number();
  else if constexpr (std::is_same_v<T, ResultType>)
    return {call.type()};
  else if constexpr (std::is_same_v<T, InLoop>)
    return {call.word() != 0};
  else if constexpr (std::is_floating_point_v<T>)
    return static_cast<T>(std::bit_cast<double>(call.word()));
  else
    return static_cast<T>(call.word());
}

template <std::int32_t kKind, std::int32_t kArity>
struct OneField {
  static void describe(Fields& fields) { fields.push_back({nullptr, kKind, kArity}); }
};

/// How a parameter of type T is described to the compiler, and read from a call.
template <typename T>
struct Parameter : OneField<kindOf<T>(), kSpargoOne> {
  static T read(Call& call) {
    call.word();
    return readValue<T>(call);
  }
};

template <>
struct Parameter<bool> : OneField<kSpargoInteger, kSpargoOptional> {
  static bool read(Call& call) { return call.word() > 0 && call.word() != 0; }
};

template <typename T>
struct Parameter<std::optional<T>> : OneField<kindOf<T>(), kSpargoOptional> {
  static std::optional<T> read(Call& call) {
    return call.word() > 0 ? std::optional(readValue<T>(call)) : std::nullopt;
  }
};

template <typename T>
struct Parameter<const std::vector<T>&> : OneField<kindOf<T>(), kSpargoMany> {
  static std::vector<T> read(Call& call) {
    std::vector<T> values;
    for (std::int64_t left = call.word(); left > 0; --left)
      values.push_back(readValue<T>(call));
    return values;
  }
};

template <>
struct Parameter<const Tensor&> : OneField<kSpargoBorrowed, kSpargoOne> {
  static const Tensor& read(Call& call) {
    call.word();
    return call.borrow();
  }
};

template <>
struct Parameter<const Tensor*> : OneField<kSpargoBorrowed, kSpargoOptional> {
  static const Tensor* read(Call& call) { return call.word() > 0 ? &call.borrow() : nullptr; }
};

template <>
struct Parameter<Tensor> : OneField<kSpargoConsumed, kSpargoOne> {
  static Tensor read(Call& call) {
    call.word();
    return call.take();
  }
};

template <typename T>
struct Parameter<const std::optional<T>&> : Parameter<std::optional<T>> {};

template <typename... Parameters>
struct ParameterList {
  static void describe(Fields& fields) { (Parameter<Parameters>::describe(fields), ...); }

  /// Reads one more value at each step, which fixes their order and copies none.
  template <typename Function, typename... Read>
  [[gnu::always_inline]] static auto callWithValues(Call& call, const Function& function,
                                                    Read&&... read) {
    if constexpr (sizeof...(Read) == sizeof...(Parameters)) {
      return function(std::forward<Read>(read)...);
    } else {
      using Next = std::tuple_element_t<sizeof...(Read), std::tuple<Parameters...>>;
      return callWithValues(call, function, std::forward<Read>(read)...,
                            Parameter<Next>::read(call));
    }
  }
};

template <typename Result, typename... Parameters>
ParameterList<Parameters...> parameterListOf(Result (*)(Parameters...));
template <typename Result, typename... Parameters>
ParameterList<Parameters...> parametersAfterContext(Result (*)(Context&, Parameters...));

template <typename Group>
  requires requires { &Group::of; }
struct Parameter<Group&&> : decltype(parameterListOf(&Group::of)){static Group read(Call & call){
                                return Parameter::callWithValues(call, &Group::of);
}  // namespace spargo::abi
}
;

/// A SpargoOperation, with the names and fields that it points to.
class Operation {
public:
  /// `fieldNames` has one word for each field, in order.
  template <auto kFunction>
  static Operation of(const char* name, std::string_view fieldNames) {
    using Parameters = decltype(parametersAfterContext(kFunction));
    Fields fields;
    Parameters::describe(fields);
    return {
        name, fieldNames, std::move(fields),
        [](SpargoExecution* execution, const std::int64_t* words, void** slots) {
          Call call(*execution, words, slots);
          call.give(Parameters::callWithValues(call, [&]<typename... Values>(Values&&... values) {
            return kFunction(execution->context, std::forward<Values>(values)...);
          }));
          call.finish();
        }};
  }

  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;

  const SpargoOperation& entry() const { return entry_; }

private:
  Operation(const char* name, std::string_view fieldNames, Fields fields,
            decltype(SpargoOperation::run) run);

  std::vector<std::string> names_;
  Fields fields_;
  SpargoOperation entry_;
};

}  // namespace spargo::abi
