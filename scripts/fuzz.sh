#!/usr/bin/env bash
# Fuzzes the file parsers, going on from earlier runs. Usage: fuzz.sh [SECONDS]
set -euo pipefail
cd "$(dirname "$0")/.."

cmake --preset address --log-level=WARNING
cmake --build build-address --target spargo-fuzz-files
mkdir -p build-address/corpus
cp examples/*.mtx build-address/corpus
# The readers reserve what a header claims, but touch only what really arrives.
UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 OMP_NUM_THREADS=1 \
  build-address/bin/spargo-fuzz-files build-address/corpus test/unit/io/data \
  -dict=test/fuzz/files.dict -max_len=4096 -timeout=5 -malloc_limit_mb=1000000 -rss_limit_mb=8192 \
  -max_total_time="${1:-60}" -artifact_prefix=build-address/
