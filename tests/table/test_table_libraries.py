"""A table gives the same model whichever library holds it, and columns are found by name."""

import csv
import datetime as dt
import io
import subprocess
import sys
from collections import namedtuple
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from table_support import customers, scores_of

from perceptron_ext import InputError, Perceptron, TablePerceptron

X, Y = customers()
CSV = X.to_csv(index=False)
FORMS = {
    "objects": lambda: X.astype(object),
    "nullable": X.convert_dtypes,
    "arrow-backed": lambda: X.convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda: X.astype({"plan": pd.CategoricalDtype(["unused", "pro", "plus", "basic"])}),
    "all categorical": lambda: X.astype({"plan": "category", "review": "category", "member": "category"}),
    "floats": lambda: X.astype({"age": "float32", "CustomerId": float}),
    "nanoseconds": lambda: X.astype({"joined": "M8[ns]"}),
    "polars": lambda: pl.from_pandas(X),
    "polars categorical": lambda: pl.from_pandas(X).with_columns(pl.col("plan").cast(pl.Categorical)),
    "arrow": lambda: pa.table(X),
    "arrow chunks": lambda: pa.concat_tables([pa.table(X)[:7], pa.table(X)[7:7], pa.table(X)[7:]]),
    "arrow slice": lambda: pa.table(pd.concat([X[:3], X], ignore_index=True))[3:],
    "record batch": lambda: pa.table(X).to_batches()[0],
    "records": lambda: X.to_dict("records"),
    "dict of lists": lambda: X.to_dict("list"),
    "dict of series": lambda: dict(X.items()),
    "csv by pandas": lambda: pd.read_csv(io.StringIO(CSV)),
    "csv by polars": lambda: pl.read_csv(io.StringIO(CSV)),
    "csv by arrow": lambda: pyarrow.csv.read_csv(io.BytesIO(CSV.encode())),
    "csv as strings": lambda: list(csv.DictReader(io.StringIO(CSV))),
    "csv with NA": lambda: list(csv.DictReader(io.StringIO(X.to_csv(index=False, na_rep="NA")))),
}


@pytest.fixture(scope="module")
def model():
    return TablePerceptron().fit(X, Y)


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_bits_in_training_and_in_prediction(model, form):
    table, expected = FORMS[form](), model.decision_function(X)
    assert_array_equal(model.decision_function(table), expected)
    assert_array_equal(TablePerceptron().fit(table, Y).decision_function(X), expected)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_backends_and_any_number_of_threads_give_the_same_bits(monkeypatch, n_classes):
    table, y = customers(200, n_classes=n_classes)
    expected = scores_of(table, y)
    monkeypatch.setattr("perceptron_ext._table.encoding.THREAD_WORK", 500)
    monkeypatch.setattr("perceptron_ext._table.encoding.BLOCK_WORK", 2000)
    monkeypatch.setattr("perceptron_ext._table.encoding.LEAST_BLOCK_ROWS", 1)
    for params in [{"backend": "numpy"}, {"n_jobs": 1}, {"n_jobs": 3}]:
        assert_array_equal(scores_of(table, y, classifier=Perceptron(**params)), expected)


def test_arrays_and_lists_of_rows_are_matched_by_position():
    numbers = X[["age", "spend"]]
    expected, row = scores_of(numbers, Y), namedtuple("Row", numbers.columns)
    for table in [numbers.to_numpy(), numbers.to_numpy().tolist(), np.ma.masked_invalid(numbers.to_numpy())]:
        assert_array_equal(TablePerceptron().fit(table, Y).decision_function(numbers), expected)
        assert_array_equal(TablePerceptron().fit(numbers, Y).decision_function(table), expected)
    for table in [numbers.to_records(index=False), [row(*cells) for cells in numbers.to_numpy()]]:
        assert list(TablePerceptron().fit(table, Y).roles_) == ["age", "spend"]


def test_texts_may_come_in_any_sequence():
    texts = X["review"].tolist()
    model = TablePerceptron().fit(X[["review"]], Y)
    for column in [texts, tuple(texts), np.array(texts), X["review"], pl.Series(texts), pa.array(texts)]:
        assert_array_equal(scores_of(column, Y), model.decision_function(texts))
        assert_array_equal(model.decision_function(column), model.decision_function(texts))


