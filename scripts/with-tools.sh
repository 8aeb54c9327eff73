#!/usr/bin/env bash
# Runs a command with conda-forge's tools in reach, if setup.sh chose those.
cache=$(realpath "$(dirname "$0")/..")/.cache
[[ ! -e $cache/uses-conda ]] || export PATH=$cache/venv/bin:$cache/conda/bin:$PATH CMAKE_PREFIX_PATH=$cache/conda
exec "$@"
