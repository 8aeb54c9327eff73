#pragma once

namespace spargo::api {

/// Fails, with what to do, unless the library that has this function was compiled by the runtime's
/// own version.
void requireSameVersion(const char* version, const char* function);

}  // namespace spargo::api
