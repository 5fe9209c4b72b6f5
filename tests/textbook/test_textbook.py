"""The two course variants, the trace and Novikoff's bound, against published figures and naive loops."""

import pickle
import warnings

import numpy as np
import pytest
import reference
from support import LI_HANG, XOR, noisy, quietly, separable

from perceptron_ext import ConvergenceWarning, InputError, KernelPerceptron, NotFittedError, Perceptron
from perceptron_ext.datasets import load_iris
from perceptron_ext.textbook import GradientPerceptron, RosenblattPerceptron, _trace, mistake_bound, trace

IRIS, SIGNS = load_iris().X[:100], np.repeat([-1, 1], 50)
variants = pytest.mark.parametrize("variant", [RosenblattPerceptron, GradientPerceptron])


def set_weights(model, weights, bias):
    if isinstance(model, RosenblattPerceptron):
        model.w_ = [bias, *weights]
    else:
        model.w, model.b = weights, bias
    return model


def test_rosenblatt_on_iris(backend):
    model = RosenblattPerceptron(0.1, 10)
    assert model.fit(IRIS[:, 2:], SIGNS) is model
    assert model.errors_ == [2, 2, 0, 0, 0, 0, 0, 0, 0, 0] and model.converged_
    assert model.w_.tolist() == [-0.3837565463633676, 0.09388243586349942, 0.15471828247736538]
    assert model.fit(IRIS[:, [0, 2]], SIGNS).errors_ == [1, 3, 3, 2, 1, 0, 0, 0, 0, 0]


def test_gradient_on_iris(backend):
    model = GradientPerceptron().fit(IRIS[:, 2:], SIGNS)
    np.testing.assert_allclose(model.w, [0.07, 0.824], rtol=0, atol=1e-12)
    np.testing.assert_allclose(model.b, [-0.63], rtol=0, atol=1e-12)
    assert model.b.shape == (1,)


def test_rosenblatt_is_the_loop_of_the_courses(backend):
    X, y = noisy(60, 3)
    w, errors = np.roll(np.random.RandomState(5).normal(0, 0.01, 4), -1), []
    for _ in range(8):
        errors.append(0)
        for x, target in zip(X, 2 * y - 1, strict=True):
            step = 0.3 * (target - (1 if reference.score(w, x) >= 0 else -1))
            w += step * np.append(x, 1)
            errors[-1] += step != 0
    with warnings.catch_warnings(action="error"):
        model = RosenblattPerceptron(0.3, 8, 5).fit(X, 2 * y - 1)
    assert (model.w_.tolist(), model.errors_) == (np.roll(w, 1).tolist(), errors)
    assert model.predict_input(X).tolist() == [reference.score(w, x) for x in X]


def test_gradient_is_the_classic_rule_from_weights_of_one(backend):
    X, y = noisy(60, 3)
    params = {"scale": False, "margin": 0, "keep": "last", "shuffle": False, "eta0": 0.3, "max_iter": 8}
    expected = reference.fit(X.tolist(), y.tolist(), initial=[[1.0, 1.0, 1.0, 0.0]], **params)
    with pytest.warns(ConvergenceWarning):
        model = GradientPerceptron(0.3, 8).fit(X, 2 * y - 1)
    assert ([*model.w, *model.b], model.errors_) == (expected.tables[0], expected.errors_)


def test_for_rosenblatt_a_score_of_zero_is_a_mistake_only_on_a_negative_row(backend):
    bias, first, second = np.random.RandomState(1).normal(0, 0.01, 3)
    x = next(x for x in -bias / first + np.arange(-9, 9) * 2.0**-51 if x * first + bias == 0)
    X = [[x, 0], [0, -1 / second]]
    model = RosenblattPerceptron(num_iter=1).fit(X, [1, -1])
    assert model.predict_input(X[0]) == 0 and model.errors_ == [0] and model.converged_
    assert RosenblattPerceptron(num_iter=1).fit(X[:1], [-1]).errors_ == [1]


@quietly
@pytest.mark.parametrize("label", [1, -1])
def test_converged_follows_the_variants_own_predictions(backend, label):
    X, y = ([[-3, 2]], [1]) if label == 1 else ([[1, 2]], [-1])  # one update leaves the score at 0
    model = GradientPerceptron(1 / 14 if label == 1 else 0.5, 1).fit(X, y)
    assert abs(model.decision_function(X[0])) < 1e-15
    assert model.converged_ == (model.predict(X).tolist() == y)


