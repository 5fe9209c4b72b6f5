"""Every engine gives the naive loop's bits, whatever the data, its storage and the settings."""

from unittest import mock

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from reference_rare_classes import with_rare_classes_ranked
from support import CLASSIC, assert_same_model, engines, noisy, quietly, running_on, separable

from perceptron_ext import InputError, Perceptron, _core
from perceptron_ext._linear import trainer

try:
    from scipy.sparse import csr_array
except ImportError:
    csr_array = np.asfortranarray

pytestmark = quietly
seeds = st.integers(0, 2**32)
class_counts = st.sampled_from([2, 2, 3, 4, 9, 17, 32, 35])
any_settings = st.fixed_dictionaries(
    {
        "scale": st.booleans(),
        "step": st.sampled_from(["capped", "fixed"]),
        "margin": st.sampled_from([0.0, 1.0, 0.03]),
        "keep": st.sampled_from(["average", "last", "best"]),
        "multiclass": st.sampled_from(["joint", "ovr"]),
        "eta0": st.sampled_from([1.0, 0.1]),
        "shuffle": st.booleans(),
        "random_state": st.integers(0, 2**64 - 1),
        "fit_intercept": st.booleans(),
        "penalty": st.sampled_from([None, None, "l2", "l1", "elasticnet"]),
        "alpha": st.sampled_from([1e-4, 0.02]),
    }
)
plain_rules = st.sampled_from([CLASSIC, CLASSIC | {"multiclass": "joint"}])


def assert_follows_the_reference(X, y, weights=None, initial=None, **params):
    params.setdefault("max_iter", 3)
    rows = X.astype(float).tolist()
    start = {} if initial is None else {"coef_init": initial[:, :-1], "intercept_init": initial[:, -1]}
    try:
        expected = reference.fit(
            rows, y.tolist(), *(a if a is None else a.tolist() for a in (weights, initial)), **params
        )
        expected = with_rare_classes_ranked(expected, params["max_iter"])
        scores = np.array([[reference.score(w, x) for w in expected.tables] for x in rows])
    except OverflowError:
        expected = None
    for engine in engines():
        for stored in (X, csr_array(X)):
            with running_on(engine) as backend:
                model = Perceptron(**params, tol=None, backend=backend)
                if expected is None:
                    with pytest.raises(InputError, match="overflow"):
                        model.fit(stored, y, sample_weight=weights, **start).predict(stored)
                    continue
                assert_same_model(model.fit(stored, y, sample_weight=weights, **start), expected)
                for given_rows in (stored, np.asfortranarray(X), X[:3]):
                    n = given_rows.shape[0]
                    np.testing.assert_array_equal(model.decision_function(given_rows).reshape(n, -1), scores[:n])
                    assert model.predict(given_rows).tolist() == [
                        reference.predict(expected.tables, x) for x in rows[:n]
                    ]


@given(seeds, st.integers(2, 60), st.integers(1, 12), st.sampled_from([0.1, 0.3]))
def test_separable_data_converges_within_novikoffs_bound(seed, n, d, gap):
    X, y, plane = separable(n, d, gap, seed)
    bound = ((X**2).sum(axis=1).max() + 1) * (plane @ plane) / gap**2
    fast, slow = (Perceptron.classic(max_iter=int(bound) + 1, backend=b).fit(X, y) for b in ("cython", "numpy"))
    assert_same_model(fast, slow)
    assert fast.converged_ and fast.errors_[-1] == 0
    assert fast.n_updates_ == sum(fast.errors_) <= bound
    np.testing.assert_array_equal(fast.decision_function(X), slow.decision_function(X))
    assert fast.predict(X).tolist() == slow.predict(X).tolist() == y.tolist()


@settings(max_examples=3 * settings().max_examples)
@given(seeds, st.integers(1, 20), class_counts, any_settings, st.booleans(), st.sampled_from([np.float64, np.float32]))
def test_any_settings_on_noisy_columns_of_mixed_density_and_units(seed, d, n_classes, params, weighted, dtype):
    rng = np.random.default_rng(seed)
    X, y = noisy(45, d, n_classes, seed=seed, density=rng.choice([0.0, 0.2, 0.7, 1.0], d))
    X = (X + (X != 0) * rng.choice([0, 3, 1e6], d)) * 10.0 ** rng.integers(-3, 4, d)
    assert_follows_the_reference(X.astype(dtype), y, rng.random(45) + 0.1 if weighted else None, **params)


