#include "runtime/distributed/collectives.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "runtime/distributed/halo.h"
#include "runtime/kernels/folding.h"
#include "runtime/ops/structure/assemble.h"
#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/indexing.h"

namespace spargo {
namespace {

Tensor scalarOf(std::int64_t number) {
  return {ElementType::I64, Shape{}, Buffer::copyOfHost(&number, sizeof(number))};
}

bool linkCanAdd(const Tensor& partial) {
  return partial.type() == ElementType::I32 || partial.type() == ElementType::I64 ||
         partial.type() >= ElementType::F32;
}

std::vector<Tensor> addOverLink(Context& context, Link& link, const std::vector<Tensor>& partials) {
  std::vector<Tensor> totals;
  std::vector<Link::Addends> arrays;
  for (const Tensor& partial : partials) {
    using enum ElementType;
    const ElementType part = partial.type() == C32   ? F32
                             : partial.type() == C64 ? F64
                                                     : partial.type();
    const Tensor& total = totals.emplace_back(partial.type(), partial.shape());
    arrays.push_back({part, partial.values()->device(context, Access::Read),
                      total.values()->device(context, Access::Overwrite),
                      partial.values()->bytes() / sizeOf(part)});
  }
  link.add(context, arrays);
  return totals;
}

void foldInto(const Tensor& like, Folding folding, std::byte* lower, const std::byte* higher) {
  visitType(like.type(), [&]<typename T>() {
    auto* items = reinterpret_cast<T*>(lower);
    for (std::int64_t i = 0, count = like.valueCount(); i < count; ++i)
      items[i] = numericCast<T>(
          fold(numericCast<FoldedAs<T>>(items[i]),
               numericCast<FoldedAs<T>>(reinterpret_cast<const T*>(higher)[i]), folding));
  });
}

/// A message is one piece of memory, so the ranks' parts must lie along the first dimension.
Tensor swappedWithFirst(Context& context, const Tensor& dense, std::int32_t dimension) {
  require(!dense.isSparse() && dimension >= 0 && std::cmp_less(dimension, dense.rank()),
          "cannot exchange dimension ", dimension, " of a ", describe(dense));
  if (dimension == 0)
    return dense;
  std::vector<std::int32_t> order(dense.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[0], order[dimension]);
  return transpose(context, dense, order, Format::dense());
}

std::shared_ptr<const Halo> commonHalo(Ranks& ranks, const std::vector<Tensor>& matrices) {
  std::shared_ptr<const Halo> first = ghostPartOf(matrices.at(0)).halo;
  if (std::ranges::all_of(matrices,
                          [&](const Tensor& one) { return ghostPartOf(one).halo == first; }))
    return first;
  std::vector<std::int64_t> ghosts;
  for (const Tensor& matrix : matrices) {
    const Halo& halo = *ghostPartOf(matrix).halo;
    require(halo.columns == first->columns,
            "the matrices are split among the ranks in different ways");
    ghosts.insert(ghosts.end(), halo.ghosts.begin(), halo.ghosts.end());
  }
  std::ranges::sort(ghosts);
  ghosts.erase(std::ranges::unique(ghosts).begin(), ghosts.end());
  return std::make_shared<Halo>(ranks, first->columns, std::move(ghosts));
}

Tensor renumbered(const Tensor& block, std::int32_t ghosted, const Halo& from, const Halo& to) {
  if (from.ghosts.size() == to.ghosts.size())
    return block;
  EntryList entries = toEntries(block);
  entries.shape.at(ghosted) = std::ssize(to.ghosts);
  for (std::int64_t& ghost : entries.coordinates[ghosted])
    ghost = std::ranges::lower_bound(to.ghosts, from.ghosts.at(ghost)) - to.ghosts.begin();
  entries.values = Buffer::copyOfHost(entries.values->host(Access::Read), entries.values->bytes());
  return fromEntries(std::move(entries), block.format());
}

}  // namespace

std::pair<Tensor, Tensor> extentOf(Context& context, std::optional<Scalar> own) {
  Ranks& ranks = ranksOf(context);
  if (!own)
    return {scalarOf(ranks.rank()), scalarOf(ranks.size())};
  const Bounds bounds = ranks.boundsOf(own->as<std::int64_t>());
  return {scalarOf(bounds[ranks.rank()]), scalarOf(bounds.back())};
}

std::vector<Tensor> allReduce(Context& context, const std::vector<Tensor>& partials,
                              const std::vector<Fold>& folds,
                              const std::vector<std::int32_t>& areUnsigned) {
  require(folds.size() == partials.size() && areUnsigned.size() == partials.size() &&
              std::ranges::none_of(partials, &Tensor::isSparse),
          "an all-reduce takes dense tensors, and a fold and a sign for each");
  Ranks& ranks = ranksOf(context);
  ranks.finish(context);
  ++ranks.traffic.allReduces;
  if (ranks.link() && std::ranges::all_of(partials, linkCanAdd) &&
      std::ranges::count(folds, Fold::Add) == std::ssize(folds))
    return addOverLink(context, *ranks.link(), partials);

  constexpr std::size_t kAlignment = 16;
  std::vector<std::byte> bytes;
  std::vector<std::size_t> offsets;
  for (const Tensor& partial : partials) {
    bytes.resize(offsets.emplace_back(ceilDiv(bytes.size(), kAlignment) * kAlignment));
    const auto own = partial.values()->read<std::byte>();
    bytes.insert(bytes.end(), own.begin(), own.end());
  }
  ranks.reduce(bytes, [&](std::byte* lower, const std::byte* higher) {
    for (std::size_t i = 0; i < partials.size(); ++i)
      foldInto(partials[i], {folds[i], areUnsigned[i] != 0}, lower + offsets[i],
               higher + offsets[i]);
  });
  std::vector<Tensor> totals;
  totals.reserve(partials.size());
  for (std::size_t i = 0; i < partials.size(); ++i)
    totals.emplace_back(
        partials[i].type(), partials[i].shape(),
        Buffer::copyOfHost(bytes.data() + offsets[i], partials[i].values()->bytes()));
  return totals;
}

std::vector<Tensor> ghostBlocks(Context& context, const std::vector<Tensor>& matrices,
                                const std::vector<std::int32_t>& ghosted) {
  const std::shared_ptr<const Halo> halo = commonHalo(ranksOf(context), matrices);
  std::vector<Tensor> blocks;
  for (const Tensor& matrix : matrices) {
    const GhostPart& part = ghostPartOf(matrix);
    require(part.block.has_value(), "a ghost block has no ghost block of its own");
    // A call converts its argument's own block alone.
    const Tensor block = convert(context, *part.block, matrix.format());
    blocks.push_back(renumbered(block, ghosted.at(blocks.size()), *part.halo, *halo));
    blocks.back().setGhostPart(std::make_shared<GhostPart>(GhostPart{halo}));
  }
  return blocks;
}

Tensor withGhosts(Context& context, const Tensor& own, const Tensor& ghosts, const Tensor& like) {
  return attachGhosts(ranksOf(context), own, ghosts, ghostPartOf(like).halo);
}

Tensor withoutGhosts(Context&, const Tensor& source, std::optional<std::int32_t>) {
  Tensor own = source;
  own.setGhostPart(nullptr);
  return own;
}

Tensor startHalo(Context& context, const Tensor& source, const Tensor& like, std::int32_t dimension,
                 bool returns) {
  Ranks& ranks = ranksOf(context);
  const Halo& halo = *ghostPartOf(like).halo;
  const std::int64_t ghosts = std::ssize(halo.ghosts);
  const std::int64_t expected =
      returns ? ghosts : halo.columns[ranks.rank() + 1] - halo.columns[ranks.rank()];
  require(source.size(dimension) == expected, "rank ", ranks.rank(), " has ", expected,
          " of the matrix's columns, but ", source.size(dimension), " of the other operand's");
  const Tensor outgoing = swappedWithFirst(
      context,
      returns
          ? source
          : gather(context, source, {{&halo.lentColumns, 1}, static_cast<std::size_t>(dimension)},
                   Format::dense()),
      dimension);
  Shape shape = outgoing.shape();
  shape[0] = 1;
  const std::size_t itemBytes = elementCount(shape) * sizeOf(source.type());
  shape[0] = returns ? halo.lentColumns.valueCount() : ghosts;
  Tensor incoming(source.type(), std::move(shape));
  ranks.start(context, outgoing.values(),
              portionsOf(returns ? halo.borrowed : halo.lent, itemBytes), incoming.values(),
              portionsOf(returns ? halo.lent : halo.borrowed, itemBytes));
  return incoming;
}

Tensor finishHalo(Context& context, const Tensor& pending, std::int32_t dimension) {
  ranksOf(context).finish(context);
  return swappedWithFirst(context, pending, dimension);
}

Tensor foldHalo(Context& context, const Tensor& pending, Tensor destination, const Tensor& like,
                std::int32_t dimension, Fold fold, bool isUnsigned) {
  const Indexing lent{{&ghostPartOf(like).halo->lentColumns, 1},
                      static_cast<std::size_t>(dimension)};
  return scatter(context, finishHalo(context, pending, dimension), std::move(destination), lent,
                 {fold, isUnsigned});
}

}  // namespace spargo
