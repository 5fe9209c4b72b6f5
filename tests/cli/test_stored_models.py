"""Models pass between the shell, Python and earlier releases."""

import json

import numpy as np
import pytest
from test_commands import X, pd, results, y

from perceptron_ext import Perceptron, TablePerceptron, load
from perceptron_ext._loading import read


def mixed_frame():
    random, n = np.random.default_rng(0), 90
    return pd.DataFrame(
        {
            "CustomerId": random.permutation(n) + 500,
            "spend": np.where(random.random(n) < 0.1, np.nan, random.normal(size=n).round(3)),
            "plan": random.choice(["basic", "plus", None], n),
            "member": random.random(n) < 0.5,
            "joined": pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(500, size=n), "D"),
            "note": [" ".join(random.choice(["slow", "fine", "late", "kind", "dear", "new"], 6)) for _ in range(n)],
            "left": random.choice(["no", "yes"], n),
        }
    )


@pytest.mark.parametrize("save", ["to_csv", "to_parquet", "to_excel"])
def test_the_shell_and_python_train_the_same_model_and_use_each_others(run, put, backend, save):
    frame = mixed_frame()
    getattr(frame, save)("data.xlsx", index=False)  # the content decides the format, and pandas wants this name
    model = TablePerceptron().fit(frame.drop(columns="left"), frame["left"])
    model.save("python.npz")
    expected = model.decision_function(frame).tolist()
    run("train data.xlsx --model shell.npz")
    assert load("shell.npz").decision_function(frame).tolist() == expected
    assert [float(row.split(",")[1]) for row in results(run("predict python.npz data.xlsx --scores"))] == expected
    assert json.loads(run("evaluate python.npz data.xlsx --json").out)["accuracy"] == model.score(frame, frame["left"])


def test_a_model_of_a_list_of_texts_reads_a_file(run, put):
    TablePerceptron().fit(["great pot", "great lid", "pot broke", "lid broke"], list("aabb")).save("m.npz")
    assert results(run("predict m.npz", put("text\nso great\nit broke\n"))) == ["a", "b"]


def test_what_is_stored_has_the_documented_form(run, put):
    run("train --model m.npz --target y", put("x;y;c\n1,5;no;a\n5;yes;b\n"))
    stored = {"labels": ["no", "yes"], "target": "y", "target_position": 1, "first_index": None, "date_order": None}
    assert read("m.npz")[1] == {"command_line": stored | {"encoding": None, "separator": ";", "decimal": ","}}


@pytest.mark.parametrize("names", [True, False])
def test_a_model_from_python_works(run, put, iris, names):
    frame = pd.read_csv(iris)
    model = Perceptron().fit(frame.iloc[:, :4] if names else X, y)
    model.save("m.npz")
    (frame.iloc[:, ::-1] if names else frame).to_csv("new.csv")
    assert results(run("predict m.npz new.csv")) == [str(label) for label in model.predict(X)]
    assert json.loads(run("evaluate m.npz new.csv --json").out)["accuracy"] == np.mean(model.predict(X) == y)
    assert "line 2, column 2: the number is missing" in run("predict m.npz", put("1,2,3,5\n1,,3,4\n"), status=1).err


STORED = {
    "labels": ["no", "yes"],
    "target": "y",
    "first_index": None,
    "columns": [
        {"name": "x", "role": "number", "median": 2.0},
        {"name": "c", "role": "category", "categories": [1.0, "a"]},
        {"name": "y", "role": "target"},
    ],
}


def test_a_version_1_model_keeps_its_scores(run, put):
    model = Perceptron().fit([[1, 0, 1], [5, 1, 0], [2, 0, 1]], ["no", "yes", "no"])
    unnamed = [{"name": "", "role": "row number"}, {"name": "", "role": "empty"}]
    model._save("m.npz", {"table": STORED | {"columns": unnamed + STORED["columns"]}})
    expected = model.decision_function([[2, 1, 0], [7, 0, 1], [3, 0, 0]]).tolist()
    for new in ["C,x\n1.0,\nA,7\nb,3\n", "NA,1\n7,a\n3,b\n", "5,NA,1,no\n6,7,a,no\n7,3,b,yes\n"]:
        assert [float(row.split(",")[1]) for row in results(run("predict m.npz --scores", put(new)))] == expected


@pytest.mark.parametrize(
    "change",
    [
        {"labels": ["no"]},
        {"labels": [0, 1]},
        {"target": 3},
        {"first_index": 1},
        {"columns": None},
        {"columns": STORED["columns"][1:]},
        {"columns": [7]},
        {"columns": [{"name": "x", "role": "number", "median": "2"}] * 3},
        {"columns": [{"name": "x", "role": "category", "categories": [[], {}, None]}]},
        {"columns": [*STORED["columns"], {"name": "z", "role": "magic"}]},
    ],
)
def test_stored_columns_that_cannot_be_right_are_refused(run, put, change):
    Perceptron().fit(np.eye(3), [0, 1, 0])._save("m.npz", {"table": STORED | change})
    assert "m.npz is damaged" in run("predict m.npz", put("x,c\n1,a\n"), status=1).err
