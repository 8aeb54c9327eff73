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
    if (const std::string path = entry.path();
        path.ends_with(".mtx") || path.ends_with(".mtx.gz") || path.ends_with(".npz"))
      files.push_back(path);
  require(!files.empty(), folder, " holds no .mtx, .mtx.gz or .npz file");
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

std::vector<Matrix> Session::matrices(std::span<const std::string_view> generated,
                                      std::span<const std::string_view> applied) {
  std::vector<std::pair<std::string, std::string>> namesAndSets;
  const auto add = [&](const auto& names, const std::string& set) {
    for (const auto& name : names)
      namesAndSets.emplace_back(name, set);
  };
  for (const std::string& name : settings_.matrices) {
    if (name == "generated")
      add(generated, name);
    else if (name == "applied")
      add(applied, name);
    else if (std::filesystem::is_directory(name))
      add(matrixFilesIn(name), std::filesystem::canonical(name).filename());
    else
      namesAndSets.emplace_back(name, "");
  }
  // One thread takes seconds over a mesh, so the applied set is made all at once.
  for (const auto& [name, set] : namesAndSets)
    if (!loaded_.contains(name))
      loaded_[name] = std::async(set == "applied" ? std::launch::async : std::launch::deferred,
                                 loadMatrix, name);
  std::vector<Matrix> matrices;
  for (const auto& [name, set] : namesAndSets)
    if (Matrix& matrix = matrices.emplace_back(loaded_.at(name).get()); !set.empty())
      matrix.set = set;
  return matrices;
}

}  // namespace spargo::bench
