#!/usr/bin/env bash
# Installs the package as a user would, from the wheel and from the last commit, each time in a new
# environment outside the checkout. The second builds all of Spargo, so this is no part of `make test`.
# Usage: wheel.sh [SOURCE]...
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
awk '/^```$/ { inside = 0 } inside; /^```python$/ { inside = 1 }' "$root/README.md" >example.py

(($# > 0)) || set -- "$root"/dist/*.whl "git+file://$root"
for source in "$@"; do
  "$root/.cache/conda/bin/python3" -m venv --clear venv
  "$root/scripts/with-tools.sh" venv/bin/pip install --quiet "$source"
  SPARGO_CACHE_DIR=cache venv/bin/python example.py | grep -x 'hottest point: 94.28'
  diff <(venv/bin/spargo eval 's = x(i) * x(i)' x=2:3) - <<<'result 1: f64 = 12'
  # Whatever it needs beyond the C and C++ libraries and zlib, it must bring along.
  if ldd venv/lib/*/site-packages/spargo/{_native*.so,bin/*} | grep '=>' |
    grep -vE "=> ($work/)?venv/|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so"; then
    exit 1
  fi
  "$root/test/install/search_paths.sh" venv/lib/*/site-packages/spargo
  echo "passed: pip install $source"
done
