#!/usr/bin/env bash
# Fails if a program or library below the folders would load libraries from the current folder,
# as it does if an entry of its RUNPATH or RPATH is empty or relative.
# Usage: search_paths.sh FOLDER...
set -euo pipefail

readonly entry='(/|[$]ORIGIN)[^:]*'
binaries=0 status=0
while IFS= read -r -d '' file; do
  tags=$(readelf --dynamic "$file" 2>/dev/null) || continue
  ((++binaries))
  if grep -E '\((RPATH|RUNPATH)\)' <<<"$tags" | grep -vE ": \[$entry(:$entry)*\]$"; then
    echo "$file searches the current folder for libraries"
    status=1
  fi
done < <(find "$@" -type f \( -executable -o -name '*.so*' \) -print0)
((binaries > 0)) || {
  echo "no binaries in $*"
  exit 1
}
exit $status
