// Between tensors and the arrays that callers and files hold.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"

namespace spargo {

/// Entries on the host, each with its coordinates.
struct EntryList {
  Shape shape;
  std::vector<std::vector<std::int64_t>> coordinates;  ///< One array a dimension.
  ElementType type = ElementType::F64;
  BufferRef values;
};

/// Builds a tensor, sparse or dense, on the host from entries in any order. Duplicates are added.
/// A coordinate out of range, or a count past the format's index width, is an error.
Tensor fromEntries(EntryList list, const Format& format);

/// The stored entries in storage order; for a dense tensor, all elements.
EntryList toEntries(const Tensor& tensor);

/// A tensor over the caller's arrays, on the host or the device, which may be longer than needed.
/// Broken arrays are an error. Unsorted or repeated coordinates in a format that forbids them are
/// sorted and added, into new arrays.
Tensor assemble(Context& context, ElementType type, Shape shape, Format format,
                std::vector<LevelStorage> levels, BufferRef values);

/// All zeros: a sparse tensor then stores no more than its format must.
Tensor zeros(Context& context, ElementType type, Shape shape, const Format& format = {});

}  // namespace spargo
