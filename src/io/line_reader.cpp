#include "io/line_reader.h"

#include <algorithm>
#include <utility>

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
  if (share_.count > 1)
    return nextStripes(bytes);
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

void LineReader::keepShare(Share share) {
  takeLinesBefore(std::exchange(place_.offset, 0));
  position_ = 0;
  share_ = share;
}

std::string LineReader::nextStripes(std::size_t bytes) {
  std::string block;
  for (; block.size() < bytes && !(ended_ && wholeLines_ == 0); ++stripe_) {
    if (std::cmp_equal(stripe_ % share_.count, share_.index)) {
      skipLinesBefore(stripe_ * kStripeBytes);
      block += takeLinesBefore((stripe_ + 1) * kStripeBytes);
    } else if (share_.countsLines) {
      const std::string foreign = takeLinesBefore((stripe_ + 1) * kStripeBytes);
      for (std::size_t start = 0; start < foreign.size(); start = nextLineStart(foreign, start))
        block += " \n";
    }
  }
  return block;
}

std::string LineReader::takeLinesBefore(std::size_t position) {
  if (position <= position_)
    return {};
  const std::size_t distance = position - position_;
  while (wholeLines_ < distance && !ended_)
    readMore();
  const std::size_t end =
      wholeLines_ < distance ? wholeLines_ : nextLineStart(buffer_, distance - 1);
  std::string lines = buffer_.substr(0, end);
  buffer_.erase(0, end);
  wholeLines_ -= end;
  position_ += end;
  return lines;
}

void LineReader::skipLinesBefore(std::size_t position) {
  // The byte before the position tells whether a line starts there.
  if (const std::size_t unread = position_ + buffer_.size(); position > unread + 1 && !ended_) {
    input_.skip(position - 1 - unread);
    buffer_.clear();
    wholeLines_ = 0;
    position_ = position - 1;
  }
  takeLinesBefore(position);
}

}  // namespace spargo::io
