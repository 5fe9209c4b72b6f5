"""The default stays right on ordinary but awkward data: typos, text and wrong labels."""

import numpy as np
import pytest
from support import noisy, quietly, separable

from perceptron_ext import KernelPerceptron, Perceptron

awkward = pytest.importorskip("benchmarks.awkward")

WAYS = {
    "fit": lambda X, y: Perceptron().fit(X, y),
    "stream": lambda X, y: Perceptron().partial_fit(X, y),
    "rbf": lambda X, y: KernelPerceptron().fit(X, y),
    "poly": lambda X, y: KernelPerceptron("poly").fit(X, y),
}


def plane(n=3000, seed=0):
    X = np.random.default_rng(seed).standard_normal((n, 4))
    return X, X.sum(axis=1) > 0


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("rows", "value"), [([0], 9999), ([2], -1e12), ([300], 100), ([1, 400, 700], 999_999)])
def test_a_few_typos_leave_their_column_in_use(backend, way, rows, value):
    X, y = plane(2000)
    clean = WAYS[way](X[:1000], y[:1000]).score(X[1000:], y[1000:])
    X[rows, 0] = value
    assert WAYS[way](X[:1000], y[:1000]).score(X[1000:], y[1000:]) > clean - 0.025


@pytest.mark.parametrize(("n", "d", "most"), [(1200, 30, 1.5), (120, 40, 1.25)])  # the second is probed
def test_typos_in_half_of_the_columns_cost_the_probabilities_little(backend, n, d, most):
    found = []
    for seed in range(4):
        X, y = noisy(n + 1000, d, 4, noise=0, seed=seed)
        models = (Perceptron().fit(rows, y[:n]) for rows in (X[:n], awkward.with_typos(X[:n], seed)))
        found.append([-model.predict_log_proba(X[n:])[np.arange(1000), y[n:]].mean() for model in models])
    clean, spoilt = np.mean(found, axis=0)
    assert spoilt < most * clean


def test_typos_cost_a_short_streams_probabilities_little(backend):
    found = []
    for seed in range(4):
        X, y = noisy(1300, 80, 6, noise=0, seed=seed)
        models = (Perceptron().partial_fit(rows, y[:300]) for rows in (X[:300], awkward.with_typos(X[:300], seed)))
        found.append([-model.predict_log_proba(X[300:])[np.arange(1000), y[300:]].mean() for model in models])
    clean, spoilt = np.mean(found, axis=0)
    assert spoilt < 1.15 * clean


