// Any bytes must give an Error, or a tensor whose arrays agree with its shape.
#include <cstdlib>

#include "io/read.h"

namespace spargo::io {
namespace {

bool isConsistent(const TensorData& data) {
  double elements = 1;
  for (std::size_t dimension = 0; dimension < data.shape.size(); ++dimension) {
    const std::int64_t size = data.shape[dimension];
    if (size < 0 || (data.sparse && std::ssize(data.coordinates.at(dimension)) != data.count()))
      return false;
    for (std::int64_t entry = 0; data.sparse && entry < data.count(); ++entry)
      if (data.coordinates[dimension][entry] < 0 || data.coordinates[dimension][entry] >= size)
        return false;
    elements = size == 0 ? 0 : elements * size;
  }
  return data.sparse || elements == data.count();
}

void tryReading(std::string_view bytes, const char* name, std::optional<ElementType> type) {
  try {
    if (!isConsistent(read(*openMemory(bytes), name, {type})))
      std::abort();
  } catch (const Error&) {
    return;
  }
}

}  // namespace
}  // namespace spargo::io

/// With every zip checksum made zero, here and in the input, mutated arrays reach their decoders.
extern "C" unsigned long __wrap_crc32() { return 0; }

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace spargo;
  constexpr std::size_t kTypes = static_cast<std::size_t>(ElementType::C64) + 1;
  std::string bytes(data, size);
  for (std::size_t member = 0; (member = bytes.find("PK\3\4", member)) < size; ++member)
    if (member + 18 <= size)
      bytes.replace(member + 14, 4, 4, '\0');
  // The first bytes tell all formats but FROSTT and edge lists, which the name selects.
  io::tryReading(bytes, size % 2 == 0 ? "fuzz.edges" : "fuzz", std::nullopt);
  io::tryReading(bytes, "fuzz.tns", std::nullopt);
  io::tryReading(bytes, "fuzz.tns", static_cast<ElementType>(size % kTypes));
  return 0;
}
