"""LIBSVM text: on each line a label, then index:value pairs."""

import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._validation.limits import MAX_COLUMNS
from ...exceptions import InputError, require
from .arrow import Strings, from_numpy, in_threads, lines_of, pa, pc, to_numpy
from .records import single_spaced
from .source import Block, Source
from .spelling import to_number
from .wording import quoted

_IGNORED = re.compile(rb"#.*|\bqid:\d+")
_ROW = re.compile(rb"([^\s:,;]+|[+-]?\d+:[^\s:,;]+)( [+-]?\d+:[^\s:,;]+)*")
_PAIR = re.compile(r"(\d+):([-+.\deE]+)", re.ASCII)


class SparseChunk(NamedTuple):
    lines: np.ndarray
    matrix: Any  # CSR, with index i in column i
    labels: Strings | None


def is_libsvm(source: Source) -> bool:
    """Whether most of the first lines have the form, so that a damaged one is reported as such."""
    lines = [line for line in _tidied(source.head[: 2**16]).split(b"\n")[:100] if line]
    rows = [line for line in lines if _ROW.fullmatch(line[: line.rfind(b" ", 0, 200)] if len(line) > 200 else line)]
    return not source.sheet and 2 * len(rows) > len(lines) and any(b":" in row for row in rows)


def read_libsvm(source: Source, need_labels: bool) -> Iterator[SparseChunk]:
    sparse = require("scipy.sparse", "cli")

    def work(block: Block) -> SparseChunk:
        text = _tidied(block.text)
        rows = lines_of(text)
        filled = np.flatnonzero(to_numpy(pc.binary_length(rows), np.int64))
        lines, fields = block.line + filled, pc.split_pattern(rows.take(from_numpy(filled)), " ")
        starts, fields = to_numpy(fields.offsets, np.int64), fields.flatten()
        firsts = fields.take(from_numpy(starts[:-1]))
        labelled = ~to_numpy(pc.match_substring(firsts, ":"), bool)
        if need_labels and not labelled.all():
            raise InputError(f"{source.name}, line {lines[labelled.argmin()]}, column 1: the label is missing.")
        pairs = fields.take(from_numpy(np.delete(np.arange(len(fields)), starts[:-1][labelled])))
        parsed = _parse_pairs(pairs)
        if parsed is None:
            raise _first_fault(source.name, Block(block.line, text))
        indptr = starts - np.append(0, np.cumsum(labelled))
        matrix = sparse.csr_matrix((*parsed, indptr), shape=(len(lines), MAX_COLUMNS + 1))
        matrix.sum_duplicates()
        if matrix.nnz < len(pairs):
            raise _first_fault(source.name, Block(block.line, text))
        return SparseChunk(lines, matrix, firsts if need_labels else None)

    chunks = in_threads(work, itertools.chain([Block(1, source.head)], source.rest))
    return (chunk for chunk in chunks if len(chunk.lines))


def _tidied(text: bytes) -> bytes:
    return single_spaced(_IGNORED.sub(b"", text) if b"#" in text or b"q" in text else text)


def _parse_pairs(pairs: Strings) -> tuple[np.ndarray, np.ndarray] | None:
    """The values and the indices, or None if any pair is faulty."""
    halves = pc.split_pattern(pairs, ":")
    if (to_numpy(pc.list_value_length(halves), np.int32) != 2).any():
        return None
    halves, evens = halves.flatten(), np.arange(0, 2 * len(pairs), 2)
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
