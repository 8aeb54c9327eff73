#include "io/line_reader.h"

#include <algorithm>

namespace spargo::io {
namespace {

constexpr std::size_t kReadBytes = 32 << 10;
constexpr std::size_t kMaxLineBytes = 1 << 20;

}  // namespace

std::size_t nextLineStart(std::string_view text, std::size_t offset) {
  while (!isLineEnd(text[offset]))
    ++offset;
  return offset + (text.substr(offset, 2) == "\r\n" ? 2 : 1);
}

std::string lowerCase(std::string text) {
  for (char& letter : text)
    if (letter >= 'A' && letter <= 'Z')
      letter += 'a' - 'A';
  return text;
}

LineReader::LineReader(Input& input) : input_(input) {
  if (input.peek(3) == "\xef\xbb\xbf")
    input.take(3, "the byte-order mark");
  if (input.peek(2) == "\xff\xfe" || input.peek(2) == "\xfe\xff")
    throw LineError(1, "the text is UTF-16; save it as UTF-8 or ASCII");
}

void LineReader::readMore() {
  const std::size_t held = buffer_.size();
  try {
    require(held - wholeLines_ <= kMaxLineBytes, "the line is longer than ", kMaxLineBytes >> 20,
            " MiB");
    buffer_.resize(held + kReadBytes);
    buffer_.resize(held + input_.read(buffer_.data() + held, kReadBytes));
    // A block never ends between CR and LF.
    if (buffer_.ends_with('\r') && input_.peek(1) == "\n")
      buffer_ += input_.take(1, "a line end");
  } catch (const Error& error) {
    failure_ = error;
    ended_ = true;
    buffer_.resize(wholeLines_);
    return;
  }
  ended_ = buffer_.size() == held;
  if (ended_ && held > wholeLines_)
    buffer_ += '\n';
  const std::size_t lastEnd = std::string_view(buffer_).substr(held).find_last_of("\r\n");
  if (lastEnd != std::string_view::npos)
    wholeLines_ = held + lastEnd + 1;
}

std::optional<std::string> LineReader::nextLine() {
  while (place_.offset == wholeLines_ && !ended_)
    readMore();
  if (place_.offset == wholeLines_) {
    if (failure_)
      throw LineError(place_.line + 1, *failure_);
    return std::nullopt;
  }
  if (place_.offset > kMaxFillerBytes)
    throw LineError(place_.line, concat("no data in the first ", kMaxFillerBytes >> 20, " MiB"));
  const auto start = buffer_.begin() + place_.offset;
  place_ = {nextLineStart(buffer_, place_.offset), place_.line + 1};
  return std::string(start, std::find_if(start, buffer_.end(), isLineEnd));
}

Words LineReader::nextWords() {
  Words words;
  for (std::optional<std::string> line; words.empty() && (line = nextLine());) {
    for (auto word = line->begin();
         (word = std::find_if_not(word, line->end(), isBlank)) != line->end();) {
      words.emplace_back(word, std::find_if(word, line->end(), isBlank));
      word += std::ssize(words.back());
    }
  }
  return words;
}

Words LineReader::nextDataWords() {
  for (Words words = nextWords(); !words.empty(); words = nextWords()) {
    words.erase(std::ranges::find_if(words, [](auto& word) { return startsComment(word[0]); }),
                words.end());
    if (!words.empty())
      return words;
  }
  return {};
}

std::string LineReader::nextBlock(std::size_t bytes) {
  if (!ended_)
    buffer_.reserve(place_.offset + bytes + 2 * kReadBytes);
  while (wholeLines_ - place_.offset < bytes && !ended_)
    readMore();
  std::string block = buffer_.substr(wholeLines_);
  block.swap(buffer_);
  block.resize(wholeLines_);
  block.erase(0, place_.offset);
  wholeLines_ = place_.offset = 0;
  return block;
}

}  // namespace spargo::io
