#include "runtime/api/version.h"

#include <cstdlib>
#include <string_view>

#include "runtime/api/status.h"
#include "spargo/abi_library.h"

void spargo::api::requireSameVersion(const char* version, const char* function) {
  if (std::string_view(version) != SPARGO_VERSION)
    fail(ErrorKind::Unsupported, "the library that has '", function, "' was compiled by Spargo ",
         version,
         ", but the runtime is " SPARGO_VERSION "; compile it again with `spargo compile`");
}

const char* spargoVersion() { return SPARGO_VERSION; }

// A library of 0.1 states no version, and does not even load unless all that it imports exists.
extern "C" {

int32_t spargoInvoke(void* /*context*/, const char* name) {
  return spargo::api::guarded([&] { spargo::api::requireSameVersion("0.1", name); });
}

/// Such a library reaches these through spargoInvoke alone, so it never does.
void spargoRetired() { std::abort(); }

[[gnu::alias("spargoRetired")]] void spargoAttention(), spargoConvert(), spargoEntries(),
    spargoFusedProduct(), spargoGemm(), spargoMaskedSpgemm(), spargoMergePatterns(), spargoSddmm(),
    spargoSpgemm(), spargoSpmm(), spargoSpmm24(), spargoSpmv(), spargoTranspose();

}  // extern "C"
