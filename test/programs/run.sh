#!/bin/bash
# Runs programs on a device. Each must print its .expected file and leak nothing.
#
#   run.sh SPARGO DEVICE [OPTION...] [PROGRAM.mlir...]
#
# Options go to `spargo run`, written as --name=value. With no programs, all those in this folder
# and below it run. The status is 77 if the device is a GPU and there is none.
set -u
spargo=$1 device=$2
shift 2
options=() programs=()
for word in "$@"; do
  if [[ $word == -* ]]; then options+=("$word"); else programs+=("$word"); fi
done
[[ ${#programs[@]} -gt 0 ]] || mapfile -t programs < <(find "$(dirname "$0")" -name '*.mlir' | sort)

if [[ $device == cuda* ]] && "$spargo" info | grep -E '^ +cuda +not available'; then
  echo "SKIPPED: the programs need a GPU to run on $device"
  exit 77
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Says what is wrong, if anything is.
check() {
  local program=$1 files=$2
  if ! timeout 120 "$spargo" run "$program" --device "$device" \
    --stats "$files.json" "${options[@]}" >"$files.out" 2>"$files.err"; then
    echo "FAILED $program"
    cat "$files.err"
  elif ! diff -u "${program%.mlir}.expected" "$files.out" >"$files.diff"; then
    echo "FAILED $program: wrong output"
    cat "$files.diff"
  elif ! grep -q '"leaked_bytes": 0$' "$files.json"; then
    echo "FAILED $program: it leaked"
    cat "$files.json"
  fi
}

most=$(nproc)
for i in "${!programs[@]}"; do
  ((i < most)) || wait -n
  check "${programs[i]}" "$scratch/$i" >"$scratch/$i.report" &
done
wait

cat "$scratch"/*.report
failures=$(cat "$scratch"/*.report | grep -c '^FAILED')
echo "$((${#programs[@]} - failures)) of ${#programs[@]} programs passed on $device ${options[*]}"
[[ $failures -eq 0 ]]
