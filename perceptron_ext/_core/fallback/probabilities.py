"""Probabilities as a softmax of the scores, and the temperature that suits it, in NumPy."""

import math

import numpy as np

from ..arithmetic import exp, finite, running_total
from ..types import WILD_RANGE, Floats, Indices


def gaps_to_best(scores: Floats) -> Floats:
    """How far each class is behind the row's best, as a number that is not positive. One score s stands for 0, s."""
    if scores.shape[1] == 1:
        scores = np.hstack([np.zeros_like(scores), scores])
    return scores - scores.max(axis=1, keepdims=True)


@np.errstate(all="ignore")
def softmax(scores: Floats, temperature: float, out: Floats) -> None:
    """A class that is behind by any amount stays behind after rounding, so the likeliest class is the predicted one."""
    gaps = gaps_to_best(scores)
    odds = exp(gaps / temperature)
    np.minimum(odds, 1 - 2.0**-51, out=odds, where=gaps < 0)
    np.divide(odds, running_total(odds.T)[:, None], out=out)


@np.errstate(all="ignore")
def fit_temperature(scores: Floats, labels: Indices, sample_weight: Floats | None) -> float:
    """The log loss is least where the true class is as far behind as the probabilities expect. Bisection finds that.

    Gaps count in units of a typical row's range of scores, and as four at most, so a long row is merely very sure. A
    wild one counts as a tie, which suits every temperature. Each label is doubted a little, as Platt suggests, which
    keeps the temperature above zero on separable data.
    """
    gaps, weights = gaps_to_best(scores), 1.0 if sample_weight is None else sample_weight
    n, n_classes = gaps.shape
    ranges = np.sort(-finite(gaps.min(axis=1)), kind="stable")
    unit = ranges.item(n // 2) or ranges.item(-1)
    if not unit:
        return 1.0
    gaps, doubt = gaps.T / unit, 1 / (n + 2)
    gaps = np.where(gaps.min(axis=0) > -WILD_RANGE, np.maximum(gaps, -4.0), 0.0)
    observed = (1 - doubt) * gaps[labels, np.arange(n)] + doubt * (running_total(gaps) / n_classes)
    low, high = 0.125, 128.0
    for _ in range(7):
        sharpness = math.sqrt(low * high)
        odds = exp(sharpness * gaps)
        expected = running_total(odds * gaps) / running_total(odds)
        too_flat = running_total(weights * expected) < running_total(weights * observed)
        low, high = (sharpness, high) if too_flat else (low, sharpness)
    return unit / math.sqrt(low * high)
