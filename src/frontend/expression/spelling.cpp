#include "frontend/expression/spelling.h"

#include <vector>

#include "llvm/ADT/StringExtras.h"

namespace spargo::frontend::expression {
namespace {

std::string spellKind(const Level& level) {
  switch (level.kind) {
  case LevelKind::Dense: return "dense";
  case LevelKind::Compressed: return "compressed";
  case LevelKind::LooseCompressed: return "loose_compressed";
  case LevelKind::Singleton: return "singleton";
  case LevelKind::Structured: break;
  }
  return concat("structured[", level.stored, ", ", level.blockSize, "]");
}

std::string spellLevel(const Level& level) {
  std::string text = concat("d", level.dimension);
  if (level.part != LevelPart::Whole)
    text += concat(level.part == LevelPart::Block ? " floordiv " : " mod ", level.blockSize);
  std::vector<std::string> properties;
  if (!level.unique)
    properties.emplace_back("nonunique");
  if (!level.ordered)
    properties.emplace_back("nonordered");
  if (level.kind == LevelKind::Singleton && !level.interleaved)
    properties.emplace_back("soa");
  return concat(text, " : ", spellKind(level),
                properties.empty() ? "" : "(" + llvm::join(properties, ", ") + ")");
}

std::string spellEncoding(const Format& format, std::size_t rank) {
  std::vector<std::string> dimensions(rank), levels;
  for (std::size_t dimension = 0; dimension < rank; ++dimension)
    dimensions[dimension] = concat("d", dimension);
  levels.reserve(format.levels.size());
  for (const Level& level : format.levels)
    levels.push_back(spellLevel(level));
  return concat("#sparse_tensor.encoding<{map = (", llvm::join(dimensions, ", "), ") -> (",
                llvm::join(levels, ", "), "), posWidth = ", 8 * format.positionBytes,
                ", crdWidth = ", 8 * format.coordinateBytes, "}>");
}

}  // namespace

std::string spellType(const Operand& operand) {
  std::string element(nameOf(operand.number.element));
  if (operand.isNumber)
    return element;
  const std::size_t rank = operand.shape.size();
  std::string text = "tensor<";
  for (std::size_t dimension = 0; dimension < rank; ++dimension)
    text += "?x";
  return text + element +
         (operand.format.isDense() ? "" : ", " + spellEncoding(operand.format, rank)) + ">";
}

}  // namespace spargo::frontend::expression
