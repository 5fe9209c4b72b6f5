"""Training, update by update."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.path import Path
from numpy.typing import ArrayLike

from .. import KernelPerceptron
from .._core.types import Floats
from ..exceptions import InputError, InputTypeError
from ..textbook import Trace, Traceable, trace
from . import _geometry, _style, _text
from ._classes import Classes, Labels
from ._plane import Plane, Slice
from ._playback import Playback
from ._scene import MAX_CLASSES, Scene, make_headroom, slice_note
from ._table import Table
from ._words import Language, Words, words_in

PAUSE = 3  # extra frames on the last update, before the loop starts again
FEW_ROWS = 12  # so few points stay easy to read when the view widens to take in the lines near them


def animate(
    model: Traceable,
    X: Any,
    y: ArrayLike,
    *,
    features: Sequence[int | str] | None = None,
    feature_names: Sequence[str] | None = None,
    max_frames: int = 60,
    max_updates: int = 10_000,
    coef_init: ArrayLike | None = None,
    intercept_init: ArrayLike | None = None,
    geometry: bool = False,
    lang: Language = "en",
    ax: Axes | None = None,
) -> Playback:
    """Show the boundary moving update by update, with a ring on the row that moved it.

    The frames show the running weights of `perceptron_ext.textbook.trace`. Rows are counted from 1, as in its table.

    Parameters
    ----------
    model : Perceptron or textbook variant
        Fitted or not. A copy of it is trained, and it stays as it is.
    X, y, features, feature_names, geometry, lang, ax
        As in `plot_decision_regions`.
    max_frames : int
        With more updates than frames, the first updates are all shown, then ever fewer, and then the last.
    max_updates : int
        Where to cut off a training that goes on and on.
    coef_init, intercept_init : array-like, optional
        The weights and the bias to start from.

    Returns
    -------
    Playback
        Call its ``save("training.gif")``, or leave it as the last value of a notebook cell.
    """
    words, table = words_in(lang), Table(X, feature_names)
    if not isinstance(max_frames, int | np.integer) or max_frames < 2:
        raise InputError(f"max_frames must be a whole number of at least 2, not {max_frames!r}.")
    if isinstance(model, KernelPerceptron) or not isinstance(model, Traceable):
        raise InputTypeError(f"animate takes a Perceptron or a textbook variant, not {model!r}.")
    labels = Labels(y, table.n_rows)
    Classes(labels, limit=MAX_CLASSES)  # this refuses bad labels before the slow part
    plane = Plane(table, labels, features)
    updates = trace(model, X, y, max_updates, coef_init=coef_init, intercept_init=intercept_init)
    classes = Classes(labels, updates.classes, limit=MAX_CLASSES)
    shown, cut = _spread(len(updates), max_frames), Slice(plane, as_seen=False)
    if len(updates.classes) == 2 and table.n_rows <= FEW_ROWS:
        plane.limits = _widened(plane.limits, [_lines(cut, updates, number)[1] for number in shown])
    if geometry:
        _geometry.make_room_for_geometry(plane, len(updates.classes))
    note = slice_note(cut, words)
    make_headroom(plane, len(note))
    truth = classes.of(labels)[plane.rows]
    scene = Scene(ax, plane, classes, truth, words, [words.cause, words.before])
    frames = _Frames(
        scene, cut, updates, words, _geometry.Geometry(scene, 2.0 * truth - 1, words) if geometry else None
    )
    frames.show(shown[-1])
    scene.finish(frames.keys, note)
    interval = int(np.clip(15_000 / len(shown), 200, 800))
    return Playback(scene.ax, frames.show, shown + shown[-1:] * PAUSE, interval)


def _state(updates: Trace, number: int) -> tuple[Floats, Any]:
    """The weights and the bias after this many updates."""
    return (updates[number - 1].weights, updates[number - 1].bias) if number else updates.initial


def _lines(cut: Slice, updates: Trace, number: int) -> Floats:
    """Each class's score on the plane after this many updates. Of two classes, the first always scores zero."""
    weights, bias = _state(updates, number)
    lines = cut.lines(np.atleast_2d(weights), np.atleast_1d(bias))
    return np.vstack([np.zeros(3), lines]) if len(lines) == 1 else lines


