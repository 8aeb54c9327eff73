#include "io/input.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "support/error.h"

namespace spargo::io {
namespace {

class MemoryInput : public Input {
public:
  explicit MemoryInput(std::string_view bytes) : rest_(bytes) {}

private:
  std::size_t fill(char* to, std::size_t bytes) override {
    const std::size_t got = rest_.copy(to, bytes);
    rest_.remove_prefix(got);
    return got;
  }

  std::string_view rest_;
};

}  // namespace

std::size_t Input::fillFully(char* to, std::size_t bytes) {
  std::size_t total = 0;
  try {
    while (total < bytes && !failure_) {
      const std::size_t got = fill(to + total, bytes - total);
      if (got == 0)
        break;
      total += got;
    }
  } catch (const Error& error) {
    failure_ = error;
  }
  return total;
}

std::size_t Input::read(void* to, std::size_t bytes) {
  auto* target = static_cast<char*>(to);
  std::size_t got = peeked_.copy(target, bytes);
  peeked_.erase(0, got);
  got += fillFully(target + got, bytes - got);
  if (got == 0 && failure_)
    throw Error(*failure_);
  return got;
}

std::string_view Input::peek(std::size_t bytes) {
  if (const std::size_t held = peeked_.size(); held < bytes) {
    peeked_.resize(bytes);
    peeked_.resize(held + fillFully(peeked_.data() + held, bytes - held));
  }
  if (peeked_.empty() && failure_)
    throw Error(*failure_);
  return std::string_view(peeked_).substr(0, bytes);
}

std::string Input::take(std::size_t bytes, std::string_view what) {
  std::string taken(bytes, '\0');
  require(read(taken.data(), bytes) == bytes || !atEnd(), "the file is truncated: it ends within ",
          what);
  return taken;
}

void Input::skip(std::size_t bytes) {
  const std::size_t held = std::min(bytes, peeked_.size());
  peeked_.erase(0, held);
  if (bytes > held && !seek(bytes - held))
    discard(bytes - held);
}

void Input::drain() { discard(SIZE_MAX); }

void Input::discard(std::size_t bytes) {
  std::array<char, 1 << 14> ignored;
  while (const std::size_t got =
             bytes > 0 ? read(ignored.data(), std::min(bytes, ignored.size())) : 0)
    bytes -= got;
}

std::unique_ptr<Input> openMemory(std::string_view bytes) {
  return std::make_unique<MemoryInput>(bytes);
}

}  // namespace spargo::io
