#include "io/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <exception>
#include <initializer_list>
#include <new>
#include <vector>

namespace spargo::io {
namespace {

/// libarchive's reader, over an Input.
class Reader {
public:
  /// `what` names the source in errors, and each of `abilities` adds a filter or a format.
  Reader(Input& source, const char* what, std::initializer_list<int (*)(archive*)> abilities)
      : source_(source), what_(what) {
    if (!handle_)
      throw std::bad_alloc();
    for (const auto add : abilities)
      add(handle_.get());
    check(archive_read_open(handle_.get(), this, nullptr, fetch, nullptr) == ARCHIVE_OK);
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  /// Null after the last one.
  archive_entry* nextMember() {
    archive_entry* member = nullptr;
    const int status = archive_read_next_header(handle_.get(), &member);
    // A warning is about a name that the locale cannot spell.
    check(status >= ARCHIVE_WARN && status != ARCHIVE_RETRY);
    if (status != ARCHIVE_EOF)
      return member;
    checkSource();
    return nullptr;
  }

  std::size_t read(char* to, std::size_t bytes) {
    const la_ssize_t got = archive_read_data(handle_.get(), to, bytes);
    if (got <= 0)
      checkSource();
    check(got >= 0);
    return got;
  }

private:
  void checkSource() const {
    if (failure_)
      std::rethrow_exception(failure_);
  }

  /// A fault passes for the end, so that the bytes before it are still given out.
  static la_ssize_t fetch(archive* /*handle*/, void* reader, const void** block) {
    Reader& self = *static_cast<Reader*>(reader);
    *block = self.block_.data();
    try {
      return self.source_.read(self.block_.data(), self.block_.size());
    } catch (...) {
      self.failure_ = std::current_exception();
      return 0;
    }
  }

  void check(bool succeeded) const {
    if (succeeded)
      return;
    checkSource();
    const char* message = archive_error_string(handle_.get());
    const std::string_view cause = message ? message : "";
    fail(ErrorKind::InvalidInput, what_, " is truncated or damaged", cause.empty() ? "" : ": ",
         cause.substr(0, cause.find('\n')));
  }

  Input& source_;
  const char* what_;
  std::vector<char> block_ = std::vector<char>(64 << 10);
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
};

class Member : public Input {
public:
  explicit Member(Reader& reader) : reader_(reader) {}

private:
  std::size_t fill(char* to, std::size_t bytes) override { return reader_.read(to, bytes); }

  Reader& reader_;
};

class Decompressed : public Input {
public:
  explicit Decompressed(Input& source)
      : reader_(source, "the compressed data",
                {archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                 archive_read_support_filter_xz, archive_read_support_filter_zstd,
                 archive_read_support_filter_compress, archive_read_support_format_raw,
                 archive_read_support_format_empty}),
        isEmpty_(!reader_.nextMember()) {}

private:
  std::size_t fill(char* to, std::size_t bytes) override {
    return isEmpty_ ? 0 : reader_.read(to, bytes);
  }

  Reader reader_;
  const bool isEmpty_;
};

}  // namespace

std::unique_ptr<Input> openDecompressed(Input& source) {
  return std::make_unique<Decompressed>(source);
}

bool isTar(Input& input) {
  constexpr std::size_t kMarkEnd = 262;
  const std::string_view header = input.peek(kMarkEnd);
  return header.size() == kMarkEnd && header.ends_with("ustar") &&
         header.find('\0') != std::string_view::npos;
}

bool isZip(Input& input) { return input.peek(4) == "PK\3\4"; }

void forEachMember(Input& archive, FunctionRef<void(const std::filesystem::path&, Input&)> visit) {
  Reader reader(archive, "the archive",
                {archive_read_support_format_tar, archive_read_support_format_zip_streamable});
  while (archive_entry* member = reader.nextMember()) {
    if (archive_entry_filetype(member) != AE_IFREG)
      continue;
    const char* path = archive_entry_pathname(member);
    Member contents(reader);
    visit(path ? path : "", contents);
  }
}

}  // namespace spargo::io
