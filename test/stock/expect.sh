#!/usr/bin/env bash
# Passes if the command succeeds and prints exactly the file. Usage: expect.sh FILE COMMAND...
set -o pipefail
"${@:2}" | diff -u "$1" -
