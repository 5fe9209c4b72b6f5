"""The command line's models of format version 1, which are a bare classifier and a list of columns."""

import math
from typing import Any

import numpy as np

from .._core.table_types import Layout
from .._core.types import LARGEST
from ..exceptions import ModelFileError
from .categories import CategoryColumn
from .columns import Column
from .curves import MAX_KNOTS, N_QUANTILES
from .encoding import Encoding
from .errors import Key
from .estimator import TablePerceptron
from .layout import Design, arrange
from .model import TableModel
from .numbers import NumberColumn
from .roles import AS_ASKED, CATEGORY, DROP, IDENTIFIER, NO_VALUES, NUMBER, QUANTITY, RECURRING, Role
from .spelling import spelled

_LEFT_OUT = {
    "row number": IDENTIFIER,
    "date": Role(DROP, "dates"),
    "free text": Role(DROP, "free text"),
    "empty": NO_VALUES,
    "dropped": Role(DROP, AS_ASKED),
}


def from_version_1(classifier: Any, entries: Any) -> TablePerceptron:
    """The table model that gives the scores of this classifier with these stored `columns`.

    A number is one feature, as it is, and takes the median if it is missing. A missing category counts as none.
    """
    sound = isinstance(entries, list) and all(map(_is_column, entries))
    entries = [entry for entry in entries if entry["role"] != "target"] if sound else []
    used = [entry for entry in entries if entry["role"] in (NUMBER, CATEGORY)]
    n_codes = np.array([len(entry.get("categories", ())) for entry in used], np.int64)
    parts, widths = arrange(-np.sign(n_codes), n_codes, np.zeros(len(used), bool))
    if widths.sum() != classifier.n_features_in_ or len({entry["name"] is None for entry in entries}) != 1:
        raise ModelFileError("The model is damaged: the columns stored with it cannot be right.")
    medians = np.array([entry.get("median", 0) for entry in used], np.float64)
    bounds = np.array([[-LARGEST, LARGEST, median, 0] for median in medians])
    layout = Layout(parts, bounds, np.zeros((len(used), MAX_KNOTS)), np.ones(widths.sum()))
    # The file has no quantiles or frequencies. An even spread with the classifier's scale stands in for them.
    scales = getattr(classifier, "scale_", layout.heights)[parts[:, 0]]
    quantiles = medians[:, None] + np.outer(scales, np.linspace(-0.87, 0.87, N_QUANTILES))
    design = Design(layout, quantiles, (1 / widths).repeat(widths))
    columns = [_column(key, entry) for key, entry in zip(_keys(entries), entries, strict=True)]
    estimator = TablePerceptron(type(classifier)(**classifier.get_params()), curves=False)
    estimator._model = TableModel(Encoding(columns, design, np.empty(0), scaled=False), classifier)
    return estimator


def _keys(entries: list[dict[str, Any]]) -> list[Key]:
    """The names, or the positions where the file had no header or one with a name twice."""
    names = [entry["name"] for entry in entries]
    return list(range(len(names))) if names[0] is None or len(set(names)) < len(names) else names


def _column(key: Key, entry: dict[str, Any]) -> Column:
    if entry["role"] == NUMBER:
        return Column(key, QUANTITY, NumberColumn())
    if entry["role"] == CATEGORY:
        return Column(key, RECURRING, CategoryColumn([spelled(value) for value in entry["categories"]]))
    return Column(key, _LEFT_OUT[entry["role"]])


def _is_finite(value: object) -> bool:
    return (type(value) is float and math.isfinite(value)) or (type(value) is int and abs(value) <= 2**53)


def _is_column(entry: Any) -> bool:
    if not isinstance(entry, dict) or not isinstance(entry.get("name", 0), str | None):
        return False
    if entry.get("role") == CATEGORY:
        values = entry.get("categories")
        usable = isinstance(values, list) and bool(values) and "median" not in entry
        return usable and all(isinstance(value, str) or _is_finite(value) for value in values or [])
    if entry.get("role") == NUMBER:
        return "categories" not in entry and _is_finite(entry.get("median"))
    return entry.get("role") in ("target", *_LEFT_OUT)
