"""What a table offers, whichever format it comes from."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._table.spelling import Lookup
from ..._table.tables import MAX_TABLE_COLUMNS
from ...exceptions import InputError
from ..wording import listed, quoted
from . import Habits
from .decoding import Decoder
from .header import counts_up

SAVED_INDEX = re.compile(r"Unnamed: \d+(\.\d+)?")  # what pandas calls a column with no heading, and so do we


class Chunk(NamedTuple):
    """Some rows of a table. Columns are Arrow arrays, and are found by their position in the file."""

    lines: np.ndarray
    row_numbers: np.ndarray  # as pandas gives them, counting rows of empty cells too
    values: dict[int, Any]
    texts: dict[int, Any]  # cells as they were typed
    result: Any = None  # of the caller's work on the values, which are then left out


#: Work to be done on each chunk as soon as it is read, in the thread that read it. It cannot use the row numbers.
Work = Callable[[Chunk], Any] | None


def worked_on(chunk: Chunk, work: Work) -> Chunk:
    return chunk._replace(values={}, result=work(chunk)) if work and len(chunk.lines) else chunk


class Table(ABC):
    name: str
    description: str
    decoder: Decoder
    names: list[str] | None  # None without a header
    width: int
    filled: list[int]  # the columns that have a heading or, in the sample, a value
    sample: list[Sequence[str]]  # the first cells of each column
    n_records = 0  # the rows read so far, those of empty cells included

    @abstractmethod
    def chunks(
        self, values: Sequence[int], numbers: Collection[int], texts: Sequence[int], work: Work = None
    ) -> Iterator[Chunk]:
        """Read the file, once. Those of the `values` that are named in `numbers` become float64 wherever they can."""

    def habits(self) -> Habits:
        return Habits()

    def is_saved_index(self, column: int) -> bool:
        return self.names is not None and bool(SAVED_INDEX.fullmatch(self.names[column]))

    def has_row_numbers(self, column: int) -> bool:
        return self.is_saved_index(column) or counts_up(self.sample[column])

    def title(self, column: int) -> str:
        """What a message calls a column."""
        named = self.names and not self.is_saved_index(column)
        return f"column {column + 1}" + (f" ({quoted(self.names[column])})" if self.names and named else "")

    def find(self, column: str) -> int:
        """The position of a column given by name or, failing that, by number from 1."""
        if self.names and (position := Lookup(self.names).find(column)) >= 0:
            return position
        if column.isdecimal() and len(column) < 10 and 1 <= int(column) <= self.width:
            return int(column) - 1
        self.decoder.confirm(self.names or [])
        names = f"Its columns are {listed(list(map(quoted, self.names)), 30)}" if self.names else "It has no header"
        raise InputError(f"{self.name} has no column {quoted(column)}. {names}; a number from 1 to {self.width} works.")


def check_width(file: str, width: int) -> None:
    if width > MAX_TABLE_COLUMNS:
        raise InputError(
            f"{file} has {width:,} columns, and the limit for a table is {MAX_TABLE_COLUMNS:,}. "
            "Use the LIBSVM format for wider data."
        )


def unique_names(headings: Sequence[str]) -> list[str]:
    """As in pandas, an empty heading becomes "Unnamed: 0", and one that recurs becomes name.1, name.2 and so on."""
    seen: Counter[str] = Counter()
    names = []
    for position, heading in enumerate(headings):
        name = heading or f"Unnamed: {position}"
        while seen[name]:
            seen[name] += 1
            name = f"{name}.{seen[name] - 1}"
        seen[name] += 1
        names.append(name)
    return names
