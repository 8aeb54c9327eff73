// Counted, copy-on-write tensors. Copying a Tensor shares its storage.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/core/buffer.h"
#include "runtime/core/plans.h"
#include "runtime/core/type_map.h"
#include "support/element_type.h"
#include "support/format.h"

namespace spargo {

/// One level's arrays, exactly as long as their contents; null where the level's kind has none.
struct LevelStorage {
  BufferRef positions;
  BufferRef coordinates;
};

/// Where a sparse tensor's entries are. It never changes, so what is learnt from it stays true.
class Pattern {
public:
  /// Trusts the arrays. Those from outside go through assemble (ops/assemble.h).
  Pattern(Shape shape, Format format, std::vector<LevelStorage> levels, std::int64_t entries);

  const Shape& shape() const { return shape_; }
  const Format& format() const { return format_; }
  const std::vector<LevelStorage>& levels() const { return levels_; }
  /// The number of stored values.
  std::int64_t entries() const { return entries_; }
  /// Never shared with another pattern, unlike an address.
  std::uint64_t id() const { return id_; }

  /// `values` are those that a plan may copy, if any.
  Plans& plans(Context& context, const Buffer* values = nullptr) const;
  /// Other forms of this pattern, such as its transpose, shared by all streams.
  TypeMap& derived() const { return derived_; }

private:
  Shape shape_;
  Format format_;
  std::vector<LevelStorage> levels_;
  std::int64_t entries_;
  std::uint64_t id_;
  mutable PlanStore plans_;
  mutable TypeMap derived_;
};

using PatternRef = std::shared_ptr<const Pattern>;

struct GhostPart;

class Tensor {
public:
  /// A dense tensor. Without `values` its contents are undefined.
  Tensor(ElementType type, Shape shape, BufferRef values = nullptr);
  /// A sparse tensor. Without `values` its stored values are undefined.
  Tensor(ElementType type, PatternRef pattern, BufferRef values = nullptr);

  ElementType type() const { return type_; }
  const Shape& shape() const { return pattern_ ? pattern_->shape() : shape_; }
  std::int64_t size(std::size_t dimension) const { return shape().at(dimension); }
  std::size_t rank() const { return shape().size(); }

  bool isSparse() const { return pattern_ != nullptr; }
  /// Null for a dense tensor.
  const PatternRef& pattern() const { return pattern_; }
  const Format& format() const;
  std::int64_t valueCount() const { return values_->bytes() / sizeOf(type_); }

  /// For reading, as other tensors may share it.
  const BufferRef& values() const { return values_; }
  /// A tensor of this shape and pattern over other values. Without them they are undefined.
  Tensor withValues(ElementType type, BufferRef values) const;
  /// Makes the values this tensor's own, by a copy if they are shared and `access` reads them.
  /// An operation that is given the last Tensor over a buffer therefore works in place.
  Buffer& ownValues(Context& context, Access access);

  /// Null unless this is one rank's block of a split matrix (distributed/halo.h).
  const std::shared_ptr<const GhostPart>& ghostPart() const { return ghostPart_; }
  void setGhostPart(std::shared_ptr<const GhostPart> part) { ghostPart_ = std::move(part); }

private:
  ElementType type_;
  Shape shape_;  ///< Of a dense tensor.
  PatternRef pattern_;
  BufferRef values_;
  std::shared_ptr<const GhostPart> ghostPart_;
};

/// "3x4xf32", or "sparse 3x4xf32".
std::string describe(const Tensor& tensor);

}  // namespace spargo
