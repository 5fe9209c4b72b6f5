"""A whole file as columns and classes, ready for `fit`."""

import re
from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np

from .._table.arrow import pa
from .._table.errors import Key
from .._table.spelling import is_no_number, plain_number
from .._validation.limits import check_model_size
from ..exceptions import InputError, require
from .features import joined, locating, take_rows, with_dates
from .label_file import LabelFile
from .labels import Classes, Labels, labels_in, learn_classes
from .parser import ROLES, reading_options
from .readers import Expected
from .readers.formats import open_data
from .readers.header import counts_up, is_number
from .readers.libsvm import LibsvmFile
from .readers.table import Chunk, Table
from .trained import Trained


class TrainingSet(NamedTuple):
    file: Table | LibsvmFile
    X: Any  # every row, with a label or not: a dict of Arrow columns, or a sparse matrix
    lines: np.ndarray
    labels: Labels
    classes: Classes
    positions: dict[Key, int]  # of each column in the table
    roles: dict[Key, str]  # those that the options or the file's layout decide
    memory: Trained  # all that a saved model keeps of this file, but for the model

    def labelled_rows(self) -> np.ndarray:
        return np.flatnonzero(self.classes.codes >= 0)

    def features(self, rows: np.ndarray) -> Any:
        """`rows` is in rising order."""
        return self.X if len(rows) == len(self.lines) else take_rows(self.X, rows)

    def targets(self, rows: np.ndarray) -> np.ndarray:
        return self.classes.values[self.classes.codes[rows]]

    def locating(self, rows: np.ndarray) -> AbstractContextManager[None]:
        """Errors about `features(rows)` name their place in the file."""
        return locating(self.file if isinstance(self.file, Table) else None, self.positions, self.lines[rows], True)


def read_training_set(args: Namespace) -> TrainingSet:
    file = open_data(args.data, reading_options(args), Expected())
    label_file = args.labels and LabelFile(args.labels, reading_options(args), file, args.join)
    return _from_table(file, label_file, args) if isinstance(file, Table) else _from_libsvm(file, label_file, args)


def _from_table(table: Table, label_file: LabelFile | None, args: Namespace) -> TrainingSet:
    told = {table.find(column): role for option, role in ROLES.items() for column in getattr(args, option)}
    if label_file:
        chunks = _read_columns(table, told, label_file.data_keys, None)
        labels = label_file.pair(chunks)
        target = _copy_of_labels(table, labels)
    else:
        target = _choose_target(table, told, args.target)
        chunks = _read_columns(table, told, [target], target)
        labels = labels_in(table, target, chunks)
    classes = learn_classes(labels, args.match_case, trusted=(target, "category") in told.items())
    table.decoder.confirm(table.names or [])

    others = [j for j in range(table.width) if j != target]
    if not others:
        raise InputError(f"{table.name} has no column to learn from: it holds only the target.")
    if _starts_with_row_numbers(table, others):
        told.setdefault(table.filled[0], "drop")
    positions: dict[Key, int] = {table.names[j] if table.names else place: j for place, j in enumerate(others)}
    lines = np.concatenate([chunk.lines for chunk in chunks])
    X = {key: pa.nulls(len(lines)) if told.get(j) == "drop" else _column(chunks, j) for key, j in positions.items()}
    roles = {key: told[j] for key, j in positions.items() if j in told}
    with locating(table, positions, lines, training=True):
        for key in positions.keys() - roles.keys() if args.date_order else ():
            X[key] = with_dates(key, X[key], table.sample[positions[key]], args.date_order)
    memory = Trained(None, classes.spellings, labels.name, target, None, args.date_order, table.habits())
    return TrainingSet(table, X, lines, labels, classes, positions, roles, memory)


def _read_columns(table: Table, told: dict[int, str], texts: list[int], target: int | None) -> list[Chunk]:
    values = [j for j in range(table.width) if j != target and told.get(j) != "drop"]
    numbers = {j for j in values if (told[j] == "number" if j in told else _holds_quantities(table.sample[j]))}
    return list(table.chunks(values, numbers, texts))


def _column(chunks: list[Chunk], position: int) -> Any:
    return joined([chunk.values.pop(position) for chunk in chunks])


def _copy_of_labels(table: Table, labels: Labels) -> int | None:
    """The data's column with the heading of the labels, if any. It would give the answer away."""
    if table.names and labels.name in table.names and plain_number(labels.name) is None:
        return table.names.index(labels.name)
    return None


def _choose_target(table: Table, told: dict[int, str], named: str | None) -> int:
    if len(table.filled) == 1:
        raise InputError(
            f"{table.name} has one column, and training needs a target and at least one more. "
            "Columns are separated by ASCII commas, semicolons, tabs, bars or spaces."
        )
    kept = [j for j in table.filled if told.get(j) != "drop"] or table.filled
    target = kept[-1] if named is None else table.find(named)
    if told.get(target) == "drop":
        raise InputError(f"{table.name}, {table.title(target)}: the target cannot be dropped.")
    return target


def _holds_quantities(sample: Sequence[str]) -> bool:
    """Digits that may be codes stay text, so that the model can judge them by all their rows and their zeros."""
    cells = [cell for cell in set(sample) if not is_no_number(cell)]
    if all(map(str.isdecimal, cells)):
        lengths = set(map(len, cells))
        one_length = len(lengths) == 1 and max(lengths) > 2
        return bool(cells) and not (one_length or max(lengths) > 15 or any(re.match(r"0\d", cell) for cell in cells))
    return all(map(is_number, cells))


def _starts_with_row_numbers(table: Table, features: list[int]) -> bool:
    """With no heading to say what it is, a first column that counts from 0 or 1 beside others numbers the rows."""
    first = table.sample[table.filled[0]]
    beside_others = len(set(features).intersection(table.filled)) > 1
    return not table.names and beside_others and len(first) > 2 and first[0] in ("0", "1") and counts_up(first)


def _from_libsvm(file: LibsvmFile, label_file: LabelFile | None, args: Namespace) -> TrainingSet:
    if args.target not in (None, "1") or any(getattr(args, option) for option in ROLES):
        raise InputError(f"{file.name} is LIBSVM text: its labels come first, and it has no columns to choose from.")
    chunks = list(file.chunks(need_labels=not label_file))
    labels = label_file.pair(chunks) if label_file else labels_in(file, 0, chunks)
    classes = learn_classes(labels, args.match_case, trusted=False)
    sparse = require("scipy.sparse", "cli")
    lines = np.concatenate([chunk.lines for chunk in chunks])
    X = sparse.vstack([chunks.pop(0).values[0] for _ in range(len(chunks))], format="csr")
    first = min(int(X.indices.min()), 1)
    width = int(X.indices.max()) + 1 - first
    check_model_size(len(classes.spellings), width)
    X.indices -= first
    X = sparse.csr_matrix((X.data, X.indices, X.indptr), shape=(X.shape[0], width))
    memory = Trained(None, classes.spellings, labels.name, first_index=first)
    return TrainingSet(file, X, lines, labels, classes, {}, {}, memory)