class _Frames:
    """The parts of a scene that move, and their `keys` for the legend."""

    def __init__(
        self, scene: Scene, cut: Slice, updates: Trace, words: Words, geometry: _geometry.Geometry | None
    ) -> None:
        self.cut, self.updates, self.words, self.geometry = cut, updates, words, geometry
        self.plane, ax, ink = scene.plane, scene.ax, _style.ink()
        self.regions = [scene.region(k, Path([(0, 0)])) for k in scene.classes.numbers(updates.classes)]
        (self.before,) = ax.plot([], [], color=ink, alpha=0.5, linestyle="--", linewidth=1, label=words.before)
        (self.line,) = ax.plot([], [], color=ink, linewidth=1.8)
        self.ring = ax.scatter([], [], s=260, facecolors="none", edgecolors=ink, lw=2, zorder=3, label=words.cause)
        self.title = ax.set_title("", fontsize="medium")
        self.keys = [self.ring, *[self.before] * (len(self.regions) == 2), *(geometry.keys if geometry else ())]

    def show(self, number: int) -> None:
        """Draw the state after this many updates."""
        updates, words, lines = self.updates, self.words, _lines(self.cut, self.updates, number)
        for k, region in enumerate(self.regions):
            corners = _geometry.region(lines, k, self.plane.limits)
            region.set_visible(len(corners) > 2)
            if len(corners) > 2:
                region.set_path(Path(np.vstack([corners, corners[0]]), closed=True))
        text = words.start
        if number:
            update, phrase = updates[number - 1], words.update if updates.complete else words.update_of_many
            text = phrase.format(number=number, total=len(updates), epoch=update.epoch, row=update.row + 1)
        self.ring.set_offsets(self.plane.points[self.plane.rows == (updates[number - 1].row if number else -1)])
        if len(lines) == 2:
            text += "\n" + "  ·  ".join(self._show_boundary(lines[1], number))
        self.title.set_text(text)

    def _show_boundary(self, line: Floats, number: int) -> list[str]:
        """Draw the line between two classes, and the one before it. Returns what the title says of it."""
        ends, limits = _geometry.ends(line, self.plane.limits), self.plane.limits
        self.line.set_data(*ends.T)
        earlier = _lines(self.cut, self.updates, number - 1)[1] if number else np.zeros(3)
        self.before.set_data(*_geometry.ends(earlier, limits).T)
        weights, bias = _state(self.updates, number)
        said = (
            [f"w = ({', '.join(map(_text.number, weights))}),  b = {_text.number(bias)}"] if len(weights) <= 4 else []
        )
        margin = [self.geometry.show(line)] if self.geometry else []
        return said + ([self.words.out_of_view] if line[:2].any() and not len(ends) else margin)


def _spread(n_updates: int, n_frames: int) -> list[int]:
    """Up to `n_frames` numbers from 0 to `n_updates`, with gaps that grow by a constant factor once they exceed 1."""
    numbers = [0]
    for left in range(min(n_frames - 1, n_updates), 0, -1):
        last = numbers[-1]
        numbers.append(n_updates if left == 1 else max(last + 1, int(last * (n_updates / max(last, 1)) ** (1 / left))))
    return numbers


def _widened(limits: Floats, lines: list[Floats]) -> Floats:
    """Limits that also take in the lines that pass near the data, as the first ones often do."""
    centre, span = limits.mean(axis=1), np.diff(limits).ravel()
    low, high = np.full(2, -0.5), np.full(2, 0.5)
    for line in lines:
        normal = line[:2] * span
        if normal.any():
            nearest = -(line[:2] @ centre + line[2]) / np.abs(normal).sum() * np.sign(normal)
            if 0.45 < np.abs(nearest).max() < 1:
                low, high = np.minimum(low, nearest - 0.15), np.maximum(high, nearest + 0.15)
    margin = 0.05 * (high - low - 1)  # the points keep their distance from the edges
    return np.column_stack([centre + (low - margin) * span, centre + (high + margin) * span])
