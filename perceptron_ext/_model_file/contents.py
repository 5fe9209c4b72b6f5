"""Checked access to a stored model. The inner loops trust their arrays, so nothing passes unchecked."""

import math
import reprlib
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from .._core.types import Array
from .short_form import Short

#: The format that is written. Every earlier one is read.
VERSION = 2
#: The most that a file may declare. The largest linear model that training allows takes under 20 GiB.
MAX_BYTES = 2**35
MAX_METADATA_BYTES = 2**28
#: The most values in an array of the short form whose shape does not follow from the rest of the model.
MAX_FREE_SIZE = 2**23

#: A trained model: its metadata and its arrays. A field of the metadata is plain JSON data, a 1-D array of labels of
#: any type, or a fitted estimator. An array is numeric, a `Short`, or None, which leaves it out.
Parts = tuple[dict[str, Any], dict[str, Any]]
#: None stands for any length.
Shape = tuple[int | None, ...]
_Kind = TypeVar("_Kind")


class Fault(Exception):
    """What is wrong with the contents, as a clause."""


def expect(holds: Any, fault: str) -> None:
    if not holds:
        raise Fault(fault)


def expect_within(n_bytes: int, limit: int, what: str) -> None:
    if n_bytes > limit:
        raise Fault(f"{what} would take {n_bytes / 2**30:,.2f} GiB, and the limit is {limit / 2**30:g} GiB")


def expect_readable(version: int) -> None:
    newer = f"it is in the newer format version {version}, and this release reads up to {VERSION}"
    expect(version <= VERSION, f"{newer}. Upgrade perceptron-ext")


@dataclass
class Contents:
    """The metadata and the arrays of one stored estimator, from a model file or a pickle."""

    metadata: dict[str, Any]
    arrays: dict[str, Any]
    version: int = VERSION
    #: Whether values that are safe but senseless, such as NaN, are refused. A pickle was not checked when it was
    #: written, so it gives back whatever the user has put into `coef_` or `classes_`.
    strict: bool = True

    def with_metadata(self, metadata: dict[str, Any]) -> "Contents":
        return replace(self, metadata=metadata)

    def part(self, name: str) -> "Contents":
        """The contents of the estimator that a model file nests in this field."""
        prefix = f"{name}/"
        arrays = {key.removeprefix(prefix): array for key, array in self.arrays.items() if key.startswith(prefix)}
        return replace(self, metadata=self.field(name, dict), arrays=arrays)

    def field(self, name: str, *kinds: type) -> Any:
        """A field of exactly one of these types."""
        if name not in self.metadata:
            raise Fault(f"the metadata has no {name!r}")
        value = self.metadata[name]
        if type(value) not in kinds:
            raise Fault(f"{name!r} is {reprlib.repr(value)}, not of the type {kinds[0].__name__}")
        return value

    def estimator(self, name: str, *kinds: type[_Kind]) -> _Kind:
        """A nested fitted estimator of one of these classes."""
        value = self.metadata.get(name)
        if not isinstance(value, kinds):
            raise Fault(f"{name!r} is {reprlib.repr(value)}, not a {kinds[0].__name__}")
        return value

    def labels(self, name: str) -> Array:
        """A 1-D array of values of any type."""
        if isinstance(value := self.metadata.get(name), np.ndarray) and value.ndim == 1:
            return np.asarray(value)
        from .values import unpack_array

        return unpack_array(self.field(name, dict))

    def column_names(self, n_columns: int) -> Array | None:
        """The field `feature_names`, in the form that `as_matrix` gives names."""
        names = self.field("feature_names", list, type(None))
        if names is None:
            return None
        named = len(names) == n_columns and all(isinstance(name, str | int) for name in names)
        expect(named, "'feature_names' does not have one name for each column")
        return np.array(names, object)

    def count(self, name: str, least: int = 0) -> int:
        value: int = self.field(name, int)
        if not least <= value <= 2**62:
            raise Fault(f"{name!r} is {reprlib.repr(value)}, which is out of range")
        return value

    def number(self, name: str, least: float = 0.0) -> float:
        value = float(self.field(name, float, int))
        if value < least or (self.strict and not math.isfinite(value)):
            raise Fault(f"{name!r} is {value}, which is out of range")
        return value

    def array(self, name: str, dtype: type, *shape: int | None, least: float = -math.inf) -> Array:
        """An aligned array in C order, of just this type and shape, whose values are no less than `least`."""
        if name not in self.arrays:
            raise Fault(f"the array {name!r} is missing")
        stored = self.arrays[name]
        if not isinstance(stored, Short):
            return self._in_range(name, _in_form(name, stored, dtype, shape), least)
        size = math.prod(stored.shape)
        allowed = dtype is np.float64 and (None not in shape or size <= MAX_FREE_SIZE)
        expect(allowed, f"the array {name!r} may not be stored as sparse")
        _expect_form(name, stored.values.dtype, stored.shape, dtype, shape)
        values = self._in_range(name, _in_form(name, stored.values, dtype, (None,)), least)
        positions = _in_form(f"{name}.positions", stored.positions, np.int64, values.shape)
        bounded = np.concatenate([[-1], positions, [size]])
        expect((bounded[1:] > bounded[:-1]).all(), f"the positions in {name!r} are out of order or out of range")
        return Short(stored.shape, positions, values).expanded()

    def optional(self, name: str, dtype: type, *shape: int | None, least: float = -math.inf) -> Array | None:
        return self.array(name, dtype, *shape, least=least) if name in self.arrays else None

    def _in_range(self, name: str, array: Array, least: float) -> Array:
        if self.strict and array.dtype.kind == "f" and not np.isfinite(array).all():
            raise Fault(f"the array {name!r} holds NaN or infinity")
        if least > -math.inf and array.size and (lowest := array.min()) < least:
            raise Fault(f"the array {name!r} holds {lowest}, which is out of range")
        return array


def _in_form(name: str, array: Array, dtype: type, shape: Shape) -> Array:
    _expect_form(name, array.dtype, array.shape, dtype, shape)
    array = np.asarray(array, dtype, order="C")
    return array if array.flags.aligned else array.copy()


def _expect_form(name: str, dtype: np.dtype, shape: Shape, wanted_dtype: type, wanted_shape: Shape) -> None:
    if shape == wanted_shape and dtype == wanted_dtype:
        return
    fits = len(shape) == len(wanted_shape) and all(w in (None, n) for n, w in zip(shape, wanted_shape, strict=True))
    if not fits or dtype.newbyteorder("=") != wanted_dtype:
        wanted = f"{np.dtype(wanted_dtype)} of shape {wanted_shape}".replace("None", "any")
        raise Fault(f"the array {name!r} is {dtype} of shape {shape}, not {wanted}")
