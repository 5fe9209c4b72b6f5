"""What version 1 calls each part of an estimator. These names are fixed, whatever the classes in memory become."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from .._core import compiled
from .._core.seam import Array, Scaling, Tables
from .._kernel import KernelModel, KernelPerceptron
from .._limits import check_model_size
from .._model import LinearModel
from .._perceptron import Perceptron
from .._state import State
from ..exceptions import InputError
from ..textbook import GradientPerceptron, RosenblattPerceptron
from .contents import Contents, Fault, expect
from .values import pack, pack_array, unpack, unpack_array

#: Metadata, and arrays of which those that are None are left out.
Parts = tuple[dict[str, Any], dict[str, Any]]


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


def describe(estimator: Any, extra: dict[str, Any] | None) -> Parts:
    """The metadata and arrays of an estimator. They pass the reader's checks first, so what is saved will load."""
    name = type(estimator).__name__
    try:
        known = name in _KINDS and _KINDS[name][0] is type(estimator)
        expect(known, f"a model file holds one of {', '.join(_KINDS)}, and {name} is another class. Pickle it instead")
        model = estimator._fitted()
        own, arrays = _KINDS[name][1](model)
        arrays["errors"] = np.array(model.errors, np.int64)
        metadata = {
            "estimator": name,
            "parameters": {key: pack(value) for key, value in estimator.get_params().items()},
            "n_columns": int(model.n_columns),
            "classes": pack_array(model.classes),
            "feature_names": None if model.names is None else model.names.tolist(),
            "n_updates": int(model.n_updates),
            "converged": bool(model.converged),
            **own,
            "extra": extra,
        }
        arrays = {key: array for key, array in arrays.items() if array is not None}
        restore(Contents(metadata, arrays))
    except Fault as fault:
        raise InputError(f"The model cannot be saved: {fault}.") from None
    return metadata, arrays


def restore(contents: Contents) -> tuple[Any, dict[str, Any] | None]:
    name = contents.field("estimator", str)
    expect(name in _KINDS, f"it holds a {name[:50]!r}, which this release does not know. Upgrade perceptron-ext")
    kind, _, restore_model = _KINDS[name]
    estimator = kind().set_params(**{key: unpack(value) for key, value in contents.field("parameters", dict).items()})
    if estimator.backend == "cython" and compiled() is None:
        estimator.backend = "auto"
    estimator._model = restore_model(contents, _record(contents))
    return estimator, contents.field("extra", dict, type(None))


def _record(contents: Contents) -> Record:
    n_columns, classes = contents.count("n_columns", least=1), unpack_array(contents.field("classes", dict))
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


def _describe_linear(model: LinearModel) -> Parts:
    state = model.state
    metadata = {
        "steps": int(state.steps),
        "l1": float(state.l1),
        "rows_seen": int(state.rows_seen),
        "total_weight": float(state.total_weight),
        "margin_unit": float(state.margin_unit),
        "classes_fixed": bool(model.classes_fixed),
        "streaming": bool(model.streaming),
    }
    return metadata, {
        "coefficients": state.result() if model.published is None else model.published,
        "weights": state.tables.weights,
        "sums": state.tables.sums,
        "absorbed": state.tables.absorbed,
        "statistics": state.statistics,
        "centre": state.scaling and state.scaling.centre,
        "factor": state.scaling and state.scaling.factor,
    }


def _restore_linear(contents: Contents, record: Record) -> LinearModel:
    d, k = record.n_columns, record.n_classifiers
    state = State(
        Tables(
            weights=contents.array("weights", np.float64, d + 1, k),
            sums=contents.optional("sums", np.float64, d + 1, k),
            absorbed=contents.optional("absorbed", np.float64, d, k),
        ),
        steps=contents.count("steps"),
        l1=contents.number("l1"),
        statistics=contents.optional("statistics", np.float64, 4, d),
        rows_seen=contents.count("rows_seen"),
        total_weight=contents.number("total_weight"),
        margin_unit=contents.number("margin_unit"),
    )
    expect((state.tables.absorbed is None) == (state.l1 == 0), "'absorbed' and 'l1' disagree on the penalty")
    if state.statistics is not None:
        counts = state.statistics[0]
        expect(0 <= counts.min() <= counts.max() <= state.rows_seen, "its statistics count more rows than it has seen")
    if (centre := contents.optional("centre", np.float64, d)) is not None:
        expect(state.statistics is not None, "it has scales but no statistics")
        factor = contents.array("factor", np.float64, d, least=0)
        state.scaling = Scaling(centre, factor, np.flatnonzero(centre != 0).astype(np.int32))
    return LinearModel(
        stored=state,
        classes=record.classes,
        names=record.names,
        errors=record.errors,
        n_updates=record.n_updates,
        converged=record.converged,
        classes_fixed=contents.field("classes_fixed", bool),
        streaming=contents.field("streaming", bool),
        published=contents.array("coefficients", np.float64, d + 1, k),
    )


def _restore_textbook(contents: Contents, record: Record) -> LinearModel:
    expect(record.classes.tolist() == [-1, 1], "the classes of a textbook perceptron must be -1 and +1")
    return _restore_linear(contents, record)


def _describe_kernel(model: KernelModel) -> Parts:
    metadata = {
        "n_rows": int(model.n_rows),
        "kernel": str(model.kernel),
        "gamma": float(model.gamma),
        "degree": int(model.degree),
        "coef0": float(model.coef0),
    }
    return metadata, {
        "support": model.support,
        "dual_coefficients": model.coefficients,
        "intercept": model.intercept,
        "centre": model.centre,
        "factor": model.factor,
        "support_values": model.values,
        "support_columns": model.columns,
        "support_starts": model.starts,
    }


def _restore_kernel(contents: Contents, record: Record) -> KernelModel:
    support, columns = contents.array("support", np.int32, None), contents.array("support_columns", np.int32, None)
    d, k, n = record.n_columns, record.n_classifiers, len(support)
    model = KernelModel(
        **record._asdict(),
        n_rows=contents.count("n_rows"),
        kernel=contents.field("kernel", str),
        gamma=contents.number("gamma"),
        degree=contents.count("degree"),
        coef0=contents.number("coef0", least=-np.inf),
        centre=contents.array("centre", np.float64, d),
        factor=contents.array("factor", np.float64, d, least=0),
        support=support,
        coefficients=contents.array("dual_coefficients", np.float64, n, k),
        intercept=contents.array("intercept", np.float64, k),
        values=contents.array("support_values", np.float64, len(columns)),
        columns=columns,
        starts=contents.array("support_starts", np.int32, n + 1),
    )
    try:
        model.check()
    except ValueError as error:
        raise Fault(str(error).lower().rstrip(".")) from None
    return model


#: For each name in a file: the estimator, and how its model is taken apart and put together.
_KINDS: dict[str, tuple[Any, Any, Any]] = {
    "Perceptron": (Perceptron, _describe_linear, _restore_linear),
    "KernelPerceptron": (KernelPerceptron, _describe_kernel, _restore_kernel),
    "RosenblattPerceptron": (RosenblattPerceptron, _describe_linear, _restore_textbook),
    "GradientPerceptron": (GradientPerceptron, _describe_linear, _restore_textbook),
}
