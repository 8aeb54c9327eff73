#include "compiler/abi_types.h"

#include "mlir/Dialect/SparseTensor/IR/SparseTensorType.h"
#include "mlir/IR/TypeUtilities.h"
#include "support/format.h"

using namespace mlir;
using sparse_tensor::LevelFormat;
using sparse_tensor::SparseTensorType;

namespace spargo::compiler {
namespace {

std::optional<LevelKind> kindOf(sparse_tensor::LevelType type) {
  switch (type.getLvlFmt()) {
  case LevelFormat::Dense: return LevelKind::Dense;
  case LevelFormat::Compressed: return LevelKind::Compressed;
  case LevelFormat::LooseCompressed: return LevelKind::LooseCompressed;
  case LevelFormat::Singleton: return LevelKind::Singleton;
  case LevelFormat::NOutOfM: return LevelKind::Structured;
  default: return std::nullopt;
  }
}

std::optional<SpargoLevel> levelOf(const SparseTensorType& tensor, unsigned number) {
  const sparse_tensor::LevelType type = tensor.getLvlType(number);
  const std::optional<LevelKind> kind = kindOf(type);
  if (!kind)
    return std::nullopt;
  SpargoLevel level{.blockSize = 1,
                    .kind = static_cast<int32_t>(*kind),
                    .stored = kind == LevelKind::Structured ? static_cast<int32_t>(type.getN()) : 0,
                    .unique = sparse_tensor::isUniqueLT(type),
                    .ordered = sparse_tensor::isOrderedLT(type),
                    .interleaved = kind == LevelKind::Singleton &&
                                   !type.isa<sparse_tensor::LevelPropNonDefault::SoA>()};

  AffineExpr coordinate = tensor.getExpandedDimToLvl().getResult(number);
  if (const auto split = dyn_cast<AffineBinaryOpExpr>(coordinate)) {
    const auto size = dyn_cast<AffineConstantExpr>(split.getRHS());
    const bool isBlock = split.getKind() == AffineExprKind::FloorDiv;
    if (!size || size.getValue() <= 0 || (!isBlock && split.getKind() != AffineExprKind::Mod))
      return std::nullopt;
    level.part = static_cast<int32_t>(isBlock ? LevelPart::Block : LevelPart::InBlock);
    level.blockSize = size.getValue();
    coordinate = split.getLHS();
  }
  const auto dimension = dyn_cast<AffineDimExpr>(coordinate);
  if (!dimension)
    return std::nullopt;
  level.dimension = static_cast<int32_t>(dimension.getPosition());
  return level;
}

/// Whether the levels hold each dimension once: whole, or as a block and the place within it.
bool levelsCoverDimensions(const SparseTensorType& tensor) {
  SmallVector<SmallVector<SpargoLevel, 2>> byDimension(tensor.getDimRank());
  for (const unsigned number : llvm::seq<unsigned>(tensor.getLvlRank())) {
    const std::optional<SpargoLevel> level = levelOf(tensor, number);
    if (!level)
      return false;
    byDimension[level->dimension].push_back(*level);
  }
  return llvm::all_of(byDimension, [](ArrayRef<SpargoLevel> levels) {
    const auto isWhole = [](const SpargoLevel& level) {
      return level.part == static_cast<int32_t>(LevelPart::Whole);
    };
    if (levels.size() == 1)
      return isWhole(levels[0]);
    return levels.size() == 2 && llvm::none_of(levels, isWhole) &&
           levels[0].part != levels[1].part && levels[0].blockSize == levels[1].blockSize;
  });
}

int32_t bytesOfWidth(unsigned bits) { return bits == 0 ? 8 : static_cast<int32_t>(bits / 8); }

}  // namespace

std::optional<ElementType> runtimeElementType(Type type) {
  if (type.isIndex())
    return ElementType::I64;
  if (const auto integer = dyn_cast<IntegerType>(type))
    type = IntegerType::get(type.getContext(), integer.getWidth());
  std::string name;
  llvm::raw_string_ostream(name) << type;
  return parseElementType(name);
}

StringRef whyNoAbiType(Type type) {
  const auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor && !type.isIntOrIndexOrFloat() && !isa<ComplexType>(type))
    return "it is neither a number nor a ranked tensor";
  if (!runtimeElementType(getElementTypeOrSelf(type)))
    return "the element types are i1, i8, i16, i32, i64, index, f16, bf16, f32, f64, complex<f32> "
           "and complex<f64>";
  if (!tensor)
    return {};
  const SparseTensorType sparse(tensor);
  if (tensor.getRank() > kSpargoMaxRank || sparse.getLvlRank() > kSpargoMaxLevels)
    return "a tensor has at most 16 dimensions and 32 levels";
  if (sparse.hasEncoding() && !levelsCoverDimensions(sparse))
    return "each dimension must be one level, or a floordiv and a mod by one constant, and no "
           "level may be a batch";
  return {};
}

SpargoType abiType(Type type) {
  SpargoType described{.element =
                           static_cast<int32_t>(*runtimeElementType(getElementTypeOrSelf(type)))};
  const auto tensor = dyn_cast<RankedTensorType>(type);
  described.isScalar = !tensor;
  if (!tensor)
    return described;
  for (const int64_t size : tensor.getShape())
    described.shape[described.rank++] = ShapedType::isDynamic(size) ? kSpargoAnySize : size;
  if (const SparseTensorType sparse(tensor); sparse.hasEncoding()) {
    described.positionBytes = bytesOfWidth(sparse.getPosWidth());
    described.coordinateBytes = bytesOfWidth(sparse.getCrdWidth());
    for (const unsigned number : llvm::seq<unsigned>(sparse.getLvlRank()))
      described.levels[described.levelCount++] = *levelOf(sparse, number);
  }
  return described;
}

std::string abiTypeBytes(Type type) {
  const SpargoType described = abiType(type);
  return {reinterpret_cast<const char*>(&described),
          offsetof(SpargoType, levels) + described.levelCount * sizeof(SpargoLevel)};
}

}  // namespace spargo::compiler
