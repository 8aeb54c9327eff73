#pragma once

#include <optional>

#include "runtime/core/tensor.h"
#include "runtime/ops/structure/listing.h"

namespace spargo::structure {

/// A sparse tensor's entries while some are dropped, repeated or renumbered. Those of CSR and CSC
/// stay in their groups for as long as they can, which spares a list of rows and a sort.
class Selection {
public:
  /// Both must outlive it.
  Selection(const IndexOps& ops, const Tensor& tensor);

  /// Each entry's place among the tensor's values.
  const Indices& sources() const { return entries_.sources; }
  Indices along(std::size_t dimension);

  /// Keeps the entries at these places, which ascend and may repeat.
  void keep(const Indices& places);
  /// Gives a dimension another size, and each entry its coordinate there.
  void renumber(std::size_t dimension, std::int64_t size, Indices coordinates, bool keepsOrder);
  /// The same, but drops the entries whose coordinate is -1.
  void narrow(std::size_t dimension, std::int64_t size, Indices coordinates, bool keepsOrder);

  Tensor build(const Format& format);
  Listing list();

private:
  void ungroup();

  const IndexOps& ops_;
  const Tensor& tensor_;
  Shape shape_;
  Entries entries_;
  /// While there are groups: where they start. The entries then lack their major coordinates.
  std::optional<Indices> starts_;
  std::size_t major_ = 0;
};

}  // namespace spargo::structure
