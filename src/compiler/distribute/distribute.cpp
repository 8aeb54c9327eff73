// Follows the split values from a function's parameters to its results.

#include "compiler/abi_types.h"
#include "compiler/builders.h"
#include "compiler/dialect/dialect.h"
#include "compiler/distribute/rules.h"
#include "compiler/passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_DISTRIBUTE
#include "compiler/passes.h.inc"

namespace {

/// Sparse matrices by rows, and others along a dimension that must equal one of theirs. Without a
/// matrix, the first tensor's rows take that place.
SmallVector<int> chooseSplits(func::FuncOp function) {
  const auto sizesOf = [&](BlockArgument parameter) {
    const auto implied =
        function.getArgAttrOfType<DenseI64ArrayAttr>(parameter.getArgNumber(), kImpliedSizesAttr);
    return implied && isTensor(parameter.getType()) ? implied.asArrayRef() : ArrayRef<int64_t>();
  };
  SmallVector<int64_t> split;
  for (const BlockArgument parameter : function.getArguments())
    if (isSparse(parameter.getType()))
      llvm::append_range(split, sizesOf(parameter));
  for (const BlockArgument parameter : function.getArguments())
    if (split.empty() && !sizesOf(parameter).empty())
      split.push_back(sizesOf(parameter).front());
  return llvm::map_to_vector(function.getArguments(), [&](BlockArgument parameter) {
    const ArrayRef<int64_t> sizes = sizesOf(parameter);
    const auto* found = std::ranges::find_first_of(sizes, split);
    return found == sizes.end() ? -1 : static_cast<int>(found - sizes.begin());
  });
}

/// A linalg.generic over all of a dense tensor, whose body learns whether it is at these indices.
Value visitElements(
    ImplicitLocOpBuilder& builder, Value tensor, ValueRange indices, Value out,
    function_ref<Value(ImplicitLocOpBuilder&, Value isThere, Value element, Value running)> body) {
  for (const auto [dimension, index] : llvm::enumerate(indices))
    CheckIndexOp::create(builder, index,
                         tensor::DimOp::create(builder, tensor, static_cast<int64_t>(dimension)));
  const unsigned rank = indices.size();
  const bool reduces = cast<RankedTensorType>(out.getType()).getRank() == 0;
  const AffineMap all = builder.getMultiDimIdentityMap(rank);
  return linalg::GenericOp::create(
             builder, TypeRange{out.getType()}, ValueRange{tensor}, ValueRange{out},
             ArrayRef<AffineMap>{all,
                                 reduces ? AffineMap::get(rank, 0, builder.getContext()) : all},
             SmallVector(rank,
                         reduces ? utils::IteratorType::reduction : utils::IteratorType::parallel),
             [&](OpBuilder& given, Location location, ValueRange elements) {
               ImplicitLocOpBuilder inner(location, given);
               Value isThere = createNumber(inner, location, inner.getI1Type(), 1);
               for (const auto [dimension, index] : llvm::enumerate(indices))
                 isThere = arith::AndIOp::create(
                     inner, isThere,
                     arith::CmpIOp::create(inner, arith::CmpIPredicate::eq,
                                           linalg::IndexOp::create(inner, dimension), index));
               linalg::YieldOp::create(inner, body(inner, isThere, elements[0], elements[1]));
             })
      .getResult(0);
}

/// Only one rank has the element, so reading it is a sum and writing it a map.
Value asLoops(ImplicitLocOpBuilder& builder, tensor::ExtractOp op) {
  const Type type = op.getType();
  const Value zero =
      isa<FloatType>(type)
          ? arith::ConstantOp::create(builder, builder.getFloatAttr(type, -0.0)).getResult()
          : createZero(builder, op.getLoc(), type);
  const Value start =
      linalg::FillOp::create(
          builder, zero, tensor::EmptyOp::create(builder, ArrayRef<int64_t>(), type).getResult())
          .getResult(0);
  const Value total =
      visitElements(builder, op.getTensor(), op.getIndices(), start,
                    [&](ImplicitLocOpBuilder& inner, Value isThere, Value element, Value running) {
                      return createSum(inner, op.getLoc(), running,
                                       arith::SelectOp::create(inner, isThere, element, zero));
                    });
  return tensor::ExtractOp::create(builder, total, ValueRange());
}

Value asLoops(ImplicitLocOpBuilder& builder, tensor::InsertOp op) {
  return visitElements(
      builder, op.getDest(), op.getIndices(), op.getDest(),
      [&](ImplicitLocOpBuilder& inner, Value isThere, Value element, Value) -> Value {
        return arith::SelectOp::create(inner, isThere, op.getScalar(), element);
      });
}

class Distributor {
public:
  LogicalResult distribute(func::FuncOp function, ArrayRef<int> dimensions) {
    for (const auto [parameter, dimension] : llvm::zip(function.getArguments(), dimensions))
      if (dimension >= 0)
        function.setArgAttr(parameter.getArgNumber(), kSplitAttr,
                            Builder(function).getI32IntegerAttr(dimension));
    bool isDistributed =
        function.walk([](ResplitOp) { return WalkResult::interrupt(); }).wasInterrupted();
    for (const BlockArgument parameter : function.getArguments())
      if (auto split =
              function.getArgAttrOfType<IntegerAttr>(parameter.getArgNumber(), kSplitAttr)) {
        isDistributed = true;
        splits_.set(parameter, split.getInt());
        if (failed(checkType(function, parameter)))
          return failure();
      }
    if (!isDistributed)
      return success();
    if (!function.getBody().hasOneBlock())
      return refuse(function) << "it branches between blocks; use the scf dialect";
    if (failed(visit(function.front())))
      return failure();
    Operation* end = function.front().getTerminator();
    for (OpOperand& result : end->getOpOperands())
      if (const std::optional<unsigned> split = splits_.of(result.get()))
        function.setResultAttr(result.getOperandNumber(), kSplitAttr,
                               Builder(function).getI32IntegerAttr(*split));
    return success();
  }

private:
  LogicalResult checkType(Operation* op, Value value) const {
    const auto type = dyn_cast<RankedTensorType>(value.getType());
    const std::optional<unsigned> split = splits_.of(value);
    if (!type || !split)
      return success();
    if (*split >= type.getRank() || (isSparse(type) && type.getRank() != 2))
      return refuse(op) << type << " cannot be split along dimension " << *split
                        << "; of sparse tensors only matrices can be split";
    for (const int64_t dimension : llvm::seq(type.getRank()))
      if (splits_.isPartial(value, dimension) && !type.isDynamicDim(dimension))
        return refuse(op) << "a dimension that is split needs a size of ?, but the type is "
                          << type;
    return success();
  }

