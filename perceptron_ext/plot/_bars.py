"""Named values for each class, as bars or, with many classes, as a heat map."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from .._core.types import Floats
from ..exceptions import InputError
from . import _heatmap, _style, _text
from ._words import Words

MAX_BARS = 4  # classes side by side; more become a heat map
MAX_TOP = 200


def check_top(top: int) -> None:
    if not isinstance(top, int | np.integer) or not 1 <= top <= MAX_TOP:
        raise InputError(f"top must be a whole number from 1 to {MAX_TOP}, not {top!r}.")


def new_axes(names: Sequence[str], keys: Sequence[str], bars_each: int = 1) -> Axes:
    """Axes with room for the bars, their names, and a legend of `keys` beside them."""
    wide = 4.6 + _style.inches(names) + (_style.legend_inches(keys) if keys else 0)
    return _style.new_axes(wide, 1.4 + len(names) * (0.18 + 0.1 * bars_each))


def draw(ax: Axes, values: Floats, names: Sequence[str], colours: Sequence[str | Sequence[str]], measure: str) -> None:
    """Draw a bar for each name and each row of `values`. A row has one colour, or one for each of its bars."""
    places, thickness = np.arange(len(names), dtype=np.float64), 0.76 / len(values)
    for k, (row, colour) in enumerate(zip(values, colours, strict=True)):
        ax.barh(places + (k + 0.5) * thickness - 0.38, row, thickness, color=colour, zorder=2)
    ax.axvline(0, color=_style.ink(), linewidth=0.8, zorder=3)
    ax.set_yticks(places, names)
    ax.set(ylim=(len(names) - 0.4, -0.6), xlabel=measure)
    ax.grid(True, axis="x", alpha=0.3)


def by_class(ax: Axes | None, values: Floats, names: list[str], classes: list[str], measure: str, words: Words) -> Axes:
    """Draw `values`, which has a row for each class, or for two classes a single row that favours the second."""
    if len(values) > MAX_BARS:
        ax = ax or _heatmap.new_axes(names, classes, cell=0.28)
        reach = np.abs(values).max() or 1.0
        _heatmap.draw(ax, values.T, names, classes, measure, cmap="RdBu_r", vmin=-reach, vmax=reach)
    else:
        colours: Sequence[str | list[str]] = [_style.colour(k) for k in range(len(values))]
        if len(values) == 1:
            classes = [words.towards.format(name) for name in classes]
            colours = [[_style.colour(int(value > 0)) for value in values[0]]]
        beside, ax = ax is None, ax or new_axes(names, classes, len(values))
        draw(ax, values, names, colours, measure)
        _style.legend(ax, [Patch(color=_style.colour(k)) for k in range(len(classes))], classes, beside=beside)
    _text.typeset(ax, [*names, *classes])
    return ax
