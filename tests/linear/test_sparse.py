"""SciPy's sparse matrices: the dense bits, never densified, never changed, and never trusted."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CLASSIC, assert_same_model, noisy, peak_bytes, quietly

from perceptron_ext import InputError, Perceptron, load

sparse = pytest.importorskip("scipy.sparse")
pytestmark = quietly
X, Y = noisy(40, 8, 3, density=np.array([1, 0.8, 0.3, 0.3, 0.3, 0.1, 0.1, 0]))
X = np.round(np.abs(X) * 10)
X[5] = 0


def assert_same_as_dense(matrix, dense=X, **params):
    before = pickle.dumps(matrix)
    for method in ("fit", "partial_fit"):
        model, expected = (getattr(Perceptron(max_iter=2, **params), method)(rows, Y) for rows in (matrix, dense))
        np.testing.assert_array_equal(model.decision_function(matrix), expected.decision_function(dense))
        np.testing.assert_array_equal(model.predict(matrix), expected.predict(dense))
        assert_same_model(model, expected)
    assert pickle.dumps(matrix) == before


@pytest.mark.parametrize("kind", ["matrix", "array"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "lil", "dok", "dia"])
def test_every_format(backend, layout, kind):
    assert_same_as_dense(getattr(sparse, f"{layout}_{kind}")(X))


@pytest.mark.parametrize("dtype", ["f4", "f8", np.longdouble, "i1", "u2", "i8", bool])
@pytest.mark.parametrize(("indices", "indptr"), [("i4", "i4"), ("i8", "i8"), ("i4", "i8")])
def test_every_type_of_value_and_index(backend, dtype, indices, indptr):
    matrix = sparse.csr_array(X.astype(dtype))
    matrix.indices, matrix.indptr = matrix.indices.astype(indices), matrix.indptr.astype(indptr)
    assert_same_as_dense(matrix, X.astype(dtype))


@pytest.mark.parametrize(
    "params", [{"early_stopping": True}, {"class_weight": "balanced"}, {"keep": "best"}, {"warm_start": True}]
)
def test_settings_that_pick_or_revisit_rows(backend, params):
    both = [Perceptron(**params).fit(r, Y).fit(r, Y, sample_weight=np.arange(40) % 5) for r in (sparse.csr_array(X), X)]
    assert_same_model(*both)


@pytest.mark.parametrize("params", [{}, CLASSIC, {"penalty": "l1"}])
def test_unsorted_duplicate_and_zero_entries_and_spare_room(backend, params):
    rng = np.random.default_rng(0)
    order = np.argsort(rng.random((40, 16)))
    values = np.take_along_axis(np.hstack([X + 3, -3 + 0 * X]), order, 1)  # each pair adds up to a value of X
    matrix = sparse.csr_array((values.ravel(), order.ravel() % 8, np.arange(41) * 16), X.shape)
    assert_same_as_dense(matrix, **params)
    assert_same_as_dense(matrix.tocoo(), **params)
    stream = Perceptron(**params).partial_fit(X, Y)
    np.testing.assert_array_equal(stream.decision_function(matrix[:1]), stream.decision_function(X[:1]))
    matrix.data, matrix.indices = np.append(matrix.data, np.nan), np.append(matrix.indices, 99)  # past indptr's end
    assert_same_as_dense(matrix, **params)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("n_classes", [2, 3, 11])
@pytest.mark.parametrize("ties", [False, True])
def test_unsorted_rows_get_the_classes_of_the_sorted_ones_even_where_rounding_decides(backend, dtype, n_classes, ties):
    rng = np.random.default_rng(n_classes)
    dense, y = noisy(700, 12, n_classes)
    model, w = Perceptron(max_iter=2).fit(dense, y), rng.normal(size=12)
    if ties:
        model.coef_, model.intercept_ = np.outer(rng.normal(size=len(model.coef_)), w), 0 * model.intercept_
        dense[600:, -1] = -(dense[600:, :-1] @ w[:-1]) / w[-1]
    dense = dense.astype(dtype)
    order = np.argsort(rng.random(dense.shape))
    order[256:512] = np.arange(12)
    matrix = sparse.csr_array((np.take_along_axis(dense, order, 1).ravel(), order.ravel(), np.arange(701) * 12))
    np.testing.assert_array_equal(model.predict(matrix), model.predict(dense))


def test_repeated_entries_whose_sum_overflows_are_an_error_even_in_an_unused_column(backend):
    model = Perceptron().fit(X, Y % 2)
    with pytest.raises(InputError, match="infinity at row 0, column 7"):
        model.predict(sparse.csr_array(([1e308, 1e308], [7, 7], [0, 2]), (1, 8)))


def test_no_stored_value_at_all_and_read_only_or_strided_arrays(backend):
    assert_same_as_dense(sparse.csr_array(X.shape), 0 * X, penalty="l1")
    matrix = sparse.csr_array(X)
    matrix.data = matrix.data.repeat(2)[::2]
    matrix.indices.flags.writeable = matrix.indptr.flags.writeable = False
    assert_same_as_dense(matrix)


@pytest.mark.parametrize("values", ["f4", "f8"])
@pytest.mark.parametrize("indices", ["i4", "i8"])
def test_csr_is_read_in_place(values, indices):
    n, per_row = 5000, 400
    matrix, y = sparse.csr_array((n, 1000)), np.arange(n) % 2
    matrix.data, matrix.indices = np.ones(n * per_row, values), np.tile(np.arange(per_row, dtype=indices), n)
    matrix.indptr = np.arange(n + 1, dtype=indices) * per_row
    model = Perceptron(max_iter=2, backend="cython")
    peak = peak_bytes(lambda: model.fit(matrix, y).partial_fit(matrix, y).predict(matrix))
    assert peak < matrix.nnz / 2


def test_a_wide_matrix_is_never_densified(backend):
    n, d = 500, 2**16
    matrix, y = sparse.coo_array(sparse.eye(n, d)), np.arange(n) % 2
    model = Perceptron(max_iter=2)
    peak = peak_bytes(lambda: model.fit(matrix, y).partial_fit(matrix, y).predict(matrix))
    assert peak < n * d / 2 and (model.predict(matrix) == y).all()


@pytest.mark.parametrize("params", [{}, CLASSIC, {"penalty": "elasticnet"}, {"early_stopping": True}])
def test_a_fit_on_mostly_empty_columns_goes_on_learning_as_the_dense_one_does(backend, params):
    wide = np.zeros((40, 2**14 + 3))
    wide[:, [5, 6, 900, 4097, 4100, 9000, 2**14, 2**14 + 2]] = X
    model, expected = (Perceptron(max_iter=2, **params).fit(rows, Y) for rows in (sparse.csr_array(wide), wide))
    model, later = pickle.loads(pickle.dumps(model)), np.roll(wide, 1, axis=1)  # mostly columns not seen yet
    model.set_params(early_stopping=False).partial_fit(sparse.csr_array(later), Y)
    assert_same_model(model, expected.set_params(early_stopping=False).partial_fit(later, Y))


def calls(**params):
    def stream():
        return Perceptron(**params).partial_fit(X, Y)

    return [
        lambda matrix: Perceptron(**params, max_iter=2).fit(matrix, Y[: matrix.shape[0]]),
        lambda matrix: stream().partial_fit(matrix, Y[: matrix.shape[0]]),
        lambda matrix: stream().predict(matrix),
        lambda matrix: stream().decision_function(matrix),
    ]


@pytest.mark.parametrize("n", [3, 40])
@pytest.mark.parametrize(
    ("layout", "part", "place", "value", "message"),
    [
        ("csr", "indices", -1, 8, "column index 8 is out of range"),
        ("csr", "indices", 0, -1, "column index -1 is out of range"),
        ("csr", "indptr", 0, 1, "indptr must start at 0"),
        ("csr", "indptr", 1, -5, "indptr must rise"),
        ("csr", "indptr", 1, 2**31 - 1, "indptr must rise"),
        ("csr", "indptr", -1, 2**31 - 1, "indptr must rise"),
        ("csr", "data", 1, np.nan, "NaN at row 0, column 1"),
        ("csc", "indices", 0, 40, "row index 40 is out of range"),
        ("csc", "indptr", 1, 10**6, "indptr must rise"),
        ("coo", "row", 0, -1, "row index -1 is out of range"),
        ("coo", "col", 0, 8, "column index 8 is out of range"),
        ("bsr", "indices", 0, 10**6, "block index 1000000 is out of range"),
    ],
)
def test_a_broken_matrix_is_an_error_with_the_same_text_on_both_backends(n, layout, part, place, value, message):
    matrix, texts = sparse.csr_array(X[:n]).asformat(layout), set()
    getattr(matrix, part)[place] = value
    for call in (*calls(backend="cython"), *calls(backend="numpy"), *calls(penalty="l1")):
        with pytest.raises(InputError, match=message) as caught:
            call(matrix)
        texts.add(str(caught.value))
    assert len(texts) == 1


@pytest.mark.parametrize("part", ["data", "indices", "indptr"])
def test_arrays_cut_short_are_an_error(backend, part):
    for matrix in (sparse.csr_array(X), sparse.csc_array(X)):
        setattr(matrix, part, getattr(matrix, part)[:-1])
        for call in calls():
            with pytest.raises(InputError, match="broken"):
                call(matrix)


@given(st.sampled_from([3, 40]), st.sampled_from(["indices", "indptr"]), st.data())
def test_any_damage_gives_an_error_or_the_model_of_what_the_matrix_now_says(n, part, data):
    matrix = sparse.csr_array(X[:n])
    array = getattr(matrix, part)
    for _ in range(data.draw(st.integers(1, 2))):
        array[data.draw(st.integers(0, len(array) - 1))] = data.draw(
            st.integers(-2, 12) | st.integers(-(2**31), 2**31 - 1)
        )
    starts, columns = matrix.indptr.tolist(), matrix.indices.tolist()
    valid = starts == sorted(starts) and starts[0] == 0 and starts[-1] <= len(columns)
    valid = valid and all(0 <= j < 8 for j in columns[: starts[-1]])
    for call in (*calls(backend="cython"), *calls(backend="numpy")):
        if not valid:
            with pytest.raises(InputError, match="broken"):
                call(matrix)
            continue
        result, expected = call(matrix), call(matrix.toarray())
        np.testing.assert_array_equal(getattr(result, "coef_", result), getattr(expected, "coef_", expected))


def test_complex_values_and_one_dimension_are_refused(backend):
    with pytest.raises(InputError, match="Complex data"):
        Perceptron().fit(sparse.csr_array(X.astype(complex)), Y)
    with pytest.raises(InputError, match=r"Reshape your data|1 features"):
        Perceptron().fit(X[:, :2], Y).predict(sparse.coo_array(X[0, :1]))


@pytest.mark.parametrize("params", [{}, {"penalty": "l1"}, {"scale": False}], ids=str)
@pytest.mark.parametrize("normalised", [False, True])
def test_a_fit_on_the_columns_in_use_is_stored_whole(backend, params, normalised, tmp_path):
    few, y = noisy(40, 30, 3, density=np.resize([0.1, 0.9], 30))
    X = np.zeros((40, 2**14))
    X[:, 11 + 537 * np.arange(30)] = few / np.linalg.norm(few, axis=1, keepdims=True) if normalised else few
    model = Perceptron(**params).fit(sparse.csr_array(X), y)
    model.save(tmp_path / "model")
    later = sparse.csr_array(X + np.roll(X, 1, axis=1))
    names = ("coef_", "intercept_", "scale_", "temperature_")
    assert_same_model(load(tmp_path / "model").partial_fit(later, y), model.partial_fit(later, y), names)


def test_columns_that_only_the_sample_shows_to_be_dense_give_the_dense_bits():
    few, y = noisy(600, 40, density=0.47)
    X = np.zeros((600, 2**14))
    X[:, 3 + 401 * np.arange(40)] = np.abs(few) / np.linalg.norm(few, axis=1, keepdims=True)
    narrow, whole = (Perceptron(max_iter=2).fit(rows, y) for rows in (sparse.csr_array(X), X))
    assert np.ptp(whole.scale_) == 0 and len(whole._model.state.scaling.centred) > 3
    assert_same_model(narrow, whole)
