"""Fitting the temperature of the probabilities, after training. It never changes the weights.

On most data the scores of training rows serve. A model that can learn its rows by heart is far too sure of them, so
there the temperature comes from rows that were scored just before their first visit, late in the first epoch.
"""

from typing import NamedTuple

import numpy as np

from .._core.types import Examples, Floats, Indices
from .chunks import n_visits
from .errors import ErrorCounter
from .sampling import calibration_size, sample

#: The fewest rows of which a quarter can be probed.
FEWEST_ROWS = 32


class Probe(NamedTuple):
    """Rows, and the scores that they had before training had seen them."""

    rows: Indices
    scores: Floats


def rows_to_probe(n_rows: int, most: int) -> int:
    return min(most, n_rows // 4) if n_rows >= FEWEST_ROWS else 0


def fit_temperature(scorer: ErrorCounter, examples: Examples, weights: Floats, probe: Probe | None) -> float:
    """The temperature for the final weights, from the probe if there is one."""
    if probe is not None:
        probed = examples._replace(rows=probe.rows)
        early, late = _size(probe.scores), _size(scorer.scores(weights, probed))
        if early and late:
            return _within_range(_best_for(scorer, probe.scores, probed) * (late / early))
    some = sample(examples, calibration_size(n_visits(examples), len(scorer.numbers)))
    return _within_range(_best_for(scorer, scorer.scores(weights, some), some))


def _best_for(scorer: ErrorCounter, scores: Floats, examples: Examples) -> float:
    _, labels, weights, rows = examples
    if rows is not None:
        labels, weights = labels[rows], None if weights is None else weights[rows]
    return scorer.backend.fit_temperature(scores, labels, weights)


@np.errstate(all="ignore")
def _size(scores: Floats) -> float:
    """The median over the rows of the range of their scores. Two classes have the scores 0 and s."""
    return np.sort(np.abs(scores[:, 0]) if scores.shape[1] == 1 else np.ptp(scores, axis=1)).item(len(scores) // 2)


def _within_range(temperature: float) -> float:
    if temperature != temperature:
        raise FloatingPointError
    return min(max(temperature, 1e-300), 1e300)
