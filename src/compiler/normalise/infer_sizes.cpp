#include "compiler/abi_types.h"
#include "compiler/passes.h"
#include "llvm/ADT/IntEqClasses.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_INFERSIZES
#include "compiler/passes.h.inc"

namespace {

/// Classes of sizes that are equal in any run that succeeds. A size is a dimension of a tensor, or
/// an index value.
class EqualSizes {
public:
  void learnFrom(Operation* op) {
    llvm::TypeSwitch<Operation*>(op)
        .Case([&](linalg::LinalgOp linalg) { learnFromLoops(linalg); })
        .Case([&](ProductOp product) { learnFromProduct(product); })
        .Case<tensor::CastOp, ConvertOp>(
            [&](auto) { joinValues(op->getOperand(0), op->getResult(0)); })
        .Case([&](TransposeOp transpose) {
          for (const auto [to, from] : llvm::enumerate(transpose.getPermutation()))
            join(idOf(transpose, to), idOf(transpose.getSource(), from));
        })
        .Case([&](tensor::CollapseShapeOp reshape) {
          learnFromGroups(reshape, reshape.getSrc(), reshape.getReassociationIndices());
        })
        .Case([&](tensor::ExpandShapeOp reshape) {
          learnFromGroups(reshape.getSrc(), reshape, reshape.getReassociationIndices());
        })
        .Case([&](tensor::DimOp dim) {
          if (const std::optional<int64_t> dimension = dim.getConstantIndex())
            join(idOf(dim, 0), idOf(dim.getSource(), *dimension));
        })
        .Case([&](tensor::EmptyOp empty) {
          for (const int64_t dimension : llvm::seq(empty.getType().getRank()))
            if (empty.getType().isDynamicDim(dimension))
              join(idOf(empty, dimension), idOf(empty.getDynamicSize(dimension), 0));
        })
        .Case([&](scf::ForOp loop) {
          joinTensors(loop.getInitArgs(), loop.getRegionIterArgs());
          joinTensors(loop.getYieldedValues(), loop.getResults());
          carry(loop.getYieldedValues(), loop.getRegionIterArgs());
        })
        .Case([&](scf::WhileOp loop) {
          joinTensors(loop.getInits(), loop.getBeforeArguments());
          joinTensors(loop.getConditionOp().getArgs(), loop.getAfterArguments());
          joinTensors(loop.getConditionOp().getArgs(), loop.getResults());
          carry(loop.getYieldOp().getOperands(), loop.getBeforeArguments());
        })
        .Case([&](scf::IfOp choice) {
          if (choice.getNumResults() == 0)
            return;
          joinTensors(choice.thenYield().getOperands(), choice.getResults());
          carry(choice.elseYield().getOperands(), choice.getResults());
        });
    if (auto inPlace = dyn_cast<DestinationStyleOpInterface>(op))
      joinTensors(inPlace.getDpsInits(), op->getResults());
  }

  /// As SpargoSlot::impliedSizes has it.
  int64_t impliedSize(Value value, int64_t dimension) {
    const unsigned leader = classes_.findLeader(idOf(value, dimension));
    for (const auto& [id, size] : known_)
      if (classes_.findLeader(id) == leader)
        return size;
    return -1 - static_cast<int64_t>(leader);
  }

  /// Whether every way through loops and branches gives the sizes that the first one does.
  bool holdsOnEveryPath() {
    return llvm::all_of(carried_, [&](std::pair<Value, Value> pair) {
      const auto type = dyn_cast<RankedTensorType>(pair.first.getType());
      return !type || llvm::all_of(llvm::seq(type.getRank()), [&](int64_t dimension) {
        return impliedSize(pair.first, dimension) == impliedSize(pair.second, dimension);
      });
    });
  }

private:
  void carry(ValueRange from, ValueRange to) {
    for (const auto [source, target] : llvm::zip(from, to))
      carried_.emplace_back(source, target);
  }

