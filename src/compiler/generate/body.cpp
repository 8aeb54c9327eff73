#include "compiler/generate/body.h"

#include "compiler/builders.h"
#include "compiler/checks/division.h"
#include "compiler/dialect/dialect.h"
#include "llvm/ADT/TypeSwitch.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

bool isSemiringOp(Operation* op) {
  return isa<sparse_tensor::UnaryOp, sparse_tensor::BinaryOp, sparse_tensor::ReduceOp>(op);
}

/// Ops that map zeros to zero, and that MLIR cannot fold in every type.
bool keepsZero(Operation* op) {
  return isa<math::AsinOp, math::AsinhOp, math::AtanOp, math::AtanhOp, math::CbrtOp, math::ErfOp,
             math::ExpM1Op, math::Log1pOp, math::RoundOp, math::RoundEvenOp, math::SinOp,
             math::SinhOp, math::SqrtOp, math::TanOp, math::TanhOp, math::TruncOp>(op) ||
         isa<complex::NotEqualOp, complex::AbsOp, complex::ConjOp, complex::CreateOp,
             complex::Expm1Op, complex::ImOp, complex::Log1pOp, complex::NegOp, complex::ReOp,
             complex::SignOp, complex::SinOp, complex::SqrtOp, complex::TanOp, complex::TanhOp>(op);
}

bool isPositiveConstant(Value number) {
  Attribute constant;
  if (!number || !matchPattern(number, m_Constant(&constant)))
    return false;
  if (const auto parts = dyn_cast<ArrayAttr>(constant))
    constant = parts[0];
  const auto real = dyn_cast<FloatAttr>(constant);
  return real && real.getValueAsDouble() > 0;
}

class BodyEmitter {
public:
  BodyEmitter(OpBuilder& builder, function_ref<Value(unsigned)> loopIndex)
      : builder_(builder), loopIndex_(loopIndex) {}

  SmallVector<Value> emit(Block& block, ArrayRef<Value> arguments) {
    for (auto [argument, value] : llvm::zip(block.getArguments(), arguments))
      values_[argument] = value;
    for (Operation& op : block.without_terminator()) {
      if (const std::optional<Value> result = shortcut(&op))
        values_[op.getResult(0)] = *result;
      else if (auto choice = dyn_cast<scf::IfOp>(op); choice && choice.getNumResults() > 0)
        emitChoice(choice);
      else
        emitCopy(op);
    }
    return lookup(block.getTerminator()->getOperands());
  }

private:
  Value lookup(Value value) const { return values_.lookup_or(value, value); }

  SmallVector<Value> lookup(ValueRange values) const {
    return llvm::map_to_vector(values, [&](Value value) { return lookup(value); });
  }

  Value emitOrAbsent(Region& region, ArrayRef<Value> arguments) {
    return region.empty() ? Value() : emit(region.front(), arguments).front();
  }

  /// The op's result where presence alone decides what to compute.
  std::optional<Value> shortcut(Operation* op) {
    const SmallVector<Value> in = lookup(op->getOperands());
    if (auto index = dyn_cast<linalg::IndexOp>(op))
      return loopIndex_(index.getDim());
    if (isSemiringOp(op))
      return emitSemiringOp(op, in);
    if (!llvm::is_contained(in, Value()))
      return std::nullopt;

    if (isa<arith::MulFOp, arith::MulIOp, arith::AndIOp, complex::MulOp, sparse_tensor::SelectOp>(
            op))
      return Value();
    if (isAddition(op) || isa<arith::OrIOp, arith::XOrIOp>(op))
      return in[0] ? in[0] : in[1];
    if (isSubtraction(op) && !in[1])
      return in[0] && isConstantZero(in[0]) ? Value() : in[0];
    if (isa<arith::DivFOp, complex::DivOp>(op) && !in[0] && in[1])
      return Value();
    if (!in[0] && (isIntegerDivision(op) || isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op)))
      return Value();
    if (isa<math::PowFOp, complex::PowOp>(op) && !in[0] && isPositiveConstant(in[1]))
      return Value();
    if (isa<math::FmaOp>(op) && !(in[0] && in[1]))
      return in[2];
    const auto isZero = [](Value value) { return !value || isConstantZero(value); };
    if (keepsZero(op) && llvm::all_of(in, isZero))
      return Value();
    if (isa<arith::SelectOp>(op) && isZero(in[1]) && isZero(in[2]))
      return Value();
    return std::nullopt;
  }

  Value emitSemiringOp(Operation* op, ArrayRef<Value> in) {
    if (auto unary = dyn_cast<sparse_tensor::UnaryOp>(op))
      return emitOrAbsent(in[0] ? unary.getPresentRegion() : unary.getAbsentRegion(), in);
    if (auto reduce = dyn_cast<sparse_tensor::ReduceOp>(op)) {
      if (in[0] && in[1])
        return emitOrAbsent(reduce.getRegion(), in);
      return in[0] ? in[0] : in[1];
    }
    auto binary = cast<sparse_tensor::BinaryOp>(op);
    if (in[0] && in[1])
      return emitOrAbsent(binary.getOverlapRegion(), in);
    if (in[0])
      return binary.getLeftIdentity() ? in[0] : emitOrAbsent(binary.getLeftRegion(), in[0]);
    if (in[1])
      return binary.getRightIdentity() ? in[1] : emitOrAbsent(binary.getRightRegion(), in[1]);
    return {};
  }

  /// Entries are absent within the arms too, and become zeros only where the arms differ.
  void emitChoice(scf::IfOp op) {
    const Value condition = lookup(op.getCondition());
    const SmallVector<Value> results =
        condition ? emitArms(op, condition) : emit(*op.elseBlock(), {});
    for (auto [original, result] : llvm::zip(op.getResults(), results))
      values_[original] = result;
  }

  SmallVector<Value> emitArms(scf::IfOp op, Value condition) {
    const OpBuilder::InsertionGuard guard(builder_);
    auto copy = scf::IfOp::create(builder_, op.getLoc(), op.getResultTypes(), condition,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
    const auto emitArm = [&](Block& from, Block* into) {
      builder_.setInsertionPointToStart(into);
      const SmallVector<Value> yielded = emit(from, {});
      SmallVector<Value> present;
      for (auto [value, type] : llvm::zip(yielded, op.getResultTypes()))
        present.push_back(value ? value : createZero(builder_, op.getLoc(), type));
      scf::YieldOp::create(builder_, op.getLoc(), present);
      return yielded;
    };
    const SmallVector<Value> ifTrue = emitArm(*op.thenBlock(), copy.thenBlock());
    const SmallVector<Value> ifFalse = emitArm(*op.elseBlock(), copy.elseBlock());
    SmallVector<Value> results;
    for (auto [first, second, either] : llvm::zip(ifTrue, ifFalse, copy.getResults()))
      results.push_back(first == second ? first : either);
    return results;
  }

  void emitCopy(Operation& op) {
    IRMapping mapping;
    bool hasAbsentOperand = false;
    op.walk([&](Operation* nested) {
      if (auto index = dyn_cast<linalg::IndexOp>(nested))
        values_[index] = loopIndex_(index.getDim());
    });
    op.walk([&](Operation* nested) {
      for (Value operand : nested->getOperands()) {
        if (op.isAncestor(operand.getParentRegion()->getParentOp()))
          continue;
        const Value value = lookup(operand);
        hasAbsentOperand |= !value;
        mapping.map(operand, value ? value : createZero(builder_, op.getLoc(), operand.getType()));
      }
    });
    Operation* copy = builder_.clone(op, mapping);
    op.walk([&](linalg::IndexOp index) {
      Value copied = mapping.lookup(index.getResult());
      copied.replaceAllUsesWith(lookup(index.getResult()));
      copied.getDefiningOp()->erase();
    });
    copy->walk([](Operation* nested) { avoidDivisionTrap(nested); });

    SmallVector<Value> results;
    if (failed(builder_.tryFold(copy, results)) || results.empty())
      results = copy->getResults();
    else
      copy->erase();
    for (auto [original, result] : llvm::zip(op.getResults(), results))
      values_[original] = hasAbsentOperand && isConstantZero(result) ? Value() : result;
  }

  OpBuilder& builder_;
  function_ref<Value(unsigned)> loopIndex_;
  DenseMap<Value, Value> values_;
};

