#!/usr/bin/env bash
# Runs from the archive that `make gpu-archive` packs.
set -uo pipefail

usage() {
  cat <<'TEXT'
Usage: gpu-tests.sh [OPTION]... [STEP]... [-- ARGUMENTS OF spargo bench]

Steps, by default these in this order:
  unit       the runtime's tests
  programs   the acceptance programs, through `spargo run`
  stock      programs that stock MLIR compiled, on libspargo_cuda_runtime
  scipy      products, generated kernels, examples and hard cases beside SciPy, if python3 has it
  random     generated programs beside NumPy, likewise
  python     the Python package, if the archive has a wheel: its tests, then its figures beside
             PyTorch's, with the GCN on pubmed.mtx.gz if --matrices has it
  bench      `spargo bench`

  --sanitizer TOOL   run the tests under compute-sanitizer: memcheck, racecheck, initcheck or
                     synccheck. The default steps are then unit, programs and stock
  --filter PATTERN   only the unit tests that match this GoogleTest pattern
  --matrices FOLDER  more matrices for scipy
  --first SEED       the first of the generated programs (default: 0)
  --count N          how many of them to run (default: 256)
  --device NAME      cuda (the default), or checked to try the script without a GPU
  --jobs N           tests at a time (default: one a core, up to 8)
  --timeout SECONDS  when a test that hangs is stopped (default: 1800)
  --logs FOLDER      where logs and bench.json go (default: logs)
TEXT
}

device=cuda sanitizer='' filter='' matrices='' logs=logs timeout=1800 first=0 count=256 steps=()
jobs=$(($(nproc) < 8 ? $(nproc) : 8))
while (($# > 0)); do
  case $1 in
  --sanitizer | --filter | --matrices | --first | --count | --device | --jobs | --logs | --timeout)
    declare "${1#--}=${2:?$1 needs a value}"
    shift
    ;;
  unit | programs | stock | scipy | random | python | bench) steps+=("$1") ;;
  --) shift && break ;;
  -h | --help) usage && exit ;;
  *) usage >&2 && exit 2 ;;
  esac
  shift
done
bench_arguments=("$@")
if ((${#steps[@]} == 0)); then
  steps=(unit programs stock)
  [[ $sanitizer ]] || steps+=(scipy random python bench)
fi

mkdir -p "$logs" && logs=$(realpath "$logs") || exit
rm -f "$logs"/*.{passed,failed} "$logs"/sanitizer-*.log
[[ ! $matrices ]] || matrices=$(realpath -e "$matrices") || exit
root=$(realpath "$(dirname "$0")")
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
wrapper=()
[[ ! $sanitizer ]] || wrapper=(compute-sanitizer --tool "$sanitizer" --error-exitcode 1
  --report-api-errors no --require-cuda-init no --log-file "$logs/sanitizer-%p.log")
# racecheck is slow, so it skips cuSPARSE's kernels and our commonest ones without shared memory.
# It faults if it is told to skip those of cuBLAS or cuSPARSELt.
[[ $sanitizer != racecheck ]] ||
  wrapper+=(--kernel-name-exclude 'regex=8cusparse|runStep|lowerToFirst|countBelowEach|4post')
printf '#!/usr/bin/env bash\nexec %s bin/spargo "$@"\n' "${wrapper[*]@Q}" >"$logs/spargo"
chmod +x "$logs/spargo"

# Runs a test in the background. Its log is named after the outcome.
start() {
  local log=$logs/$1
  while (($(jobs -rp | wc -l) >= jobs)); do wait -n; done
  (
    cd "$root" || exit
    export OMP_NUM_THREADS=2
    if timeout "$timeout" "${@:2}" >>"$log" 2>&1; then
      mv "$log" "$log.passed"
    else
      mv "$log" "$log.failed"
      printf 'FAILED %s\n%s\n' "$1" "$(tail -n 30 "$log.failed")"
    fi
  ) &
}

# The unit tests that the sanitizer leaves out, as a GoogleTest pattern.
beyond_the_sanitizer() {
  [[ $sanitizer ]] || return
  # These count free memory, start a process that the tool hangs in, or spend minutes in cuSPARSE.
  printf '%s:' '*FreeMemory*' '*HoldsNoMoreAfter*' '*VeryFirstCall*' '*WhenAskedForTheVendor*'
  # These repeat other tests' kernels thousands of times, or over billions of products. In the last,
  # the tool reports races within kernels that cuSPARSELt's search tries.
  [[ $sanitizer != racecheck ]] ||
    printf '%s:' '*Faults.*' '*SupportTable.*' '*31Products*' '*31Entries*' '*HalfFullMatrix*' '*Bench.*' \
      '*AfterTheSearch*'
}

step_unit() {
  # Processes take turns on a GPU, which slows tests that often wait for it tenfold. Only racecheck,
  # which does its work on the host, gains from several.
  local shard shards=1
  [[ $sanitizer != racecheck ]] || shards=$jobs
  wait
  for ((shard = 0; shard < shards; ++shard)); do
    start "unit-$shard" env GTEST_TOTAL_SHARDS="$shards" GTEST_SHARD_INDEX=$shard "${wrapper[@]}" \
      bin/spargo-tests --gtest_filter="${filter:-*$device*-$(beyond_the_sanitizer)}"
  done
  wait
}

step_programs() {
  # run.sh starts as many programs at a time as nproc says, and nproc obeys this variable.
  start programs env OMP_NUM_THREADS="$jobs" test/programs/run.sh "$logs/spargo" "$device"
}

step_stock() {
  local expected
  for expected in "$root"/bin/stock/*.expected; do
    [[ $device != cuda && ${expected##*/} == gpu_kernel* ]] ||
      start "stock-$(basename "$expected" .expected)" test/stock/expect.sh "$expected" \
        env SPARGO_DEVICE="$device" "${wrapper[@]}" "${expected%.expected}"
  done
}

