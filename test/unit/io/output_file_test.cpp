#include "io/output_file.h"

#include <sys/resource.h>

#include <csignal>

#include "testing/device_test.h"
#include "testing/scratch.h"

namespace spargo::io {
namespace {

namespace fs = std::filesystem;
using testing::contentsOf;
using testing::failsWith;

TEST(OutputFile, LeavesTheOldFileUntilCommit) {
  const testing::Scratch scratch;
  const fs::path path = scratch.write("résultat 1.txt", "old");
  {
    OutputFile abandoned(path);
    abandoned.write("new");
    abandoned.finish();
  }
  EXPECT_EQ(contentsOf(path), "old");
  OutputFile out(path);
  out.write("new");
  out.commit();
  EXPECT_EQ(contentsOf(path), "new");
  EXPECT_EQ(scratch.fileCount(), 1);
}

TEST(OutputFile, KeepsLinksAndPermissions) {
  const testing::Scratch scratch;
  const fs::path target = scratch.write("target", "old");
  const auto mode = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(target, mode);
  fs::create_symlink("target", scratch / "link");
  OutputFile out(scratch / "link");
  out.write("new");
  out.commit();
  EXPECT_TRUE(fs::is_symlink(scratch / "link"));
  EXPECT_EQ(contentsOf(target), "new");
  EXPECT_EQ(fs::status(target).permissions(), mode);
}

TEST(OutputFile, KeepsTheOldFileWhenSpaceRunsOut) {
  const testing::Scratch scratch;
  const fs::path path = scratch.write("a.txt", "old");
  rlimit usual = {};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight = {1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  std::string message;
  try {
    OutputFile out(path);
    out.write(std::string(2000, 'x'));
    out.commit();
  } catch (const Error& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(message, path.string() + ": cannot write the file: File too large");
  EXPECT_EQ(contentsOf(path), "old");
  EXPECT_EQ(scratch.fileCount(), 1);
}

TEST(OutputFileDeathTest, KeepsTheOldFileWhenTheWriterIsKilled) {
  const testing::Scratch scratch;
  const fs::path path = scratch.write("a.txt", "old");
  const auto writeAndDie = [&] {
    OutputFile out(path);
    out.write("new");
    out.finish();
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(writeAndDie(), ::testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(contentsOf(path), "old");
}

TEST(OutputFile, SaysWhyAPathCannotBeWritten) {
  const testing::Scratch scratch;
  EXPECT_THAT([&] { OutputFile::checkWritable(scratch / "no/a.mtx"); },
              failsWith("a.mtx: cannot write the file: No such file or directory"));
  EXPECT_THAT([&] { OutputFile::checkWritable(scratch / "."); }, failsWith("Is a directory"));
}

}  // namespace
}  // namespace spargo::io