/// Whether the op needs a floating-point type, or a conversion, that a GPU lacks.
bool isTooWide(Operation* op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  for (Type& type : types)
    if (const auto pair = dyn_cast<ComplexType>(type))
      type = pair.getElementType();
  return llvm::any_of(types, llvm::IsaPred<FloatType>) && llvm::any_of(types, [](Type type) {
           return type.isIntOrFloat() && type.getIntOrFloatBitWidth() > 64;
         });
}

bool isSupported(Operation* op, Block* body) {
  if (isa<math::IPowIOp>(op) || isTooWide(op))
    return false;  // MLIR cannot lower it for a GPU.
  if (isSemiringOp(op))
    return op->getBlock() == body;
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return !isSparse(extract.getTensor().getType());
  if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<ShapedType>) ||
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>))
    return false;
  return isa<linalg::IndexOp, linalg::YieldOp, sparse_tensor::YieldOp, scf::IfOp, scf::ForOp,
             scf::WhileOp, scf::ConditionOp, scf::YieldOp>(op) ||
         isa_and_nonnull<arith::ArithDialect, math::MathDialect, complex::ComplexDialect>(
             op->getDialect()) ||
         op->getName().getStringRef() == "affine.apply";
}

}  // namespace

Operation* findUnsupportedOp(linalg::GenericOp op) {
  Operation* found = nullptr;
  op.getBody()->walk<WalkOrder::PreOrder>([&](Operation* nested) {
    if (!found && !isSupported(nested, op.getBody()))
      found = nested;
  });
  return found;
}

SmallVector<Value> emitBody(OpBuilder& builder, linalg::GenericOp op, ArrayRef<Value> arguments,
                            function_ref<Value(unsigned)> loopIndex) {
  return BodyEmitter(builder, loopIndex).emit(*op.getBody(), arguments);
}

bool vanishesWithout(linalg::GenericOp op, function_ref<bool(OpOperand&)> isAbsent) {
  Block scratch;
  OpBuilder builder(op.getContext());
  builder.setInsertionPointToStart(&scratch);
  SmallVector<Value> elements;
  for (OpOperand& operand : op->getOpOperands()) {
    const Type type = op.getMatchingBlockArgument(&operand).getType();
    elements.push_back(isAbsent(operand) ? Value() : scratch.addArgument(type, op.getLoc()));
  }
  const auto anyIndex = [&](unsigned) -> Value {
    return scratch.addArgument(builder.getIndexType(), op.getLoc());
  };
  SmallVector<Value> nothing(op.getNumDpsInits());
  if (op.getNumReductionLoops() > 0)
    nothing.assign(elements.begin() + op.getNumDpsInputs(), elements.end());
  return emitBody(builder, op, elements, anyIndex) == nothing;
}

Value emitRegion(OpBuilder& builder, Region& region, ArrayRef<Value> arguments) {
  return BodyEmitter(builder, nullptr).emit(region.front(), arguments).front();
}

}  // namespace spargo::compiler
