// Entries beside their values: the form in which those of several tensors are put together.
#pragma once

#include <span>
#include <vector>

#include "runtime/core/tensor.h"
#include "runtime/ops/structure/entries.h"

namespace spargo::structure {

struct Listing {
  std::vector<Indices> coordinates;  ///< One array a dimension.
  BufferRef values;
  std::int64_t count = 0;
};

/// The stored entries in storage order; for a dense tensor, all elements.
Listing listEntries(const IndexOps& ops, const Tensor& tensor);

/// The tensor without the zeros that its format has to store: all of them, if it is dense.
Tensor withoutPadding(const IndexOps& ops, const Tensor& tensor);

/// The entries of that tensor.
Listing listSparsely(const IndexOps& ops, const Tensor& tensor);

/// A tensor of the entries of all the listings. Those at one place are folded, in this order.
Tensor joinListings(const IndexOps& ops, std::span<const Listing> listings, ElementType type,
                    const Shape& shape, const Format& format, Folding folding = {});

/// Copies into `all` from place `start` on, and adds `shift` to each.
void copyIndices(const IndexOps& ops, IndexArray all, std::int64_t start, const Indices& part,
                 std::int64_t shift = 0);
void copyValues(const IndexOps& ops, DevicePtr all, std::size_t startByte, const BufferRef& part);

}  // namespace spargo::structure
