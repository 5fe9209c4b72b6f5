"""Saved table models, the command line's models of version 1, and scikit-learn."""

import base64
import copy
import csv
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import check_estimator
from table_support import customers

from perceptron_ext import KernelPerceptron, Perceptron, TablePerceptron, load
from perceptron_ext._loading import read
from perceptron_ext._table.migration import from_version_1
from perceptron_ext.exceptions import ModelFileError

X, Y = customers(120, n_classes=3)
X["joined"] = X["joined"].dt.tz_localize("Asia/Tokyo")


@pytest.mark.parametrize("columns", [list(X.columns), ["review"], ["age"], ["plan"]], ids=" ".join)
def test_a_stored_model_predicts_explains_and_learns_on_as_the_first_does(backend, tmp_path, columns):
    model = TablePerceptron().fit(X[columns], Y)
    model.save(tmp_path / "model.npz")
    twins = [load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model)), copy.copy(model)]
    shares, chances = model.explain(X), model.partial_fit(X, Y).predict_proba(X)
    for twin in twins:
        assert twin.roles_ == model.roles_
        assert_array_equal(twin.explain(X), shares)
        assert_array_equal(twin.partial_fit(X, Y).predict_proba(X), chances)


def test_a_kernel_model_is_stored_too(tmp_path):
    model = TablePerceptron(KernelPerceptron(), {"age": "category"}, curves=False).fit(X, Y)
    model.save(tmp_path / "model.npz")
    assert_array_equal(load(tmp_path / "model.npz").decision_function(X), model.decision_function(X))


def change_array(name, change):
    return lambda metadata, arrays: arrays.update({name: change(arrays[name].copy())})


def change_column(position, **fields):
    return lambda metadata, arrays: metadata["columns"][position].update(fields)


@pytest.mark.parametrize(
    "damage",
    [
        change_array("parts", lambda parts: parts + np.array([1, 0, 0], np.int32)),
        change_array("parts", lambda parts: parts * np.array([1, 9, 1], np.int32)),
        change_array("heights", lambda heights: heights[1:]),
        change_array("knots", np.zeros_like),
        change_array("pairs_6", lambda pairs: pairs + 10**6),
        change_array("pairs_6", np.zeros_like),
        change_array("words_6", lambda words: np.where(words == 32, words, 97).astype(np.uint8)),
        change_array("words_6", lambda words: np.where(words == ord("w"), 255, words).astype(np.uint8)),
        change_array("idf_6", np.zeros_like),
        change_column(1, role="category"),
        change_column(1, name="plan"),
        change_column(3, values=["one"]),
        change_column(5, parts=["hour"]),
        lambda metadata, arrays: metadata.update(classifier=Perceptron().fit([[0], [1]], [0, 1])),
    ],
)
def test_a_damaged_model_is_refused(backend, damage):
    state = TablePerceptron().fit(X[:40], Y[:40]).__getstate__()
    damage(state["_model"]["metadata"], state["_model"]["arrays"])
    with pytest.raises(ModelFileError):
        TablePerceptron().__setstate__(state)


@pytest.fixture
def version_1(tmp_path):
    fixture = json.loads((Path(__file__).parents[1] / "fixtures" / "v1-command-line.json").read_text("utf-8"))
    (tmp_path / "old.npz").write_bytes(base64.b64decode("".join(fixture["file"])))
    classifier, extra = read(tmp_path / "old.npz")
    return classifier, extra["table"]["columns"], list(csv.DictReader(fixture["table"])), fixture["scores"]


def test_a_command_line_model_of_version_1_gives_its_old_scores(backend, tmp_path, version_1):
    classifier, columns, rows, scores = version_1
    from_version_1(classifier, columns).save(tmp_path / "new.npz")
    model = load(tmp_path / "new.npz")
    assert [role for role, _ in model.roles_.values()] == ["drop", "category", "number", "number"]
    assert_array_equal(model.decision_function(rows), scores)


def test_the_damaged_columns_of_version_1_are_refused(version_1):
    classifier, columns, _, _ = version_1
    for damaged in [None, [], columns[2:], [*columns, {"name": "x", "role": "odd"}], [*columns, 3]]:
        with pytest.raises(ModelFileError):
            from_version_1(classifier, damaged)


def test_searches_and_cross_validation_work():
    grid = {"curves": [True, False], "classifier__margin": [0.5, 2.0]}
    search = GridSearchCV(TablePerceptron(Perceptron()), grid, cv=2, scoring="neg_log_loss").fit(X, Y)
    assert len(set(search.cv_results_["mean_test_score"])) == 4 and search.best_estimator_.score(X, Y) > 0.7
    assert cross_val_score(TablePerceptron(), X["review"].tolist(), Y > 0, cv=2, scoring="roc_auc").min() > 0.5


@pytest.mark.filterwarnings("ignore")
def test_check_estimator_fails_only_where_a_weight_must_equal_repeated_rows():
    results = check_estimator(TablePerceptron(), on_fail=None)
    failed = {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}
    assert len(results) > 50 and set(failed) == {"check_sample_weight_equivalence_on_dense_data"}, failed