@variants
def test_a_score_of_zero_predicts_plus_one_for_a_matrix_or_a_row(backend, variant):
    model = set_weights(variant().fit(IRIS[:, 2:], SIGNS), [1, -1], 0)
    assert model.predict([[2, 2], [1, 2], [2, 1]]).tolist() == [1, -1, 1]
    for row in ([2, 2], (2, 2), np.array([2.0, 2.0])):
        assert model.predict(row) == 1 and np.ndim(model.predict(row)) == 0
    assert pickle.loads(pickle.dumps(model)).decision_function([1, 3]) == -2


@variants
def test_a_bad_row_is_refused_with_its_cause(backend, variant):
    model = variant().fit(IRIS[:, 2:], SIGNS)
    for X, message in [
        ([1, 2, 3], "3 features"),
        ([[1, 2], [3]], "same length"),
        ([1, np.nan], "NaN at row 0, column 1"),
        (np.ma.masked_equal([1, 2], 2), "NaN at row 0, column 1"),
    ]:
        with pytest.raises(InputError, match=message):
            model.predict(X)


@variants
def test_a_row_of_a_table_has_its_names_checked(backend, variant):
    frame = pytest.importorskip("pandas").DataFrame(IRIS[:, 2:], columns=["length", "width"])
    model = variant().fit(frame, SIGNS)
    assert model.predict(frame.iloc[70]) == 1
    with pytest.raises(InputError, match="another order"):
        model.predict(frame[["width", "length"]].iloc[70])


@variants
@pytest.mark.parametrize("y", [[0, 1], ["a", "b"], [False, True], [True, True], [-1, 2]])
def test_other_labels_are_refused(backend, variant, y):
    with pytest.raises(InputError, match=r"labels -1 and \+1"):
        variant().fit([[0], [1]], y)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (RosenblattPerceptron(0), "learning_rate"),
        (RosenblattPerceptron(num_iter=0), "num_iter"),
        (RosenblattPerceptron(random_state=-1), "random_state"),
        (GradientPerceptron("1"), "learning_rate"),
        (GradientPerceptron(max_iter=1.5), "max_iter"),
        (GradientPerceptron(backend="c"), "backend"),
    ],
)
def test_a_bad_parameter_is_named(model, name):
    with pytest.raises(InputError, match=f"{name} must be"):
        model.fit(*LI_HANG)
    with pytest.raises(NotFittedError):
        model.predict([1, 1])


def test_li_hangs_trace_and_its_table(backend):
    steps = trace(Perceptron.classic(), *LI_HANG)
    assert [(step.epoch, step.row + 1) for step in steps] == [(1, 1), (1, 3), (2, 3), (3, 3), (4, 1), (4, 3), (5, 3)]
    expected = [(3, 3, 1), (2, 2, 0), (1, 1, -1), (0, 0, -2), (3, 3, -1), (2, 2, -2), (1, 1, -3)]
    assert [(*step.weights, step.bias) for step in steps] == expected
    lines = [" ".join(line.split()) for line in str(steps).splitlines()]
    assert lines[:3] + lines[-1:] == ["update epoch row w b", "0 (0, 0) 0", "1 1 1 (3, 3) 1", "7 5 3 (1, 1) -3"]


def test_li_hangs_dual_example_prints_as_the_books_table(backend):
    lines = [
        " ".join(line.split()) for line in str(trace(KernelPerceptron.classic(kernel="linear"), *LI_HANG)).split("\n")
    ]
    assert lines == [
        "update epoch row alpha b",
        "0 (0, 0, 0) 0",
        "1 1 1 (1, 0, 0) 1",
        "2 1 3 (1, 0, 1) 0",
        "3 2 3 (1, 0, 2) -1",
        "4 3 3 (1, 0, 3) -2",
        "5 4 1 (2, 0, 3) -1",
        "6 4 3 (2, 0, 4) -2",
        "7 5 3 (2, 0, 5) -3",
    ]


@quietly
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_dual_trace_ends_at_the_fitted_alpha(backend, n_classes):
    X, y = noisy(30, 3, n_classes)
    model = KernelPerceptron(keep="last", max_iter=3)
    steps = trace(model, X, y)
    assert steps.dual and np.shape(steps.initial[0]) == model.fit(X, y).alpha_.shape
    np.testing.assert_array_equal(steps[-1].weights, model.alpha_)


@pytest.mark.parametrize("model", [Perceptron.classic(), GradientPerceptron(1.0)], ids=["classic", "gradient"])
def test_a_trace_starts_from_the_given_weights(backend, model):
    steps = trace(model, *LI_HANG, coef_init=[2, 2], intercept_init=-2)
    assert (*steps.initial[0], steps.initial[1]) == (2, 2, -2)
    assert [(step.row, *step.weights, step.bias) for step in steps] == [(2, 1, 1, -3)]
    assert not trace(model, *LI_HANG, coef_init=[[1, 1]], intercept_init=[-3])


