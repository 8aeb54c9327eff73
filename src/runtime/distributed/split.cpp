#include "runtime/distributed/split.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "io/file_format.h"
#include "runtime/distributed/halo.h"

namespace spargo {
namespace {

using Coordinates = std::vector<std::int64_t>;

int ownerOf(const Bounds& bounds, std::int64_t index) {
  return static_cast<int>(std::ranges::upper_bound(bounds, index) - bounds.begin()) - 1;
}

/// This rank's number of rows, if each is to have as many rows plus entries as any other.
std::int64_t balancedSize(Ranks& ranks, const Coordinates& rows, std::int64_t whole) {
  constexpr std::int64_t kBucketsPerRank = 256;
  const std::int64_t width =
      std::max<std::int64_t>(ceilDiv(whole, kBucketsPerRank * ranks.size()), 1);
  std::vector<std::int64_t> work(ceilDiv(whole, width));
  for (const std::int64_t row : rows)
    ++work[row / width];
  ranks.add(work);
  for (std::int64_t bucket = 0; bucket < std::ssize(work); ++bucket)
    work[bucket] += std::min(width, whole - bucket * width) + (bucket > 0 ? work[bucket - 1] : 0);
  const auto firstOf = [&](int rank) {
    const std::int64_t before =
        io::Share{rank, ranks.size()}.firstOf(work.empty() ? 0 : work.back());
    return std::min(whole, width * (std::ranges::upper_bound(work, before) - work.begin()));
  };
  return firstOf(ranks.rank() + 1) - firstOf(ranks.rank());
}

/// Moves one array at a time, so that a rank holds little more than its entries.
void sendToOwners(Ranks& ranks, EntryList& entries, std::size_t dimension, const Bounds& bounds) {
  const Coordinates& keys = entries.coordinates[dimension];
  std::vector<std::int64_t> outgoing(ranks.size());
  for (const std::int64_t key : keys)
    ++outgoing[ownerOf(bounds, key)];
  const std::vector<std::int64_t> incoming = ranks.transpose(outgoing);
  const std::int64_t count = std::reduce(incoming.begin(), incoming.end());

  const auto send = [&](const void* items, std::size_t itemBytes, FunctionRef<void*()> replace) {
    std::vector<std::byte> sorted;
    void* to = nullptr;
    ranks.together([&] {
      sorted.resize(keys.size() * itemBytes);
      std::vector<std::int64_t> next(ranks.size());
      std::exclusive_scan(outgoing.begin(), outgoing.end(), next.begin(), std::int64_t{0});
      for (std::size_t entry = 0; entry < keys.size(); ++entry)
        std::memcpy(&sorted[next[ownerOf(bounds, keys[entry])]++ * itemBytes],
                    static_cast<const std::byte*>(items) + entry * itemBytes, itemBytes);
      to = replace();
    });
    ranks.exchange(sorted.data(), portionsOf(outgoing, itemBytes), to,
                   portionsOf(incoming, itemBytes));
  };
  const auto sendCoordinates = [&](Coordinates& along) {
    send(along.data(), sizeof(std::int64_t), [&]() -> void* {
      along = Coordinates();
      along.resize(count);
      return along.data();
    });
  };
  send(entries.values->host(Access::Read), sizeOf(entries.type), [&] {
    entries.values = Buffer::create(count * sizeOf(entries.type));
    return entries.values->host(Access::Overwrite);
  });
  for (Coordinates& along : entries.coordinates)
    if (&along != &keys)
      sendCoordinates(along);
  sendCoordinates(entries.coordinates[dimension]);
}

/// Leaves in `own` the entries whose columns lie in [first, end), and returns the others.
EntryList takeGhostEntries(EntryList& own, std::int64_t first, std::int64_t end) {
  EntryList ghosts{own.shape, {{}, {}}, own.type};
  const std::size_t itemBytes = sizeOf(own.type);
  std::byte* values = own.values->write<std::byte>(Access::Update).data();
  std::vector<std::byte> ghostValues;
  Coordinates &rows = own.coordinates[0], &columns = own.coordinates[1];
  std::size_t kept = 0;
  for (std::size_t entry = 0; entry < rows.size(); ++entry) {
    const std::byte* value = values + entry * itemBytes;
    if (columns[entry] >= first && columns[entry] < end) {
      rows[kept] = rows[entry];
      columns[kept] = columns[entry] - first;
      std::memmove(values + kept++ * itemBytes, value, itemBytes);
    } else {
      ghosts.coordinates[0].push_back(rows[entry]);
      ghosts.coordinates[1].push_back(columns[entry]);
      ghostValues.insert(ghostValues.end(), value, value + itemBytes);
    }
  }
  rows.resize(kept);
  columns.resize(kept);
  own.shape[1] = end - first;
  own.values = Buffer::overHost(values, kept * itemBytes, own.values);
  ghosts.values = Buffer::fromVector(std::move(ghostValues));
  return ghosts;
}

Tensor matrixOf(Ranks& ranks, EntryList entries, const Bounds& columns, const Format& format) {
  std::optional<Tensor> own, block;
  Coordinates ghosts;
  ranks.together([&] {
    EntryList foreign = takeGhostEntries(entries, columns[ranks.rank()], columns[ranks.rank() + 1]);
    if (entries.shape[1] > INT32_MAX)
      fail(ErrorKind::Unsupported,
           "a rank may have under 2^31 of a matrix's columns; use more ranks");
    ghosts = foreign.coordinates[1];
    std::ranges::sort(ghosts);
    ghosts.erase(std::ranges::unique(ghosts).begin(), ghosts.end());
    ghosts.shrink_to_fit();
    for (std::int64_t& column : foreign.coordinates[1])
      column = std::ranges::lower_bound(ghosts, column) - ghosts.begin();
    foreign.shape[1] = std::ssize(ghosts);
    block = fromEntries(std::move(foreign), format);
    own = fromEntries(std::move(entries), format);
  });
  return attachGhosts(ranks, std::move(own).value(), std::move(block).value(),
                      std::make_shared<Halo>(ranks, columns, std::move(ghosts)));
}

}  // namespace

Bounds boundsFor(Ranks& ranks, OwnSizes& sizes, std::int64_t whole) {
  Bounds bounds = ranks.boundsOf(
      sizes.try_emplace(whole, io::Share{ranks.rank(), ranks.size()}.countOf(whole)).first->second);
  require(bounds.back() == whole && std::ranges::is_sorted(bounds), "the ranks' parts add up to ",
          bounds.back(), ", but the whole size is ", whole);
  return bounds;
}

Tensor splitEntries(Ranks& ranks, EntryList entries, std::size_t dimension, const Format& format,
                    OwnSizes& sizes) {
  require(format.isDense() || (entries.shape.size() == 2 && dimension == 0),
          "of sparse tensors only matrices can be split among ranks, but this one is ",
          describe(entries.shape));
  const std::int64_t whole = entries.shape.at(dimension);
  if (!sizes.contains(whole) && !format.isDense())
    sizes[whole] = balancedSize(ranks, entries.coordinates[0], whole);
  const Bounds bounds = boundsFor(ranks, sizes, whole);
  sendToOwners(ranks, entries, dimension, bounds);
  entries.shape[dimension] = sizes[whole];
  for (std::int64_t& index : entries.coordinates[dimension])
    index -= bounds[ranks.rank()];
  if (!format.isDense()) {
    const Bounds columns = boundsFor(ranks, sizes, entries.shape[1]);
    return matrixOf(ranks, std::move(entries), columns, format);
  }
  std::optional<Tensor> part;
  ranks.together([&] { part = fromEntries(std::move(entries), format); });
  return std::move(part).value();
}

Tensor splitElements(Ranks& ranks, ElementType type, Shape whole, std::span<const std::byte> run,
                     OwnSizes& sizes) {
  const Bounds held = ranks.boundsOf(std::ssize(run));
  Bounds wanted = boundsFor(ranks, sizes, whole.at(0));
  const std::int64_t rowBytes = whole[0] > 0 ? held.back() / whole[0] : 0;
  for (std::int64_t& bound : wanted)
    bound *= rowBytes;
  const auto overlaps = [&](const Bounds& own, const Bounds& others) {
    std::vector<std::int64_t> bytes(ranks.size());
    for (int peer = 0; peer < ranks.size(); ++peer)
      bytes[peer] = std::max<std::int64_t>(std::min(own[ranks.rank() + 1], others[peer + 1]) -
                                               std::max(own[ranks.rank()], others[peer]),
                                           0);
    return portionsOf(bytes, 1);
  };
  whole[0] = sizes[whole[0]];
  Tensor part(type, std::move(whole));
  void* to = nullptr;
  ranks.together([&] { to = part.values()->host(Access::Overwrite); });
  ranks.exchange(run.data(), overlaps(held, wanted), to, overlaps(wanted, held));
  return part;
}

EntryList ownEntries(const Ranks& ranks, const Tensor& matrix, std::size_t dimension) {
  const GhostPart& part = ghostPartOf(matrix);
  require(dimension < 2, "a matrix has no dimension ", dimension);
  const std::size_t ghosted = 1 - dimension;
  EntryList entries = toEntries(matrix), foreign = toEntries(part.block.value());
  entries.shape[ghosted] = part.halo->columns.back();
  for (std::int64_t& column : entries.coordinates[ghosted])
    column += part.halo->columns[ranks.rank()];
  for (std::int64_t& ghost : foreign.coordinates[ghosted])
    ghost = part.halo->ghosts.at(ghost);
  for (const std::size_t d : {0, 1})
    entries.coordinates[d].insert(entries.coordinates[d].end(), foreign.coordinates[d].begin(),
                                  foreign.coordinates[d].end());
  std::vector<std::byte> values;
  for (const BufferRef& some : {entries.values, foreign.values})
    std::ranges::copy(some->read<std::byte>(), std::back_inserter(values));
  entries.values = Buffer::fromVector(std::move(values));
  return entries;
}

}  // namespace spargo
