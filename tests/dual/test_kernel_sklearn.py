"""KernelPerceptron among scikit-learn's tools."""

import numpy as np
import pytest
from support import quietly

from perceptron_ext import KernelPerceptron

pytest.importorskip("sklearn")
from sklearn.datasets import make_moons
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

pytestmark = quietly
#: A weight scales a row's updates, which is not the same as visiting it twice.
REPEATS = {f"check_sample_weight_equivalence_on_{kind}_data": "a weight is no repeat" for kind in ("dense", "sparse")}


@pytest.mark.filterwarnings("ignore:.*does not inherit from", "ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "model",
    [
        KernelPerceptron(),
        KernelPerceptron.classic(max_iter=20),
        KernelPerceptron("poly"),
        KernelPerceptron("precomputed"),
        KernelPerceptron(backend="numpy"),
    ],
    ids=repr,
)
def test_check_estimator(model):
    not_square = {"check_decision_proba_consistency": "it passes rows where kernel values must stand"}
    expected = REPEATS | not_square if model.kernel == "precomputed" else REPEATS
    results = check_estimator(model, expected_failed_checks=expected, on_fail=None)
    assert len(results) > 40
    assert [(result["check_name"], result["exception"]) for result in results if result["status"] == "failed"] == []


def test_cross_validation_cuts_a_precomputed_kernel_both_ways(backend):
    X, y = make_moons(150, noise=0.15, random_state=0)
    theirs = cross_val_score(KernelPerceptron("precomputed"), rbf_kernel(X, gamma=2), y)
    np.testing.assert_array_equal(theirs, cross_val_score(KernelPerceptron(gamma=2, scale=False), X, y))
    assert theirs.mean() > 0.9


def test_grid_search_finds_the_curved_boundary():
    search = GridSearchCV(KernelPerceptron(), {"kernel": ["linear", "rbf"], "gamma": ["scale", 4]})
    assert search.fit(*make_moons(150, noise=0.15, random_state=0)).best_params_["kernel"] == "rbf"
