"""Training, update by update."""

import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path as FilePath
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes
from matplotlib.path import Path
from numpy.typing import ArrayLike

from .._files import atomic_write
from ..exceptions import InputError
from ..textbook import trace
from . import _style, _text
from ._classes import Classes, Labels
from ._scene import MAX_CLASSES, Scene, make_headroom
from ._table import Floats, Plane, Table
from ._words import words_in

PAUSE = 3  # extra frames on the last update, before the loop starts again


class Playback(FuncAnimation):
    """What `animate` returns: a matplotlib animation that plays in a notebook and saves a GIF with no other program.

    Attributes
    ----------
    ax : matplotlib.axes.Axes
        The axes that it plays on.
    """

    def __init__(self, ax: Axes, show: Callable[[int], Any], frames: list[int], interval: int) -> None:
        self.ax, self.figure, self._saving = ax, ax.figure.figure, False
        super().__init__(self.figure, show, frames, interval=interval, cache_frame_data=False)
        self._draw_was_started = True  # an animation that is never played is no cause for a warning

    def save(self, filename: str | os.PathLike[str], writer: Any = None, *args: Any, **kwargs: Any) -> None:
        """Write the animation, as `matplotlib.animation.Animation.save` does. A ``.gif`` needs no `writer`."""
        # The layout is found once, so the axes stand still and each frame is drawn once.
        engine = self.figure.get_layout_engine()
        self.figure.draw_without_rendering()
        self.figure.set_layout_engine(None if engine is None else "none")
        self._saving = True
        try:
            if FilePath(filename).suffix.lower() == ".gif":
                # By way of a draft, since an interrupted writer still writes the frames that it has.
                with atomic_write(filename) as file, tempfile.TemporaryDirectory() as folder:
                    draft = FilePath(folder, "draft.gif")
                    super().save(draft, writer or "pillow", *args, **kwargs)
                    file.write(draft.read_bytes())
            else:
                super().save(os.fspath(filename), writer, *args, **kwargs)
        finally:
            self._saving = False
            self.figure.set_layout_engine(engine)

    def _post_draw(self, framedata: Any, blit: bool) -> None:
        if not self._saving:
            self.figure.canvas.draw_idle()

    def _repr_html_(self) -> str:
        from matplotlib import pyplot

        pyplot.close(self.figure)  # or the notebook shows a still of it too
        return self.to_jshtml()


def animate(
    model: Any,
    X: Any,
    y: ArrayLike,
    *,
    features: Sequence[int | str] | None = None,
    feature_names: Sequence[str] | None = None,
    max_frames: int = 60,
    max_updates: int = 10_000,
    lang: str = "en",
    ax: Axes | None = None,
) -> Playback:
    """Show the boundary moving update by update, with a ring on the row that moved it.

    The frames show the running weights of `perceptron_ext.textbook.trace`. Rows are counted from 1, as in its table.

    Parameters
    ----------
    model : Perceptron or textbook variant
        Fitted or not. A copy of it is trained, and it stays as it is.
    X, y, features, feature_names, lang, ax
        As in `plot_decision_regions`.
    max_frames : int
        With more updates than frames, the first updates are all shown, then ever fewer, and then the last.
    max_updates : int
        Where to cut off a training that goes on and on.

    Returns
    -------
    Playback
        Call its ``save("training.gif")``, or leave it as the last value of a notebook cell.
    """
    words, table = words_in(lang), Table(X, feature_names)
    if not isinstance(max_frames, int | np.integer) or max_frames < 2:
        raise InputError(f"max_frames must be a whole number of at least 2, not {max_frames!r}.")
    labels = Labels(y, table.n_rows)
    Classes(labels, limit=MAX_CLASSES)  # refuses before the slow part
    plane = Plane(table, labels, features)
    updates = trace(model, X, y, max_updates=max_updates)
    classes = Classes(labels, updates.classes, limit=MAX_CLASSES)
    shown = _spread(len(updates), max_frames)
    binary = np.ndim(updates.initial[0]) == 1

    def state(number: int) -> tuple[Any, Any]:
        return (updates[number - 1].weights, updates[number - 1].bias) if number else updates.initial

    def scores(number: int) -> Floats:
        """For each class, its score's coefficients of x, y and 1 on the plane."""
        weights, bias = np.atleast_2d(state(number)[0]), state(number)[1]
        rows = np.column_stack([weights[:, plane.columns], weights @ plane.held + bias])
        return np.vstack([np.zeros(3), rows]) if binary else rows

    if binary:
        plane.limits = _widened(plane.limits, [scores(number)[1] for number in shown])
    make_headroom(plane)
    scene = Scene(ax, plane, classes, classes.of(labels), [words.cause, words.before])
    ax = scene.ax
    regions = [scene.region(k, Path([(0, 0)])) for k in classes.numbers(updates.classes)]
    (before,) = ax.plot([], [], color=_style.ink(), alpha=0.5, linestyle="--", linewidth=1, label=words.before)
    (line,) = ax.plot([], [], color=_style.ink(), linewidth=1.8)
    ring = ax.scatter([], [], s=260, facecolors="none", edgecolors=_style.ink(), lw=2, zorder=3, label=words.cause)
    title = ax.set_title("", fontsize="medium")

    def show(number: int) -> None:
        now = scores(number)
        for k, region in enumerate(regions):
            corners = _region(now, k, plane.limits)
            region.set_visible(len(corners) > 2)
            if len(corners) > 2:
                region.set_path(Path(np.vstack([corners, corners[0]]), closed=True))
        text = words.start
        if number:
            update, phrase = updates[number - 1], words.update if updates.complete else words.update_of_many
            text = phrase.format(number=number, total=len(updates), epoch=update.epoch, row=update.row + 1)
        ring.set_offsets(plane.points[[updates[number - 1].row] if number else []])
        if binary:
            line.set_data(*_crossings(now[1], _frame(plane.limits)).T)
            before.set_data(*_crossings(scores(number - 1)[1] if number else np.zeros(3), _frame(plane.limits)).T)
            if table.n_columns <= 4:
                weights, bias = state(number)
                text += f"\nw = ({', '.join(map(_text.number, weights))}),  b = {_text.number(bias)}"
        title.set_text(text)

    show(shown[-1])
    scene.finish([ring, before] if binary else [ring], words)
    return Playback(ax, show, shown + shown[-1:] * PAUSE, interval=int(np.clip(15_000 / len(shown), 200, 800)))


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


def _crossings(line: Floats, polygon: Floats) -> Floats:
    points, crosses, _ = _cut(line, polygon)
    return points[crosses]


def _region(scores: Floats, k: int, limits: Floats) -> Floats:
    """The corners of the convex polygon where class `k` beats every rival. A tie is no class's region."""
    polygon = _frame(limits)
    for lead in scores[k] - np.delete(scores, k, axis=0):
        points, crosses, inside = _cut(lead, polygon)
        polygon = np.stack([polygon, points], axis=1)[np.column_stack([inside, crosses])]
    return polygon
