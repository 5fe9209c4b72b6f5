"""The most influential features of a linear model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from ..exceptions import InputError, InputTypeError, NotFittedError, interoperable
from . import _heatmap, _style, _text
from ._table import Floats, Table, column_name, given_names
from ._words import words_in

MAX_BARS = 4  # classes side by side; more become a heat map
MAX_TOP = 200


def plot_weights(
    model: Any,
    X: Any = None,
    *,
    top: int = 15,
    feature_names: Sequence[str] | None = None,
    lang: str = "en",
    ax: Axes | None = None,
) -> Axes:
    """Draw the most influential features, the strongest first.

    A raw weight says little, since a column in grams gets a thousandth of the weight that it gets in kilograms. So each
    weight is multiplied by its column's standard deviation in `X` or, without `X`, by the model's ``scale_``. A model
    that was trained without scaling knows no scales, and shows its raw weights. The axis says which it is.

    Parameters
    ----------
    model : object
        A fitted linear model: a `Perceptron`, a textbook variant or one of scikit-learn's.
    X : array, DataFrame or sparse matrix, optional
        Typical rows, such as the training data.
    top : int
        How many features to show, up to 200. With many classes, a feature ranks by its largest influence on any.
    feature_names : sequence of str, optional
        A name for every column. By default, those of `X` or of the DataFrame that the model was trained on.
    lang : {"en", "zh"}
        The language of the plot's own words.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    words, weights = words_in(lang), _weights_of(model)
    if not isinstance(top, int | np.integer) or not 1 <= top <= MAX_TOP:
        raise InputError(f"top must be a whole number from 1 to {MAX_TOP}, not {top!r}.")
    n_columns = weights.shape[1]
    scale, measure = np.asarray(getattr(model, "scale_", 1.0)), words.weight_by_scale
    if X is not None:
        scale, measure = _deviations(X, model, n_columns), words.weight_by_deviation
    elif np.all(scale == 1):
        measure = words.weight
    influence = weights * scale
    order = np.argsort(-np.abs(influence).max(axis=0), kind="stable")[:top]
    influence = influence[:, order]
    given = given_names(n_columns, feature_names, X, model)
    names = [column_name(given, j) for j in order]
    classes = [
        str(label) for label in getattr(model, "classes_", (-1, 1) if len(weights) == 1 else range(len(weights)))
    ]

    if len(weights) > MAX_BARS:
        ax = ax or _heatmap.new_axes(names, classes, cell=0.28)
        reach = np.abs(influence).max() or 1.0
        _heatmap.draw(ax, influence.T, names, classes, measure, cmap="RdBu_r", vmin=-reach, vmax=reach)
    else:
        classes = [words.towards.format(name) for name in classes] if len(weights) == 1 else classes
        beside = ax is None
        wide = 4.6 + _style.inches(names) + _style.legend_inches(classes)
        ax = ax or _style.new_axes(wide, 1.4 + len(names) * (0.18 + 0.1 * len(weights)))
        _bars(ax, influence, names)
        ax.set_xlabel(measure)
        _style.legend(ax, [Patch(color=_style.colour(k)) for k in range(len(classes))], classes, beside=beside)
    if len(order) < n_columns:
        ax.set_title(words.top.format(shown=len(order), columns=n_columns), fontsize="medium")
    _text.letter(ax, [*names, *classes])
    return ax


def _bars(ax: Axes, influence: Floats, names: list[str]) -> None:
    places, thickness = np.arange(len(names)), 0.76 / len(influence)
    for k, values in enumerate(influence):
        colours = [_style.colour(int(value > 0) if len(influence) == 1 else k) for value in values]
        ax.barh(places + (k + 0.5) * thickness - 0.38, values, thickness, color=colours, zorder=2)
    ax.axvline(0, color=_style.ink(), linewidth=0.8, zorder=3)
    ax.set_yticks(places, names)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.grid(True, axis="x", alpha=0.3)


def _weights_of(model: Any) -> Floats:
    """One row of weights for each class, or a single row for two classes."""
    name = type(model).__name__
    if hasattr(model, "coef_"):
        weights = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
    elif hasattr(model, "w_"):
        weights = model.w_[1:]
    elif hasattr(model, "w"):
        weights = model.w
    elif hasattr(model, "n_features_in_") or not hasattr(model, "fit"):
        raise InputTypeError(
            f"This {name} has no weight for each feature. Pass a linear model, not a pipeline or a kernel."
        )
    else:
        raise interoperable(NotFittedError, f"This {name} has no weights yet. Call fit first.")
    weights = np.atleast_2d(np.asarray(weights, dtype=np.float64))
    if len(weights) > 1 and hasattr(model, "decision_function_shape"):
        raise InputTypeError(f"This {name} has weights for each pair of classes, not for each class.")
    return weights


def _deviations(X: Any, model: Any, n_columns: int) -> Floats:
    table = Table(X)
    if table.n_columns != n_columns or table.categories:
        raise InputError(f"X must have the {n_columns:,} numeric columns that the model was trained on.")
    if table.names and list(getattr(model, "feature_names_in_", table.names)) != table.names:
        raise InputError("X must have the columns that the model was trained on, with the same names and order.")
    if not np.isfinite(table.numbers.data if table.sparse else table.numbers).all():
        raise InputError("X contains NaN or infinity, so its columns have no standard deviation.")
    matrix, divisors = table.centred()
    return divisors * np.sqrt(table.sum_of_squares(matrix) / table.n_rows)
