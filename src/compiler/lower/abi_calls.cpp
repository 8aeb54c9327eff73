#include "compiler/lower/abi_calls.h"

#include "compiler/abi_types.h"
#include "compiler/dialect/dialect.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

using namespace mlir;

namespace spargo::compiler {

LLVM::GlobalOp defineBytes(ModuleOp module, StringRef name, StringRef data, bool exported) {
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  return LLVM::GlobalOp::create(
      builder, module.getLoc(), LLVM::LLVMArrayType::get(builder.getI8Type(), data.size()),
      /*isConstant=*/true, exported ? LLVM::Linkage::External : LLVM::Linkage::Private, name,
      builder.getStringAttr(data), /*alignment=*/16);
}

AbiCalls::AbiCalls(Operation* op, SymbolTable* symbols)
    : ImplicitLocOpBuilder(op->getLoc(), op),
      module_(op->getParentOfType<ModuleOp>()),
      symbols_(symbols),
      entry_(&op->getParentOfType<FunctionOpInterface>().front()),
      operation_(op->getName().getStringRef()) {}

Operation* AbiCalls::lookup(StringRef name) {
  return symbols_ ? symbols_->lookup(name) : module_.lookupSymbol(name);
}

void AbiCalls::define(Operation* symbol) {
  if (symbols_)
    symbols_->insert(symbol);
}

LLVM::LLVMFuncOp AbiCalls::declare(StringRef name, LLVM::LLVMFunctionType type) {
  if (auto declared = dyn_cast_if_present<LLVM::LLVMFuncOp>(lookup(name)))
    return declared;
  auto declarations = OpBuilder::atBlockEnd(module_.getBody());
  auto function = LLVM::LLVMFuncOp::create(declarations, module_.getLoc(), name, type);
  define(function);
  return function;
}

Value AbiCalls::call(StringRef name, Type result, ValueRange arguments) {
  SmallVector<Value> operands = {entry_->getArgument(0)};
  for (const Value argument : arguments)
    operands.push_back(toC(argument));
  const auto type =
      LLVM::LLVMFunctionType::get(result ? toC(result) : LLVM::LLVMVoidType::get(getContext()),
                                  llvm::to_vector(TypeRange(operands)));
  auto called = LLVM::CallOp::create(*this, declare(name, type), operands);
  return result ? fromC(called.getResult(), result) : Value();
}

void AbiCalls::enter() {
  call("spargoEnter", {}, {string(describe(getLoc())), string(operation_)});
}

Value AbiCalls::callHere(StringRef name, Type result, ValueRange arguments) {
  enter();
  return call(name, result, arguments);
}

void AbiCalls::require(Value condition, StringRef message, ValueRange numbers) {
  auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/true);
  const InsertionGuard guard(*this);
  setInsertionPointToStart(branch.elseBlock());
  const auto number = [&](size_t i) { return i < numbers.size() ? numbers[i] : i64(0); };
  callHere("spargoFail", {}, {string(message), number(0), number(1)});
}

Type AbiCalls::pointerType() { return LLVM::LLVMPointerType::get(getContext()); }

Value AbiCalls::i32(int32_t value) { return LLVM::ConstantOp::create(*this, getI32Type(), value); }

Value AbiCalls::i64(int64_t value) { return LLVM::ConstantOp::create(*this, getI64Type(), value); }

Value AbiCalls::null() { return LLVM::ZeroOp::create(*this, pointerType()); }

Value AbiCalls::bytes(StringRef data) {
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(data));
  const std::string name =
      "spargo.data." + llvm::utohexstr(hash.high64) + llvm::utohexstr(hash.low64);
  if (!lookup(name))
    define(defineBytes(module_, name, data, /*exported=*/false));
  return LLVM::AddressOfOp::create(*this, pointerType(), name);
}

Value AbiCalls::string(StringRef text) { return bytes(text.str() + '\0'); }

Value AbiCalls::typeOf(Type type) { return bytes(abiTypeBytes(type)); }

namespace {

Type structOf(AbiCalls& abi, TypeRange fields) {
  return LLVM::LLVMStructType::getLiteral(
      abi.getContext(), llvm::map_to_vector(fields, [&](Type field) { return abi.toC(field); }));
}

Value fieldAddress(AbiCalls& abi, Value address, Type layout, size_t field) {
  return LLVM::GEPOp::create(abi, abi.pointerType(), layout, address,
                             ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(field)});
}

}  // namespace

Value AbiCalls::room(TypeRange fields) {
  const InsertionGuard guard(*this);
  setInsertionPointToStart(entry_);
  return LLVM::AllocaOp::create(*this, pointerType(), structOf(*this, fields), i64(1));
}

Value AbiCalls::onStack(ValueRange fields) {
  const Value address = room(fields);
  const Type layout = structOf(*this, fields);
  for (const auto [number, field] : llvm::enumerate(fields))
    LLVM::StoreOp::create(*this, toC(field), fieldAddress(*this, address, layout, number));
  return address;
}

SmallVector<Value> AbiCalls::load(Value address, TypeRange fields) {
  const Type layout = structOf(*this, fields);
  SmallVector<Value> values;
  for (const auto [number, field] : llvm::enumerate(fields))
    values.push_back(
        fromC(LLVM::LoadOp::create(*this, toC(field), fieldAddress(*this, address, layout, number)),
              field));
  return values;
}

SmallVector<Value, 1> AbiCalls::withResultsAfter(ValueRange fields, TypeRange results,
                                                 function_ref<void(Value)> fill) {
  SmallVector<Type> types(fields.getTypes());
  llvm::append_range(types, results);
  const Value address = room(types);
  const Type layout = structOf(*this, types);
  for (const auto [number, field] : llvm::enumerate(fields))
    LLVM::StoreOp::create(*this, toC(field), fieldAddress(*this, address, layout, number));
  fill(address);
  if (results.empty())
    return {};
  return load(fieldAddress(*this, address, layout, fields.size()), results);
}

Value AbiCalls::size(Value tensor, int64_t dimension) {
  const int64_t known = cast<RankedTensorType>(tensor.getType()).getDimSize(dimension);
  if (ShapedType::isStatic(known))
    return arith::ConstantIndexOp::create(*this, known);
  return call("spargoSize", getIndexType(), {tensor, i64(dimension)});
}

Value AbiCalls::memref(MemRefType type, Value data, ValueRange sizes) {
  const Location at = getLoc();
  auto descriptor =
      MemRefDescriptor::poison(*this, at, LLVMTypeConverter(getContext()).convertType(type));
  descriptor.setAllocatedPtr(*this, at, data);
  descriptor.setAlignedPtr(*this, at, data);
  descriptor.setOffset(*this, at, i64(0));
  Value stride = i64(1);
  for (const unsigned dimension : llvm::reverse(llvm::seq<unsigned>(sizes.size()))) {
    const Value size = toC(sizes[dimension]);
    descriptor.setSize(*this, at, dimension, size);
    descriptor.setStride(*this, at, dimension, stride);
    stride = LLVM::MulOp::create(*this, stride, size);
  }
  return fromC(descriptor, type);
}

Type AbiCalls::toC(Type type) {
  if (isTensor(type))
    return pointerType();
  return LLVM::isCompatibleType(type) ? type : LLVMTypeConverter(getContext()).convertType(type);
}

Value AbiCalls::toC(Value value) { return fromC(value, toC(value.getType())); }

Value AbiCalls::fromC(Value value, Type type) {
  if (value.getType() == type)
    return value;
  return UnrealizedConversionCastOp::create(*this, type, value).getResult(0);
}

}  // namespace spargo::compiler
