"""Pickles from the time of format version 1, compressed and in base64. As users' files, they are never remade."""

import base64
import io
import json
import pickle
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

from perceptron_ext import InputError, NotFittedError, load

KEPT = json.loads((Path(__file__).parents[1] / "fixtures" / "v1-pickles.json").read_text(encoding="utf-8"))
MODELS = KEPT["models"]
FITTED = [(name, how) for name, kept in MODELS.items() if "scores" in kept for how in kept["pickles"]]


def pickled(name, how):
    return zlib.decompress(base64.b64decode("".join(MODELS[name]["pickles"][how])))


def unpickled(name, how="4"):
    if name == "attributes":  # it holds scikit-learn's record of metadata requests
        pytest.importorskip("sklearn")
    if how == "5" and np.__version__.startswith("1."):
        pytest.skip("NumPy 1 cannot read the arrays that NumPy 2 pickled with protocol 5")
    return (pytest.importorskip("joblib") if how == "joblib" else pickle).load(io.BytesIO(pickled(name, how)))


def rows_for(model):
    rows = np.zeros((4, model.n_features_in_))
    rows[:, KEPT["wide columns"] if model.n_features_in_ > 3 else slice(None)] = KEPT["rows"]
    return rows


@pytest.mark.parametrize(("name", "how"), FITTED)
def test_an_old_pickle_gives_its_stored_scores_and_can_be_stored_again(backend, tmp_path, name, how):
    kept, model = MODELS[name], unpickled(name, how)
    model.save(tmp_path / "model")
    for each in (model, pickle.loads(pickle.dumps(model)), load(tmp_path / "model")):
        assert type(each).__name__ == kept["estimator"] and each.errors_ == kept["errors"]
        assert getattr(each, "step", "fixed") == "fixed" and not hasattr(each, "predict_proba")
        assert each.decision_function(rows_for(model)).tolist() == kept["scores"]
        assert each.predict(rows_for(model)).tolist() == kept["predictions"]


@pytest.mark.parametrize("name", [name for name in MODELS if "scores after learning" in MODELS[name]])
def test_an_old_model_goes_on_learning_as_it_would_have(backend, name):
    model = unpickled(name, next(iter(MODELS[name]["pickles"])))
    rows = rows_for(model)
    model.partial_fit(rows, np.roll(model.predict(rows), 1))
    assert model.decision_function(rows).tolist() == MODELS[name]["scores after learning"]


def test_parameters_names_requests_and_the_users_attributes_are_kept():
    model = unpickled("attributes")
    assert (model.note, model.class_weight, model.feature_names_in_.tolist()) == ("kept", {"ant": 2}, ["a", "b", "c"])
    assert model.get_metadata_routing().fit.requests["sample_weight"] == "cost"


@pytest.mark.parametrize(("name", "params"), [("unfitted", {"eta0": 0.5}), ("unfitted kernel", {"degree": 2})])
def test_an_unfitted_estimator_keeps_its_parameters(name, params):
    model = unpickled(name)
    assert model.get_params().items() >= params.items()
    with pytest.raises(NotFittedError):
        model.predict([[1]])
    assert model.fit([[0], [1]], [0, 1]).predict([[0], [1]]).tolist() == [0, 1]


def test_classes_that_were_announced_before_any_row_still_hold():
    with pytest.raises(InputError, match="not among"):
        unpickled("classes ahead").partial_fit([[1, 2, 3]], [9])


@pytest.mark.parametrize("name", ["narrowed", "rbf"])
def test_an_old_pickle_opens_in_a_program_that_has_not_imported_the_package(name):
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer).errors_)"
    done = subprocess.run([sys.executable, "-c", program], input=pickled(name, "2"), capture_output=True, check=True)
    assert json.loads(done.stdout) == MODELS[name]["errors"]
