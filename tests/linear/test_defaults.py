"""`Perceptron()` is a good classifier on raw columns, and each of the settings that make it so does its part."""

import itertools
import warnings

import numpy as np
import pytest
from support import GATE_INPUTS, XOR, assert_same_model, noisy, quietly, separable

from perceptron_ext import ConvergenceWarning, Perceptron
from perceptron_ext.datasets import load_iris


def held_out(X, y, **params):
    n = len(y) * 3 // 4
    return Perceptron(**params).fit(X[:n], y[:n]).score(X[n:], y[n:])


@pytest.mark.filterwarnings("error")
def test_every_separable_logic_gate_and_not_xor(backend):
    for y in itertools.product([0, 1], repeat=4):
        if 0 < sum(y) < 4:
            model, is_separable = Perceptron().fit(GATE_INPUTS, y), y not in ((0, 1, 1, 0), (1, 0, 0, 1))
            assert model.converged_ == (model.score(GATE_INPUTS, y) == 1) == is_separable, y


def test_random_separable_sets_are_separated(backend):
    for seed in range(100 if backend == "cython" else 10):
        X, y, _ = separable(200, 5, 0.05, seed)
        model = Perceptron().fit(X, y)
        assert model.converged_ and model.score(X, y) == 1, seed


def test_units_and_offsets_change_accuracy_by_less_than_half_a_point(backend):
    X, y = noisy(2000, 6, density=np.array([1, 1, 1, 0.7, 0.3, 0.1]))
    plain = held_out(X, y)
    assert plain > 0.9
    for changed in (X * [1e6, 1, 1, 1, 1, 1], X * [1, 1, 1, 1e6, 1e6, 1e-6], X + np.eye(6)[1] * 1e9):
        assert abs(held_out(changed, y) - plain) < 0.005


@pytest.mark.parametrize("constant", [0.0, 0.1, -7e15])
def test_a_constant_column_changes_nothing(backend, constant):
    X, y = noisy()
    plain, model = Perceptron().fit(X, y), Perceptron().fit(np.column_stack([X, np.full(200, constant)]), y)
    assert model.coef_.tolist() == [[*plain.coef_[0], 0]] and model.errors_ == plain.errors_


@pytest.mark.parametrize("offset", [1.7e9, 1.7e18])
def test_a_timestamp_is_learned_from(backend, offset):
    seconds = np.random.default_rng(0).integers(0, 3600, 400)
    assert held_out((offset + seconds * (offset / 1.7e9))[:, None], seconds > 1000) > 0.97


def test_dense_columns_get_two_deviations_and_others_their_non_zeros_root_mean_square(backend):
    X, y = noisy(300, 3, density=np.array([1, 0.6, 0.3]))
    X += 5 * (X != 0)
    roots = np.sqrt((X**2).sum(axis=0) / (X != 0).sum(axis=0))
    np.testing.assert_allclose(Perceptron().fit(X, y).scale_, [*2 * X.std(axis=0)[:2], roots[2]])
    uncentred = Perceptron(fit_intercept=False).fit(X, y)
    np.testing.assert_allclose(uncentred.scale_, roots)
    assert uncentred.intercept_.tolist() == [0]


@quietly
def test_scaling_is_training_on_a_scaled_copy_with_coef_in_raw_units(backend):
    X, y = noisy(100, 4, 3)
    X = X * [1, 50, 0.01, 3] + [0, 100, 5, -9]
    scaled = (X - X.mean(axis=0)) / (2 * X.std(axis=0))
    model, plain = Perceptron(max_iter=3).fit(X, y), Perceptron(max_iter=3, scale=False).fit(scaled, y)
    np.testing.assert_allclose(X @ model.coef_.T + model.intercept_, plain.decision_function(scaled), atol=1e-9)


