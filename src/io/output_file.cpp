#include "io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <random>

#include "support/error.h"

namespace spargo::io {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kNewFileMode = 0666;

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

OutputFile::OutputFile(fs::path path) : path_(std::move(path)), stream_(nullptr, gzclose) {
  if (path_.empty()) {
    std::fflush(stdout);
    draft_.descriptor = ::dup(STDOUT_FILENO);
  } else if (isDeviceOrPipe(path_)) {
    draft_.descriptor = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    openDraft();
  }
  check(draft_.descriptor >= 0);
  // zlib closes its own descriptor; "T" passes the bytes through.
  stream_.reset(gzdopen(::fcntl(draft_.descriptor, F_DUPFD_CLOEXEC, 0),
                        path_.extension() == ".gz" ? "wb3" : "wbT"));
  check(stream_ != nullptr);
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
  require(!S_ISDIR(old.st_mode), path_.string(), ": cannot write the file: it is a folder");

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

void OutputFile::nameDraft() {
  const fs::path name = temporaryBeside(target_);
  check(::linkat(AT_FDCWD, pathOfDescriptor(draft_.descriptor).c_str(), AT_FDCWD, name.c_str(),
                 AT_SYMLINK_FOLLOW) == 0);
  draft_.name = name;
}

void OutputFile::write(std::string_view bytes) {
  check(gzfwrite(bytes.data(), 1, bytes.size(), stream_.get()) == bytes.size());
}

void OutputFile::finish() {
  if (!stream_)
    return;
  check(gzclose(stream_.release()) == Z_OK);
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
  if (succeeded)
    return;
  const char* cause = std::strerror(errno);
  fail(ErrorKind::InvalidInput, path_.empty() ? "standard output" : path_.string(),
       ": cannot write the file: ", cause);
}

}  // namespace spargo::io
