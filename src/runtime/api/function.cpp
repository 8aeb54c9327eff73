// The "Functions" part of spargo/spargo.h, and the way into an ahead-of-time library.

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/api/handles.h"
#include "runtime/api/version.h"
#include "spargo/abi_library.h"
#include "support/abi_types.h"
#include "support/format_names.h"

using namespace spargo;
using namespace spargo::api;

namespace {

/// The innermost call on this thread.
class RunningCall {
public:
  explicit RunningCall(const Context& context) : outer_(std::exchange(current, &context)) {}
  RunningCall(const RunningCall&) = delete;
  RunningCall& operator=(const RunningCall&) = delete;
  ~RunningCall() { current = outer_; }

  static inline thread_local const Context* current = nullptr;

private:
  const Context* outer_;
};

using Results = std::vector<std::unique_ptr<SpargoTensor>>;

/// Copies those of a result's arrays that are the caller's, who may change or free them.
void separate(Context& context, Tensor& result, std::span<const BufferRef> borrowed) {
  const auto isBorrowed = [&](const BufferRef& array) {
    return array && std::ranges::count(borrowed, array->whole() ? array->whole() : array) > 0;
  };
  if (isBorrowed(result.values()))
    result.ownValues(context, Access::Update);
  if (!result.isSparse() || borrowed.empty())
    return;
  std::vector<LevelStorage> levels = result.pattern()->levels();
  bool copied = false;
  for (LevelStorage& level : levels)
    for (BufferRef* array : {&level.positions, &level.coordinates})
      if (isBorrowed(*array)) {
        *array = (*array)->clone(context);
        copied = true;
      }
  if (copied)
    result = {result.type(),
              std::make_shared<Pattern>(result.shape(), result.format(), std::move(levels),
                                        result.valueCount()),
              result.values()};
}

/// The same buffer under a count of its own. A function takes that for the last reference and
/// writes in place, yet a failure leaves the buffer with its first holder.
BufferRef asLastReference(const BufferRef& buffer) {
  return {std::make_shared<BufferRef>(buffer), buffer.get()};
}

bool borrowSameMemory(const SpargoTensor& one, const SpargoTensor& other) {
  if (!one.loan() || !other.loan())
    return false;
  const auto rangeOf = [](const SpargoTensor& tensor) {
    const SpargoSpan& values = tensor.loan()->values;
    const auto start = reinterpret_cast<std::uintptr_t>(values.data);
    return std::pair(start, start + values.count * sizeOf(tensor.outline().type()));
  };
  const auto [start, end] = rangeOf(one);
  const auto [otherStart, otherEnd] = rangeOf(other);
  return std::max(start, otherStart) < std::min(end, otherEnd);
}

Results call(Context& context, const abi::Function& function,
             std::span<const SpargoTensor* const> arguments, const uint8_t* givenUp = nullptr) {
  std::vector<Tensor> views;
  views.reserve(arguments.size());
  // A second reference keeps the function from writing these in place.
  std::vector<BufferRef> readOnly;
  std::vector<BufferRef> spare;
  for (const SpargoTensor* argument : arguments) {
    require(argument != nullptr, "argument ", views.size() + 1, " of ", function.name(),
            " is null");
    const auto& loan = argument->loan();
    if (const Tensor& own = argument->outline(); givenUp && givenUp[views.size()] && !loan &&
                                                 own.values().use_count() == 1 &&
                                                 std::ranges::count(arguments, argument) == 1) {
      views.push_back(
          own.withValues(own.type(), asLastReference(spare.emplace_back(own.values()))));
      continue;
    }
    views.push_back(argument->view(context));
    const auto overlaps = [&](const SpargoTensor* other) {
      return other != nullptr && borrowSameMemory(*argument, *other);
    };
    if (loan && (!loan->writable || std::ranges::count_if(arguments, overlaps) > 1))
      readOnly.push_back(views.back().values());
  }

  const RunningCall running(context);
  Results results;
  for (Tensor& result : function(context, std::move(views))) {
    separate(context, result, readOnly);
    // Back under the first count, or each update would add a link to a chain of references.
    if (const auto first = std::ranges::find(spare, result.values()); first != spare.end())
      result = result.withValues(result.type(), *first);
    results.push_back(std::make_unique<SpargoTensor>(
        std::move(result), abi::isUnsigned(function.results()[results.size()].type)));
  }
  return results;
}

}  // namespace

