#include "compiler/builders.h"
#include "compiler/passes.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_EXPLICITVALUES
#include "compiler/passes.h.inc"

namespace {

/// Other uses hand the tensor on under the same type, so a loop of insertions stays linear.
bool readsEntries(OpOperand& use) {
  Operation* user = use.getOwner();
  if (isa<sparse_tensor::ForeachOp>(user))
    return use.getOperandNumber() == 0;
  return !isa<tensor::InsertOp, tensor::DimOp, sparse_tensor::LvlOp, sparse_tensor::LoadOp,
              sparse_tensor::YieldOp, bufferization::DeallocTensorOp, BranchOpInterface>(user) &&
         !isa<scf::SCFDialect>(user->getDialect());
}

Value buildConstant(OpBuilder& builder, Location location, Attribute number) {
  auto pair = dyn_cast<complex::NumberAttr>(number);
  if (!pair)
    return arith::ConstantOp::create(builder, location, cast<TypedAttr>(number));
  const Type part = cast<ComplexType>(pair.getType()).getElementType();
  return complex::ConstantOp::create(
      builder, location, pair.getType(),
      builder.getArrayAttr({builder.getFloatAttr(part, pair.getReal().convertToDouble()),
                            builder.getFloatAttr(part, pair.getImag().convertToDouble())}));
}

void storeExplicitValue(Value tensor) {
  const Attribute number =
      sparse_tensor::getSparseTensorEncoding(tensor.getType()).getExplicitVal();
  const auto reads = llvm::filter_to_vector(llvm::make_pointer_range(tensor.getUses()),
                                            [](OpOperand* use) { return readsEntries(*use); });
  if (reads.empty() ||
      isa_and_present<tensor::EmptyOp, bufferization::AllocTensorOp>(tensor.getDefiningOp()))
    return;
  OpBuilder builder(tensor.getContext());
  builder.setInsertionPointAfterValue(tensor);
  const Type type = getElementTypeOrSelf(tensor);
  const Value constant = buildConstant(builder, tensor.getLoc(), number);
  const Value filled = createMap(
      builder, tensor.getLoc(), tensor, type,
      [&](OpBuilder& body, Location location, ValueRange entries) -> Value {
        const OpBuilder::InsertionGuard guard(body);
        auto stored = sparse_tensor::UnaryOp::create(body, location, type, entries.front());
        body.createBlock(&stored.getPresentRegion(), {}, type, location);
        sparse_tensor::YieldOp::create(body, location, constant);
        return stored;
      });
  for (OpOperand* use : reads)
    use->set(filled);
}

struct ExplicitValues : impl::ExplicitValuesBase<ExplicitValues> {
  void runOnOperation() override {
    SmallVector<Value> tensors;
    const auto collect = [&](ValueRange values) {
      llvm::copy_if(values, std::back_inserter(tensors), [](Value value) {
        const auto encoding = sparse_tensor::getSparseTensorEncoding(value.getType());
        return encoding && isTensor(value.getType()) && encoding.getExplicitVal();
      });
    };
    getOperation().walk([&](Block* block) { collect(block->getArguments()); });
    getOperation().walk([&](Operation* op) { collect(op->getResults()); });
    llvm::for_each(tensors, storeExplicitValue);

    // MLIR has made sure that an implicitVal is zero, which absent entries are anyway.
    AttrTypeReplacer replacer;
    replacer.addReplacement([](sparse_tensor::SparseTensorEncodingAttr encoding) {
      return encoding.withoutExplicitVal().withoutImplicitVal();
    });
    replacer.recursivelyReplaceElementsIn(getOperation(), /*replaceAttrs=*/true,
                                          /*replaceLocs=*/false, /*replaceTypes=*/true);
  }
};

}  // namespace
}  // namespace spargo::compiler
