"""A rare class is ranked first, gets its true share of probability and raises few false alarms, in fits and streams."""

import itertools
import pickle

import numpy as np
import pytest
import reference_runs
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_same_model, engines, running_on

from perceptron_ext import Perceptron, load

try:
    from scipy.sparse import csr_array
except ImportError:
    csr_array = np.asfortranarray

awkward = pytest.importorskip("benchmarks.awkward")

WAYS = {
    "fit": lambda X, y: Perceptron().fit(X, y),
    "stream": lambda X, y: Perceptron().partial_fit(X, y),
    "fit, then stream": lambda X, y: Perceptron().fit(X[::2], y[::2]).partial_fit(X[1::2], y[1::2]),
}


def auc(scores, is_positive):
    """The chance that a positive row scores above a negative one."""
    negatives = np.sort(scores[is_positive == 0])
    return negatives.searchsorted(scores[is_positive == 1]).mean() / len(negatives)


def log_loss(model, X, y):
    return -model.predict_log_proba(X)[np.arange(len(y)), y].clip(-36).mean()


def entropy(y):
    """The log loss of knowing only how common each class is."""
    return -np.log(np.bincount(y) / len(y))[y].mean()


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("exponent", "offset"), [(1.5, 6), (2.5, 6), (1.5, 8.3), (2.5, 8.3)])
def test_a_rare_class_on_skewed_columns_is_ranked_first_without_false_alarms(way, exponent, offset):
    gap = 0.03 if way == "fit, then stream" else 0.02  # the rows of the fit then count twice as much
    X_new, y_new = awkward.skewed(100_000, exponent, offset, 99)
    for seed in range(3):
        model = WAYS[way](*awkward.skewed(100_000, exponent, offset, seed))
        assert auc(model.decision_function(X_new), y_new) > auc(X_new.sum(axis=1), y_new) - gap
        assert 1 - model.score(X_new, y_new) < 1.3 * y_new.mean()
        assert log_loss(model, X_new, y_new) < 1.3 * entropy(y_new)


@pytest.mark.parametrize("way", ["fit", "stream"])
@pytest.mark.parametrize("rare", [0, 1])
def test_both_backends_rank_a_rare_class_first_whichever_label_it_has(backend, way, rare):
    X, y = awkward.skewed(100_000, 2.5, 7, 0)
    model = WAYS[way](X[:15_000], y[:15_000] == rare)
    assert auc(model.predict_log_proba(X[15_000:])[:, rare], y[15_000:]) > 0.74


@pytest.mark.parametrize("params", [{"early_stopping": True}, {"n_iter_no_change": 5}], ids=str)
def test_other_stopping_rules_rank_a_rare_class_first(params):
    X, y = awkward.skewed(200_000, 2.5, 8.3, 0)
    assert auc(Perceptron(**params).fit(X[::2], y[::2]).decision_function(X[1::2]), y[1::2]) > 0.72


@pytest.mark.parametrize("way", ["fit", "stream"])
def test_a_rare_class_that_far_values_give_away_is_found(backend, way):
    rng = np.random.default_rng(1)
    X, y = rng.standard_normal((6000, 4)), rng.random(6000) < 0.01
    X[:, 0] = np.exp(X[:, 0]) + 1000 * y
    assert WAYS[way](X[:4000], y[:4000]).predict(X[4000:])[y[4000:]].all()


@pytest.mark.parametrize("way", [Perceptron.fit, Perceptron.partial_fit])
def test_class_weights_that_balance_the_classes_balance_the_recalls(backend, way):
    X, y = awkward.skewed(30_000, 0.3, 6, 0)
    right = way(Perceptron(class_weight={1: 100}), X[:10_000], y[:10_000]).predict(X[10_000:]) == y[10_000:]
    assert min(right[y[10_000:] == label].mean() for label in (0, 1)) > 0.68


@pytest.mark.parametrize("by", ["class", "sample"])
def test_the_heavy_rows_of_a_rare_class_are_not_taken_for_drift(by):
    X_new, y_new = awkward.skewed(100_000, 1.5, 8.3, 99)
    for seed in range(4):
        X, y = awkward.skewed(100_000, 1.5, 8.3, seed)
        model = Perceptron(class_weight={1: 1000} if by == "class" else None)
        model.partial_fit(X, y, sample_weight=1 + 999 * y if by == "sample" else None)
        assert auc(model.decision_function(X_new), y_new) > 0.75


def test_a_class_that_was_rare_is_predicted_soon_after_it_turns_common(backend):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((16_000, 4))
    y = X.sum(axis=1) + rng.logistic(size=16_000) > 2
    early = np.flatnonzero(~y[:12_000])
    model = Perceptron().partial_fit(X[early], y[early]).partial_fit(X[12_000:14_000], y[12_000:14_000])
    assert model.score(X[14_000:], y[14_000:]) > np.mean((X.sum(axis=1) > 2) == y) - 0.02


@pytest.mark.parametrize("way", ["fit", "stream"])
def test_two_rare_classes_beside_a_common_one_are_ranked_first(way):
    X_new, y_new = awkward.skewed_among_three(200_000, 2.5, 8.3, 99, n_rare=2)
    for seed in range(3):
        model = WAYS[way](*awkward.skewed_among_three(100_000, 2.5, 8.3, seed, n_rare=2))
        assert min(auc(model.predict_log_proba(X_new)[:, k], y_new == k) for k in (1, 2)) > 0.7
        assert 1 - model.score(X_new, y_new) < 1.3 * np.mean(y_new > 0)


