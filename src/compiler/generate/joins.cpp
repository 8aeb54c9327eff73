#include "compiler/generate/joins.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// Adds `scale` times the index to `form`, which has a factor for each loop and then an offset.
/// False if the index has no such form.
bool addLinear(AffineExpr index, int64_t scale, MutableArrayRef<int64_t> form) {
  if (const auto loop = dyn_cast<AffineDimExpr>(index)) {
    form[loop.getPosition()] += scale;
    return true;
  }
  if (const auto constant = dyn_cast<AffineConstantExpr>(index)) {
    form.back() += scale * constant.getValue();
    return true;
  }
  const auto both = dyn_cast<AffineBinaryOpExpr>(index);
  if (index.getKind() == AffineExprKind::Add)
    return addLinear(both.getLHS(), scale, form) && addLinear(both.getRHS(), scale, form);
  const auto factor = both ? dyn_cast<AffineConstantExpr>(both.getRHS()) : nullptr;
  return index.getKind() == AffineExprKind::Mul && factor &&
         addLinear(both.getLHS(), scale * factor.getValue(), form);
}

bool appendLinear(AffineMap map, SmallVectorImpl<int64_t>& forms) {
  return llvm::all_of(map.getResults(), [&](AffineExpr index) {
    forms.append(map.getNumDims() + 1, 0);
    return addLinear(index, 1, MutableArrayRef(forms).take_back(map.getNumDims() + 1));
  });
}

/// The operands and attributes that both ops have.
struct JoinFields {
  JoinFields(OpBuilder& builder, const Schedule& schedule, const Iterations& iterations)
      : loops(iterations.loops.begin(), iterations.loops.end()) {
    linalg::GenericOp op = schedule.op;
    for (const Range& range : cast<linalg::LinalgOp>(*op).createLoopRanges(builder, op.getLoc()))
      sizes.push_back(getValueOrCreateConstantIndexOp(builder, op.getLoc(), range.size));
    DenseMap<unsigned, unsigned> numbers;
    for (const SourceSet term : iterations.cover.terms()) {
      cover.push_back(0);
      for (const unsigned source : membersOf(term)) {
        const auto [number, isNew] = numbers.try_emplace(source, sources.size());
        cover.back() |= int64_t{1} << number->second;
        if (!isNew)
          continue;
        sources.push_back(schedule.sources[source].tensor);
        appendLinear(schedule.sources[source].map, indices);
      }
    }
  }

  SmallVector<Value> sources, sizes;
  SmallVector<int64_t> indices, cover;
  SmallVector<int32_t> loops;
};

}  // namespace

SourceSet joinableSources(const Schedule& schedule) {
  SourceSet joinable = 0;
  for (const unsigned source : membersOf(sparseSources(schedule)))
    if (SmallVector<int64_t> forms;
        schedule.sources[source].hasValues && appendLinear(schedule.sources[source].map, forms))
      joinable |= SourceSet{1} << source;
  return joinable;
}

Cover restrictedTo(const Cover& cover, SourceSet sources) {
  Cover restricted;
  for (const SourceSet term : cover.terms())
    restricted = restricted | Cover::of(term & sources);
  return restricted;
}

Value createPattern(OpBuilder& builder, const Schedule& schedule, const Iterations& iterations,
                    RankedTensorType type) {
  const JoinFields join(builder, schedule, iterations);
  return PatternOp::create(builder, schedule.op->getLoc(), type.clone(builder.getI1Type()),
                           join.sources, join.sizes, join.indices, join.cover, join.loops);
}

TermsOp createTerms(OpBuilder& builder, const Schedule& schedule, const Iterations& iterations,
                    Value groups, Value from) {
  const JoinFields join(builder, schedule, iterations);
  const SmallVector<int64_t> shape(join.loops.size() + (groups ? 1 : 0), ShapedType::kDynamic);
  return TermsOp::create(builder, schedule.op->getLoc(),
                         coordinateListType(RankedTensorType::get(shape, builder.getI1Type())),
                         RankedTensorType::get({}, builder.getI64Type()), join.sources, join.sizes,
                         join.indices, join.cover, join.loops, groups, from);
}

RankedTensorType coordinateListType(RankedTensorType type) {
  using namespace sparse_tensor;
  SmallVector<LevelType> levels;
  for (const int64_t level : llvm::seq(type.getRank())) {
    std::vector<LevelPropNonDefault> properties;
    if (level + 1 < type.getRank())
      properties.push_back(LevelPropNonDefault::Nonunique);
    if (level > 0)
      properties.push_back(LevelPropNonDefault::SoA);
    levels.push_back(
        *buildLevelType(level == 0 ? LevelFormat::Compressed : LevelFormat::Singleton, properties));
  }
  return type.cloneWithEncoding(SparseTensorEncodingAttr::get(
      type.getContext(), levels,
      AffineMap::getMultiDimIdentityMap(type.getRank(), type.getContext())));
}

}  // namespace spargo::compiler
