"""The odds of rare classes among several, where training has given up on them.

Updates keep such a class just a margin behind the others. That gives it far too much probability, on the wrong rows.
So its lead over the others' mean score gets a new slope and a new offset, which minimise the log loss, as in Platt's
scaling. The other classes keep their weights.
"""

from typing import TYPE_CHECKING

import numpy as np

from .._core.arithmetic import running_total
from .._core.types import WILD_RANGE, Array, Floats
from .chunks import n_visits
from .sampling import ScoredSample, calibration_size
from .trainer import Trainer

if TYPE_CHECKING:
    from .._core.interface import Backend

#: A class is rare if the largest has this many times its weight. It is missed if its recall is under this share.
RATIO, RECALL = 8, 0.25
#: Rare classes with more than this share of the weight together are too many for a sample to tell their odds.
LONG_TAIL = 0.25
#: Newton's method ends after so many steps, or once no step changes the log odds by a mean square of more than this.
MOST_STEPS, TOLERANCE = 32, 1 / 16


@np.errstate(all="ignore")
def recalibrated(trainer: Trainer, weights: Floats, totals: list[float]) -> Floats | None:
    """New weights, or None if no rare class is missed. `totals` holds each class's weight."""
    if RATIO * min(totals) >= max(totals):
        return None
    is_rare = RATIO * np.array(totals) < max(totals)
    if running_total(np.where(is_rare, totals, 0.0)) > LONG_TAIL * running_total(np.array(totals)):
        return None
    size = calibration_size(n_visits(trainer.examples), len(totals))
    some = _without_wild_rows(trainer.scored_sample(weights, is_rare, size))
    scores, labels, row_weights = some
    found = np.bincount(labels, row_weights * (scores.argmax(axis=1) == labels), len(totals))
    sampled = np.bincount(labels, row_weights, len(totals))
    is_missed = is_rare & (found < RECALL * sampled)
    if not is_missed.any():
        return None
    shares, missed = np.where(is_missed, 0.0, totals), np.flatnonzero(is_missed)
    shares /= running_total(shares)
    weights, temperature = weights.copy(), 0.0
    for _ in range(2):  # new odds can change the best temperature, and then need revising
        before, temperature = temperature, trainer.backend.fit_temperature(*some)
        if abs(temperature - before) < before / 8:
            break
        log_odds = scores / temperature
        leads = _leads(log_odds, missed, shares)
        slopes, offsets = _newton(trainer.backend, some._replace(scores=log_odds), missed, leads)
        scores.T[missed] += temperature * (slopes[:, None] * leads + offsets[:, None])
        weights[:, missed] += slopes * _leads(weights, missed, shares).T
        weights[-1, missed] += offsets * temperature
    return weights


def _without_wild_rows(some: ScoredSample) -> ScoredSample:
    """Leave out the rows whose scores lie many times as far apart as most rows' do, as after a typo."""
    ranges = np.ptp(some.scores.T.copy(), axis=0)  # NumPy is slow along a short axis
    is_tame = ranges <= WILD_RANGE * np.sort(ranges)[len(ranges) * 15 // 16]
    return some if is_tame.all() else ScoredSample._make(values[is_tame] for values in some)


def _leads(by_class: Floats, missed: Array, shares: Floats) -> Floats:
    """A row for each missed class: its scores or weights, less the weighted mean of all classes', added in order."""
    mean = np.zeros(len(by_class))
    for column, share in zip(by_class.T, shares.tolist(), strict=True):
        mean += share * column
    return by_class.T[missed] - mean


def _newton(backend: "Backend", some: ScoredSample, missed: Array, leads: Floats) -> Floats:
    """For each missed class, what to add to its log odds: a multiple of its lead, and a constant.

    A prior, worth a few rows, holds the multiple near zero if the class has very few rows. The multiple is never
    negative, since a few far rows could then turn the ranking round.
    """
    log_odds, labels, weights = some
    is_own, n = labels == missed[:, None], len(labels)
    one_row = running_total((weights * is_own).T) / is_own.sum(axis=1)
    deviation = running_total(np.abs(leads.T - running_total(leads.T) / n)) / n
    prior = one_row * (4 * deviation * deviation + 2.0**-40)
    start, probabilities = log_odds.T[missed], np.empty_like(log_odds)
    best, step = np.zeros((2, 2, len(missed)))
    promised = np.zeros(len(missed))  # how steeply the loss falls along the step, where that starts
    for _ in range(MOST_STEPS):
        slopes, offsets = tried = best + step
        log_odds.T[missed] = start + (slopes[:, None] * leads + offsets[:, None])
        backend.softmax(log_odds, 1.0, probabilities)
        own = probabilities.T[missed]
        residuals, variances = weights * (is_own - own), weights * (own * (1 - own))
        terms = residuals * leads, residuals, variances, variances * leads, variances * leads * leads
        moment, residual, variance, first, second = running_total(np.array(terms).T).T
        moment, variance = moment - prior * slopes, variance + one_row / 16
        # About the weighted mean of the leads, the slope and the level are independent of each other.
        centre = first / variance
        slope = (moment - centre * residual) / (second - centre * first + prior)
        slope = np.maximum(slope, -slopes)
        offset = residual / variance - centre * slope
        # With heavy tails a step can overshoot, and the loss then rises steeply where it ends. It is cut short.
        is_good = moment * step[0] + residual * step[1] >= -promised / 2
        best, step = np.where(is_good, tried, best), np.where(is_good, (slope, offset), step / 4)
        promised = np.where(is_good, moment * slope + residual * offset, promised / 4)
        if (is_good & (promised <= TOLERANCE * variance)).all():
            return best + step
    return best
