#include "runtime/ops/structure/csr_view.h"

#include <array>
#include <utility>

#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/csr_form.h"

namespace spargo {

using namespace structure;

namespace {

/// Makes csrView give 64-bit indices while it lives.
class WideIndicesScope {
public:
  explicit WideIndicesScope(Options& options)
      : options_(options), before_(std::exchange(options.wideIndices, true)) {}
  WideIndicesScope(const WideIndicesScope&) = delete;
  WideIndicesScope& operator=(const WideIndicesScope&) = delete;
  ~WideIndicesScope() { options_.wideIndices = before_; }

private:
  Options& options_;
  bool before_;
};

}  // namespace

CsrView csrView(Context& context, const PatternRef& pattern, bool transposed) {
  const auto kept = csrForm(IndexOps(context), *pattern, transposed);
  return {kept->patternOr(pattern), kept->sources, kept->form.values.merges()};
}

bool hasWideIndices(const Pattern& csr) { return csr.format().positionBytes == 8; }

PatternRef widenIf(bool wide, Context& context, const PatternRef& csr) {
  if (!wide || hasWideIndices(*csr))
    return csr;
  const WideIndicesScope scope(context.options());
  return csrView(context, csr, /*transposed=*/false).pattern;
}

Tensor asCsr(Context& context, const Tensor& matrix, bool transposed, ElementType type,
             bool conjugate) {
  const IndexOps ops(context);
  if (!matrix.isSparse()) {
    const Tensor sparse =
        transpose(context, matrix, std::array<std::int32_t, 2>{transposed, !transposed},
                  Format::csr(ops.widthFor(matrix.valueCount())));
    return asCsr(context, sparse, false, type, conjugate);
  }
  const auto kept = csrForm(ops, *matrix.pattern(), transposed);
  return {type, kept->patternOr(matrix.pattern()),
          kept->form.values.applyKept(ops, matrix, type, conjugate)};
}

Tensor fromCsr(Context& context, const Tensor& csr, const PatternRef& original, bool transposed) {
  const IndexOps ops(context);
  const auto kept = csrForm(ops, *original, transposed);
  if (csr.valueCount() != kept->patternOr(original)->entries())
    fail(ErrorKind::Internal, describe(csr), " is not over the CSR view of its original");
  return {csr.type(), original, kept->form.values.revert(ops, csr.type(), csr.values())};
}

CsrOperand csrOperand(Context& context, const Tensor& csr) {
  CsrOperand operand = csrOperand(context, *csr.pattern());
  operand.values = csr.values()->device(context, Access::Read);
  operand.type = csr.type();
  operand.valuesVersion = csr.values()->version();
  operand.plans = &csr.pattern()->plans(context, csr.values().get());
  return operand;
}

CsrOperand csrOperand(Context& context, const Pattern& csr) {
  const LevelStorage& level = csr.levels().at(1);
  return {.rows = csr.shape()[0],
          .columns = csr.shape()[1],
          .entries = csr.entries(),
          .wideIndices = hasWideIndices(csr),
          .positions = level.positions->device(context, Access::Read),
          .coordinates = level.coordinates->device(context, Access::Read),
          .patternId = csr.id(),
          .plans = &csr.plans(context)};
}

}  // namespace spargo