def test_the_margin_updates_on_right_rows_which_are_no_errors(backend):
    # The mean squared length is 2, so the margin is 3 * 0.5 * 2, and each epoch adds 1 to the weight.
    model = Perceptron.classic(margin=3.0, eta0=0.5).fit([[1], [-1]], [1, 0])
    assert (model.coef_.item(), model.n_updates_, model.errors_) == (4, 8, [2, 0, 0, 0, 0])


@quietly
def test_the_average_is_the_mean_of_the_weights_after_each_row(backend):
    X, y = noisy(30, 3, noise=0.4)
    stream = Perceptron.classic()
    steps = [stream.partial_fit([x], [label], [0, 1]).coef_ for x, label in [*zip(X, y, strict=True)] * 3]
    np.testing.assert_allclose(Perceptron.classic(keep="average", max_iter=3).fit(X, y).coef_, np.mean(steps, axis=0))


def test_weights_that_separate_beat_a_mean_that_does_not(backend):
    X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
    model = Perceptron.classic(keep="average").fit(X, y)
    assert model.converged_ and model.coef_.tolist() == [[1, 1]]


@quietly
def test_the_pocket_holds_the_epoch_with_the_fewest_errors(backend):
    X, y = noisy(80, 3, noise=0.3)
    epochs = [Perceptron.classic(max_iter=n).fit(X, y) for n in range(1, 9)]
    best = max(epochs, key=lambda model: model.score(X, y))
    assert best is not epochs[-1]
    assert_same_model(Perceptron.classic(keep="best", max_iter=8).fit(X, y), best, ("coef_", "intercept_"))


def test_the_joint_rule_raises_the_true_class_and_lowers_its_strongest_rival(backend):
    model = Perceptron.classic(multiclass="joint").partial_fit([[1, 0], [2, 0]], ["b", "c"], classes=list("abcd"))
    assert model.coef_[:, 0].tolist() == [-1, 1 - 2, 2, 0] and model.n_updates_ == 2


def test_stopping_depends_on_neither_eta0_nor_units(backend):
    X, y = noisy(300, 4, 3)
    plain = Perceptron().fit(X, y)
    assert 3 < plain.n_iter_ < 50
    assert Perceptron(eta0=2.0**-20).fit(X * [2**20, 1, 2**-9, 1], y).errors_ == plain.errors_


def test_stopping_is_quick_on_large_noisy_data_and_tol_none_turns_it_off():
    X, y = noisy(50_000, 5)
    assert Perceptron().fit(X, y).n_iter_ <= 10 < Perceptron().fit(*XOR).n_iter_
    assert Perceptron(tol=None, max_iter=25).fit(X, y).n_iter_ == 25


def test_n_iter_no_change_counts_epochs_that_cut_the_mistakes_by_less_than_tol(backend):
    X, y = noisy(300, 4, noise=0.3)
    assert Perceptron(tol=0.9, n_iter_no_change=7).fit(X, y).n_iter_ == 1 + 7


@pytest.mark.filterwarnings("error")
def test_only_running_out_of_epochs_while_improving_warns(backend):
    Perceptron().fit(*noisy(noise=0.5))
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        Perceptron(max_iter=2).fit(*load_iris())


@pytest.mark.parametrize(
    "name", ["iris", "sonar", "ionosphere", "banknote", "spambase", "heart", "penguins", "titanic", "red wine"]
)
def test_accuracy_on_raw_columns_is_near_standardised_linear_svcs(shared_data, name):
    with warnings.catch_warnings(action="ignore"):
        X, y = pytest.importorskip("benchmarks.data").real(name)
        from sklearn import model_selection, pipeline, preprocessing, svm

        X = X.toarray() if hasattr(X, "toarray") else X
        splits = model_selection.StratifiedShuffleSplit(5, test_size=0.25, random_state=0)
        rival = pipeline.make_pipeline(preprocessing.StandardScaler(), svm.LinearSVC(random_state=0))
        ours, theirs = (model_selection.cross_val_score(m, X, y, cv=splits).mean() for m in (Perceptron(), rival))
    assert ours > theirs - (0.03 if len(y) < 500 else 0.015)
