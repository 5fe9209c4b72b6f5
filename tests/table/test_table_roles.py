"""What each column becomes, and how its cells are read."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from table_support import customers, role_of, scores_of

from perceptron_ext import InputError, TablePerceptron

SHUFFLED = np.random.default_rng(0).permutation(1000)[:30]


@pytest.mark.parametrize("name", ["id", "ID", "CustomerId", "pet_id", "userid", "index", "Unnamed: 0", "", "编号"])
def test_different_whole_numbers_under_such_a_heading_are_an_identifier(name):
    for cells in [SHUFFLED, SHUFFLED * 1.0, [str(n) for n in SHUFFLED], [10**20 + int(n) for n in SHUFFLED]]:
        assert role_of(cells, name) == ("drop", "an identifier")


@pytest.mark.parametrize("name", ["hours", "year", "age", "paid", "humid", "price index", "Lipid", "no of rooms"])
def test_a_column_that_counts_up_is_otherwise_a_number(name):
    assert role_of(range(30), name) == ("number", "numbers")


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("store_id", [3, 7, 9] * 10, "category"),
        ("zip", [2139, 60601] * 15, "category"),
        ("index", np.linspace(0, 1, 30), "number"),
        ("c", ["02139", "60601", "94110"] * 10, "category"),
        ("c", [f"{n:06}" for n in SHUFFLED], "drop"),
        ("c", [f"user{n}" for n in SHUFFLED], "drop"),
        ("c", ["2", "3", "4", "5more"] * 8, "category"),
        ("c", [f"PC{i % 29}" if i % 3 == 0 else str(i % 40) for i in range(180)], "category"),
        ("c", pd.Categorical([1, 2, 3] * 10), "category"),
        ("c", [True, False, None] * 10, "category"),
        ("c", ["New York", "Los Angeles", "San José"] * 10, "category"),
        ("c", [f"a note on row {i}" for i in range(30)], "text"),
        ("c", [f"the same few notes, number {i % 30}" for i in range(300)], "text"),
        ("c", [f"送餐很快{chr(0x4E00 + i)}" for i in range(30)], "text"),
        ("c", ["$1,200.50", "-", "3", " 12% "] * 8, "number"),
        ("c", [5.0] * 30, "number"),
        ("c", [np.nan] * 30, "drop"),
        ("c", [None, "", "NA", " ? "] * 8, "drop"),
        ("c", ["2024-01-05", "2024-03-15 10:30", None] * 10, "date"),
        ("c", ["01:10", "24:00"] * 15, "date"),
        ("c", pd.period_range("2020", periods=30, freq="M"), "date"),
        ("c", list(np.arange(30).astype("m8[D]")), "number"),
        ("c", np.arange(30) * 5e-324, "number"),
        ("c", [f"{i} Main Street" for i in range(30)], "text"),
        ("c", ["25:10", "47:05"] * 15, "category"),
    ],
)
def test_the_role_that_is_inferred(name, cells, role):
    assert role_of(cells, name).role == role


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*range(30), "3o"], "Column 'c', row 30.*'3o' is not a number.*roles={'c': 'category'}"),
        ([*range(8), "unknown", "unknown"], "row 8.*'unknown' is not a number"),
        (["950", "1,200"], "row 1.*decimals or thousands"),
        ([f"{3 * i} mm" for i in range(30)], "row 0.*'0 mm'.*unit"),
        ([1.0, -np.inf], "row 1.*infinite"),
        (["2021-02-27", "2021-02-28", "2021-03-01", "2021-02-30"], "row 3.*not a date"),
        (["1/1/2021", "3/4/2021"], "row 1.*day or the month first"),
    ],
)
def test_a_doubtful_cell_is_named(cells, message):
    with pytest.raises(InputError, match=message):
        role_of(cells)


def test_a_faulty_row_keeps_its_number_when_others_have_no_weight():
    with pytest.raises(InputError, match="row 4"):
        TablePerceptron().fit({"c": ["?!", 1, 2, 3, "x"]}, [0, 1, 0, 1, 0], sample_weight=[0, 1, 1, 1, 1])


def test_roles_override_what_is_inferred():
    X, y = customers(100)
    roles = {"CustomerId": "number", "age": "category", "plan": "text", "review": "drop", "member": "number"}
    model = TablePerceptron(roles=roles).fit(X.assign(review=[[1]] * 100), y)
    assert {key: model.roles_[key] for key in roles} == {key: (role, "as asked") for key, role in roles.items()}
    assert_array_equal(scores_of(X, y, roles=model.roles_), model.decision_function(X))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"roles": {"agee": "drop"}}, "'agee', which X does not have"),
        ({"roles": {"age": "numeric"}}, "must be one of"),
        ({"roles": ["age"]}, "must be a dict"),
        ({"roles": {"age": "drop"}}, "No column is left.*'id': an identifier"),
        ({"curves": "yes"}, "curves must be"),
        ({"classifier": "svm"}, "classifier must be"),
    ],
)
def test_bad_parameters_are_named(params, message):
    with pytest.raises(InputError, match=message):
        TablePerceptron(**params).fit({"id": [1, 2], "age": [3, 4]}, [0, 1])


def test_two_columns_with_one_name_are_refused():
    with pytest.raises(InputError, match="2 columns named 'a'"):
        TablePerceptron().fit(pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]), [0, 1])


def test_spelled_numbers_are_the_numbers_and_the_decimal_mark_is_remembered():
    y = [0, 1, 0, 1]
    model = TablePerceptron().fit({"c": ["1,5", "1.200,25", "12%", "€ 30"]}, y)
    plain = TablePerceptron().fit({"c": [1.5, 1200.25, 0.12, 30]}, y)
    assert_array_equal(model.decision_function({"c": ["1,100", "1.100"]}), plain.decision_function({"c": [1.1, 1100]}))


def test_spellings_of_a_word_are_one_category_but_codes_stay_apart():
    cells = ["red", "red", " Red", "RED", "red.", "A", "a", "bit", "bIt", "BIT", "bit", None, "NA"]
    model = TablePerceptron().fit({"c": cells}, np.arange(13) % 2)
    (effect,) = model.effects("c")
    assert effect.points.tolist() == ["red", "bit", "A", "a", "bIt"]
    by_value = dict(zip(effect.points, effect.shares, strict=True)) | {"": effect.missing}
    expected = [by_value[value] for value in ["red"] * 5 + ["A", "a", "bit", "bIt", "bit", "bit", "", ""]]
    assert model.explain({"c": cells})[:, 0] == pytest.approx(expected, abs=1e-6)


def test_a_code_is_found_with_or_without_its_leading_zeros():
    spelled, whole, y = {"zip": ["02139", "60601"] * 6}, {"zip": [2139, 60601] * 6}, [1, 0] * 6
    for trained_on in (spelled, whole):
        model = TablePerceptron().fit(trained_on, y)
        for table in (spelled, whole, {"zip": [2139.0, 60601.0] * 6}):
            assert_array_equal(model.decision_function(table), scores_of(spelled, y))


def test_an_unseen_category_counts_as_nothing_and_missing_is_a_value(backend):
    model = TablePerceptron().fit({"c": ["a", "b", None] * 10}, [0, 0, 1] * 10)
    assert model.predict({"c": ["a", None]}).tolist() == [0, 1]
    assert_array_equal(model.decision_function({"c": ["z"]}), model.classifier_.intercept_)
    assert model._unseen({"c": ["A", "NA", "z"]}) == {"c": "z"}


def test_only_the_commonest_categories_are_kept(monkeypatch):
    monkeypatch.setattr("perceptron_ext._table.categories.MAX_CATEGORIES", 3)
    monkeypatch.setattr("perceptron_ext._table.categories._MANY_CELLS", 3)
    cells = np.repeat(list("uvwxyz"), [2, 7, 3, 6, 4, 5])
    assert TablePerceptron().fit({"c": cells}, np.arange(27) % 2).effects("c")[0].points.tolist() == ["v", "x", "z"]
