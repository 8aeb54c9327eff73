#include "compiler/fuse/row_tracer.h"

#include "compiler/analysis/absence.h"
#include "compiler/analysis/evaluator.h"
#include "compiler/builders.h"
#include "compiler/fuse/conditions.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

constexpr int kMostTracedOps = 24;

/// Whether the op reads matrices entry by entry and vectors by row, and writes them so.
bool followsRows(const Schedule& schedule) {
  linalg::GenericOp op = schedule.op;
  const AffineMap result = op.getIndexingMapMatchingResult(op->getResult(0));
  const auto fits = [&](Type type, AffineMap map) {
    return map.isProjectedPermutation() && map.getNumResults() >= (isSparse(type) ? 2U : 1U) &&
           map.getResult(0) == result.getResult(0);
  };
  return op.getNumResults() == 1 && op.getNumLoops() <= 2 && schedule.gathered.empty() &&
         !op.hasIndexSemantics() && fits(op.getResult(0).getType(), result) &&
         llvm::all_of(schedule.sources, [&](const Source& source) {
           return !source.tensor || fits(source.tensor.getType(), source.map);
         });
}

/// Whether a tensor that stores the entries of `from` stores no others.
bool addsNoPadding(Value tensor, Value from) {
  return isSparse(from.getType()) &&
         (!storesPadding(tensor) || sparse_tensor::getSparseTensorEncoding(tensor.getType()) ==
                                        sparse_tensor::getSparseTensorEncoding(from.getType()));
}

/// The matrix of whose entries the tensor stores `true` for some, and nothing else.
Value findCompared(Value tensor) {
  const std::optional<Schedule> schedule = kernelSchedule(tensor.getDefiningOp());
  if (!schedule || !schedule->filters || schedule->newPattern || !followsRows(*schedule) ||
      storesPadding(tensor))
    return {};
  linalg::GenericOp op = schedule->op;
  auto kept = op.getBody()->getTerminator()->getOperand(0).getDefiningOp<sparse_tensor::SelectOp>();
  const bool keepsTrue = kept && kept.getRegion().front().getTerminator()->getOperand(0) ==
                                     kept.getRegion().getArgument(0);
  return keepsTrue ? schedule->sources[*schedule->driver].tensor : Value();
}

}  // namespace

RowTracer::RowTracer(Value weights) : builder_(weights.getContext()) {
  builder_.setInsertionPointToStart(&scratch_);
  pattern = patternOf(weights);
  if (const Value compared = findCompared(pattern))
    compared_ = patternOf(compared);
}

Value RowTracer::patternOf(Value tensor, int depth) {
  if (const auto known = patterns_.find(tensor); known != patterns_.end())
    return known->second;
  Operation* op = depth < kMostTracedOps ? tensor.getDefiningOp() : nullptr;
  SmallVector<Value> from;
  if (isa_and_present<ConvertOp, tensor::CastOp>(op)) {
    from = {op->getOperand(0)};
  } else if (auto sampled = dyn_cast_if_present<SddmmOp>(op)) {
    from = {sampled.getOut()};
  } else if (const std::optional<Schedule> schedule = kernelSchedule(op);
             schedule && isMap(*schedule) && !schedule->filters && followsRows(*schedule)) {
    SourceSet sources = schedule->newPattern ? 0 : SourceSet{1} << *schedule->driver;
    if (schedule->newPattern)
      for (const SourceSet term : schedule->newPattern->cover.terms())
        sources |= term;
    for (const unsigned source : membersOf(sources))
      from.push_back(schedule->sources[source].tensor);
  }
  if (from.empty() || !llvm::all_of(from, [&](Value one) { return addsNoPadding(tensor, one); }))
    return tensor;
  for (Value& one : from)
    one = patternOf(one, depth + 1);
  return patterns_[tensor] = llvm::all_equal(from) ? from.front() : tensor;
}

bool RowTracer::dependsOnProduct(Value tensor, int depth) {
  if (const auto known = dependences_.find(tensor); known != dependences_.end())
    return known->second;
  auto op = depth < kMostTracedOps ? tensor.getDefiningOp<linalg::GenericOp>() : nullptr;
  const bool depends =
      op ? llvm::any_of(op.getInputs(),
                        [&](Value input) { return dependsOnProduct(input, depth + 1); })
         : isa_and_present<SddmmOp, GemmOp>(tensor.getDefiningOp());
  return dependences_[tensor] = depends;
}

Value RowTracer::trace(Value tensor) {
  if (const auto known = traced_.find(tensor); known != traced_.end())
    return known->second;
  const Value value = traceNew(tensor);
  return traced_[tensor] = value;
}

Value RowTracer::traceNew(Value tensor) {
  if (isSparse(tensor.getType())) {
    if (compared_ && tensor == pattern)
      return createNumber(builder_, tensor.getLoc(), builder_.getI1Type(), -1);
    if (!hasSamePattern(tensor) && patternOf(tensor) != compared_)
      return {};
    if (!compared_ && !dependsOnProduct(tensor))
      return std::exchange(other, tensor) ? Value() : entry = unknownLike(tensor);
  }
  Operation* op = tensor.getDefiningOp();
  if (!op || !ops.insert(op) || ops.size() > kMostTracedOps)
    return {};
  if (!isa<SddmmOp, GemmOp>(op))
    return traceKernel(op);
  return std::exchange(scores, cast<ProductOp>(op)) ? Value() : score = unknownLike(tensor);
}

Value RowTracer::unknownLike(Value tensor) {
  return scratch_.addArgument(getElementTypeOrSelf(tensor), tensor.getLoc());
}

Value RowTracer::evaluate(linalg::GenericOp op, ArrayRef<Value> arguments) {
  const Element yielded = Evaluator(builder_).evaluate(*op.getBody(), Elements(arguments)).front();
  return yielded.presence.isAlways() ? yielded.value : Value();
}

Value RowTracer::traceKernel(Operation* op) {
  const std::optional<Schedule> schedule = kernelSchedule(op);
  if (!schedule || !followsRows(*schedule))
    return {};
  SmallVector<Value> arguments;
  for (const Argument& argument : schedule->arguments) {
    arguments.push_back(argument.source ? trace(schedule->sources[*argument.source].tensor)
                                        : argument.uniform);
    if (argument.source && !arguments.back())
      return {};
  }
  if (!schedule->reduces)
    return evaluate(schedule->op, arguments);

  const Value seed = schedule->arguments.back().uniform;
  const Value row = arguments.back() = unknownLike(op->getResult(0));
  const Value next = evaluate(schedule->op, arguments);
  Operation* step = next ? next.getDefiningOp() : nullptr;
  if (!seed || !step || step->getNumOperands() != 2 ||
      !llvm::is_contained(step->getOperands(), row))
    return {};
  const Value term = step->getOperand(step->getOperand(0) == row ? 1 : 0);
  const bool overEntries = schedule->driver && !schedule->newPattern && !schedule->countsAbsent &&
                           hasSamePattern(schedule->sources[*schedule->driver].tensor);
  if (isa<arith::AddFOp>(step) && isConstantZero(seed) && overEntries)
    sums[row] = term;
  // Whatever else a maximum takes in, it cancels.
  else if (isa<arith::MaximumFOp, arith::MaxNumFOp>(step))
    maxima[row] = term;
  return row;
}

}  // namespace spargo::compiler
