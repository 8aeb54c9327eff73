#include "compiler/dialect/dialect.h"
#include "compiler/fuse/conditions.h"
#include "compiler/fuse/fusions.h"
#include "compiler/fuse/linear_form.h"
#include "compiler/generate/presence.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// A product with what it has taken in so far. Null scalars stand for an alpha or beta of 1 and a
/// bias of 0.
struct Fused {
  Value result;  ///< That of the last op taken in.
  Value out, alpha, beta, bias, biasVector;
  int biasDimension = 0;
  bool relu = false;
};

Operation* onlyUser(Value value) {
  Operation* only = nullptr;
  for (Operation* user : value.getUsers()) {
    if (isa<tensor::DimOp>(user))
      continue;
    if (only && only != user)
      return nullptr;
    only = user;
  }
  return only;
}

/// The schedule of a dense kernel with one result beside `value`, all in its element type.
std::optional<Schedule> followingKernel(Operation* op, Value value) {
  std::optional<Schedule> schedule = kernelSchedule(op);
  const auto hasElement = [&](Type type) {
    return getElementTypeOrSelf(type) == getElementTypeOrSelf(value);
  };
  const bool fits = schedule && op->getBlock() == value.getParentBlock() &&
                    op->getNumResults() == 1 && sparseSources(*schedule) == 0 &&
                    llvm::all_of(op->getOperandTypes(), hasElement);
  return fits ? std::move(schedule) : std::nullopt;
}

/// The product after the map that alone reads its result, if it can do that map's work.
std::optional<Fused> takeInMap(Fused fused) {
  const std::optional<Schedule> map = followingKernel(onlyUser(fused.result), fused.result);
  if (!map || !isMap(*map) || fused.relu ||
      map->op->getResult(0).getType() != fused.result.getType())
    return std::nullopt;
  const std::optional<LinearForm> form = findLinearForm(*map);
  if (!form)
    return std::nullopt;

  linalg::GenericOp op = map->op;
  const AffineMap whole = op.getIndexingMapMatchingResult(op->getResult(0));
  const auto isProduct = [&](const LinearTerm& term) {
    return term.source && map->sources[*term.source].tensor == fused.result;
  };
  const auto* own = llvm::find_if(form->terms, isProduct);
  if (llvm::count_if(form->terms, isProduct) != 1 || map->sources[*own->source].map != whole ||
      (fused.biasVector && !own->isUnscaled()))
    return std::nullopt;

  // Scalars that turn out not to be needed are dead code.
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  const Type element = getElementTypeOrSelf(fused.result);
  const bool outIsFree = fused.beta && isConstantZero(fused.beta);
  const Value scale = own->buildScale(builder, element);
  const auto scaled = [&](Value value) {
    return value ? builder.createOrFold<arith::MulFOp>(scale, value) : scale;
  };
  fused.alpha = scaled(fused.alpha);
  fused.beta = outIsFree ? fused.beta : scaled(fused.beta);
  fused.bias = fused.bias ? scaled(fused.bias) : Value();

  bool tookOut = !outIsFree;
  for (const LinearTerm& term : llvm::make_filter_range(form->terms, std::not_fn(isProduct))) {
    const Value factor = term.buildScale(builder, element);
    const Source* source = term.source ? &map->sources[*term.source] : nullptr;
    if (!source) {
      fused.bias = fused.bias ? arith::AddFOp::create(builder, fused.bias, factor) : factor;
    } else if (const auto dimension = source->map.getNumResults() == 1
                                          ? whole.getResultPosition(source->map.getResult(0))
                                          : std::nullopt;
               dimension && term.isUnscaled() && !fused.biasVector) {
      fused.biasVector = source->tensor;
      fused.biasDimension = static_cast<int>(*dimension);
    } else if (source->map == whole && source->tensor.getType() == fused.result.getType() &&
               !std::exchange(tookOut, true)) {
      fused.out = source->tensor;
      fused.beta = factor;
    } else {
      return std::nullopt;
    }
  }
  fused.relu = form->relu;
  fused.result = op.getResult(0);
  return fused;
}

/// The other vector, if the op is the dot product of `vector` with it and starts from zero.
Value otherFactorOfDot(Operation* op, Value vector) {
  const std::optional<Schedule> total = followingKernel(op, vector);
  if (!total || total->sources.size() != 2 || total->pointLoops.size() != 1 ||
      !total->combiners[0] ||
      !llvm::all_of(total->sources, [](const Source& source) { return source.map.isIdentity(); }))
    return {};
  const Value seed = total->arguments.back().uniform;
  Block* body = linalg::GenericOp(total->op).getBody();
  auto sum = body->getTerminator()->getOperand(0).getDefiningOp<arith::AddFOp>();
  if (!seed || !isConstantZero(seed) || !sum)
    return {};
  const Value running = body->getArguments().back();
  auto product = sum.getOperand(sum.getLhs() == running ? 1 : 0).getDefiningOp<arith::MulFOp>();
  if (!product || !llvm::is_contained(sum->getOperands(), running))
    return {};
  const auto tensorOf = [&](Value factor) {
    auto argument = dyn_cast<BlockArgument>(factor);
    const auto source = argument && argument.getOwner() == body
                            ? total->arguments[argument.getArgNumber()].source
                            : std::nullopt;
    return source ? total->sources[*source].tensor : Value();
  };
  const Value left = tensorOf(product.getLhs()), right = tensorOf(product.getRhs());
  if (left == right || (left != vector && right != vector))
    return {};
  return left == vector ? right : left;
}

void fuseInto(ProductOp product) {
  const Value plain = product->getResult(0);
  if (!isa<SpmvOp, SpmmOp>(product) || !isa<Float32Type, Float64Type>(getElementTypeOrSelf(plain)))
    return;
  Fused fused{plain, product.getOut(), product.getAlpha(), product.getBeta()};
  while (const std::optional<Fused> next = takeInMap(fused))
    fused = *next;

  Operation* last = fused.result.getDefiningOp();
  Operation* dot = nullptr;
  Value dotWith;
  for (Operation* user : fused.result.getUsers()) {
    const Value other = isa<SpmvOp>(product) ? otherFactorOfDot(user, fused.result) : Value();
    if (other && DominanceInfo().properlyDominates(other, last)) {
      dot = user;
      dotWith = other;
    }
  }
  if (fused.result == plain && !dot)
    return;

  ImplicitLocOpBuilder builder(product.getLoc(), last);
  auto replacement = FusedProductOp::create(
      builder, plain.getType(), dot ? dot->getResult(0).getType() : Type(), product.getA(),
      product.getB(), fused.out, fused.alpha, fused.beta, fused.bias, fused.biasVector, dotWith,
      product.getTransposeA(), product.getTransposeB(), product.getTransposeOut(),
      fused.biasDimension, fused.relu);
  // The ops that were taken in are dead once their sizes are asked of their destinations.
  fused.result.replaceUsesWithIf(
      replacement.getResult(), [](OpOperand& use) { return !isa<tensor::DimOp>(use.getOwner()); });
  if (dot)
    dot->getResult(0).replaceAllUsesWith(replacement.getDot());
}

}  // namespace

void fuseEpilogues(ModuleOp module) {
  SmallVector<ProductOp> products;
  module.walk([&](ProductOp product) { products.push_back(product); });
  llvm::for_each(products, fuseInto);
}

}  // namespace spargo::compiler
