#include "frontend/expression/types.h"

#include "compiler/abi_types.h"
#include "support/abi_types.h"
#include "support/format_names.h"

using namespace mlir;
using sparse_tensor::LevelFormat;
using sparse_tensor::LevelPropNonDefault;

namespace spargo::frontend {
namespace {

sparse_tensor::LevelType levelTypeOf(const Level& level) {
  // In the order of LevelKind.
  constexpr LevelFormat kFormats[] = {LevelFormat::Dense, LevelFormat::Compressed,
                                      LevelFormat::LooseCompressed, LevelFormat::Singleton,
                                      LevelFormat::NOutOfM};
  std::vector<LevelPropNonDefault> properties;
  if (!level.unique)
    properties.push_back(LevelPropNonDefault::Nonunique);
  if (!level.ordered)
    properties.push_back(LevelPropNonDefault::Nonordered);
  if (level.kind == LevelKind::Singleton && !level.interleaved)
    properties.push_back(LevelPropNonDefault::SoA);
  return *sparse_tensor::buildLevelType(kFormats[static_cast<int>(level.kind)], properties,
                                        level.stored,
                                        level.kind == LevelKind::Structured ? level.blockSize : 0);
}

AffineExpr coordinateOf(MLIRContext* context, const Level& level) {
  const AffineExpr whole = getAffineDimExpr(level.dimension, context);
  if (level.part == LevelPart::Whole)
    return whole;
  return level.part == LevelPart::Block ? whole.floorDiv(level.blockSize) : whole % level.blockSize;
}

Attribute encodingOf(MLIRContext* context, const Format& format, std::size_t rank) {
  if (format.isDense())
    return {};
  const auto coordinates = llvm::map_to_vector(
      format.levels, [&](const Level& level) { return coordinateOf(context, level); });
  return sparse_tensor::SparseTensorEncodingAttr::get(
      context, llvm::map_to_vector(format.levels, levelTypeOf),
      AffineMap::get(rank, 0, coordinates, context), {}, 8 * format.positionBytes,
      8 * format.coordinateBytes);
}

}  // namespace

Type typeOf(MLIRContext* context, ElementType element) {
  switch (element) {
  case ElementType::I1: return IntegerType::get(context, 1);
  case ElementType::F16: return Float16Type::get(context);
  case ElementType::BF16: return BFloat16Type::get(context);
  case ElementType::F32: return Float32Type::get(context);
  case ElementType::F64: return Float64Type::get(context);
  case ElementType::C32:
  case ElementType::C64: return ComplexType::get(typeOf(context, realOf(element)));
  default: return IntegerType::get(context, 8 * sizeOf(element));
  }
}

Type typeOf(MLIRContext* context, const Operand& operand) {
  const Type element = typeOf(context, operand.number.element);
  if (operand.isNumber)
    return element;
  const std::size_t rank = operand.shape.size();
  return RankedTensorType::get(SmallVector<int64_t>(rank, ShapedType::kDynamic), element,
                               encodingOf(context, operand.format, rank));
}

Operand operandFor(Type type) {
  const SpargoType described = compiler::abiType(type);
  Operand operand{.number = {abi::elementOf(described)},
                  .shape = abi::shapeOf(described),
                  .format = abi::formatOf(described),
                  .isNumber = described.isScalar != 0};
  if (const auto rank = static_cast<int32_t>(operand.shape.size());
      nameOf(operand.format) == "other")
    operand.format = rank == 2 ? Format::csr(8) : Format::coo(rank, 8);
  return operand;
}

}  // namespace spargo::frontend
