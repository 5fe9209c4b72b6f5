"""TablePerceptron holds one estimator as a parameter and another as a fitted part."""

import copy
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from support import noisy, quietly

import perceptron_ext
from perceptron_ext import InputError, KernelPerceptron, Perceptron, TablePerceptron, load, textbook

pytest.importorskip("pyarrow")
pytestmark = quietly
X, Y = noisy(80, 2, 3)
ROWS = [
    {
        "size": size if i % 9 else None,
        "colour": ("red", "green", "blue")[label],
        "day": f"2024-{i % 12 + 1:02}-{i % 28 + 1:02}",
        "note": f"the {'tall' if other > 0 else 'short'} one came with box {i}",
    }
    for i, ((size, other), label) in enumerate(zip(X.tolist(), Y, strict=True))
]
CLASSIFIERS = pytest.mark.parametrize("classifier", [None, Perceptron(eta0=0.5), KernelPerceptron(max_iter=2)], ids=str)


def fitted(classifier=None):
    return TablePerceptron(classifier, roles={"note": "text"}).fit(ROWS, Y)


def through_a_file(model, folder):
    model.save(folder / "model")
    return load(folder / "model")


def through_skops(model, folder):
    skops = pytest.importorskip("skops.io")
    data, inner = skops.dumps(model), type(model.classifier_).__name__
    public = sorted(["perceptron_ext.TablePerceptron", f"perceptron_ext.{inner}"])
    assert skops.get_untrusted_types(data=data) == public
    return skops.loads(data, trusted=public)


def through_a_memory_map(model, folder):
    joblib = pytest.importorskip("joblib")
    joblib.dump(model, folder / "model")
    return joblib.load(folder / "model", mmap_mode="r")


def through_pickle(model, folder):
    data = pickle.dumps(model)
    assert b"perceptron_ext._" not in data
    return pickle.loads(data)


@CLASSIFIERS
@pytest.mark.parametrize("store", [through_a_file, through_skops, through_a_memory_map, through_pickle])
def test_both_come_back_whole(backend, tmp_path, classifier, store):
    model = fitted(classifier)
    loaded = store(model, tmp_path)
    assert (repr(loaded), loaded.roles_) == (repr(model), model.roles_)
    np.testing.assert_array_equal(loaded.predict_proba(ROWS), model.predict_proba(ROWS))
    if hasattr(model, "partial_fit"):
        np.testing.assert_array_equal(*(m.partial_fit(ROWS, Y[::-1]).decision_function(ROWS) for m in (model, loaded)))


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_has_its_own_fitted_classifier(backend, duplicate):
    model = fitted().partial_fit(ROWS, Y)
    twin, before = duplicate(model), model.decision_function(ROWS)
    assert not np.array_equal(model.partial_fit(ROWS[:5], (Y[:5] + 1) % 3).decision_function(ROWS), before)
    np.testing.assert_array_equal(twin.decision_function(ROWS), before)


def test_a_subclass_inside_is_not_saved(tmp_path):
    class Mine(Perceptron):
        pass

    with pytest.raises(InputError, match="Mine is another class"):
        fitted(Mine()).save(tmp_path / "model")


def test_the_specification_names_every_array_and_field(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "model-file.md").read_text(encoding="utf-8")
    variants = [kind(3).fit(X, Y) for kind in (textbook.PocketPerceptron, textbook.VotedPerceptron)]
    for model in (fitted(Perceptron(penalty="l1")), fitted(KernelPerceptron(max_iter=1)), *variants):
        model.save(tmp_path / "model")
        with np.load(tmp_path / "model") as file:
            metadata = json.loads(file["metadata"].tobytes())
            arrays = {re.sub(r"\d+$", "J", name.split("/")[-1].removesuffix(".positions")) for name in file}
        names = arrays.union(metadata, metadata.get("classifier", ()), *metadata.get("columns", ()))
        assert {name for name in names if f"`{name}`" not in page} == set()


def test_parameters_reach_into_the_classifier():
    model = TablePerceptron(Perceptron()).set_params(classifier__eta0=0.5, curves=False)
    assert model.get_params()["classifier__eta0"] == model.classifier.eta0 == 0.5
    assert set(model.get_params(deep=False)) == {"classifier", "roles", "curves"}
    assert repr(model) == "TablePerceptron(classifier=Perceptron(eta0=0.5), curves=False)"
    assert model.set_params(classifier__degree=2, classifier=KernelPerceptron()).classifier.degree == 2


@pytest.mark.parametrize(
    ("classifier", "message"), [(None, r"classifier=Perceptron\(\)"), (Perceptron(), "'eta' for Perceptron")]
)
def test_a_wrong_nested_name_changes_nothing(classifier, message):
    model = TablePerceptron(classifier)
    with pytest.raises(InputError, match=message):
        model.set_params(curves=False, classifier__eta=2)
    assert model.curves


def test_a_search_tunes_the_classifier_and_a_notebook_draws_it():
    search = pytest.importorskip("sklearn.model_selection").GridSearchCV
    found = search(TablePerceptron(Perceptron()), {"classifier__max_iter": [7, 9]}, cv=2).fit(ROWS, Y)
    assert found.best_estimator_.classifier_.max_iter == found.best_params_["classifier__max_iter"]
    assert "classifier: Perceptron" in found.best_estimator_._repr_html_()


def test_the_package_lists_what_it_imports_on_first_use():
    assert "TablePerceptron" in dir(perceptron_ext) and not hasattr(perceptron_ext, "TablePerceptrons")