@pytest.mark.parametrize("with_typos", [False, True])
def test_a_rare_class_among_common_ones_gets_its_share_of_the_probability(backend, with_typos):
    X, y = awkward.skewed_among_three(40_000, 1, 6, 0)
    X = np.log(X)
    model = Perceptron().fit(awkward.with_typos(X[:10_000], 0) if with_typos else X[:10_000], y[:10_000])
    probabilities, is_rare = model.predict_proba(X[10_000:])[:, 2], y[10_000:] == 2
    assert probabilities.mean() == pytest.approx(is_rare.mean(), rel=0.4)
    assert auc(probabilities, is_rare) > auc(X[10_000:].sum(axis=1), is_rare) - 0.02


@pytest.mark.parametrize(("way", "most"), [("fit", 1.03), ("stream", 1.15)])
def test_a_few_misspelt_labels_take_little_probability(backend, way, most):
    X, y = awkward.skewed_among_three(9000, 0.3, 99, 0)
    misspelt = y[:6000].copy()
    misspelt[:3000:500] = range(2, 8)
    clean, spoilt = (log_loss(WAYS[way](X[:6000], labels), X[6000:], y[6000:]) for labels in (y[:6000], misspelt))
    assert spoilt < most * clean


def test_far_rows_do_not_turn_a_recalibrated_class_round():
    X_new, y_new = awkward.skewed_among_three(60_000, 2.5, 6, 98)
    for seed in range(40, 46):
        model = Perceptron().fit(*awkward.skewed_among_three(100_000, 2.5, 6, seed))
        assert auc(model.decision_function(X_new)[:, 2], y_new == 2) > 0.75
        assert auc(model.predict_log_proba(X_new)[:, 2], y_new == 2) > 0.6


def test_a_long_tail_of_tiny_classes_does_not_crowd_out_the_large_ones():
    rng = np.random.default_rng(0)
    y = (300 ** rng.random(30_000)).astype(int)
    X = rng.standard_normal((30_000, 10)) + 0.3 * rng.standard_normal((300, 10))[y]
    assert Perceptron().fit(X, y).score(X, y) > np.mean(y == 1) + 0.035


def test_recalibration_does_not_depend_on_asking_for_probabilities(backend):
    X, y = awkward.skewed_among_three(3000, 1, 5, 0)
    for way in (Perceptron.fit, Perceptron.partial_fit):
        assert_same_model(*(way(Perceptron(probability=p), X, y) for p in (True, False)), ("coef_", "intercept_"))


def test_heavy_tails_never_make_the_odds_of_rare_classes_worse_than_their_shares():
    X_new, y_new = awkward.skewed_among_three(50_000, 2.5, 4.1, 99, n_rare=2)
    for seed in range(8):
        model = Perceptron().fit(*awkward.skewed_among_three(30_000, 2.5, 4.1, seed, n_rare=2))
        assert log_loss(model, X_new, y_new) < 1.1 * entropy(y_new)


@settings(max_examples=settings().max_examples // 3)
@given(st.integers(0, 2**32), st.sampled_from([2, 2, 3]), st.sampled_from([0, 2, 5]), st.booleans(), st.booleans())
def test_a_stream_with_a_rare_class_is_the_naive_loops_however_it_is_cut(seed, n_classes, distance, weighted, told):
    rng = np.random.default_rng(seed)
    n, rare = 1300, rng.integers(n_classes)
    y = np.where(rng.random(n) < 0.012, rare, (rare + rng.integers(1, n_classes, n)) % n_classes)
    y[-n_classes:] = range(n_classes)
    X = np.exp(rng.standard_normal((n, 3)) + distance * (y == rare)[:, None]) * (rng.random((n, 3)) < 0.8)
    weights, classes = rng.random(n) + 0.1 if weighted else np.ones(n), range(n_classes) if told else None
    params = Perceptron().get_params()
    expected = reference_runs.partial_fit(X.tolist(), y.tolist(), weights.tolist(), params, classes or ())
    cuts = [0, *np.sort(rng.integers(n, size=6)), n]
    for engine in engines():
        with running_on(engine) as backend:
            model = Perceptron(backend=backend)
            for start, stop in itertools.pairwise(cuts):
                for part in (
                    [slice(start, stop)] if rng.random() < 0.7 else (slice(i, i + 1) for i in range(start, stop))
                ):
                    rows = X[part] if rng.random() < 0.7 else csr_array(X[part])
                    model.partial_fit(rows, y[part], classes, weights[part] if weighted else None)
                model = pickle.loads(pickle.dumps(model)) if rng.random() < 0.3 else model
        assert_same_model(model, expected, ("coef_", "intercept_", "errors_", "n_updates_", "temperature_"))


def test_a_saved_stream_remembers_which_class_is_rare(backend, tmp_path):
    X, y = awkward.skewed(4000, 2, 6, 0)
    Perceptron().partial_fit(X[:2000], y[:2000]).save(tmp_path / "model.npz")
    assert_same_model(load(tmp_path / "model.npz").partial_fit(X[2000:], y[2000:]), Perceptron().partial_fit(X, y))
