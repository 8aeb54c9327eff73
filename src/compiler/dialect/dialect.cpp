#include "compiler/dialect/dialect.h"

#include "llvm/Support/FormatVariadic.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/InliningUtils.h"

#include "compiler/dialect/dialect.cpp.inc"
#include "compiler/dialect/enums.cpp.inc"
#include "compiler/dialect/interfaces.cpp.inc"

#define GET_OP_CLASSES
#include "compiler/dialect/ops.cpp.inc"

using namespace mlir;

namespace spargo::compiler {
namespace {

struct InlineEverything : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation*, Region*, bool, IRMapping&) const override { return true; }
};

bool isZero(Attribute value) {
  if (auto parts = dyn_cast<ArrayAttr>(value))
    return llvm::all_of(parts, isZero);
  if (auto elements = dyn_cast<SplatElementsAttr>(value))
    return isZero(elements.getSplatValue<Attribute>());
  return matchPattern(value, m_Zero()) || matchPattern(value, m_AnyZeroFloat());
}

}  // namespace

void SpargoDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "compiler/dialect/ops.cpp.inc"
      >();
  addInterfaces<InlineEverything>();
}

Value withoutCasts(Value tensor) {
  while (auto cast = tensor.getDefiningOp<tensor::CastOp>())
    tensor = cast.getSource();
  return tensor;
}

bool isEmptyTensor(Value tensor) {
  return withoutCasts(tensor).getDefiningOp<tensor::EmptyOp>() != nullptr;
}

Value createEmptyLike(OpBuilder& builder, Location location, Value like, RankedTensorType type) {
  SmallVector<Value> sizes;
  for (const int64_t dimension : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dimension))
      sizes.push_back(builder.createOrFold<tensor::DimOp>(location, like, dimension));
  return tensor::EmptyOp::create(builder, location, type, sizes);
}

std::string describe(Location location) {
  const auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place)
    return "<unknown>";
  return llvm::formatv("{0}:{1}:{2}", place.getFilename().getValue(), place.getLine(),
                       place.getColumn());
}

bool isConstantZero(Value value) {
  Attribute constant;
  return matchPattern(value, m_Constant(&constant)) && isZero(constant);
}

}  // namespace spargo::compiler
