"""The look that the plots share: figures, colours, markers and legends."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.legend import Legend

from ._text import width

# The first seven are Okabe and Ito's, which colour-blind readers tell apart. Each of the others is the colour
# furthest in CIELAB from those before it, both at full strength and as the tint of a region.
COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#F0E442"),
    *("#550099", "#FF0077", "#554422", "#33AA11", "#880011", "#CCCC99", "#FF66EE", "#5577FF", "#770055", "#667700"),
    *("#443355", "#FF8877", "#005555", "#00DDEE", "#FF3344", "#00DD77", "#99DD77", "#004400", "#BBAAFF"),
)
MARKERS = "os^DvPX<>p*"  # 11 and 26 share no factor, so no pair of marker and colour repeats before class 287
FEW = 7  # up to this many classes, colour alone is enough
LEGEND_ROWS = 18
SMALL = 0.833  # matplotlib's font size "small"


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def darker(index: int) -> tuple[float, float, float]:
    """The colour of a class's outlines and lettering."""
    red, green, blue = to_rgb(colour(index))
    return 0.6 * red, 0.6 * green, 0.6 * blue


def ink() -> Any:
    """The colour that stands out from the background, in dark styles too."""
    return rcParams["text.color"]


def inches(labels: Sequence[str]) -> float:
    """About how wide the widest of `labels` is."""
    return max(map(width, labels), default=0) * rcParams["font.size"] / 72


def new_axes(wide: float = 6.4, high: float = 4.4) -> Axes:
    from matplotlib import pyplot  # a program that passes its own axes never loads pyplot

    ax = pyplot.figure(figsize=(min(wide, 40), min(high, 40)), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def legend_inches(labels: Sequence[str]) -> float:
    """The room that a legend needs beside the axes."""
    columns = np.array_split(np.array(labels, dtype=object), -(-len(labels) // LEGEND_ROWS))
    return sum(SMALL * inches(list(column)) + 0.4 for column in columns) + 0.1


def legend(ax: Axes, handles: Sequence[Artist], labels: Sequence[str], *, beside: bool, loc: str = "best") -> Legend:
    """A legend inside the axes or beside them."""
    place: dict[str, Any] = {"loc": loc, "framealpha": 0.85}
    if beside:
        place = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0, "frameon": False}
        figure: Any = ax.figure
        if figure.figure.get_layout_engine() is None:  # nothing else makes room
            left, bottom, wide, high = ax.get_position().bounds
            room = min(legend_inches(labels) * figure.dpi / figure.bbox.width, wide / 2)
            ax.set_position((left, bottom, wide - room, high))
            ax.set_in_layout(True)
    columns = -(-len(labels) // LEGEND_ROWS)
    blank = [""] * len(labels)  # older versions of matplotlib drop a label that starts with an underscore
    box = ax.legend(handles, blank, ncols=columns, fontsize="small", handletextpad=0.4, columnspacing=0.8, **place)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(label)
    return box
