"""The pocket and the voted perceptron, against the loops of their sources."""

import copy
import pickle

import numpy as np
import pytest
from support import LI_HANG, XOR, noisy, separable

from perceptron_ext import InputError, NotFittedError, load
from perceptron_ext.textbook import PocketPerceptron, VotedPerceptron, _trace, trace

both = pytest.mark.parametrize(
    "make", [lambda: PocketPerceptron(60), lambda: VotedPerceptron(3)], ids=["pocket", "voted"]
)


def whole_numbers(n_classes, n=50):
    """Rows on which all arithmetic is exact, each with a 1 for the bias, and their labels."""
    X, y = noisy(n, 3, n_classes, noise=0.3)
    return np.column_stack([np.round(X * 4), np.ones(n)]), y


def predicted(W, rows):
    return (rows @ W[0] > 0) * 1 if len(W) == 1 else (rows @ W.T).argmax(axis=1)


def visits(rows, y, n_epochs):
    """After each visit of the classic rule, the weights and whether they have just changed."""
    W = np.zeros((1 if y.max() == 1 else y.max() + 1, rows.shape[1]))
    for x, label in list(zip(rows, y, strict=True)) * n_epochs:
        scores, W = W @ x, W.copy()
        if len(W) == 1:
            mistake = (2 * label - 1) * scores[0] <= 0
            W[0] += mistake * (2 * label - 1) * x
        else:
            rival = max((k for k in range(len(W)) if k != label), key=scores.__getitem__)
            mistake = scores[label] <= scores[rival]
            W[[label, rival]] += mistake * np.array([x, -x])
        yield W, mistake


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_pocket_is_checked_after_every_update(backend, n_classes):
    rows, y = whole_numbers(n_classes)
    running = [W for W, changed in visits(rows, y, 20) if changed][:75]
    errors = [np.count_nonzero(predicted(W, rows) != y) for W in [0 * running[0], *running]]
    model = PocketPerceptron(75, shuffle=False).fit(rows[:, :-1], y)
    assert model.running_errors_.tolist() == errors and min(errors) < errors[-1]
    assert model.pocket_errors_.tolist() == [min(errors[: t + 1]) for t in range(76)]
    np.testing.assert_array_equal(np.column_stack([model.coef_, model.intercept_]), running[np.argmin(errors) - 1])
    assert model.score(rows[:, :-1], y) == (50 - min(errors)) / 50
    assert (model.n_updates_, sum(model.errors_), model.converged_) == (75, 75, False)


def test_on_separable_rows_the_pocket_ends_with_the_classic_rule(backend):
    model = PocketPerceptron(shuffle=False).fit(*LI_HANG)
    assert (model.coef_.tolist(), model.intercept_.tolist()) == ([[1, 1]], [-3])
    assert (model.errors_, model.n_updates_, model.converged_) == ([2, 1, 1, 2, 1, 0], 7, True)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_each_vector_votes_once_for_each_row_that_it_lasted(backend, n_classes):
    rows, y = whole_numbers(n_classes, 300)
    new = np.column_stack([np.random.default_rng(1).integers(-4, 5, (1100, 3), np.int64), np.ones(1100)])
    passed = [W for W, _ in visits(rows, y, 3)]
    ballots = (np.sign(new @ W[0]) if n_classes == 2 else np.eye(3)[predicted(W, new)] for W in passed)
    model = VotedPerceptron(3, shuffle=False).fit(rows[:, :-1], y)
    np.testing.assert_array_equal(model.decision_function(new[:, :-1]), sum(ballots))
    np.testing.assert_array_equal(model.weights_.repeat(model.votes_, axis=0), np.squeeze(passed)[..., :-1])
    np.testing.assert_array_equal(model.biases_.repeat(model.votes_, axis=0), np.squeeze(passed)[..., -1])
    assert not model.converged_


def test_the_epochs_after_a_clean_one_vote_for_the_last_vector(backend):
    short, long = (VotedPerceptron(n_epochs, shuffle=False).fit(*LI_HANG) for n_epochs in (6, 100))
    assert (short.votes_[-1], long.votes_[-1]) == (4, 286)
    assert (short.predict(LI_HANG[0]).tolist(), short.converged_) == ([1, 1, 1], False)
    assert (long.predict(LI_HANG[0]).tolist(), long.converged_) == ([1, 1, -1], True)


@both
def test_the_trace_shows_the_updates_of_the_fit(backend, make):
    X, y, _ = separable(40, 2, 0.3)
    assert len(trace(make(), X, y)) == make().fit(X, y).n_updates_


def test_a_pockets_trace_ends_at_its_own_max_updates(backend):
    steps = trace(PocketPerceptron(9), *XOR)
    assert len(steps) == 9 and steps.complete


@both
def test_sparse_rows_and_text_labels_give_the_same_model(backend, make):
    X, y = noisy(60, 5, 3, density=0.6)
    rows, names = pytest.importorskip("scipy.sparse").csr_array(X), np.array(["a", "b", "c"])
    dense, other = make().fit(X, y), make().fit(rows, names[y])
    np.testing.assert_array_equal(other.decision_function(rows), dense.decision_function(X))
    np.testing.assert_array_equal(other.predict(X), names[dense.predict(X)])


@both
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_saved_pickled_or_copied_model_is_whole(backend, make, n_classes, tmp_path):
    X, y = noisy(60, 3, n_classes)
    model = make().fit(X, y)
    model.save(tmp_path / "model")
    names = [name for name in dir(model) if name.endswith("_") and name[0] != "_" and hasattr(model, name)]
    assert {"votes_", "running_errors_"} & set(names)
    for twin in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model)), copy.copy(model)):
        assert repr(twin) == repr(model)
        np.testing.assert_array_equal(twin.decision_function(X), model.decision_function(X))
        for name in names:
            np.testing.assert_array_equal(getattr(twin, name), getattr(model, name), err_msg=name)


@both
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks_pass(make):
    results = pytest.importorskip("sklearn.utils.estimator_checks").check_estimator(make(), on_fail=None)
    assert len(results) > 40
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}


@both
def test_a_refused_fit_keeps_the_model(backend, make):
    model = make().fit(*LI_HANG)
    before = model.decision_function(LI_HANG[0])
    with pytest.raises(InputError, match="NaN at row 2, column 0"):
        model.fit([[0, 1], [1, 0], [np.nan, 1]], [0, 1, 1])
    np.testing.assert_array_equal(model.decision_function(LI_HANG[0]), before)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (PocketPerceptron(0), "max_updates must be"),
        (PocketPerceptron(shuffle="no"), "shuffle must be"),
        (VotedPerceptron(1.5), "max_iter must be"),
        (VotedPerceptron(2**60), "votes, and the limit is"),
        (VotedPerceptron(random_state=-1), "random_state must be"),
    ],
)
def test_a_bad_parameter_is_named(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(*LI_HANG)
    with pytest.raises(NotFittedError):
        model.predict([[1, 1]])


def test_too_many_voters_are_refused(monkeypatch):
    monkeypatch.setattr(_trace, "MAX_TRACED_WEIGHTS", 20)
    with pytest.raises(InputError, match="Lower max_iter"):
        VotedPerceptron().fit(*XOR)
