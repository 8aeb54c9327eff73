#!/usr/bin/env bash
# Runs the runtime's and io's tests under sanitizers, in CPU-only builds.
# Usage: sanitize.sh [address] [thread]    `address` includes UBSan. The default is both.
set -euo pipefail
cd "$(dirname "$0")/.."

# Tests ask for more memory than there is, and expect an error.
export ASAN_OPTIONS=allocator_may_return_null=1
export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
export TSAN_OPTIONS=allocator_may_return_null=1:ignore_noninstrumented_modules=1:halt_on_error=1
# Archer shows ThreadSanitizer how OpenMP's threads synchronise.
OMP_TOOL_LIBRARIES=$(dirname "$(realpath "$(command -v clang++-22)")")/../lib/libarcher.so
export OMP_TOOL_LIBRARIES

(($# > 0)) || set -- address thread
for preset in "$@"; do
  cmake --preset "$preset" --log-level=WARNING
  cmake --build "build-$preset" --target spargo-tests
  "build-$preset/bin/spargo-tests" --gtest_brief=1 --gtest_filter='-*cuda*'
done
