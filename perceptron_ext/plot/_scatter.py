"""The data as a scatter, alone or over a classifier's regions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba_array
from numpy.typing import ArrayLike, NDArray

from .. import KernelPerceptron
from .._core.types import Floats
from ..exceptions import InputError
from . import _regions, _style
from ._classes import Classes, Labels
from ._geometry import Geometry, make_room_for_geometry
from ._models import Predicts, is_linear, predictions, weights_of
from ._plane import Plane, Slice
from ._scene import CROWD, MAX_CLASSES, Scene, make_headroom, slice_note
from ._table import Table
from ._words import Language, words_in

MANY_RINGS = 500


def plot_data(
    X: Any,
    y: ArrayLike,
    *,
    features: Sequence[int | str] | None = None,
    feature_names: Sequence[str] | None = None,
    lang: Language = "en",
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows as a scatter, with a colour and a marker for each class.

    A row that lacks a value in one of the two columns is not drawn, and the legend counts such rows.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix of shape (n_rows, n_columns)
    y : array-like of shape (n_rows,)
        Labels of any sortable kind, in up to 100 classes.
    features : pair of int or str, optional
        The columns to draw, by name or by position from 0. By default, the two that each best separate the classes.
    feature_names : sequence of str, optional
        A name for every column. By default, a DataFrame's own.
    lang : {"en", "zh"}
        The language of the plot's own words.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    words, table = words_in(lang), Table(X, feature_names)
    labels = Labels(y, table.n_rows)
    classes, plane = Classes(labels, limit=MAX_CLASSES), Plane(table, labels, features)
    return Scene(ax, plane, classes, classes.of(labels)[plane.rows], words).finish()


def plot_decision_regions(
    X: Any,
    y: ArrayLike,
    classifier: Predicts,
    resolution: float | None = None,
    *,
    features: Sequence[int | str] | None = None,
    feature_names: Sequence[str] | None = None,
    geometry: bool = False,
    lang: Language = "en",
    ax: Axes | None = None,
) -> Axes:
    """Shade the region of each class under the points, and ring the rows that are misclassified.

    With more than two columns the picture is a slice, on which the hidden columns follow the two drawn. It says
    how many points lie outside the region of their predicted class. The rings mark the mistakes on the whole rows.

    Parameters
    ----------
    X, y
        As in `plot_data`. `X` has all the columns that the classifier was trained on.
    classifier : object
        Anything fitted that has ``predict``.
    resolution : float, optional
        The grid step, in the data's units. By default the grid fits the range of each axis.
    features, feature_names, lang, ax
        As in `plot_data`.
    geometry : bool
        Draw the direction of the weight vector and the margin, on equal axes. It needs a linear model of two columns
        and two classes.

    Returns
    -------
    matplotlib.axes.Axes
    """
    words, table = words_in(lang), Table(X, feature_names, classifier)
    labels, known = Labels(y, table.n_rows), getattr(classifier, "classes_", ())
    n_classes = len(Classes(labels, known, limit=MAX_CLASSES).values)  # this refuses bad labels before the slow part
    plane = Plane(table, labels, features)
    predicted = predictions(classifier, table.for_model, table.n_rows)
    takes_any_number = is_linear(classifier) or bool(table.roles) or isinstance(classifier, KernelPerceptron)
    cut = Slice(plane, as_seen=not takes_any_number)
    note = slice_note(cut, words)
    make_headroom(plane, len(note) + 2 if note else 0)
    if geometry:
        make_room_for_geometry(plane, n_classes)
        line = cut.lines(*weights_of(classifier))[0]
    on_slice = _SlicePredictor(classifier, cut)
    if resolution is None:
        grid = _regions.fitted_grid(on_slice, plane.limits, plane.points[:: 1 + table.n_rows // CROWD])
    else:
        grid = _regions.even_grid(on_slice, plane.limits, resolution)
    shaded = on_slice(plane.points) if note else None
    classes = Classes(labels, known, [*predicted.values, *on_slice.found], limit=MAX_CLASSES)
    numbers = classes.numbers(on_slice.found)
    truth, given = classes.of(labels)[plane.rows], classes.of(predicted)[plane.rows]
    wrong = np.flatnonzero(truth != given)
    caption = words.misclassified.format(len(wrong))
    if shaded is not None:
        n_misplaced = np.count_nonzero(numbers[shaded] != given)
        note.append(words.misplaced.format(n_misplaced, len(given)) if n_misplaced else words.none_misplaced)
        note.append((words.rings if len(wrong) else words.no_rings).format(table.n_columns))

    scene = Scene(ax, plane, classes, truth, words, [caption] * bool(len(wrong)) + [words.weight_vector] * geometry)
    _shade(scene, grid, numbers)
    rings = [_ring(scene, wrong, caption)] if len(wrong) else []
    keys = []
    if geometry:
        drawn = Geometry(scene, 2.0 * truth - 1, words)
        drawn.edges[0].set_label(drawn.show(line))
        keys = drawn.keys
    scene.finish([*rings, *keys], note)
    if len(wrong) > MANY_RINGS:  # so many open rings would run together, so each takes its class's colour
        rings[0].set(facecolor=to_rgba_array(_style.COLOURS)[truth[wrong] % len(_style.COLOURS)])
    return scene.ax


def _shade(scene: Scene, grid: _regions.Grid, numbers: NDArray[np.intp]) -> None:
    """Draw the regions, with their names if there are too many classes to tell by colour."""
    for k, outline in _regions.outlines(grid):
        scene.region(numbers[k], outline)
    if len(scene.classes.names) > _style.FEW:
        points = scene.plane.points
        for k, place in (_regions.name_places(grid, points[:0]) | _regions.name_places(grid, points)).items():
            scene.tag(place, scene.classes.names[numbers[k]], ha="center", va="center", clip_on=True)


def _ring(scene: Scene, wrong: NDArray[np.intp], caption: str) -> PathCollection:
    size, line = max(3.4 * scene.size, 24), 1.1 if len(wrong) < 60 else 0.7
    if len(wrong) > MANY_RINGS:
        size, line = 2 * scene.size + 4, 0.5
    across, up = scene.plane.points[wrong].T
    rings = scene.ax.scatter(across, up, s=size, lw=line, facecolors="none", edgecolors=_style.ink(), label=caption)
    rings.set(zorder=3, rasterized=len(wrong) > CROWD)
    return rings


class _SlicePredictor:
    """Predicts at points of a slice, and numbers the classes in the order in which they are `found`."""

    def __init__(self, classifier: Predicts, cut: Slice) -> None:
        self.classifier, self.cut = classifier, cut
        self.found: dict[Any, int] = {}
        self.batch = max(1, 2**22 // len(cut.columns))  # 32 MB of rows at a time

    def __call__(self, points: Floats) -> NDArray[np.intp]:
        parts = []
        for start in range(0, len(points), self.batch):
            some = points[start : start + self.batch]
            labels = predictions(self.classifier, self.cut.rows_at(some), len(some))
            numbers = [self.found.setdefault(value, len(self.found)) for value in labels.values]
            if len(self.found) > MAX_CLASSES:
                raise InputError(f"The model predicts more than {MAX_CLASSES} distinct values. Is it a classifier?")
            parts.append(np.array(numbers, np.intp)[labels.index])
        return np.concatenate(parts)
