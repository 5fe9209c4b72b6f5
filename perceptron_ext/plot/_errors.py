"""Mistakes per epoch."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from ..exceptions import InputError, NotFittedError, interoperable
from . import _style, _text
from ._words import Language, Words, words_in

MARKED = 60  # up to this many epochs, each has a marker
LINEAR = 1000  # past this many, the early fall would vanish into the left edge of a linear axis
BINS = 300


def plot_errors(model: object, *, lang: Language = "en", ax: Axes | None = None) -> Axes:
    """Draw the mistakes in each epoch of training.

    Past 1,000 epochs the axis is logarithmic, and neighbouring epochs are drawn as their mean and their range.
    A `PocketPerceptron` is drawn update by update, with the training errors of its pocket and of its running weights.

    Parameters
    ----------
    model : object
        A fitted model with ``errors_``.
    lang : {"en", "zh"}
        The language of the plot's own words.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure. Each model drawn on the same axes gets its own colour.

    Returns
    -------
    matplotlib.axes.Axes
    """
    words = words_in(lang)
    if not hasattr(model, "errors_"):
        message = f"This {type(model).__name__} has no errors_. Pass one of this package's models, after fit."
        raise interoperable(NotFittedError, message)
    if hasattr(model, "pocket_errors_"):
        return _pocket_curves(model, words, ax)
    errors = np.asarray(model.errors_)
    n = errors.size
    if errors.ndim != 1 or n == 0:
        raise InputError("The model's errors_ holds no epoch to draw. Train it with fit.")

    ax = ax or _style.new_axes(6.4, 4)
    earlier = [line for line in ax.lines if line.get_gid() == "mistakes"]
    colour = _style.colour(len(earlier))
    style: dict[str, Any] = {"color": colour, "gid": "mistakes", "zorder": 3}
    keys: dict[str, Any] = {}
    if n <= LINEAR:
        ax.plot(
            np.arange(1, n + 1, dtype=np.intp),
            errors,
            marker="o" * (n <= MARKED),
            ms=5,
            lw=1.6 if n <= 200 else 1,
            **style,
        )
    else:
        starts = np.unique(np.geomspace(1, n, BINS).round().astype(np.intp)) - 1  # the last epoch stands alone
        sizes = np.diff(starts, append=n)
        epochs = starts + 1 + (sizes - 1) // 2
        fewest, most = np.minimum.reduceat(errors, starts), np.maximum.reduceat(errors, starts)
        band = ax.fill_between(epochs, fewest, most, color=colour, alpha=0.25, linewidth=0)
        (mean,) = ax.plot(epochs, np.add.reduceat(errors, starts, dtype=np.float64) / sizes, lw=1.4, **style)
        keys = {words.mean: mean, words.spread: band}
        ax.set_xscale("log")
        ax.xaxis.set_minor_formatter(NullFormatter())

    longest, highest = max(ax.dataLim.x1, n), max(ax.dataLim.y1, 1)
    if ax.get_xscale() == "log":
        ax.set_xlim(0.85, longest * 1.25)
    else:
        rounded = MaxNLocator(12 if longest <= 99 else 8, integer=True, steps=[1, 2, 5, 10]).tick_values(0, longest)
        ax.set_xticks([1, *(tick for tick in rounded if 1 < tick <= longest and tick % 1 == 0)])
        margin = max(0.03 * longest, 0.3)
        ax.set_xlim(1 - margin, longest + margin)
    ax.set(ylim=(-0.04 * highest, 1.06 * highest), xlabel=words.epoch, ylabel=words.mistakes)
    ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.grid(True, axis="y", alpha=0.3)
    if n > MARKED:  # the last count is then too hard to read off the axes
        ending = words.last_epoch.format(mistakes=errors[-1], epoch=n)
        keys[ending] = ax.scatter([n], [errors[-1]], s=30, color=colour, edgecolors=_style.ink(), zorder=4)
        _style.legend(ax, list(keys.values()), list(keys), beside=False)
    _text.typeset(ax, ())
    return ax


def _pocket_curves(model: Any, words: Words, ax: Axes | None) -> Axes:
    ax = ax or _style.new_axes(6.4, 4)
    (running,) = ax.plot(model.running_errors_, color=_style.colour(1), lw=0.8, drawstyle="steps-post")
    (pocket,) = ax.plot(model.pocket_errors_, color=_style.colour(0), lw=2, drawstyle="steps-post", zorder=3)
    highest = max(ax.dataLim.y1, 1)
    ax.set(ylim=(-0.04 * highest, 1.25 * highest), xlabel=words.updates, ylabel=words.training_errors)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.grid(True, axis="y", alpha=0.3)
    labels = [words.running.format(model.running_errors_[-1]), words.pocket.format(model.pocket_errors_[-1])]
    _style.legend(ax, [running, pocket], labels, beside=False, loc="upper right")
    _text.typeset(ax, ())
    return ax
