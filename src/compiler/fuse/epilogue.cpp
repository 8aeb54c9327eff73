#include "compiler/fuse/conditions.h"
#include "compiler/fuse/linear_form.h"
#include "compiler/passes.h"
#include "compiler/recognise/scalings.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_FUSEEPILOGUE
#include "compiler/passes.h.inc"

namespace {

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

/// What each term of a map is to a product.
struct Roles {
  const LinearTerm *product = nullptr, *out = nullptr, *biasVector = nullptr;
  unsigned biasDimension = 0;
  SmallVector<const LinearTerm*> biases;
};

/// Empty unless the product has a place for every term, in which it gives what the map would.
template <typename Product>
std::optional<Roles> findRoles(Product product, const Schedule& map, const LinearForm& form) {
  linalg::GenericOp op = map.op;
  const AffineMap whole = op.getIndexingMapMatchingResult(op->getResult(0));
  const bool overwritesOut = ProductOp(product).overwritesOut();
  Roles roles;
  for (const LinearTerm& term : form.terms) {
    if (!term.source) {
      roles.biases.push_back(&term);
      continue;
    }
    const Source& source = map.sources[*term.source];
    const std::optional<unsigned> dimension = source.map.getNumResults() == 1
                                                  ? whole.getResultPosition(source.map.getResult(0))
                                                  : std::nullopt;
    if (source.tensor == product.getResult()) {
      if (source.map != whole || std::exchange(roles.product, &term))
        return std::nullopt;
    } else if (dimension && term.isUnscaled() && !roles.biasVector && !product.getBiasVector()) {
      roles.biasVector = &term;
      roles.biasDimension = *dimension;
    } else if (source.map != whole || source.tensor.getType() != product.getOut().getType() ||
               !overwritesOut || std::exchange(roles.out, &term)) {
      return std::nullopt;
    }
  }
  if (!roles.product || (product.getBiasVector() && !roles.product->isUnscaled()))
    return std::nullopt;
  // Alpha scales the sum alone, and only once.
  const bool isBareSum = overwritesOut && !product.getBias() && hasUnscaledSums(product);
  return !roles.product->number || isBareSum ? std::optional(roles) : std::nullopt;
}

/// Moves the product down to the op that uses its result.
void moveBefore(ProductOp product, Operation* user) {
  product->getResult(0).replaceUsesWithIf(
      product.getOut(), [](OpOperand& use) { return isa<tensor::DimOp>(use.getOwner()); });
  product->moveBefore(user);
}

/// Lets the product do the work of the map that alone reads its result, if it can.
template <typename Product>
bool takeInMap(Product product) {
  const Value result = product.getResult();
  const std::optional<Schedule> map = followingKernel(onlyUser(result), result);
  if (!map || !isMap(*map) || product.getRelu() ||
      map->op->getResult(0).getType() != result.getType())
    return false;
  const std::optional<LinearForm> form = findLinearForm(*map);
  const std::optional<Roles> roles = form ? findRoles(product, *map, *form) : std::nullopt;
  if (!roles)
    return false;

  moveBefore(product, map->op);
  ImplicitLocOpBuilder builder(map->op->getLoc(), product);
  const Type element = getElementTypeOrSelf(result);
  const Value scale = roles->product->buildScale(builder, element);
  mergeScale(builder, product, product.getAlphaMutable(), scale);
  // Where there are other terms, the scale is a sign.
  if (!ProductOp(product).overwritesOut())
    mergeScale(builder, product,
               product.getBeta() ? product.getBetaMutable() : product.getScaleOutMutable(), scale);
  if (product.getBias())
    mergeScale(builder, product, product.getBiasMutable(), scale);

  for (const LinearTerm* term : roles->biases) {
    const Value bias = term->buildScale(builder, element);
    product.getBiasMutable().assign(
        product.getBias() ? arith::AddFOp::create(builder, product.getBias(), bias) : bias);
  }
  if (roles->biasVector) {
    product.getBiasVectorMutable().assign(map->sources[*roles->biasVector->source].tensor);
    product.setBiasDimension(roles->biasDimension);
  }
  if (roles->out) {
    product.getOutMutable().assign(map->sources[*roles->out->source].tensor);
    product.getBetaMutable().clear();
    mergeScale(builder, product, product.getScaleOutMutable(),
               roles->out->buildScale(builder, element));
  }
  product.setRelu(form->relu);
  map->op->replaceAllUsesWith(ValueRange(result));
  map->op->erase();
  return true;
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

/// Lets the product give a dot product of its result, if the other vector exists by then.
void takeInDot(SpmvOp product) {
  const Value result = product.getResult();
  for (Operation* dot : result.getUsers()) {
    const Value other = otherFactorOfDot(dot, result);
    if (!other || !DominanceInfo().properlyDominates(other, product))
      continue;
    product.getDotWithMutable().assign(other);
    Operation* both = OpBuilder(product).create(
        product.getLoc(), product->getName().getIdentifier(), product->getOperands(),
        product.inferResultTypes(), product->getAttrDictionary().getValue());
    dot->replaceAllUsesWith(both->getResults().drop_front());
    dot->erase();
    product->replaceAllUsesWith(both->getResults().take_front());
    product.erase();
    return;
  }
}

template <typename Product>
void fuseInto(Product product) {
  if (product->getNumResults() > 1 ||
      !isa<Float32Type, Float64Type>(getElementTypeOrSelf(product.getOut())))
    return;
  while (takeInMap(product)) {
  }
  if constexpr (std::is_same_v<Product, SpmvOp>)
    takeInDot(product);
}

struct FuseEpilogue : impl::FuseEpilogueBase<FuseEpilogue> {
  void runOnOperation() override {
    SmallVector<ProductOp> products;
    getOperation().walk([&](ProductOp product) { products.push_back(product); });
    for (const ProductOp product : products)
      llvm::TypeSwitch<Operation*>(product).Case<SpmvOp, SpmmOp>([](auto op) { fuseInto(op); });
  }
};

}  // namespace
}  // namespace spargo::compiler
