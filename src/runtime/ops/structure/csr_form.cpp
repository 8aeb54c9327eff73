#include "runtime/ops/structure/csr_form.h"

#include <algorithm>
#include <array>

namespace spargo::structure {

std::int32_t viewWidth(const IndexOps& ops, const Pattern& pattern, std::int64_t groups) {
  return ops.widthFor(std::max({std::ranges::max(pattern.shape()), pattern.entries(), groups}));
}

std::shared_ptr<const CsrForm> csrForm(const IndexOps& ops, const Pattern& matrix,
                                       bool transposed) {
  if (matrix.shape().size() != 2)
    fail(ErrorKind::InvalidInput, "expected a matrix, but the tensor is ",
         describe(matrix.shape()));
  const std::int32_t width = viewWidth(ops, matrix, 0);
  return matrix.derived().obtain<CsrForm>(width + transposed, [&]() -> CsrForm {
    const Format csr = Format::csr(width);
    if (!transposed && matrix.format() == csr)
      return {{nullptr, ValueMap(matrix.entries())}, nullptr};
    Form form = makeForm(ops, matrix, std::array<std::int32_t, 2>{transposed, !transposed}, csr);
    BufferRef sources = form.values.isIdentity()
                            ? nullptr
                            : ops.stored(form.values.firstSources(ops), width).buffer;
    return {std::move(form), std::move(sources)};
  });
}

}  // namespace spargo::structure
