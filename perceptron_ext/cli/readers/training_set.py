"""A whole file as a matrix and classes, ready for `fit`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._validation.limits import check_model_size
from ...exceptions import InputError, require
from .arrow import in_threads
from .encode import Encoder
from .labels import Classes, Labels, gather, learn_classes, read_labels
from .layout import SAVED_INDEX
from .libsvm import is_libsvm, read_libsvm
from .roles import learn_column
from .schema import CATEGORY, DATE, DROPPED, NUMBER, ROW_NUMBER, TARGET, Column, Schema
from .source import Options, Source
from .spelling import plain_number
from .table import Table
from .wording import listed


class Request(NamedTuple):
    """What the user has said about the target and the columns."""

    labels: str | None = None
    target: str | None = None
    drop: Sequence[str] = ()
    categories: Sequence[str] = ()
    numbers: Sequence[str] = ()
    match_case: bool = False
    holdout: float = 0.0
    random_state: int = 0


class TrainingSet(NamedTuple):
    file: str
    description: str
    schema: Schema
    labels: Labels
    classes: Classes
    X: Any  # every row, with a label or not
    training: np.ndarray | None  # which rows to train on; None for all

    def rows(self, held_out: bool = False) -> tuple[Any, np.ndarray]:
        """The training rows or the held-out ones, and their class codes."""
        if self.training is None:
            return self.X, self.classes.codes
        chosen = np.flatnonzero(~self.training & (self.classes.codes >= 0) if held_out else self.training)
        return self.X[chosen], self.classes.codes[chosen]


def read_training_set(path: str, options: Options, request: Request) -> TrainingSet:
    source = Source(path, options)
    if options.separator is None and is_libsvm(source):
        return _from_libsvm(source, options, request)
    return _from_table(Table(source, options), options, request)


def _from_table(table: Table, options: Options, request: Request) -> TrainingSet:
    layout = table.layout
    names: Sequence[str | None] = table.names or [None] * layout.width
    dropped = {table.find(column) for column in request.drop}
    told = {table.find(column): NUMBER for column in request.numbers}
    told |= {table.find(column): CATEGORY for column in request.categories}
    target = None
    if request.labels is None:
        if len(layout.filled) == 1:
            raise InputError(
                f"{table.name} has one column, and training needs a target and at least one more. "
                "Columns are separated by ASCII commas, semicolons, tabs, bars or spaces."
            )
        last = [j for j in layout.filled if j not in dropped] or layout.filled
        target = last[-1] if request.target is None else table.find(request.target)
        if target in dropped:
            raise InputError(f"{table.name}, {table.title(target)}: the target cannot be dropped.")
    positions = [j for j in range(layout.width) if j != target and j not in dropped]
    chunks = list(table.read(positions, target, lambda chunk: chunk))
    columns = [Column(name, TARGET if j == target else DROPPED) for j, name in enumerate(names)]

    if target is not None:
        labels = gather(table.name, table.title(target), names[target], chunks)
    else:
        n_rows = sum(len(chunk.lines) for chunk in chunks)
        labels = read_labels(str(request.labels), options, n_rows, table.name, table.names is not None)
    classes = learn_classes(labels, request.match_case, trusted=told.get(target) == CATEGORY)  # type: ignore[arg-type]
    training = _choose_training_rows(classes.codes, request)

    def learn(slot: int) -> Column:
        j = positions[slot]
        if labels.name and names[j] == labels.name and plain_number(labels.name) is None:
            return Column(names[j], TARGET)  # a copy of the labels would give the answer away
        return learn_column(table, j, chunks, slot, training, told.get(j), request.match_case)

    many_rows = len(labels.lines) > 20_000
    for j, column in zip(positions, (in_threads if many_rows else map)(learn, range(len(positions))), strict=True):
        columns[j] = column
    if not any(column.width for column in columns):
        reasons = listed(
            [
                f"{table.title(j)} is {'a ' * (c.role in (ROW_NUMBER, DATE))}{c.role}"
                for j, c in enumerate(columns)
                if c.role != TARGET
            ]
        )
        raise InputError(
            f"{table.name} has no column to learn from: {reasons or 'it holds only the target'}. "
            "A perceptron needs numbers or categories; --numbers and --categories name a column as such."
        )
    if labels.row_numbers is not None and columns[0].role == ROW_NUMBER and SAVED_INDEX.fullmatch(names[0] or ""):
        _check_same_order(table, np.concatenate([chunk.numbers[0] for chunk in chunks]), labels)
    encoder = Encoder(table, [columns[j] for j in positions], positions)
    check_model_size(len(classes.spellings), encoder.width)
    schema = Schema(classes.spellings, labels.name, columns)
    return TrainingSet(table.name, table.describe(), schema, labels, classes, encoder.encode_all(chunks), training)


def _check_same_order(table: Table, ours: np.ndarray, labels: Labels) -> None:
    theirs = np.asarray(labels.row_numbers)
    if (ours != theirs).any() and np.array_equal(np.sort(ours), np.sort(theirs)):
        row = np.argmax(ours != theirs)
        raise InputError(
            f"{labels.file}, line {labels.lines[row]}, column 1: this is row {theirs[row]:.0f}, where {table.name} "
            f"has row {ours[row]:.0f}. Put the two files in the same order, or pass --drop 1 to pair them as they are."
        )


def _from_libsvm(source: Source, options: Options, request: Request) -> TrainingSet:
    if request.target not in (None, "1") or request.drop or request.numbers or request.categories:
        raise InputError(f"{source.name} is LIBSVM text: its labels come first, and it has no columns to choose from.")
    chunks = list(read_libsvm(source, need_labels=request.labels is None))
    sparse = require("scipy.sparse", "cli")
    X = sparse.vstack([chunk.matrix for chunk in chunks], format="csr")
    if request.labels is None:
        labels = gather(source.name, "column 1", None, chunks)
    else:
        labels = read_labels(request.labels, options, X.shape[0], source.name, data_has_header=False)
    del chunks
    classes = learn_classes(labels, request.match_case, trusted=False)
    first = min(int(X.indices.min()), 1)
    width = int(X.indices.max()) + 1 - first
    check_model_size(len(classes.spellings), width)
    X.indices -= first
    X = sparse.csr_matrix((X.data, X.indices, X.indptr), shape=(X.shape[0], width))
    schema = Schema(classes.spellings, labels.name, None, first)
    description = f"LIBSVM, indices from {first}"
    return TrainingSet(
        source.name, description, schema, labels, classes, X, _choose_training_rows(classes.codes, request)
    )


def _choose_training_rows(codes: np.ndarray, request: Request) -> np.ndarray | None:
    """The labelled rows, less a random share of each class to hold out. Every class keeps a row to train on."""
    training = codes >= 0
    if not request.holdout:
        return None if training.all() else training
    order = np.random.RandomState(request.random_state % 2**32).permutation(np.flatnonzero(training))
    order = order[np.argsort(codes[order], kind="stable")]
    spare = order[1:][np.diff(codes[order]) == 0]
    n_held = min(round(request.holdout * len(order)), len(spare))
    if not n_held:
        raise InputError(f"--holdout {request.holdout:g} of {len(order):,} labelled rows leaves none to test on.")
    training[spare[((np.arange(n_held) + 0.5) * len(spare) / n_held).astype(int)]] = False
    return training
