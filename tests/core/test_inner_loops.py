"""Every compiled engine gives the fallback's bits in each inner loop, on awkward rows."""

import itertools

import numpy as np
import pytest
from support import engines, noisy, running_on

from perceptron_ext._core import backend_for
from perceptron_ext._core.types import Csr, Examples, Parameters, Rule, Scaling, Tracking

SHAPES = [(3, 2), (21, 2), (140, 2), (5, 3), (13, 11), (70, 5)]


def awkward(d, n_classes, n=150):
    """Columns of mixed density and units, with a few wild values."""
    rng = np.random.default_rng(d)
    X, y = noisy(n, d, n_classes, seed=d, density=rng.choice([0.03, 0.3, 0.8, 1.0], d))
    X = (X + (X != 0) * rng.choice([0, 3], d)) * 10.0 ** rng.integers(-1, 2, d)
    return np.where(rng.random(X.shape) < 0.01, 9999.0, X), y.astype(np.int32)


def sparse(X):
    starts = np.append(0, np.count_nonzero(X, axis=1).cumsum())
    return Csr(X[X != 0], np.nonzero(X)[1].astype(np.int32), starts.astype(np.int32), X.shape)


def scaling_of(X):
    centre = np.where(np.count_nonzero(X, axis=0) > len(X) / 2, np.median(X, axis=0), 0.0)
    return Scaling(centre, 1 / (1 + X.std(axis=0)), np.flatnonzero(centre).astype(np.int32))


def zero_parameters(d, n_classes):
    return Parameters(*np.zeros((2, d + 1, n_classes if n_classes > 2 else 1)))


def assert_engines_agree(work, X):
    expected = work(backend_for("numpy"), X)
    for engine in engines():
        for stored in (X, sparse(X)):
            with running_on(engine) as backend:
                np.testing.assert_equal(work(backend_for(backend), stored), expected, err_msg=engine)
    return expected


@pytest.mark.parametrize(("d", "n_classes"), SHAPES)
@pytest.mark.parametrize("joint", [True, False])
@pytest.mark.parametrize("kind", ["raw", "scaled", "ties"])
def test_capped_steps(d, n_classes, joint, kind):
    X, y = awkward(d, n_classes)
    X = np.sign(X) if kind == "ties" else X  # whole numbers put many steps exactly on a power of two

    def work(backend, stored):
        parameters, rule = zero_parameters(d, n_classes), Rule(1.0, 4.0, joint, cap_unit=1.0)
        learner = backend.Learner(parameters, scaling_of(X) if kind == "scaled" else None, rule)
        learner.mean_start = 3
        return learner.train_epochs(Examples(stored, y), 5, 0, 0, 3), parameters

    assert assert_engines_agree(work, X)[0][-1][1] > 0


def orthogonal_rows(d, n_classes):
    """Rows of length 1, and large weights whose products with them cancel, so that each score is rounding noise."""
    rng = np.random.default_rng(d)
    X, y = noisy(200, d, n_classes, seed=d)
    w = rng.normal(size=d) * 10.0 ** rng.integers(0, 6, d)
    X[:, -1] = -(X[:, :-1] @ w[:-1]) / w[-1]
    weights = np.outer(np.append(w, 0), rng.normal(size=n_classes if n_classes > 2 else 1))
    return X / np.linalg.norm(X, axis=1, keepdims=True), y.astype(np.int32), weights


@pytest.mark.parametrize(("d", "n_classes"), SHAPES)
@pytest.mark.parametrize("joint", [True, False])
@pytest.mark.parametrize("size", [0, 1])
def test_a_capped_step_within_rounding_of_a_power_of_two(d, n_classes, joint, size):
    """The room before the margin is half a full step, but for noise in the score or, with no weights, in the length."""
    X, y, weights = orthogonal_rows(d, n_classes)

    def work(backend, stored):
        parameters = Parameters(weights * size, np.zeros_like(weights))
        learner = backend.Learner(parameters, None, Rule(1e-60, 1.0, joint, cap_unit=1.0))
        return learner.train(Examples(stored, y), 1), parameters

    assert assert_engines_agree(work, X)[1].sums.any()


