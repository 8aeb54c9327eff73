#include "bench/session.h"

#include <algorithm>
#include <filesystem>

#include "bench/timing.h"

namespace spargo::bench {
namespace {

/// Bytes read and written a second by a copy too large for any cache.
double measureCopyRate(Context& context) {
  const std::size_t bytes = context.device().kind() == DeviceKind::Cuda ? 512 << 20 : 64 << 20;
  const DeviceMemory from = context.allocate(bytes), to = context.allocate(bytes);
  context.queue().setBytes(from.get(), 1, bytes);
  return 2e6 * bytes /
         medianMicroseconds(context, [&] { context.queue().copy(to.get(), from.get(), bytes); });
}

std::vector<std::string> matrixFilesIn(const std::string& folder) {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    if (const std::string path = entry.path(); path.ends_with(".mtx") || path.ends_with(".mtx.gz"))
      files.push_back(path);
  require(!files.empty(), folder, " holds no .mtx or .mtx.gz file");
  std::ranges::sort(files);
  return files;
}

}  // namespace

Session::Session(Context& context, Settings settings)
    : context_(context),
      settings_(std::move(settings)),
      report_{concat(context.device().name(), " (", context.device().description(), ")"),
              measureCopyRate(context)} {
  if (settings_.matrices.empty())
    settings_.matrices.emplace_back("generated");
}

bool Session::wantsStandardCases() const {
  return std::ranges::count(settings_.matrices, "generated") > 0;
}

std::vector<Matrix> Session::matrices(std::span<const std::string_view> standard) {
  std::vector<std::string> names;
  for (const std::string& name : settings_.matrices) {
    if (name == "generated")
      names.insert(names.end(), standard.begin(), standard.end());
    else if (std::filesystem::is_directory(name))
      std::ranges::move(matrixFilesIn(name), std::back_inserter(names));
    else
      names.push_back(name);
  }
  std::vector<Matrix> matrices;
  for (const std::string& name : names) {
    if (!loaded_.contains(name))
      loaded_.emplace(name, loadMatrix(name));
    matrices.push_back(loaded_.at(name));
  }
  return matrices;
}

}  // namespace spargo::bench
