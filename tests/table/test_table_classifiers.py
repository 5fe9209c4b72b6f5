"""A table with classifiers and weights other than the default."""

import numpy as np
import pytest

from perceptron_ext import KernelPerceptron, Perceptron, TablePerceptron

pytest.importorskip("pyarrow")

RANDOM = np.random.RandomState(0)
SIZE = RANDOM.randn(200)
Y = SIZE > 0


@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear"])
def test_a_kernel_learns_texts_that_share_most_of_their_words(backend, kernel):
    texts = [f"{'good' if good else 'bad'} thing number {i} here" for i, good in enumerate(Y)]
    model = TablePerceptron(KernelPerceptron(kernel)).fit(texts[:100], Y[:100])
    assert model.score(texts[100:], Y[100:]) == 1


@pytest.mark.parametrize("classifier", [Perceptron.classic(), Perceptron(scale=False)], ids=["classic", "unscaled"])
def test_a_date_does_not_drown_unscaled_numbers(backend, classifier):
    X = {"size": SIZE + np.sign(SIZE), "day": np.datetime64("2021-01-01") + np.arange(200)}
    assert TablePerceptron(classifier, curves=False).fit(X, Y).score(X, Y) == 1


@pytest.mark.parametrize("unweighted", [["a"], ["a", "b"]])
def test_a_class_without_weight_stays_and_is_never_predicted(backend, unweighted):
    y = np.array(["a", "b", "c"])[np.digitize(SIZE, [-0.5, 0.5])]
    for X in ({"size": SIZE}, {"size": SIZE, "note": [f"{label} is note {i}" for i, label in enumerate(y)]}):
        model = TablePerceptron().fit(X, y, sample_weight=~np.isin(y, unweighted))
        assert model.classes_.tolist() == ["a", "b", "c"]
        assert set(model.predict(X)) == {"a", "b", "c"} - set(unweighted)


def test_a_heading_is_found_with_spaces_around_it(backend):
    model = TablePerceptron().fit({"size": SIZE, "other": SIZE[::-1]}, Y)
    assert model.score({" other": SIZE[::-1], " size ": SIZE}, Y) > 0.95
