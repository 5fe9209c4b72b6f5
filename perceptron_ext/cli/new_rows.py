"""A file of rows for a trained model, read a chunk at a time."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._table.arrow import pa
from .._table.errors import Key
from .._table.spelling import folded
from ..exceptions import InputError
from .features import as_matrix, locating, with_dates
from .label_file import LabelFile
from .labels import Labels, distinct_labels, labels_in, match_classes
from .matching import Match, match
from .parser import reading_options
from .readers import Expected, Options
from .readers.formats import open_data
from .readers.libsvm import LibsvmFile
from .readers.table import Chunk, Table
from .trained import Column, Trained
from .wording import counted, listed, quoted, say

_TEXT_HEADINGS = ("text", "message", "review", "sentence", "comment")


class NewRows:
    """Opening checks the file's columns against the model's. `map` reads it, once."""

    def __init__(self, path: str, options: Options, trained: Trained, args: Namespace, target: str | None) -> None:
        self._trained, self._date_order = trained, args.date_order or trained.date_order
        self._columns = trained.columns() if trained.first_index is None else []
        self.file = file = open_data(path, options, _expected(trained, self._columns))
        self._unseen: dict[Key, str] = {}
        if isinstance(file, LibsvmFile):
            if trained.takes_tables or hasattr(trained.model, "feature_names_in_"):
                raise InputError(f"{file.name} is LIBSVM text, and the model was trained on a table.")
            self.match = Match({}, 0)
        elif trained.first_index is not None:
            raise InputError(f"{file.name} is not LIBSVM text, which the model was trained on.")
        else:
            self.match = match(file, trained, None if target is None else file.find(target))

    def map(self, work: Callable[[Any], Any], texts: Sequence[int]) -> Iterator[Chunk]:
        """Chunks with the columns `texts` as they were typed. The result of each is `work` of the model's input."""
        file, positions = self.file, self.match.positions
        if isinstance(file, LibsvmFile):
            yield from file.chunks(bool(texts), lambda chunk: work(self._sparse_input(chunk)))
            return

        def work_on_table(chunk: Chunk) -> tuple[Any, dict[Key, str]]:
            with locating(file, positions, chunk.lines, training=False):
                X = self._table_input(file, chunk)
                return work(X), self._trained.model._unseen(X) if self._trained.takes_tables else {}

        numbers = {positions[column.key] for column in self._columns if column.role == "number"}
        for chunk in file.chunks(list(positions.values()), numbers, texts, work_on_table):
            result, unseen = chunk.result
            self._unseen = unseen | self._unseen
            yield chunk._replace(result=result)

    def report(self, verb: str, n_rows: int, ending: str = "") -> None:
        say(f"{verb} {counted(n_rows, 'row')} of {self.file.name} ({self.file.description}){ending}")
        if self._unseen:
            titles = {key: self.file.title(self.match.positions[key]) for key in self._unseen}
            examples = listed([f"{quoted(word)} in {titles[key]}" for key, word in self._unseen.items()])
            say(f"Categories that training never met count as none, such as {examples}")

    def _table_input(self, table: Table, chunk: Chunk) -> Any:
        X = {key: chunk.values[j] for key, j in self.match.positions.items()}
        if not self._trained.takes_tables:
            return as_matrix(X)
        for key, role, _ in self._columns:
            if role == "date":
                X[key] = with_dates(key, X[key], table.sample[self.match.positions[key]], self._date_order)
        unused = pa.nulls(len(chunk.lines))
        return {column.key: X.get(column.key, unused) for column in self._columns}

    def _sparse_input(self, chunk: Chunk) -> Any:
        """An index that training never met has no weight, so it is left out."""
        matrix, first = chunk.values[0], self._trained.first_index
        if first is None and len(rows := matrix[:, :1].nonzero()[0]):
            raise InputError(
                f"{self.file.name}, line {chunk.lines[rows[0]]}: index 0. "
                "For a model saved from Python, indices count from 1."
            )
        first = 1 if first is None else first
        return matrix[:, first : first + self._trained.model.n_features_in_]


def _expected(trained: Trained, columns: list[Column]) -> Expected:
    names = [column.key for column in columns if isinstance(column.key, str)] + [trained.target or "target"]
    roles = [column.role for column in columns if column.role != "drop"]
    one_column = len(roles) == 1 and roles != ["number"] and trained.habits.separator != " "
    names += _TEXT_HEADINGS if roles == ["text"] else ()
    labels = frozenset(map(folded, trained.labels)) if roles == ["text"] else None
    return Expected(frozenset(map(folded, names)), one_column, trained.habits, labels)


class Labelled(NamedTuple):
    results: list[Any]  # one for each chunk
    codes: np.ndarray  # the class of each row, or -1 where the label is missing
    unseen: list[str]  # labels that the model has never seen; their codes follow those of its classes


def read_labelled(args: Namespace, trained: Trained, work: Callable[[Any], Any]) -> Labelled:
    """Read rows and their true labels. Of each chunk only the labels and the result of `work` stay in memory."""
    rows = NewRows(args.data, reading_options(args), trained, args, args.target)
    file, target = rows.file, rows.match.target
    if args.labels:
        label_file = LabelFile(args.labels, reading_options(args), file, args.join)
        chunks = list(rows.map(work, label_file.data_keys))
        labels = label_file.pair(chunks)
    elif target is not None:
        chunks = list(rows.map(work, [target]))
        labels = labels_in(file, target, chunks)
    else:
        name = f"column {quoted(trained.target)}" if trained.target and file.names else "column of labels"
        raise InputError(f"{file.name} has no {name}. Name it with --target, or give a file with --labels.")
    codes, unseen = _as_classes(labels, trained.labels)
    rows.report("Read", len(codes))
    if n_missing := int(np.count_nonzero(codes < 0)):
        say(f"Left out {counted(n_missing, 'row')} with no label")
    return Labelled([chunk.result for chunk in chunks], codes, unseen)


def _as_classes(labels: Labels, known: list[str]) -> tuple[np.ndarray, list[str]]:
    words, codes = distinct_labels(labels, known)
    if not words:
        raise InputError(f"{labels.file}, {labels.title}: every label is missing.")
    places = match_classes(words, known)
    strange = np.flatnonzero(places < 0)
    if unseen := [words[i] for i in strange]:
        labels.decoder.confirm(unseen)
        problem = (
            f"{labels.place_of(codes, strange[0])}: the model has never seen the label{'s' * (len(unseen) > 1)} "
            f"{listed([quoted(word) for word in unseen])}. It knows {listed([quoted(word) for word in known])}."
        )
        if len(unseen) == len(words):
            raise InputError(f"{problem} No label matches, so there is nothing to compare.")
        say(f"warning: {problem} Such rows count as mistakes.")
    places[strange] = range(len(known), len(known) + len(strange))
    return np.append(places, -1).astype(np.int64)[codes], unseen
