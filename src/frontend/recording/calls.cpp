// The op "call", which brings in a program that is written in MLIR.

#include "compiler/builders.h"
#include "frontend/recording/builder.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;

namespace spargo::frontend {
namespace {

/// Moves the program's symbols into the module, under names that nothing there has.
func::FuncOp import(RecordingBuilder& builder, const std::string& name, const std::string& text,
                    const std::string& entry) {
  func::FuncOp& known = builder.imported[{text, entry}];
  if (known)
    return known;
  const OwningOpRef<ModuleOp> program =
      parseSourceString<ModuleOp>(text, builder.getContext(), name);
  known = program ? program.get().lookupSymbol<func::FuncOp>(entry) : nullptr;
  require(known != nullptr, name, " has no function @", entry);

  SymbolTable symbols(*program);
  const auto isDeclaration = [](Operation& op) {
    auto function = dyn_cast<FunctionOpInterface>(op);
    return function && function.isExternal();
  };
  for (Operation& op : *program.get().getBody()) {
    auto symbol = dyn_cast<SymbolOpInterface>(op);
    if (!symbol || isDeclaration(op))
      continue;
    const std::string own = concat("program", builder.imported.size(), ".", symbol.getName().str());
    require(succeeded(symbols.rename(symbol, own)), name, " has an op that hides its symbols");
    symbol.setPrivate();
  }
  Block* module = builder.module->getBody();
  for (Operation& op : llvm::make_early_inc_range(*program.get().getBody()))
    if (!isDeclaration(op) || !builder.module->lookupSymbol(SymbolTable::getSymbolName(&op)))
      op.moveBefore(module, module->end());
  return known;
}

/// The types differ at most in static sizes, in format, and in `index` for i64.
Value adapt(RecordingBuilder& builder, Value value, Type type) {
  const Type element = getElementTypeOrSelf(type);
  const auto tensor = dyn_cast<RankedTensorType>(type);
  if (tensor)
    value = compiler::createConversion(
        builder, builder.getLoc(), value,
        cast<RankedTensorType>(tensor.cloneWith({}, getElementTypeOrSelf(value))));
  if (getElementTypeOrSelf(value) == element)
    return value;
  require(element.isIndex() || getElementTypeOrSelf(value).isIndex(),
          "within spargo.jit, a program's integer types must be signless");
  return arith::IndexCastOp::create(builder, type, value);
}

}  // namespace

Builts buildCall(RecordingBuilder& builder, const RecordedOp& op, ArrayRef<Built> operands) {
  func::FuncOp callee = import(builder, op.attributes.at(0).text(), op.attributes.at(1).text(),
                               op.attributes.at(2).text());
  SmallVector<Value> arguments;
  for (const auto [operand, type] : llvm::zip_equal(operands, callee.getArgumentTypes()))
    arguments.push_back(adapt(builder, operand.value, type));
  Builts results;
  for (const Value result : func::CallOp::create(builder, callee, arguments).getResults()) {
    Operand type = operandFor(result.getType());
    std::ranges::fill(type.shape, -1);
    results.push_back({adapt(builder, result, typeOf(builder.getContext(), type)), type});
  }
  return results;
}

}  // namespace spargo::frontend
