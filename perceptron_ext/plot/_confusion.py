"""The confusion matrix."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from ..exceptions import InputError
from . import _heatmap, _text
from ._classes import Classes, Labels
from ._models import Predicts, predictions
from ._words import Language, words_in

MAX_CLASSES = 1000
MAX_COUNTED = 40  # past this many classes a cell has no room for its count


def plot_confusion(model: Predicts, X: Any, y: ArrayLike, *, lang: Language = "en", ax: Axes | None = None) -> Axes:
    """Draw how many rows of each true class get each prediction.

    A cell's colour is its share of the true class, so a rare class is as plain to see as a common one.

    Parameters
    ----------
    model : object
        Anything fitted that has ``predict``.
    X : whatever ``model.predict`` takes
    y : array-like of shape (n_rows,)
        The true labels, in up to 1,000 classes.
    lang : {"en", "zh"}
        The language of the plot's own words.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    words, predicted = words_in(lang), predictions(model, X, None)
    n_rows = len(predicted.index)
    if n_rows == 0:
        raise InputError("X has no rows.")
    labels = Labels(y, n_rows)
    classes = Classes(labels, getattr(model, "classes_", ()), predicted.values, limit=MAX_CLASSES)
    names, n = classes.names, len(classes.names)
    counts = np.bincount(classes.of(labels) * n + classes.of(predicted), minlength=n * n).reshape(n, n)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    widest = _text.width(f"{counts.max():,}")
    ax = ax or _heatmap.new_axes(names, names, cell=max(0.28, 0.11 * widest + 0.1, min(0.9, 4 / n)))
    bar = _heatmap.draw(ax, shares, names, names, words.share, cmap="Blues", vmin=0, vmax=1)
    bar.ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if n <= MAX_COUNTED:
        size = min(12, 0.85 * ax.bbox.width / ax.figure.dpi * 72 / n / max(widest, 1.5))
        for i, j in np.argwhere(counts if n > 10 else counts + 1):
            colour = "white" if shares[i, j] > 0.55 else "black" if counts[i, j] else "0.55"
            ax.text(j, i, f"{counts[i, j]:,}", ha="center", va="center", color=colour, size=size, in_layout=False)
    right = int(counts.trace())
    share = "100%" if right == n_rows else f"{min(right / n_rows, 0.999):.1%}"  # never rounded up to perfect
    ax.set(xlabel=words.predicted, ylabel=words.true)
    ax.set_title(words.accuracy.format(share=share, right=right, rows=n_rows), fontsize="medium")
    _text.typeset(ax, names)
    return ax
