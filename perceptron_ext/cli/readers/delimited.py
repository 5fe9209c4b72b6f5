"""A table of delimited text. A sheet of a workbook is read as such text too."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ..._table.arrow import from_numpy, pc
from ..._table.spelling import is_no_number
from ...exceptions import InputError
from ..wording import counted
from . import SEPARATORS, Expected, Habits, Options
from .cells import Shape, as_numbers, split
from .header import find_start, fitted
from .layout import decimal_marks, find_separator, first_rows, usual_width
from .source import Block, Source
from .table import Chunk, Table, Work, check_width, unique_names, worked_on
from .workbook import LINE_BREAK, Sheet

_PLAIN = {mark: re.compile(rf"[-+\d{mark}eE]+") for mark in ".,"}  # what Arrow reads as a number by itself


class DelimitedTable(Table):
    def __init__(self, source: Source, options: Options, expected: Expected, sheet: Sheet | None = None) -> None:
        self.name, self.decoder, self._source, self._sheet = source.name, source.decoder, source, sheet
        self._separator = "," if sheet else options.separator or find_separator(source.head, expected)
        self._find_rows(options, expected)
        self._marks: list[str | None] = [options.decimal] * self.width
        if sheet:
            self._marks = sheet.decimal_marks
        elif options.decimal is None:
            usual = expected.habits.decimal if expected.habits.separator == self._separator else None
            self._marks = decimal_marks(self.sample, self._separator, usual, self.name)
        marks = Counter(filter(None, self._marks))
        self._decimal = max(marks, key=marks.__getitem__, default=None)
        if self.width > 256:  # each column of each block has a fixed cost
            source.block_bytes = min(self.width * 2**12, 2**25)

    def _find_rows(self, options: Options, expected: Expected) -> None:
        rows = first_rows(self._source.head, self._separator)
        if not rows:
            raise InputError(f"{self.name} has no rows{f' below line {options.skip}' * bool(options.skip)}.")
        self.width = usual_width(rows)
        check_width(self.name, self.width)
        start = find_start(rows, self.width, options._replace(separator=self._separator), expected.names, self.name)
        if start.doubtful and (expected.names is not None or not (expected.one_column or self.width == 1)):
            raise InputError(
                f"{self.name}, line {rows[start.row - 1].line}: this could be a header or data. "
                "Pass --header or --no-header, or --skip N to leave out the first N lines."
            )
        if start.row == len(rows):
            raise InputError(f"{self.name} has a header and no rows below it. If that line is data, pass --no-header.")
        headings = start.names and [name.replace(LINE_BREAK, "\n") for name in start.names]
        self.names = headings and unique_names(headings)
        self.sample = list(zip(*(fitted(row.cells, self.width) for row in rows[start.row :]), strict=True))
        self.filled = [j for j in range(self.width) if (headings and headings[j]) or any(self.sample[j])]
        self._n_skipped = start.row - bool(headings) + (options.skip or 0)
        self._first_line = rows[start.row].line
        self._n_leading = self._count_empty_rows(rows[start.row - 1].line if start.row else 0)

    def _count_empty_rows(self, last_heading: int) -> int:
        """The rows of empty cells between the header and the first values, which pandas numbers too."""
        head = self._source.head
        lines = head.text.split(b"\n", self._first_line - head.line)[max(last_heading + 1 - head.line, 0) : -1]
        return sum(bool(line.strip(b" ")) and not line.strip(f'{self._separator} "'.encode()) for line in lines)

    @property
    def description(self) -> str:  # type: ignore[override]
        if self._sheet:
            parts = [f"sheet {self._sheet.name!r}"]
        else:
            parts = [(self.decoder.encoding or "utf-8").upper().removesuffix("-SIG")]
            parts += [f"{name}-separated" for name, mark in SEPARATORS.items() if mark == self._separator]
            parts = parts[: self.width]
        parts += ["decimal commas"] * (self._decimal == ",")
        parts += [f"{counted(self._n_skipped, 'title row')} skipped"] * (self._n_skipped > 0)
        return ", ".join([*parts, "header" if self.names else "no header"])

    def habits(self) -> Habits:
        if self._sheet:
            return Habits()
        is_unicode = (self.decoder.encoding or "utf").lower().startswith("utf")
        return Habits(None if is_unicode else self.decoder.encoding, self._separator, self._decimal)

    def chunks(
        self, values: Sequence[int], numbers: Collection[int], texts: Sequence[int], work: Work = None
    ) -> Iterator[Chunk]:
        shape = Shape(self._separator, self.width, self.filled[-1] + 1)
        wanted, decimal = sorted({*values, *texts}) or [0], self._decimal or "."
        plain = {j for j in numbers if j not in texts and self._is_plain(j, decimal)}

        def read(block: Block) -> tuple[Chunk, int]:
            lines, filled, columns = split(block, shape, wanted, plain, decimal, self.name)
            rows = np.flatnonzero(filled).astype(np.int64)
            if len(rows) < len(lines):
                columns = {j: cells.take(from_numpy(rows)) for j, cells in columns.items()}
            if self._sheet and LINE_BREAK.encode() in block.text:
                columns |= {j: pc.replace_substring(columns[j], LINE_BREAK, "\n") for j in wanted if j not in plain}
            typed = {j: as_numbers(columns[j], self._marks[j]) if j in numbers else columns[j] for j in values}
            return worked_on(Chunk(lines[rows], rows, typed, {j: columns[j] for j in texts}), work), len(lines)

        self.n_records = self._n_leading
        for chunk, n_records in self._source.map_blocks(read, self._first_line):
            if len(chunk.lines):
                yield chunk._replace(row_numbers=self.n_records + chunk.row_numbers)
            self.n_records += n_records

    def _is_plain(self, column: int, decimal: str) -> bool:
        cells = [cell for cell in self.sample[column] if not is_no_number(cell)]
        return (self._marks[column] or ".") == decimal and bool(_PLAIN[decimal].fullmatch("".join(cells)))
