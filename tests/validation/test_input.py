"""Rows and labels in any form give the clean array's model; bad ones give one clear error on both backends."""

import decimal
import enum

import numpy as np
import pytest
from support import assert_same_model, noisy, peak_bytes, quietly

from perceptron_ext import InputError, Perceptron
from perceptron_ext.exceptions import DataConversionWarning

pytestmark = quietly
X, Y = noisy(50, 3, 3)
X = np.round(np.abs(X) * 10)  # whole numbers, which every type holds exactly
NAMES, WORDS = ["a", "b", "c"], np.array(["ant", "bee", "山鸢尾"])
DTYPES = ["f2", "f4", "f8", np.longdouble, "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", ">f8", ">f4", ">i4"]
Level = enum.IntEnum("Level", "LOW MID HIGH")


def library(name):
    return pytest.importorskip(name)


def frame(values=X):
    return library("pandas").DataFrame(values, columns=NAMES)


def unaligned(array):
    moved = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


def in_records(array):
    records = np.zeros(len(array), [("flag", "u1"), ("values", array.dtype, array.shape[1:])])
    records["values"] = array
    return records["values"]


def holding(array, place, value, dtype=None):
    array = np.array(array, dtype)
    array[place] = value
    return array


LAYOUTS = {
    "Fortran order": np.asfortranarray,
    "every other row": lambda a: a.repeat(2, 0)[::2],
    "every other column": lambda a: a.repeat(2, -1)[..., ::2],
    "reversed rows": lambda a: a[::-1].copy()[::-1],
    "reversed columns": lambda a: a[..., ::-1].copy()[..., ::-1],
    "reversed columns in Fortran order": lambda a: np.asfortranarray(a[..., ::-1])[..., ::-1],
    "part of a wider array": lambda a: np.hstack([a, a])[..., : a.shape[-1]],
    "read-only": lambda a: np.frombuffer(a.tobytes(), a.dtype).reshape(a.shape),
    "unaligned": unaligned,
    "a field of records": in_records,
    "masked, with no gap": np.ma.array,
    "lists": np.ndarray.tolist,
    "lists of ints": lambda a: (a.astype(int) if (a == a.round()).all() else a).tolist(),
    "tuple of rows": tuple,
    "objects": lambda a: a.astype(object),
}
TABLES = {
    "pandas": frame,
    "pandas, mixed types": lambda: frame().astype({"a": "int8", "b": "float32", "c": object}),
    "pandas, nullable": lambda: frame().astype({"a": "Int64", "b": "Float32"}),
    "pandas, categories of numbers": lambda: frame().astype("category"),
    "pandas, on Arrow": lambda: library("pyarrow") and frame().astype("double[pyarrow]"),
    "pandas, another index": lambda: frame().set_axis(range(50, 0, -1)),
    "Polars": lambda: library("polars").DataFrame(X, schema=NAMES),
    "Arrow": lambda: library("pyarrow").table(dict(zip(NAMES, X.T, strict=True))),
}
LABELS = {
    "negative": lambda: Y - 1,
    "whole floats": lambda: np.float32([-0.0, 1, 2])[Y],
    "big-endian": lambda: Y.astype(">i8"),
    "past int64": lambda: Y.astype("u8") + np.uint64(2**63),
    "mixed signs past int64": lambda: [(-1, 2**63 + 1, 2**63 + 2)[i] for i in Y],
    "text": lambda: WORDS[Y],
    "list of text": lambda: WORDS[Y].tolist(),
    "bytes": lambda: np.array([b"a", b"bb", b"c"])[Y],
    "dates": lambda: Y.astype("datetime64[D]"),
    "decimals": lambda: [decimal.Decimal(int(i)) for i in Y],
    "enum": lambda: [Level(i + 1) for i in Y],
    "pandas text": lambda: library("pandas").Series(WORDS[Y], index=range(50, 0, -1)),
    "pandas nullable": lambda: library("pandas").Series(Y, dtype="Int8"),
    "pandas categories, one unused": lambda: library("pandas").Categorical(WORDS[Y], ["z", *WORDS[::-1]]),
    "pandas intervals": lambda: library("pandas").cut(Y, 3),
    "Polars categories": lambda: library("polars").Series(WORDS[Y]).cast(library("polars").Categorical),
}


def assert_reads_as(given, clean, y=Y):
    for method in ("fit", "partial_fit"):
        model, expected = (getattr(Perceptron(max_iter=1), method)(rows, y) for rows in (given, clean))
        assert_same_model(model, expected)
        for n in (1, len(y)):
            np.testing.assert_array_equal(model.decision_function(given[:n]), expected.decision_function(clean[:n]))
            np.testing.assert_array_equal(model.predict(given[:n]), expected.predict(clean[:n]))


@pytest.mark.parametrize("dtype", [*DTYPES, bool, str])
def test_any_type_of_number(backend, dtype):
    assert_reads_as(X.astype(dtype), X.astype(dtype).astype(float))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_of_rows_labels_and_weights(backend, layout):
    arrange, weights = LAYOUTS[layout], 1 + Y / 2
    for rows in (X, X.astype("f4"), X.astype("u1"), X[:, :1].copy()):
        assert_reads_as(arrange(rows), rows)
    assert_same_model(*(Perceptron().fit(X, f(Y), sample_weight=f(weights)) for f in (arrange, np.array)))


