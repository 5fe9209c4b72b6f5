"""A class whose rows all have the weight zero stays in `classes_`, and is never predicted."""

import numpy as np
import pytest
from support import noisy, quietly

from perceptron_ext import KernelPerceptron, Perceptron, load

pytestmark = quietly
X, Y = noisy(150, 4, 5)
FAR = np.random.default_rng(1).normal(size=(300, 4)) * 10.0 ** np.arange(-2, 4).repeat(50)[:, None]
MAKERS = {
    "default": Perceptron,
    "classic": lambda: Perceptron.classic(max_iter=3),
    "l1": lambda: Perceptron(penalty="l1", early_stopping=True),
    "kernel": KernelPerceptron,
}


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("present", [[1, 3], [0, 2, 4], [1, 2, 3, 4]], ids=str)
def test_the_model_predicts_as_if_the_rows_were_dropped(backend, make, present):
    kept = np.isin(Y, present)
    model, dropped = MAKERS[make]().fit(X, Y, sample_weight=kept), MAKERS[make]().fit(X[kept], Y[kept])
    assert model.classes_.tolist() == [0, 1, 2, 3, 4] and model.decision_function(FAR).shape == (300, 5)
    np.testing.assert_array_equal(model.predict(FAR), dropped.predict(FAR))
    if model.probability:
        np.testing.assert_allclose(model.predict_proba(FAR)[:, present], dropped.predict_proba(FAR), atol=1e-12)


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize(("n_classes", "lone"), [(2, 0), (2, 1), (5, 3)])
def test_a_single_class_with_weight_is_always_predicted(backend, make, n_classes, lone, tmp_path):
    y = Y % n_classes
    MAKERS[make]().fit(X, y, sample_weight=y == lone).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert len(model.classes_) == n_classes and (model.predict(FAR) == lone).all() and model.converged_
    assert not model.probability or model.predict_proba(FAR)[:, lone].min() > 1 - 1e-12


@pytest.mark.parametrize("present", [[0], [0, 1], [0, 1, 2]], ids=str)
def test_an_absent_class_can_be_learned_later_and_a_warm_start_keeps_it(backend, present):
    rows, y = noisy(3000, 4, 4, noise=0)
    model = Perceptron(warm_start=True).fit(rows, y, sample_weight=np.isin(y, present))
    assert model.fit(rows, y, sample_weight=np.isin(y, present)).coef_.shape == (4, 4)
    assert model.set_params(keep="last").partial_fit(rows, y).score(rows, y) > 0.85


@pytest.mark.parametrize("n_classes", [2, 3])
def test_bagging_with_a_rare_class(backend, n_classes):
    ensemble = pytest.importorskip("sklearn.ensemble")
    y = np.where(np.arange(150) < 2, 9, (X[:, 0] > 0) * (n_classes - 2))
    for seed in range(5):
        bag = ensemble.BaggingClassifier(Perceptron(max_iter=5), 5, random_state=seed).fit(X, y)
        assert bag.decision_function(X).shape[0] == 150 and bag.score(X, y) > 0.9
