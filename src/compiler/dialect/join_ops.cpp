#include "compiler/dialect/dialect.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

RankedTensorType openPattern(MLIRContext* context, std::size_t rank) {
  return RankedTensorType::get(SmallVector<int64_t>(rank, ShapedType::kDynamic),
                               IntegerType::get(context, 1));
}

template <typename Op>
LogicalResult verifyJoin(Op op) {
  const int64_t loopCount = std::ssize(op.getSizes());
  int64_t dimensions = 0;
  for (const Type type : op.getSources().getTypes())
    dimensions += cast<ShapedType>(type).getRank();
  if (!llvm::all_of(op.getSources().getTypes(), isSparse) || !isSparse(op->getResult(0).getType()))
    return op.emitOpError("expects sparse sources and a sparse result");
  if (std::ssize(op.getIndices()) != dimensions * (loopCount + 1))
    return op.emitOpError() << "expects " << dimensions * (loopCount + 1)
                            << " numbers as indices, but has " << op.getIndices().size();
  constexpr std::size_t kMostSources = 62;
  if (op.getSources().size() > kMostSources ||
      llvm::any_of(op.getCover(), [&](int64_t set) { return set >> op.getSources().size() != 0; }))
    return op.emitOpError() << "expects a cover of its own sources, which are " << kMostSources
                            << " at most";
  for (const int32_t loop : op.getLoops())
    if (loop < 0 || loop >= loopCount || llvm::count(op.getLoops(), loop) > 1)
      return op.emitOpError() << "expects distinct loops below " << loopCount << ", but has "
                              << loop;
  return success();
}

}  // namespace

SmallVector<Type> PatternOp::findResultTypes() {
  return {openPattern(getContext(), getLoopsAttr() ? getLoops().size() : 0)};
}

LogicalResult PatternOp::verify() { return verifyJoin(*this); }

SmallVector<Type> TermsOp::findResultTypes() {
  return {
      openPattern(getContext(), (getLoopsAttr() ? getLoops().size() : 0) + (getGroups() ? 1 : 0)),
      RankedTensorType::get({}, IntegerType::get(getContext(), 64))};
}

LogicalResult TermsOp::verify() {
  if (getGroups() && (!isSparse(getGroups().getType()) ||
                      getGroups().getType().getRank() > std::ssize(getLoops())))
    return emitOpError("expects sparse groups over some of its loops");
  return verifyJoin(*this);
}

}  // namespace spargo::compiler
