"""Arrow, and the way in and out of it.

`pyarrow.array`, `pyarrow.scalar` and `to_numpy` import pandas wherever it is installed, which takes longer than a
whole small job. These conversions go through buffers instead.
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from .._core.types import Array
from ..exceptions import require


class _OnFirstUse:
    """A module that is imported when it is first needed. Arrays of numbers and lists of texts never need Arrow."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # tools that inspect a module's variables must not cause the import
            raise AttributeError(name)
        value = getattr(require(self._module, "table"), name)
        setattr(self, name, value)
        return value


pa: Any = _OnFirstUse("pyarrow")
pc: Any = _OnFirstUse("pyarrow.compute")

Strings: TypeAlias = Any  # an Arrow array of large strings


def packed(texts: Iterable[str]) -> tuple[bytes, Array]:
    """The texts end to end in UTF-8, and the offsets at which they start and end."""
    encoded = [b"", *[text.encode("utf-8", "replace") for text in texts]]
    return b"".join(encoded), np.add.accumulate(np.fromiter(map(len, encoded), np.int64, len(encoded)))


def strings(texts: Iterable[str]) -> Strings:
    data, offsets = packed(texts)
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))


def from_numpy(values: Array, present: Array | None = None) -> Any:
    """Numbers or timestamps as an Arrow array, with nulls where `present` is false."""
    bitmap = None if present is None else pa.py_buffer(np.packbits(present, bitorder="little"))
    buffer = pa.py_buffer(np.ascontiguousarray(values).view(np.uint8))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [bitmap, buffer])


def view(array: Any, dtype: Any, extra: int = 0) -> Array:
    """The values of an Arrow array, whose items are of this type. What stands at a null is arbitrary."""
    if not len(array):
        return np.zeros(extra, dtype)
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array) + extra)[array.offset :]


def to_numpy(array: Any, dtype: type) -> Array:
    """Convert booleans, numbers or the text of numbers. Other text raises `pyarrow.ArrowInvalid`."""
    return view(array.cast(pa.uint8() if dtype is bool else pa.from_numpy_dtype(dtype)), dtype)


def with_nan(values: Array, array: Any) -> Array:
    """The values, with NaN wherever the Arrow array has a null."""
    return np.where(to_numpy(array.is_null(), bool), np.nan, values) if array.null_count else values


def distinct(cells: Any) -> tuple[Any, Array]:
    """The distinct cells in order of appearance, a null among them if there is one, and each cell's place there."""
    if isinstance(cells, pa.DictionaryArray):
        places, codes = distinct(cells.indices)
        return cells.dictionary.take(places), codes
    encoded = pc.call_function("dictionary_encode", [cells], pc.DictionaryEncodeOptions("encode"))
    return encoded.dictionary, view(encoded.indices, np.int32)
