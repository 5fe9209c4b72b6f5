"""A column that float64 cannot learn from is refused by name, and one that it can is learned."""

import pickle

import numpy as np
import pytest
from support import noisy, quietly

from perceptron_ext import InputError, KernelPerceptron, Perceptron

pytestmark = quietly
X = noisy(300, 3)[0]
Y = X[:, 1] > 0
TRAINERS = {
    "fit": lambda rows: Perceptron().fit(rows, Y),
    "fixed step": lambda rows: Perceptron(step="fixed").fit(rows, Y),
    "stream": lambda rows: Perceptron().partial_fit(rows, Y),
    "kernel": lambda rows: KernelPerceptron().fit(rows, Y),
}


def with_column(values):
    return np.column_stack([X[:, 0], values, X[:, 2]])


@pytest.mark.parametrize("train", TRAINERS)
@pytest.mark.parametrize(
    ("unit", "offset", "advice"),
    [(1e-150, 0, "Multiply"), (1e-300, 0, "Multiply"), (1, 1e15, "Subtract"), (1, -1e14, "Subtract")],
)
def test_a_column_too_small_or_too_far_from_zero_is_refused(backend, train, unit, offset, advice):
    with pytest.raises(InputError, match=f"column 1, counting from 0, .*{advice}"):
        TRAINERS[train](with_column(X[:, 1] * unit + offset))


@pytest.mark.parametrize("train", TRAINERS)
@pytest.mark.parametrize(("unit", "offset"), [(1e-130, 0), (1e130, 0), (1, 1e12), (1e9, 1.7e18)])
def test_a_column_just_within_the_limits_is_learned(backend, train, unit, offset):
    rows = with_column(X[:, 1] * unit + offset)
    assert TRAINERS[train](rows).score(rows, Y) > 0.93


@pytest.mark.parametrize("constant", [np.full(300, 1e18), np.where(Y, 0.1 + 0.2, 0.3), np.zeros(300)])
def test_a_constant_or_mere_rounding_noise_is_left_unused(backend, constant):
    assert Perceptron().fit(np.column_stack([X, constant]), Y).coef_[0, 3] == 0


def test_the_error_gives_the_name_and_the_number_in_the_callers_matrix(backend):
    pd, sparse = pytest.importorskip("pandas"), pytest.importorskip("scipy.sparse")
    rows = with_column(X[:, 1] + 1e15)
    with pytest.raises(InputError, match=r"column 1 \('when'\)"):
        Perceptron().fit(pd.DataFrame(rows, columns=["a", "when", "b"]), Y)
    wide = sparse.csr_array((rows.ravel(), np.tile([5, 20_001, 30_000], 300), np.arange(301) * 3), (300, 2**15))
    with pytest.raises(InputError, match="column 20001,"):
        Perceptron().fit(wide, Y)


def test_the_refused_batch_of_a_stream_changes_nothing(backend):
    rows = with_column(X[:, 1] * 1e-150)
    model, untouched = (Perceptron().partial_fit(rows[:63], Y[:63]) for _ in range(2))
    with pytest.raises(InputError, match="column 1"):
        model.partial_fit(rows[63:64], Y[63:64])
    assert pickle.dumps(model) == pickle.dumps(untouched)
