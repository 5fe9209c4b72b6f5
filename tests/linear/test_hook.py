"""An observer sees every update of a fit, in the primal and the dual form, and never changes the model."""

import numpy as np
import pytest
from support import LI_HANG, assert_same_model, noisy, quietly

from perceptron_ext import KernelPerceptron, Perceptron
from perceptron_ext._linear import hook

pytestmark = quietly


def noting(seen):
    return lambda update: seen.append((*update[:3], update.weights.ravel().tolist()))


def test_the_updates_of_li_hangs_example_in_both_forms(backend):
    primal, dual = [], []
    hook.train(hook.classic_plan(*LI_HANG, signs=True), noting(primal))
    KernelPerceptron.classic(kernel="linear")._fit(*LI_HANG, observer=noting(dual))
    places = [(1, 0, 1), (1, 2, 3), (2, 2, 6), (3, 2, 9), (4, 0, 10), (4, 2, 12), (5, 2, 15)]
    assert [update[:3] for update in primal] == [update[:3] for update in dual] == places
    assert (primal[1][3], primal[-1][3], dual[-1][3]) == ([2, 2, 0], [1, 1, -3], [2, 0, -5, -3])


@pytest.mark.parametrize("params", [{}, {"early_stopping": True}, {"multiclass": "ovr", "keep": "best"}], ids=str)
def test_an_observer_does_not_change_the_model(backend, params):
    X, y = noisy(80, 4, 3)
    linear, kernel, seen = Perceptron(max_iter=3, **params), KernelPerceptron(max_iter=3, **params), []
    watched = hook.train(linear._plan(X, y), noting([]))
    np.testing.assert_array_equal(watched.coefficients()[:-1].T, linear.fit(X, y).coef_)
    watched = KernelPerceptron(max_iter=3, **params)._fit(X, y, observer=noting(seen))
    assert_same_model(watched, kernel.fit(X, y), ("dual_coef_", "intercept_", "errors_"))
    _, row, _, first = seen[0]
    assert np.flatnonzero(np.reshape(first, (81, 3)).any(axis=1)).tolist() == [row, 80]
