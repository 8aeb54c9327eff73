#include "frontend/machine_code.h"

#include <link.h>

#include "compiler/jit.h"
#include "io/output_file.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SHA256.h"
#include "support/error.h"

// The linker's name for this library's own header.
extern "C" __attribute__((visibility("hidden"))) const ElfW(Ehdr) __ehdr_start;

namespace spargo::frontend {
namespace {

constexpr std::uint64_t kMostCacheBytes = std::uint64_t{1} << 30;
constexpr std::chrono::hours kLongestUnused{30 * 24};

/// This library's notes, among which is the linker's hash of all its contents.
std::string buildIdentity() {
  const auto* base = reinterpret_cast<const char*>(&__ehdr_start);
  std::string notes;
  for (const ElfW(Phdr) & segment : llvm::ArrayRef(
           reinterpret_cast<const ElfW(Phdr)*>(base + __ehdr_start.e_phoff), __ehdr_start.e_phnum))
    if (segment.p_type == PT_NOTE)
      notes.append(base + segment.p_vaddr, segment.p_memsz);
  return notes;
}

std::string hashOf(std::initializer_list<llvm::StringRef> parts) {
  llvm::SHA256 hash;
  for (const llvm::StringRef part : parts) {
    hash.update(concat(part.size(), ":"));
    hash.update(part);
  }
  return llvm::toHex(hash.final(), /*LowerCase=*/true);
}

}  // namespace

CacheEntry::CacheEntry(const Source& source, const CompileOptions& options)
    : key_(hashOf({buildIdentity(), compiler::describeHost(), source.name, source.text,
                   source.recording ? fingerprint(*source.recording) : "", options.entry,
                   options.gpuChip,
                   concat(options.recogniseProducts, options.generateKernels, options.forHost,
                          options.forGpu, options.transfer, options.distributed),
                   llvm::toStringRef(
                       llvm::ArrayRef(reinterpret_cast<const std::uint8_t*>(options.splits.data()),
                                      options.splits.size() * sizeof(int)))})),
      // LLVM prunes files with this prefix alone.
      path_(options.cacheFolder / ("llvmcache-" + key_)) {}

std::optional<MachineCode> CacheEntry::load() const {
  const auto file = llvm::MemoryBuffer::getFile(path_.string(), /*IsText=*/false,
                                                /*RequiresNullTerminator=*/false,
                                                /*IsVolatile=*/true);
  if (!file)
    return std::nullopt;
  const auto [checksum, contents] = (*file)->getBuffer().split('\0');
  const auto [entry, object] = contents.split('\0');
  if (checksum != hashOf({key_, entry, object}))
    return std::nullopt;
  return MachineCode{entry.str(), object.str()};
}

void CacheEntry::store(const MachineCode& code) const {
  const std::string folder = path_.parent_path().string();
  // What is in the folder gets run, so it is its owner's alone.
  if (llvm::sys::fs::create_directories(folder, /*IgnoreExisting=*/true, llvm::sys::fs::owner_all))
    return;
  try {
    io::OutputFile file(path_);
    file.write(
        concat(hashOf({key_, code.entry, code.object}), '\0', code.entry, '\0', code.object));
    file.commit();
  } catch (const Error&) {
    return;  // The program is compiled again next time.
  }
  llvm::CachePruningPolicy policy;
  policy.Expiration = kLongestUnused;
  policy.MaxSizeBytes = kMostCacheBytes;
  llvm::pruneCache(folder, policy);
}

}  // namespace spargo::frontend
