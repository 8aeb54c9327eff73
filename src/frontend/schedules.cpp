#include "frontend/schedules.h"

#include <algorithm>
#include <utility>

#include "frontend/tokens.h"

namespace spargo::frontend {
namespace {

/// Takes the rest of an op, up to the end of its region. False if the text has no such end.
bool skipRegion(Tokens& tokens) {
  int depth = 0;
  bool inAttributes = false;
  while (depth >= 0 && !tokens.atEnd()) {
    const llvm::StringRef token = tokens.take();
    inAttributes |= depth == 0 && token == "attributes";
    depth += (token == "(" || token == "{") - (token == ")" || token == "}");
    if (depth == 0 && token == "}" && !std::exchange(inAttributes, false))
      return true;
  }
  return false;
}

}  // namespace

std::string withoutSchedules(std::string text) {
  for (Tokens tokens(text); !tokens.atEnd();) {
    const llvm::StringRef first = tokens.take();
    if ((first == "transform.named_sequence" || first == "transform.sequence") &&
        skipRegion(tokens))
      std::replace_if(
          text.begin() + (first.data() - text.data()), text.end() - tokens.rest().size(),
          [](char c) { return c != '\n'; }, ' ');
  }
  return text;
}

}  // namespace spargo::frontend
