"""A stream's work on each row, in NumPy: running column statistics, a watch for drift, and the temperature."""

import numpy as np

from ..arithmetic import exp, running_total
from ..rows import non_zeros, with_centred
from ..types import (
    FAR,
    SMALLEST_SCALE,
    Array,
    Examples,
    Floats,
    Indices,
    Matrix,
    Parameters,
    Rule,
    Scaling,
    Tracking,
    evidence_needed,
)
from .perceptron import predict, score
from .probabilities import gaps_to_best
from .training import Learner


class StreamLearner:
    def __init__(self, parameters: Parameters, scaling: Scaling | None, rule: Rule, tracking: Tracking) -> None:
        self.learner, self.tracking = Learner(parameters, scaling, rule), tracking

    @np.errstate(all="ignore")
    def add_statistics(self, X: Matrix, rows: Indices | None) -> int:
        statistics, scaling = self.tracking.statistics, self.learner.scaling
        assert statistics is not None
        count, first, total, squares = statistics
        for visit, i in enumerate(range(X.shape[0]) if rows is None else rows.tolist()):
            columns, values = non_zeros(X, i)
            counts = count[columns]
            if (new := counts == 0).any():
                first[columns[new]] = values[new]
                if scaling:
                    usable = new & (np.abs(values) >= SMALLEST_SCALE)
                    scaling.factor[columns[usable]] = 1 / np.abs(values[usable])
            offsets = values - first[columns]
            if self.tracking.resist:
                is_finite = np.isfinite(offsets * offsets)
                offsets = np.where(is_finite & (counts > 2), _clipped(statistics[:, columns], offsets), offsets)
                if (third := is_finite & (counts == 2)).any():
                    offsets[third] = _restart_from_median(statistics, columns[third], values[third])
            count[columns] += 1
            total[columns] += offsets
            squares[columns] += offsets * offsets
            if scaling and _has_far_value(scaling, columns, values, zeros_count=not self.tracking.resist):
                return visit
        return -1

    @np.errstate(all="ignore")
    def learn(self, examples: Examples, step: int) -> tuple[int, int]:
        learner, (_, tracker, _, drift, calibrate) = self.learner, self.tracking
        learner.mean_start = int(tracker[0])
        if not (drift or calibrate):
            return learner.train(examples, step)
        X, labels, sample_weight, rows = examples
        weights, sums, _ = learner.parameters
        learner.mistakes, learner.updates, needed = 0, 0, evidence_needed(weights.size)
        for now, i in enumerate(range(len(labels)) if rows is None else rows.tolist(), step):
            columns, x = non_zeros(X, i)
            label, weight = labels.item(i), 1.0 if sample_weight is None else sample_weight.item(i)
            last = mean = score(weights, x, columns)
            calibrating = calibrate and (now < 1024 or now % 128 < 16)  # one row in eight is enough later on
            if sums is not None and (drift or calibrating):
                per_step = 1 / max(1, now - learner.mean_start)
                mean = [own - owed * per_step for own, owed in zip(last, score(sums, x, columns), strict=True)]
            if calibrating:
                tracker[3:] = _newton_step(tracker.item(3), tracker.item(4), mean, label, weight)
            if drift and sums is not None and _weigh_evidence(tracker[1:3], last, mean, label) >= needed:
                learner.mean_start = _shorten_mean(sums, now, learner.mean_start)
                tracker[[0, 1, 2, 4]] = learner.mean_start, 0, 0, 0
            learner.learn(x, columns, last, label, weight, now)
        return learner.mistakes, learner.updates


def _has_far_value(scaling: Scaling, columns: Array, values: Floats, zeros_count: bool) -> bool:
    if zeros_count and len(columns) < len(scaling.centre) and len(scaling.centred):
        columns, values = with_centred(scaling, columns, values)
    return bool((np.abs((values - scaling.centre[columns]) * scaling.factor[columns]) > FAR).any())


def _clipped(statistics: Floats, offsets: Floats) -> Floats:
    """A value counts as no further from the mean than 8 deviations, or more once many values leave room for it."""
    count, first, total, squares = statistics
    shift = total / count
    mean, variance, gaps = first + shift, squares / count - shift * shift, offsets - shift
    limit = np.where(variance > 0, variance, mean * mean / 16) * np.maximum(64, count / 32)
    return np.where(gaps * gaps > limit, shift + np.copysign(np.sqrt(limit), gaps), offsets)


def _restart_from_median(statistics: Floats, columns: Array, third: Floats) -> Floats:
    """Restate the first three values, without one that lies far from the other two. Returns the last one's offset."""
    first = statistics[1, columns]
    low, median, high = np.sort([first, first + statistics[2, columns], third], axis=0, kind="stable")
    down, up = low - median, high - median
    down, up = np.where(-down > 16 * up, 0.0, down), np.where(up > -16 * down, 0.0, up)
    statistics[1:, columns] = median, down, down * down
    return up


def _weigh_evidence(evidence: Floats, last: list[float], mean: list[float], label: int) -> float:
    """Add to the evidence that newer weights are right more often than the mean: a cumulative sum for each of two.

    The last weights notice a reversal. A point near the mean, on the way to them, notices a small shift under noise.
    Returns the larger sum.
    """
    near = [old + 0.25 * (new - old) for old, new in zip(mean, last, strict=True)]
    for place, scores in enumerate((last, near)):
        gain = (predict(scores) == label) - (predict(mean) == label)
        evidence[place] = max(0, evidence.item(place) + (2 if gain > 0 else 3) * gain)
    return max(evidence.tolist())


def _shorten_mean(sums: Floats, step: int, mean_start: int) -> int:
    """Let the mean so far count as only a few steps, and return its new start. A false alarm then costs little."""
    age = step - mean_start
    kept = min(age // 4, 16 * sums.size)
    sums *= kept / max(1, age)
    return step - kept


def _newton_step(temperature: float, curvature: float, scores: list[float], label: int, weight: float) -> list[float]:
    """The temperature and the running curvature after one step on a row's log loss. Both forget old rows slowly."""
    gaps = np.maximum(gaps_to_best(np.array([scores]))[0] / temperature, -16.0)
    odds = np.where(gaps > -16, exp(gaps), 0.0)
    total, expected, square, all_gaps = running_total(np.stack([odds, odds * gaps, odds * gaps * gaps, gaps], axis=1))
    expected, square = expected / total, square / total
    slope = ((1 - 2**-12) * max(gaps[label], -8.0) + 2**-12 * (all_gaps / len(gaps))) - expected
    curvature = curvature * (1 - 2**-8) + weight * max(square - expected * expected, 0.0)
    change = min(max(weight * slope / (curvature + weight * 2**-10), -0.125), 0.125)
    return [min(max(temperature * (1 - change), 1e-300), 1e300), curvature]
