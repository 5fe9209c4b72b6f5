"""`is_separable` on data whose answer is known, with each certificate checked again here."""

import itertools
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import GATE_INPUTS, XOR, noisy, separable

from perceptron_ext import InputError
from perceptron_ext.datasets import load_iris
from perceptron_ext.textbook import is_separable

sparse = pytest.importorskip("scipy.sparse")


def certified(X, y):
    """The answer, once its certificate has held up."""
    answer = is_separable(X, y)
    X, y = np.asarray(X.toarray() if sparse.issparse(X) else X, np.float64), np.asarray(y)
    if answer:
        exact = np.vectorize(Fraction, otypes=[object])
        scores = exact(X) @ exact(answer.weights) + Fraction(answer.bias)
        assert np.where(y == answer.classes[0], scores < 0, scores > 0).all()
        return True
    assert answer.shares.min() > 0 and len(answer.rows) <= X.shape[1] + 2
    for label in answer.classes:
        own = y[answer.rows] == label
        assert answer.shares[own].sum() == pytest.approx(1, abs=1e-12)
        distance = np.abs(answer.shares[own] @ X[answer.rows[own]] - answer.point)
        assert (distance <= 1e-12 * np.abs(X[answer.rows]).max(axis=0)).all()
    return False


def test_of_the_16_gates_only_xor_and_its_opposite_are_not_separable(backend):
    failing = [y for y in itertools.product([0, 1], repeat=4) if not certified(GATE_INPUTS, y)]
    assert failing == [(0, 1, 1, 0), (1, 0, 0, 1)]


def test_xors_diagonals_cross_in_the_middle():
    answer = is_separable(*XOR)
    assert (answer.separable, answer.rows.tolist()) == (False, [0, 1, 2, 3])
    assert [*answer.point, *answer.shares] == pytest.approx([0.5] * 6)
    assert "Not separable: the point (0.5, 0.5)" in repr(answer)


@pytest.mark.parametrize(("left_out", "expected"), [("virginica", True), ("versicolor", True), ("setosa", False)])
def test_the_pairs_of_iris(left_out, expected):
    X, y = load_iris()
    assert certified(X[y != left_out], y[y != left_out]) == expected


def test_sonar_is_separable(shared_data):
    cells = np.loadtxt(shared_data / "sonar.csv", str, delimiter=",")
    assert cells.shape == (208, 61) and certified(cells[:, :-1].astype(np.float64), cells[:, -1])


@settings(max_examples=200)
@given(
    seed=st.integers(0, 2**32 - 1),
    n=st.integers(4, 60),
    d=st.integers(1, 8),
    reach=st.sampled_from([2, 30, 10**6]),
    expected=st.booleans(),
    form=st.sampled_from([np.asarray, sparse.csr_array]),
)
def test_sets_whose_answer_is_known_by_construction(seed, n, d, reach, expected, form):
    """Whole numbers are labelled by a plane. The mean of four rows of one class, given to the other, spoils it."""
    rng = np.random.default_rng(seed)
    X = rng.integers(-reach, reach + 1, (n, d), np.int64).astype(np.float64)
    scores = X @ rng.integers(-5, 6, d, np.int64)
    y = scores > np.median(scores)
    if not expected:
        X, y = np.vstack([X, X[rng.choice(np.flatnonzero(~y), 4)].mean(axis=0)]), np.append(y, True)
    X = (X + rng.choice([0, 10**6], d)) * 2.0 ** rng.integers(-40, 40, d, np.int64)
    assert certified(form(X), y) == expected


def test_rows_beyond_the_first_sample_count():
    X, y, _ = separable(5000, 3, 1e-4)
    assert certified(X, y)
    X[1] = X[y == y[0]].mean(axis=0)
    assert not certified(X, y)


@pytest.mark.parametrize("gap", [1e-7, 1e-10, 1e-13])
def test_a_slanted_gap_below_the_solvers_tolerance_is_found(gap):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4))
    X[:60, 0] = np.sign(X[:60, 0]) * gap
    assert certified(X @ np.linalg.qr(rng.normal(size=(4, 4)))[0], X[:, 0] > 0)


@pytest.mark.parametrize(
    ("column", "y", "expected"),
    [
        ([0, 1, 1e20], [0, 1, 1], True),
        ([0, 1, 2, 1e20], [0, 1, 0, 1], False),
        ([1e15, 1e15 + 1], [0, 1], True),
        ([-1e308, 1e308], [0, 1], True),
        ([0, 1e-300], [0, 1], True),
        ([0, 0], [0, 1], False),
        ([7], ["only"], True),
    ],
)
def test_units_offsets_and_outliers_do_not_matter(column, y, expected):
    assert certified(np.array(column)[:, None], y) == expected


@pytest.mark.parametrize("seed", range(5))
def test_overlap_is_found_among_columns_that_are_computed_from_each_other(seed):
    X, y = noisy(300, 4, noise=0.3, seed=seed)
    assert not certified(np.column_stack([X, X[:, 0] + 273.15, X @ np.random.default_rng(0).normal(size=(4, 9))]), y)


@pytest.mark.parametrize("X", [[[0, 0], [1, 1 + 2**-52], [2, 2]], [[0.1, 0.3], [0.2, 0.6], [0.3, 0.9]]])
def test_a_row_within_rounding_of_a_segment_leaves_the_answer_open(X):
    answer = is_separable(X, [0, 1, 0])
    assert answer.separable is None and "Rounding leaves the answer open" in repr(answer)
    with pytest.raises(InputError, match="Rounding leaves the answer open"):
        bool(answer)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (*load_iris(), "y has 3.*y == 'setosa'"),
        ([[0, 1], [1, np.nan]], [0, 1], "NaN at row 1, column 1"),
        (sparse.csr_array([[0, np.inf], [1, 0]]), [0, 1], "infinity at row 0, column 1"),
        (np.zeros((0, 2)), [], "no rows"),
        (GATE_INPUTS, [0, 1], "4 rows"),
    ],
)
def test_bad_input_is_named(X, y, message):
    with pytest.raises(InputError, match=message):
        is_separable(X, y)


def test_without_scipy_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[textbook\]"'):
        is_separable(*XOR)
