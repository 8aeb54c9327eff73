#!/usr/bin/env bash
# Installs a build, moves it, and builds examples/embedding against it, outside the tree.
# Usage: run.sh CMAKE BUILD
set -euo pipefail
cmake=$1 build=$2
here=$(realpath "$(dirname "$0")")
examples=$here/../../examples
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$cmake" --install "$build" --prefix installed >/dev/null
mv installed moved
cp -r "$examples" .
"$cmake" -S examples/embedding -B built -G Ninja -DCMAKE_PREFIX_PATH="$work/moved" --log-level=WARNING
"$cmake" --build built
"$here/search_paths.sh" moved built
diff <(built/multiply) - <<<'y = 4 4'
rm moved/lib*/libspargo_compiler.so
diff <(built/solve) - <<<'x = 1 2 after 2 steps'