def test_one_row_repeated_by_broadcasting(backend):
    assert_reads_as(np.broadcast_to(X[0], X.shape), X[[0] * 50])


@pytest.mark.parametrize(("dtype", "order"), [*((dtype, "C") for dtype in [*DTYPES, bool]), ("f8", "F"), ("i2", "F")])
def test_a_memory_map_of_any_type_is_not_copied(tmp_path, dtype, order):
    n, d = 30_000, 256
    rows = np.tile((np.arange(7 * d).reshape(7, d) % 13).astype(dtype), (n // 7 + 1, 1))[:n]
    np.save(tmp_path / "X.npy", np.asarray(rows, order=order))
    mapped, y = np.load(tmp_path / "X.npy", mmap_mode="r"), np.arange(n) % 2
    expected = Perceptron(max_iter=1).fit(rows, y).partial_fit(rows, y)
    model = Perceptron(max_iter=1)
    peak = peak_bytes(lambda: model.fit(mapped, y).partial_fit(mapped, y).predict(mapped))
    narrowest = next(size for size, kind in ((1, "u1"), (4, "f4"), (8, dtype)) if np.can_cast(dtype, kind))
    assert peak < n * d * narrowest * 0.6  # well under the smallest copy that the loops could read
    assert_same_model(model, expected)
    np.testing.assert_array_equal(model.predict(mapped), expected.predict(rows))


@pytest.mark.parametrize("dtype", ["f8", ">i2"])
def test_a_memory_map_with_weights_and_held_out_rows(backend, tmp_path, dtype):
    np.save(tmp_path / "X.npy", X.astype(dtype))
    both = np.load(tmp_path / "X.npy", mmap_mode="r"), X
    assert_same_model(*(Perceptron(early_stopping=True).fit(rows, Y, sample_weight=np.arange(50) % 4) for rows in both))


@pytest.mark.parametrize("table", TABLES)
def test_a_table_has_its_column_names_remembered_and_checked(backend, table):
    given = TABLES[table]()
    assert_reads_as(given, X)
    model = Perceptron().fit(given, Y)
    assert model.feature_names_in_.tolist() == NAMES
    np.testing.assert_array_equal(model.predict(X), model.predict(given))
    reordered = given[["b", "a", "c"]] if table.startswith("pandas") else given.select(["b", "a", "c"])
    for call in (model.predict, model.decision_function, lambda rows: model.partial_fit(rows, Y)):
        with pytest.raises(InputError, match="another order"):
            call(reordered)
    assert not hasattr(model.fit(X, Y), "feature_names_in_")


def test_missing_and_unseen_columns_are_named(backend):
    with pytest.raises(InputError, match=r"Missing: \['b'\]. Not seen: \['B'\]"):
        Perceptron().fit(frame(), Y).predict(frame().rename(columns={"b": "B"}))


@pytest.mark.parametrize("dtype", ["float64", "Int64", "boolean", "category", object])
@pytest.mark.parametrize("repeats", [1, 30])
def test_a_gap_in_a_table_is_named(backend, dtype, repeats):
    table = frame(np.tile(X % 2, (repeats, 1))).astype({"b": dtype})
    table.iloc[5, 1] = None
    with pytest.raises(InputError, match=r"row 5, column 1 \('b'\)"):
        Perceptron().fit(table, np.tile(Y, repeats))


@pytest.mark.parametrize("kind", LABELS)
def test_labels_of_any_sortable_kind_come_back_as_given(backend, kind):
    y = LABELS[kind]()
    given = np.array(list(y), object)
    for method in ("fit", "partial_fit"):
        model, expected = (getattr(Perceptron(), method)(X, labels) for labels in (y, Y))
        assert_same_model(model, expected)
        assert list(model.predict(X)) == list(given[:3][expected.predict(X)])
        assert (model.score(X, y), model.loss(X, y)) == (expected.score(X, Y), expected.loss(X, Y))
        assert not isinstance(y, np.ndarray) or model.predict(X).dtype.kind == y.dtype.kind


def test_booleans_stay_booleans_and_the_two_zeros_are_one_class(backend):
    assert Perceptron().fit(X, Y > 0).predict(X).dtype == bool
    assert Perceptron().fit(X, np.array([0.0, -0.0, 1.0])[Y]).classes_.tolist() == [0, 1]


def test_a_column_of_labels_works_and_warns(backend):
    with pytest.warns(DataConversionWarning):
        assert_same_model(Perceptron().fit(X, Y[:, None]), Perceptron().fit(X, Y))


def refusal(call):
    """The error's text, which must be the same on both backends and for every setting that may notice it."""
    texts = set()
    for backend in ("cython", "numpy"):
        for model in (Perceptron(), Perceptron.classic(), Perceptron(early_stopping=True)):
            with pytest.raises(InputError) as caught:
                call(model.set_params(backend=backend, max_iter=1))
            texts.add(str(caught.value))
    (text,) = texts
    return text


BAD_ROWS = [
    (holding(X, (7, 2), np.nan), "NaN at row 7, column 2"),
    (holding(X, (49, 0), np.inf, "f4"), "infinity at row 49, column 0"),
    (np.asfortranarray(holding(X, (0, 1), -np.inf)), "infinity at row 0, column 1"),
    (holding(0 * X, (3, 1), np.inf), "infinity at row 3, column 1"),
    (holding(X, (7, 2), None, object), "NaN at row 7, column 2"),
    (np.ma.array(X.astype(int), mask=holding(0 * X, (4, 1), 1)), "NaN at row 4, column 1"),
    (holding(X, (7, 2), "red", object), "'red' at row 7, column 2"),
    (X.astype(complex), "Complex data"),
    (X.astype(int).astype("datetime64[s]"), "not datetime64[s]"),
    ([*X[1:].tolist(), [1, 2]], "same length"),
    ([*X[1:].tolist(), {1, 2, 3}], "same length"),
    ([*X[1:].tolist(), [1, 2, np.ones(1)]], "same length"),
    ([*X[1:].tolist(), [1, 2, np.complex128(3 + 1j)]], "Complex data"),
    ([*X[1:].tolist(), [1, 2, "red"]], "'red' at row 49, column 2"),
    ([*X[1:].tolist(), [1, None, 3]], "NaN at row 49, column 1"),
    ([*X[1:].astype(int).tolist(), [1, 2, 10**400]], "at row 49, column 2"),
    ([[]] * 50, "no columns"),
    (X[:, 0], "Reshape your data"),
    (X[:, :, None], "two dimensions"),
    (X[:, :0], "no columns"),
    (None, "two dimensions"),
    ((X + 1) * 1e306, "overflow"),
]


@pytest.mark.parametrize(("rows", "message"), BAD_ROWS, ids=[message for _, message in BAD_ROWS])
def test_bad_rows_are_refused_with_their_cause(rows, message):
    assert message in refusal(lambda model: model.fit(rows, Y))
    assert message in refusal(lambda model: model.set_params(early_stopping=False).partial_fit(rows, Y))

    def fitted(model):
        model.fit(X, Y).coef_ = np.full((3, 3), 100)
        return model

    assert message in refusal(lambda model: fitted(model).predict(rows))
    assert message in refusal(lambda model: fitted(model).decision_function(rows))


BAD_LABELS = [
    (holding(Y, 9, np.nan, float), "missing label (nan; NaN and None are no classes) at row 9"),
    (holding(WORDS[Y], 9, None, object), "missing label (None"),
    ([*WORDS[Y[1:]].tolist(), np.nan], "at row 49"),
    (np.ma.masked_equal(Y, 2), "at row 2"),
    (holding(Y, 9, "NaT", "datetime64[D]"), "at row 9"),
    (X[:, 0] / 7, "continuous"),
    ([1, "1"] * 25, "cannot be sorted together"),
    (Y.astype(complex), "Complex data"),
    (np.eye(3)[Y], "its shape is (50, 3)"),
    (Y[1:], "X has 50 rows, but y has 49"),
    (None, "y is None"),
]


@pytest.mark.parametrize(("y", "message"), BAD_LABELS, ids=[message for _, message in BAD_LABELS])
def test_bad_labels_are_refused_with_their_cause(y, message):
    for method in ("fit", "partial_fit", "score", "loss"):
        assert message in refusal(
            lambda m, name=method: getattr(m.fit(X, Y).set_params(early_stopping=False), name)(X, y)
        )


def test_a_missing_label_in_a_nullable_column(backend):
    y = library("pandas").Series(WORDS[Y], dtype="string").mask(np.arange(50) == 9)
    model = Perceptron().fit(X, WORDS[Y])
    for call in (model.fit, model.score):
        with pytest.raises(InputError, match=r"missing label .* at row 9"):
            call(X, y)
    assert model.score(X, y, sample_weight=y.notna()) == model.score(np.delete(X, 9, 0), y.dropna())


def test_too_little_to_learn_from():
    assert "only one class (1)" in refusal(lambda model: model.fit(X, 0 * Y + 1))
    assert "no rows" in refusal(lambda model: model.fit(X[:0], Y[:0]))


def test_predict_takes_no_rows_but_not_another_width(backend):
    model = Perceptron().fit(X, WORDS[Y])
    assert model.predict(X[:0]).shape == (0,) and model.decision_function(X[:0]).shape == (0, 3)
    with pytest.raises(InputError, match="2 features, but Perceptron is expecting 3"):
        model.predict(X[:, :2])


def test_score_is_the_weighted_share_and_refuses_labels_of_another_kind(backend):
    model = Perceptron().fit([[0], [1]], [0, 1])
    assert repr(model.score([[0], [1]], [0, 0])) == "0.5"
    assert model.score([[0], [1], [1]], [0, 0, 7], sample_weight=[6, 1, 1]) == 0.75
    for y in (["0", "1"], [b"0", b"1"]):
        with pytest.raises(InputError, match="the model's are like 0"):
            model.score([[0], [1]], y)
