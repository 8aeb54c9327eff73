#pragma once

#include "runtime/ops/structure/assemble.h"

namespace spargo::structure {

/// Puts a long list of entries into the format's order, where that is cheaper than sortAndMerge: it
/// moves values with their coordinates, and goes through memory twice. Duplicates keep their order.
/// The coordinates must be in range.
void presort(EntryList& entries, const Format& format);

}  // namespace spargo::structure
