"""A stream follows a rule that changes, learns a class that joins late, and loses nothing while all is steady."""

import numpy as np
import pytest
from support import noisy

from perceptron_ext import Perceptron

awkward = pytest.importorskip("benchmarks.awkward")

STARTS = [Perceptron.fit, Perceptron.partial_fit]


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("seed", [0, 1])
def test_2000_rows_undo_an_old_rule(backend, start, seed):
    before, (X, y) = awkward.changed_rule(6000, 4000, seed)
    assert start(Perceptron(), *before).partial_fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.95


@pytest.mark.parametrize("seed", [0, 1])
def test_an_old_rule_is_undone_whatever_the_rows_weigh(backend, seed):
    before, (X, y) = awkward.changed_rule(6000, 4000, seed)
    weights = 1e-3 * np.random.default_rng(seed).exponential(size=6000)
    model = (
        Perceptron().partial_fit(*before, sample_weight=weights).partial_fit(X[:2000], y[:2000], None, weights[:2000])
    )
    assert model.score(X[2000:], y[2000:]) > 0.95


@pytest.mark.parametrize("seed", [0, 1])
def test_the_large_weights_of_a_long_fit_turn_as_soon(backend, seed):
    before, (X, y) = awkward.changed_rule(200_000, 4000, seed)
    model = Perceptron(backend="cython").fit(*before).set_params(backend=backend).partial_fit(X[:2000], y[:2000])
    assert model.score(X[2000:], y[2000:]) > 0.95
    assert -model.predict_log_proba(X[2000:])[np.arange(2000), y[2000:].astype(int)].mean() < 0.1


def test_a_small_shift_under_wrong_labels_is_followed():
    found = []
    for seed in range(5):
        X, y = awkward.sea(20_000, seed)
        found.append(Perceptron().partial_fit(X, y).score(X, X[:, 0] + X[:, 1] > 9.5))
    assert np.mean(found) > 0.97


def test_a_steady_stream_ends_as_good_as_a_fit():
    X, y = noisy(60_000, 10, noise=0.2)
    fitted, streamed = (start(Perceptron(), X[:40_000], y[:40_000]).score(X[40_000:], y[40_000:]) for start in STARTS)
    assert streamed > fitted - 0.005


def test_a_false_alarm_costs_a_steady_noisy_stream_little():
    X, y = noisy(50_000, 60, noise=0.4)
    model, found = Perceptron().partial_fit(X[:10_000], y[:10_000]), []
    for start in range(10_000, 45_000, 250):
        found.append(model.partial_fit(X[start : start + 250], y[start : start + 250]).score(X[45_000:], y[45_000:]))
    assert (np.maximum.accumulate(found) - found).max() < 0.06


@pytest.mark.parametrize("start", STARTS)
def test_a_late_class_is_found_after_one_pass(backend, start):
    X, y = noisy(3000, 6, 4, noise=0)
    late = np.bincount(y).argsort()[1]
    model = start(Perceptron(), X[y != late], y[y != late]).partial_fit(X[:1000], y[:1000])
    assert np.mean(model.predict(X[1000:][y[1000:] == late]) == late) > 0.8


def test_assigned_weights_do_not_stick(backend):
    X, y = noisy(6000, 6, noise=0)
    model = Perceptron().fit(X, y)
    model.coef_ = -model.coef_
    assert model.partial_fit(X[:1000], y[:1000]).score(X, y) > 0.95


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_probabilities_are_nearly_as_good_as_the_true_ones(backend, start, n_classes):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((8000, 5))
    log_odds = X @ rng.standard_normal((5, n_classes))
    y = (log_odds + rng.gumbel(size=log_odds.shape)).argmax(axis=1)
    true = np.exp(log_odds) / np.exp(log_odds).sum(axis=1, keepdims=True)
    ours = start(Perceptron(), X[:4000], y[:4000]).predict_proba(X)
    loss, best = (-np.log(p[np.arange(8000), y][4000:]).mean() for p in (ours, true))
    assert loss < 1.05 * best
