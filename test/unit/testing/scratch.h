// Files for tests.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace spargo::testing {

/// A new folder that is removed with this object.
class Scratch {
public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::filesystem::path operator/(std::string_view name) const { return folder_ / name; }
  std::filesystem::path write(std::string_view name, std::string_view contents) const;
  long fileCount() const;

private:
  std::filesystem::path folder_;
};

std::string contentsOf(const std::filesystem::path& path);

/// $SPARGO_SHARED, or else ../shared. It may not exist.
std::filesystem::path sharedFolder();

}  // namespace spargo::testing
