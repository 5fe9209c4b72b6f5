"""The encoding of a whole table: its columns, and the rows of features that they give.

The features of numbers, categories and dates come first, in the order of the columns. Those of texts follow.
"""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .._core.table import table_loops
from .._core.types import Array, Csr, Floats, Indices, Matrix
from .._threads import threads_worth
from .calendar import DateColumn
from .cells import as_cells
from .columns import Column
from .errors import ColumnError, Key
from .layout import Design
from .roles import NUMBER
from .sparse import side_by_side
from .tables import Table, match, transposed
from .texts import TextColumn, Texts
from .threads import in_threads

#: Work is counted in bytes of text, and a cell takes about as long as this many.
CELL_WORK = 2
#: The work that pays for waking a thread, and the work in one block, whose features then stay in the cache.
THREAD_WORK = BLOCK_WORK = 2**16
#: A block of a wide table still has this many rows, since each of its columns costs a call.
LEAST_BLOCK_ROWS = 512
#: Rows with at most this many features for each entry are quicker to train on as dense ones.
DENSE = 4


class Inputs(NamedTuple):
    """A table's rows, ready to be encoded."""

    parts: Any  # numbers or codes: a list with an array for each part of the layout, or a matrix with a row for each
    texts: list[Texts]
    n_rows: int

    def cells(self, some: slice | Array) -> Floats:
        if isinstance(self.parts, np.ndarray):
            return transposed(self.parts.T[some], np.float64)
        return np.array([values[some] for values in self.parts], np.float64)

    def blocks(self, n_jobs: int | None) -> tuple[list[slice], int]:
        """Ranges of rows of about equal work, and the threads that they are worth."""
        per_row = CELL_WORK * len(self.parts)
        work = per_row * self.n_rows + sum([texts.n_bytes for texts in self.texts])
        if work < 2 * THREAD_WORK:
            return [slice(0, self.n_rows)], 1
        n_threads = threads_worth(work, THREAD_WORK, n_jobs)
        n_blocks = -(-work // (max(BLOCK_WORK, LEAST_BLOCK_ROWS * per_row) * n_threads)) * n_threads
        ends = np.arange(1, n_blocks) * work // n_blocks
        if self.texts:
            done = sum((texts.offsets - texts.offsets[0] for texts in self.texts), np.arange(self.n_rows + 1) * per_row)
            ends = np.searchsorted(done, ends)
        else:
            ends //= per_row
        edges = sorted({0, *ends.tolist(), self.n_rows})
        return list(itertools.starmap(slice, itertools.pairwise(edges))), n_threads


def column_threads(table: Table, n_jobs: int | None) -> int:
    """Short columns are mostly Python's work, which threads cannot share."""
    return threads_worth(table.n_rows, 2**13, n_jobs)


@dataclass
class Encoding:
    columns: list[Column]
    design: Design
    term_frequencies: Floats  # for each term, the share of the training rows that hold it
    scaled: bool  # if not, numbers are passed on exactly, in float64

    def __post_init__(self) -> None:
        self.keys: list[Key] = [column.key for column in self.columns]
        self.used = [j for j, column in enumerate(self.columns) if column.reader is not None]
        readers = [(j, self.columns[j].reader) for j in self.used]
        self.texts = {j: reader for j, reader in readers if isinstance(reader, TextColumn)}
        #: For each part of the layout, its column and its name within that.
        self.parts = [
            (j, name)
            for j, reader in readers
            if j not in self.texts
            for name in (reader.parts if isinstance(reader, DateColumn) else [""])
        ]
        self._all_numbers = all(column.role.role == NUMBER for column in self.columns)
        layout = self.design.layout
        self.n_features = len(layout.heights) + len(self.term_frequencies)
        _, n_knots, flags = layout.parts.T
        self._n_entries = len(n_knots) + int(2 * np.count_nonzero(n_knots > 0) + np.count_nonzero(flags >= 0))
        self._is_dense = not self.texts and self.n_features <= DENSE * self._n_entries

    @functools.cached_property
    def spans(self) -> list[slice]:
        """The features of each part, and then of each text column."""
        n_fixed = len(self.design.layout.heights)
        edges = itertools.accumulate((len(text.idf) for text in self.texts.values()), initial=n_fixed)
        return list(itertools.starmap(slice, itertools.pairwise([*self.design.layout.parts[:, 0].tolist(), *edges])))

    @functools.cached_property
    def span_owners(self) -> Indices:
        """The column that each span comes from."""
        return np.array([*(j for j, _ in self.parts), *self.texts], np.int32)

    @functools.cached_property
    def owners(self) -> Indices:
        """The column that each feature comes from."""
        return self.span_owners.repeat([span.stop - span.start for span in self.spans])

    def find(self, table: Table) -> list[tuple[Column, Any]]:
        """Each column that the model uses, with its cells in this table."""
        if not table.keys:  # an empty list has no rows, of whatever columns
            return [(self.columns[j], []) for j in self.used]
        places = match(table, self.keys, self.used)
        return [(self.columns[j], table.columns[place]) for j, place in zip(self.used, places, strict=True)]

    def read(self, table: Table, n_jobs: int | None) -> Inputs:
        def read_column(found: tuple[Column, Any]) -> list[Any]:
            (key, _, reader), cells = found
            assert reader is not None
            try:
                return reader.read(as_cells(cells))
            except ColumnError as error:
                error.of(key)
                raise

        if table.is_matrix_of_numbers and table.keys == self.keys and self._all_numbers:
            return Inputs(table.columns, [], table.n_rows)
        inputs = Inputs([], [], table.n_rows)
        for series in in_threads(read_column, self.find(table), column_threads(table, n_jobs)):
            (inputs.texts if type(series[0]) is Texts else inputs.parts).extend(series)
        return inputs

    def rows(self, inputs: Inputs, some: slice | Array, backend: str, sparse: bool = False) -> Matrix:
        """The features of a range of rows or, in a table with no text, of any rows."""
        blocks = []
        if self.parts:
            cells = inputs.cells(some)
            if np.isinf(cells).any():
                refuse_infinity(inputs.parts, [self.keys[j] for j, _ in self.parts])
            if self._is_dense and not sparse:
                return self._dense_rows(cells, backend)
            blocks.append(self.sparse_rows(cells, backend))
        for column, texts in zip(self.texts.values(), inputs.texts, strict=True):
            assert isinstance(some, slice)
            blocks.append(column.encode(texts.rows(some), backend))
        return side_by_side(blocks)

    def _entries(self, cells: Floats, backend: str) -> tuple[Array, Array]:
        shape = cells.shape[1], self._n_entries
        values, columns = np.empty(shape, np.float32 if self.scaled else np.float64), np.empty(shape, np.int32)
        table_loops(backend, "features").encode(cells, self.design.layout, values, columns)
        return values, columns

    def _dense_rows(self, cells: Floats, backend: str) -> Array:
        values, columns = self._entries(cells, backend)
        if self._n_entries == self.n_features:  # every feature has its own entry
            return values
        out = np.zeros((len(values), self.n_features), values.dtype)
        table_loops(backend, "features").scatter(values, columns, out)
        return out

    def sparse_rows(self, cells: Floats, backend: str) -> Csr:
        """The features of the layout's parts. `cells` has a row for each part."""
        values, columns = self._entries(cells, backend)
        starts = np.arange(0, values.size + 1, self._n_entries, dtype=np.int32)
        return Csr(values.ravel(), columns.ravel(), starts, (len(values), len(self.design.layout.heights)))


def refuse_infinity(parts: Sequence[Array], keys: Sequence[Key]) -> NoReturn:
    key, infinite = next((key, found) for key, x in zip(keys, parts, strict=True) if (found := np.isinf(x)).any())
    raise ColumnError("the number is infinite.", "Replace it, or leave the cell empty.", int(infinite.argmax())).of(key)
