#include "io/output_file.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>

#include "io/file_error.h"
#include "io/line_reader.h"

namespace spargo::io {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kNewFileMode = 0666;
constexpr std::pair<std::string_view, int (*)(archive*)> kCompressors[] = {
    {".gz", archive_write_add_filter_gzip},
    {".bz2", archive_write_add_filter_bzip2},
    {".xz", archive_write_add_filter_xz},
    {".zst", archive_write_add_filter_zstd},
    {".z", archive_write_add_filter_compress}};

bool isDeviceOrPipe(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

/// Also follows a link to a file that does not exist yet.
fs::path followLinks(fs::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code ignored;
  for (int links = 0; links < kMaxLinks && fs::is_symlink(path, ignored); ++links)
    path = path.parent_path() / fs::read_symlink(path, ignored);
  return fs::absolute(path, ignored);
}

fs::path temporaryBeside(const fs::path& target) {
  std::random_device random;
  return target.parent_path() / concat(".spargo-", std::hex, random(), random(), ".tmp");
}

std::string pathOfDescriptor(int descriptor) { return concat("/proc/self/fd/", descriptor); }

}  // namespace

OutputFile::Draft::~Draft() {
  if (descriptor >= 0)
    ::close(descriptor);
  if (!name.empty())
    ::unlink(name.c_str());
}

OutputFile::OutputFile(fs::path path)
    : path_(std::move(path)), stream_(nullptr, archive_write_free) {
  if (path_.empty()) {
    std::fflush(stdout);
    draft_.descriptor = ::dup(STDOUT_FILENO);
  } else if (isDeviceOrPipe(path_)) {
    draft_.descriptor = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    openDraft();
  }
  check(draft_.descriptor >= 0);
  openStream();
}

OutputFile::~OutputFile() = default;

void OutputFile::checkWritable(const fs::path& path) {
  // Opening a pipe would wait for its reader, and closing it would end that reader's input.
  if (!isDeviceOrPipe(path))
    const OutputFile trial(path);
}

void OutputFile::openDraft() {
  target_ = followLinks(path_);
  struct stat old = {};
  const bool replaces = ::stat(target_.c_str(), &old) == 0;
  check(replaces ? ::access(target_.c_str(), W_OK) == 0 : errno == ENOENT);
  if (S_ISDIR(old.st_mode))
    failWith(EISDIR);

  // A file without a name leaves nothing behind even if the process is killed.
  if (::access("/proc/self/fd", F_OK) == 0)
    draft_.descriptor =
        ::open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kNewFileMode);
  if (draft_.descriptor < 0) {
    const fs::path name = temporaryBeside(target_);
    draft_.descriptor = ::open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kNewFileMode);
    check(draft_.descriptor >= 0);
    draft_.name = name;
  }
  if (replaces)
    ::fchmod(draft_.descriptor, old.st_mode & ACCESSPERMS);  // Some file systems have no modes.
}

void OutputFile::openStream() {
  stream_.reset(archive_write_new());
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> member(archive_entry_new(),
                                                                        archive_entry_free);
  if (!stream_ || !member)
    throw std::bad_alloc();
  archive* stream = stream_.get();
  for (const auto& [extension, compress] : kCompressors)
    if (lowerCase(path_.extension()) == extension)
      checkStream(compress(stream) == ARCHIVE_OK);
  // Quick, and the same bytes each time. A filter that lacks one of these options does without it.
  archive_write_set_options(stream, "compression-level=3");
  archive_write_set_options(stream, "!timestamp");
  archive_write_set_format_raw(stream);
  archive_write_set_bytes_per_block(stream, 0);
  archive_entry_set_filetype(member.get(), AE_IFREG);
  checkStream(archive_write_open_fd(stream, draft_.descriptor) == ARCHIVE_OK &&
              archive_write_header(stream, member.get()) == ARCHIVE_OK);
}

void OutputFile::nameDraft() {
  const fs::path name = temporaryBeside(target_);
  check(::linkat(AT_FDCWD, pathOfDescriptor(draft_.descriptor).c_str(), AT_FDCWD, name.c_str(),
                 AT_SYMLINK_FOLLOW) == 0);
  draft_.name = name;
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const la_ssize_t written = archive_write_data(stream_.get(), bytes.data(), bytes.size());
    checkStream(written > 0);
    bytes.remove_prefix(written);
  }
}

void OutputFile::finish() {
  if (!stream_)
    return;
  checkStream(archive_write_close(stream_.get()) == ARCHIVE_OK);
  stream_.reset();
  if (target_.empty())
    return;
  check(::fsync(draft_.descriptor) == 0);
  if (draft_.name.empty())
    nameDraft();
}

void OutputFile::commit() {
  finish();
  if (!target_.empty())
    check(::rename(draft_.name.c_str(), target_.c_str()) == 0);
  draft_.name.clear();
}

void OutputFile::check(bool succeeded) const {
  if (!succeeded)
    failWith(errno);
}

void OutputFile::checkStream(bool succeeded) const {
  if (!succeeded)
    failWith(archive_errno(stream_.get()) > 0 ? archive_errno(stream_.get()) : EIO);
}

void OutputFile::failWith(int number) const {
  throw FileError::of(path_.empty() ? "standard output" : path_.string(), "write", number);
}

}  // namespace spargo::io
