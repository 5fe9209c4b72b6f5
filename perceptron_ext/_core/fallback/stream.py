"""A stream's work on each row beside the plain rule, in NumPy: a watch for drift, rare classes, and the temperature."""

import math

import numpy as np

from ..arithmetic import exp, running_total
from ..rows import non_zeros
from ..types import Examples, Floats, Indices, Matrix, Parameters, Rule, Scaling, Tracking, evidence_needed
from .balance import ClassBalance
from .perceptron import predict, score
from .probabilities import gaps_to_best
from .running_statistics import add_rows
from .training import Learner

#: In this many first steps, the temperature learns from every row.
EARLY_STEPS = 1024


class StreamLearner:
    def __init__(self, parameters: Parameters, scaling: Scaling | None, rule: Rule, tracking: Tracking) -> None:
        self.learner, self.tracking = Learner(parameters, scaling, rule), tracking
        self.balance = None if tracking.balance is None else ClassBalance(tracking.balance, parameters.sums, rule)

    def add_statistics(self, X: Matrix, rows: Indices | None) -> int:
        assert self.tracking.statistics is not None
        return add_rows(self.tracking.statistics, self.learner.scaling, self.tracking.resist, X, rows)

    @np.errstate(all="ignore")
    def learn(self, examples: Examples, step: int) -> tuple[int, int]:
        learner, balance, (_, tracker, _, drift, calibrate, _) = self.learner, self.balance, self.tracking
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
            if balance:
                balance.look_at(label, weight)
            own_is_rare, any_is_rare = (balance.own_is_rare, balance.any_is_rare) if balance else (False, False)
            share, age = _share_in_calibration(now, own_is_rare), max(1, now - learner.mean_start)
            if sums is not None and (drift or share):
                mean = [own - owed * (1 / age) for own, owed in zip(last, score(sums, x, columns), strict=True)]
            if calibrate and share:
                counted = share / 32 if self._has_wild_score(mean) else share
                _learn_temperature(tracker[3:5], mean, label, weight, counted, any_is_rare and now >= EARLY_STEPS)
            if balance and any_is_rare and learner.rule.cap_unit:
                balance.shift_after_mistake(mean, label, weight, age)
                if len(mean) > 1 and share:
                    balance.shift_to_true_odds(mean, label, weight, share, age)
            factor = balance.count(last, label, weight, now) if balance else 1.0
            if drift and _weigh_evidence(tracker, last, mean, label, weight) >= needed:
                self._shorten_mean(now)
                if self._has_large_weight():
                    self._halve_weights()
                    last = [0.5 * own for own in last]
            learner.learn(x, columns, last, label, weight * factor, now)
        return learner.mistakes, learner.updates

    def _has_wild_score(self, mean: list[float]) -> bool:
        """Whether the row seems to hold a typo. It then counts a little for the temperature, in case all rows do."""
        rule = self.learner.rule
        return bool(rule.cap_unit) and max(map(abs, mean)) > 1024 * max(rule.margin, self.tracking.tracker.item(3))

    def _shorten_mean(self, step: int) -> None:
        """Let the mean so far count as only a few steps. A false alarm then costs little."""
        age = step - self.learner.mean_start
        kept = min(age // 4, 16 * self.learner.parameters.weights.size)
        self._scale_sums(kept / max(1, age))
        self.learner.mean_start = step - kept
        self.tracking.tracker[[0, 1, 2, 4]] = step - kept, 0, 0, 0

    def _has_large_weight(self) -> bool:
        """Whether a scaled weight is as long as 16 typical full steps, as after long training on clean labels."""
        rule, scaling = self.learner.rule, self.learner.scaling
        limits = 16 * math.sqrt(rule.cap_unit) * math.sqrt(rule.margin) * (scaling.factor[:, None] if scaling else 1.0)
        return bool(((limits > 0) & (np.abs(self.learner.parameters.weights[:-1]) > limits)).any())

    def _halve_weights(self) -> None:
        """Large weights would take too many steps to turn round. Halving them changes no prediction."""
        self.learner.parameters.weights[:] *= 0.5
        self._scale_sums(0.5)
        if self.tracking.calibrate:
            self.tracking.tracker[3] = max(0.5 * self.tracking.tracker[3], 1e-300)

    def _scale_sums(self, factor: float) -> None:
        sums = self.learner.parameters.sums
        assert sums is not None
        sums *= factor
        if self.tracking.balance is not None:
            self.tracking.balance[1] *= factor


def _weigh_evidence(tracker: Floats, last: list[float], mean: list[float], label: int, weight: float) -> float:
    """Add to the evidence that newer weights are right more often than the mean: a cumulative sum for each of two.

    The last weights notice a reversal. A point near the mean, on the way to them, notices a small shift under noise.
    Returns the larger sum, or 0 if the row adds nothing.

    A row counts by its weight, in a unit that follows Σ weight² / Σ weight. In units of the mean weight, the many light
    rows between two heavy ones would set off the alarm by themselves.
    """
    near = [old + 0.25 * (new - old) for old, new in zip(mean, last, strict=True)]
    gains = [(predict(scores) == label) - (predict(mean) == label) for scores in (last, near)]
    if not any(gains):
        return 0.0
    unit = tracker.item(5)
    tracker[5] = unit = weight if 16 * unit <= weight else unit + weight / unit / 16 * (weight - unit)
    for place, gain in enumerate(gains, 1):
        tracker[place] = max(0, tracker.item(place) + (2 if gain > 0 else 3) * gain * (weight / unit))
    return max(tracker.item(1), tracker.item(2))


def _share_in_calibration(step: int, own_is_rare: bool) -> float:
    """How much a row counts for the temperature. Later on, one row in eight is enough.

    That would leave too few rows of a rare class, so each of those counts, as an eighth.
    """
    if step < EARLY_STEPS:
        return 1.0
    return 0.125 if own_is_rare else float(step % 128 < 16)


def _learn_temperature(
    known: Floats, scores: list[float], label: int, weight: float, share: float, steadied: bool
) -> None:
    """Revise the temperature and its running curvature by a Newton step on a row's log loss. Both forget slowly.

    Between the rows of a rare class the curvature falls to almost nothing. Their steps would then be cut off at the
    limit on a change, and the model would grow too sure, unless they are `steadied`.
    """
    temperature, curvature = known.tolist()
    gaps = np.maximum(gaps_to_best(np.array([scores]))[0] / temperature, -16.0)
    odds = np.where(gaps > -16, exp(gaps), 0.0)
    total, expected, square, all_gaps = running_total(np.stack([odds, odds * gaps, odds * gaps * gaps, gaps], axis=1))
    expected, square = expected / total, square / total
    slope = ((1 - 2**-12) * max(gaps[label], -8.0) + 2**-12 * (all_gaps / len(gaps))) - expected
    curvature = curvature * (1 - 2**-8) + weight * share * max(square - expected * expected, 0.0)
    least_curvature = weight * (8 if steadied else 2**-10)
    change = min(max(weight * share * slope / (curvature + least_curvature), -0.125), 0.125)
    known[:] = min(max(temperature * (1 - change), 1e-300), 1e300), curvature
