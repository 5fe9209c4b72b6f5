"""Turning chunks of a table into the rows of a matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...exceptions import InputError, require
from .arrow import distinct, in_threads
from .cells import Chunk
from .schema import CATEGORY, NUMBER, Column
from .spelling import Lookup, is_no_number, to_number
from .table import Table
from .wording import quoted

_SMALL = 2**22  # cells that take less time to fill than SciPy takes to import


def not_a_number(table: Table, position: int, chunk: Chunk, slot: int, training: bool) -> InputError | None:
    """The error for the first word in a column of numbers, if there is one."""
    if slot not in chunk.words:
        return None
    kinds, codes = distinct(chunk.words[slot].cells)
    for code, word in enumerate(kinds.to_pylist()):
        if is_no_number(word):
            continue
        where = table.cell(chunk.lines[chunk.words[slot].rows[np.argmax(codes == code)]], position)
        if to_number(word) is not None:
            return InputError(
                f"{where}: the comma in {quoted(word)} could mark decimals or thousands. "
                "Pass --decimal comma or --decimal point."
            )
        remedy = ", or name the column in --categories or --drop" * training
        return InputError(f"{where}: {quoted(word)} is not a number, in a column of numbers. Correct the cell{remedy}.")
    return None


class Encoder:
    """Encodes `columns`, which lie at `positions` in the table and, in that order, in its chunks."""

    def __init__(self, table: Table, columns: Sequence[Column], positions: Sequence[int]) -> None:
        self._table, self._positions = table, positions
        starts = np.cumsum([0] + [column.width for column in columns])
        self.width, self._starts = int(starts[-1]), starts
        self.unseen: list[tuple[int, int, str]] = []  # a new category of each chunk and column: line, position, word
        self._used = [slot for slot, column in enumerate(columns) if column.width]
        self._numeric = [slot for slot, column in enumerate(columns) if column.role == NUMBER]
        self._medians = np.array([columns[slot].median for slot in self._numeric], float)
        self._lookups = {slot: Lookup(c.categories) for slot, c in enumerate(columns) if c.role == CATEGORY}

    def encode(self, chunk: Chunk) -> Any:
        if not self._lookups:
            return self._numbers(chunk).T
        return self._sparse(chunk) if self._wants_sparse(len(chunk.lines)) else self._dense(chunk)

    def encode_all(self, chunks: list[Chunk]) -> Any:
        """One matrix. It empties `chunks` as it goes, so that the data is not held twice."""
        ends = np.cumsum([len(chunk.lines) for chunk in chunks])
        chunks.reverse()
        if self._wants_sparse(ends[-1]):
            parts = list(in_threads(self._sparse, (chunks.pop() for _ in ends)))
            return require("scipy.sparse", "cli").vstack(parts, format="csr")
        X = np.zeros((ends[-1], self.width))
        jobs = ((chunks.pop(), rows) for rows in np.split(X, ends[:-1]))
        for _ in in_threads(lambda job: self._dense(*job), jobs):
            pass
        return X

    def _wants_sparse(self, n_rows: int) -> bool:
        return self.width > 3 * len(self._used) and n_rows * self.width > _SMALL

    def _dense(self, chunk: Chunk, X: np.ndarray | None = None) -> np.ndarray:
        X = np.zeros((len(chunk.lines), self.width)) if X is None else X
        X[:, self._starts[self._numeric] if self._lookups else slice(None)] = self._numbers(chunk).T
        for slot in self._lookups:
            codes = self._codes(chunk, slot)
            rows = np.flatnonzero(codes >= 0)
            X[rows, self._starts[slot] + codes[rows]] = 1
        return X

    def _sparse(self, chunk: Chunk) -> Any:
        values = np.zeros(chunk.numbers.shape[::-1])
        indices = np.tile(self._starts[:-1].astype(np.int32), (len(values), 1))
        values[:, self._numeric] = self._numbers(chunk).T
        for slot in self._lookups:
            codes = self._codes(chunk, slot)
            values[:, slot] = codes >= 0
            indices[:, slot] += codes
        kept = values != 0
        arrays = values[kept], indices[kept], np.append(0, np.cumsum(kept.sum(axis=1)))
        return require("scipy.sparse", "cli").csr_matrix(arrays, shape=(len(values), self.width))

    def _numbers(self, chunk: Chunk) -> np.ndarray:
        for slot in sorted(chunk.words.keys() & self._numeric):
            if error := not_a_number(self._table, self._positions[slot], chunk, slot, training=False):
                raise error
        numbers = chunk.numbers if len(self._numeric) == len(chunk.numbers) else chunk.numbers[self._numeric]
        if (missing := np.isnan(numbers)).any():
            numbers = np.where(missing, self._medians[:, None], numbers)
            for row, column in np.argwhere(np.isnan(numbers.T))[:1]:
                raise InputError(
                    f"{self._table.cell(chunk.lines[row], self._positions[self._numeric[column]])}: the number is "
                    "missing, and a model saved from Python has no median to put in its place."
                )
        return numbers

    def _codes(self, chunk: Chunk, slot: int) -> np.ndarray:
        """The category of each row, or -1 where it is missing or was never seen."""
        find, values = self._lookups[slot].find, chunk.numbers[slot]
        codes = np.full(len(values), -1, np.int32)
        if (is_number := ~np.isnan(values)).any():
            numbers, inverse = np.unique(values[is_number], return_inverse=True)
            codes[is_number] = np.array([find(number) for number in numbers.tolist()])[inverse]
        if slot in chunk.words:
            kinds, inverse = distinct(chunk.words[slot].cells)
            places = [place if (place := find(w)) >= 0 else find(w.removesuffix(".")) for w in kinds.to_pylist()]
            codes[chunk.words[slot].rows] = np.array(places)[inverse]
            if -1 in places:
                self.unseen.append((int(chunk.lines[0]), self._positions[slot], kinds[places.index(-1)].as_py()))
        return codes
