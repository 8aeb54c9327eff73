#include "compiler/generate/emitter.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// The LLVM type of a real number in memory.
Type storedType(Type type) {
  if (type.isIndex())
    return IntegerType::get(type.getContext(), 64);
  return type.isInteger(1) ? IntegerType::get(type.getContext(), 8) : type;
}

Values valuesOf(ValueRange range) { return {range.begin(), range.end()}; }

}  // namespace

Int Emitter::constant(std::int64_t number) {
  return {this, arith::ConstantIntOp::create(*this, number, 64)};
}

Int Emitter::toInt(Value integer) {
  if (integer.getType().isIndex())
    return {this, createOrFold<arith::IndexCastOp>(getI64Type(), integer)};
  if (integer.getType().isInteger(64))
    return {this, integer};
  return {this, arith::ExtUIOp::create(*this, getI64Type(), integer)};
}

Value Emitter::select(Value condition, Value ifTrue, Value ifFalse) {
  return createOrFold<arith::SelectOp>(condition, ifTrue, ifFalse);
}

Values Emitter::loop(Int begin, Int end, Int step, ValueRange carried,
                     function_ref<Values(Int, Values)> body) {
  return valuesOf(scf::ForOp::create(*this, begin, end, step, carried,
                                     [&](OpBuilder&, Location, Value index, ValueRange current) {
                                       const Values next = body({this, index}, valuesOf(current));
                                       scf::YieldOp::create(*this, next);
                                     })
                      .getResults());
}

Values Emitter::independentLoop(Int count, ValueRange carried,
                                function_ref<Values(Int, Values)> body) {
  const Values results = loop(constant(0), count, constant(1), carried, body);
  Operation& made = *std::prev(getInsertionPoint());
  const auto group = LLVM::AccessGroupAttr::get(getContext());
  made.walk(
      [&](LLVM::AccessGroupOpInterface access) { access.setAccessGroups(getArrayAttr(group)); });
  made.setAttr("loop_annotation",
               LLVM::LoopAnnotationAttr::get(getContext(), {}, {}, {}, {}, {}, {}, {}, {}, {}, {},
                                             {}, {}, {}, {}, group));
  return results;
}

Values Emitter::loopWhile(ValueRange carried, function_ref<Value(Values)> condition,
                          function_ref<Values(Values)> body) {
  return valuesOf(scf::WhileOp::create(
                      *this, carried.getTypes(), carried,
                      [&](OpBuilder&, Location, ValueRange current) {
                        const Value goOn = condition(valuesOf(current));
                        scf::ConditionOp::create(*this, goOn, current);
                      },
                      [&](OpBuilder&, Location, ValueRange current) {
                        const Values next = body(valuesOf(current));
                        scf::YieldOp::create(*this, next);
                      })
                      .getResults());
}

Values Emitter::branch(Value condition, function_ref<Values()> ifTrue,
                       function_ref<Values()> ifFalse) {
  if (matchPattern(condition, m_Constant()))
    return matchPattern(condition, m_Zero()) ? ifFalse() : ifTrue();
  const auto arm = [&](function_ref<Values()> body) {
    return [this, body](OpBuilder&, Location) {
      const Values results = body();
      scf::YieldOp::create(*this, results);
    };
  };
  return valuesOf(scf::IfOp::create(*this, condition, arm(ifTrue), arm(ifFalse)).getResults());
}

void Emitter::when(Value condition, function_ref<void()> body) {
  branch(condition, [&] { return body(), Values(); }, [] { return Values(); });
}

Value Emitter::pointer(Int address, unsigned addressSpace) {
  return LLVM::IntToPtrOp::create(*this, LLVM::LLVMPointerType::get(getContext(), addressSpace),
                                  address.value);
}

Value Emitter::offsetBy(Value pointer, Int bytes) {
  return elementAddress(getI8Type(), pointer, bytes);
}

Value Emitter::elementAddress(Type type, Value array, Int index) {
  return LLVM::GEPOp::create(*this, array.getType(), storedType(type), array,
                             ValueRange{index.value}, LLVM::GEPNoWrapFlags::inbounds);
}

Value Emitter::load(Type type, Value array, Int index, Load kind) {
  if (auto complexType = dyn_cast<ComplexType>(type)) {
    const Value re = load(complexType.getElementType(), array, index * 2, kind);
    const Value im = load(complexType.getElementType(), array, index * 2 + 1, kind);
    return complex::CreateOp::create(*this, type, re, im);
  }
  auto loaded = LLVM::LoadOp::create(*this, storedType(type), elementAddress(type, array, index));
  loaded.setInvariant(kind == Load::Constant);
  loaded.setVolatile_(kind == Load::Fresh);
  if (type.isIndex())
    return arith::IndexCastOp::create(*this, type, loaded);
  return type.isInteger(1) ? arith::TruncIOp::create(*this, type, loaded) : Value(loaded);
}

void Emitter::store(Value value, Value array, Int index) {
  const Type type = value.getType();
  if (isa<ComplexType>(type)) {
    store(complex::ReOp::create(*this, value), array, index * 2);
    store(complex::ImOp::create(*this, value), array, index * 2 + 1);
    return;
  }
  if (type.isIndex())
    value = toInt(value);
  else if (type.isInteger(1))
    value = arith::ExtUIOp::create(*this, storedType(type), value);
  LLVM::StoreOp::create(*this, value, elementAddress(type, array, index));
}

SmallVector<Int, 2> Emitter::toWords(Value number) {
  const Type type = number.getType();
  if (isa<ComplexType>(type))
    return {toWords(complex::ReOp::create(*this, number)).front(),
            toWords(complex::ImOp::create(*this, number)).front()};
  if (isa<FloatType>(type))
    number = arith::BitcastOp::create(*this, getIntegerType(type.getIntOrFloatBitWidth()), number);
  return {toInt(number)};
}

Value Emitter::fromWords(Type type, ArrayRef<Int> words) {
  if (auto complexType = dyn_cast<ComplexType>(type)) {
    const Value re = fromWords(complexType.getElementType(), words[0]);
    const Value im = fromWords(complexType.getElementType(), words[1]);
    return complex::CreateOp::create(*this, type, re, im);
  }
  Value bits = words.front();
  if (type.isIndex())
    return arith::IndexCastOp::create(*this, type, bits);
  if (type.getIntOrFloatBitWidth() < 64)
    bits = arith::TruncIOp::create(*this, getIntegerType(type.getIntOrFloatBitWidth()), bits);
  return isa<FloatType>(type) ? arith::BitcastOp::create(*this, type, bits) : bits;
}

Value less(Int left, Int right) {
  return left.emitter->createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, left, right);
}

Value equal(Int left, Int right) {
  return left.emitter->createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, left, right);
}

}  // namespace spargo::compiler
