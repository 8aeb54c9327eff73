// The iterations of a loop nest at which sparse operands store entries: the one general way to a
// new pattern. It lists the terms, sorts them and folds equal ones, a part at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/core/context.h"
#include "runtime/ops/structure/term_table.h"

namespace spargo {

/// A part has about this many terms, or as many as the operands have entries.
inline constexpr std::int64_t kTermsPerPart = 1 << 23;

struct Join {
  Shape sizes;  ///< Of the loops.
  std::vector<structure::JoinOperand> operands;
  /// Sets of operands, one bit each. An iteration counts if all of any one set store an entry.
  std::vector<std::int64_t> cover;
  /// The loops that are the result's dimensions. Iterations that differ in others alone are one.
  structure::Loops loops;
  std::int64_t termsPerPart = kTermsPerPart;
};

/// The iterations as a pattern, which is kept with the first operand's. The format is not
/// structured.
PatternRef joinedPattern(Context& context, const Join& join, const Format& format);

struct Terms {
  PatternRef pattern;  ///< In COO.
  std::optional<std::int64_t> next;
};

/// The part of the iterations that starts at `from`, or all of them. No two parts share one. With
/// `groups`, a pattern in COO over the first of the loops, the result has one more dimension in
/// front: the number of the iteration's entry in that pattern. Iterations without one are left out.
Terms listTerms(Context& context, const Join& join, const PatternRef& groups,
                std::optional<std::int64_t> from);

}  // namespace spargo
