"""An estimator pickles and copies as its public class and a state of plain values and arrays."""

import copy
import enum
import io
import pickle
import threading

import numpy as np
import pytest
from support import assert_same_model, noisy, quietly

from perceptron_ext import KernelPerceptron, NotFittedError, Perceptron, textbook
from perceptron_ext.exceptions import ModelFileError

pytestmark = quietly
X, Y = noisy(60, 4)
Y = 2 * Y - 1
MODELS = {
    "fit": lambda: Perceptron(max_iter=2).fit(X, Y),
    "stream": lambda: Perceptron(penalty="l1").partial_fit(X, Y),
    "kernel": lambda: KernelPerceptron(max_iter=2).fit(X, Y),
    "rosenblatt": lambda: textbook.RosenblattPerceptron(num_iter=2).fit(X, Y),
    "gradient": lambda: textbook.GradientPerceptron(max_iter=2).fit(X, Y),
    "pocket": lambda: textbook.PocketPerceptron(20).fit(X, Y),
    "voted": lambda: textbook.VotedPerceptron(max_iter=2).fit(X, Y),
}
every_model = pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
Colour = enum.IntEnum("Colour", "RED BLUE", module=__name__)


class Noted(Perceptron):
    """A subclass with its own signature."""

    def __init__(self, note="none"):
        super().__init__(max_iter=2)
        self.note = note


class Locked(Perceptron):
    """A subclass that pickles itself the way that Python's manual shows."""

    def __getstate__(self):
        return {name: value for name, value in self.__dict__.items() if name != "lock"}


def repickled(model):
    return pickle.loads(pickle.dumps(model))


def assert_same_scores(model, other):
    assert type(other) is type(model) and other.get_params(deep=False).keys() == model.get_params(deep=False).keys()
    np.testing.assert_array_equal(other.decision_function(X), model.decision_function(X))
    np.testing.assert_array_equal(other.predict(X), model.predict(X), strict=True)


def public_name(model):
    module = "perceptron_ext.textbook" if hasattr(textbook, type(model).__name__) else "perceptron_ext"
    return f"{module}.{type(model).__name__}"


@every_model
@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_pickle_names_only_the_public_class(backend, make, protocol):
    model, named = make(), set()
    model.predict(X)

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    assert_same_scores(model, Recorder(io.BytesIO(pickle.dumps(model, protocol))).load())
    assert {name for name in named if "perceptron_ext" in name} == {public_name(model)}


@every_model
def test_skops_meets_only_the_public_class(make):
    skops, model = pytest.importorskip("skops.io"), make()
    data = skops.dumps(model)
    assert skops.get_untrusted_types(data=data) == [public_name(model)]
    assert_same_scores(model, skops.loads(data, trusted=[public_name(model)]))


def test_a_pipeline_on_a_frame_with_text_labels_goes_through_skops():
    skops, pd = pytest.importorskip("skops.io"), pytest.importorskip("pandas")
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    frame, y = pd.DataFrame(X, columns=list("abcd")), pd.Series(np.where(Y > 0, "yes", "no"))
    model = make_pipeline(StandardScaler().set_output(transform="pandas"), Perceptron()).fit(frame, y)
    loaded = skops.loads(skops.dumps(model), trusted=["perceptron_ext.Perceptron"])
    np.testing.assert_array_equal(loaded.predict(frame), model.predict(frame), strict=True)
    assert loaded[-1].feature_names_in_.tolist() == list("abcd")


