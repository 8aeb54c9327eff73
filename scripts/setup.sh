#!/usr/bin/env bash
# Installs what the named parts need and this machine lacks, and says what that is.
# Usage: setup.sh [build] [cusparselt] [python] [tests] [lint] [sanitize] [archive] [wheel]
# The tools come from Debian where it has MLIR 22, and else, or with SPARGO_TOOLS=conda, from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly venv=.cache/venv conda=.cache/conda chosen=.cache/uses-conda
readonly cusparselt=nvidia-cusparselt-cu13==0.8.0

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    echo "setup: that needs root; run this as root: $*, or set SPARGO_TOOLS=conda" >&2
    exit 1
  fi
}

has_toolkit() { PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:$conda/bin command -v nvcc >/dev/null; }
has_gpu() { [[ -e /dev/nvidiactl ]] || nvidia-smi -L &>/dev/null; }

# The choice lasts, as a build folder cannot change its tools. with-tools.sh reads it too.
uses_conda() {
  [[ -e $chosen ]] && return
  if [[ ${SPARGO_TOOLS:-} != conda ]] && { has_toolkit || ! has_gpu; }; then
    [[ -d /usr/lib/llvm-22/lib/cmake/mlir ]] && command -v apt-get >/dev/null && return 1
    grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release && command -v apt-get >/dev/null && return 1
  fi
  mkdir -p .cache && touch "$chosen"
}

install_packages() {
  uses_conda && return
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "setup: installing the Debian packages ${missing[*]}"
  as_root apt-get update -qq || echo "setup: some package lists could not be updated"
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Takes names of lists in scripts/conda. What an earlier call installed stays.
install_conda() {
  local name lists=() stale=
  for name in "$@"; do
    cmp -s "scripts/conda/$name.txt" "$conda/$name.txt" || stale=1
  done
  [[ $stale ]] || return 0
  for name in tools cuda tests; do
    [[ " $* " != *" $name "* && ! -e $conda/$name.txt ]] || lists+=("scripts/conda/$name.txt")
  done
  echo "setup: installing the conda-forge packages of ${lists[*]} into $conda"
  python3 -m venv --clear .cache/installer
  .cache/installer/bin/python3 -m pip install --quiet --disable-pip-version-check 'py-rattler>=0.15'
  .cache/installer/bin/python3 scripts/conda/install.py "$conda" "${lists[@]}"
  cp "${lists[@]}" "$conda"
}

create_venv() {
  "$venv/bin/python3" -m pip --version &>/dev/null && return
  install_packages python3-venv ca-certificates
  echo "setup: creating a Python environment in $venv"
  rm -rf "$venv"
  if uses_conda; then "$conda/bin/python3" -m venv "$venv"; else python3 -m venv "$venv"; fi
}

pip() { "$venv/bin/python3" -m pip --quiet --disable-pip-version-check "$@"; }

install_python() {
  install_packages python3-dev
  create_venv
  cmp -s scripts/requirements.txt "$venv/requirements.txt" && return
  echo "setup: installing $(xargs <scripts/requirements.txt) from PyPI into $venv"
  pip install -r scripts/requirements.txt
  cp scripts/requirements.txt "$venv"
}

# The CUDA toolkit lacks this header. The library itself is loaded at run time.
install_cusparselt() {
  local include=.cache/cusparselt/include wheel=.cache/cusparselt/wheel
  [[ -f $include/cusparseLt.h ]] && return
  has_toolkit || return 0
  create_venv
  echo "setup: fetching cusparseLt.h from the PyPI package $cusparselt into $include"
  if pip install --no-deps --no-compile --retries 1 --upgrade --target "$wheel" "$cusparselt"; then
    mkdir -p "$include"
    mv "$wheel/nvidia/cusparselt/include/cusparseLt.h" "$include"
  else
    echo "setup: that failed, so this build goes without cuSPARSELt"
  fi
  rm -rf "$wheel"
}

for part in "$@"; do
  case $part in
  build)
    if uses_conda; then
      # A toolkit of the system's would be built for another C library than these tools are.
      if has_gpu || has_toolkit; then install_conda tools cuda; else install_conda tools; fi
    fi
    install_packages cmake ninja-build ccache clang-22 lld-22 g++ python3 \
      libmlir-22-dev mlir-22-tools llvm-22-dev llvm-22-tools libomp-22-dev libopenblas0-pthread \
      libarchive-dev zlib1g-dev libbz2-dev liblzma-dev libzstd-dev nettle-dev \
      libfast-float-dev libcli11-dev nlohmann-json3-dev \
      libgtest-dev libgmock-dev libopenmpi-dev openmpi-bin
    ;;
  cusparselt) install_cusparselt ;;
  python) install_python ;;
  tests) ! uses_conda || install_conda tests ;;
  lint) install_packages clang-format-22 clang-tidy-22 ;;
  sanitize) install_packages libclang-rt-22-dev ;;
  wheel)
    install_packages python3-venv ca-certificates
    install_conda tools cuda
    ;;
  archive) install_packages patchelf xz-utils ;;
  *)
    echo "setup: unknown part '$part'" >&2
    exit 2
    ;;
  esac
done