@pytest.mark.parametrize("d", [3, 21, 140])
def test_a_stream_whose_mean_scores_are_rounding_noise(d):
    """The last weights are surely right on every row, so the evidence of drift depends on the sign of the noise."""
    X, _, mean = orthogonal_rows(d, 2)
    last, step = mean.copy(), 2**52
    last[-1] = 10

    def work(backend, stored):
        tracking = Tracking(None, np.array([0, 0, 0, 1.0, 0, 0]), False, True, False)
        learner = backend.StreamLearner(Parameters(last.copy(), (last - mean) * step), None, Rule(1.0), tracking)
        return learner.learn(Examples(stored, np.ones(12, np.int32)), step), tracking.tracker

    outcomes = [assert_engines_agree(work, X[start : start + 12])[1] for start in range(0, 120, 12)]
    assert any(tracker[1] for tracker in outcomes)


@pytest.mark.parametrize("d", [1, 9, 70])
@pytest.mark.parametrize("n", [7, 40, 150])
def test_limits_statistics_and_lengths(d, n):
    X, _ = awkward(d, 2, n)

    def work(backend, stored):
        limits, statistics, lengths = np.zeros((2, d)), np.zeros((4, d)), np.empty(n)
        backend.column_limits(stored, np.arange(n, dtype=np.int32)[::-1].copy(), 4.0, limits)
        backend.add_statistics(stored, None, statistics, limits)
        backend.squared_lengths(stored, None, lengths)
        return limits, statistics, lengths

    np.testing.assert_array_equal(assert_engines_agree(work, X)[1][0], np.count_nonzero(X, axis=0))


@pytest.mark.parametrize(("d", "n_classes"), SHAPES)
@pytest.mark.parametrize("watching", [True, False])
def test_a_stream_whose_labels_change(d, n_classes, watching):
    X, y = awkward(d, n_classes, 400)
    X[100:300][X[100:300] == 9999] = 1
    y[200:] = (y[200:] + 1) % n_classes

    def work(backend, stored):
        parameters, scaling = zero_parameters(d, n_classes), scaling_of(X)
        tracking = Tracking(np.zeros((4, d)), np.array([0, 0, 0, 1.0, 0, 0]), watching, watching, True)
        tracking.statistics[:2, scaling.centred] = 1  # a column is centred only once it has been seen
        learner = backend.StreamLearner(parameters, scaling, Rule(1.0, 2.0, True, cap_unit=1.0), tracking)
        far = [-1]
        while (place := learner.add_statistics(stored, np.arange(far[-1] + 1, 400, dtype=np.int32))) >= 0:
            far.append(far[-1] + 1 + place)
        return learner.learn(Examples(stored, y), 900), far, parameters, scaling, tracking

    assert assert_engines_agree(work, X)[-1].tracker[3] != 1


@pytest.mark.parametrize("n_before", [3, 16, 64, 4000])
@pytest.mark.parametrize(("spread", "offset"), [(1, 0), (1e-162, 0), (1e-7, 1), (0, 1)])
def test_values_around_the_limit_at_which_a_stream_clips(n_before, spread, offset):
    """Equal values shrink the variance and pull the mean away, just before one that may then be too far."""
    normal = np.random.default_rng(n_before).normal(size=(n_before, 1))
    before, limit = offset + spread * normal, np.sqrt(max(64, n_before / 32)) * normal.std() * (spread or 0.25)
    statistics = np.zeros((4, 1))
    backend_for("numpy").add_statistics(before, None, statistics)

    def work(backend, stored):
        tracking = Tracking(statistics.copy(), np.zeros(6), True, False, False)
        learner = backend.StreamLearner(zero_parameters(1, 2), None, Rule(1.0), tracking)
        return learner.add_statistics(stored, None), tracking.statistics

    for share, pull in itertools.product(np.linspace(0.3, 1.1, 17), [0, -0.1]):
        X = before.mean() + limit * np.append(np.full(15, pull), share)[:, None]
        assert assert_engines_agree(work, X)[1][0] == n_before + 16