@every_model
@pytest.mark.parametrize("mode", ["r", "r+"])
def test_joblib_maps_a_model_and_learning_leaves_the_file_alone(backend, tmp_path, make, mode):
    joblib, model, path = pytest.importorskip("joblib"), make(), tmp_path / "model"
    joblib.dump(model, path)
    before, mapped = path.read_bytes(), joblib.load(path, mmap_mode=mode)
    assert_same_scores(model, mapped)
    if hasattr(model, "partial_fit"):
        assert_same_model(model.partial_fit(X[:3], -Y[:3]), mapped.partial_fit(X[:3], -Y[:3]))
    assert path.read_bytes() == before


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, repickled])
@pytest.mark.parametrize("name", ["fit", "stream"])
def test_a_copy_and_its_original_never_change_each_other(backend, duplicate, name):
    for changed in (0, 1):
        model, expected = MODELS[name](), MODELS[name]()
        both = model, duplicate(model)
        both[changed].coef_[0, 0] += 1
        both[changed].classes_[1] = 5
        assert_same_scores(expected, both[1 - changed])

        model = MODELS[name]()
        both = model, duplicate(model)
        for row in range(5):
            both[changed].partial_fit(X[row : row + 1], -Y[row : row + 1])
        assert both[changed].n_updates_ > expected.n_updates_
        assert_same_model(expected.partial_fit(X, Y), both[1 - changed].partial_fit(X, Y))


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, repickled])
def test_subclasses_any_labels_and_the_users_attributes_are_kept(duplicate):
    model = Noted("mine").fit(X, np.array(list(Colour), object)[(Y > 0) * 1])
    model.history = {"owner": model}
    twin = duplicate(model)
    assert_same_scores(model, twin)
    assert (twin.note, twin.max_iter, twin.classes_[0]) == ("mine", 2, Colour.RED) and type(twin.classes_[0]) is Colour
    assert twin.history["owner"] is (model if duplicate is copy.copy else twin)
    with pytest.raises(NotFittedError):
        duplicate(Noted()).predict(X)


def test_a_subclass_may_pickle_its_own_attributes():
    model = Locked().partial_fit(X, Y)
    model.lock = threading.Lock()
    assert_same_scores(model, repickled(model))


def test_metadata_requests_are_kept():
    with pytest.importorskip("sklearn").config_context(enable_metadata_routing=True):
        model = Perceptron().set_fit_request(sample_weight="cost")
    assert repickled(model).get_metadata_routing().fit.requests["sample_weight"] == "cost"


def test_whatever_the_user_has_written_into_a_model_comes_back():
    model = MODELS["fit"]()
    model.coef_[0, 1], model.classes_[:] = np.nan, [9, 8]
    assert_same_model(repickled(model), model, ("coef_", "classes_"))


@pytest.mark.parametrize("width", [40, 2**15])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_model_of_unit_rows_goes_on_alike(backend, width, method):
    """Such rows share one scale, and `fit` keeps only the columns in use of wide ones."""
    rows, y = noisy(100, 40, 3, density=0.3)
    rows = pytest.importorskip("scipy.sparse").csr_array(rows / np.linalg.norm(rows, axis=1, keepdims=True))
    rows.resize(100, width)
    model = getattr(Perceptron(max_iter=2), method)(rows, y)
    twin = repickled(model)
    np.testing.assert_array_equal(*(each.partial_fit(rows, y[::-1]).predict_proba(rows) for each in (model, twin)))


def test_a_wide_model_with_few_weights_makes_a_small_pickle():
    wide = np.zeros((6, 2**16))
    wide[:, [0, 7, 9]] = X[:6, :3]
    model = Perceptron(max_iter=2).fit(wide, [0, 1, 2] * 2)
    assert len(pickle.dumps(model)) < 5000
    assert_same_model(repickled(model).partial_fit(wide, [2, 1, 0] * 2), model.partial_fit(wide, [2, 1, 0] * 2))


def test_a_state_from_a_later_release_or_of_the_wrong_shape_is_refused():
    state = MODELS["fit"]().__getstate__()
    with pytest.raises(ModelFileError, match="newer format version 99"):
        Perceptron().__setstate__(state | {"_format_version": 99})
    state["_model"]["arrays"]["coefficients"] = np.ones((2, 1))
    with pytest.raises(ModelFileError, match=r"'coefficients' is float64 of shape \(2, 1\)"):
        Perceptron().__setstate__(state)
