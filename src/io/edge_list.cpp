#include "io/edge_list.h"

#include <algorithm>

#include "io/counting.h"
#include "io/edge_table.h"
#include "io/numbers.h"
#include "io/symmetry.h"

namespace spargo::io {
namespace {

/// "% sym unweighted", and perhaps "% edges rows columns" below it.
struct KonectHeader {
  std::string structure;
  Indices sizes = {0, 0};
};

std::optional<KonectHeader> findKonectHeader(const std::vector<Words>& comments) {
  if (comments.empty() || comments[0].size() != 3 || comments[0][0] != "%")
    return std::nullopt;
  KonectHeader header = {comments[0][1]};
  if (header.structure != "sym" && header.structure != "asym" && header.structure != "bip")
    return std::nullopt;
  if (comments.size() > 1 && comments[1].size() == 4 &&
      std::all_of(comments[1].begin() + 1, comments[1].end(), isDigits))
    header.sizes = parseSizes({comments[1][2], comments[1][3]}, 2);
  return header;
}

/// An undirected edge may be listed from either end.
void mirrorEdges(Entries& entries) {
  Indices& rows = entries.data.coordinates[0];
  Indices& columns = entries.data.coordinates[1];
  for (std::size_t edge = 0; edge < rows.size(); ++edge)
    if (rows[edge] < columns[edge])
      std::swap(rows[edge], columns[edge]);
  expandSymmetry(entries, Symmetry::Symmetric);
}

}  // namespace

TensorData readEdgeList(LineReader& text, const ReadOptions& options) {
  const std::vector<Words> comments = leadingComments(text);
  const std::optional<KonectHeader> konect = findKonectHeader(comments);
  const EdgeTable table(
      text, konect && options.kind == FileFormat::Unknown ? FileFormat::Edges : options.kind);
  EntryLayout layout = {.rank = 2, .field = table.hasWeights() ? Field::Number : Field::Pattern};
  if (!table.isPlain())
    layout.pickWords = [&](std::string_view line, Words& words) { table.pick(line, words); };
  Entries entries = readEntries(text, layout, options.type);

  const Base usual = konect ? Base::One : Base::Zero;
  settleCoordinates(entries,
                    statedBase(comments, options.base == Base::Auto ? usual : options.base),
                    std::nullopt);
  Indices& shape = entries.data.shape;
  if (konect)
    shape = {std::max(shape[0], konect->sizes[0]), std::max(shape[1], konect->sizes[1])};
  if (!konect || konect->structure != "bip")
    shape.assign(2, std::max(shape[0], shape[1]));
  if (konect && konect->structure == "sym")
    mirrorEdges(entries);
  return std::move(entries.data);
}

}  // namespace spargo::io
