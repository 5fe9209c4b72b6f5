"""Every engine gives the naive dual loop's bits, however the work is stored, cut up, cached and shared out."""

import contextlib
import math
from unittest import mock

import numpy as np
import pytest
import reference_kernel
from hypothesis import given
from hypothesis import strategies as st
from reference_rare_classes import with_rare_classes_ranked
from support import CLASSIC, assert_same_model, engines, noisy, quietly, running_on

from perceptron_ext import InputError, KernelPerceptron
from perceptron_ext._dual import rows as _rows
from perceptron_ext._dual import running as _running
from perceptron_ext._dual import scoring as _scoring
from perceptron_ext._dual.model import KernelModel

try:
    from scipy.sparse import csr_array
except ImportError:
    csr_array = np.asfortranarray

pytestmark = quietly
LEARNED = ("support_", "dual_coef_", "intercept_", "errors_", "n_updates_", "converged_")
seeds = st.integers(0, 2**32)
any_settings = st.fixed_dictionaries(
    {
        "kernel": st.sampled_from(["rbf", "rbf", "poly", "linear"]),
        "gamma": st.sampled_from(["scale", "scale", "auto", 0.3]),
        "degree": st.integers(1, 4),
        "coef0": st.sampled_from([1.0, 0.0, -0.7]),
        "scale": st.booleans(),
        "step": st.sampled_from(["auto", "capped", "fixed"]),
        "margin": st.sampled_from([0.0, 1.0, 0.03]),
        "keep": st.sampled_from(["average", "last", "best"]),
        "multiclass": st.sampled_from(["joint", "ovr"]),
        "eta0": st.sampled_from([1.0, 0.1]),
        "shuffle": st.booleans(),
        "random_state": st.integers(0, 2**64 - 1),
        "fit_intercept": st.booleans(),
    }
)


@contextlib.contextmanager
def as_if_large():
    """Windows, short chunks and threads, on a few rows."""
    with (
        mock.patch.multiple(_running, SMALL_VALUES=0, WINDOW_VALUES=600),
        mock.patch.multiple(_scoring, CHUNK_WORK=20_000, THREAD_WORK=20_000),
        mock.patch.object(_rows, "CONVERTED", 500),
    ):
        yield


def assert_follows_the_reference(X, y, new, weights=None, **params):
    params.setdefault("max_iter", 3)
    try:
        expected = reference_kernel.fit(
            X.astype(float).tolist(), y.tolist(), None if weights is None else weights.tolist(), **params
        )
        expected = with_rare_classes_ranked(expected, params["max_iter"])
        scores = [expected.scores(x) for x in new.astype(float).tolist()]
    except OverflowError:
        expected = None
    for engine in engines():
        for store, size, cache_size in [
            (np.asarray, contextlib.nullcontext, 200),
            (csr_array, as_if_large, 200),
            (np.asfortranarray, as_if_large, 0),
        ]:
            with running_on(engine) as backend, size():
                model = KernelPerceptron(**params, tol=None, cache_size=cache_size, backend=backend)
                if expected is None:
                    with pytest.raises(InputError, match="overflow"):
                        model.fit(store(X), y, weights).predict(store(new))
                    continue
                assert_same_model(model.fit(store(X), y, weights), expected, LEARNED)
                model._model.check()
                np.testing.assert_array_equal(model.decision_function(store(new)).reshape(len(new), -1), scores)
                assert model.predict(store(new)).tolist() == list(map(reference_kernel.winner, scores))


@given(seeds, st.integers(1, 12), st.sampled_from([2, 2, 3, 9]), any_settings, st.booleans())
def test_any_settings_on_noisy_columns_of_mixed_density_and_units(seed, d, n_classes, params, weighted):
    rng = np.random.default_rng(seed)
    X, y = noisy(50, d, n_classes, seed=seed, density=rng.choice([0.0, 0.2, 0.7, 1.0], d))
    X = (X + (X != 0) * rng.choice([0, 3, 1e6], d)) * 10.0 ** rng.integers(-2, 2, d)
    X = X.astype(rng.choice([np.float64, np.float32]))
    assert_follows_the_reference(X[:41], y[:41], X[35:], rng.random(41) + 0.1 if weighted else None, **params)


@pytest.mark.parametrize("n", [2, 3, 4, 5, 15, 16, 17, 31, 32, 33, 64, 65, 97])
def test_row_counts_around_a_strip(n):
    X, y = noisy(2 * n, 3, seed=n)
    X = (np.abs(X) * 40).astype(np.uint8)
    assert_follows_the_reference(X[:n], y[:n], X[n:])


