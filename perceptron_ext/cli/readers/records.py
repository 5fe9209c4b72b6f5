"""Splitting lines into cells."""

import csv
import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...exceptions import InputError
from .arrow import Strings, arrow_csv, from_numpy, lines_of, pa, pc, strings, to_numpy
from .source import MAX_LINE_BYTES, Block, count
from .wording import counted

_WIDE = 1000
csv.field_size_limit(8 * MAX_LINE_BYTES)


class Record(NamedTuple):
    line: int
    cells: list[str]


def single_spaced(text: bytes) -> bytes:
    """Lines with one space for each run of spaces and tabs, and none at either end."""
    text = text.replace(b"\t", b" ")
    data = np.frombuffer(text, np.uint8)
    blank = data <= ord(" ")
    if not (blank[1:] & blank[:-1]).any():  # much quicker than the searches below
        return text.removeprefix(b" ")
    while len(shorter := text.replace(b"  ", b" ")) < len(text):
        text = shorter
    return text.replace(b" \n", b"\n").replace(b"\n ", b"\n").removeprefix(b" ")


def records(block: Block, separator: str) -> Iterator[Record]:
    """The rows that are not blank, with their cells trimmed. A quote that is never closed is an ordinary character."""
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
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield Record(block.line + at, cells)
        at += used


def split(block: Block, separator: str, width: int, needed: int, file: str) -> tuple[np.ndarray, list[Strings]]:
    """The line number of each row, and `width` columns of cells. A row may end after its first `needed` cells."""
    if regular := _split_regular(block, separator, width):
        return regular
    rows = list(records(block, separator))
    for line, cells in rows:
        if len(cells) < needed or any(cells[width:]):
            raise InputError(
                f"{file}, line {line}, column {min(len(cells), width) + 1}: this row has "
                f"{counted(len(cells), 'cell')}, and the table has {counted(needed, 'column')}."
            )
        cells += [""] * (width - len(cells))
    return np.array([row.line for row in rows], int), [strings(row.cells[j] for row in rows) for j in range(width)]


def _split_regular(block: Block, separator: str, width: int) -> tuple[np.ndarray, list[Strings]] | None:
    """Arrow splits a block whose every line is empty or one full row, as nearly all are."""
    text = single_spaced(block.text) if separator == " " else block.text
    if b'"' in text and (count(text, b'"') % 2 or f'{separator} "'.encode() in text or b'  "' in text):
        return None
    data = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    starts = np.append(0, ends + 1)[:-1]
    filled = np.flatnonzero(ends > starts)
    filler = f'{separator} \t"'.encode()
    hollow = filled[np.isin(data[starts[filled]], list(filler)) & np.isin(data[ends[filled] - 1], list(filler))]
    if blank := [i for i in hollow if not text[starts[i] : ends[i]].strip(filler)]:  # as a spreadsheet saves them
        text = b"".join(text[a:b] for a, b in zip([0, *ends[blank]], [*starts[blank], None], strict=True))
        filled = np.setdiff1d(filled, blank)
    if not len(filled):
        return None
    if width > _WIDE and b'"' not in text:  # the CSV reader's cost for each column would outweigh its work
        rows = pc.split_pattern(lines_of(text).take(from_numpy(filled)), separator)
        if (to_numpy(pc.list_value_length(rows), np.int32) != width).any():
            return None
        n = len(filled)
        cells = rows.flatten().take(from_numpy(np.arange(n * width, dtype=np.int32).reshape(n, width).T.ravel()))
        return block.line + filled, [cells.slice(j * n, n) for j in range(width)]
    names = [str(j) for j in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(text),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            arrow_csv.ParseOptions(delimiter=separator),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if table.num_rows != len(filled):
        return None
    return block.line + filled, [column.chunk(0) for column in table.combine_chunks().columns]