  LogicalResult visit(Block& block) { return visit(block.begin(), block.end()); }

  /// Not the ops that the rules make on the way.
  LogicalResult visit(Block::iterator first, Block::iterator end) {
    for (Operation* op : llvm::to_vector(llvm::make_pointer_range(llvm::make_range(first, end))))
      if (failed(visit(op)) || llvm::any_of(op->getResults(), [&](Value result) {
            return failed(checkType(op, result));
          }))
        return failure();
    return success();
  }

  LogicalResult visit(Operation* op) {
    if (isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op))
      return visitControl(op);
    const auto isSplit = [&](Value value) { return splits_.of(value).has_value(); };
    const auto isSplitTensor = [&](Value value) {
      return isTensor(value.getType()) && isSplit(value);
    };
    SetVector<Value> captured;
    getUsedValuesDefinedAbove(op->getRegions(), captured);
    if (llvm::any_of(captured, isSplitTensor))
      return refuse(op) << "its body reads a split tensor at indices of its own";
    const bool takesSizes = isa<arith::IndexCastOp, arith::IndexCastUIOp, CheckSizeOp,
                                tensor::EmptyOp, tensor::SplatOp, SliceOp, ReshapeOp>(op);
    if (!takesSizes)
      splits_.useWholeSizes(op);
    if (op->hasTrait<OpTrait::IsTerminator>() ||
        (llvm::none_of(op->getOperands(), isSplit) && !isa<ResplitOp>(op)))
      return success();
    if (isa<linalg::GenericOp, ProductOp>(op))
      return op->getNumResults() > 0 ? distributeLoops(op, splits_)
                                     : LogicalResult(refuse(op) << "it writes to a memref");
    if (isa<tensor::ExtractOp, tensor::InsertOp>(op) &&
        llvm::none_of(op->getOperandTypes(), isSparse))
      return visitAsLoops(op);
    return distributeStructure(op, splits_);
  }

