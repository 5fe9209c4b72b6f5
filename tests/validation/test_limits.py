"""Input past a limit is refused before anything of its size is allocated, and input at a limit works."""

import os
import subprocess
import sys

import numpy as np
import pytest
from support import quietly

from perceptron_ext import Perceptron

# AddressSanitizer reserves terabytes of address space, so no cap can apply under it.
PREAMBLE = """
import pathlib, sys
maps = pathlib.Path("/proc/self/maps")
if maps.exists() and "asan" not in maps.read_text():
    import resource
    resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
import numpy as np
from perceptron_ext import InputError, Perceptron

def refusals(X, y, **arguments):
    for method in ("fit", "partial_fit")[bool(arguments):]:
        try:
            getattr(Perceptron(), method)(X, y, **arguments)
            print("accepted")
        except InputError as error:
            print(error)
"""


def refusals(script):
    environment = os.environ | {
        "OPENBLAS_NUM_THREADS": "1",
        "PYTHONUTF8": "1",
    }  # each BLAS thread reserves address space
    command = [sys.executable, "-c", PREAMBLE + script]
    return subprocess.check_output(command, env=environment, encoding="utf-8", timeout=120).splitlines()


def test_too_many_classes_or_rows(backend):
    lines = refusals("""
X, y = np.ones((10**6, 1)), np.arange(10**6)
refusals(X, y)
refusals(X[:70_000], y[:70_000].astype(str))
refusals(X[:2], y[:2], classes=y[:70_000])
refusals(np.broadcast_to(1.0, (2**31, 1)), np.broadcast_to(1, 2**31))
""")
    expected = [
        *["1,000,000 distinct values, and the limit is 65,536 classes"] * 2,
        *["70,000 distinct values"] * 3,
        *["2,147,483,648 rows, and the limit is 2,147,418,112"] * 2,
    ]
    assert all(words in line for words, line in zip(expected, lines, strict=True)), lines


def test_too_many_columns_or_weights(backend):
    pytest.importorskip("scipy")
    lines = refusals("""
from scipy import sparse
refusals(sparse.coo_array(([1.0], ([0], [10**12])), (2, 10**12 + 1)), [0, 1])
refusals(sparse.csr_array((9, 2**26)), np.arange(9))
refusals(sparse.csr_array((1000, 2**20)), np.arange(1000))
refusals(np.broadcast_to(np.int8(1), (2, 10**10)), [0, 1])
""")
    expected = [
        "1,000,000,000,001 columns, and the limit is 67,108,864",
        "9 classes × 67,108,864 columns need 4.5 GiB",
        "1,000 classes × 1,048,576 columns need 7.8 GiB of weights, and the limit is 4 GiB",
        "10,000,000,000 columns",
    ]
    assert all(words in line for words, line in zip(np.repeat(expected, 2), lines, strict=True)), lines


@quietly
def test_the_most_classes_work_and_one_more_cannot_join(backend):
    y = np.array([2**16 - 1, 0, 2**15])
    model = Perceptron.classic(multiclass="joint").partial_fit(np.eye(3), y, classes=range(2**16))
    assert model.partial_fit(np.eye(3), y).predict(np.eye(3)).tolist() == y.tolist()
    model = Perceptron().partial_fit(np.eye(3), [-1, -2, -3])
    with pytest.raises(ValueError, match="65,537 distinct values"):
        model.partial_fit(np.ones((2**16 - 2, 3)), np.arange(2**16 - 2))
    assert len(model.classes_) == 3
