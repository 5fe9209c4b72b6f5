"""The plot command."""

import os
from argparse import Namespace
from types import SimpleNamespace
from typing import Any

import numpy as np

from .._files import atomic_write
from ..exceptions import InputError, require
from .inputs import load_labelled, load_trained
from .paths import check_paths
from .readers.schema import Schema
from .readers.spelling import Lookup
from .readers.wording import listed, quoted
from .report import say

FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")


def run(args: Namespace) -> int:
    check_paths([args.model, args.data, args.labels], [args.output])
    if (suffix := os.path.splitext(args.output)[1][1:].lower()) not in FORMATS:
        raise InputError(f"{args.output}: end the name in .png, .svg, .pdf or .jpg.")
    trained = model, schema = load_trained(args.model)
    features = args.features and [_feature(schema, model.n_features_in_, column) for column in args.features]
    numeric = schema.numeric_features()
    n_numeric = len(numeric) if schema.columns else model.n_features_in_
    kind = args.kind or ("regions" if features or n_numeric >= 2 else "confusion")
    if features and kind not in ("regions", "data"):
        raise InputError("--features goes with --kind regions or --kind data.")

    parts, codes, unseen = load_labelled(args, trained, keep=lambda X: X)
    if all(isinstance(part, np.ndarray) for part in parts):
        X = np.concatenate(parts)
    else:
        sparse = require("scipy.sparse", "cli")
        X = sparse.vstack([sparse.csr_matrix(part) for part in parts], format="csr")
    # The legend shows the user's own spelling; plain numbers stay numbers, to keep their order.
    as_spelled = not unseen and schema.labels == [str(label) for label in model.classes_]
    labels = model.classes_ if as_spelled else np.array(schema.labels + unseen)
    classifier = SimpleNamespace(classes_=labels, predict=lambda rows: labels[trained.predict_codes(rows)])
    X, y = X[codes >= 0], labels[codes[codes >= 0]]
    if not features and 2 <= n_numeric < model.n_features_in_:  # one-hot columns make poor axes
        features = _best_two(X, codes[codes >= 0], list(numeric.values()))

    require("matplotlib", "cli").use("agg")
    from .. import plot

    names = schema.feature_names()
    figure: Any = {
        "regions": lambda: plot.plot_decision_regions(X, y, classifier, features=features, feature_names=names),
        "data": lambda: plot.plot_data(X, y, features=features, feature_names=names),
        "errors": lambda: plot.plot_errors(model),
        "weights": lambda: plot.plot_weights(model, X, feature_names=names),
        "confusion": lambda: plot.plot_confusion(classifier, X, y),
    }[kind]().figure
    with atomic_write(args.output) as file:
        figure.savefig(file, format=suffix, dpi=150)
    require("matplotlib.pyplot", "cli").close(figure)
    say(f"Drew the {kind} in {args.output}")
    return 0


def _feature(schema: Schema, n_features: int, column: str) -> int:
    """The model's feature for a column of numbers, given by name or by its number in the training file."""
    number = int(column) - 1 if column.isdecimal() and len(column) < 10 else -1
    if schema.columns is None:
        number += schema.first_index == 0 and column.isdecimal()
        if 0 <= number < n_features:
            return number
        raise InputError(f"--features: the model has no column {quoted(column)}. It has {n_features:,}, with no names.")
    named = Lookup([each.name or "" for each in schema.columns]).find(column)
    position = named if named >= 0 else number
    numeric = schema.numeric_features()
    if position not in numeric:
        choices = listed([quoted(schema.columns[j].name or str(j + 1)) for j in numeric]) or "none"
        raise InputError(f"--features: {quoted(column)} is not among the model's columns of numbers: {choices}.")
    return numeric[position]


def _best_two(X: Any, codes: np.ndarray, features: list[int]) -> list[int]:
    """The features with the largest share of their variance between the classes."""
    values = X[:, features] if isinstance(X, np.ndarray) else X[:, features].toarray()
    with np.errstate(all="ignore"):
        values = (values - values.mean(axis=0)) / values.std(axis=0)
        between = sum(values[codes == code].sum(axis=0) ** 2 / np.sum(codes == code) for code in np.unique(codes))
    return sorted(features[j] for j in np.argsort(-between)[:2])