  LogicalResult visitAsLoops(Operation* op) {
    ImplicitLocOpBuilder builder(op->getLoc(), op->getNextNode());
    const Block::iterator end = builder.getInsertionPoint();
    op->getResult(0).replaceAllUsesWith(isa<tensor::InsertOp>(op)
                                            ? asLoops(builder, cast<tensor::InsertOp>(op))
                                            : asLoops(builder, cast<tensor::ExtractOp>(op)));
    return visit(std::next(op->getIterator()), end);
  }

  LogicalResult visitControl(Operation* op) {
    for (OpOperand& operand : op->getOpOperands())
      if (const Type type = operand.get().getType(); !isTensor(type) && splits_.of(operand.get())) {
        OpBuilder builder(op);
        operand.set(getValueOrCreateCastToIndexLike(builder, op->getLoc(), type,
                                                    extentOf(operand.get()).whole));
      }
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      pass(loop.getInitArgs(), loop.getRegionIterArgs());
      pass(loop.getInitArgs(), loop.getResults());
      return success(succeeded(visit(*loop.getBody())) &&
                     succeeded(conform(loop.getBody()->getTerminator(), loop.getRegionIterArgs())));
    }
    if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      pass(loop.getInits(), loop.getBeforeArguments());
      if (failed(visit(*loop.getBeforeBody())))
        return failure();
      pass(loop.getConditionOp().getArgs(), loop.getAfterArguments());
      pass(loop.getConditionOp().getArgs(), loop.getResults());
      return success(succeeded(visit(*loop.getAfterBody())) &&
                     succeeded(conform(loop.getYieldOp(), loop.getInits())));
    }
    auto choice = cast<scf::IfOp>(op);
    for (Region& region : op->getRegions())
      if (!region.empty() && failed(visit(region.front())))
        return failure();
    if (choice.getNumResults() == 0)
      return success();
    pass(choice.thenYield().getOperands(), choice.getResults());
    for (const auto [result, other] :
         llvm::zip(choice.getResults(), choice.elseYield().getOperands()))
      if (splits_.of(result) != splits_.of(other))
        return refuse(op) << "its branches give tensors that are split in different ways";
    return success();
  }

  void pass(ValueRange from, ValueRange to) {
    for (const auto [source, target] : llvm::zip(from, to))
      splits_.set(target, splits_.of(source));
  }

  /// What a trip hands on must be split as what it got.
  LogicalResult conform(Operation* yield, ValueRange models) {
    ImplicitLocOpBuilder builder(yield->getLoc(), yield);
    for (auto [operand, model] : llvm::zip(yield->getOpOperands(), models)) {
      const std::optional<unsigned> split = splits_.of(model);
      if (split && !splits_.of(operand.get()) && !isSparse(model.getType()))
        operand.set(ownPart(builder, operand.get(), *split, sizeOf(builder, model, *split)));
      else if (split != splits_.of(operand.get()))
        return refuse(yield->getParentOp()) << "the loop's value " << operand.getOperandNumber()
                                            << " is not split at its start as it is after a trip; "
                                               "make it with the size of a split tensor";
    }
    return success();
  }

  Splits splits_;
};

struct Distribute : impl::DistributeBase<Distribute> {
  using DistributeBase::DistributeBase;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function.isPublic() && !function.isExternal() &&
          failed(Distributor().distribute(
              function,
              choose ? chooseSplits(function) : SmallVector<int>(given.begin(), given.end()))))
        return signalPassFailure();
  }
};

}  // namespace
}  // namespace spargo::compiler
