#include "io/input.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "support/error.h"

namespace spargo::io {
namespace {

class FileInput : public Input {
public:
  explicit FileInput(const std::filesystem::path& path)
      : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    require(descriptor_ >= 0, "cannot open the file: ", std::strerror(errno));
  }
  ~FileInput() override { ::close(descriptor_); }

private:
  std::size_t fill(char* to, std::size_t bytes) override {
    const ssize_t got = TEMP_FAILURE_RETRY(::read(descriptor_, to, bytes));
    require(got >= 0, "cannot read the file: ", std::strerror(errno));
    return got;
  }

  int descriptor_;
};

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

class PartInput : public Input {
public:
  PartInput(Input& whole, std::uint64_t bytes) : whole_(whole), left_(bytes) {}

private:
  std::size_t fill(char* to, std::size_t bytes) override {
    const std::size_t got = whole_.read(to, std::min<std::uint64_t>(bytes, left_));
    require(got > 0 || left_ == 0, "the archive is truncated: ", left_, " bytes are missing");
    left_ -= got;
    return got;
  }

  Input& whole_;
  std::uint64_t left_;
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
  position_ += got;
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

void Input::drain() {
  std::array<char, 1 << 14> ignored;
  while (read(ignored.data(), ignored.size()) > 0) {
  }
}

std::unique_ptr<Input> openFile(const std::filesystem::path& path) {
  return std::make_unique<FileInput>(path);
}

std::unique_ptr<Input> openMemory(std::string_view bytes) {
  return std::make_unique<MemoryInput>(bytes);
}

std::unique_ptr<Input> openPart(Input& whole, std::uint64_t bytes) {
  return std::make_unique<PartInput>(whole, bytes);
}

}  // namespace spargo::io
