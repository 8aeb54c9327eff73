#!/usr/bin/env bash
# Installs the package as a user would, from the checkout and from its last commit, each time in a
# new environment outside it. Each builds all of Spargo, so this is no part of `make test`.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

(($# > 0)) || set -- "$root" "git+file://$root"
for source in "$@"; do
  python3 -m venv --clear venv
  venv/bin/pip install --quiet "$source"
  SPARGO_CACHE_DIR=cache venv/bin/python -c '
import spargo
assert (spargo.asarray([[1, 0], [2, 3]], format="csr") @ [1, 1]).numpy().tolist() == [1, 5]'
  diff <(venv/bin/spargo eval 's = x(i) * x(i)' x=2:3) - <<<'result 1: f64 = 12'
  # Whatever it needs beyond the C and C++ libraries and zlib, it must bring along.
  if ldd venv/lib/*/site-packages/spargo/{_native*.so,bin/*} | grep '=>' |
    grep -vE "=> ($work/)?venv/|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so"; then
    exit 1
  fi
  "$root/test/install/search_paths.sh" venv/lib/*/site-packages/spargo
  echo "passed: pip install $source"
done
