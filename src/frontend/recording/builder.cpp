#include "frontend/recording/builder.h"

#include <mutex>

#include "compiler/dialect/dialect.h"
#include "compiler/lower/signs.h"
#include "compiler/registry.h"
#include "mlir/AsmParser/AsmParser.h"

using namespace mlir;

namespace spargo::frontend {
namespace {

constexpr std::pair<StringRef, BuildOp*> kOps[] = {
    {"compute", buildStatement},
    {"expression", buildStatement},
    {"number", buildNumber},
    {"convert", buildConvert},
    {"fill", buildFill},
    {"reshape", buildReshape},
    {"while", buildWhile},
    {"for", buildFor},
    {"if", buildIf},
    {"call", buildCall},
    {"runtime", buildRuntimeOp},
};

BuildOp* builderFor(const std::string& name) {
  const auto* found = std::ranges::find(kOps, name, &std::pair<StringRef, BuildOp*>::first);
  require(found != std::end(kOps), "there is no op '", name, "' to record");
  return found->second;
}

/// Runs work that builds IR only to look at it. A new context would cost milliseconds each time.
template <typename Work>
auto withScratchContext(const Work& work) {
  static std::mutex mutex;
  static MLIRContext* const context = [] {
    DialectRegistry registry;
    compiler::registerDialects(registry);
    return new MLIRContext(registry, MLIRContext::Threading::DISABLED);
  }();
  const std::scoped_lock turn(mutex);
  return work(context);
}

}  // namespace

RecordingBuilder::RecordingBuilder(MLIRContext* context)
    : ImplicitLocOpBuilder(UnknownLoc::get(context), context), module(ModuleOp::create(getLoc())) {
  context->loadDialect<arith::ArithDialect, cf::ControlFlowDialect, complex::ComplexDialect,
                       func::FuncDialect, linalg::LinalgDialect, math::MathDialect, scf::SCFDialect,
                       sparse_tensor::SparseTensorDialect, tensor::TensorDialect,
                       compiler::SpargoDialect>();
}

std::vector<Operand> RecordingBuilder::buildFunction(const Recording& recording, StringRef name) {
  setInsertionPointToEnd(module->getBody());
  auto function = func::FuncOp::create(*this, name, getFunctionType({}, {}));
  Block* body = &function.getBody().emplaceBlock();
  const Builts results = buildBlock(
      recording.body, body,
      llvm::map_to_vector(recording.parameters, [](const Operand& one) { return Built{{}, one}; }));
  setInsertionPointToEnd(body);
  auto end = func::ReturnOp::create(*this, valuesOf(results));
  function.setType(getFunctionType(body->getArgumentTypes(), end.getOperandTypes()));

  std::vector<Operand> types;
  for (const Built& result : results) {
    if (result.operand.number.isUnsigned)
      function.setResultAttr(types.size(), compiler::kUnsignedAttr, getUnitAttr());
    types.push_back(result.operand);
  }
  return types;
}

Builts RecordingBuilder::buildBlock(const RecordedBlock& recorded, Block* block,
                                    ArrayRef<Built> like) {
  const InsertionGuard guard(*this);
  const Location outer = getLoc();
  Builts arguments;
  for (const Built& model : like)
    arguments.push_back(
        {block->addArgument(typeOf(getContext(), model.operand), outer), model.operand});
  define(recorded.arguments, arguments);
  setInsertionPointToEnd(block);
  for (const RecordedOp& op : recorded.ops) {
    setLoc(FileLineColLoc::get(getContext(), op.file, op.line, 1));
    define(op.results, builderFor(op.name)(*this, op, lookUp(op.operands)));
  }
  setLoc(outer);
  return lookUp(recorded.results);
}

Builts RecordingBuilder::lookUp(const ValueNumbers& numbers) const {
  Builts found;
  for (const std::size_t number : numbers) {
    require(values_.contains(number), "value ", number, " is used before it is recorded");
    found.push_back(values_.at(number));
  }
  return found;
}

void RecordingBuilder::define(const ValueNumbers& numbers, ArrayRef<Built> values) {
  require(numbers.size() == values.size(), numbers.size(), " values are recorded, but there are ",
          values.size());
  for (const auto [number, value] : llvm::zip(numbers, values))
    values_[number] = value;
}

SmallVector<Value> valuesOf(ArrayRef<Built> values) {
  return llvm::map_to_vector(values, [](const Built& one) { return one.value; });
}

OwningOpRef<ModuleOp> buildModule(const Recording& recording, MLIRContext* context) {
  RecordingBuilder builder(context);
  builder.buildFunction(recording, "main");
  return std::move(builder.module);
}

std::vector<Operand> resultTypes(const Recording& recording) {
  return withScratchContext([&](MLIRContext* context) {
    return RecordingBuilder(context).buildFunction(recording, "main");
  });
}

std::string print(const Recording& recording, const std::string& name,
                  const std::string& location) {
  return withScratchContext([&](MLIRContext* context) {
    RecordingBuilder builder(context);
    builder.buildFunction(recording, name);
    OpPrintingFlags flags;
    if (!location.empty()) {
      const ScopedDiagnosticHandler quiet(context, [](Diagnostic&) { return success(); });
      const auto place =
          dyn_cast_if_present<LocationAttr>(parseAttribute("loc(" + location + ")", context));
      require(place != nullptr, "'", location, "' is no location in MLIR's spelling");
      builder.module->walk([&](Operation* op) { op->setLoc(place); });
      flags.enableDebugInfo();
    }
    std::string text;
    llvm::raw_string_ostream out(text);
    builder.module->getBody()->front().print(out, flags.useLocalScope());
    return text + "\n";
  });
}

std::string print(const Operand& type) {
  return withScratchContext([&](MLIRContext* context) {
    context->loadDialect<sparse_tensor::SparseTensorDialect>();
    std::string text;
    llvm::raw_string_ostream(text) << typeOf(context, type);
    return text;
  });
}

}  // namespace spargo::frontend
