"""A file of rows for a trained model, encoded a chunk at a time as its training rows were."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...exceptions import InputError
from .arrow import Strings
from .encode import Encoder
from .libsvm import is_libsvm, read_libsvm
from .matching import match
from .schema import Schema
from .source import Options, Source
from .table import Table
from .wording import listed, quoted


class Batch(NamedTuple):
    lines: np.ndarray
    X: Any
    labels: Strings | None


class NewRows:
    """Opening checks the file's columns against the model's. Iterating reads it, once."""

    def __init__(
        self,
        path: str,
        options: Options,
        schema: Schema,
        n_features: int,
        labelled: bool = False,
        target: str | None = None,
    ) -> None:
        source = Source(path, options)
        self.name, self.target_title, self.has_header = source.name, "column 1", False
        self._unseen: list[tuple[int, int, str]] = []
        if schema.first_index is not None or (options.separator is None and is_libsvm(source)):
            if schema.columns is not None:
                raise InputError(f"{self.name} is LIBSVM text, and the model was trained on a table.")
            if not is_libsvm(source):
                raise InputError(f"{self.name} is not LIBSVM text, which the model was trained on.")
            self.description = "LIBSVM"
            self._batches = self._sparse(source, schema, n_features, labelled)
            return

        columns = schema.table_columns(n_features)
        table = Table(source, options, known=[*(column.name or "" for column in columns), schema.target or ""])
        positions, found = match(table, schema, columns, None if target is None else table.find(target))
        if labelled and found is None:
            name = f"column {quoted(schema.target)}" if schema.target and table.names else "column of labels"
            raise InputError(f"{self.name} has no {name}. Name it with --target, or give a file with --labels.")
        self.description, self.has_header = table.describe(), table.names is not None
        self.target_title = "" if found is None else table.title(found)
        encoder = Encoder(table, [column for column in columns if column.width], positions)
        encode, self._unseen, self._title = encoder.encode, encoder.unseen, table.title
        self._batches = table.read(
            positions, found if labelled else None, lambda c: Batch(c.lines, encode(c), c.labels)
        )

    def __iter__(self) -> Iterator[Batch]:
        return self._batches

    def notes(self) -> list[str]:
        """What there is to say once the file has been read."""
        first = {position: word for _, position, word in sorted(self._unseen, reverse=True)}
        examples = [f"{quoted(first[position])} in {self._title(position)}" for position in sorted(first)]
        return [f"Categories that training never met count as none, such as {listed(examples)}"] if first else []

    def _sparse(self, source: Source, schema: Schema, n_features: int, labelled: bool) -> Iterator[Batch]:
        """An index that training never met has no weight, so it is left out."""
        first = 1 if schema.first_index is None else schema.first_index
        for lines, matrix, labels in read_libsvm(source, labelled):
            if schema.first_index is None and len(rows := matrix[:, :1].nonzero()[0]):
                raise InputError(
                    f"{self.name}, line {lines[rows[0]]}: index 0. For a model saved from Python, indices count from 1."
                )
            yield Batch(lines, matrix[:, first : first + n_features], labels)
