"""The record of a fit, which every model keeps."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from .._core.types import Array
from .._model_file.contents import Contents, Parts, expect
from .._validation.limits import check_model_size


class Record(NamedTuple):
    """What every estimator has."""

    n_columns: int
    classes: Array
    names: Array | None
    errors: list[int]
    n_updates: int
    converged: bool

    @property
    def n_classifiers(self) -> int:
        return len(self.classes) if len(self.classes) > 2 else 1


def restore_record(contents: Contents) -> Record:
    n_columns, classes = contents.count("n_columns", least=1), contents.labels("classes")
    check_model_size(len(classes), n_columns)
    labels = classes.tolist()
    usable = labels and len(set(labels)) == len(labels) and all(x is not None and x == x for x in labels)
    expect(usable and not any(b < a for a, b in itertools.pairwise(labels)), "its classes are not distinct and sorted")
    names = contents.field("feature_names", list, type(None))
    if names is not None:
        named = len(names) == n_columns and all(isinstance(name, str) for name in names)
        expect(named, "'feature_names' does not have one name for each column")
        names = np.array(names, object)
    errors = contents.array("errors", np.int64, None, least=0).tolist()
    expect(errors, "it records no epoch")
    return Record(n_columns, classes, names, errors, contents.count("n_updates"), contents.field("converged", bool))


def describe_record(model: Any) -> Parts:
    metadata = {
        "n_columns": int(model.n_columns),
        "classes": model.classes,
        "feature_names": None if model.names is None else model.names.tolist(),
        "n_updates": int(model.n_updates),
        "converged": bool(model.converged),
    }
    return metadata, {"errors": np.array(model.errors, np.int64)}
