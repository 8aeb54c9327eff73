// What the compiler does without a device.

#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "threads.h"

namespace spargo::python {
namespace {

/// A name, a type and whether it adapts.
using OperandFields = std::tuple<std::string, TypeFields, bool>;
using Placements = std::vector<std::tuple<std::string, std::string, std::string, std::string>>;

nb::list parametersOf(const Function& function) {
  nb::list parameters;
  for (std::int32_t i = 0; i < spargoFunctionParameterCount(function.get()); ++i) {
    SpargoTensorType type{};
    check(spargoFunctionParameter(function.get(), i, &type));
    parameters.append(fromType(type));
  }
  return parameters;
}

std::string emit(const std::string& name, const std::string& text, const std::string& entry,
                 const std::string& stage) {
  const SpargoSource source{name.c_str(), text.c_str(), entry.c_str()};
  Text emitted;
  check(spargoEmit(&source, stage.c_str(), emitted.out()));
  return emitted.get();
}

Placements explain(const std::string& name, const std::string& text, const std::string& entry) {
  const SpargoSource source{name.c_str(), text.c_str(), entry.c_str()};
  Placements rows;
  const auto add = [](void* all, const SpargoPlacement* row) {
    static_cast<Placements*>(all)->emplace_back(row->location, row->kind, row->place, row->reason);
  };
  check(spargoExplain(&source, add, &rows));
  return rows;
}

nb::tuple translate(const std::string& expression, const std::vector<OperandFields>& operands,
                    const std::string& name, const std::string& location) {
  std::vector<SpargoOperand> all;
  all.reserve(operands.size());
  for (const auto& [operandName, type, adapts] : operands)
    all.push_back({operandName.c_str(), toType(type), adapts});
  Text text;
  SpargoOperand result{};
  check(spargoTranslate(expression.c_str(), all.data(), all.size(), name.c_str(), location.c_str(),
                        text.out(), &result));
  return nb::make_tuple(static_cast<const char*>(text.get()), fromType(result.type),
                        result.adapts != 0);
}

std::string spellType(const TypeFields& fields) {
  const SpargoTensorType type = toType(fields);
  Text text;
  check(spargoSpellType(&type, text.out()));
  return text.get();
}

}  // namespace

void bindCompiler(nb::module_& module) {
  nb::class_<Function>(module, "Function")
      .def("name", [](const Function& function) { return spargoFunctionName(function.get()); })
      .def("parameters", parametersOf);
  module.def("emit", emit, nb::call_guard<Unlocked>());
  module.def("explain", explain, nb::call_guard<Unlocked>());
  module.def("translate", translate);
  module.def("spell_type", spellType);
}

}  // namespace spargo::python
