"""Arrow, and the way in and out of it.

`pyarrow.array`, `pyarrow.scalar` and `to_numpy` import pandas wherever it is installed, which takes longer than a
whole small command. These conversions go through buffers instead.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ...exceptions import require

pa: Any = require("pyarrow", "cli")
pc: Any = require("pyarrow.compute", "cli")
arrow_csv: Any = require("pyarrow.csv", "cli")

Strings: TypeAlias = Any  # an Arrow array of large strings, with no nulls
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_THREADS = min(os.cpu_count() or 1, 8)


def strings(texts: Iterable[str]) -> Strings:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return pa.LargeStringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def lines_of(text: bytes) -> Strings:
    offsets = pa.py_buffer(np.array([0, len(text)], np.int64))
    return pc.split_pattern(pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(text)), "\n").flatten()


def to_bytes(cells: Strings) -> bytes:
    """The cells, end to end."""
    if not len(cells):
        return b""
    offsets = np.frombuffer(cells.buffers()[1], np.int64)
    return cells.buffers()[2][offsets[cells.offset] : offsets[cells.offset + len(cells)]].to_pybytes()


def from_numpy(values: np.ndarray) -> Any:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def to_numpy(array: Any, dtype: type) -> np.ndarray:
    """Convert booleans, numbers or the text of numbers. Other text raises `pyarrow.ArrowInvalid`."""
    if not len(array):
        return np.empty(0, dtype)
    array = array.cast(pa.uint8() if dtype is bool else pa.from_numpy_dtype(dtype))
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]


def distinct(cells: Strings) -> tuple[Strings, np.ndarray]:
    """The distinct cells in order of appearance, and each cell's place among them."""
    encoded = cells.dictionary_encode()
    return encoded.dictionary, to_numpy(encoded.indices, np.int32)


def in_threads(function: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """`map` on every core, since Arrow and NumPy release the GIL. It reads only a few items ahead."""
    with ThreadPoolExecutor(_THREADS) as pool:
        pending: deque[Future[_Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    pa.default_memory_pool().release_unused()
