"""Rosenblatt's rule against a book, scikit-learn and arithmetic; and what a fit leaves behind when it fails."""

import warnings

import numpy as np
import pytest
from support import LI_HANG, XOR, assert_same_model, ended_by_ctrl_c, noisy, peak_bytes, quietly

from perceptron_ext import ConvergenceWarning, InputError, NotFittedError, Perceptron


def test_li_hangs_example(backend):
    with warnings.catch_warnings(action="error"):
        model = Perceptron.classic().fit(*LI_HANG)
    assert (model.coef_.tolist(), model.intercept_.tolist()) == ([[1, 1]], [-3])
    assert (model.errors_, model.n_iter_, model.n_updates_, model.converged_) == ([2, 1, 1, 2, 1, 0], 6, 7, True)


def test_sonar_converges_after_275227_epochs(shared_data):
    table = np.loadtxt(shared_data / "sonar.csv", str, delimiter=",")
    X, y = table[:, :-1].astype(float), table[:, -1]
    model = Perceptron.classic(max_iter=300_000, backend="cython").fit(X, y)
    assert (model.n_iter_, model.n_updates_, model.converged_) == (275_227, 2_729_231, True)
    assert (model.predict(X) == y).all()


@quietly
@pytest.mark.parametrize("n_classes", [2, 3, 11])
@pytest.mark.parametrize("params", [{}, {"eta0": 0.37}, {"fit_intercept": False}])
def test_the_bits_are_scikit_learns(backend, n_classes, params):
    linear_model = pytest.importorskip("sklearn.linear_model")
    X, y = noisy(150, 13, n_classes)
    X = np.round(X * 64) / 64 if params.get("fit_intercept") is False else X  # ties, too
    theirs = linear_model.Perceptron(shuffle=False, tol=None, max_iter=7, **params).fit(X, y)
    ours = Perceptron.classic(max_iter=7, **params).fit(X, y)
    assert_same_model(ours, theirs, ("coef_", "intercept_", "classes_", "n_features_in_"))
    assert (
        ours.coef_.shape == theirs.coef_.shape and ours.decision_function(X).shape == theirs.decision_function(X).shape
    )
    assert ours.score(X, y) == theirs.score(X, y)


def test_running_out_of_epochs_warns_at_the_callers_line(backend):
    with pytest.warns(ConvergenceWarning, match="max_iter=20") as caught:
        model = Perceptron.classic(max_iter=20).fit(*XOR)
    assert [warning.filename for warning in caught] == [__file__]
    assert (model.n_iter_, model.converged_) == (20, False)


@quietly
def test_a_seed_fixes_the_shuffle_and_another_changes_it(backend):
    first, again, other = (
        Perceptron.classic(shuffle=True, random_state=s, max_iter=3).fit(*noisy()) for s in (1, 1, 2)
    )
    assert_same_model(first, again)
    assert not np.array_equal(first.coef_, other.coef_)


def test_a_score_of_zero_and_equal_scores_give_the_first_class(backend):
    two, three = Perceptron().fit([[0], [1]], ["b", "a"]), Perceptron().fit([[0], [1], [2]], ["c", "b", "a"])
    two.coef_, two.intercept_ = [1], [0]
    three.coef_, three.intercept_ = [[-1], [1], [1]], [0, 0, 0]
    for repeats in (1, 20):
        assert two.predict([[0], [1e-300]] * repeats).tolist() == ["a", "b"] * repeats
        assert three.predict([[0], [1]] * repeats).tolist() == ["a", "b"] * repeats


def test_loss_is_the_perceptron_criterion(backend):
    model = Perceptron.classic().fit(*LI_HANG)
    assert model.loss(*LI_HANG) == 0
    assert model.loss([[3, 3], [1, 1], [0, 0], [9, 9]], [-1, 1, 1, 1]) == 3 + 1 + 3
    with pytest.raises(InputError, match="0, which is not among the classes"):
        model.loss([[3, 3]], [0])


@quietly
@pytest.mark.parametrize(("multiclass", "expected"), [("ovr", 1 + 2), ("joint", 2 + 1)])
def test_loss_with_many_classes(backend, multiclass, expected):
    model = Perceptron.classic(multiclass=multiclass).fit(np.eye(3), list("abc"))
    model.coef_, model.intercept_ = np.eye(3), np.zeros(3)
    assert model.loss([[-1, 2, -4]], ["a"]) == expected
    assert model.loss([[3, 2, 1]], ["a"]) == (2 + 1 if multiclass == "ovr" else 0)


@pytest.mark.parametrize("name", ["predict", "decision_function", "score", "loss", "coef_", "classes_", "errors_"])
def test_an_unfitted_model_says_so(name):
    with pytest.raises(NotFittedError, match="not fitted yet"):
        getattr(Perceptron(), name)(*LI_HANG[: 1 + (name in ("score", "loss"))])


@pytest.mark.parametrize("params", [{}, {"warm_start": True}, {"early_stopping": True}])
def test_a_failed_fit_leaves_the_model_and_the_arrays_as_they_were(backend, params):
    X, y = noisy()
    model, untouched = (Perceptron(**params).fit(X, y) for _ in range(2))
    spoilt, coef = X.copy(), np.ones((1, 6))
    spoilt[-1, -1] = np.nan
    for rows, labels in ((spoilt, y), (X * 1e200, y), (X, 0 * y), (X, y + 0.5)):
        before = rows.copy(), labels.copy()
        with pytest.raises(InputError):
            model.fit(rows, labels, coef_init=coef)
        np.testing.assert_equal((rows, labels, coef), (*before, np.ones((1, 6))))
        assert_same_model(model, untouched)


def test_a_warning_turned_into_an_error_leaves_the_model_as_it_was(backend):
    model = Perceptron.classic(max_iter=9).fit(*LI_HANG)
    with warnings.catch_warnings(action="error"), pytest.raises(ConvergenceWarning):
        model.fit(*XOR)
    assert model.coef_.tolist() == [[1, 1]]


@pytest.mark.parametrize("n", [8, 20_000])
def test_ctrl_c_ends_an_endless_fit_and_leaves_the_old_model(backend, n):
    X, y = noisy(n, 2, noise=0.5)
    X[1] = X[0]  # with another label
    model, untouched = (Perceptron.classic().fit([[0, 1], [1, 0]], [0, 1]) for _ in range(2))
    model.set_params(max_iter=10**12, warm_start=True)
    with ended_by_ctrl_c(0.05):
        model.fit(X, y)
    assert_same_model(model, untouched)


@quietly
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.uint8])
@pytest.mark.parametrize(
    "params",
    [{}, {"scale": False, "shuffle": False}, {"keep": "best"}, {"class_weight": "balanced"}, {"early_stopping": True}],
)
@pytest.mark.parametrize("period", [3, 100])  # the longer makes one class rare
def test_a_fit_needs_at_most_32_bytes_a_row(dtype, params, period):
    n = 200_000
    weights = np.arange(n) % 90.0 if dtype is np.float32 else None
    X, y = np.ones((n, 40), dtype), np.where(np.arange(n) % period == 1, "eggs", ["ham", "spam"] * (n // 2))
    model = Perceptron(max_iter=2, backend="cython", **params)
    assert peak_bytes(lambda: model.fit(X, y, sample_weight=weights)) <= 32 * n
