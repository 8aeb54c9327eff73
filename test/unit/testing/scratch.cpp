#include "testing/scratch.h"

#include <cstdlib>
#include <fstream>

#include "support/error.h"

namespace spargo::testing {

namespace fs = std::filesystem;

Scratch::Scratch() {
  std::string name = fs::temp_directory_path() / "spargo-test-XXXXXX";
  require(mkdtemp(name.data()) != nullptr, "cannot create ", name);
  folder_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

fs::path Scratch::write(std::string_view name, std::string_view contents) const {
  std::ofstream(folder_ / name, std::ios::binary) << contents;
  return folder_ / name;
}

long Scratch::fileCount() const { return std::distance(fs::directory_iterator(folder_), {}); }

std::string contentsOf(const fs::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

fs::path sharedFolder() {
  const char* folder = std::getenv("SPARGO_SHARED");
  return folder ? folder : "../shared";
}

}  // namespace spargo::testing
