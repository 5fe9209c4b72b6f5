"""A model together with what the command line remembers of its training file."""

from typing import Any, NamedTuple

import numpy as np

from .. import TablePerceptron
from .._loading import read
from .._table.errors import Key
from .._table.migration import from_version_1
from ..exceptions import ModelFileError
from .readers import Habits
from .readers.table import unique_names


class Column(NamedTuple):
    key: Key
    role: Any
    reason: str = ""


class Trained(NamedTuple):
    """docs/command-line.md defines the stored form."""

    model: Any
    labels: list[str]  # the classes as the user spells them, in the model's order
    target: str | None = None  # the heading of the labels
    target_position: int | None = None  # in the training table, if they stood in it
    first_index: int | None = None  # the LIBSVM index of the first feature, for a model trained on such a file
    date_order: str | None = None
    habits: Habits = Habits()

    @property
    def takes_tables(self) -> bool:
        """Whether the model encodes columns itself. Any other takes a matrix of numbers."""
        return isinstance(self.model, TablePerceptron)

    def columns(self) -> list[Column]:
        if self.takes_tables:
            return [Column(key, *role) for key, role in self.model.roles_.items()]
        names = getattr(self.model, "feature_names_in_", None)
        return [Column(key, "number") for key in (range(self.model.n_features_in_) if names is None else names)]

    def number_in_file(self, place: int) -> int:
        """The number from 1 that the model's column at `place` had in the training file."""
        return place + 1 + (self.target_position is not None and place >= self.target_position)

    def title(self, key: Key) -> str:
        return key if isinstance(key, str) else f"column {self.number_in_file(key)}"

    def predict_codes(self, X: Any) -> np.ndarray:
        """The place of each prediction among the classes."""
        order = np.argsort(self.model.classes_, kind="stable")
        return order[np.searchsorted(self.model.classes_, self.model.predict(X), sorter=order)]

    def save(self, path: str) -> None:
        stored = {name: getattr(self, name) for name in _KINDS}
        self.model._save(path, {"command_line": stored | self.habits._asdict()})


_KINDS: dict[str, Any] = {
    "labels": list,
    "target": str | None,
    "target_position": int | None,
    "first_index": int | None,
    "date_order": str | None,
}


def load_trained(path: str) -> Trained:
    """Read a model that `train` saved, in any format version, or one saved from Python."""
    model, extra = read(path)
    stored = (extra or {}).get("command_line", (extra or {}).get("table"))
    if stored is None:
        return Trained(model, [str(label) for label in model.classes_])

    def check(sound: object, part: str) -> None:
        if not sound:
            raise ModelFileError(f"{path} is damaged: the {part} stored with the model cannot be right.")

    check(isinstance(stored, dict), "description of the table")
    if stored.get("columns") is not None:
        model, stored = _migrated(model, stored, path)
    for name, kind in (_KINDS | dict.fromkeys(Habits._fields, str | None)).items():
        check(isinstance(stored.get(name), kind), name.replace("_", " "))
    habits = Habits(*map(stored.get, Habits._fields))
    fields: dict[str, Any] = {name: stored.get(name) for name in _KINDS}
    trained = Trained(model, habits=habits, **fields)
    check(all(isinstance(label, str) for label in trained.labels), "labels")
    check(len(trained.labels) == len(set(trained.labels)) == len(model.classes_), "labels")
    check(trained.first_index in ([None] if trained.takes_tables else [0, 1]), "first index")
    return trained


def _migrated(classifier: Any, stored: dict[str, Any], path: str) -> tuple[Any, dict[str, Any]]:
    """Format version 1 kept a bare classifier, and the encoding of the columns beside it."""
    columns = stored["columns"]
    try:
        from_version_1(classifier, columns)
    except ModelFileError:
        raise ModelFileError(f"{path} is damaged: the columns stored with the model cannot be right.") from None
    if all(isinstance(column["name"], str) for column in columns):  # a column with no heading had the name ""
        names = unique_names([column["name"] for column in columns])
        columns = [column | {"name": name} for column, name in zip(columns, names, strict=True)]
    roles = [column["role"] for column in columns]
    target_position = roles.index("target") if "target" in roles else None
    return from_version_1(classifier, columns), stored | {"target_position": target_position}
