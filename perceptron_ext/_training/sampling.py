"""A sample of the training rows. It needs no seed, and is spread evenly even over rows that are sorted or periodic."""

import functools
import math
from typing import NamedTuple

import numpy as np

from .._core.types import Array, Examples, Floats, Indices
from .chunks import n_visits


class ScoredSample(NamedTuple):
    """Rows by their scores. Each weighs as much as all the rows that it stands for."""

    scores: Floats
    labels: Indices
    weights: Floats


def calibration_size(n_rows: int, n_classes: int) -> int:
    """The size of a sample whose log loss can be minimised in a small part of the time that training takes."""
    return min(2048, max(256, n_rows // (4 * n_classes)))


def sample(examples: Examples, size: int) -> Examples:
    """At most this many of the rows, taken at strides of the golden section of their number."""
    n = n_visits(examples)
    if n <= size:
        return examples
    X, labels, weights, rows = examples
    places = _places(n, size)
    return Examples(X, labels, weights, places if rows is None else rows[places])


def stratified(examples: Examples, is_rare: Array, size: int) -> tuple[Indices, Floats]:
    """A sample of the common classes' rows, then one of the rare classes'; and the weight that each row stands for."""
    _, labels, weights, visited = examples
    in_rare = is_rare[labels] if visited is None else is_rare[labels][visited]
    rows, factors = [], []
    for places in (np.flatnonzero(~in_rare), np.flatnonzero(in_rare)):
        rows.append(places if len(places) <= size else places[_places(len(places), size)])
        factors.append(np.full(len(rows[-1]), max(1.0, len(places) / size)))
    chosen, stands_for = np.concatenate(rows, dtype=np.int32), np.concatenate(factors)
    chosen = chosen if visited is None else visited[chosen]
    return chosen, stands_for if weights is None else stands_for * weights[chosen]


@functools.lru_cache(maxsize=4)  # a small fit takes the same sample twice
def _places(n: int, size: int) -> Indices:
    stride = n * 618 // 1000
    while math.gcd(stride, n) != 1:
        stride += 1
    places = (np.arange(0, size * stride, stride, dtype=np.int64) % n).astype(np.int32)
    places.flags.writeable = False
    return places
