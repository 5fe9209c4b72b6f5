"""pandas, Polars and Arrow tables and columns all follow the same rules."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pytest
from support import assert_same_model, noisy, peak_bytes, quietly

from perceptron_ext import InputError, KernelPerceptron, Perceptron, load
from perceptron_ext._validation.features import Columns, as_matrix, row_range, to_native
from perceptron_ext._validation.frames import frame_columns

pd, pl, pa = map(pytest.importorskip, ("pandas", "polars", "pyarrow"))
pytestmark = quietly
X, Y = noisy(60, 3)
#: Each makes one library's table from Arrow's.
LIBRARIES = {
    "Arrow": lambda table: table,
    "Arrow batch": lambda table: table.combine_chunks().to_batches()[0],
    "Polars": pl.from_arrow,
    "pandas": lambda table: table.to_pandas(),
    "pandas on Arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
}
every_library = pytest.mark.parametrize("convert", LIBRARIES.values(), ids=LIBRARIES)
NUMERIC = {
    **{name: lambda v, name=name: pa.array(v, name) for name in ("int8", "uint64", "int32", "float32", "float64")},
    "boolean": lambda v: pa.array(v).cast(pa.bool_()),
    "decimal": lambda v: pa.array([None if x is None else Decimal(x) for x in v], pa.decimal128(5, 2)),
    "categories": lambda v: pa.array(v).dictionary_encode(),
}


def beside_integers(column):
    return pa.table({"a": pa.array(range(len(column))), "b": column})


@every_library
@pytest.mark.parametrize("kind", NUMERIC)
@pytest.mark.parametrize("values", [[1, 0, 1], [1, None, 0]], ids=["whole", "with a gap"])
def test_numbers_are_read_however_they_are_stored_and_a_gap_is_nan(convert, kind, values):
    table = convert(beside_integers(NUMERIC[kind](values)))
    matrix, names = as_matrix(table)
    np.testing.assert_array_equal(matrix, np.array([[0, 1, 2], values], float).T)
    assert names.tolist() == ["a", "b"]
    assert [(name, column.dtype.kind in "fiub") for name, column in frame_columns(table)] == [("a", True), ("b", True)]


@pytest.mark.parametrize("repeats", [1, 100_000])
@pytest.mark.parametrize("dtype", ["category", "Int64", "Sparse[float64]", object])
def test_a_gap_beside_an_integer_column_is_named(backend, dtype, repeats):
    column = pd.Series([1, 2, 2] * repeats).astype("category").mask(np.arange(3 * repeats) == 2)
    table = pd.DataFrame({"a": np.arange(3 * repeats), "b": column.astype(dtype)})
    with pytest.raises(InputError, match=r"NaN at row 2, column 1 \('b'\)"):
        Perceptron().fit(table, [0, 1, 0] * repeats)


@every_library
@pytest.mark.parametrize(
    "value",
    [dt.date(2020, 1, 2), dt.datetime(2020, 1, 2), dt.datetime(2020, 1, 2, tzinfo=dt.UTC), dt.timedelta(3), dt.time(4),
     "red", [1.0, 2.0], {"x": 1}],
    ids=repr,
)  # fmt: skip
def test_a_column_of_dates_or_text_is_refused_by_name(convert, value):
    table = convert(beside_integers(pa.array([value, value])))
    with pytest.raises(InputError, match=r"(?s)column 1 \('b'\).*TablePerceptron"):
        Perceptron().fit(table, [0, 1])
    assert frame_columns(table)[1][1].dtype.kind not in "fiub"


def test_numpys_dates_among_objects_are_not_read_as_counts():
    with pytest.raises(InputError, match=r"row 0, column 1.*a date"):
        Perceptron().fit([[1.5, np.datetime64(5, "ns")], [2.5, np.datetime64(6, "ns")]], [0, 1])


def test_a_lazy_frame_is_to_be_collected():
    with pytest.raises(InputError, match=r"collect\(\)"):
        Perceptron().fit(pl.DataFrame(X).lazy(), Y)


@pytest.mark.parametrize("kind", [Perceptron, KernelPerceptron])
@pytest.mark.parametrize(
    "names",
    [
        ["a", 0, 1],
        [0, 1, 2],
        [2021, 2020, 2019],
        [0.5, 1.5, 2.5],
        pd.MultiIndex.from_arrays([list("aab"), list("xyx")]),
    ],
    ids=["mixed", "positions", "years", "floats", "levels"],
)
def test_columns_in_another_order_are_refused_whatever_their_names(kind, names, tmp_path):
    table = pd.DataFrame(X, columns=names)
    kind().fit(table, Y).save(tmp_path / "model")
    model = load(tmp_path / "model")
    np.testing.assert_array_equal(model.predict(table), model.predict(X))
    with pytest.raises(InputError, match="another order"):
        model.predict(table.iloc[:, ::-1])


def test_mixed_names_select_the_columns_and_numbers_alone_are_matched_by_position():
    mixed, numbered = pd.DataFrame(X, columns=["a", 0, 1]), pd.DataFrame(X, columns=[1, 2, 3])
    model = Perceptron().fit(mixed, Y)
    assert model.feature_names_in_.tolist() == ["a", 0, 1]
    with pytest.raises(InputError, match=r"Missing: \[1\]. Not seen: \['b'\]"):
        model.predict(mixed.rename(columns={1: "b"}))
    assert not hasattr(model.fit(numbered, Y), "feature_names_in_")
    for other in (pd.DataFrame(X), mixed):
        np.testing.assert_array_equal(model.predict(other), model.predict(X))


@pytest.mark.parametrize(
    ("rows", "what"),
    [([{"a": 1}, {"a": 2}], "dicts"), ({"a": 1}, "dicts"), (["good", "bad"] * 9, "texts"), (("good", "bad"), "texts"),
     (np.array(["good", "bad"]), "texts"), (pd.Series(["good", "bad"]), "texts"), (pl.Series(["a", "b"]), "texts")],
)  # fmt: skip
def test_dicts_and_texts_are_pointed_to_the_table_estimator(backend, rows, what):
    for call in (Perceptron().fit, Perceptron().partial_fit, KernelPerceptron().fit):
        with pytest.raises(InputError, match=f"TablePerceptron takes a list of {what}"):
            call(rows, [0, 1])


def scattered(values):
    return pd.concat([pd.Series(column.copy(), name=f"c{j}") for j, column in enumerate(values.T)], axis=1)


def test_a_table_in_one_block_is_not_copied():
    table = pd.DataFrame(X)
    assert np.shares_memory(as_matrix(table)[0], table.to_numpy())


@pytest.mark.parametrize("types", [{}, {"c0": "float32", "c1": "int64", "c2": "Int8", "c3": bool}])
def test_a_large_table_in_many_blocks_is_converted_in_parts(types):
    values = np.random.default_rng(0).integers(2, size=(9000, 40)).astype(float)
    columns = as_matrix(scattered(values).astype(types), lazy=True)[0]
    assert isinstance(columns, Columns)
    np.testing.assert_array_equal(row_range(columns, 8000, 10_000), values[8000:], strict=True)
    np.testing.assert_array_equal(to_native(columns, 2), values, strict=True)


def test_a_large_table_in_many_blocks_gives_the_arrays_results(backend):
    values, y = noisy(7000, 40, 3)
    table = scattered(values)
    model = Perceptron(max_iter=1).fit(table, y)
    assert_same_model(model, Perceptron(max_iter=1).fit(values, y))
    np.testing.assert_array_equal(model.decision_function(table), model.decision_function(values))
    table.iloc[6500, 3] = np.nan
    for call in (model.predict, lambda rows: model.fit(rows, y)):
        with pytest.raises(InputError, match=r"NaN at row 6500, column 3 \('c3'\)"):
            call(table)


def test_predicting_never_copies_a_whole_table():
    values, y = noisy(100, 40)
    model, table = Perceptron(n_jobs=1).fit(values, y), scattered(np.tile(values, (1500, 1)))
    assert peak_bytes(lambda: model.predict(table)) < table.size * 8 / 3


@every_library
@pytest.mark.parametrize("repeats", [1, 100])
@pytest.mark.parametrize(
    "classes",
    [["no", "yes"], [2**53, 2**53 + 1], [False, True], [Decimal(1), Decimal(2)], [dt.time(1), dt.time(2)]],
    ids=repr,
)
@pytest.mark.parametrize("gap", [False, True])
def test_labels_of_every_library_keep_their_values(convert, classes, repeats, gap):
    codes = np.tile(Y, repeats)
    table = convert(pa.table({"y": [classes[code] for code in codes] + [None if gap else classes[0]]}))
    rows, weights = np.tile(X, (repeats + 1, 1))[: len(codes) + 1], [1] * len(codes) + [0]
    if gap and convert is LIBRARIES["pandas"]:
        table = pd.DataFrame({"y": pd.array([classes[code] for code in codes] + [None])})
    model = Perceptron(max_iter=2).fit(rows, table["y"], sample_weight=weights)
    assert model.classes_.tolist() == classes
    assert_same_model(model, Perceptron(max_iter=2).fit(rows, [*codes, 0], sample_weight=weights))
    if gap:
        with pytest.raises(InputError, match=f"missing label .* at row {len(codes)}"):
            model.fit(rows, table["y"])


@every_library
@pytest.mark.parametrize("last", ["no", None])
def test_labels_that_are_categories_of_text(convert, last):
    words = [*np.array(["yes", "no"])[np.tile(Y, 5)].tolist(), last]
    rows, y = np.tile(X, (6, 1))[:301], convert(pa.table({"y": pa.array(words).dictionary_encode()}))["y"]
    if last:
        assert_same_model(Perceptron().fit(rows, y), Perceptron().fit(rows, words), ("coef_", "classes_"))
    else:
        with pytest.raises(InputError, match=r"missing label .* at row 300"):
            Perceptron().fit(rows, y)


@every_library
@pytest.mark.filterwarnings("ignore::perceptron_ext.exceptions.DataConversionWarning")
def test_dates_as_labels_stay_dates_even_in_a_table_of_one_column(convert):
    table = convert(pa.table({"y": Y.astype("datetime64[s]")}))
    for y in (table, table["y"]):
        found = Perceptron().fit(X, y).classes_
        assert found.astype("datetime64[s]").tolist() == [dt.datetime(1970, 1, 1, 0, 0, s) for s in (0, 1)]
        assert found.dtype.kind in "MO"
    with pytest.raises(InputError, match=r"its shape is \(60, 2\)"):
        Perceptron().fit(X, convert(beside_integers(pa.array(Y))))


@pytest.mark.filterwarnings("ignore::perceptron_ext.exceptions.DataConversionWarning")
@pytest.mark.parametrize(
    "y",
    [[2**53, 2**53 + 1, 1.0], (np.int64(2**53), np.uint64(2**53 + 1), np.int8(1)), [[2**53], [2**53 + 1], [1.0]],
     {2**53, 2**53 + 1, 1.0}],
)  # fmt: skip
def test_large_integers_beside_a_float_stay_apart(backend, y):
    for method in (Perceptron().fit, Perceptron().partial_fit):
        assert method(np.eye(3), y).classes_.tolist() == [1, 2**53, 2**53 + 1]


def test_equal_labels_are_one_class_whether_or_not_they_are_one_object(backend):
    words = np.array(["".join(letters) for letters in ("yes", "no", "yes", "maybe", "no")], object)
    codes = np.arange(5000) % 5
    rows = np.eye(5)[codes]
    assert_same_model(*(Perceptron(max_iter=1).fit(rows, y) for y in (words[codes], words[codes].astype(str))))
