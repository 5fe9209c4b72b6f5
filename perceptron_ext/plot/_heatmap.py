"""A matrix as coloured cells, with named rows and columns."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar

from .._core.types import Floats
from . import _style, _text

MAX_NAMED = 60  # past this many rows or columns, only some are named


def new_axes(rows: Sequence[str], columns: Sequence[str], cell: float) -> Axes:
    """Axes with room for cells `cell` inches wide, and for the names."""
    wide, high = (max(cell * min(len(names), MAX_NAMED * 0.2 / cell + 6), 2.6) for names in (columns, rows))
    slant = 0.75 * _style.inches(columns) if _crowded(columns, wide) else 0
    return _style.new_axes(wide + max(_style.inches(rows), slant) + 1.6, high + slant + 1)


def draw(
    ax: Axes, values: Floats, rows: Sequence[str], columns: Sequence[str], measure: str, **colours: Any
) -> Colorbar:
    slanted = _crowded(columns, ax.bbox.width / ax.figure.dpi * 0.8)
    mesh = ax.pcolormesh(range(len(columns)), range(len(rows)), values, rasterized=values.size > 2000, **colours)
    ax.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    for axis, names in ((ax.xaxis, columns), (ax.yaxis, rows)):
        step = -(-len(names) // MAX_NAMED) if len(names) > 200 or axis is ax.xaxis else 1
        axis.set_ticks(range(0, len(names), step), names[::step])
    if slanted:
        for label in ax.get_xticklabels():
            label.set(rotation=45, ha="right", va="top", rotation_mode="anchor")
    ax.tick_params(length=0)
    ax.grid(False)
    ax.spines[:].set_visible(True)
    bar = ax.figure.colorbar(mesh, ax=ax, label=measure, fraction=0.05, pad=0.03, aspect=25)
    _text.typeset(bar.ax, ())
    return bar


def _crowded(names: Sequence[str], inches: float) -> bool:
    return _style.inches(names) * min(len(names), MAX_NAMED) > inches
