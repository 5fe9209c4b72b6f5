"""Large arrays that are mostly zero, such as the weights of hashed text, are stored as their non-zeros."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._core.types import Array, Floats

SUFFIX = ".positions"
#: Arrays up to this size are stored whole.
SMALL = 4096


class Short(NamedTuple):
    """A float64 array of this shape that is zero except for `values`, at these increasing places in C order."""

    shape: tuple[int, ...]
    positions: Array
    values: Floats

    def expanded(self) -> Floats:
        array = np.zeros(math.prod(self.shape))
        array[self.positions] = self.values
        return array.reshape(self.shape)


def shorten(arrays: dict[str, Any]) -> tuple[dict[str, Array], dict[str, list[int]]]:
    """The arrays to store, without those that are None; and the full shape of each one that is in the short form."""
    members, shapes = {}, {}
    for name, array in arrays.items():
        array = _shortened(array) if isinstance(array, np.ndarray) else array
        if isinstance(array, Short):
            shapes[name], members[name], members[name + SUFFIX] = list(array.shape), array.values, array.positions
        elif array is not None:
            members[name] = array
    return members, shapes


def _shortened(array: Array) -> Array | Short:
    if array.dtype != np.float64 or array.size <= SMALL:
        return array
    flat = array.ravel()
    used = flat != 0
    if np.count_nonzero(used) > array.size // 4:
        return array
    positions = np.flatnonzero(used).astype(np.int64, copy=False)
    return Short(array.shape, positions, flat[positions])


def gather(members: dict[str, Any], shapes: dict[str, Any]) -> dict[str, Any]:
    """The reverse of `shorten`, but each array in the short form stays a `Short` until its parts have been checked."""
    arrays = dict(members)
    for name, shape in shapes.items():
        arrays[name] = Short(tuple(shape), arrays.pop(name + SUFFIX), members[name])
    return arrays
