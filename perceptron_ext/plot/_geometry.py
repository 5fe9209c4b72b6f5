"""Straight lines on the plane: where they cross the view, the regions they bound, the weight vector and the margin.

A line is the three coefficients of a score: of x, of y and of 1.
"""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from .._core.types import Floats
from ..exceptions import InputError
from . import _style, _text
from ._plane import Plane
from ._scene import Scene
from ._words import Words

NARROWEST = 0.55  # on equal axes, the least ratio of the shorter side to the longer


def _frame(limits: Floats) -> Floats:
    """A rectangle whose sides are just out of sight."""
    (left, right), (bottom, top) = limits + np.diff(limits) * (-0.01, 0.01)
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)])


def _cut(line: Floats, polygon: Floats) -> tuple[Floats, Any, Any]:
    """Where `line` meets each side of a polygon, whether it does, and whether the side starts at a positive score."""
    score = polygon @ line[:2] + line[2]
    inside, following = score > 0, np.roll(score, -1)
    crosses = inside != (following > 0)
    part = np.divide(score, score - following, out=np.zeros(len(score)), where=crosses)
    return polygon + part[:, None] * (np.roll(polygon, -1, axis=0) - polygon), crosses, inside


def ends(line: Floats, limits: Floats) -> Floats:
    """The two points at which a line leaves the view, or none if it is out of view."""
    points, crosses, _ = _cut(line, _frame(limits))
    return points[crosses]


def region(lines: Floats, k: int, limits: Floats) -> Floats:
    """The corners of the convex polygon where class `k` beats every rival. A tie is no class's region."""
    polygon = _frame(limits)
    for margin in lines[k] - np.delete(lines, k, axis=0):
        points, crosses, inside = _cut(margin, polygon)
        polygon = np.stack([polygon, points], axis=1)[np.column_stack([inside, crosses])]
    return polygon


def make_room_for_geometry(plane: Plane, n_classes: int) -> None:
    """Refuse data that has no weight vector to draw, and widen the narrower axis so that equal axes leave room."""
    if (plane.table.n_columns, n_classes) != (2, 2):
        raise InputError(
            f"geometry=True needs two columns and two classes, and there are {plane.table.n_columns:,} columns and "
            f"{n_classes:,} classes."
        )
    spans = np.diff(plane.limits)
    plane.limits += np.maximum(NARROWEST * spans.max() - spans, 0) * (-0.5, 0.5)


class Geometry:
    """An arrow along the weight vector, and a dotted line at the margin on each side of the boundary.

    The axes are equal, since otherwise the arrow would not stand at a right angle to the boundary.
    """

    def __init__(self, scene: Scene, signs: Floats, words: Words) -> None:
        self.plane, self.signs, self.words, ink = scene.plane, signs, words, _style.ink()
        scene.ax.set_aspect("equal")
        self.arrow = FancyArrowPatch((0, 0), (0, 0), arrowstyle="-|>", mutation_scale=16, shrinkA=0, shrinkB=0)
        self.arrow.set(color=ink, linewidth=1.8, zorder=3.5, in_layout=False)
        scene.ax.add_artist(self.arrow)
        self.edges = [scene.ax.plot([], [], color=ink, linestyle=":", linewidth=1.3)[0] for _ in range(2)]
        self.edges[0].set_label(words.margin_key)
        #: What stands for the two in a legend.
        self.keys = [Line2D([], [], color=ink, marker=">", lw=1.8, label=words.weight_vector), self.edges[0]]

    def show(self, line: Floats) -> str:
        """Draw both for this line, and say how wide the margin is."""
        limits, length = self.plane.limits, np.hypot(*line[:2])
        self.arrow.set_visible(bool(length))
        margin = 0.0
        if length:
            line = line / length
            margin = (self.signs * (self.plane.points @ line[:2] + line[2])).min()
            crossings = ends(line, limits)
            foot = crossings.mean(axis=0) if len(crossings) else limits.mean(axis=1)
            self.arrow.set_positions(tuple(foot), tuple(foot + 0.22 * np.diff(limits).min() * line[:2]))
        for side, edge in zip((-1, 1), self.edges, strict=True):
            edge.set_data(*(ends(line + np.array([0, 0, side * margin]), limits).T if margin > 0 else ([], [])))
        return self.words.margin.format(_text.number(margin)) if margin > 0 else self.words.no_margin
