"""The plot command."""

import os
from argparse import Namespace
from types import SimpleNamespace
from typing import Any

import numpy as np

from .._files import atomic_write
from .._table.arrow import pa
from .._table.errors import Key
from .._table.spelling import Lookup
from ..exceptions import InputError, require
from .features import joined, take_rows
from .new_rows import read_labelled
from .paths import check_paths
from .trained import Trained, load_trained
from .wording import listed, quoted, say

FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")
_N_FEATURES = {"regions": 2, "data": 2, "effect": 1}


def run(args: Namespace) -> int:
    check_paths([args.model, args.data, args.labels], [args.output])
    if (suffix := os.path.splitext(args.output)[1][1:].lower()) not in FORMATS:
        raise InputError(f"{args.output}: end the name in .png, .svg, .pdf or .jpg.")
    trained = load_trained(args.model)
    kind = args.kind or _default_kind(trained, args.features)
    if args.features and len(args.features) != _N_FEATURES.get(kind):
        raise InputError("--features takes two columns with --kind regions or data, and one with --kind effect.")
    features = [_find_column(trained, column, kind != "effect") for column in args.features or []]
    require("matplotlib", "cli").use("agg")
    draw = _draw_effect if kind == "effect" else _draw
    figure = draw(kind, trained, features, args).figure
    with atomic_write(args.output) as file:
        figure.savefig(file, format=suffix, dpi=150)
    require("matplotlib.pyplot", "cli").close(figure)
    say(f"Drew the {kind} in {args.output}")
    return 0


def _default_kind(trained: Trained, features: list[str] | None) -> str:
    if features:
        return "effect" if len(features) == 1 else "regions"
    if trained.takes_tables:
        return "regions" if sum(column.role == "number" for column in trained.columns()) > 1 else "confusion"
    return "regions" if trained.model.n_features_in_ > 1 else "confusion"


def _draw_effect(kind: str, trained: Trained, features: list[int], args: Namespace) -> Any:
    from .. import plot

    model = trained.model
    if not trained.takes_tables or not hasattr(model, "feature_importances_"):
        raise InputError("--kind effect needs a model that was trained on a table, and without --kernel.")
    place = features[0] if features else int(model.feature_importances_.argmax())
    return plot.plot_effect(model, trained.columns()[place].key, lang=args.lang)


def _draw(kind: str, trained: Trained, features: list[int], args: Namespace) -> Any:
    from .. import plot

    parts, codes, unseen = read_labelled(args, trained, lambda X: X)
    model, lang, axes = trained.model, args.lang, features or None
    # The legend shows the user's own spelling; plain numbers stay numbers, to keep their order.
    as_spelled = not unseen and trained.labels == [str(label) for label in model.classes_]
    labels = model.classes_ if as_spelled else np.array(trained.labels + unseen)
    classifier = SimpleNamespace(classes_=labels, predict=lambda rows: labels[trained.predict_codes(rows)])
    X, y = take_rows(_stacked(parts), np.flatnonzero(codes >= 0)), labels[codes[codes >= 0]]
    names = getattr(model, "feature_names_in_", None)
    if trained.takes_tables:
        names = [trained.title(key) for key in X]
        X = pa.table(list(X.values()), names)
    return {
        "regions": lambda: plot.plot_decision_regions(X, y, classifier, features=axes, feature_names=names, lang=lang),
        "data": lambda: plot.plot_data(X, y, features=axes, feature_names=names, lang=lang),
        "errors": lambda: plot.plot_errors(model, lang=lang),
        "weights": lambda: plot.plot_weights(
            model, None if trained.takes_tables else X, feature_names=names, lang=lang
        ),
        "confusion": lambda: plot.plot_confusion(classifier, X, y, lang=lang),
    }[kind]()


def _stacked(parts: list[Any]) -> Any:
    if isinstance(parts[0], dict):
        return {key: joined([part[key] for part in parts]) for key in parts[0]}
    if isinstance(parts[0], np.ndarray):
        return np.concatenate(parts)
    return require("scipy.sparse", "cli").vstack(parts, format="csr")


def _find_column(trained: Trained, column: str, numeric: bool) -> int:
    """The place among the model's columns of one that is given by name or by its number in the training file."""
    number = int(column) if column.isdecimal() and len(column) < 10 else -1
    if not trained.takes_tables and not hasattr(trained.model, "feature_names_in_"):
        place, n_features = number - (trained.first_index != 0), trained.model.n_features_in_
        if not 0 <= place < n_features:
            raise InputError(f"--features: the model has no column {quoted(column)}. It has {n_features:,}, unnamed.")
        return place
    keys: list[Key] = [each.key for each in trained.columns()]
    roles = ["number"] if numeric else ["number", "category", "text", "date"]
    usable = [place for place, each in enumerate(trained.columns()) if each.role in roles]
    place = Lookup([key if isinstance(key, str) else "" for key in keys]).find(column)
    if place < 0:
        place = next((each for each in usable if trained.number_in_file(each) == number), -1)
    if place not in usable:
        choices = listed([quoted(trained.title(keys[each])) for each in usable]) or "none"
        which = "columns of numbers" if numeric else "columns"
        raise InputError(f"--features: {quoted(column)} is not among the model's {which}: {choices}.")
    return place
