#include "frontend/program.h"

#include <optional>

#include "compiler/abi_types.h"
#include "compiler/distribute/splits.h"
#include "compiler/jit.h"
#include "compiler/pipeline.h"
#include "frontend/compilation.h"
#include "frontend/expression/types.h"
#include "frontend/machine_code.h"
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

}  // namespace

Source readSource(const std::filesystem::path& path) {
  const auto file = llvm::MemoryBuffer::getFileOrSTDIN(path.string());
  if (!file)
    fail(ErrorKind::InvalidInput, "cannot read ", path.string(), ": ", file.getError().message());
  return {path == "-" ? "<stdin>" : path.string(), (*file)->getBuffer().str()};
}

struct Program::Compiled {
  /// `code` is a module or an object file.
  template <typename Code>
  Compiled(Code code, std::string function)
      : jit(code),
        name(std::move(function)),
        signature(static_cast<SpargoSlot*>(jit.address((compiler::kSignaturePrefix + name).str()))),
        entry(reinterpret_cast<SpargoEntry>(jit.address((compiler::kEntryPrefix + name).str()))) {}

  compiler::Jit jit;
  std::string name;
  const SpargoSlot* signature;
  SpargoEntry entry;
  bool callsMgpu = false;
  bool hasConstructors = false;
};

Program::Program(const Source& source, const CompileOptions& options) {
  const auto load = [&](const MachineCode& code) {
    compiled_ = std::make_unique<Compiled>(StringRef(code.object), code.entry);
  };
  std::optional<CacheEntry> cached;
  if (!options.cacheFolder.empty())
    if (const std::optional<MachineCode> code = cached.emplace(source, options).load()) {
      load(*code);
      return;
    }

  Compilation compilation(source, options);
  compilation.requireEntry();
  compilation.runStages();
  ModuleOp module = compilation.module();
  compilation.withDiagnostics([&] {
    if (cached && !compilation.usesMgpu()) {
      const MachineCode code{compilation.entry(), compiler::toObject(module, "native")};
      load(code);
      cached->store(code);
      return;
    }
    compiled_ = std::make_unique<Compiled>(module, compilation.entry());
    compiled_->callsMgpu = compilation.usesMgpu();
    compiled_->hasConstructors = !module.getOps<gpu::BinaryOp>().empty();
  });
}

Program::~Program() = default;

SpargoCompiled Program::function() const {
  return {compiled_->name.c_str(), compiled_->signature, compiled_->entry};
}

bool Program::callsMgpu() const { return compiled_->callsMgpu; }

void Program::withKernelsLoaded(const std::function<void()>& call) const {
  if (!compiled_->hasConstructors)
    return call();
  compiled_->jit.initialize();
  const llvm::scope_exit unload([&] { compiled_->jit.deinitialize(); });
  call();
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

Signature signature(const Source& source, const CompileOptions& options) {
  Compilation compilation(source, options);
  compilation.requireEntry();
  compilation.runStages(compiler::stages().front().name);
  auto function = compilation.module().lookupSymbol<func::FuncOp>(compilation.entry());
  const auto describe = [](Type type, Attribute implied) {
    Operand operand = operandFor(type);
    if (const auto sizes = dyn_cast_if_present<DenseI64ArrayAttr>(implied))
      operand.shape = sizes.asArrayRef();
    else
      std::ranges::replace(operand.shape, kSpargoAnySize, std::numeric_limits<int64_t>::min());
    return operand;
  };
  Signature found;
  for (const auto [number, type] : llvm::enumerate(function.getArgumentTypes()))
    found.parameters.push_back(
        describe(type, function.getArgAttr(number, compiler::kImpliedSizesAttr)));
  for (const auto [number, type] : llvm::enumerate(function.getResultTypes()))
    found.results.push_back(
        describe(type, function.getResultAttr(number, compiler::kImpliedSizesAttr)));
  return found;
}

SplitDimensions splitDimensions(const Source& source, const CompileOptions& options) {
  Compilation compilation(source, options);
  compilation.requireEntry();
  compilation.runStages("distribute");
  auto function = compilation.module().lookupSymbol<func::FuncOp>(compilation.entry());
  const auto numberOf = [](IntegerAttr split) {
    return split ? static_cast<int>(split.getInt()) : -1;
  };
  SplitDimensions found;
  for (const unsigned i : llvm::seq(function.getNumArguments()))
    found.parameters.push_back(
        numberOf(function.getArgAttrOfType<IntegerAttr>(i, compiler::kSplitAttr)));
  for (const unsigned i : llvm::seq(function.getNumResults()))
    found.results.push_back(
        numberOf(function.getResultAttrOfType<IntegerAttr>(i, compiler::kSplitAttr)));
  return found;
}

std::string mlirVersion() { return LLVM_VERSION_STRING; }

}  // namespace spargo::frontend
