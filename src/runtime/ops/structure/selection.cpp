#include "runtime/ops/structure/selection.h"

#include <utility>

#include "runtime/ops/structure/forms.h"
#include "runtime/ops/structure/groups.h"
#include "runtime/ops/structure/level_walk.h"

namespace spargo::structure {

Selection::Selection(const IndexOps& ops, const Tensor& tensor)
    : ops_(ops), tensor_(tensor), shape_(tensor.shape()) {
  if (!isGrouped(tensor.format())) {
    entries_ = entriesOf(ops, *tensor.pattern());
    return;
  }
  const Groups groups = Groups::of(*tensor.pattern());
  entries_ = {std::vector<Indices>(2), Indices::iota(tensor.valueCount())};
  entries_.coordinates[groups.minor()] = groups.coordinates;
  starts_ = groups.starts;
  major_ = groups.major;
}

void Selection::ungroup() {
  if (starts_)
    entries_.coordinates[major_] = ops_.expand(*starts_, sources().count);
  starts_.reset();
}

Indices Selection::along(std::size_t dimension) {
  if (dimension == major_)
    ungroup();
  return entries_.coordinates[dimension];
}

void Selection::keep(const Indices& places) {
  if (places.isIota() && places.count == sources().count)
    return;
  for (std::size_t d = 0; d < shape_.size(); ++d) {
    if (starts_ && d == major_)
      starts_ = ops_.countBelow(places, *starts_);
    else
      entries_.coordinates[d] = ops_.gather(entries_.coordinates[d], places);
  }
  entries_.sources = ops_.gather(entries_.sources, places);
}

void Selection::renumber(std::size_t dimension, std::int64_t size, Indices coordinates,
                         bool keepsOrder) {
  if (dimension == major_ || !keepsOrder)
    ungroup();
  entries_.coordinates[dimension] = std::move(coordinates);
  shape_[dimension] = size;
}

void Selection::narrow(std::size_t dimension, std::int64_t size, Indices coordinates,
                       bool keepsOrder) {
  const Indices kept = ops_.selectFound(coordinates);
  renumber(dimension, size, std::move(coordinates), true);
  keep(kept);
  if (!keepsOrder)
    ungroup();
}

Tensor Selection::build(const Format& format) {
  const ElementType type = tensor_.type();
  if (starts_ && isGrouped(format))
    return fromGroups(ops_, {major_, *starts_, entries_.coordinates[1 - major_]}, type,
                      takeValues(ops_, type, tensor_.values(), sources()), shape_, format);
  ungroup();
  return arrange(ops_, entries_, mayRepeat(tensor_.format()), type, tensor_.values(), shape_,
                 format);
}

Listing Selection::list() {
  ungroup();
  return {entries_.coordinates, takeValues(ops_, tensor_.type(), tensor_.values(), sources()),
          sources().count};
}

}  // namespace spargo::structure
