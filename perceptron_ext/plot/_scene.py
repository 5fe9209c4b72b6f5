"""Points and regions on a plane: the parts that the scatter plots and the animation share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from numpy.typing import NDArray

from . import _style, _text
from ._classes import Classes
from ._plane import Plane, Slice
from ._words import Words

MAX_CLASSES = 100
CROWD = 2000  # more points than this hide each other
TINT = 0.22


def slice_note(cut: Slice, words: Words) -> list[str]:
    """The lines that say what a picture of more than two columns does with the others."""
    table = cut.plane.table
    n_zero = table.n_columns - len(cut.columns) - len(table.categories)
    said = {
        words.follow.format(len(cut.hidden)): len(cut.hidden),
        words.left_at_zero.format(n_zero): n_zero,
        words.held_categories: len(table.categories) - list(table.roles.values()).count("drop"),
    }
    return [line for line, applies in said.items() if applies]


def make_headroom(plane: Plane, n_lines: int) -> None:
    """Keep the top of the axes clear for a note of this many lines."""
    plane.limits[1, 1] += 0.055 * n_lines * np.ptp(plane.limits[1])


class Scene:
    """Axes with the rows of a plane on them. Add regions and marks, then call `finish`.

    `y` is the class number of each point. `marks` are the other entries that the legend will have, to make room for.
    """

    def __init__(
        self,
        ax: Axes | None,
        plane: Plane,
        classes: Classes,
        y: NDArray[np.intp],
        words: Words,
        marks: Sequence[str] = (),
    ) -> None:
        n_missing = plane.table.n_rows - len(plane.rows)
        self.remarks = [words.not_drawn.format(n_missing)] if n_missing else []
        self.beside = ax is None or len(classes.names) > _style.FEW
        if ax is None:
            grown = 1.0 if len(classes.names) <= _style.FEW else 1.3
            ax = _style.new_axes(
                5.6 * grown + _style.legend_inches([*classes.names, *marks, *self.remarks]), 4.6 * grown
            )
        self.ax, self.plane, self.classes = ax, plane, classes
        self.size = float(np.clip(700 / np.sqrt(len(y)), 3, 44))  # of a marker, in square points
        self.handles: dict[int, Artist] = {}
        self.typed = [*plane.names, *classes.names]
        ax.set(xlim=plane.limits[0], ylim=plane.limits[1], xlabel=plane.names[0], ylabel=plane.names[1])
        # In a crowd the classes take turns, in ever thinner layers, or the last class would bury the others.
        cuts = [0.5, 0.75, 0.9, 0.97] if len(y) > CROWD else []
        for k in np.unique(y):
            points = plane.points[y == k]
            if cuts:
                points = np.random.default_rng(0).permutation(points)
            for layer, part in enumerate(np.split(points, [int(cut * len(points)) for cut in cuts])):
                self.handles[k] = ax.scatter(
                    part[:, 0],
                    part[:, 1],
                    s=self.size,
                    marker=_style.MARKERS[k % len(_style.MARKERS)],
                    color=_style.colour(k),
                    edgecolors=[_style.darker(k)],
                    linewidths=0 if cuts else 0.5,
                    label=classes.names[k] if layer == len(cuts) else None,
                    zorder=2 + layer / 10,
                    rasterized=bool(cuts),
                )

    def region(self, k: int, outline: Path) -> PathPatch:
        fill, edge = to_rgba(_style.colour(k), TINT), to_rgba(_style.ink(), 0.45)
        patch = PathPatch(outline, facecolor=fill, edgecolor=edge, linewidth=0.6, joinstyle="round", zorder=0.8)
        self.ax.add_artist(patch)
        if k not in self.handles:
            self.handles[k] = Patch(facecolor=fill, edgecolor=edge, linewidth=0.6)
        return patch

    def tag(self, where: Any, text: str, **style: Any) -> Text:
        """Write small text on a pale background."""
        ground = {"facecolor": self.ax.get_facecolor(), "alpha": 0.8, "linewidth": 0, "boxstyle": "round,pad=0.25"}
        self.typed.append(text)
        return self.ax.text(where[0], where[1], text, fontsize="small", bbox=ground, zorder=4, in_layout=False, **style)

    def _write_note(self, lines: Sequence[str]) -> None:
        room = 0.93 * self.ax.bbox.width / self.ax.figure.dpi
        note = self.tag((0.015, 0.98), "\n".join(lines), transform=self.ax.transAxes, va="top")
        note.set_fontsize(rcParams["font.size"] * min(_style.SMALL, room / _style.inches(lines)))

    def finish(self, marks: Sequence[Artist] = (), note: Sequence[str] = ()) -> Axes:
        """Add the legend, with `marks` after the classes, and the lines of a `note` at the top."""
        order = sorted(self.handles)
        marks = [*marks, *(Line2D([], [], linestyle="", label=remark) for remark in self.remarks)]
        labels = [*(self.classes.names[k] for k in order), *(str(mark.get_label()) for mark in marks)]
        handles = [*(self.handles[k] for k in order), *marks]
        box = _style.legend(self.ax, handles, labels, beside=self.beside, loc=self._emptiest_corner(bool(note)))
        for handle in box.legend_handles:
            if isinstance(handle, PathCollection):  # at full size, however small the points are
                is_ring = not len(handle.get_facecolor())
                handle.set(sizes=[90 if is_ring else 40], linewidth=1.1 if is_ring else 0.5)
        if note:
            self._write_note(note)
        _text.typeset(self.ax, self.typed)
        return self.ax

    def _emptiest_corner(self, noted: bool) -> str:
        """The corner for the legend. matplotlib's own search takes seconds on many points, and again at every draw."""
        x, y = ((self.plane.points - self.plane.limits[:, 0]) / np.diff(self.plane.limits).ravel()).T
        corners = {"lower right": (x > 0.68) & (y < 0.27), "lower left": (x < 0.32) & (y < 0.27)}
        if not noted:
            corners |= {"upper left": (x < 0.32) & (y > 0.73), "upper right": (x > 0.68) & (y > 0.73)}
        return min(corners, key=lambda corner: corners[corner].sum())
