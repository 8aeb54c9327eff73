#pragma once

#include <memory>

#include "runtime/ops/structure/forms.h"

namespace spargo::structure {

/// What a matrix's pattern keeps of its csrView.
struct CsrForm {
  /// Its pattern is null where the matrix is its own view, as a pattern must not hold itself.
  Form form;
  BufferRef sources;  ///< As in CsrView.

  PatternRef patternOr(const PatternRef& own) const { return form.pattern ? form.pattern : own; }
};

std::shared_ptr<const CsrForm> csrForm(const IndexOps& ops, const Pattern& matrix, bool transposed);

/// The one index width of a view of this pattern with that many groups.
std::int32_t viewWidth(const IndexOps& ops, const Pattern& pattern, std::int64_t groups);

}  // namespace spargo::structure
