#include "frontend/old_spelling.h"

#include "frontend/tokens.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "mlir/IR/Diagnostics.h"
#include "support/error.h"

using namespace mlir;

namespace spargo::frontend {
namespace {

constexpr StringLiteral kOpening = "#sparse_tensor.encoding<";

/// The text with spaces in place of its comments.
std::string withoutComments(StringRef text) {
  std::string code = text.str();
  std::ranges::replace_if(code, [](char letter) { return letter != '\n'; }, ' ');
  forEachToken(text,
               [&](StringRef token) { llvm::copy(token, &code[token.data() - text.data()]); });
  return code;
}

/// Where one of `stops` first stands outside all brackets, or the text's length.
size_t findOutsideBrackets(StringRef text, StringRef stops) {
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("->"))
      ++at;
    else if (depth == 0 && stops.contains(text[at]))
      return at;
    else if (StringRef("([{<").contains(text[at]))
      ++depth;
    else if (StringRef(")]}>").contains(text[at]))
      --depth;
  }
  return text.size();
}

/// The comma-separated items between a pair of brackets.
SmallVector<StringRef> itemsOf(StringRef list) {
  list = list.trim();
  require(list.size() >= 2 && StringRef("([{").contains(list.front()),
          "expected a list, but found '", list.str(), "'");
  SmallVector<StringRef> items;
  for (list = list.drop_front().drop_back(); !list.trim().empty();) {
    const size_t end = findOutsideBrackets(list, ",");
    items.push_back(list.take_front(end).trim());
    list = list.substr(end + 1);
  }
  return items;
}

/// "compressed_nu_no" becomes "compressed(nonunique, nonordered)".
std::string modernLevel(StringRef quoted) {
  const StringRef old = quoted.trim('"');
  SmallVector<StringRef> words;
  llvm::SplitString(old, words, "_-");
  const auto take = [&](StringRef word) {
    const size_t before = words.size();
    llvm::erase(words, word);
    return words.size() != before;
  };
  SmallVector<StringRef> properties;
  if (take("nu"))
    properties.push_back("nonunique");
  if (take("no"))
    properties.push_back("nonordered");
  const bool loose = take("hi") || take("loose");
  require(words.size() == 1 &&
              llvm::is_contained({"dense", "compressed", "singleton", "compressed24"}, words[0]),
          "unknown level type '", old.str(),
          "'; expected dense, compressed, singleton or compressed24, with _nu, _no or _hi");
  if (words[0] == "compressed24")
    return "structured[2, 4]";
  return (loose ? "loose_" : "") + words[0].str() +
         (properties.empty() ? "" : "(" + llvm::join(properties, ", ") + ")");
}

struct LevelMap {
  SmallVector<std::string> dimensions, levels;
};

/// Reads `affine_map<(i, j) -> (j, i)>`, or the one that an alias names in the program.
LevelMap readMap(StringRef value, StringRef program) {
  for (size_t at = 0; value.starts_with("#"); ++at) {
    at = program.find(value, at);
    require(at != StringRef::npos, "the alias ", value.str(), " is not defined");
    if (StringRef rest = program.substr(at + value.size()).ltrim(); rest.consume_front("="))
      value = rest.ltrim();
  }
  require(value.consume_front("affine_map<"), "expected an affine_map for dimToLvl");
  const auto [from, to] = value.take_front(findOutsideBrackets(value, ">")).split("->");
  return {llvm::to_vector_of<std::string>(itemsOf(from)),
          llvm::to_vector_of<std::string>(itemsOf(to))};
}

std::string modernMap(const llvm::StringMap<StringRef>& fields, StringRef program) {
  auto types = llvm::map_to_vector(itemsOf(fields.lookup("lvlTypes")), modernLevel);
  LevelMap map;
  if (fields.contains("dimToLvl")) {
    map = readMap(fields.lookup("dimToLvl"), program);
  } else {
    for (const size_t i : llvm::seq(types.size()))
      map.dimensions.push_back("d" + std::to_string(i));
    map.levels = map.dimensions;
  }
  require(!types.empty() && map.levels.size() == types.size(), "the encoding has ", types.size(),
          " level types for ", map.levels.size(), " levels");
  // The groups of four were implied then, and are a level of their own now.
  if (const std::string last = map.levels.back();
      types.back().starts_with("structured") && last.find("mod") == std::string::npos) {
    map.levels.back() = last + " floordiv 4";
    map.levels.push_back(last + " mod 4");
    types.insert(types.end() - 1, "dense");
  }
  if (fields.contains("dimSlices"))
    for (auto [dimension, slice] : llvm::zip(map.dimensions, itemsOf(fields.lookup("dimSlices"))))
      dimension += " : #sparse_tensor<slice" + slice.str() + ">";
  for (auto [level, type] : llvm::zip(map.levels, types))
    level += " : " + type;
  return llvm::formatv("map = ({0}) -> ({1})", llvm::join(map.dimensions, ", "),
                       llvm::join(map.levels, ", "));
}

/// Today's form of an old `{ ... }`, on one line.
std::string modernFields(StringRef braces, StringRef program) {
  llvm::StringMap<StringRef> fields;
  std::string others;
  for (const StringRef item : itemsOf(braces)) {
    const auto [key, value] = item.split('=');
    const StringRef name = llvm::StringSwitch<StringRef>(key.trim())
                               .Case("dimLevelType", "lvlTypes")
                               .Case("dimOrdering", "dimToLvl")
                               .Case("slice", "dimSlices")
                               .Case("pointerBitWidth", "posWidth")
                               .Case("indexBitWidth", "crdWidth")
                               .Default(key.trim());
    fields[name] = value.trim();
    if (!llvm::is_contained({"lvlTypes", "dimToLvl", "dimSlices"}, name))
      others += llvm::formatv(", {0} = {1}", name, value.trim());
  }
  std::string modern = "{ " + modernMap(fields, program) + others + " }";
  llvm::replace(modern, '\n', ' ');
  return modern;
}

}  // namespace

std::string modernise(StringRef text, StringRef fileName, MLIRContext& context) {
  if (!text.contains("lvlTypes") && !text.contains("dimLevelType"))
    return text.str();
  const std::string blanked = withoutComments(text);
  const StringRef code = blanked;
  std::string modern;
  size_t copied = 0;
  for (size_t at = code.find(kOpening); at != StringRef::npos; at = code.find(kOpening, at + 1)) {
    const StringRef rest = code.substr(at + kOpening.size());
    const StringRef braces = rest.take_front(findOutsideBrackets(rest, ">"));
    if (at < copied || (!braces.contains("lvlTypes") && !braces.contains("dimLevelType")))
      continue;
    const StringRef before = code.take_front(at);
    const Location location =
        FileLineColLoc::get(&context, fileName, before.count('\n') + 1, at - before.rfind('\n'));
    try {
      const std::string fields = modernFields(braces, code);
      if (copied == 0)
        emitWarning(location) << "this encoding has the spelling of 2023; today it is " << kOpening
                              << fields << ">";
      modern += text.slice(copied, at + kOpening.size()).str() + fields +
                std::string(braces.count('\n'), '\n');
      copied = at + kOpening.size() + braces.size();
    } catch (const Error& error) {
      emitError(location) << StringRef(error.what()).str();
    }
  }
  return modern + text.substr(copied).str();
}

}  // namespace spargo::frontend
