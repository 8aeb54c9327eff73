// Deals entries out to the ranks that own them. All ranks call these together.
#pragma once

#include <map>

#include "runtime/distributed/ranks.h"
#include "runtime/ops/structure/assemble.h"

namespace spargo {

/// By the whole size of a dimension, how much of it this rank has. Tensors that meet must agree, so
/// a size that is split for the first time is added.
using OwnSizes = std::map<std::int64_t, std::int64_t>;

/// Of a size that is split already, or else into equal parts.
Bounds boundsFor(Ranks& ranks, OwnSizes& sizes, std::int64_t whole);

/// From entries of the whole shape, any of them on any rank. A sparse result must be a matrix that
/// is split by rows.
Tensor splitEntries(Ranks& ranks, EntryList entries, std::size_t dimension, const Format& format,
                    OwnSizes& sizes);

/// From runs of a dense tensor's elements, which follow each other from rank to rank. It is split
/// along its first dimension.
Tensor splitElements(Ranks& ranks, ElementType type, Shape whole, std::span<const std::byte> run,
                     OwnSizes& sizes);

/// This rank's entries of a matrix that is split along `dimension`. Only that one is numbered as
/// the rank does. This needs no other rank.
EntryList ownEntries(const Ranks& ranks, const Tensor& matrix, std::size_t dimension);

}  // namespace spargo