@quietly
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_trace_ends_where_fit_does_and_leaves_the_model_alone(backend, n_classes):
    X, y = noisy(40, 3, n_classes)
    model = Perceptron(keep="last", max_iter=4, random_state=np.random.default_rng(0))
    steps = trace(model, X, y)
    assert steps.complete and not hasattr(model, "coef_")
    model.fit(X, y)
    assert len(steps) == model.n_updates_
    np.testing.assert_array_equal(np.atleast_2d(steps[-1].weights), model.coef_)
    np.testing.assert_array_equal(steps[-1].bias, model.intercept_)


def test_each_traced_update_adds_the_row_that_it_names(backend):
    X, y = noisy(30, 3)
    steps = trace(Perceptron.classic(shuffle=True, max_iter=3), np.round(X * 8), y)
    changes = np.diff([steps.initial[0], *(step.weights for step in steps)], axis=0)
    rows = [step.row for step in steps]
    np.testing.assert_array_equal(changes, np.round(X * 8)[rows] * (2 * y[rows, None] - 1))


def test_the_variants_are_traced_from_their_own_starting_weights(backend):
    steps = trace(RosenblattPerceptron(0.1, 10), IRIS[:, 2:], SIGNS)
    assert len(steps) == 4 and steps[-1].bias == -0.3837565463633676
    assert trace(GradientPerceptron(), IRIS[:, 2:], SIGNS).initial[0].tolist() == [1, 1]


def test_a_long_trace_is_cut_and_a_huge_one_refused(backend, monkeypatch):
    steps = trace(Perceptron.classic(), *XOR, max_updates=5)
    assert len(steps) == 5 and not steps.complete and "beyond max_updates" in str(steps)
    assert trace(Perceptron.classic(), *LI_HANG, max_updates=7).complete
    monkeypatch.setattr(_trace, "MAX_TRACED_WEIGHTS", 20)
    with pytest.raises(InputError, match="max_updates=6 or less"):
        trace(Perceptron.classic(), *XOR)
    assert len(trace(Perceptron.classic(), *XOR, max_updates=6)) == 6


def test_novikoffs_bound_on_li_hangs_example(backend):
    radius, margin, bound = mistake_bound(Perceptron.classic().fit(*LI_HANG), *LI_HANG)
    assert (radius, margin, bound) == pytest.approx((26**0.5, 11**-0.5, 286))
    X, y = [[3, 4], [-1, 0]], ["yes", "no"]
    assert mistake_bound(Perceptron.classic(fit_intercept=False).fit(X, y), X, y) == pytest.approx((5, 0.6, 625 / 9))


@pytest.mark.parametrize("seed", range(5))
def test_any_separating_model_bounds_the_classic_updates(backend, seed):
    X, y, _ = separable(60, 3, 0.2, seed)
    classic = Perceptron.classic().fit(X, y)
    for model in (classic, Perceptron().fit(X, y)):
        assert classic.n_updates_ <= mistake_bound(model, X, y).bound
    assert mistake_bound(classic, X.astype(np.longdouble), y) == mistake_bound(classic, X, y)


def test_the_bound_on_sparse_rows(backend):
    X = pytest.importorskip("scipy.sparse").coo_array(LI_HANG[0])
    assert mistake_bound(Perceptron.classic().fit(*LI_HANG), X, LI_HANG[1]).bound == pytest.approx(286)


def test_what_has_no_trace_or_bound_is_refused(backend):
    for call, message in [
        (lambda: trace(Perceptron, *XOR), "takes a Perceptron"),
        (lambda: trace(Perceptron(), *XOR, max_updates=0), "max_updates must be"),
        (lambda: trace(Perceptron(), *XOR, coef_init=[1, 2, 3]), "coef_init must have the shape"),
        (lambda: trace(KernelPerceptron(), *XOR, intercept_init=1), "dual form starts from"),
        (lambda: mistake_bound(KernelPerceptron().fit(*XOR), *XOR), "takes a Perceptron"),
        (lambda: mistake_bound(Perceptron().fit(*XOR), *XOR), "does not separate"),
        (lambda: mistake_bound(Perceptron().fit(*load_iris()), *load_iris()), "two classes"),
        (lambda: mistake_bound(Perceptron().fit(*LI_HANG), LI_HANG[0], [1, 1, 0]), "the model's labels"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
