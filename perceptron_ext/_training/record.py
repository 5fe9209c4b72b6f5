"""The record of a fit, which every model keeps, and its form in a model file."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core.types import Array
from .._model_file.contents import Contents, Parts, expect
from .._validation.limits import check_model_size


def n_classifiers_for(n_classes: int) -> int:
    """One classifier serves up to two classes. With more, each class has its own."""
    return n_classes if n_classes > 2 else 1


@dataclass(kw_only=True)
class Record:
    """What any model knows of its input and of its training. The linear and the kernel model extend it."""

    n_columns: int
    classes: Array
    names: Array | None = None  # of the columns
    errors: list[int]  # the mistakes of each epoch
    n_updates: int = 0
    converged: bool = False

    @property
    def n_classifiers(self) -> int:
        return n_classifiers_for(len(self.classes))


def describe_record(record: Record, temperature: float | None) -> Parts:
    metadata: dict[str, Any] = {
        "n_columns": int(record.n_columns),
        "classes": record.classes,
        "feature_names": None if record.names is None else record.names.tolist(),
        "n_updates": int(record.n_updates),
        "converged": bool(record.converged),
        "temperature": temperature,
    }
    return metadata, {"errors": np.array(record.errors, np.int64)}


def restore_record(contents: Contents) -> Record:
    n_columns, classes = contents.count("n_columns", least=1), contents.labels("classes")
    check_model_size(len(classes), n_columns)
    labels = classes.tolist()
    # A pickle gives back whatever the user has written into `classes_`.
    expect(labels and (not contents.strict or _are_classes(labels)), "its classes are not distinct and sorted")
    errors = contents.array("errors", np.int64, None, least=0).tolist()
    expect(errors, "it records no epoch")
    return Record(
        n_columns=n_columns,
        classes=classes,
        names=contents.column_names(n_columns),
        errors=errors,
        n_updates=contents.count("n_updates"),
        converged=contents.field("converged", bool),
    )


def _are_classes(labels: list[Any]) -> bool:
    distinct = len(set(labels)) == len(labels) and all(label is not None and label == label for label in labels)
    return distinct and not any(later < earlier for earlier, later in itertools.pairwise(labels))


def restore_temperature(contents: Contents) -> float | None:
    """None for a model with no probabilities, as all are in format version 1."""
    if contents.version == 1 or contents.field("temperature", float, int, type(None)) is None:
        return None
    return contents.number("temperature", least=math.ulp(0.0))
