#include "stats.h"

#include <sys/resource.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "io/output_file.h"

namespace spargo::tool {
namespace {

using Json = nlohmann::ordered_json;

std::int64_t peakHostBytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return std::int64_t{usage.ru_maxrss} << 10;
}

/// Each rank's counts, led by their sums, or for a peak the largest.
Json ofAllRanks(Ranks& ranks, Json own) {
  const SpargoTraffic traffic = ranks.traffic;
  own["halo_messages"] = traffic.haloMessages;
  own["halo_bytes"] = traffic.haloBytes;
  own["all_reduces"] = traffic.allReduces;
  Json all = own, each = Json::array();
  for (const auto& [name, count] : own.items()) {
    if (!count.is_number())
      continue;
    const std::vector<std::int64_t> counts = ranks.gather(count.get<std::int64_t>());
    all[name] = name.starts_with("peak") || name == "all_reduces"
                    ? std::ranges::max(counts)
                    : std::reduce(counts.begin(), counts.end());
    for (std::size_t rank = 0; rank < counts.size(); ++rank)
      each[rank][name] = counts[rank];
  }
  all["nccl"] = traffic.usesNccl != 0;
  all["ranks"] = each;
  return all;
}

}  // namespace

void writeStats(const std::filesystem::path& path, const Stream& stream, Ranks* ranks) {
  const Stats& stats = stream.stats;
  Json counts = {{"device", stream.device.name()},
                 {"uploads", stats.uploads.load()},
                 {"upload_bytes", stats.uploadBytes.load()},
                 {"downloads", stats.downloads.load()},
                 {"download_bytes", stats.downloadBytes.load()},
                 {"launches", stats.launches.load()},
                 {"allocations", stats.allocations.load()},
                 {"peak_device_bytes", stats.peakDeviceBytes.load()},
                 {"peak_host_bytes", peakHostBytes()},
                 {"leaked_bytes", stats.liveDeviceBytes + stats.abandonedBytes}};
  if (ranks != nullptr)
    counts = ofAllRanks(*ranks, counts);
  if (ranks != nullptr && ranks->rank() > 0)
    return;
  io::OutputFile file(path);
  file.write(counts.dump(2) + "\n");
  file.commit();
}

}  // namespace spargo::tool
