"""The checks of the two certificates of `is_separable`, on the caller's own numbers."""

from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse

from .._core.types import Floats

EPSILON, TINY = np.finfo(np.float64).eps, np.finfo(np.float64).tiny
PRIME = 2**31 - 1


def separates(X: Any, signs: Floats, weights: Floats, bias: float) -> bool:
    """Whether the line has every row strictly on its side, in float64 and in exact arithmetic.

    The margin must exceed the rounding of the values themselves. Otherwise the decimals (0.1, 0.3), (0.2, 0.6) and
    (0.3, 0.9) would pass for a triangle.
    """
    margins = signs * (X @ weights + bias)
    if not ((margins > 0) & (margins < np.inf)).all():
        return False
    error_bounds = (len(weights) + 2) * EPSILON * (abs(X) @ np.abs(weights) + abs(bias)) + TINY
    for index in np.flatnonzero(margins <= error_bounds):
        row = sparse.csr_array(X[[index]])
        products = [Fraction(x) * Fraction(w) for x, w in zip(row.data, weights[row.indices], strict=True)]
        if int(signs[index]) * sum(products, Fraction(bias)) * 2**53 <= sum(map(abs, products)):
            return False
    return True


def common_point(X: Any, signs: Floats, shares: Floats) -> tuple[Floats, Floats] | None:
    """The point at which the two classes of these few rows meet, and the refined `shares` that make it; or None.

    The two weighted means must agree to within rounding, measured against each column's range over these rows alone.
    A row that misses a segment by a hair would pass that test, so the rows must also be exactly affinely dependent.
    """
    if len(set(signs)) < 2:
        return None
    stored = sparse.csr_array(X)
    rows = stored[:, np.unique(stored.indices)].toarray()
    moved = rows - np.clip(0.0, rows.min(axis=0), rows.max(axis=0))
    spread = np.abs(moved).max(axis=0)
    # The shares solve: the difference of the two means is zero, and each class's shares add up to 1.
    system = np.vstack([(moved[:, spread > 0] / spread[spread > 0]).T * signs, signs < 0, signs > 0])
    target = np.append(np.zeros(len(system) - 2), [1, 1])
    shares = 2 * shares / shares.sum()
    shares += np.linalg.lstsq(system, target - system @ shares, rcond=1e-10)[0]
    meet = shares.min() > 0 and np.abs(target - system @ shares).max() <= 8 * len(shares) * EPSILON
    if not meet or not _dependent(np.column_stack([rows, np.ones(len(rows))])):
        return None
    return np.where(signs > 0, shares, 0) @ X, shares


def _dependent(rows: Floats) -> bool:
    """Whether the rows are linearly dependent, by Gaussian elimination modulo a large prime, which never rounds."""
    if len(rows) > rows.shape[1]:
        return True
    mantissas, exponents = np.frexp(rows)
    # Each float is an integer times a power of two, and 2**31 is 1 modulo the prime.
    residues = (np.ldexp(mantissas, 53).astype(np.int64) % PRIME << exponents % 31) % PRIME
    for number, row in enumerate(residues):
        if not row.any():
            return True
        pivot = row.argmax()
        below = number + 1 + np.flatnonzero(residues[number + 1 :, pivot])
        residues[below] = (residues[below] * row[pivot] - residues[below, pivot, None] * row) % PRIME
    return False
