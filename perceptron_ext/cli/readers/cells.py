"""Sorting the cells of a block into numbers, words and missing values."""

import mmap
from typing import NamedTuple

import numpy as np

from .arrow import Strings, distinct, from_numpy, pa, pc, strings, to_bytes, to_numpy
from .spelling import COULD_BE_NUMBER, MISSING, to_number

_MISSING = strings(MISSING)


class Words(NamedTuple):
    """The cells of a column that are neither numbers nor missing."""

    rows: np.ndarray
    cells: Strings


class Chunk(NamedTuple):
    """Some rows of a table. No column has a type yet, since that depends on all of its rows."""

    lines: np.ndarray
    numbers: np.ndarray  # one row for each column; NaN for a word or a missing value
    words: dict[int, Words]
    labels: Strings | None


def parse(columns: list[Strings], n_rows: int, decimal: str | None) -> tuple[np.ndarray, dict[int, Words]]:
    """The `numbers` and `words` of a chunk."""
    # The allocator keeps what is freed. A mapping goes back to the system as soon as its chunk is in the matrix.
    memory = mmap.mmap(-1, 8 * len(columns) * n_rows + 8, access=mmap.ACCESS_COPY)
    numbers = np.ndarray((len(columns), n_rows), np.float64, memory)
    words = {}
    # Some 100,000 cells at a time stay in the cache, and spare a wide table a call for each column.
    step = max(1, 100_000 // n_rows)
    for start in range(0, len(columns), step):
        group = columns[start : start + step]
        if (values := _plain_numbers(group, decimal)) is not None:
            numbers[start : start + step] = values.reshape(len(group), n_rows)
            continue
        for j, cells in enumerate(group, start):
            if (values := _plain_numbers([cells], decimal)) is None:
                values, found = _mixed(cells, decimal)
                if len(found.rows):
                    words[j] = found
            numbers[j] = values
    return numbers, words


def _plain_numbers(columns: list[Strings], decimal: str | None) -> np.ndarray | None:
    """The values of columns that hold only plain numbers and missing values, as most do."""
    cells, n_rows = pa.concat_arrays(columns), len(columns[0])
    # Arrow is slow to fail on many cells, so the tops of the columns are tried first.
    tops = [top.strip() for top in cells.take(from_numpy(np.arange(0, len(cells), n_rows)[:50])).to_pylist()]
    if any(top not in MISSING and to_number(top) is None for top in tops):
        return None
    text = to_bytes(cells)
    if decimal == ",":
        if b"." in text:
            return None
        buffers = [None, cells.buffers()[1], pa.py_buffer(text.replace(b",", b"."))]
        cells = pa.Array.from_buffers(cells.type, len(cells), buffers)
    if b" " in text or b"\t" in text:
        cells = pc.ascii_trim_whitespace(cells)
    present = to_numpy(pc.binary_length(cells), np.int64) > 0
    if any(mark in text for mark in (b"?", b"N", b"n")):
        present &= ~to_numpy(pc.is_in(cells, value_set=_MISSING), bool)
    try:
        if present.all():
            values = to_numpy(cells, np.float64)
        else:  # Arrow skips the cells that a bitmap marks as null
            buffers = [pa.py_buffer(np.packbits(present, bitorder="little")), *cells.buffers()[1:]]
            values = np.where(present, to_numpy(pa.Array.from_buffers(cells.type, len(cells), buffers), float), np.nan)
    except pa.ArrowInvalid:
        return None
    return None if np.isinf(values).any() else values


def _mixed(cells: Strings, decimal: str | None) -> tuple[np.ndarray, Words]:
    """Each distinct cell is looked at once, and in Python only if it might be a number."""
    kinds, codes = distinct(cells)
    kinds = pc.utf8_trim_whitespace(kinds)
    values = np.full(len(kinds), np.nan)
    hopeful = pc.match_substring_regex(kinds, COULD_BE_NUMBER)
    values[to_numpy(hopeful, bool)] = np.array(
        [to_number(c, decimal) for c in kinds.filter(hopeful).to_pylist()], float
    )
    is_word = np.isnan(values) & ~to_numpy(pc.is_in(kinds, value_set=_MISSING), bool)
    rows = np.flatnonzero(is_word[codes])
    return values[codes], Words(rows, kinds.take(from_numpy(codes[rows])))