@pytest.mark.parametrize("d", range(1, 71))
def test_every_width(d):
    for n_classes, dtype in zip([2, 3, 2, 5], np.roll([np.float64, np.float32, np.uint8, np.float64], d), strict=True):
        X, y = noisy(19, d, n_classes, seed=d)
        params = CLASSIC if (d + n_classes) % 2 else {}
        assert_follows_the_reference((np.abs(X) * 40).astype(dtype), y, max_iter=2, **params)


@pytest.mark.parametrize("d", [*range(1, 19), *range(21, 140, 4), 300])
@pytest.mark.parametrize("params", [CLASSIC, CLASSIC | {"shuffle": True}, {}], ids=["plain", "shuffled", "default"])
def test_each_compiled_form_of_the_two_class_loop(d, params):
    X, y = noisy(90, d, seed=d)
    for dtype in (np.float64, np.float32, np.uint8):
        rows = (np.abs(X) * 40).astype(dtype)
        expected = Perceptron(**params, max_iter=2, tol=None, backend="numpy").fit(rows, y)
        for engine in engines()[1:]:
            with running_on(engine) as backend:
                model = Perceptron(**params, max_iter=2, tol=None, backend=backend).fit(rows, y)
            assert_same_model(model, expected)


@given(seeds, st.sampled_from([1, 2, 5, 9, 66]), class_counts, plain_rules)
def test_integer_ties(seed, d, n_classes, params):
    X, y = noisy(40, d, n_classes, seed=seed, density=0.5)
    assert_follows_the_reference(np.sign(X), y, **params)


@pytest.mark.parametrize("multiclass", ["joint", "ovr"])
@pytest.mark.parametrize("d", [3, 50])
def test_more_classes_than_a_word_has_bits(multiclass, d):
    X, y = noisy(150, d, 131)
    assert_follows_the_reference(np.round(X), y, **CLASSIC | {"multiclass": multiclass, "max_iter": 2})


@given(seeds, st.sampled_from([3, 8, 21, 40, 67]), st.sampled_from([2, 3, 9]), plain_rules)
def test_near_ties_under_heavy_cancellation(seed, d, n_classes, params):
    """Each score is rounding noise, so its sign depends on the order of the sum. The updates are too small to help."""
    rng = np.random.default_rng(seed)
    X, y = noisy(30, d, n_classes, seed=seed)
    w = rng.normal(size=d) * 10.0 ** rng.integers(0, 6, d)
    X[:, -1] = -(X[:, :-1] @ w[:-1]) / w[-1]
    initial = np.outer(rng.normal(size=1 if n_classes == 2 else n_classes), np.append(w, 0))
    assert_follows_the_reference(X, y, initial=initial, eta0=1e-40, **params)


@given(seeds, st.sampled_from([2, 9, 65]), st.sampled_from([2, 3]), st.data())
def test_huge_and_tiny_magnitudes(seed, d, n_classes, data):
    X, y = noisy(20, d, n_classes, seed=seed)
    power = data.draw(st.sampled_from([-320, -170, -162, -158, -140, 100, 150, 153, 154, 160, 305]))
    defaults = {} if power > -140 else {"scale": False}  # scaling refuses such small columns by name
    params = data.draw(plain_rules | st.just(defaults)) | {"fit_intercept": data.draw(st.booleans())}
    assert_follows_the_reference(X * 10.0**power, y, **params)


@pytest.mark.parametrize("x_power", [-50, -44, -39, -23, -15, 0, 19, 37, 39])
@pytest.mark.parametrize("w_power", [-50, -44, -39, -23, 0, 19, 37, 39])
def test_wide_rows_at_the_ends_of_single_precision(x_power, w_power):
    X, y = noisy(9, 51, 3, seed=100 + x_power + w_power)
    initial = np.random.default_rng(0).normal(size=(3, 52)) * 10.0**w_power
    params = CLASSIC | {"multiclass": "joint" if w_power % 2 else "ovr", "eta0": 10.0 ** (w_power - x_power)}
    initial[:, -1] = 0
    assert_follows_the_reference(X * 10.0**x_power, y, initial=initial, fit_intercept=False, **params)


@pytest.mark.parametrize("multiclass", ["joint", "ovr"])
def test_small_terms_that_single_precision_drops_from_a_long_sum_still_count(multiclass):
    """Each small term is under half a float's last digit beside the first ones, and together they decide."""
    X = np.full((6, 2100), 0.99 * 2.0**-24)
    X[:, :16], X[:, 1024:] = 1, 2.0**-40
    initial = np.outer([1, -1, 0], np.append(np.ones(2100), -16 - 950 * 2.0**-24))
    initial[2, -1] = -1
    params = CLASSIC | {"multiclass": multiclass, "eta0": 1e-30, "max_iter": 1}
    assert_follows_the_reference(X, np.array([0, 0, 0, 0, 1, 2]), initial=initial, **params)


