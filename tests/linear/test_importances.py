"""`feature_importances_` ranks the columns by their effect on the scores, whatever their units."""

import numpy as np
import pytest
from support import noisy, quietly

from perceptron_ext import Perceptron

pytestmark = quietly


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_importances_are_weights_times_deviations_and_no_unit_changes_them(backend, method, n_classes):
    X, y = noisy(400, 5, n_classes, density=np.array([1, 1, 0.3, 0.05, 0]))
    model, in_other_units = (getattr(Perceptron(), method)(X * u, y) for u in (1, 2.0 ** np.array([20, -20, 5, 0, 1])))
    expected = np.linalg.norm(model.coef_, axis=0) * X.std(axis=0)
    np.testing.assert_allclose(model.feature_importances_, expected / expected.sum())
    np.testing.assert_array_equal(in_other_units.feature_importances_, model.feature_importances_)


def test_selectors_keep_an_income_and_drop_small_noise(backend):
    selection = pytest.importorskip("sklearn.feature_selection")
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 6)) * [0.01, 0.01, 20_000, 0.01, 1, 0.01]
    y = X[:, 2] / 20_000 + X[:, 4] > 0
    by = {"importance_getter": "feature_importances_"}
    for selector in (
        selection.RFE(Perceptron(), n_features_to_select=2, **by),
        selection.SelectFromModel(Perceptron(), **by),
    ):
        assert selector.fit(X, y).get_support(indices=True).tolist() == [2, 4]


def test_there_are_none_without_the_columns_statistics():
    with pytest.raises(AttributeError, match="scale=True"):
        Perceptron.classic(max_iter=1).fit(*noisy()).feature_importances_  # noqa: B018
    assert not hasattr(Perceptron(), "feature_importances_")