@pytest.mark.parametrize("n_scores", [1, 3, 40])
def test_probabilities(n_scores):
    rng = np.random.default_rng(n_scores)
    scores = rng.normal(size=(700, n_scores)) * 10.0 ** rng.choice([-30, 0, 0, 0, 4], (700, 1))
    labels, weights = rng.integers(max(2, n_scores), size=700).astype(np.int32), rng.random(700)

    def work(backend, _):
        out = np.empty((700, max(2, n_scores)))
        backend.softmax(scores, 0.7, out)
        return out, backend.fit_temperature(scores, labels, None), backend.fit_temperature(scores, labels, weights)

    out = assert_engines_agree(work, scores)[0]
    np.testing.assert_array_equal(out.argmax(axis=1), scores[:, 0] > 0 if n_scores == 1 else scores.argmax(axis=1))


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (np.array([[0.0, 2, 0]]), 1),
        (np.array([[3, 0, 1]], np.uint8), 0),
        (np.arange(6, dtype=np.float32).reshape(1, 6)[:, ::2], 1),
        ((np.array([1.0, 5.0]), np.array([0, 1])), 1),
        ((np.array([]), np.array([], np.int32)), 0),
        ((np.array([1.0, 5.0]), np.array([1, 0])), -1),
        ((np.array([1.0]), np.array([3])), -1),
        ((np.array([1.0]), np.array([-1])), -1),
        ((np.array([1.0, 2.0]), np.array([1])), -1),
        (np.array([[np.nan, 2, 0]]), -1),
        (np.zeros((2, 3)), -1),
        (np.zeros((1, 4)), -1),
        (np.zeros(3), -1),
        (np.zeros((1, 3), np.int64), -1),
        ([[0.0, 2, 0]], -1),
    ],
    ids=str,
)
def test_the_entry_for_one_row_takes_only_what_it_can_read_safely(row, expected):
    scorer = backend_for("cython").Scorer(np.array([[-1.0], [1], [0], [-0.5]]), None, np.arange(2, dtype=np.int64))
    assert scorer.classify_row(row, 0.0) == expected


@pytest.mark.parametrize("d", [40, 2**20, 2**26])
@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_rows_of_every_length_are_sorted_stably(d, index_type):
    rng = np.random.default_rng(d)
    lengths = rng.permutation([*range(140), *rng.integers(140, 600, 150), 4096, 4097, 5000])
    starts = np.append(0, lengths.cumsum()).astype(index_type)
    columns = rng.integers(d, size=starts[-1]).astype(index_type)
    columns[starts[1:] - 1] = d - 1
    X = Csr(np.arange(len(columns), dtype=np.float64), columns, starts, (len(lengths), d))
    expected = np.lexsort((columns, np.repeat(np.arange(len(lengths)), lengths)))
    for engine in engines():
        with running_on(engine) as backend:
            new_values, new_columns = np.empty_like(X.values), np.empty_like(columns)
            backend_for(backend).sort_rows(X, new_values, new_columns)
        np.testing.assert_array_equal(new_values, expected, err_msg=engine)
        np.testing.assert_array_equal(new_columns, columns[expected], err_msg=engine)


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_the_columns_in_use_are_ranked_and_counted(backend, index_type):
    columns = np.array([127, 0, 64, 63, 127, 5, 64, 127], index_type)
    ranks, (used, counts) = np.empty_like(columns), np.zeros((2, 8), np.int32)
    assert backend_for(backend).compact_columns(columns, 128, ranks, used, counts) == 5
    assert (used[:5].tolist(), counts[:5].tolist()) == ([0, 5, 63, 64, 127], [1, 1, 1, 2, 3])
    assert used[ranks].tolist() == columns.tolist()