@pytest.mark.parametrize("d", [3, 20, 50])
def test_a_huge_row_among_small_ones_gets_its_own_error_bound(d):
    rng = np.random.default_rng(d)
    X, y = noisy(200, d, seed=d)
    w = rng.normal(size=d)
    X[9::10, -1] = -(X[9::10, :-1] @ w[:-1]) / w[-1]
    X[9::10] *= 2.0 ** (30 * np.arange(1, 21))[:, None]
    assert_follows_the_reference(X, y, initial=np.append(w, 0)[None], eta0=1e-250, **CLASSIC)


@pytest.mark.parametrize("n", [1, 2, 31, 32, 33, 1000, 32768, 32769, 70001])
def test_the_row_order_is_the_references(n):
    expected = reference.row_order(n, 7, 3)
    assert sorted(expected) == list(range(n))
    for engine in engines():
        with running_on(engine) as backend:
            order = np.empty(n, np.int32)
            _core.backend_for(backend).shuffle(order, None, 7, 3)
            assert order.tolist() == expected


@settings(max_examples=settings().max_examples // 2)
@given(seeds, st.sampled_from([2, 3]), any_settings, st.booleans())
def test_leaving_out_empty_columns_changes_nothing(seed, n_classes, params, early_stopping):
    rng = np.random.default_rng(seed)
    few, y = noisy(40, 30, n_classes, seed=seed, density=rng.choice([0.1, 0.9], 30))
    X = np.zeros((40, 2**14))
    X[:, rng.choice(2**14, 30, replace=False)] = few * (1 + 50 * (few > 0))
    params = params | {"max_iter": 30, "tol": None, "early_stopping": early_stopping}
    narrow, whole = (Perceptron(**params).fit(stored, y) for stored in (csr_array(X), X))
    assert_same_model(narrow, whole)
    for model in (narrow, whole):
        model.set_params(keep=params["keep"].replace("best", "last"), early_stopping=False)
        model.partial_fit(np.roll(X, 1, axis=1) + X, y)
    assert_same_model(narrow, whole)


@pytest.mark.parametrize("d", [12, 70])
@pytest.mark.parametrize("n_classes", [17, 64])
@pytest.mark.parametrize(
    "params", [CLASSIC, {"penalty": "elasticnet", "class_weight": "balanced"}, {"keep": "best"}], ids=str
)
def test_classes_shared_among_threads_give_the_same_bits(d, n_classes, params):
    X, y = noisy(12_000, d, n_classes, density=0.7)
    params = params | {"multiclass": "ovr", "max_iter": 3}
    threaded = trainer.ParallelOneVsRest
    for engine in engines()[1:]:
        for stored in (np.round(X), csr_array(X)):
            with (
                running_on(engine) as backend,
                mock.patch.object(threaded, "__init__", autospec=True, side_effect=threaded.__init__) as parallel,
            ):
                alone, shared = (Perceptron(**params, n_jobs=n, backend=backend).fit(stored, y) for n in (1, 2))
            assert_same_model(shared, alone)
            assert parallel.call_count == 1


@pytest.mark.parametrize("params", [{}, {"keep": "average", "shuffle": True}], ids=str)
def test_shares_of_the_classes_may_settle_in_different_epochs(params):
    rng = np.random.default_rng(0)
    y = rng.integers(16, size=14_000)
    X = np.eye(16)[y] + rng.uniform(-1, 1, (len(y), 16)) * np.repeat([0.01, 0.4], 8)
    alone, shared = (Perceptron.classic(**params, n_jobs=n, backend="cython").fit(X, y) for n in (1, 2))
    assert_same_model(shared, alone)
    assert shared.errors_[-1] == 0 and shared.n_iter_ > 3


def test_the_shuffle_is_even_and_mixes_sorted_rows(backend):
    shuffle, order = _core.backend_for(backend).shuffle, np.empty(10, np.int32)
    counts = np.zeros((10, 10))
    for epoch in range(3000):
        shuffle(order, None, 0, epoch)
        counts[order, np.arange(10)] += 1
    assert counts.min() > 230 and counts.max() < 370
    order = np.empty(500_000, np.int32)
    shuffle(order, None, 0, 0)
    upper_half = (order >= 250_000).reshape(-1, 500).mean(axis=1)
    assert upper_half.min() > 0.38 and upper_half.max() < 0.62
