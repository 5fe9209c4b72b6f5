"""A table with classifiers and weights other than the default."""

import numpy as np
import pytest

from perceptron_ext import InputError, KernelPerceptron, Perceptron, TablePerceptron, load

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


def test_a_model_that_took_another_models_roles_can_be_saved(backend, tmp_path):
    X = {"size": SIZE, "id": np.arange(200)}
    model = TablePerceptron(roles=TablePerceptron().fit(X, Y).roles_).fit(X, Y)
    model.save(tmp_path / "model.npz")
    again = load(tmp_path / "model.npz").fit(X, Y)
    assert again.decision_function(X).tolist() == model.decision_function(X).tolist()


def test_periods_are_dates_and_years_are_durations(backend):
    pd = pytest.importorskip("pandas")
    X = pd.DataFrame({"month": pd.period_range("2000-01", periods=200, freq="M")})
    model = TablePerceptron().fit(X, np.arange(200) > 99)
    assert model.roles_["month"].role == "date"
    assert model.predict(X.to_dict("records")).tolist() == model.predict(X).tolist()
    years = {"age": np.arange(200).astype("m8[Y]")}
    assert TablePerceptron().fit(years, np.arange(200) > 99).score(years, np.arange(200) > 99) > 0.95


def test_a_type_that_arrow_lacks_is_named():
    pl = pytest.importorskip("polars", minversion="1.20")
    with pytest.raises(InputError, match="type that Arrow lacks"):
        TablePerceptron().fit(pl.DataFrame({"count": range(200)}).cast(pl.Int128), Y)
