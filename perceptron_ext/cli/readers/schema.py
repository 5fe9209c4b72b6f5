"""What a model remembers of its training file. docs/command-line.md defines the stored form."""

import itertools
import math
from typing import Any, NamedTuple

from ...exceptions import ModelFileError

NUMBER, CATEGORY, TARGET = "number", "category", "target"
ROW_NUMBER, DATE, FREE_TEXT, EMPTY, DROPPED = "row number", "date", "free text", "empty", "dropped"


class Column(NamedTuple):
    name: str | None  # None where the file has no header
    role: str  # only numbers and categories reach the model
    median: float | None = None
    categories: tuple[str | float, ...] = ()

    @property
    def width(self) -> int:
        """How many of the model's features it gives."""
        return 1 if self.role == NUMBER else len(self.categories)


class Schema(NamedTuple):
    labels: list[str]  # the classes as the user spells them, in the model's order
    target: str | None
    columns: list[Column] | None  # None for a model that never saw a table
    first_index: int | None = None  # the LIBSVM index of the first feature, for a model trained on such a file

    def table_columns(self, n_features: int) -> list[Column]:
        return self.columns or [Column(None, NUMBER)] * n_features

    def numeric_features(self) -> dict[int, int]:
        """For the position of each column of numbers, its place among the model's features."""
        columns = self.columns or []
        starts = itertools.accumulate((column.width for column in columns), initial=0)
        return {j: start for j, (c, start) in enumerate(zip(columns, starts, strict=False)) if c.role == NUMBER}

    def feature_names(self) -> list[str] | None:
        if self.columns is None:
            return None
        names = []
        for position, column in enumerate(self.columns, 1):
            name = column.name or f"column {position}"
            values = [value if isinstance(value, str) else f"{value:.15g}" for value in column.categories]
            names += [name] if column.role == NUMBER else [f"{name}={value}" for value in values]
        return names

    def to_extra(self) -> dict[str, Any]:
        entries = [
            {"name": column.name, "role": column.role}
            | ({"median": column.median} if column.role == NUMBER else {})
            | ({"categories": list(column.categories)} if column.role == CATEGORY else {})
            for column in self.columns or []
        ]
        return {"table": {**self._asdict(), "columns": entries or None}}


def schema_of(model: Any, extra: dict[str, Any] | None, file: str) -> Schema:
    """The schema stored with a model or, for a model saved from Python, the one that it implies."""
    if extra is None or "table" not in extra:
        names = getattr(model, "feature_names_in_", None)
        columns = None if names is None else [Column(str(name), NUMBER) for name in names]
        return Schema([str(label) for label in model.classes_], None, columns)

    def check(sound: object, part: str) -> None:
        if not sound:
            raise ModelFileError(f"{file} is damaged: the {part} stored with the model cannot be right.")

    stored = extra["table"]
    check(isinstance(stored, dict) and stored.keys() >= set(Schema._fields), "description of the table")
    labels, target, entries, first_index = (stored[field] for field in Schema._fields)
    check(isinstance(labels, list) and all(isinstance(label, str) for label in labels), "labels")
    check(len(labels) == len(set(labels)) == len(model.classes_), "labels")
    check(isinstance(target, str | None), "name of the target")
    if entries is None:
        check(type(first_index) is int and first_index in (0, 1), "first index")
        return Schema(labels, target, None, first_index)
    check(first_index is None and isinstance(entries, list) and all(map(_is_column, entries)), "columns")
    columns = [
        Column(entry["name"], entry["role"], entry.get("median"), tuple(entry.get("categories", ())))
        for entry in entries
    ]
    check(sum(column.width for column in columns) == model.n_features_in_, "number of columns")
    check(len({column.name is None for column in columns}) == 1, "column names")
    return Schema(labels, target, columns)


def _is_finite(value: object) -> bool:
    return (type(value) is float and math.isfinite(value)) or (type(value) is int and abs(value) <= 2**53)


def _is_column(entry: Any) -> bool:
    if not isinstance(entry, dict) or not isinstance(entry.get("name", 0), str | None):
        return False
    if entry.get("role") == CATEGORY:
        values = entry.get("categories")
        return isinstance(values, list) and bool(values) and all(isinstance(v, str) or _is_finite(v) for v in values)
    if entry.get("role") == NUMBER:
        return "categories" not in entry and _is_finite(entry.get("median"))
    return "categories" not in entry and entry.get("role") in (TARGET, ROW_NUMBER, DATE, FREE_TEXT, EMPTY, DROPPED)
