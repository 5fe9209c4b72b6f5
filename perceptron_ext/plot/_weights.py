"""The most influential features of a linear model, or columns of a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from .._core.types import Floats
from ..exceptions import InputError
from . import _bars, _style, _text
from ._effect import plot_effect
from ._models import roles_of, weights_of
from ._table import Table, column_name, given_names
from ._words import Language, Words, words_in


def plot_weights(
    model: object,
    X: Any = None,
    *,
    top: int = 15,
    feature_names: Sequence[str] | None = None,
    lang: Language = "en",
    ax: Axes | None = None,
) -> Axes:
    """Draw the most influential features, the strongest first.

    A raw weight says little, since a column in grams gets a thousandth of the weight that it gets in kilograms. So each
    weight is multiplied by its column's standard deviation in `X` or, without `X`, by the model's ``scale_``. A model
    that was trained without scaling knows no scales, and shows its raw weights. The axis says which it is.

    A `TablePerceptron` shows the user's own columns, by its ``feature_importances_``, and needs no `X`. If it uses
    only one column, such as a text, it shows that column's `plot_effect`.

    Parameters
    ----------
    model : object
        A fitted linear model: a `Perceptron`, a textbook variant or one of scikit-learn's. Or a `TablePerceptron`.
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
    words = words_in(lang)
    _bars.check_top(top)
    if roles_of(model):
        return _plot_columns(model, top, feature_names, lang, ax)
    weights, _ = weights_of(model)
    n_columns, table = weights.shape[1], None if X is None else Table(X)
    scale, measure = np.asarray(getattr(model, "scale_", 1.0)), words.weight_by_scale
    if table is not None:
        scale, measure = _deviations(table, model, n_columns), words.weight_by_deviation
    elif np.all(scale == 1):
        measure = words.weight
    influence = weights * scale
    order = np.argsort(-np.abs(influence).max(axis=0), kind="stable")[:top]
    given = given_names(n_columns, feature_names, table.headings if table else (), model)
    classes = getattr(model, "classes_", (-1, 1) if len(weights) == 1 else range(len(weights)))
    names = [column_name(given, j) for j in order]
    ax = _bars.by_class(ax, influence[:, order], names, list(map(str, classes)), measure, words)
    if len(order) < n_columns:
        ax.set_title(words.top.format(shown=len(order), columns=n_columns), fontsize="medium")
    return ax


def _plot_columns(model: Any, top: int, feature_names: Sequence[str] | None, lang: Language, ax: Axes | None) -> Axes:
    """A bar for each column that a `TablePerceptron` uses, in the colour of its role."""
    words, (columns, roles) = words_in(lang), zip(*roles_of(model).items(), strict=True)
    importances = getattr(model, "feature_importances_", None)
    if importances is None:
        raise InputError("A kernel mixes the columns, so this TablePerceptron has no weight for each of them.")
    used = [j for j in np.argsort(-importances, kind="stable") if roles[j] != "drop"]
    if len(used) == 1:
        return plot_effect(model, columns[used[0]], top=top, lang=lang, ax=ax)
    given, order = given_names(len(columns), feature_names, (), model), used[:top]
    names, kinds = [column_name(given, j) for j in order], [Words().roles.index(roles[j]) for j in order]
    keys = {words.roles[kind]: Patch(color=_style.colour(2 + kind)) for kind in sorted(set(kinds))}
    beside, ax = ax is None, ax or _bars.new_axes(names, list(keys))
    colours = [_style.colour(2 + kind) for kind in kinds]  # the first two colours stand for classes
    _bars.draw(ax, importances[None, order], names, [colours], words.importance)
    ax.locator_params(axis="x", steps=[1, 2, 5, 10])
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0 if ax.get_xlim()[1] > 0.1 else None))
    _style.legend(ax, list(keys.values()), list(keys), beside=beside)
    if len(order) < len(used):
        ax.set_title(words.top_columns.format(shown=len(order), columns=len(used)), fontsize="medium")
    _text.typeset(ax, names)
    return ax


def _deviations(table: Table, model: object, n_columns: int) -> Floats:
    if table.n_columns != n_columns or table.categories:
        raise InputError(f"X must have the {n_columns:,} numeric columns that the model was trained on.")
    if table.names and list(getattr(model, "feature_names_in_", table.names)) != table.names:
        raise InputError("X must have the columns that the model was trained on, with the same names and order.")
    if not np.isfinite(table.numbers.data if table.sparse else table.numbers).all():
        raise InputError("X contains NaN or infinity, so its columns have no standard deviation.")
    matrix, divisors = table.centred()
    return divisors * np.sqrt(table.sum_of_squares(matrix) / table.n_rows)