  unsigned idOf(Value value, int64_t dimension) {
    const auto [found, isNew] = ids_.try_emplace({value, dimension}, ids_.size());
    const unsigned id = found->second;
    if (!isNew)
      return id;
    classes_.grow(id + 1);
    const auto type = dyn_cast<RankedTensorType>(value.getType());
    const int64_t size = type && dimension >= 0 && dimension < type.getRank()
                             ? type.getDimSize(dimension)
                             : getConstantIntValue(value).value_or(ShapedType::kDynamic);
    if (size >= 0)
      known_.emplace_back(id, size);
    return id;
  }

  void join(unsigned left, unsigned right) { classes_.join(left, right); }

  void joinValues(Value left, Value right) {
    if (const auto type = dyn_cast<RankedTensorType>(left.getType()))
      for (const int64_t dimension : llvm::seq(type.getRank()))
        join(idOf(left, dimension), idOf(right, dimension));
  }

  void joinTensors(ValueRange left, ValueRange right) {
    for (const auto [first, second] : llvm::zip(left, right))
      joinValues(first, second);
  }

  void learnFromLoops(linalg::LinalgOp op) {
    DenseMap<AffineExpr, unsigned> loops;
    for (OpOperand& operand : op->getOpOperands())
      for (const auto [dimension, index] :
           llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults()))
        if (isa<AffineDimExpr>(index)) {
          const unsigned id = idOf(operand.get(), dimension);
          join(id, loops.try_emplace(index, id).first->second);
        }
  }

  /// A group of dimensions that are 1, but for one, has that one's size.
  void learnFromGroups(Value joined, Value parts, ArrayRef<ReassociationIndices> groups) {
    const auto type = cast<RankedTensorType>(parts.getType());
    for (const auto [dimension, group] : llvm::enumerate(groups)) {
      const auto others =
          llvm::filter_to_vector(group, [&](int64_t part) { return type.getDimSize(part) != 1; });
      if (others.size() == 1)
        join(idOf(joined, dimension), idOf(parts, others.front()));
    }
  }

  void learnFromProduct(ProductOp op) {
    joinTensors(op.getOut(), op->getResult(0));
    const bool a = op.getTransposeA(), b = op.getTransposeB(), out = op.getTransposeOut();
    join(idOf(op.getA(), !a), idOf(op.getB(), b));
    join(idOf(op.getA(), a), idOf(op.getOut(), out));
    if (op.getB().getType().getRank() == 2)
      join(idOf(op.getB(), !b), idOf(op.getOut(), !out));
  }

  DenseMap<std::pair<Value, int64_t>, unsigned> ids_;
  llvm::IntEqClasses classes_;
  SmallVector<std::pair<unsigned, int64_t>> known_;
  SmallVector<std::pair<Value, Value>> carried_;
};

struct InferSizes : impl::InferSizesBase<InferSizes> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function.isPrivate() || function.isExternal())
        continue;
      EqualSizes sizes;
      function.walk([&](Operation* op) { sizes.learnFrom(op); });
      const auto impliedSizes = [&](Value value) {
        const auto tensor = dyn_cast<RankedTensorType>(value.getType());
        SmallVector<int64_t> implied(tensor ? tensor.getRank() : value.getType().isIndex());
        for (auto [dimension, size] : llvm::enumerate(implied))
          size = sizes.impliedSize(value, dimension);
        return implied.empty() ? nullptr : DenseI64ArrayAttr::get(&getContext(), implied);
      };
      for (const BlockArgument parameter : function.getArguments())
        if (const Attribute implied = impliedSizes(parameter))
          function.setArgAttr(parameter.getArgNumber(), kImpliedSizesAttr, implied);
      if (!function.getBody().hasOneBlock() || !sizes.holdsOnEveryPath())
        continue;
      for (OpOperand& result : function.front().getTerminator()->getOpOperands())
        if (const Attribute implied = impliedSizes(result.get()))
          function.setResultAttr(result.getOperandNumber(), kImpliedSizesAttr, implied);
    }
  }
};

}  // namespace
}  // namespace spargo::compiler
