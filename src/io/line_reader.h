// Text by lines, which end in LF, CRLF or CR.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/file_format.h"
#include "io/input.h"
#include "support/error.h"

namespace spargo::io {

/// An error on a line, counted from 1. Whoever knows the file's name adds both to the message.
struct LineError : Error {
  LineError(std::int64_t line, const Error& error) : Error(error), line(line) {}
  LineError(std::int64_t line, const std::string& cause)
      : LineError(line, Error(ErrorKind::InvalidInput, cause)) {}

  std::int64_t line;
};

/// Comments and blank lines may take this much of a file.
inline constexpr std::size_t kMaxFillerBytes = 32 << 20;

inline constexpr std::size_t kStripeBytes = 256 << 10;

constexpr bool isBlank(char letter) { return letter == ' ' || letter == '\t'; }
constexpr bool isLineEnd(char letter) { return letter == '\n' || letter == '\r'; }
constexpr bool startsComment(char letter) { return letter == '%' || letter == '#'; }

/// Where the line after the one at `offset` starts. That line must have an end within `text`.
std::size_t nextLineStart(std::string_view text, std::size_t offset);

/// Changes ASCII letters alone, whatever the locale.
std::string lowerCase(std::string text);

using Words = std::vector<std::string>;

/// Reads a header line by line, and then the rest in blocks.
class LineReader {
public:
  struct Place {
    std::size_t offset = 0;
    std::int64_t line = 0;  ///< Of the line last read.
  };

  /// Drops a byte-order mark.
  explicit LineReader(Input& input);

  /// Without its end; none after the last.
  std::optional<std::string> nextLine();
  /// The words of the next line that has any; none at the end.
  Words nextWords();
  /// The same, leaving out comments.
  Words nextDataWords();

  Place place() const { return place_; }
  /// Goes back to an earlier place. Not after nextBlock.
  void rewind(Place place) { place_ = place; }

  /// About `bytes` of whole lines, the last one ended too; empty at the end. Lines are no longer
  /// counted from here on.
  std::string nextBlock(std::size_t bytes);
  /// From here on, blocks hold only the lines that start in this share's stripes of the text.
  void keepShare(Share share);
  /// Why the blocks ended early, if they did: the cause lies on the line after them.
  const std::optional<Error>& failure() const { return failure_; }

private:
  void readMore();
  std::string nextStripes(std::size_t bytes);
  std::string takeLinesBefore(std::size_t position);
  void skipLinesBefore(std::size_t position);

  Input& input_;
  std::string buffer_;
  std::size_t wholeLines_ = 0;  ///< The bytes of the buffer that hold whole lines.
  bool ended_ = false;
  std::optional<Error> failure_;
  Place place_;
  Share share_;
  std::size_t stripe_ = 0;    ///< The next one.
  std::size_t position_ = 0;  ///< Of the buffer, within the text that is shared.
};

}  // namespace spargo::io