def test_python_values_read_as_their_spellings_do():
    days = [dt.date(2021, 1, 1) + dt.timedelta(3 * i) for i in range(40)]
    times = [dt.time(i % 24, i) for i in range(40)]
    for cells in [days, times, [Decimal(i) / 10 for i in range(40)], [1, "2", 3.0, None] * 10, [b"a", b"b"] * 20]:
        spelled = ["" if cell is None else cell.decode() if isinstance(cell, bytes) else str(cell) for cell in cells]
        expected = scores_of({"c": spelled}, Y[:40])
        assert_array_equal(scores_of({"c": cells}, Y[:40]), expected)
        if len(set(map(type, cells))) == 1:
            assert_array_equal(scores_of(pa.table({"c": cells}), Y[:40]), expected)


def test_durations_are_seconds():
    seconds = np.arange(40) * 90.0
    for cells in [pd.to_timedelta(seconds, "s"), pa.array(seconds.astype(int) * 1000, pa.duration("ms"))]:
        assert_array_equal(scores_of({"c": cells}, Y[:40]), scores_of({"c": seconds}, Y[:40]))


def test_intervals_from_cut_are_categories():
    model = TablePerceptron().fit({"band": pd.cut(X["age"], [0, 40, 100])}, Y)
    assert sorted(model.effects("band")[0].points) == ["(0, 40]", "(40, 100]"]


def test_columns_are_found_in_any_order_and_others_are_ignored(model):
    shuffled = X[X.columns[::-1]].drop(columns="CustomerId").assign(extra=[[1]] * len(X))
    assert_array_equal(model.decision_function(shuffled), model.decision_function(X))


def test_a_row_scores_alone_as_it_does_among_others(backend, model):
    alone = [model.decision_function([row])[0] for row in X[:30].to_dict("records")]
    assert_array_equal(alone, model.decision_function(X)[:30])


def test_a_column_of_gaps_may_have_any_type(model):
    gaps = dict.fromkeys(X.columns[1:], None)
    expected = model.decision_function(X.assign(**gaps))
    for gap in [np.nan, pd.NaT, "", "NA"]:
        assert_array_equal(model.decision_function(X.assign(**dict.fromkeys(gaps, gap))), expected)


def test_no_rows_give_no_predictions(model):
    assert model.predict(X[:0]).shape == model.predict([]).shape == model.predict(pa.table(X)[:0]).shape == (0,)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (X.drop(columns=["age", "plan"]), "lacks the columns 'age', 'plan'"),
        (pd.concat([X, X["age"]], axis=1), "2 columns named 'age'"),
        (X.to_numpy()[:, :3], "3 features.*expecting 7"),
        (X.assign(age=X["plan"]), "Column 'age', row 0.*is not a number"),
        (X.assign(age=X["joined"]), "Column 'age'.*holds dates"),
        (X.assign(plan=X["age"]), "Column 'plan'.*holds numbers"),
        (X.assign(member=X["age"]), "Column 'member'.*holds numbers"),
        (X.assign(review=X["age"]), "Column 'review'.*holds numbers"),
        (X.assign(joined=X["age"]), "Column 'joined'.*holds numbers"),
        (X.assign(joined="10:30"), "Column 'joined'.*holds times of day"),
        (X.assign(age=np.where(X.index == 5, np.inf, 1)), "Column 'age', row 5.*infinite"),
        (X.assign(plan=[[1]] * len(X)), "Column 'plan', row 0.*one value"),
        (pa.table(X.assign(plan=[[1]] * len(X))), "Column 'plan'.*list"),
        ("a text", "one string"),
        ({"age": 30}, r"\[row\]"),
        ({"age": [30], "plan": []}, "same length"),
        ([[1, 2], [1]], "same length"),
        (np.arange(7.0), "Reshape"),
        (sparse.eye(7, format="csr"), "sparse"),
    ],
)
def test_an_unusable_table_is_refused_with_the_cause(model, table, message):
    with pytest.raises(InputError, match=message):
        model.predict(table)


def test_the_callers_table_is_not_changed():
    table = X.copy(deep=True)
    TablePerceptron().fit(table, Y).explain(table)
    pd.testing.assert_frame_equal(table, X)


def test_texts_need_only_numpy_and_arrow_tables_no_pandas():
    script = """
import io, sys
from perceptron_ext import TablePerceptron
TablePerceptron().fit(["good one", "bad one"], [1, 0]).predict(["good"])
assert "pyarrow" not in sys.modules
import pyarrow.csv
options = pyarrow.csv.ReadOptions(use_threads=False)
X = pyarrow.csv.read_csv(io.BytesIO(sys.stdin.buffer.read()), options)
TablePerceptron().fit(X, [i % 2 for i in range(len(X))]).explain(X)
assert not {"pandas", "scipy", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], input=CSV.encode(), check=True)
