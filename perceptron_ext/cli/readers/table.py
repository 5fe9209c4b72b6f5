"""A delimited table, read in chunks."""

import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeVar

from ...exceptions import InputError
from . import SEPARATORS
from .arrow import in_threads, pc
from .cells import Chunk, parse
from .layout import SAVED_INDEX, counts_up, find_layout
from .records import split
from .source import Block, Options, Source
from .spelling import Lookup
from .wording import column_title, counted, listed, quoted

_Result = TypeVar("_Result")


class Table:
    def __init__(
        self, source: Source, options: Options, known: Collection[str] | None = None, labels: bool = False
    ) -> None:
        self.source, self.name = source, source.name
        self.layout = find_layout(source, options, known, labels)
        self.names = self.layout.names
        # Each column of each block has a fixed cost, so a wide table needs larger blocks.
        source.block_bytes *= min(1 + self.layout.width // 512, 4)

    def describe(self) -> str:
        layout, parts = self.layout, [self.source.describe()]
        if not self.source.sheet and layout.width > 1:
            parts += [f"{name}-separated" for name, mark in SEPARATORS.items() if mark == layout.separator]
        parts += ["decimal commas"] * (layout.decimal == ",")
        parts += [f"{counted(layout.titles, 'title row')} skipped"] * (layout.titles > 0)
        return ", ".join([*parts, "header" if self.names else "no header"])

    def has_row_numbers(self, column: int) -> bool:
        """Whether the heading or the first rows show a saved index."""
        saved = self.names is not None and SAVED_INDEX.fullmatch(self.names[column])
        return bool(saved) or counts_up([row[column] for row in self.layout.sample])

    def title(self, column: int) -> str:
        return column_title(column, self.names[column] if self.names else None)

    def cell(self, line: int, column: int) -> str:
        """Where a cell is, for a message."""
        return f"{self.name}, line {line}, {self.title(column)}"

    def find(self, column: str) -> int:
        """The position of a column given by name or, failing that, by number from 1."""
        if self.names and (position := Lookup(self.names).find(column)) >= 0:
            return position
        if column.isdecimal() and len(column) < 10 and 1 <= int(column) <= self.layout.width:
            return int(column) - 1
        names = (
            f"Its columns are {listed([quoted(n) for n in self.names if n], 30)}" if self.names else "It has no header"
        )
        raise InputError(
            f"{self.name} has no column {quoted(column)}. {names}; a number from 1 to {self.layout.width} works."
        )

    def read(self, columns: Sequence[int], target: int | None, then: Callable[[Chunk], _Result]) -> Iterator[_Result]:
        """Yield `then(chunk)` for each chunk of `columns`, in order. The `target` column stays text."""
        layout = self.layout

        def work(block: Block) -> list[_Result]:
            lines, cells = split(block, layout.separator, layout.width, layout.filled[-1] + 1, self.name)
            if not len(lines):
                return []
            labels = None if target is None else pc.utf8_trim_whitespace(cells[target])
            return [then(Chunk(lines, *parse([cells[j] for j in columns], len(lines), layout.decimal), labels))]

        first = Block(layout.first_line, self.source.head.split(b"\n", layout.first_line - 1)[-1])
        return itertools.chain.from_iterable(in_threads(work, itertools.chain([first], self.source.rest)))
