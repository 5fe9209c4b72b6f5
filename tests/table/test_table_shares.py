"""Reading a model: shares, importances and effects."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from table_support import BLAME, PRAISE, customers, reviews

from perceptron_ext import InputError, KernelPerceptron, Perceptron, TablePerceptron

X, Y = customers(600)


@pytest.fixture(scope="module")
def model():
    return TablePerceptron().fit(X, Y)


@pytest.mark.filterwarnings("ignore::perceptron_ext.ConvergenceWarning")
@pytest.mark.parametrize("classifier", [None, Perceptron.classic(max_iter=3)], ids=["default", "classic"])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_shares_add_up_to_the_score(backend, classifier, n_classes):
    table, y = customers(100, n_classes=n_classes)
    model, new = TablePerceptron(classifier).fit(table, y), customers(50, seed=1)[0]
    shares = model.explain(new)
    assert shares.shape == ((50, 8) if n_classes == 2 else (50, 8, 4))
    assert_allclose(shares.sum(axis=1), model.decision_function(new), rtol=0, atol=1e-12 * np.abs(shares).max())


def test_the_backends_give_the_same_shares(model):
    other = TablePerceptron(Perceptron(backend="numpy")).fit(X, Y)
    assert_array_equal(other.explain(X), model.explain(X))
    assert_array_equal(other.feature_importances_, model.feature_importances_)


def test_a_cell_moves_only_its_own_columns_share(model):
    for place, column in enumerate(X.columns):
        moved = model.explain(X.assign(**{column: X[column].to_numpy()[::-1]})) != model.explain(X)
        assert np.flatnonzero(moved.any(axis=0)).tolist() == ([] if column == "CustomerId" else [place])


def test_shares_are_centred_and_importances_are_their_deviations(model):
    shares = model.explain(X)[:, :-1]
    deviations = shares.std(axis=0)
    assert (np.abs(shares.mean(axis=0)) <= 0.15 * deviations).all()
    assert_allclose(model.feature_importances_, deviations / deviations.sum(), atol=0.08)
    assert model.feature_importances_[0] == 0 and model.feature_importances_.sum() == pytest.approx(1)


def test_a_curve_is_straight_between_its_points(model):
    ((part, kind, points, shares, missing),) = model.effects("spend")
    assert (part, kind, points[0]) == ("", "curve", X["spend"].min())
    expected = np.where(X["spend"].isna(), missing, np.interp(X["spend"], points, shares))
    assert_allclose(model.explain(X)[:, 2], expected, atol=1e-5)


def test_bars_are_the_shares_of_the_categories_commonest_first(model):
    (effect,) = model.effects("plan")
    assert effect.kind == "bars" and effect.points.tolist() == X["plan"].value_counts().index.tolist()
    expected = X["plan"].map(dict(zip(effect.points, effect.shares, strict=True))).fillna(effect.missing)
    assert_allclose(model.explain(X)[:, 3], expected, atol=1e-6)


def test_the_strongest_terms_are_the_telling_words(backend):
    (effect,) = TablePerceptron().fit(reviews(Y), Y).effects(0, n_terms=4)
    assert set(effect.points[effect.shares > 0]) == set(PRAISE) and set(effect.points[effect.shares < 0]) == set(BLAME)


def test_what_has_no_effect_or_share(model):
    assert model.effects("CustomerId") == []
    with pytest.raises(InputError, match="no column 'agee'"):
        model.effects("agee")
    kernel = TablePerceptron(KernelPerceptron()).fit(X[:50], Y[:50])
    assert not hasattr(kernel, "feature_importances_")
    with pytest.raises(InputError, match="KernelPerceptron"):
        kernel.explain(X)


def test_importances_follow_further_training():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.random(6000), "b": rng.choice(["x", "y", "z"], 6000)})
    model = TablePerceptron().fit(table[:200], np.digitize(table["a"][:200], [0.3, 0.6]))
    assert model.feature_importances_[0] > 0.8
    assert model.partial_fit(table, np.searchsorted(["x", "y", "z"], table["b"])).feature_importances_[1] > 0.5
