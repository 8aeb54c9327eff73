// The same entries in another format or dimension order.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "runtime/ops/structure/value_map.h"

namespace spargo::structure {

using Permutation = std::span<const std::int32_t>;

/// Item d of the result is item permutation[d].
template <typename T>
std::vector<T> permuted(const std::vector<T>& items, Permutation permutation) {
  std::vector<T> result;
  result.reserve(permutation.size());
  for (const std::int32_t from : permutation)
    result.push_back(items[from]);
  return result;
}

/// Another form of a pattern, and how the values get there.
struct Form {
  PatternRef pattern;
  ValueMap values;
};

/// Whether the pattern's arrays, but for their widths, are those of the permuted pattern in
/// `format`, as CSC's are those of its transpose in CSR.
bool sharesLevels(const Pattern& pattern, Permutation permutation, const Format& format);

/// Holds no reference to `pattern`. The format is sparse.
Form makeForm(const IndexOps& ops, const Pattern& pattern, Permutation permutation,
              const Format& format);

/// The pattern of entries in any order, whose sources lie among `sourceCount` values. The format is
/// sparse.
Form formOf(const IndexOps& ops, const Entries& entries, std::int64_t sourceCount,
            const Shape& shape, const Format& format);

/// A tensor, sparse or dense, from entries in any order, of which there are no two at one place
/// unless `mayRepeat`. A structured format takes the nonzeros alone.
Tensor arrange(const IndexOps& ops, const Entries& entries, bool mayRepeat, ElementType type,
               const BufferRef& values, const Shape& shape, const Format& format,
               Folding folding = {});

/// A dense tensor permuted and in `format`: if that is sparse, its nonzeros.
Tensor fromDense(const IndexOps& ops, const Tensor& dense, Permutation permutation,
                 const Format& format);

}  // namespace spargo::structure