@pytest.mark.parametrize("params", [{}, CLASSIC | {"gamma": 0.1}, {"kernel": "poly"}])
def test_wide_sparse_rows_with_columns_that_training_never_saw(params):
    X, y = noisy(60, 300, 3, density=np.append(0.9, np.full(299, 0.02)))
    X[[7, 55]] = 0
    assert_follows_the_reference(X[:40], y[:40], X[40:], **params)


@pytest.mark.parametrize("n_classes", [2, 3, 17])
@pytest.mark.parametrize("multiclass", ["joint", "ovr"])
def test_integer_ties(n_classes, multiclass):
    X, y = noisy(40, 3, n_classes, density=0.5)
    params = CLASSIC | {"kernel": "poly", "gamma": 1.0, "degree": 2, "multiclass": multiclass}
    assert_follows_the_reference(np.sign(X), y, np.sign(X), **params)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.uint8, np.int64])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_precomputed_kernel(dtype, n_classes):
    X, y = noisy(50, 5, n_classes, density=0.4)
    gram = (3 * np.abs(X) @ np.abs(X[:37]).T).astype(dtype)
    gram[:37] = np.maximum(gram[:37], gram[:37].T)
    assert_follows_the_reference(gram[:37], y[:37], gram[30:], np.linspace(0.5, 2, 37), kernel="precomputed")


@pytest.mark.parametrize("power", [-320, -160, -140, 60, 149, 151, 160, 305])
@pytest.mark.parametrize("params", [{}, CLASSIC, CLASSIC | {"kernel": "poly", "gamma": 1.0}, {"gamma": 1e308}])
def test_huge_and_tiny_magnitudes(power, params):
    X, y = noisy(12, 3)
    if power < -140 and params.get("scale", True):
        with pytest.raises(InputError, match=r"column 0, .*too small to learn from"):
            KernelPerceptron(**params).fit(X * 10.0**power, y)
        return
    assert_follows_the_reference(X * 10.0**power, y, X * 10.0**power, **params)


@pytest.mark.parametrize("engine", engines())
def test_the_exponential_is_within_an_ulp_of_the_c_librarys(engine):
    """One support row, at the origin, scores x as exp(-x²)."""
    rng = np.random.default_rng(0)
    x = np.sqrt(np.concatenate([rng.uniform(0, 708, 5000), 2.0 ** rng.uniform(-60, 2, 5000), [0, 708.7, 709, 1e9]]))
    model, zero = KernelPerceptron(), np.zeros(1, np.int32)
    model._model = KernelModel(
        classes=np.arange(2), errors=[], n_columns=1, n_rows=1, kernel="rbf", gamma=1.0, degree=1, coef0=0.0,
        centre=np.zeros(1), factor=np.ones(1), support=zero, coefficients=np.ones((1, 1)), intercept=np.zeros(1),
        values=np.empty(0), columns=zero[:0], starts=zero.repeat(2),
    )  # fmt: skip
    with running_on(engine) as model.backend:
        ours = model.decision_function(x[:, None])
    theirs = np.array([math.exp(value) for value in -(x * x)])
    assert (np.abs(ours - theirs) <= np.spacing(theirs))[:-2].all()
    assert ours[-4] == 1 and ours[-2:].tolist() == [0, 0]
    assert ours.tolist() == [reference_kernel.exp(value) for value in -(x * x)]


@pytest.mark.parametrize(
    "params", [{"keep": "best"}, {"early_stopping": True}, CLASSIC | {"class_weight": "balanced", "kernel": "poly"}]
)
@pytest.mark.parametrize(("n", "d", "density"), [(600, 4, 1), (170, 60, 0.995), (170, 150, 0.3)])
def test_the_cache_and_the_threads_never_change_a_bit(params, n, d, density):
    X, y = noisy(n, d, 3, density=density)
    params = params | {"max_iter": 3}
    whole = KernelPerceptron(**params, backend="numpy").fit(X, y)
    scores = whole.decision_function(X)
    for size in (contextlib.nullcontext, as_if_large):
        for cache_size, n_jobs in [(0, 1), (0.12, 3), (0.3, 2), (1e300, None)]:
            with size():
                model = KernelPerceptron(**params, cache_size=cache_size, n_jobs=n_jobs, backend="cython").fit(X, y)
                assert_same_model(model, whole, LEARNED)
                np.testing.assert_array_equal(model.decision_function(X), scores)
