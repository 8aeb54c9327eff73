#include "frontend/tokens.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace spargo::frontend {
namespace {

bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$'; }

/// The length of the comment, string, word or sign that the text starts with.
size_t tokenLength(StringRef text) {
  if (text.starts_with("//"))
    return text.find_first_of("\r\n");
  if (text.starts_with("->") || text.starts_with("<=") || text.starts_with(">="))
    return 2;
  if (text.front() == '"') {
    size_t end = 1;
    while (end < text.size() && text[end] != '"' && text[end] != '\n')
      end += text[end] == '\\' ? 2 : 1;
    return end + 1;
  }
  const bool isWord = isWordCharacter(text.front()) || text.front() == '#' || text.front() == '!';
  return isWord ? 1 + text.drop_front().take_while(isWordCharacter).size() : 1;
}

}  // namespace

StringRef Tokens::take() {
  const StringRef token = rest_.take_front(tokenLength(rest_));
  rest_ = rest_.drop_front(token.size()).ltrim();
  return token;
}

}  // namespace spargo::frontend
