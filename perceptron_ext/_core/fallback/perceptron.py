"""The perceptron in NumPy: score, decide, update and predict, as in compiled/perceptron.pyx."""

import math

import numpy as np

from ..arithmetic import l1_share, running_total
from ..rows import with_centred
from ..types import Array, Floats, Parameters, Rule, Scaling

#: A row that is not right by enough: its functional margin, and each classifier that it moves, with the sign.
Violation = tuple[float, list[tuple[int, float]]]

_BINARY_MOVES = [(0, -1.0)], [(0, 1.0)]


def score(weights: Floats, x: Floats, columns: Array | None) -> list[float]:
    """Each classifier's defined score of a row. `columns` is None for a dense row."""
    scores = (
        running_total(x[:, None] * (weights[:-1] if columns is None else weights[columns])) + weights[-1]
    ).tolist()
    if not all(map(math.isfinite, scores)):
        raise FloatingPointError
    return scores


def predict(scores: list[float]) -> int:
    return int(scores[0] > 0) if len(scores) == 1 else scores.index(max(scores))


def decide(rule: Rule, scores: list[float], label: int, bound: float) -> list[Violation] | None:
    """What a row moves, from scores that may be `bound` off the defined ones. None if that could matter."""
    threshold, against = rule.threshold, -1.0 if rule.rest_factors is None else -rule.rest_factors.item(label)
    if len(scores) == 1:
        if rule.zero_is_positive and not bound and scores[0] == 0 and label:
            return []
        candidates = [(scores[0] if label else -scores[0], _BINARY_MOVES[label])]
    elif rule.joint:
        rivals = [*scores[:label], -math.inf, *scores[label + 1 :]]
        rival = predict(rivals)
        strongest = rivals.pop(rival)
        if bound and not strongest - max(rivals) > bound:
            return None
        candidates = [(scores[label] - strongest, [(label, 1.0), (rival, -1.0)])]
    else:
        clear = -(threshold + 2 * bound)
        candidates = [(-own, [(k, against)]) for k, own in enumerate(scores) if k != label and not own < clear]
        candidates.append((scores[label], [(label, 1.0)]))
    violations = []
    for candidate in candidates:
        functional_margin = candidate[0]
        if not functional_margin - threshold > bound:
            if bound and not (abs(functional_margin) > bound and abs(functional_margin - threshold) > bound):
                return None
            violations.append(candidate)
    return violations


def squared_length(scaling: Scaling | None, x: Floats, columns: Array | None) -> float:
    """The squared length of a scaled row, added in column order."""
    if scaling:
        some: Array | slice = slice(None)
        if columns is not None:
            some, x = with_centred(scaling, columns, x)
        x = (x - scaling.centre[some]) * scaling.factor[some]
    return float(running_total(x * x))


def share(full_step: float, room: float) -> float:
    """The largest of 1, ½, ¼, … of a full step that fits the room before the margin."""
    if not math.isfinite(full_step):
        raise FloatingPointError
    fraction = 1.0
    while fraction * full_step > room:
        fraction /= 2
    return fraction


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


def add(
    parameter: Floats, k: int, columns: Array | None, direction: Floats, bias_direction: float, rate: float
) -> None:
    """w += rate * x and b += rate * 1, for classifier k."""
    if columns is not None:
        parameter[columns, k] += rate * direction
    else:
        weights = parameter[:-1, k]
        if rate == -1:
            weights -= direction
        else:
            weights += direction if rate == 1 else rate * direction
    if bias_direction:
        parameter[-1, k] = parameter.item(-1, k) + rate * bias_direction


def penalise(parameters: Parameters, scaling: Scaling | None, rule: Rule, step: int, mean_start: int) -> None:
    """Apply one period's l2 penalty, then the l1 penalty of all steps so far.

    The l1 penalty is cumulative, as in Tsuruoka, Tsujii and Ananiadou (2009): a weight stays exactly zero until its
    updates add up to more than all the penalty so far. A centred column's change is made up for in the bias.
    """
    weights, sums, absorbed = parameters

    def move(rows: slice, target: Floats) -> None:
        if sums is not None:
            sums[rows] += float(step - mean_start) * (target - weights[rows])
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
