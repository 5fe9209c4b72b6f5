"""What takes gigabytes or minutes: `python -m pytest -m stress`."""

import contextlib
import gc
import sys
from pathlib import Path

import numpy as np
import pytest
from support import assert_same_model, noisy, quietly

from perceptron_ext import InputError, Perceptron

pytestmark = [pytest.mark.stress, quietly]


@pytest.mark.parametrize("params", [{}, {"scale": False, "margin": 0.0, "keep": "last", "multiclass": "ovr"}])
def test_an_array_of_more_than_2_to_the_31_elements(backend, params):
    """All that can be learned lies past element 2³¹. The same rows, stored sparse, say what should come out."""
    sparse = pytest.importorskip("scipy.sparse")
    n, d = 2**17 + 30, 2**14
    X, y = np.zeros((n, d), np.uint8), np.arange(n) % 2  # zero pages, which take no memory until written
    X[-30:, -2:] = np.eye(2)[y[-30:]] * 200
    small = sparse.vstack([sparse.csr_array((n - 30, d)), sparse.csr_array(X[-30:])], format="csr")
    params = params | {"max_iter": 1, "fit_intercept": False}
    # An empty row is a tie, which NumPy takes minutes to settle this often: it trains on the last rows alone.
    weights = None if backend == "cython" else np.arange(n) >= n - 100
    model = Perceptron(**params).fit(X, y, sample_weight=weights)
    expected = Perceptron(**params, backend="cython").fit(small, y, sample_weight=weights)
    assert_same_model(model, expected)
    model.intercept_ = expected.intercept_ = -1e-9  # it settles the empty rows, and outweighs no other
    assert model.predict(X).tolist() == [0] * (n - 30) + y[-30:].tolist()
    if backend == "cython":
        np.testing.assert_array_equal(model.decision_function(X), expected.decision_function(small))


def resident_bytes():
    """The process's memory, which shows what C code leaks; 0 where it is unknown or a sanitiser holds freed blocks."""
    maps, status = Path("/proc/self/maps"), Path("/proc/self/statm")
    return int(status.read_text().split()[1]) * 4096 if maps.exists() and "asan" not in maps.read_text() else 0


def test_100_000_calls_leak_nothing(backend):
    X, y = noisy(20, 9, 3)
    bad, row, label = X * np.nan, X[:1], y[:1]
    sparse = pytest.importorskip("scipy.sparse").csr_array(X[:2])
    model, stream = Perceptron(max_iter=1), Perceptron().partial_fit(X, y)
    calls = [
        lambda: model.fit(X[:4], y[:4]),
        lambda: model.predict(X),
        lambda: model.decision_function(sparse),
        lambda: stream.partial_fit(row, label),
        lambda: stream.partial_fit(sparse, y[:2]),
        lambda: stream.predict(row),
        lambda: stream.coef_,
        lambda: Perceptron.classic().fit(bad, y),
        lambda: model.predict(bad),
        lambda: stream.partial_fit(bad, y),
    ]

    def measured(n_calls):
        for i in range(n_calls):
            with contextlib.suppress(InputError):
                calls[i % len(calls)]()
        gc.collect()
        references = [sys.getrefcount(array) for array in (X, y, bad, row, label, sparse.data, sparse.indices)]
        return references, sys.getallocatedblocks(), resident_bytes()

    before, after = measured(5000), measured(100_000)
    assert after[0] == before[0]
    assert after[1] - before[1] < 1000
    assert after[2] - before[2] < 500_000  # the smallest scratch block, lost in one call of ten, would be more


def test_sonar_converges_after_275227_epochs_on_the_fallback(shared_data):
    table = np.loadtxt(shared_data / "sonar.csv", str, delimiter=",")
    X, y = table[:, :-1].astype(float), table[:, -1]
    fast, slow = (Perceptron.classic(max_iter=300_000, backend=name).fit(X, y) for name in ("cython", "numpy"))
    assert (slow.n_iter_, slow.n_updates_) == (275_227, 2_729_231)
    assert_same_model(slow, fast)
