"""`predict_proba` is a softmax of the scores with one temperature. It agrees with `predict`, and changes no weight."""

import numpy as np
import pytest
from support import assert_same_model, noisy, quietly

from perceptron_ext import KernelPerceptron, NotFittedError, Perceptron, load

pytestmark = quietly
TRAINERS = {
    "fit": lambda X, y, **params: Perceptron(**params).fit(X, y),
    "stream": lambda X, y, **params: Perceptron(**params).partial_fit(X, y),
    "kernel": lambda X, y, **params: KernelPerceptron(**params).fit(X, y),
}


@pytest.mark.parametrize("train", TRAINERS)
@pytest.mark.parametrize(("d", "n_classes"), [(5, 2), (5, 4), (80, 3)])
def test_probabilities_are_the_softmax_of_the_scores_and_change_no_weight(backend, train, d, n_classes, tmp_path):
    X, y = noisy(120, d, n_classes)
    model = TRAINERS[train](X, y)
    scores = model.decision_function(X)
    odds = np.exp((np.column_stack([0 * scores, scores]) if n_classes == 2 else scores) / model.temperature_)
    np.testing.assert_allclose(model.predict_proba(X), odds / odds.sum(axis=1, keepdims=True), rtol=1e-12)
    np.testing.assert_allclose(np.exp(model.predict_log_proba(X)), model.predict_proba(X), rtol=1e-12)
    np.testing.assert_array_equal(TRAINERS[train](X, y, probability=False).decision_function(X), scores)
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").predict_proba(X), model.predict_proba(X))
    assert model.predict_proba(X[:0]).shape == model.predict_log_proba(X[:0]).shape == (0, n_classes)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_likeliest_class_is_the_predicted_one_however_close_or_far_the_scores(backend, n_classes):
    X, y = noisy(60, 2, n_classes)
    model = Perceptron(fit_intercept=False).fit(X, y)
    rows = np.concatenate([X * size for size in (0, 1e-300, 1e-17, 1, 1e6, 1e290)])
    probabilities = model.predict_proba(rows)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), model.predict(rows))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-15)
    assert np.isfinite(model.predict_log_proba(rows)).all() and probabilities.min() == 0


@pytest.mark.parametrize("train", ["fit", "stream"])
def test_the_probabilities_of_a_logistic_rule_are_recovered(train):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 4))
    truth = 1 / (1 + np.exp(-(X @ [2, -1, 0.5, 0])))
    model = TRAINERS[train](X, rng.random(20_000) < truth)
    assert np.abs(model.predict_proba(X)[:, 1] - truth).mean() < 0.03


def test_many_rows_get_the_same_probabilities_on_any_number_of_threads(backend):
    X, y = noisy(50_000, 2, 3)
    model = Perceptron(n_jobs=2).fit(X[:100], y[:100])
    np.testing.assert_array_equal(model.predict_proba(X)[::1000], model.predict_proba(X[::1000]))


@pytest.mark.parametrize("kind", [Perceptron, KernelPerceptron])
def test_the_methods_exist_only_with_probability_and_need_a_fit_with_it(kind):
    X, y = noisy()
    assert hasattr(kind(), "predict_proba") and hasattr(kind(), "predict_log_proba")
    model = kind(probability=False).fit(X, y)
    assert not any(hasattr(model, name) for name in ("predict_proba", "predict_log_proba", "temperature_"))
    for unready in (kind(), model.set_params(probability=True)):
        with pytest.raises(NotFittedError):
            unready.predict_proba(X)


def test_a_stream_can_switch_probabilities_on_and_off(backend):
    X, y = noisy(400)
    model, always = Perceptron(probability=False).partial_fit(X[:200], y[:200]), Perceptron().partial_fit(X, y)
    model.set_params(probability=True).partial_fit(X[200:], y[200:])
    assert_same_model(model, always)
    assert 0.5 < model.temperature_ / always.temperature_ < 2
    assert not hasattr(model.set_params(probability=False).partial_fit(X[:1], y[:1]), "temperature_")


def test_a_stream_that_has_met_one_class_is_sure_of_it(backend):
    model = Perceptron().partial_fit([[1.0], [2.0]], ["a", "a"])
    assert model.predict_proba([[-5.0]]).tolist() == [[1]] and model.predict_log_proba([[-5.0]]).tolist() == [[0]]
