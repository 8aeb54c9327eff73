#include "runtime/ops/edges/edges.h"

#include <algorithm>
#include <array>

#include "runtime/ops/structure/csr_view.h"
#include "runtime/ops/structure/index_vectors.h"

namespace spargo {

using namespace structure;

namespace {

/// Vouches for the values of grouped edges, which kernels take as indices.
struct CheckedColumns {
  std::uint64_t version;
  std::int64_t count;
};

/// Checks the operands of one op against its edges, and puts them on the device.
class Walk {
public:
  /// `like` gives the element type and the number of heads.
  Walk(Context& context, const Tensor& edges, const Tensor& like)
      : context_(context), edges_(edges), type_(like.type()), heads_(like.size(1)) {
    const auto checked = edges.pattern()->derived().find<CheckedColumns>();
    require(checked && checked->version == edges.values()->version(),
            "expected edges from group_edges, but got ", describe(edges));
    require(!isInteger(type_) && !isComplex(type_), "features must be real, but are of ", type_);
    require(heads_ <= INT32_MAX, "there are over 2^31 heads");
    rows = edges.size(0);
    columns = checked->count;
    count = edges.valueCount();
  }

  std::int64_t rows, columns, count;

  edge::Features read(const Tensor* features, std::int64_t nodes, std::int64_t width) const {
    return {read(features, {nodes, heads_, width}, type_), width};
  }
  edge::Features write(Tensor& features, std::int64_t nodes, std::int64_t width) const {
    return {write(features, {nodes, heads_, width}, type_), width};
  }
  DevicePtr readEdges(const Tensor* numbers) const { return read(numbers, {count, heads_}, type_); }
  DevicePtr writeEdges(Tensor& numbers) const { return write(numbers, {count, heads_}, type_); }
  DevicePtr readSums(const Tensor& sums) const {
    return read(&sums, {rows, heads_}, sumType(type_));
  }
  DevicePtr writeSums(Tensor& sums) const { return write(sums, {rows, heads_}, sumType(type_)); }
  DeviceMemory allocateSums(std::int64_t items) const {
    return context_.allocate(arrayBytes(elementCount({items, heads_}), sizeOf(sumType(type_))));
  }

  edge::Gate gateOf(const std::vector<Tensor>& gate, std::int64_t width, bool isReversed) const {
    if (gate.empty())
      return {};
    require(gate.size() == 2 || gate.size() == 3,
            "a gate has features, a result and perhaps weights");
    return {read(&gate[0], isReversed ? rows : columns, width),
            read(&gate[1], isReversed ? columns : rows, width),
            readEdges(gate.size() > 2 ? &gate[2] : nullptr), isReversed};
  }

  /// One pass for each slab of the features, and one if there are none.
  void run(std::int64_t width, const EdgeWork& work) const {
    if (rows == 0 || heads_ == 0)
      return;
    const CsrOperand operand = csrOperand(context_, edges_);
    for (std::int64_t first = 0; first == 0 || first < width; first += edge::kSlabWidth) {
      const auto own =
          static_cast<std::int32_t>(std::clamp<std::int64_t>(width - first, 1, edge::kSlabWidth));
      context_.device().kernels<EdgeKernels>().walk(
          context_, operand, {type_, static_cast<std::int32_t>(heads_), first, own}, work);
    }
  }

private:
  static void check(const Tensor& tensor, const Shape& shape, ElementType type) {
    if (tensor.isSparse() || tensor.shape() != shape || tensor.type() != type)
      fail(ErrorKind::InvalidInput, "these edges need a dense ", describe(shape), "x", type,
           ", but got ", describe(tensor));
  }
  DevicePtr read(const Tensor* tensor, const Shape& shape, ElementType type) const {
    if (tensor == nullptr)
      return {};
    check(*tensor, shape, type);
    return tensor->values()->device(context_, Access::Read);
  }
  DevicePtr write(Tensor& tensor, const Shape& shape, ElementType type) const {
    check(tensor, shape, type);
    return tensor.ownValues(context_, Access::Overwrite).device(context_, Access::Overwrite);
  }

