"""Arithmetic that gives the same bits on every machine, for all layers and both backends."""

import math

import numpy as np

from .types import Array, Floats

LOG2_E, LN2_HIGH, LN2_LOW = 1.4426950408889634, 0.6931471803691238, 1.9082149292705877e-10
#: Adding this rounds a small number to a whole one, k, and leaves the exponent bits of 2 ** k at the low end.
ROUNDER = 1.5 * 2**52 + 1023
TAYLOR = tuple(1 / math.factorial(n) for n in range(14))


def running_total(terms: Floats) -> Floats:
    """The sum along the first axis, strictly in order, which `np.sum` does not promise."""
    return np.add.accumulate(terms)[-1] if len(terms) else np.zeros(terms.shape[1:])


def finite(scores: Floats) -> Floats:
    if not np.isfinite(scores).all():
        raise FloatingPointError
    return scores


def winners(scores: Floats) -> Array:
    return (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)


def exp(x: Floats) -> Floats:
    """e ** x for x ≤ 0, as 2 ** k times Taylor's series at r = x - k ln 2. Below -708.75 it is 0.

    The even and the odd powers are two chains, which a CPU works on side by side.
    """
    x = np.maximum(x, -709.0)
    rounded = x * LOG2_E + ROUNDER
    k = rounded - ROUNDER
    r = (x - k * LN2_HIGH) - k * LN2_LOW
    square = r * r
    even, odd = TAYLOR[12] * square, TAYLOR[13] * square
    for n in (10, 8, 6, 4):
        even, odd = (even + TAYLOR[n]) * square, (odd + TAYLOR[n + 1]) * square
    series = (((odd + TAYLOR[3]) * r + (even + TAYLOR[2])) * square + r) + 1
    return series * (rounded.view(np.uint64) << np.uint64(52)).view(np.float64)


def l1_share(free: Floats, level: float, factor: Floats | None) -> Floats:
    """What the l1 penalty takes from weights that would be `free` without it: all of each, up to `level` scaled."""
    return np.copysign(np.minimum(np.abs(free), level if factor is None else level * factor[:, None]), free)
