// Bytes that are read once, front to back, so that pipes work and nothing is unpacked in advance.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "support/error.h"

namespace spargo::io {

class Input {
public:
  Input() = default;
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  virtual ~Input() = default;

  /// Gives fewer bytes than asked only at the end, or just before a fault. The next call reports
  /// that fault, so that a reader knows where it lies.
  std::size_t read(void* to, std::size_t bytes);
  /// The next bytes, which stay unread. The view lasts until the next call.
  std::string_view peek(std::size_t bytes);
  /// Exactly so many bytes, which the file calls `what`.
  std::string take(std::size_t bytes, std::string_view what);
  /// Passes over so many bytes, or all that are left.
  void skip(std::size_t bytes);
  /// Reads on to the end, which checks a compressed stream's checksum.
  void drain();
  bool atEnd() { return peek(1).empty(); }

protected:
  /// Gives at least one byte, or none at the end.
  virtual std::size_t fill(char* to, std::size_t bytes) = 0;
  /// Moves on without reading, if it can.
  virtual bool seek(std::size_t /*bytes*/) { return false; }

private:
  std::size_t fillFully(char* to, std::size_t bytes);
  void discard(std::size_t bytes);

  std::string peeked_;
  std::optional<Error> failure_;
};

/// The bytes must outlive the result.
std::unique_ptr<Input> openMemory(std::string_view bytes);

}  // namespace spargo::io
