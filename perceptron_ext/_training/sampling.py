"""A sample of the training rows. It needs no seed, and is spread evenly even over rows that are sorted or periodic."""

import functools
import math

import numpy as np

from .._core.types import Examples, Indices
from .chunks import n_visits


def sample(examples: Examples, size: int) -> Examples:
    """At most this many of the rows, taken at strides of the golden section of their number."""
    n = n_visits(examples)
    if n <= size:
        return examples
    X, labels, weights, rows = examples
    places = _places(n, size)
    return Examples(X, labels, weights, places if rows is None else rows[places])


@functools.lru_cache(maxsize=4)  # a small fit takes the same sample twice
def _places(n: int, size: int) -> Indices:
    stride = n * 618 // 1000
    while math.gcd(stride, n) != 1:
        stride += 1
    places = (np.arange(0, size * stride, stride, dtype=np.int64) % n).astype(np.int32)
    places.flags.writeable = False
    return places
