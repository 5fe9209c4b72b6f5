"""LIBSVM text: on each line a label, then index:value pairs."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._table.arrow import from_numpy, pa, pc, to_numpy
from ..._table.spelling import to_number
from ..._validation.limits import MAX_COLUMNS
from ...exceptions import InputError, require
from ..wording import quoted
from .cells import single_spaced
from .source import Block, Source
from .table import Chunk, Work, worked_on

_IGNORED = re.compile(rb"#.*|\bqid:\d+")
_ROW = re.compile(rb"([^\s:,;]+|\d+(,\d+)+|[+-]?\d+:[^\s:,;]+)( [+-]?\d+:[^\s:,;]+)*")
_PAIR = re.compile(r"(\d+):([-+.\deE]+)", re.ASCII)


def is_libsvm(source: Source) -> bool:
    """Whether most of the first lines have the form, so that a damaged one is reported as such."""
    lines = [line for line in _tidied(source.head.text[: 2**16]).split(b"\n")[:100] if line]
    rows = [line for line in lines if _ROW.fullmatch(line[: line.rfind(b" ", 0, 200)] if len(line) > 200 else line)]
    return 2 * len(rows) > len(lines) and any(b":" in row for row in rows) and not _are_times(rows)


def _are_times(rows: list[bytes]) -> bool:
    return all(re.fullmatch(rb"[^:]*|[012]?\d:[0-5]\d", row) for row in rows)


class LibsvmFile:
    """In its chunks, `texts[0]` holds the labels and `values[0]` a CSR matrix with index i in column i."""

    description = "LIBSVM"
    names = None
    n_records = 0  # the rows read so far

    def __init__(self, source: Source) -> None:
        self.name, self.decoder, self._source = source.name, source.decoder, source

    def title(self, column: int) -> str:
        return f"column {column + 1}"

    def chunks(self, need_labels: bool, work: Work = None) -> Iterator[Chunk]:
        """Read the file, once."""
        sparse = require("scipy.sparse", "cli")
        for chunk in self._source.map_blocks(lambda block: worked_on(self._read(block, need_labels, sparse), work)):
            if len(chunk.lines):
                yield chunk._replace(row_numbers=self.n_records + chunk.row_numbers)
            self.n_records += len(chunk.lines)

    def _read(self, block: Block, need_labels: bool, sparse: Any) -> Chunk:
        block = Block(block.line, _tidied(block.text))
        rows = _lines_of(block.text)
        filled = np.flatnonzero(to_numpy(pc.binary_length(rows), np.int64))
        lines, fields = block.line + filled, pc.split_pattern(rows.take(from_numpy(filled)), " ")
        starts, fields = to_numpy(fields.offsets, np.int64), fields.flatten()
        firsts = fields.take(from_numpy(starts[:-1]))
        labelled = ~to_numpy(pc.match_substring(firsts, ":"), bool)
        if need_labels:
            self._check_labels(firsts, labelled, lines)
        pairs = fields.take(from_numpy(np.delete(np.arange(len(fields), dtype=np.int64), starts[:-1][labelled])))
        if (parsed := _parse_pairs(pairs)) is not None:
            indptr = starts - np.append(0, np.cumsum(labelled, dtype=np.int64))
            matrix = sparse.csr_matrix((*parsed, indptr), shape=(len(lines), MAX_COLUMNS + 1))
            matrix.sum_duplicates()
            if matrix.nnz == len(pairs):
                return Chunk(lines, np.arange(len(lines), dtype=np.int64), {0: matrix}, {0: firsts})
        raise _first_fault(self.name, block)

    def _check_labels(self, firsts: Any, labelled: np.ndarray, lines: np.ndarray) -> None:
        for row in np.flatnonzero(to_numpy(pc.match_substring(firsts, ","), bool))[:1]:
            raise InputError(
                f"{self.name}, line {lines[row]}, column 1: {quoted(firsts[row].as_py())} is a list of labels, "
                "and rows with several labels are not supported."
            )
        if not labelled.all():
            raise InputError(f"{self.name}, line {lines[labelled.argmin()]}, column 1: the label is missing.")


def _lines_of(text: bytes) -> Any:
    offsets = pa.py_buffer(np.array([0, len(text)], np.int64))
    return pc.split_pattern(pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(text)), "\n").flatten()


def _tidied(text: bytes) -> bytes:
    return single_spaced(_IGNORED.sub(b"", text) if b"#" in text or b"q" in text else text)


def _parse_pairs(pairs: Any) -> tuple[np.ndarray, np.ndarray] | None:
    """The values and the indices, or None if any pair is faulty."""
    halves = pc.split_pattern(pairs, ":")
    if (to_numpy(pc.list_value_length(halves), np.int32) != 2).any():
        return None
    halves, evens = halves.flatten(), np.arange(0, 2 * len(pairs), 2, dtype=np.int64)
    try:
        indices = to_numpy(halves.take(from_numpy(evens)), np.int32)
        values = to_numpy(halves.take(from_numpy(evens + 1)), np.float64)
    except pa.ArrowInvalid:
        return None
    sound = np.isfinite(values).all() and ((indices >= 0) & (indices <= MAX_COLUMNS)).all()
    return (values.copy(), indices.copy()) if sound else None


def _first_fault(file: str, block: Block) -> InputError:
    for line, row in enumerate(block.text.decode().split("\n"), block.line):
        seen = set()
        for column, field in enumerate(row.split(" "), 1):
            if column == 1 and ":" not in field:
                continue
            where, pair = f"{file}, line {line}, column {column}", _PAIR.fullmatch(field)
            if not pair or to_number(pair[2]) is None:
                return InputError(f"{where}: {quoted(field)} is not an index and a finite number, such as 3:0.5.")
            if (index := float(pair[1])) > MAX_COLUMNS:
                return InputError(f"{where}: the index in {quoted(field)} is past the limit of {MAX_COLUMNS:,}.")
            if index in seen:
                return InputError(f"{where}: index {pair[1]} is given twice.")
            seen.add(index)
    return InputError(f"{file}, from line {block.line}: this is not LIBSVM text.")
