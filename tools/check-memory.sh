#!/usr/bin/env bash
# Runs the tests that reach compiled code on a core with bounds checks and sanitisers.
# Usage: check-memory.sh PYTHON FOLDER [PYTEST ARGUMENTS]
set -euo pipefail
python=$1 folder=$(realpath -m "$2")
tests=(
    tests/core tests/dual/test_kernel_contract.py tests/linear/test_{chunks,one_row,probability,sparse,stream}.py
    tests/table/test_table_{dates,shares,terms}.py tests/validation/test_input.py
)

CC=gcc PERCEPTRON_EXT_CHECKED=1 PERCEPTRON_EXT_REQUIRE_CYTHON=1 \
    "$python" setup.py --quiet build --build-base "$folder" --build-lib "$folder/lib"

# The sanitiser reserves terabytes of addresses, so the tests that cap them run uncapped.
echo "import resource; resource.setrlimit = lambda *_: None" > "$folder/lib/sitecustomize.py"

# The sanitiser must load first, and needs the C++ runtime that some libraries bring only later.
LD_PRELOAD="$(gcc -print-file-name=libasan.so) libstdc++.so.6"
# Python never frees some of its memory, so leaks are left to `make stress`.
export LD_PRELOAD ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 PYTHONMALLOC=malloc
export PYTHONSAFEPATH=1 PYTHONPATH=$folder/lib:$PWD

# The check can fail: the core trusts row numbers, so it reads past the end for row 300 of 300.
read_past_the_end() {
    "$python" - "$1" > "$folder/log" 2>&1 <<'END' || true
import sys
import numpy as np
from perceptron_ext._core import compiled, types

compiled.use(sys.argv[1].replace("best", compiled.engines()[0]))
learner = compiled.Learner(types.Parameters(np.zeros((9, 1)), None, None), None, types.Rule(1.0, 0.0))
learner.train(types.Examples(np.ones((300, 8)), np.zeros(300, np.int32), None, np.full(16, 300, np.int32)), 0)
END
    echo "Caught on the $1 engine, as intended:"
    grep -o "$2.*" "$folder/log"
}
read_past_the_end plain "IndexError: Out of bounds on buffer access"
read_past_the_end best "AddressSanitizer: heap-buffer-overflow"

# A report goes straight to the terminal, since it ends the process before pytest could show it.
# The fallback and the naive loops reach no compiled code.
"$python" -m pytest -n auto --capture=sys --ignore tests/core/test_build.py -k "not numpy and not naive_loops" \
    "${tests[@]}" "${@:3}"
