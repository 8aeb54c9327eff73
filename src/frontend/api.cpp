// spargo/compiler.h.

#include "frontend/api.h"

#include <cstring>
#include <memory>

#include "spargo/abi_library.h"
#include "spargo/compiler.h"
#include "support/api_types.h"
#include "support/format_names.h"

using namespace spargo;
using namespace spargo::api;
using namespace spargo::frontend;

namespace {

template <typename Work>
SpargoStatus guarded(Work work) {
  return static_cast<SpargoStatus>(
      spargoGuard([](void* user) { (*static_cast<Work*>(user))(); }, &work));
}

SpargoFunction* wrap(std::unique_ptr<Program> program) {
  const SpargoCompiled function = program->function();
  return spargoWrapFunction(&function, program.release(),
                            [](void* code) { delete static_cast<Program*>(code); });
}

std::string orEmpty(const char* text) { return text ? text : ""; }

Source sourceOf(const SpargoSource* source) {
  return {given(given(source, "source")->name, "source->name"),
          given(source->text, "source->text")};
}

CompileOptions optionsOf(const SpargoSource* source) {
  CompileOptions options;
  options.entry = orEmpty(given(source, "source")->entry);
  return options;
}

void giveText(const std::string& text, char** place) {
  given(place, "text");
  *place = new char[text.size() + 1];
  std::memcpy(*place, text.c_str(), text.size() + 1);
}

Operand operandOf(const SpargoTensorType& type) {
  Operand operand{.number = numberOf(type.element),
                  .shape = shapeOf(type),
                  .isNumber = formatNameOf(type) == kNumberFormat};
  require(!operand.isNumber || type.rank == 0, "a number cannot have rank ", type.rank);
  if (!operand.isNumber)
    operand.format = parseFormat(formatNameOf(type), type.rank);
  return operand;
}

}  // namespace

SpargoFunction* frontend::compileFunction(const SpargoContext* context, const Source& source,
                                          CompileOptions options) {
  options.forGpu =
      std::string_view(spargoContextDevice(given(context, "context"))).starts_with("cuda");
  options.forHost = !options.forGpu;
  options.offersMgpu = false;
  return wrap(std::make_unique<Program>(source, options));
}

SpargoStatus spargoCompile(const SpargoContext* context, const SpargoSource* source,
                           const char* cacheFolder, SpargoFunction** function) {
  return guarded([&] {
    given(function, "function");
    CompileOptions options = optionsOf(source);
    options.cacheFolder = orEmpty(cacheFolder);
    *function = compileFunction(context, sourceOf(source), options);
  });
}

SpargoStatus spargoEmit(const SpargoSource* source, const char* stage, char** text) {
  return guarded(
      [&] { giveText(emit(sourceOf(source), optionsOf(source), given(stage, "stage")), text); });
}

void spargoTextDestroy(char* text) { delete[] text; }

SpargoStatus spargoExplain(const SpargoSource* source,
                           void (*visit)(void* user, const SpargoPlacement* row), void* user) {
  return guarded([&] {
    given(visit, "visit");
    for (const compiler::OpPlacement& op : explain(sourceOf(source), optionsOf(source))) {
      const SpargoPlacement row{op.location.c_str(), op.kind.c_str(), op.onHost ? "host" : "device",
                                op.reason.c_str()};
      visit(user, &row);
    }
  });
}

SpargoStatus spargoTranslate(const char* expression, const SpargoOperand* operands,
                             int32_t operandCount, const char* name, const char* location,
                             char** text, SpargoOperand* result) {
  return guarded([&] {
    given(result, "result");
    std::vector<Operand> all;
    std::vector<Shape> shapes;
    for (std::int32_t i = 0; i < operandCount; ++i) {
      Operand& operand = all.emplace_back(operandOf(given(operands, "operands")[i].type));
      operand.name = given(operands[i].name, "an operand's name");
      operand.number.adapts = operand.isNumber && operands[i].adapts != 0;
      shapes.push_back(operand.shape);
    }
    const Recording recording = recordExpression(given(expression, "expression"), all, "");
    const Shape shape = resultShape(recording.body.ops.front(), shapes);
    const Operand made = resultTypes(recording).front();
    const SpargoTensorType type =
        publicType(made.number.element, shape, made.isNumber ? kNumberFormat : nameOf(made.format),
                   made.number.isUnsigned);
    giveText(print(recording, given(name, "name"), orEmpty(location)), text);
    *result = {nullptr, type, made.number.adapts};
  });
}

SpargoStatus spargoSpellType(const SpargoTensorType* type, char** text) {
  return guarded([&] { giveText(print(operandOf(*given(type, "type"))), text); });
}