@pytest.mark.parametrize("way", ["fit", "stream"])
def test_a_typo_leaves_a_mostly_zero_column_in_use(backend, way):
    X, _ = plane()
    X[:, 0] *= 5 * (np.random.default_rng(1).random(3000) < 0.3)
    y = X.sum(axis=1) > 0
    X[np.flatnonzero(X[:, 0])[[0, 50]], 0] = 999_999
    assert WAYS[way](X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.97


@pytest.mark.parametrize("way", ["fit", "stream"])
def test_a_column_of_years_with_a_few_zeros_is_learned_from(backend, way):
    X, y = plane(4000)
    X[:, 0] = np.round(2000 + 9 * X[:, 0]) * (np.random.default_rng(1).random(4000) > 0.01)
    assert WAYS[way](X[:3000], y[:3000]).score(X[3000:], y[3000:]) > 0.93


@pytest.mark.parametrize("way", [Perceptron.fit, Perceptron.partial_fit])
def test_a_column_of_ones_serves_as_the_intercept(backend, way):
    X, _ = plane()
    X, y = np.column_stack([np.ones(3000), X]), X.sum(axis=1) > 1.5
    assert way(Perceptron(fit_intercept=False), X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.98


def unit_rows(n, d):
    X, y = noisy(n, d, density=0.2)
    X = X * np.linspace(1, 5, d)
    return X / np.linalg.norm(X, axis=1, keepdims=True), y


@pytest.mark.parametrize("way", ["fit", "stream"])
def test_rows_of_equal_length_give_their_columns_one_scale(backend, way):
    X, y = unit_rows(300, 80)
    np.testing.assert_allclose(WAYS[way](7 * X, y).scale_, 7 / 2, rtol=0.02)  # a stream clips the longest values


def test_long_rows_share_a_scale_though_a_few_columns_are_tiny(backend):
    X, y = noisy(200, 400)
    X[:, :3] *= 1e-20
    assert np.ptp(Perceptron().fit(X / np.linalg.norm(X, axis=1, keepdims=True), y).scale_) == 0


def test_a_tiny_column_beside_one_hot_ones_keeps_its_own_scale(backend):
    X, _ = plane(600)
    X, y = np.column_stack([np.eye(20)[np.arange(600) % 20], 1e-4 * X[:, 0]]), X[:, 0] > 0
    assert Perceptron().fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.9


@pytest.mark.parametrize("first_column", [1.7e9, 1.0])
def test_rows_that_one_huge_column_makes_equally_long_keep_their_own_scales(backend, first_column):
    X, y, _ = separable(600, 20)
    X = np.column_stack([first_column * (1 + 1e-5 * np.linspace(0, 1, 600)), X * 1e-9])
    assert Perceptron().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9


def test_wide_rows_that_are_soon_memorised_get_four_epochs(backend):
    assert Perceptron().fit(*unit_rows(1000, 2000)).n_iter_ == 4


@quietly
def test_on_wide_rows_the_mean_is_kept_even_if_only_the_last_weights_separate():
    X, y = noisy(200, 40, noise=0)
    lasts = (Perceptron(keep="last", tol=None, max_iter=n).fit(X, y) for n in range(1, 200))
    last = next(model for model in lasts if model.converged_)
    assert not Perceptron(tol=None, max_iter=last.n_iter_).fit(X, y).converged_


@pytest.mark.parametrize("name", ["trec", "sms, 10% wrong labels"])
def test_text_is_level_with_linear_svc_on_every_seed(shared_data, name):
    quality = pytest.importorskip("benchmarks.quality")
    ours, worst, theirs, loss, their_loss = quality.against_svc(*quality.tf_idf(name))
    assert ours > theirs - 0.3 and worst > theirs - 1.5 and loss < 1.15 * their_loss


@pytest.mark.parametrize("name", ["pc1", "credit-data", "yeast4", "chile"])
def test_tables_are_level_with_logistic_regression(shared_data, name):
    quality = pytest.importorskip("benchmarks.quality")
    found = np.mean([quality.against_logistic(*split) for split in quality.table_splits(name)], axis=0)
    (accuracy, their_accuracy), (area, their_area), (loss, their_loss) = found.reshape(3, 2)
    assert accuracy > their_accuracy - 1 and not area < their_area - 2 and loss < 1.06 * their_loss


@pytest.mark.stress
def test_every_public_set_is_learned_with_every_seed(shared_data):
    data, quality = pytest.importorskip("benchmarks.data"), pytest.importorskip("benchmarks.quality")
    sparse = pytest.importorskip("scipy.sparse")
    sets = [(data.real, data.REAL), (data.table, data.names("tables", ".csv.gz")), (quality.tf_idf, quality.TEXTS)]
    for name, (X, y, *_) in ((name, load(name)) for load, names in sets for name in names):
        stored = [sparse.csr_array(X)] + ([sparse.csr_array(X).toarray()] if X.shape[1] < 1000 else [])
        for seed in range(50):
            first, *others = (Perceptron(random_state=seed).fit(rows, y).predict(rows) for rows in stored)
            assert all(np.array_equal(first, other) for other in others), (name, seed)
            assert np.mean(first == y) > np.unique(y, return_counts=True)[1].max() / len(y) - 0.02, (name, seed)
