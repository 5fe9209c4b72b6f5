"""Checked access to what a model file holds. The inner loops trust their arrays, so nothing passes unchecked."""

import math
import reprlib
from typing import Any

import numpy as np

from .._core.types import Array

#: The most that a file may declare. The largest linear model that training allows takes under 20 GiB.
MAX_BYTES = 2**35
MAX_METADATA_BYTES = 2**28

#: A trained model: its metadata, and its arrays, of which those that are None are left out. The metadata is plain
#: JSON data, but for 1-D arrays of labels, which may be of any type.
Parts = tuple[dict[str, Any], dict[str, Any]]
#: None stands for any length.
Shape = tuple[int | None, ...]


class Fault(Exception):
    """What is wrong with the contents, as a clause."""


def expect(holds: Any, fault: str) -> None:
    if not holds:
        raise Fault(fault)


def expect_within(n_bytes: int, limit: int, what: str) -> None:
    expect(n_bytes <= limit, f"{what} would take {n_bytes / 2**30:,.2f} GiB, and the limit is {limit / 2**30:g} GiB")


def expect_form(name: str, dtype: np.dtype, shape: Shape, wanted_dtype: type, wanted_shape: Shape) -> None:
    fits = len(shape) == len(wanted_shape) and all(w in (None, n) for n, w in zip(shape, wanted_shape, strict=True))
    if not fits or dtype.newbyteorder("=") != wanted_dtype:
        wanted = f"{np.dtype(wanted_dtype)} of shape {wanted_shape}".replace("None", "any")
        raise Fault(f"the array {name!r} is {dtype} of shape {shape}, not {wanted}")


class Contents:
    """Metadata and named arrays: here those about to be saved, in `archive` those of a file."""

    def __init__(self, metadata: dict[str, Any], arrays: dict[str, Any]) -> None:
        self.metadata, self.arrays = metadata, arrays

    def field(self, name: str, *kinds: type) -> Any:
        expect(name in self.metadata, f"the metadata has no {name!r}")
        value = self.metadata[name]
        if type(value) not in kinds:
            raise Fault(f"{name!r} is {reprlib.repr(value)}, not of the type {kinds[0].__name__}")
        return value

    def labels(self, name: str) -> Array:
        from .values import unpack_array

        value = self.field(name, dict, np.ndarray)
        return unpack_array(value) if isinstance(value, dict) else value

    def count(self, name: str, least: int = 0) -> int:
        value: int = self.field(name, int)
        expect(least <= value <= 2**62, f"{name!r} is {reprlib.repr(value)}, which is out of range")
        return value

    def number(self, name: str, least: float = 0.0) -> float:
        value = float(self.field(name, float, int))
        expect(math.isfinite(value) and value >= least, f"{name!r} is {value}, which is out of range")
        return value

    def array(self, name: str, dtype: type, *shape: int | None, least: float = -math.inf) -> Array:
        """An array of just this type and shape, whose values are finite and no less than `least`."""
        expect(name in self.arrays, f"the array {name!r} is missing")
        return self._fetch(name, dtype, shape, least)

    def optional(self, name: str, dtype: type, *shape: int | None) -> Array | None:
        return self.array(name, dtype, *shape) if name in self.arrays else None

    def _fetch(self, name: str, dtype: type, shape: Shape, least: float) -> Array:
        array = self.arrays[name]
        expect_form(name, array.dtype, array.shape, dtype, shape)
        return in_range(name, array, least)


def in_range(name: str, array: Array, least: float) -> Array:
    low, high = array.min(initial=0), array.max(initial=0)
    expect(math.isfinite(low) and math.isfinite(high), f"the array {name!r} holds NaN or infinity")
    expect(low >= least, f"the array {name!r} holds {low}, which is out of range")
    return array
