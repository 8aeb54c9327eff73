// The op "runtime", which is any op of the dialect that the runtime carries out.

#include "compiler/dialect/runtime_op.h"
#include "frontend/recording/builder.h"
#include "support/format_names.h"

using namespace mlir;

namespace spargo::frontend {
namespace {

template <typename Integer>
Attribute integersOf(Builder& builder, const Setting& value) {
  if (!std::holds_alternative<Settings>(value.value))
    return builder.getIntegerAttr(builder.getIntegerType(8 * sizeof(Integer)), value.integer());
  const auto items = llvm::map_to_vector(
      value.list(), [](const Setting& item) { return static_cast<Integer>(item.integer()); });
  return mlir::detail::DenseArrayAttrImpl<Integer>::get(builder.getContext(), items);
}

/// From a name, a type and, unless that is "unit", a value.
NamedAttribute attributeOf(Builder& builder, const Settings& fields) {
  const std::string &name = fields.at(0).text(), &type = fields.at(1).text();
  if (type == "unit")
    return builder.getNamedAttr(name, builder.getUnitAttr());
  if (type == "i32")
    return builder.getNamedAttr(name, integersOf<std::int32_t>(builder, fields.at(2)));
  if (type == "i64")
    return builder.getNamedAttr(name, integersOf<std::int64_t>(builder, fields.at(2)));
  require(type == "f32" || type == "f64", "the attribute '", name, "' has the unknown type ", type);
  const Type real = type == "f32" ? builder.getF32Type() : builder.getF64Type();
  return builder.getNamedAttr(name, builder.getFloatAttr(real, fields.at(2).real()));
}

bool holdsIndices(OpResult result) {
  return llvm::TypeSwitch<Operation*, bool>(result.getOwner())
      .Case([&](compiler::EntriesOp op) { return result != op.getVectors().back(); })
      .Case([](compiler::StoredArrayOp op) { return op.getLevel().has_value(); })
      .Case([&](compiler::SortOp op) { return result == op.getOrder(); })
      .Case([](compiler::SearchOp) { return true; })
      .Default(false);
}

}  // namespace

Builts buildRuntimeOp(RecordingBuilder& builder, const RecordedOp& op, ArrayRef<Built> operands) {
  SmallVector<compiler::NamedOperand> named;
  for (const auto [number, operand] : llvm::enumerate(operands))
    named.emplace_back(op.attributes.at(1).list().at(number).text(), operand.value);
  const auto attributes = llvm::map_to_vector(op.attributes.at(2).list(), [&](const Setting& one) {
    return attributeOf(builder, one.list());
  });

  std::string why;
  const ScopedDiagnosticHandler keep(builder.getContext(), [&](Diagnostic& error) {
    why = error.str();
    return success();
  });
  Operation* made = compiler::createRuntimeOp(builder, builder.getLoc(), op.attributes.at(0).text(),
                                              named, attributes);
  require(made != nullptr, why);

  Builts results;
  for (Value result : made->getResults()) {
    Operand type = operandFor(result.getType());
    if (const std::string& format = op.attributes.at(3).text();
        !format.empty() && results.empty()) {
      type.format = parseFormat(format, type.shape.size());
      result.setType(typeOf(builder.getContext(), type));
    }
    // The runtime moves and adds integers without regard to their sign.
    if (!operands.empty() && operands.front().operand.number.element == type.number.element &&
        !holdsIndices(cast<OpResult>(result)))
      type.number = operands.front().operand.number.fixed();
    results.push_back({result, type});
  }
  return results;
}

}  // namespace spargo::frontend
