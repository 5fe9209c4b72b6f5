"""The kernels of the dual form, and the values that its inner loops take."""

from typing import NamedTuple

import numpy as np

from .arithmetic import exp
from .types import Csr, Floats

KERNELS = ("linear", "poly", "rbf", "precomputed")
#: A term adds `coefficient` times the kernel with one row of the basis to one classifier's score.
TERM = np.dtype([("row", np.int32), ("classifier", np.int32), ("coefficient", np.float64)])
#: A panel reads and writes scores in whole groups of this many.
GROUP = 32
#: A row's squared length is at most this, so that no squared distance overflows.
LONGEST = 2.0**1000
#: The most rows that are laid out at a time, and the most values.
BATCH_ROWS, BATCH_VALUES = 2**14, 2**20


class SupportRows(NamedTuple):
    """A kernel, and the scaled rows that terms refer to: float64 values, int32 indices, and their squared lengths."""

    kernel: str
    gamma: float
    degree: int
    coef0: float
    rows: Csr
    lengths: Floats


def kernel_values(basis: SupportRows, dots: Floats, lengths: Floats, other_lengths: Floats) -> Floats:
    """The kernel of pairs of rows, from their dot products and squared lengths."""
    if basis.kernel == "rbf":
        return exp(np.maximum((lengths + other_lengths) - (dots + dots), 0) * -basis.gamma)
    if basis.kernel == "poly":
        base = dots = dots * basis.gamma + basis.coef0
        for _ in range(basis.degree - 1):
            dots = dots * base
    return dots


def squared_lengths(rows: Csr) -> Floats:
    values, _, starts, (n, _) = rows
    lengths, size = np.empty(n), 1 + BATCH_VALUES * n // (len(values) + 1)
    for first in range(0, n, size):
        ends = starts[first : first + size + 1]
        some, visits = values[ends[0] : ends[-1]], np.arange(len(ends) - 1).repeat(ends[1:] - ends[:-1])
        lengths[first : first + size] = np.bincount(visits, some * some, len(ends) - 1)  # bincount adds in order
    return lengths
