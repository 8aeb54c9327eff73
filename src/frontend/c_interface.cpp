#include "frontend/c_interface.h"

#include <algorithm>
#include <vector>

#include "compiler/abi_types.h"
#include "llvm/ADT/StringExtras.h"
#include "spargo/abi_library.h"
#include "support/abi_types.h"
#include "support/format_names.h"

namespace spargo::frontend {
namespace {

/// In the order of ElementType. Empty where C and C++ share no such type.
constexpr std::string_view kCTypes[] = {"bool", "int8_t", "int16_t", "int32_t", "int64_t", "",
                                        "",     "float",  "double",  "",        ""};

/// What all of a library's functions share. The runtime of 0.1 checks no version, and has only
/// spargoInvoke, so there the library itself must fail.
constexpr std::string_view kInvoke = R"(#include <stdbool.h>
#include <stdint.h>
typedef int32_t SpargoStatus;
typedef void SpargoContext, SpargoTensor;
__attribute__((weak)) int32_t spargoInvokeVersion(const char*, const char*, void*, const void*,
                                                  const void*, void* const*);
int32_t spargoInvoke(void*, const char*, const void*, const void*, void* const*);
__attribute__((weak)) void spargoFail(void*, const char*, int64_t, int64_t);

static void refuse(void* execution) {
  spargoFail(execution, "the library was compiled by Spargo " VERSION ", but the runtime is 0.1; "
                        "compile it again with `spargo compile`", 0, 0);
}

static int32_t invoke(void* context, const char* name, const void* signature, const void* entry,
                      void* const* slots) {
  static const int64_t noParameters = 0;
  if (!spargoInvokeVersion)
    return spargoInvoke(context, name, &noParameters, (const void*)refuse, slots);
  return spargoInvokeVersion(VERSION, name, context, signature, entry, slots);
}
)";

struct Parameter {
  std::string type, name, comment;
  bool byValue = false;
};

std::vector<Parameter> parametersOf(const SpargoCompiled& function) {
  std::vector<Parameter> parameters;
  const auto add = [&](const SpargoType& type, bool isResult, std::size_t number) {
    const std::string element(kCTypes[type.element]);
    Parameter parameter{.name = concat(isResult ? "result" : "argument", number + 1),
                        .comment = abi::describe(type)};
    if (!type.isScalar)
      parameter.type = isResult ? "SpargoTensor**" : "const SpargoTensor*";
    else if (element.empty())
      parameter.type = isResult ? "void*" : "const void*";
    else
      parameter.type = isResult ? element + "*" : element;
    parameter.byValue = parameter.type.back() != '*';
    if (type.levelCount > 0)
      parameter.comment += ", format " + nameOf(abi::formatOf(type));
    parameters.push_back(parameter);
  };
  for (const auto [number, slot] : llvm::enumerate(abi::parametersOf(function)))
    add(slot.type, false, number);
  for (const auto [number, slot] : llvm::enumerate(abi::resultsOf(function)))
    add(slot.type, true, number);
  return parameters;
}

std::string prototype(const std::string& library, const SpargoCompiled& function) {
  std::string text =
      concat("SpargoStatus ", library, "_", cIdentifier(function.name), "(SpargoContext* context");
  for (const Parameter& parameter : parametersOf(function))
    text += concat(", ", parameter.type, " ", parameter.name);
  return text + ")";
}

}  // namespace

std::string cIdentifier(std::string text) {
  std::ranges::replace_if(text, [](char c) { return !llvm::isAlnum(c); }, '_');
  return text;
}

std::string cHeader(const std::string& library, std::span<const SpargoCompiled> functions) {
  std::string text = concat(kHeaderMark, " Link this library and libspargo_runtime.\n",
                            "#pragma once\n\n#include <spargo/spargo.h>\n#include <stdbool.h>\n\n",
                            "#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
  for (const SpargoCompiled& function : functions) {
    text += "\n";
    for (const Parameter& parameter : parametersOf(function))
      text += concat("/// ", parameter.name, ": ", parameter.comment, "\n");
    text += prototype(library, function) + ";\n";
  }
  return text + "\n#ifdef __cplusplus\n}\n#endif\n";
}

std::string cDefinitions(const std::string& library, std::span<const SpargoCompiled> functions) {
  std::string text = concat("#define VERSION \"", spargoVersion(), "\"\n", kInvoke);
  for (const auto [number, function] : llvm::enumerate(functions)) {
    std::string slots;
    for (const Parameter& parameter : parametersOf(function))
      slots += concat("(void*)", parameter.byValue ? "&" : "", parameter.name, ", ");
    const auto declare = [&](const char* name, llvm::StringRef prefix) {
      return concat("extern const char ", name, number, "[] __asm__(\"", prefix.str(),
                    function.name, "\");\n");
    };
    text += concat(declare("signature", compiler::kSignaturePrefix),
                   declare("entry", compiler::kEntryPrefix), prototype(library, function),
                   " {\n  void* slots[] = {", slots, "0};\n  return invoke(context, \"",
                   function.name, "\", signature", number, ", entry", number, ", slots);\n}\n");
  }
  return text;
}

}  // namespace spargo::frontend
