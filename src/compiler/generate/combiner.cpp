#include "compiler/generate/combiner.h"

#include "compiler/analysis/reductions.h"
#include "compiler/builders.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

bool isExtremum(Operation* op) {
  return isa<arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp, arith::MinNumFOp,
             arith::MaxSIOp, arith::MinSIOp, arith::MaxUIOp, arith::MinUIOp, arith::AndIOp,
             arith::OrIOp>(op);
}

/// The associative operation that this use applies to the running value, or an empty name.
StringRef operationOf(OpOperand& use) {
  Operation* op = use.getOwner();
  if (isSubtraction(op)) {
    if (use.getOperandNumber() != 0)
      return {};
    if (isa<complex::SubOp>(op))
      return complex::AddOp::getOperationName();
    return isa<arith::SubFOp>(op) ? arith::AddFOp::getOperationName()
                                  : arith::AddIOp::getOperationName();
  }
  // The identity of an extremum depends on a bit width, which `index` does not state.
  const bool known = isAddition(op) || (isExtremum(op) && !use.get().getType().isIndex()) ||
                     isa<arith::MulFOp, arith::MulIOp, arith::XOrIOp, complex::MulOp>(op) ||
                     (isa<sparse_tensor::ReduceOp>(op) && use.getOperandNumber() < 2);
  return known ? op->getName().getStringRef() : StringRef();
}

/// Partial results are combined apart from any iteration, where the body's values do not exist.
bool dependsOnIteration(sparse_tensor::ReduceOp op) {
  SetVector<Value> used;
  getUsedValuesDefinedAbove(op.getRegion(), used);
  used.insert(op.getIdentity());
  return llvm::any_of(used, [&](Value value) {
    return value.getParentBlock() == op->getBlock() && !matchPattern(value, m_Constant());
  });
}

}  // namespace

std::optional<Combiner> Combiner::find(linalg::GenericOp op, unsigned result) {
  Combiner combiner;
  Value running = op.getRegionOutputArgs()[result];
  while (running.hasOneUse() && running.user_begin()->getBlock() == op.getBody()) {
    OpOperand& use = *running.use_begin();
    if (isa<linalg::YieldOp>(use.getOwner())) {
      if (use.getOperandNumber() != result || combiner.chain_.empty())
        break;
      return combiner;
    }
    const StringRef name = operationOf(use);
    if (name.empty() ||
        (!combiner.chain_.empty() && (name != combiner.name_ || combiner.isCustom())))
      break;
    if (auto custom = dyn_cast<sparse_tensor::ReduceOp>(use.getOwner());
        custom && dependsOnIteration(custom))
      break;
    combiner.name_ = name;
    combiner.chain_.push_back(use.getOwner());
    running = use.getOwner()->getResult(0);
  }
  return std::nullopt;
}

bool Combiner::hasIdentity() const {
  return !isCustom() || startsFromIdentity(cast<sparse_tensor::ReduceOp>(chain_.front()));
}

Element Combiner::identity(OpBuilder& builder) const {
  Operation* op = chain_.front();
  const Type type = op->getResult(0).getType();
  if (auto custom = dyn_cast<sparse_tensor::ReduceOp>(op))
    return hasIdentity() ? buildStart(builder, custom) : Value();
  if (isSum() && isa<FloatType>(type))
    return Value(
        arith::ConstantOp::create(builder, op->getLoc(), builder.getFloatAttr(type, -0.0)));
  if (isSum())
    return createZero(builder, op->getLoc(), type);
  if (isa<ComplexType>(type))
    return createNumber(builder, op->getLoc(), type, 1);
  return Value(arith::ConstantOp::create(builder, op->getLoc(), *arith::getNeutralElement(op)));
}

Element Combiner::apply(OpBuilder& builder, const Element& left, const Element& right) const {
  Operation* op = chain_.front();
  if (isCustom())
    return Evaluator(builder).reduce(op, left, right);
  return Value(builder
                   .create(op->getLoc(), builder.getStringAttr(name_), {left.value, right.value},
                           left.value.getType())
                   ->getResult(0));
}

bool Combiner::isSum() const { return isAddition(chain_.front()) || isSubtraction(chain_.front()); }

bool Combiner::skipsAbsent() const {
  return isSum() || isCustom() || isa<arith::OrIOp, arith::XOrIOp>(chain_.front());
}

bool Combiner::isExtreme() const {
  return isExtremum(chain_.front()) && !isa<arith::AndIOp, arith::OrIOp>(chain_.front());
}

bool Combiner::isIdempotent() const { return isExtremum(chain_.front()); }

bool Combiner::isCustom() const { return isa<sparse_tensor::ReduceOp>(chain_.front()); }

void Combiner::allowReordering() const {
  // What held for the program's running value need not hold for one that starts from the identity.
  using enum arith::FastMathFlags;
  for (Operation* link : chain_) {
    link->walk([](arith::ArithFastMathInterface op) {
      const arith::FastMathFlagsAttr flags = op.getFastMathFlagsAttr();
      const arith::FastMathFlags kept = bitEnumClear(flags ? flags.getValue() : none, nnan | ninf);
      op->setAttr(op.getFastMathAttrName(),
                  arith::FastMathFlagsAttr::get(op->getContext(), kept | reassoc));
    });
    link->walk([](arith::ArithIntegerOverflowFlagsInterface op) {
      op->setAttr(op.getIntegerOverflowAttrName(),
                  arith::IntegerOverflowFlagsAttr::get(op->getContext(),
                                                       arith::IntegerOverflowFlags::none));
    });
  }
}

}  // namespace spargo::compiler
