#!/usr/bin/env bash
# Runs the tests on a core with bounds checks and sanitisers. Usage: check-memory.sh PYTHON FOLDER [PYTEST ARGUMENTS]
set -euo pipefail
python=$1 folder=$(realpath -m "$2")

CC=gcc PERCEPTRON_EXT_CHECKED=1 PERCEPTRON_EXT_REQUIRE_CYTHON=1 \
    "$python" setup.py --quiet build --build-base "$folder" --build-lib "$folder/lib"

# The sanitiser reserves terabytes of addresses, so the tests that cap them run uncapped.
echo "import resource; resource.setrlimit = lambda *_: None" > "$folder/lib/sitecustomize.py"

# The sanitiser must load first, and needs the C++ runtime that some libraries bring only later.
LD_PRELOAD="$(gcc -print-file-name=libasan.so) libstdc++.so.6"
# Python never frees some of its memory, so leaks are left to `make stress`.
export LD_PRELOAD ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 PYTHONMALLOC=malloc
export PYTHONSAFEPATH=1 PYTHONPATH=$folder/lib:$PWD

# The check can fail: the core trusts row numbers, so it reads past the end for this one.
"$python" - 2> "$folder/log" <<'END' || true
import numpy as np
from perceptron_ext._core import compiled
compiled().observe(np.ones((300, 8)), np.int32([300]), np.zeros((4, 8)))
END
grep "ERROR: AddressSanitizer: heap-buffer-overflow" "$folder/log" | sed 's/.*ERROR:/Caught, as intended:/'

# A report goes straight to the terminal, since it ends the process before pytest could show it.
env --default-signal=INT "$python" -m pytest -n auto --capture=sys --ignore tests/test_build.py "${@:3}"
