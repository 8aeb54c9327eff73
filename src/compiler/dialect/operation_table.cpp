#include "compiler/dialect/operation_table.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

Attribute attributeFor(RuntimeOp op, const SpargoField& field) {
  return op->getInherentAttr(field.name).value_or(nullptr);
}

LogicalResult checkCount(RuntimeOp op, const SpargoField& field, size_t count) {
  if (field.arity == kSpargoMany || count == 1 || (count == 0 && field.arity == kSpargoOptional))
    return success();
  return op.emitOpError() << "has " << count << " values for '" << field.name
                          << "', but the runtime takes one";
}

LogicalResult checkOperands(RuntimeOp op, const SpargoField& field) {
  if (!llvm::is_contained(op.getOperandNames(), field.name))
    return op.emitOpError() << "lacks the operand '" << field.name << "', which the runtime takes";
  const ValueRange values = operandsFor(op, field);
  const bool wantsNumber = field.kind == kSpargoNumber;
  for (const Type type : values.getTypes())
    if (wantsNumber ? !type.isIntOrIndexOrFloat() && !isa<ComplexType>(type)
                    : !isa<RankedTensorType>(type))
      return op.emitOpError() << "has " << type << " for '" << field.name
                              << "', but the runtime takes a "
                              << (wantsNumber ? "number" : "tensor");
  for (OpOperand& operand : op->getOpOperands())
    if (isOperandNamed(operand, {field.name}) &&
        op.consumes(operand) != (field.kind == kSpargoConsumed))
      return op.emitOpError() << "and the runtime disagree on whether '" << field.name
                              << "' is consumed";
  return checkCount(op, field, values.size());
}

LogicalResult checkAttribute(RuntimeOp op, const SpargoField& field) {
  const auto isField = [&](StringAttr name) { return name == field.name; };
  if (llvm::none_of(op->getName().getAttributeNames(), isField))
    return op.emitOpError() << "lacks the attribute '" << field.name
                            << "', which the runtime takes";
  const Attribute value = attributeFor(op, field);
  const bool wantsReal = field.kind == kSpargoReal;
  if (value &&
      !(wantsReal ? isa<FloatAttr, DenseF64ArrayAttr>(value)
                  : isa<UnitAttr, IntegerAttr, DenseI32ArrayAttr, DenseI64ArrayAttr>(value)))
    return op.emitOpError() << "has " << value << " for '" << field.name
                            << "', but the runtime takes "
                            << (wantsReal ? "real numbers" : "integers");
  return checkCount(op, field,
                    wantsReal ? realsFor(op, field).size() : integersFor(op, field).size());
}

LogicalResult checkField(RuntimeOp op, const SpargoField& field) {
  switch (field.kind) {
  case kSpargoBorrowed:
  case kSpargoConsumed:
  case kSpargoNumber: return checkOperands(op, field);
  case kSpargoInteger:
  case kSpargoReal: return checkAttribute(op, field);
  default: return success();
  }
}

}  // namespace

const SpargoOperation* findInTable(RuntimeOp op) {
  const SpargoOperation* entry = spargoFindOperation(op->getName().stripDialect().str().c_str());
  if (!entry) {
    op.emitOpError("is not in the runtime's table of operations");
    return nullptr;
  }
  const ArrayRef fields(entry->fields, entry->fieldCount);
  SmallVector<StringRef> names = op.getOperandNames();
  for (const StringAttr name : op->getName().getAttributeNames())
    if (name != "operandSegmentSizes")
      names.push_back(name);
  for (const StringRef name : names)
    if (llvm::none_of(fields, [&](const SpargoField& field) { return name == field.name; })) {
      op.emitOpError() << "has '" << name << "', which the runtime does not take";
      return nullptr;
    }
  const auto fits = [&](const SpargoField& field) { return succeeded(checkField(op, field)); };
  return llvm::all_of(fields, fits) ? entry : nullptr;
}

ValueRange operandsFor(RuntimeOp op, const SpargoField& field) {
  for (const auto [place, name] : llvm::enumerate(op.getOperandNames()))
    if (name == field.name)
      return op.getODSOperands(place);
  return {};
}

SmallVector<int64_t> integersFor(RuntimeOp op, const SpargoField& field) {
  const Attribute value = attributeFor(op, field);
  if (isa_and_present<UnitAttr>(value))
    return {1};
  if (const auto integer = dyn_cast_if_present<IntegerAttr>(value))
    return {integer.getValue().getSExtValue()};
  if (const auto narrow = dyn_cast_if_present<DenseI32ArrayAttr>(value))
    return SmallVector<int64_t>(narrow.asArrayRef());
  const auto wide = dyn_cast_if_present<DenseI64ArrayAttr>(value);
  return wide ? SmallVector<int64_t>(wide.asArrayRef()) : SmallVector<int64_t>();
}

SmallVector<double> realsFor(RuntimeOp op, const SpargoField& field) {
  const Attribute value = attributeFor(op, field);
  if (const auto real = dyn_cast_if_present<FloatAttr>(value))
    return {real.getValueAsDouble()};
  const auto array = dyn_cast_if_present<DenseF64ArrayAttr>(value);
  return array ? SmallVector<double>(array.asArrayRef()) : SmallVector<double>();
}

}  // namespace spargo::compiler