void spargoFunctionDestroy(SpargoFunction* function) { delete function; }

const char* spargoFunctionName(const SpargoFunction* function) {
  return function ? function->function.name().c_str() : "";
}

int32_t spargoFunctionParameterCount(const SpargoFunction* function) {
  return function ? function->function.parameters().size() : 0;
}

int32_t spargoFunctionResultCount(const SpargoFunction* function) {
  return function ? function->function.results().size() : 0;
}

SpargoStatus spargoFunctionParameter(const SpargoFunction* function, int32_t number,
                                     SpargoTensorType* type) {
  return guarded([&] {
    const auto parameters = given(function, "function")->function.parameters();
    require(number >= 0 && number < std::ssize(parameters), function->function.describe(),
            " has no parameter ", number);
    const SpargoType& slot = parameters[number].type;
    *given(type, "type") = publicType(abi::elementOf(slot), abi::shapeOf(slot),
                                      slot.isScalar ? kNumberFormat : nameOf(abi::formatOf(slot)));
  });
}

SpargoStatus spargoFunctionCall(SpargoContext* context, const SpargoFunction* function,
                                const SpargoTensor* const* arguments, int32_t argumentCount,
                                SpargoTensor** results, int32_t resultCount) {
  return spargoFunctionCallInPlace(context, function, arguments, nullptr, argumentCount, results,
                                   resultCount);
}

SpargoStatus spargoFunctionCallInPlace(SpargoContext* context, const SpargoFunction* function,
                                       const SpargoTensor* const* arguments, const uint8_t* givenUp,
                                       int32_t argumentCount, SpargoTensor** results,
                                       int32_t resultCount) {
  return guarded([&] {
    const abi::Function& called = given(function, "function")->function;
    called.checkArgumentCount(argumentCount);
    require(resultCount == std::ssize(called.results()), called.name(), " has ",
            called.results().size(), " results, but there is room for ", resultCount);
    if (argumentCount > 0)
      given(arguments, "arguments");
    if (resultCount > 0)
      given(results, "results");
    for (auto& result :
         call(enter(context), called, {arguments, arguments + argumentCount}, givenUp))
      *results++ = result.release();
  });
}

SpargoFunction* spargoWrapFunction(const SpargoCompiled* function, void* code,
                                   void (*release)(void*)) {
  std::shared_ptr<const void> kept(code, release);
  return new SpargoFunction{abi::Function(*function), std::move(kept)};
}

int32_t spargoGuard(void (*work)(void*), void* user) {
  return guarded([&] { work(user); });
}

int32_t spargoInvokeVersion(const char* version, const char* name, void* context,
                            const SpargoSlot* signature, SpargoEntry entry, void* const* slots) {
  return guarded([&] {
    requireSameVersion(version, name);
    const abi::Function function({name, signature, entry});
    const auto bytesOf = [](const SpargoType& type) { return sizeOf(abi::elementOf(type)); };
    Results numbers;
    std::vector<const SpargoTensor*> arguments;
    for (const SpargoSlot& parameter : function.parameters()) {
      const void* slot = *slots++;
      if (parameter.type.isScalar && slot)
        slot = numbers
                   .emplace_back(std::make_unique<SpargoTensor>(
                       Tensor(abi::elementOf(parameter.type), Shape{},
                              Buffer::copyOfHost(slot, bytesOf(parameter.type)))))
                   .get();
      arguments.push_back(static_cast<const SpargoTensor*>(slot));
    }
    for (std::size_t i = 0; i < function.results().size(); ++i)
      require(slots[i] != nullptr, "the place for result ", i + 1, " of ", name, " is null");

    Results results = call(enter(static_cast<SpargoContext*>(context)), function, arguments);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (const SpargoType& type = function.results()[i].type; type.isScalar)
        std::memcpy(slots[i], results[i]->outline().values()->host(Access::Read), bytesOf(type));
      else
        *static_cast<SpargoTensor**>(slots[i]) = results[i].release();
    }
  });
}

void spargoPoll() {
  if (const Context* context = RunningCall::current; context && context->options().onOperation)
    context->options().onOperation("", "a loop");
}
