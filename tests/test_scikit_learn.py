"""The estimators work inside scikit-learn, without inheriting from it."""

import pickle
import sys
import warnings

import numpy as np
import pytest
from support import XOR, assert_same_model, noisy, quietly

import perceptron_ext
from perceptron_ext import InputError, KernelPerceptron, Perceptron
from perceptron_ext.datasets import load_iris
from perceptron_ext.textbook import GradientPerceptron, RosenblattPerceptron

sklearn = pytest.importorskip("sklearn")
from sklearn import base, calibration, ensemble, exceptions, feature_selection, model_selection, multiclass  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.preprocessing import StandardScaler  # noqa: E402
from sklearn.utils import estimator_checks, estimator_html_repr  # noqa: E402

pytestmark = quietly
X, Y = noisy(150, 4, 3)
WEIGHTS = np.arange(150) % 4


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("make", [Perceptron, Perceptron.classic], ids=["default", "classic"])
def test_check_estimator_fails_only_where_a_weight_must_equal_repeated_rows(backend, make):
    model = make() if backend == "cython" else make(max_iter=12)
    results = estimator_checks.check_estimator(model, on_fail=None)
    failed = {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}
    assert len(results) > 50
    assert set(failed) == {f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")}, failed
    assert all("repeated" in str(error) for error in failed.values())


def test_clone_keeps_the_parameters_and_pickle_the_model(backend):
    model = Perceptron.classic(max_iter=3, class_weight={0: 2}).fit(X, Y)
    model.predict(X)
    assert_same_model(pickle.loads(pickle.dumps(model)), model)
    twin = base.clone(model)
    assert base.is_classifier(twin) and twin.get_params() == model.get_params() and not hasattr(twin, "coef_")


def test_a_pipeline(backend):
    pipeline = make_pipeline(StandardScaler(), Perceptron()).fit(X, Y, perceptron__sample_weight=WEIGHTS)
    scaled = StandardScaler().fit_transform(X)
    by_hand = Perceptron().fit(scaled, Y, sample_weight=WEIGHTS)
    np.testing.assert_array_equal(pipeline.decision_function(X), by_hand.decision_function(scaled))
    assert "Perceptron" in estimator_html_repr(pipeline) and "Perceptron()" in repr(pipeline)


@pytest.mark.parametrize("model", [Perceptron(), RosenblattPerceptron(num_iter=3), GradientPerceptron(0.5, 3)], ids=str)
def test_cross_validation_is_stratified_and_scores_as_by_hand(backend, model):
    y = np.where(Y == 0, 1, -1)
    splits = model_selection.StratifiedKFold(3).split(X, y)
    expected = [np.mean(base.clone(model).fit(X[a], y[a]).predict(X[b]) == y[b]) for a, b in splits]
    assert model_selection.cross_val_score(model, X, y, cv=3).tolist() == expected
    assert model_selection.cross_val_score(model, X, y, cv=3, scoring="roc_auc").min() > 0.5


def test_a_grid_search_gives_the_same_in_processes():
    grid = {"margin": [0.0, 1.0], "backend": ["cython", "numpy"]}
    one, two = (model_selection.GridSearchCV(Perceptron(max_iter=3), grid, cv=2, n_jobs=n).fit(X, Y) for n in (1, 2))
    np.testing.assert_array_equal(one.cv_results_["mean_test_score"], two.cv_results_["mean_test_score"])
    assert one.best_score_ > 0.7
    assert_same_model(one.best_estimator_, two.best_estimator_)


@pytest.mark.parametrize("y", [Y == 0, Y], ids=["two classes", "three"])
def test_calibration_gives_probabilities(backend, y):
    model = calibration.CalibratedClassifierCV(Perceptron(), cv=3).fit(X, y, sample_weight=1 + WEIGHTS)
    probabilities = model.predict_proba(X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities[np.arange(150), y.astype(int)].mean() > 0.15 + 1 / probabilities.shape[1]


def test_boosting_learns_what_one_line_cannot(backend):
    y = np.abs(X[:, 0]) > 0.7
    boosted = ensemble.AdaBoostClassifier(Perceptron(margin=0.0, keep="best"), n_estimators=10, random_state=0)
    assert boosted.fit(X[:, :1], y).score(X[:, :1], y) > Perceptron().fit(X[:, :1], y).score(X[:, :1], y) + 0.1


@pytest.mark.parametrize(
    "wrap",
    [
        ensemble.AdaBoostClassifier,
        lambda model: ensemble.BaggingClassifier(model, 3, random_state=0),
        lambda model: ensemble.StackingClassifier([("first", model)], cv=2),
        multiclass.OneVsOneClassifier,
        multiclass.OneVsRestClassifier,
        feature_selection.RFE,
    ],
)
def test_other_meta_estimators_take_the_default(wrap):
    assert wrap(Perceptron()).fit(*load_iris()).score(*load_iris()) > 0.88


def test_metadata_is_routed_on_request(backend):
    with pytest.raises(InputError, match="enable_metadata_routing"):
        Perceptron().set_fit_request(sample_weight=True)
    train, test = np.arange(100), np.arange(100, 150)
    with sklearn.config_context(enable_metadata_routing=True):
        model = Perceptron().set_fit_request(sample_weight="cost").set_score_request(sample_weight=False)
        result = model_selection.cross_validate(
            model, X, Y, cv=[(train, test)], params={"cost": WEIGHTS}, return_estimator=True
        )
        with pytest.raises(exceptions.UnsetMetadataPassedError):
            make_pipeline(Perceptron()).fit(X, Y, sample_weight=WEIGHTS)
        for other, name in ((model, "weights"), (GradientPerceptron(), "sample_weight")):
            with pytest.raises(InputError, match=f"takes no metadata '{name}'"):
                other.set_fit_request(**{name: True})
        streaming = multiclass.OneVsRestClassifier(Perceptron().set_partial_fit_request(sample_weight=True))
        first = streaming.partial_fit(X, Y, [0, 1, 2], sample_weight=WEIGHTS).estimators_[0]
    assert_same_model(result["estimator"][0], Perceptron().fit(X[train], Y[train], sample_weight=WEIGHTS[train]))
    assert_same_model(first, Perceptron().partial_fit(X, Y == 0, [0, 1], WEIGHTS))


def test_an_unchanged_request_stays_as_it_was():
    unchanged = sklearn.utils.metadata_routing.UNCHANGED
    with sklearn.config_context(enable_metadata_routing=True):
        model = Perceptron().set_fit_request(sample_weight="cost", coef_init=unchanged)
        requests = model.set_fit_request(sample_weight=unchanged).get_metadata_routing().fit.requests
    assert (requests["sample_weight"], requests["coef_init"]) == ("cost", None)


@pytest.mark.parametrize("model", [Perceptron(eta0=0.5), KernelPerceptron(), GradientPerceptron()], ids=str)
def test_a_notebook_gets_scikit_learns_diagram_or_else_plain_text(monkeypatch, model):
    model = base.clone(model)
    assert repr(model) in model._repr_html_() and "Not fitted" in model._repr_html_()
    assert "Not fitted" not in model.fit(X, np.where(Y, 1, -1))._repr_html_()
    with sklearn.config_context(display="text"):
        assert model._repr_html_() is None
    monkeypatch.setitem(sys.modules, "sklearn", None)
    assert model._repr_html_() is None


def test_scikit_learns_classes_catch_our_error_and_warning(backend):
    with pytest.raises(exceptions.NotFittedError) as caught:
        Perceptron().predict(X)
    copy = pickle.loads(pickle.dumps(caught.value))  # as from a worker process
    assert isinstance(copy, exceptions.NotFittedError) and isinstance(copy, perceptron_ext.NotFittedError)
    with warnings.catch_warnings(action="error"):
        with pytest.raises(exceptions.ConvergenceWarning):
            Perceptron.classic(max_iter=2).fit(*XOR)
        warnings.simplefilter("ignore", exceptions.ConvergenceWarning)
        Perceptron.classic(max_iter=2).fit(*XOR)
