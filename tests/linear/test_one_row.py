"""One row at a time takes a shorter path through the code. It gives the same results, and the same errors."""

import numpy as np
import pytest
from support import assert_same_model, noisy, quietly

from perceptron_ext import InputError, Perceptron

sparse = pytest.importorskip("scipy.sparse")
pytestmark = quietly
STORAGES = [np.asarray, np.float32, sparse.csr_array, sparse.csr_matrix]
SETTINGS = [{}, {"multiclass": "ovr", "class_weight": {"b": 2.5}, "penalty": "l2"}, {"scale": False, "margin": 0.0}]


@pytest.mark.parametrize("params", SETTINGS, ids=str)
@pytest.mark.parametrize("store", STORAGES, ids=lambda store: store.__name__)
@pytest.mark.parametrize("n_classes", [2, 4])
def test_row_by_row_is_the_same_as_in_batches(params, store, n_classes):
    X, y = noisy(400, 17, n_classes, density=0.6)
    X[300, 3], y[200:] = 1e4, (y[200:] + 1) % n_classes  # a far value, and a change of the rule
    X, y = np.float32(X).astype(float), np.array(list("abcd"))[y]
    by_row, by_batch = Perceptron(**params), Perceptron(**params, backend="numpy")
    for start in range(0, 400, 20):
        for i in range(start, start + 20):
            by_row.partial_fit(store(X[i : i + 1]), y[i : i + 1] if i % 2 else [y[i]])
        by_batch.partial_fit(X[start : start + 20], y[start : start + 20])
        predicted = [by_row.predict(store(X[i : i + 1])) for i in range(20)]
        np.testing.assert_array_equal(np.concatenate(predicted), by_batch.predict(X[:20]), strict=True)
    assert_same_model(by_row, by_batch, ("coef_", "intercept_", "errors_", "n_updates_", "temperature_"))


@pytest.fixture
def warm(backend):
    """A model that has just learned and predicted single rows, and an equal one that has not."""
    X, y = noisy(100, 3)
    model = Perceptron().partial_fit(X[:99], y[:99]).partial_fit(X[99:], y[99:])
    model.predict(X[:1])
    return model, Perceptron().partial_fit(X, y)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (np.array([[0, np.nan, 0]]), "NaN at row 0, column 1"),
        (sparse.csr_array([[0, np.inf, 0]]), "infinity at row 0, column 1"),
        (np.zeros((1, 4)), "4 features"),
        (sparse.csr_array(np.eye(1, 4)), "4 features"),
        (np.zeros(3), "two dimensions"),
        (np.zeros((1, 3), complex), "Complex"),
        (np.ma.masked_equal([[1.0, 2, 3]], 2), "NaN at row 0, column 1"),
    ],
)
def test_a_bad_row_is_named_and_changes_nothing(warm, row, message):
    model, untouched = warm
    for call in (model.predict, lambda row: model.partial_fit(row, [1])):
        with pytest.raises(InputError, match=message):
            call(row)
    assert_same_model(model, untouched)


@pytest.mark.parametrize("y", [[0, 1], [], np.array(1), 1, [None], [np.nan], [0.5], np.array([[0, 1]])], ids=repr)
def test_a_bad_label_for_one_row_is_refused(warm, y):
    model, untouched = warm
    with pytest.raises(InputError):
        model.partial_fit(np.ones((1, 3)), y)
    assert_same_model(model, untouched)


def test_classes_may_be_repeated_with_every_row_but_not_changed(backend):
    X, y = noisy(100, 3)
    model = Perceptron()
    for i in range(100):
        model.partial_fit(X[i : i + 1], y[i : i + 1], [[0, 1], np.array([0, 1]), [1, 0], (0, 1)][i % 4])
    assert_same_model(model, Perceptron().partial_fit(X, y, [0, 1]))
    with pytest.raises(InputError, match="not the same as the model's"):
        model.partial_fit(X[:1], y[:1], [0, 1, 2])


def test_unusual_rows_take_the_general_path(warm):
    model, other = warm
    unsorted = sparse.csr_array(([1.0, 2, 3], [2, 0, 2], [0, 3]), (1, 3))
    for row in (unsorted, np.array([[2, 0, 4]]), np.array([[2.0, 9, 0, 9, 4]])[:, ::2], np.array([[2, 0, 4]], ">f8")):
        assert model.predict(row) == other.predict([[2, 0, 4]])
        model.partial_fit(row, [0]), other.partial_fit([[2, 0, 4]], [0])
    assert_same_model(model, other)


def test_a_stream_that_has_met_one_class_predicts_it_whatever_the_score(backend):
    model = Perceptron().partial_fit([[1.0]], ["a"])
    assert [model.predict(np.array([[x]])).tolist() for x in (5.0, -5.0, 5.0, -5.0)] == [["a"]] * 4


def test_a_prediction_is_the_callers_own_and_follows_edits(warm):
    model, row = warm[0], np.ones((1, 3))
    model.predict(row)[0] = 7
    assert model.classes_.tolist() == [0, 1]
    for bias, expected in ((1e9, 1), (-1e9, 0)):
        model.intercept_[0] = bias
        assert [model.predict(row).item() for _ in range(2)] == [expected] * 2
