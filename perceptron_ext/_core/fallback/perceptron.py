"""The learning rule, in NumPy: which classifiers a row moves (`judge`), and how (`update`, `penalise`)."""

import numpy as np

from ..arithmetic import l1_share, running_total
from ..rows import with_centred
from ..types import Array, Floats, Parameters, Rule, Scaling

#: Whether the row is a mistake, and the (classifier, sign) pairs that it moves.
Verdict = tuple[bool, list[tuple[int, float]]]

_BINARY_MOVES = [(0, -1.0)], [(0, 1.0)]


def judge(rule: Rule, scores: list[float], label: int, slack: float) -> Verdict | None:
    """Judge a row by scores that may be `slack` off the defined ones. None if that could matter."""
    if len(scores) == 1:
        if rule.zero_is_positive and not slack and scores[0] == 0 and label:
            return False, []
        return _contest(rule.margin, scores[0] if label else -scores[0], _BINARY_MOVES[label], slack)
    against = -1.0 if rule.rest_factors is None else -rule.rest_factors.item(label)
    if rule.joint:
        own, scores[label] = scores[label], -np.inf
        strongest = max(scores)
        rival = scores.index(strongest)
        scores[rival] = -np.inf
        if slack and not strongest - max(scores) > slack:
            return None
        return _contest(rule.margin, own - strongest, [(label, 1.0), (rival, against)], slack)
    clear, mistake = -(rule.margin + 2 * slack), False
    moves: list[tuple[int, float]] = []
    for k, score in enumerate(scores):
        if k == label or not score < clear:
            lead, sign = (score, 1.0) if k == label else (-score, against)
            verdict = _contest(rule.margin, lead, [(k, sign)], slack)
            if verdict is None:
                return None
            mistake, moves = mistake or verdict[0], moves + verdict[1]
    return mistake, moves


def _contest(margin: float, lead: float, moves: list[tuple[int, float]], slack: float) -> Verdict | None:
    """A lead is how far a row is on the right side. One of no more than the margin makes these moves."""
    if lead - margin > slack:
        return False, []
    if slack and not (abs(lead) > slack and abs(lead - margin) > slack):
        return None
    return lead <= 0, moves


def scaled_direction(scaling: Scaling, x: Floats, columns: Array | None) -> tuple[Floats, Array | None, float]:
    """A scaled row's direction in raw units, the columns that it covers, and its part for the bias.

    That part is 1 - Σ centre * direction. Column j goes to running sum j % 8, and the upper half of those is added to
    the lower, thrice.
    """
    centre, factor, centred = scaling
    if columns is None:
        direction = (x - centre) * factor * factor
        terms = (centre * direction)[centred]
    else:
        columns, x = with_centred(scaling, columns, x)
        direction = (x - centre[columns]) * factor[columns] * factor[columns]
        terms = centre[centred] * direction[np.searchsorted(columns, centred)]
    a, b, c, d, e, f, g, h = np.bincount(centred & 7, terms, 8).tolist()
    return direction, columns, 1 - (((a + e) + (c + g)) + ((b + f) + (d + h)))


def add(table: Floats, k: int, columns: Array | None, direction: Floats, bias_direction: float, rate: float) -> None:
    """w += rate * x and b += rate * 1, for classifier k."""
    if columns is not None:
        table[columns, k] += rate * direction
    else:
        weights = table[:-1, k]
        if rate == -1:
            weights -= direction
        else:
            weights += direction if rate == 1 else rate * direction
    if bias_direction:
        table[-1, k] = table.item(-1, k) + rate * bias_direction


def penalise(parameters: Parameters, scaling: Scaling | None, rule: Rule, step: int) -> None:
    """Apply one period's l2 penalty, then the l1 penalty of all steps so far.

    The l1 penalty is cumulative, as in Tsuruoka, Tsujii and Ananiadou (2009): a weight stays exactly zero until its
    updates add up to more than all the penalty so far. A centred column's change is made up for in the bias.
    """
    weights, sums, absorbed = parameters

    def move(rows: slice, target: Floats) -> None:
        if sums is not None:
            sums[rows] += float(step) * (target - weights[rows])
        weights[rows] = target

    if rule.decay != 1:
        move(slice(None), weights * rule.decay)
    if absorbed is None:
        return
    free = weights[:-1] + absorbed
    absorbed[:] = l1_share(free, rule.l1 * step, scaling and scaling.factor)
    kept = free - absorbed
    if scaling:
        shift = running_total((weights[:-1] - kept)[scaling.centred] * scaling.centre[scaling.centred, None])
        move(slice(-1, None), weights[-1:] + shift)
    move(slice(-1), kept)
