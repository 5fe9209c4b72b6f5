#!/usr/bin/env bash
# Prints the path of a program. If none on PATH runs, micromamba first installs these conda-forge packages in build/.
# Usage: program.sh PROGRAM PACKAGE...
set -euo pipefail
folder=$PWD/build/$1

if "$1" --version > /dev/null 2>&1; then
    command -v "$1"
else
    [ -x "$folder/bin/$1" ] || micromamba create -qy -p "$folder" --override-channels -c conda-forge "${@:2}" >&2
    echo "$folder/bin/$1"
fi
