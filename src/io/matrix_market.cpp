#include "io/matrix_market.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "io/entry_reader.h"
#include "io/entry_writer.h"
#include "io/numbers.h"
#include "io/symmetry.h"

namespace spargo::io {
namespace {

struct Banner {
  std::size_t rank;
  bool sparse;
  Field field;
  Symmetry symmetry;
};

template <typename T>
T choose(const std::string& word, std::string_view what,
         std::initializer_list<std::pair<std::string_view, T>> choices) {
  std::string names;
  for (const auto& [name, choice] : choices) {
    if (name == lowerCase(word))
      return choice;
    names += concat(names.empty() ? "" : ", ", name);
  }
  fail(ErrorKind::InvalidInput, "unknown ", what, " ", quote(word), "; expected one of: ", names);
}

bool isBanner(const Words& words) {
  const std::string start = words.empty() ? "" : words[0] + (words.size() > 1 ? words[1] : "");
  const std::size_t name = start.find_first_not_of('%');
  return name > 0 && name < start.size() && lowerCase(start).substr(name, 12) == "matrixmarket";
}

Banner parseBanner(Words words) {
  require(isBanner(words),
          "expected a banner such as '%%MatrixMarket matrix coordinate real general', but found ",
          words.empty() ? "an empty file" : quote(words[0]));
  if (words[0].ends_with('%'))
    words.erase(words.begin());
  require(words.size() >= 5, "the banner must name object, format, field and symmetry, as in ",
          "'%%MatrixMarket matrix coordinate real general'");
  if (words.size() > 5)
    fail(ErrorKind::InvalidInput, "unknown word ", quote(words[5]), " at the end of the banner");
  const Banner banner = {choose<std::size_t>(words[1], "object", {{"matrix", 2}, {"vector", 1}}),
                         choose<bool>(words[2], "format", {{"coordinate", true}, {"array", false}}),
                         choose<Field>(words[3], "field",
                                       {{"real", Field::Real},
                                        {"double", Field::Real},
                                        {"integer", Field::Integer},
                                        {"unsigned-integer", Field::Unsigned},
                                        {"complex", Field::Complex},
                                        {"pattern", Field::Pattern}}),
                         choose<Symmetry>(words[4], "symmetry",
                                          {{"general", Symmetry::General},
                                           {"symmetric", Symmetry::Symmetric},
                                           {"skew-symmetric", Symmetry::Skew},
                                           {"hermitian", Symmetry::Hermitian}})};
  require(banner.sparse || banner.field != Field::Pattern, "an array cannot be a pattern");
  require(banner.field != Field::Unsigned || banner.symmetry != Symmetry::Skew,
          "unsigned integers cannot be skew-symmetric");
  require(banner.rank == 2 || banner.symmetry == Symmetry::General, "a vector must be general");
  return banner;
}

/// The sizes, and how many entries follow.
std::pair<Indices, std::int64_t> parseSizeLine(const Banner& banner, Indices sizes) {
  require(sizes.size() == banner.rank + banner.sparse, "expected the sizes (",
          banner.rank == 2 ? "rows, columns" : "length", banner.sparse ? ", entries" : "",
          "), but found ", sizes.size(), " numbers");
  if (banner.symmetry != Symmetry::General)
    require(sizes[0] == sizes[1], "a matrix with a symmetry must be square, but this is ", sizes[0],
            "x", sizes[1]);
  if (banner.sparse)
    return {{sizes.begin(), sizes.end() - 1}, sizes.back()};
  const std::int64_t elements = requireFitsMemory(sizes, sizeof(float), "elements");
  if (banner.symmetry == Symmetry::General)
    return {sizes, elements};
  const std::int64_t belowDiagonal = (elements - sizes[0]) / 2;
  return {sizes, belowDiagonal + (banner.symmetry == Symmetry::Skew ? 0 : sizes[0])};
}

}  // namespace

bool isMatrixMarket(LineReader& text) { return isBanner(text.nextWords()); }

TensorData readMatrixMarket(LineReader& text, std::optional<ElementType> type, Share share) {
  Banner banner = {};
  Indices shape;
  std::int64_t count = 0;
  try {
    banner = parseBanner(text.nextWords());
    if (type && !isComplex(*type))
      require(banner.field != Field::Complex, "the values are complex, but ", *type, " is needed");
    const Words sizes = text.nextDataWords();
    std::tie(shape, count) = parseSizeLine(banner, parseSizes(sizes, text.place().line));
  } catch (const LineError&) {
    throw;
  } catch (const Error& error) {
    throw LineError(std::max<std::int64_t>(text.place().line, 1), error);
  }

  if (!banner.sparse && share.index > 0)
    return {};
  EntryLayout layout{banner.sparse ? banner.rank : 0, shape, banner.field, count};
  if (banner.sparse && share.count > 1) {
    text.keepShare(share);
    layout.count.reset();
    layout.expected = share.countOf(count) / 8 * 9 + static_cast<std::int64_t>(kStripeBytes);
  }
  Entries entries = readEntries(text, layout, type);
  entries.data.tally = {!layout.count, count, entries.data.count()};
  entries.data.shape = shape;
  entries.data.sparse = banner.sparse;
  if (banner.symmetry != Symmetry::General)
    expandSymmetry(entries, banner.symmetry);
  else if (!banner.sparse)
    reorderFromColumnMajor(entries.data);
  return std::move(entries.data);
}

std::string matrixMarketHeader(const TensorView& tensor, std::int64_t entries) {
  const std::size_t rank = tensor.shape.size();
  return concat("%%MatrixMarket matrix ", tensor.sparse ? "coordinate " : "array ",
                fieldName(tensor), " general\n", rank > 0 ? tensor.shape[0] : 1, " ",
                rank > 1 ? tensor.shape[1] : 1, tensor.sparse ? concat(" ", entries) : "", "\n");
}

void writeMatrixMarket(OutputFile& out, const TensorView& tensor) {
  out.write(matrixMarketHeader(tensor, tensor.count()));
  if (tensor.sparse)
    writeEntries(out, tensor, 2);
  else
    writeColumns(out, tensor);
}

}  // namespace spargo::io
