"""Draws the ratios of some tables, one dot for each case."""

import matplotlib as mpl
from matplotlib.figure import Figure

from .timing import geometric_mean


def draw(tables, path):
    figure = Figure(figsize=(8, 0.7 * len(tables) + 1), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.2)  # room for a viewer's wider font
    ax = figure.subplots()
    for row, results in enumerate(tables.values()):
        mean = geometric_mean(results)
        ax.plot([result.ratio for result in results], [row] * len(results), "o", color="#0072b2", alpha=0.5)
        ax.plot([mean, mean], [row - 0.18, row + 0.18], color="#d55e00", linewidth=2.5)
        ax.text(mean, row - 0.22, f"{mean:.1f}×", color="#d55e00", ha="center", va="bottom")
    ax.axvline(1, color="grey", linewidth=1)
    ax.set(xscale="log", ylim=(len(tables) - 0.5, -0.6))
    ax.set_xlabel("Times as fast as the peer: each case, and the geometric mean")
    ax.set_xticks((ticks := [1, 2, 3, 5, 10, 20, 50, 100]), [f"{tick}×" for tick in ticks])
    ax.set_yticks(range(len(tables)), list(tables))
    ax.minorticks_off()
    ax.grid(axis="x", alpha=0.2)
    ax.spines[["top", "right"]].set_visible(False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "speed"}):
        figure.savefig(path)
