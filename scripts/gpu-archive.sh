#!/usr/bin/env bash
# Packs the tools, the tests and the benchmark for a CUDA 13 host that has nothing else.
# Usage: gpu-archive.sh BUILD ARCHIVE.tar.xz [WHEEL]
# The wheel is for the host's Python. Its extension runs with this tree's Python files and this
# build's tools and libraries.
set -euo pipefail
build=$(realpath "$1")
archive=$(realpath "$2")
wheel=${3:+$(realpath -e "$3")}
cd "$(dirname "$0")/.."

readonly limit_bytes=40000000
# Every Linux host has these.
readonly system='^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so|^ld-linux'
# MLIR's sparse tensor library names these, 250 MB in all, and uses nothing of them.
readonly unused='^lib(LLVM|MLIR|mlir_apfloat_wrappers)\.so'

stage=$build/spargo-gpu
rm -rf "$stage"
mkdir -p "$stage/lib"
cp -r "$build/bin" "$stage"
cp --parents -r examples test/programs test/scipy/*.py test/scipy/generator/*.py \
  test/stock/expect.sh test/unit/io/data "$stage"
cp scripts/gpu-tests.sh "$stage"
if [[ $wheel ]]; then
  python3 -m zipfile --extract "$wheel" "$stage/python"
  rm -r "$stage"/python/spargo/{bin,lib}
  find "$stage/python/spargo.libs" -type f ! -name 'libstdc++*' -delete
  cp -r python/spargo "$stage/python"
  ln -sr "$stage"/{bin,lib} "$stage/python/spargo"
  cp --parents test/python/{*.py,stored/*,ranks/*.py} bench/*.py pyproject.toml README.md docs/{,*/}*.md \
    include/spargo/* "$stage"
fi

# Makes the copy `$2` of the program or library `$1` find what it needs in lib/.
bundle() {
  local name path
  patchelf --set-rpath "\$ORIGIN/$(realpath --relative-to="$(dirname "$2")" "$stage/lib")" "$2"
  for name in $(patchelf --print-needed "$1"); do
    if [[ $name =~ $unused ]]; then
      patchelf --remove-needed "$name" "$2"
    elif [[ ! $name =~ $system && ! -e $stage/lib/$name ]]; then
      path=$(ldd "$1" | sed -n "s|^\s*$name => \(.*\) (0x.*|\1|p")
      cp "$path" "$stage/lib/$name"
      bundle "$path" "$stage/lib/$name"
    fi
  done
}
while read -r program; do
  strip "$stage/$program"
  bundle "$build/$program" "$stage/$program"
done < <(cd "$build" && find bin -type f -executable)
# It runs on the host's own MPI, which must be of the same kind.
[[ ! -e $build/lib/libspargo_mpi.so ]] || cp "$build/lib/libspargo_mpi.so" "$stage/lib"
test/install/search_paths.sh "$stage"

tar -C "$build" -c spargo-gpu | xz --threads=0 --x86 --lzma2=preset=4 >"$archive"
rm -rf "$stage"
bytes=$(stat -c %s "$archive")
echo "$archive: $((bytes / 1000000)) MB. On the GPU host: tar xf ${archive##*/} && spargo-gpu/gpu-tests.sh"
((bytes < limit_bytes)) || {
  echo "gpu-archive: that is over the limit of $((limit_bytes / 1000000)) MB" >&2
  exit 1
}
