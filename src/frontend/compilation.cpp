#include "frontend/compilation.h"

#include <iostream>

#include "compiler/checks/size_checks.h"
#include "compiler/dialect/dialect.h"
#include "compiler/pipeline.h"
#include "compiler/registry.h"
#include "frontend/limits.h"
#include "frontend/recording/builder.h"
#include "frontend/schedules.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "support/error.h"

using namespace mlir;

namespace spargo::frontend {
namespace {

/// The line of the source that a location points into, with a caret under its column.
std::string excerpt(const Source& source, Location location) {
  const auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place || source.recording || place.getFilename() != source.name || place.getLine() == 0)
    return {};
  StringRef rest = source.text;
  for (unsigned line = 1; line < place.getLine(); ++line)
    rest = rest.split('\n').second;
  const StringRef line = rest.split('\n').first.rtrim();
  constexpr size_t kLongestShown = 200;
  if (line.size() > kLongestShown || place.getColumn() == 0 || place.getColumn() > line.size() + 1)
    return {};
  return concat("\n", line.str(), "\n", std::string(place.getColumn() - 1, ' '), "^");
}

std::string format(const Source& source, Diagnostic& diagnostic, const char* severity) {
  const auto place = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
  std::string text = concat(
      place && place.getLine() != 0 ? compiler::describe(diagnostic.getLocation()) : source.name,
      ": ", severity, ": ", diagnostic.str(), excerpt(source, diagnostic.getLocation()));
  for (Diagnostic& note : diagnostic.getNotes())
    text += "\n" + format(source, note, "note");
  return text;
}

DialectRegistry allDialects() {
  DialectRegistry registry;
  compiler::registerDialects(registry);
  return registry;
}

SmallVector<StringRef> publicFunctions(ModuleOp module) {
  SmallVector<StringRef> names;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() && !function.isExternal())
      names.push_back(function.getName());
  return names;
}

}  // namespace

Compilation::Compilation(const Source& source, CompileOptions options)
    : source_(source),
      options_(std::move(options)),
      context_(allDialects(), MLIRContext::Threading::DISABLED) {
  context_.printOpOnDiagnostic(false);
  context_.getDiagEngine().registerHandler([this](Diagnostic& diagnostic) { record(diagnostic); });
  checkNesting(source);
  module_ = source.recording
                ? buildModule(*source.recording, &context_)
                : parseSourceString<ModuleOp>(withoutSchedules(source.text),
                                              {&context_, /*verifyAfterParse=*/false}, source.name);
  if (!module_ || failed(checkDivisors(module())) || failed(verify(module())) ||
      failed(checkInlinedSizes(module())))
    failWithDiagnostics();
  // A schedule often has a module of its own, and then the program may have one too.
  for (auto inner : llvm::make_early_inc_range(module().getOps<ModuleOp>()))
    if (inner.getBody()->empty())
      inner.erase();
  if (auto inner = llvm::hasSingleElement(*module().getBody())
                       ? dyn_cast<ModuleOp>(module().getBody()->front())
                       : nullptr) {
    inner->remove();
    module_ = inner;
  }
}

bool Compilation::chooseEntry() {
  const SmallVector<StringRef> names = publicFunctions(module());
  if (options_.entry.empty() && module().lookupSymbol<func::FuncOp>("main"))
    options_.entry = "main";
  if (options_.entry.empty() && names.size() == 1)
    options_.entry = names.front();
  return !options_.entry.empty();
}

void Compilation::requireEntry() {
  if (chooseEntry())
    return;
  const SmallVector<StringRef> names = publicFunctions(module());
  require(!names.empty(), source_.name, " has no public function to run");
  fail(ErrorKind::InvalidInput, source_.name, " has no @main; choose one of ",
       llvm::join(names, ", "), " with --entry");
}

void Compilation::runStages(StringRef last) {
  compiler::initializeBackEnds();
  PassManager passes(&context_, ModuleOp::getOperationName());
  compiler::buildPipeline(passes, options_, last);
  if (failed(passes.run(module())))
    failWithDiagnostics();
  if (!options_.offersMgpu && usesMgpu())
    fail(ErrorKind::Unsupported, source_.name,
         " has ops of the gpu dialect, which only `spargo run` takes");
}

std::string Compilation::pipelineText() {
  OpPassManager passes(ModuleOp::getOperationName());
  compiler::buildPipeline(passes, options_);
  std::string text;
  llvm::raw_string_ostream out(text);
  passes.printAsTextualPipeline(out);
  return text + "\n";
}

bool Compilation::usesMgpu() {
  return !module().getOps<gpu::BinaryOp>().empty() ||
         llvm::any_of(module().getOps<LLVM::LLVMFuncOp>(), [](LLVM::LLVMFuncOp function) {
           return function.getName().starts_with("mgpu") ||
                  function.getName() == "spargoLaunchOnHost";
         });
}

void Compilation::withDiagnostics(function_ref<void()> step) {
  try {
    step();
  } catch (const Error& error) {
    if (errors_.empty())
      throw error.at(source_.name);
    failWithDiagnostics();
  }
}

void Compilation::record(Diagnostic& diagnostic) {
  if (module_)
    compiler::nameBothOperands(module(), diagnostic);
  if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
    errors_ += (errors_.empty() ? "" : "\n") + format(source_, diagnostic, "error");
  else if (diagnostic.getSeverity() != DiagnosticSeverity::Warning)
    return;
  else if (options_.onWarning)
    options_.onWarning(format(source_, diagnostic, "warning"));
  else
    std::cerr << format(source_, diagnostic, "warning") + "\n";
}

void Compilation::failWithDiagnostics() {
  throw Error(ErrorKind::InvalidInput,
              errors_.empty() ? source_.name + " does not compile" : errors_);
}

}  // namespace spargo::frontend
