// How values follow their entries from one pattern into another.
#pragma once

#include <cstdint>

#include "runtime/core/tensor.h"
#include "runtime/ops/structure/entries.h"

namespace spargo::structure {

class ValueMap {
public:
  /// Leaves `count` values where they are.
  explicit ValueMap(std::int64_t count);
  /// Entry i goes to slots[i], and the rest of the `targetCount` places become zero.
  ValueMap(const DistinctEntries& entries, std::int64_t sourceCount, Indices slots,
           std::int64_t targetCount);

  bool isIdentity() const;
  bool merges() const { return !runs_.isIota(); }
  /// Each entry's first place among the source's values.
  Indices firstSources(const IndexOps& ops) const { return ops.gather(sources_, runs_); }

  /// Before it is kept for long: a sort may have left its places wider than they need be.
  void narrow(const IndexOps& ops);

  BufferRef apply(const IndexOps& ops, ElementType type, const BufferRef& values,
                  Folding folding = {}) const;
  /// The tensor's values, converted and then mapped. They are kept among its pattern's plans until
  /// its values change.
  BufferRef applyKept(const IndexOps& ops, const Tensor& tensor, ElementType type,
                      bool conjugate) const;
  /// The way back. Of places that were merged, the first gets the value and the others zero.
  BufferRef revert(const IndexOps& ops, ElementType type, const BufferRef& values) const;

private:
  Indices sources_, runs_, slots_;
  std::int64_t sourceCount_, targetCount_;
  bool hasLongRuns_ = false;
  std::int64_t id_ = 0;  ///< Tells maps apart among the plans; all identities share 0.
};

/// result[i] = values[places[i]], or zero where that place is negative.
BufferRef takeValues(const IndexOps& ops, ElementType type, const BufferRef& values,
                     const Indices& places);

/// `values` itself if there is nothing to do.
BufferRef castBuffer(const IndexOps& ops, const BufferRef& values, ElementType from, ElementType to,
                     bool conjugate);

BufferRef zeroBuffer(Context& context, ElementType type, std::int64_t count);

}  // namespace spargo::structure
