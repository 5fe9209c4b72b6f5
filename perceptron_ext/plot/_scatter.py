"""The data as a scatter, alone or over a classifier's regions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from numpy.typing import ArrayLike, NDArray

from ..exceptions import InputError
from . import _regions, _style
from ._classes import Classes, Labels, predictions
from ._scene import CROWD, MAX_CLASSES, Scene, make_headroom
from ._table import Floats, Plane, Table
from ._words import words_in

MANY_RINGS = 500


def plot_data(
    X: Any,
    y: ArrayLike,
    *,
    features: Sequence[int | str] | None = None,
    feature_names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows as a scatter, with a colour and a marker for each class.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix of shape (n_rows, n_columns)
    y : array-like of shape (n_rows,)
        Labels of any sortable kind, in up to 100 classes.
    features : pair of int or str, optional
        The columns to draw, by name or by position from 0. By default, the two that each best separate the classes.
    feature_names : sequence of str, optional
        A name for every column. By default, a DataFrame's own.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    table = Table(X, feature_names)
    labels = Labels(y, table.n_rows)
    classes = Classes(labels, limit=MAX_CLASSES)
    return Scene(ax, Plane(table, labels, features), classes, classes.of(labels)).finish()


def plot_decision_regions(
    X: Any,
    y: ArrayLike,
    classifier: Any,
    resolution: float | None = None,
    *,
    features: Sequence[int | str] | None = None,
    feature_names: Sequence[str] | None = None,
    lang: str = "en",
    ax: Axes | None = None,
) -> Axes:
    """Shade the region of each class under the points, and ring the rows that are misclassified.

    With more than two columns the picture is a slice, with the other columns held at their medians. The rings still
    mark the mistakes on the whole rows.

    Parameters
    ----------
    X, y
        As in `plot_data`. `X` has all the columns that the classifier was trained on.
    classifier : object
        Anything fitted that has ``predict``.
    resolution : float, optional
        The grid step, in the data's units. By default the grid fits the range of each axis.
    features, feature_names, ax
        As in `plot_data`.
    lang : {"en", "zh"}
        The language of the plot's own words.

    Returns
    -------
    matplotlib.axes.Axes
    """
    words, table = words_in(lang), Table(X, feature_names, classifier)
    labels, known = Labels(y, table.n_rows), getattr(classifier, "classes_", ())
    Classes(labels, known, limit=MAX_CLASSES)  # refuses before the slow part
    plane = Plane(table, labels, features)
    predicted = predictions(classifier, table.for_model, table.n_rows)
    make_headroom(plane)
    surveyor = _Surveyor(classifier, plane)
    if resolution is None:
        grid = _regions.fitted_grid(surveyor, plane.limits, plane.points[:: 1 + table.n_rows // CROWD])
    else:
        grid = _regions.even_grid(surveyor, plane.limits, resolution)
    classes = Classes(labels, known, [*predicted.values, *surveyor.found], limit=MAX_CLASSES)
    numbers, truth = classes.numbers(surveyor.found), classes.of(labels)
    wrong = np.flatnonzero(truth != classes.of(predicted))
    caption = words.misclassified.format(len(wrong))

    scene = Scene(ax, plane, classes, truth, [caption] if len(wrong) else [])
    for k, outline in _regions.outlines(grid):
        scene.region(numbers[k], outline)
    if len(classes.names) > _style.FEW:
        for k, heart in (_regions.hearts(grid, plane.points[:0]) | _regions.hearts(grid, plane.points)).items():
            scene.tag(heart, classes.names[numbers[k]], ha="center", va="center", clip_on=True)
    if not len(wrong):
        return scene.finish([], words, [words.no_rings.format(table.n_columns)])
    many, (across, up) = len(wrong) > MANY_RINGS, plane.points[wrong].T
    size, line = (2 * scene.size + 4, 0.5) if many else (max(3.4 * scene.size, 24), 1.1 if len(wrong) < 60 else 0.7)
    rings = scene.ax.scatter(across, up, s=size, lw=line, facecolors="none", edgecolors=_style.ink(), label=caption)
    rings.set(zorder=3, rasterized=len(wrong) > CROWD)
    scene.finish([rings], words, [words.rings.format(table.n_columns)])
    if many:  # open rings would run together into a blot; filled with their class's colour, they cover each other
        rings.set(facecolor=to_rgba_array(_style.COLOURS)[truth[wrong] % len(_style.COLOURS)])
    return scene.ax


class _Surveyor:
    """Predicts at points of a plane, and numbers the classes in the order in which they are `found`."""

    def __init__(self, classifier: Any, plane: Plane) -> None:
        self.classifier, self.plane = classifier, plane
        self.found: dict[Any, int] = {}
        stored = np.count_nonzero(plane.held) + 2 if plane.table.sparse else plane.table.n_columns
        self.batch = max(1, 2**22 // int(stored))  # 32 MB of rows at a time

    def __call__(self, points: Floats) -> NDArray[np.intp]:
        parts = []
        for start in range(0, len(points), self.batch):
            some = points[start : start + self.batch]
            labels = predictions(self.classifier, self.plane.rows_at(some), len(some))
            numbers = [self.found.setdefault(value, len(self.found)) for value in labels.values]
            if len(self.found) > MAX_CLASSES:
                raise InputError(f"The model predicts more than {MAX_CLASSES} distinct values. Is it a classifier?")
            parts.append(np.array(numbers)[labels.index])
        return np.concatenate(parts)
