#!/usr/bin/env bash
# Checks the format and lints of all C++, CUDA and Python. Needs a finished build in build/.
set -euo pipefail
cd "$(dirname "$0")/.."

sources() {
  find . \( -name '.?*' -o -path './build' -o -path './build-*' \) -prune -o \
    -type f -regextype posix-extended -regex ".*\.($1)" -print
}
mapfile -t cpp < <(sources 'h|hpp|c|cpp|cuh|cu')
mapfile -t python < <(sources 'py|pyi' | grep -v '^./test/')

status=0
clang-format-22 --dry-run --Werror "${cpp[@]}" || status=1
ruff format --check || status=1
ruff check || status=1
mypy "${python[@]}" || status=1
python3 scripts/layers.py || status=1
python3 scripts/tidy.py build || status=1
exit $status
