#include "compiler/lower/runtime_calls.h"

#include <bit>
#include <cstring>

#include "compiler/abi_types.h"
#include "compiler/dialect/operation_table.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

std::string importName(StringRef operation) { return ("spargo.import." + operation).str(); }

Value addressOfImport(AbiCalls& abi, StringRef operation) {
  return LLVM::AddressOfOp::create(abi, abi.pointerType(), importName(operation));
}

/// The words and slots of one call, as spargoRun takes them.
class Arguments {
public:
  Arguments(RuntimeOp op, AbiCalls& abi) : words{op->getNumResults()}, op_(op), abi_(abi) {}

  void add(const SpargoField& field) {
    switch (field.kind) {
    case kSpargoInteger: return addWords(integersFor(op_, field));
    case kSpargoReal:
      return addWords(llvm::map_to_vector(
          realsFor(op_, field), [](double real) { return std::bit_cast<int64_t>(real); }));
    case kSpargoInLoop: return addWords({op_->getParentOfType<LoopLikeOpInterface>() ? 1 : 0});
    case kSpargoResultType: return addType(op_->getResult(typesGiven_++).getType());
    default: return addOperands(operandsFor(op_, field));
    }
  }

  SmallVector<int64_t> words;
  SmallVector<Value> slots;

private:
  void addWords(ArrayRef<int64_t> values) {
    words.push_back(std::ssize(values));
    llvm::append_range(words, values);
  }

  void addType(Type type) {
    const std::string bytes = abiTypeBytes(type);
    SmallVector<int64_t> described(llvm::divideCeil(bytes.size(), sizeof(int64_t)));
    std::memcpy(described.data(), bytes.data(), bytes.size());
    words.push_back(1);
    addWords(described);
  }

  void addOperands(ValueRange operands) {
    words.push_back(std::ssize(operands));
    for (const Value operand : operands) {
      if (isTensor(operand.getType())) {
        slots.push_back(operand);
      } else {
        words.push_back(static_cast<int64_t>(*runtimeElementType(operand.getType())));
        slots.push_back(abi_.onStack(operand));
      }
    }
  }

  RuntimeOp op_;
  AbiCalls& abi_;
  unsigned typesGiven_ = 0;
};

LogicalResult checkNumbers(RuntimeOp op) {
  for (const Type type : op->getOperandTypes())
    if (const StringRef why = whyNoAbiType(type); !why.empty())
      return op.emitError() << "unsupported: the type " << type << ", as " << why;
  return success();
}

}  // namespace

FailureOr<SmallVector<StringRef>> defineImports(ModuleOp module) {
  SetVector<StringRef> names;
  const WalkResult walked = module.walk([&](RuntimeOp op) -> WalkResult {
    names.insert(op->getName().stripDialect());
    return success(findInTable(op) && succeeded(checkNumbers(op)));
  });
  if (walked.wasInterrupted())
    return failure();
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  for (const StringRef name : names)
    LLVM::GlobalOp::create(builder, module.getLoc(), builder.getI64Type(), /*isConstant=*/false,
                           LLVM::Linkage::Private, importName(name), builder.getI64IntegerAttr(0),
                           /*alignment=*/sizeof(SpargoImport));
  return SmallVector<StringRef>(names.getArrayRef());
}

void fillImports(AbiCalls& abi, ArrayRef<StringRef> names) {
  for (const StringRef name : names)
    abi.call("spargoImport", {}, {addressOfImport(abi, name), abi.string(name)});
}

Replacement lowerRuntimeOp(Operation* op, AbiCalls& abi) {
  const StringRef name = op->getName().stripDialect();
  const SpargoOperation& entry = *spargoFindOperation(name.str().c_str());
  Arguments arguments(cast<RuntimeOp>(op), abi);
  for (const SpargoField& field : ArrayRef(entry.fields, entry.fieldCount))
    arguments.add(field);

  const Value words = abi.bytes(
      {reinterpret_cast<const char*>(arguments.words.data()), arguments.words.size_in_bytes()});
  return abi.withResultsAfter(arguments.slots, op->getResultTypes(), [&](Value slots) {
    abi.callHere("spargoRun", {}, {addressOfImport(abi, name), words, slots});
  });
}

}  // namespace spargo::compiler
