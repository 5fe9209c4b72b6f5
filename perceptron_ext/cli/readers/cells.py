"""Splitting a block of lines into columns, and reading the columns of numbers."""

import csv
import functools
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._table.arrow import distinct, from_numpy, pa, strings
from ..._table.cells import Words
from ..._table.numbers import parse_numbers
from ..._table.spelling import MISSING
from ...exceptions import InputError, require
from ..wording import counted, quoted
from .source import MAX_LINE_BYTES, Block, find_all, row_ends

arrow_csv: Any = require("pyarrow.csv", "cli")
pa.enable_signal_handlers(False)  # they need a thread, and Ctrl-C is noticed after each block anyway
pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own reserves gigabytes of addresses, and is slow to first touch
csv.field_size_limit(8 * MAX_LINE_BYTES)
_GAPS = [space + gap for gap in [*MISSING, "-", ".", "None"] for space in ("", " ")]


class Record(NamedTuple):
    line: int
    cells: list[str]


class Shape(NamedTuple):
    """How the rows of a file are split."""

    separator: str
    width: int
    needed: int  # a row may end after this many cells


class Split(NamedTuple):
    """The rows of a block. An empty line is no row, but a line of bare separators is one, as it is for pandas."""

    lines: np.ndarray
    filled: np.ndarray  # whether each row has any cell
    columns: dict[int, Any]


def single_spaced(text: bytes) -> bytes:
    """Lines with one space for each run of spaces and tabs, and none at either end."""
    text = text.replace(b"\t", b" ")
    blank = np.frombuffer(text, np.uint8) <= ord(" ")
    if not (blank[1:] & blank[:-1]).any():  # much quicker than the searches below
        return text.removeprefix(b" ")
    while len(shorter := text.replace(b"  ", b" ")) < len(text):
        text = shorter
    return text.replace(b" \n", b"\n").replace(b"\n ", b"\n").removeprefix(b" ")


def records(block: Block, separator: str) -> Iterator[Record]:
    """Rows of any width, by Python's csv module. A quote that is never closed is an ordinary character."""
    lines = (single_spaced(block.text) if separator == " " else block.text).decode().split("\n")
    reader = functools.partial(csv.reader, delimiter=separator, skipinitialspace=True)
    at = 0
    while at < len(lines):
        line, used = lines[at], 1
        cells = next(reader([line + "\n"])) if '"' in line else line.split(separator)
        if cells[-1].endswith("\n"):
            onward = reader((lines[i] + "\n" for i in range(at, len(lines))), strict=True)
            try:
                cells, used = next(onward), onward.line_num
            except csv.Error:
                cells = line.split(separator)
        if len(cells) > 1 or line.strip():
            yield Record(block.line + at, cells)
        at += used


def split(block: Block, shape: Shape, wanted: Sequence[int], plain: Collection[int], decimal: str, file: str) -> Split:
    """The `wanted` columns as strings, or, where Arrow can read all the `plain` ones as numbers, those as float64."""
    text = single_spaced(block.text) if shape.separator == " " else block.text
    ends = row_ends(text, shape.separator)
    if ends is not None and len(ends) and ends[-1] == len(text) - 1:
        for numbers in [plain, ()] if plain else [()]:
            if (table := _read_csv(text, shape, wanted, numbers, decimal)) is not None:
                columns = {j: column.chunk(0) for j, column in zip(wanted, table.columns, strict=True)}
                return Split(*_rows_between(Block(block.line, text), ends, shape.separator), columns)
    return _split_irregular(block, shape, wanted, file)


def as_numbers(cells: Any, decimal: str | None) -> Any:
    """The cells as float64, if each is a number or a gap. Otherwise they stay as they are."""
    if not pa.types.is_large_string(cells.type):
        return cells
    words = Words(*distinct(cells))
    parsed = parse_numbers(words, decimal)
    return cells if parsed.strays else from_numpy(parsed.values[words.codes])


def _read_csv(text: bytes, shape: Shape, wanted: Sequence[int], numbers: Collection[int], decimal: str) -> Any:
    """Arrow's table, or None for uneven rows, a word among the numbers, or a system that lets it start no thread."""
    types = {str(j): pa.float64() if j in numbers else pa.large_string() for j in wanted}
    names = [str(j) for j in range(shape.width)]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(text),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            arrow_csv.ParseOptions(delimiter=shape.separator, newlines_in_values=b'"' in text),
            arrow_csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=_GAPS,
                decimal_point=decimal,
                check_utf8=False,
            ),
        )
    except pa.ArrowException:
        return None
    return table.combine_chunks() if table.num_rows else None


def _rows_between(block: Block, ends: np.ndarray, separator: str) -> tuple[np.ndarray, np.ndarray]:
    """The line of each row that ends at one of `ends`, and whether it has any cell."""
    text, data = block.text, np.frombuffer(block.text, np.uint8)
    starts = np.append(0, ends[:-1] + 1)
    lines = np.searchsorted(find_all(text, "\n"), starts) if b'"' in text else np.arange(len(ends), dtype=np.int64)
    lines, starts, ends = (each[ends > starts] for each in (lines, starts, ends))
    filler = f'{separator} \t"'.encode()
    is_filler = np.zeros(256, bool)
    is_filler[list(filler)] = True
    filled = ~(is_filler[data[starts]] & is_filler[data[np.minimum(starts + 1, ends - 1)]] & is_filler[data[ends - 1]])
    for row in np.flatnonzero(~filled):
        filled[row] = bool(text[starts[row] : ends[row]].strip(filler))
    return block.line + lines, filled


def _split_irregular(block: Block, shape: Shape, wanted: Sequence[int], file: str) -> Split:
    rows = list(records(block, shape.separator))
    filled = [any(map(str.strip, row.cells)) for row in rows]
    for (line, cells), has_cells in zip(rows, filled, strict=True):
        if has_cells and (len(cells) < shape.needed or any(map(str.strip, cells[shape.width :]))):
            raise InputError(
                f"{file}, line {line}, column {min(len(cells), shape.width) + 1}: this row has "
                f"{counted(len(cells), 'cell')}, and the table has {counted(shape.needed, 'column')}. "
                f"It reads {quoted(shape.separator.join(cells))}."
            )
        cells += [""] * (shape.width - len(cells))
    columns = {j: strings([row.cells[j] for row in rows]) for j in wanted}
    return Split(np.array([row.line for row in rows], np.int64), np.array(filled, bool), columns)