start_script() {
  if ! python3 -c 'import scipy' 2>/dev/null; then
    echo "skipped $1: python3 has no SciPy"
    return
  fi
  wait # Each runs its own checks in parallel.
  start "scipy-$1" python3 "test/scipy/$1.py" "$logs/spargo" --device "$device" --jobs "$jobs" "${@:2}"
}

step_scipy() {
  local script
  for script in products kernels fusion scalings examples hard_cases absent_entries math_functions; do
    start_script "$script" ${matrices:+--matrices "$matrices"}
  done
}

step_random() { start_script random_programs --first "$first" --count "$count"; }

step_python() {
  if [[ ! -d $root/python ]]; then
    echo "skipped python: the archive was packed without a wheel"
    return
  elif ! python3 -c 'import pytest, scipy, importlib.util as u; assert u.find_spec("torch")'; then
    echo "skipped python: python3 needs pytest, SciPy and PyTorch"
    return
  fi
  local file python=(env PYTHONPATH="$root/python" python3) graph=()
  for file in "$root"/test/python/test_*.py; do
    # That file measures the card's free memory, so it runs alone.
    [[ $file != */test_guest.py ]] || wait
    start "python-$(basename "$file" .py)" "${python[@]}" -m pytest -q -rs "$file" --device "$device"
    [[ $file != */test_guest.py ]] || wait
  done
  wait # Timings need the GPU to themselves.
  [[ ! -e $matrices/pubmed.mtx.gz ]] || graph=(--graph "$matrices/pubmed.mtx.gz")
  start python-figures "${python[@]}" bench/from_python.py --device "$device" "${graph[@]}" \
    -o "$logs/from_python.json"
  wait
  [[ ! -e $logs/python-figures.passed ]] || cat "$logs/python-figures.passed"
}

step_bench() {
  wait # Timings need the GPU to themselves.
  local outcome=passed
  "$root/bin/spargo" bench --device "$device" -o "$logs/bench.json" "${bench_arguments[@]}" 2>&1 |
    tee "$logs/bench" || outcome=failed
  mv "$logs/bench" "$logs/bench.$outcome"
}

# PyTorch brings cuSPARSELt, which the toolkit lacks.
if folder=$(python3 -c 'import nvidia.cusparselt as l; print(l.__path__[0])' 2>/dev/null); then
  export SPARGO_LIBRARY_PATH=${SPARGO_LIBRARY_PATH:+$SPARGO_LIBRARY_PATH:}$folder/lib
fi

# Tests that skip for want of a GPU must not pass for a run on one.
"$root/bin/spargo" run "$root/examples/spmv.mlir" "$root/examples/grid.mtx" ones \
  --device "$device" >/dev/null || exit
for step in "${steps[@]}"; do
  echo "== $step (at $SECONDS s)"
  "step_$step"
done
wait
rm -f "$logs/spargo"

shopt -s nullglob
passed=("$logs"/*.passed) failed=("$logs"/*.failed) unit=("$logs"/unit-*)
((${#unit[@]} == 0)) || awk '/^\[  PASSED  \] [0-9]/ { passed += $4 } /^\[  SKIPPED \] [0-9]/ { skipped += $4 }
  END { print "unit tests that passed: " passed + 0 "; skipped: " skipped + 0 }' "${unit[@]}"
for log in "$logs"/{programs,scipy-*,python-test*}.{passed,failed}; do
  [[ ! -e $log ]] || echo "$(basename "${log%.*}"): $(tail -n 1 "$log")"
done
for log in "$logs"/sanitizer-*.log; do
  if grep -qE 'SUMMARY: 0 (errors|hazards)' "$log"; then rm "$log"; else head -n 30 "$log"; fi
done
echo "== done (at $SECONDS s), with logs in $logs"
echo "${#passed[@]} passed, ${#failed[@]} failed"
((${#failed[@]} == 0))
