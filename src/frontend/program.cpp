#include "frontend/program.h"

#include <optional>

#include "compiler/abi_types.h"
#include "compiler/jit.h"
#include "compiler/pipeline.h"
#include "frontend/compilation.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/MemoryBuffer.h"
#include "support/error.h"

using namespace mlir;

namespace spargo::frontend {
namespace {

std::string textOf(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream(text) << module << "\n";
  return text;
}

/// All PTX that a finished module embeds.
std::string ptxOf(ModuleOp module) {
  std::string all;
  const auto addIfPtx = [&](StringAttr data) {
    if (data && data.getValue().contains("\n.version ") && data.getValue().contains("\n.target "))
      all += data.getValue().rtrim('\0');
  };
  for (auto global : module.getOps<LLVM::GlobalOp>())
    addIfPtx(dyn_cast_if_present<StringAttr>(global.getValueOrNull()));
  for (auto binary : module.getOps<gpu::BinaryOp>())
    for (const auto object : binary.getObjects().getAsRange<gpu::ObjectAttr>())
      addIfPtx(object.getObject());
  return all;
}

bool usesMgpu(ModuleOp module) {
  return !module.getOps<gpu::BinaryOp>().empty() ||
         llvm::any_of(module.getOps<LLVM::LLVMFuncOp>(), [](LLVM::LLVMFuncOp function) {
           return function.getName().starts_with("mgpu") ||
                  function.getName() == "spargoLaunchOnHost";
         });
}

}  // namespace

Source readSource(const std::filesystem::path& path) {
  const auto file = llvm::MemoryBuffer::getFileOrSTDIN(path.string());
  if (!file)
    fail(ErrorKind::InvalidInput, "cannot read ", path.string(), ": ", file.getError().message());
  return {path == "-" ? "<stdin>" : path.string(), (*file)->getBuffer().str()};
}

struct Program::Compiled {
  Compiled(ModuleOp module, const std::string& entry)
      : callsMgpu(usesMgpu(module)),
        hasConstructors(!module.getOps<gpu::BinaryOp>().empty()),
        jit(module),
        function(
            entry,
            static_cast<SpargoSlot*>(jit.address((compiler::kSignaturePrefix + entry).str())),
            reinterpret_cast<SpargoEntry>(jit.address((compiler::kEntryPrefix + entry).str()))) {}

  bool callsMgpu;
  bool hasConstructors;
  compiler::Jit jit;
  abi::Function function;
};

Program::Program(const Source& source, const CompileOptions& options) {
  Compilation compilation(source, options);
  compilation.requireEntry();
  compilation.runStages();
  compilation.withDiagnostics(
      [&] { compiled_ = std::make_unique<Compiled>(compilation.module(), compilation.entry()); });
}

Program::~Program() = default;

const abi::Function& Program::function() const { return compiled_->function; }

bool Program::callsMgpu() const { return compiled_->callsMgpu; }

std::vector<Tensor> Program::run(Context& context, std::vector<Tensor> arguments) const {
  if (!compiled_->hasConstructors)
    return function()(context, std::move(arguments));
  compiled_->jit.initialize();
  const llvm::scope_exit unload([&] { compiled_->jit.deinitialize(); });
  return function()(context, std::move(arguments));
}

std::vector<std::string> emitChoices() {
  std::vector<std::string> choices = {"input"};
  for (const compiler::Stage& stage : compiler::stages())
    choices.push_back(stage.name.str());
  choices.insert(choices.end(), {"llvm-ir", "ptx", "pipeline"});
  return choices;
}

std::string emit(const Source& source, const CompileOptions& options, const std::string& choice) {
  require(llvm::is_contained(emitChoices(), choice), "cannot emit '", choice, "'; the choices are ",
          llvm::join(emitChoices(), ", "));
  Compilation compilation(source, options);
  if (choice == "pipeline")
    return compilation.pipelineText();
  if (choice != "input")
    compilation.runStages(choice);
  if (choice == "ptx")
    return ptxOf(compilation.module());
  if (choice != "llvm-ir")
    return textOf(compilation.module());
  std::string text;
  compilation.withDiagnostics([&] { text = compiler::toLlvmIr(compilation.module()); });
  return text;
}

std::vector<compiler::OpPlacement> explain(const Source& source, const CompileOptions& options) {
  Compilation compilation(source, options);
  compilation.chooseEntry();
  compilation.runStages(compiler::kPlacingStage);
  return compiler::placements(compilation.module());
}

std::string mlirVersion() { return LLVM_VERSION_STRING; }

}  // namespace spargo::frontend