  Context& context_;
  const Tensor& edges_;
  ElementType type_;
  std::int64_t heads_;
};

edge::Attention attentionOf(const Walk& walk, const EdgeScores& scores) {
  const std::int64_t depth = scores.keys.size(2), width = scores.values.size(2);
  if (std::max(depth, width) > edge::kSlabWidth)
    fail(ErrorKind::Unsupported, "a head of edge_attention may have ", edge::kSlabWidth,
         " features at most");
  return {.queries = walk.read(&scores.queries, walk.rows, depth),
          .keys = walk.read(&scores.keys, walk.columns, depth),
          .values = walk.read(&scores.values, walk.columns, width),
          .vector = walk.read(scores.vector, 1, depth),
          .factors = walk.readEdges(scores.factors),
          .number = scores.number,
          .isAdditive = scores.isAdditive};
}

}  // namespace

Tensor groupEdges(Context& context, const Tensor& rows, const Tensor& columns, Scalar rowCount,
                  Scalar columnCount) {
  const Shape sizes{rowCount.as<std::int64_t>(), columnCount.as<std::int64_t>()};
  const std::int64_t count = rows.valueCount();
  require(std::ranges::min(sizes) >= 0, "a graph cannot have a negative number of nodes");
  if (std::max(count, std::ranges::max(sizes)) >= INT32_MAX)
    fail(ErrorKind::Unsupported, "a list of edges must have under 2^31 edges and nodes");
  for (const Tensor* ends : {&rows, &columns})
    require(ends->type() == ElementType::I32 || ends->type() == ElementType::I64,
            "the ends of edges must be i32 or i64, not ", ends->type());

  const IndexOps ops(context);
  const IndexVectors ends = checkIndices(ops, std::array{rows, columns}, sizes, 0, false);
  const IndexOps::Sorted sorted = ops.sort(ends.indices[0], sizes[0], Indices::iota(count));
  const Indices neighbours = Indices::create(count, 4);
  ops.forEach(count, step::Gather{ops.write(neighbours), ops.read(ends.indices[1]),
                                  ops.read(sorted.payload)});
  std::vector<LevelStorage> levels{{},
                                   {ops.stored(ops.compress(sorted.keys, sizes[0]), 4).buffer,
                                    ops.stored(sorted.payload, 4).buffer}};
  const auto pattern =
      std::make_shared<Pattern>(Shape{sizes[0], count}, Format::csr(), std::move(levels), count);
  pattern->derived().put(
      std::make_shared<CheckedColumns>(CheckedColumns{neighbours.buffer->version(), sizes[1]}));
  return {ElementType::I32, pattern, neighbours.buffer};
}

Tensor edgeSum(Context& context, const Tensor& edges, const Tensor& features, Tensor out,
               const Tensor* weights, const std::vector<Tensor>& gate, Fold fold, bool isMean,
               bool isReversed) {
  require(fold == Fold::Add || fold == Fold::Min || fold == Fold::Max,
          "edges fold by add, min or max");
  const Walk walk(context, edges, features);
  const std::int64_t width = features.size(2);
  walk.run(width,
           edge::Sum{walk.read(&features, walk.columns, width), walk.write(out, walk.rows, width),
                     walk.readEdges(weights), walk.gateOf(gate, width, isReversed), fold, isMean});
  return out;
}

Tensor edgeDots(Context& context, const Tensor& edges, const Tensor& left, const Tensor& right,
                Tensor out, const std::vector<Tensor>& gate) {
  const Walk walk(context, edges, left);
  const std::int64_t width = left.size(2);
  walk.run(width,
           edge::Dots{walk.read(&left, walk.rows, width), walk.read(&right, walk.columns, width),
                      walk.writeEdges(out), walk.gateOf(gate, width, false)});
  return out;
}

std::pair<Tensor, Tensor> edgeAttention(Context& context, EdgeScores&& scores, Tensor out,
                                        Tensor logSums) {
  const Walk walk(context, scores.edges, scores.values);
  edge::Attention work = attentionOf(walk, scores);
  work.out = walk.write(out, walk.rows, work.values.width);
  work.logSums = walk.writeSums(logSums);
  walk.run(std::max(work.keys.width, work.values.width), work);
  return {std::move(out), std::move(logSums)};
}

std::vector<Tensor> edgeAttentionGradient(Context& context, EdgeScores&& scores, const Tensor& out,
                                          const Tensor& logSums, const Tensor& reversedEdges,
                                          const Tensor& gradient, Tensor ofQueries, Tensor ofKeys,
                                          Tensor ofValues) {
  const Walk walk(context, scores.edges, scores.values),
      reversed(context, reversedEdges, scores.values);
  require(reversed.rows == walk.columns && reversed.columns == walk.rows &&
              reversed.count == walk.count,
          "the reversed edges are those of another graph");
  const DeviceMemory rowDots = walk.allocateSums(walk.rows),
                     ofScores = walk.allocateSums(walk.count);
  edge::Gradient work{attentionOf(walk, scores)};
  const std::int64_t depth = work.keys.width, width = work.values.width;
  work.out = walk.read(&out, walk.rows, width);
  work.logSums = walk.readSums(logSums);
  work.gradient = walk.read(&gradient, walk.rows, width);
  work.ofQueries = walk.write(ofQueries, walk.rows, depth);
  work.ofKeys = walk.write(ofKeys, walk.columns, depth);
  work.ofValues = walk.write(ofValues, walk.columns, width);
  work.rowDots = rowDots.get();
  work.ofScores = ofScores.get();
  walk.run(width, edge::RowDots{work});
  reversed.run(std::max(depth, width), edge::ColumnGradients{work});
  walk.run(depth, edge::RowGradients{work});
  return {std::move(ofQueries), std::move(ofKeys), std::move(ofValues)};
}

}  // namespace spargo
