"""What one of the user's columns does to the score of a `TablePerceptron`."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.gridspec import GridSpec
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from .._core.types import Floats
from ..exceptions import InputError, InputTypeError
from . import _bars, _style, _text
from ._words import Language, Words, words_in

if TYPE_CHECKING:
    from .. import TablePerceptron
    from .._table import Effect

DATE_PARTS = ("trend", "month", "weekday", "hour")
LONGEST_VALUE = 48  # characters; a longer category is cut short
SKEWED = 15  # a curve that ends at this many times its middle point gets a logarithmic axis


def plot_effect(
    model: "TablePerceptron", column: str | int, *, top: int = 20, lang: Language = "en", ax: Axes | None = None
) -> Axes:
    """Draw a column's share of the score: a number's curve, a category's bars or a text's strongest terms.

    A date gets a panel for each part of it that the model uses: the trend, the month, the weekday and the hour.

    Parameters
    ----------
    model : TablePerceptron
        Fitted, with a linear classifier.
    column : str or int
        A key of ``model.roles_``: the column's name, or its position if the table has no names.
    top : int
        The most categories or terms to show, up to 200.
    lang : {"en", "zh"}
        The language of the plot's own words.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure. The panels of a date share its place.

    Returns
    -------
    matplotlib.axes.Axes
        For a date, the first panel.
    """
    words = words_in(lang)
    _bars.check_top(top)
    if not hasattr(model, "effects") or isinstance(model, type):
        raise InputTypeError(f"plot_effect takes a TablePerceptron, not {model!r}. For others, use plot_weights.")
    effects = model.effects(column, n_terms=top)
    if not effects or not len(effects[0].points):
        raise InputError(f"The model does not use the column {column!r}: {model.roles_[column].reason}.")
    name, classes = column if isinstance(column, str) else f"X[:, {column}]", list(map(str, model.classes_))
    if effects[0].kind == "terms":
        title = words.strongest if len(model.roles_) == 1 else f"{name}: {words.strongest.lower()}"
        return _titled(_terms(ax, effects[0], classes, top, words), title)
    if effects[0].kind == "bars" and not effects[0].part:
        return _categories(ax, effects[0], name, classes, top, words)
    return _curves(ax, effects, name, classes, words)


def _by_class(shares: Floats) -> Floats:
    """The shares with a row for each class, or a single row for two classes."""
    return shares.reshape(len(shares), -1).T


def _titled(ax: Axes, title: str) -> Axes:
    ax.set_title(title, fontsize="medium")
    _text.typeset(ax, [title])
    return ax


def _categories(ax: Axes | None, effect: "Effect", name: str, classes: list[str], top: int, words: Words) -> Axes:
    """Bars for the commonest values, in the order of their effect, and then one for a missing value."""
    shares = _by_class(effect.shares)[:, :top]
    order = np.argsort(-(shares[0] if len(shares) == 1 else np.ptp(shares, axis=0)), kind="stable")
    shares, values = shares[:, order], [_shortened(str(value)) for value in effect.points[order]]
    if effect.missing is not None:
        shares, values = np.column_stack([shares, np.atleast_1d(effect.missing)]), [*values, words.missing]
    ax = _bars.by_class(ax, shares, values, classes, words.effect, words)
    n_values = len(effect.points)
    return _titled(ax, words.commonest.format(name=name, shown=top, values=n_values) if n_values > top else name)


def _shortened(value: str) -> str:
    lines = textwrap.wrap(value, LONGEST_VALUE) or [value]
    return lines[0] + "…" * (len(lines) > 1)


def _terms(ax: Axes | None, effect: "Effect", classes: list[str], top: int, words: Words) -> Axes:
    """Bars for the strongest terms. The classes take turns, so that no class has all the places."""
    shares = _by_class(effect.shares)
    favours = np.vstack([-shares, shares]) if len(shares) == 1 else shares
    winners, strengths = favours.argmax(axis=0), favours.max(axis=0)
    by_class = np.argsort(winners, kind="stable")  # the model lists the terms with the most influential first
    turns = np.arange(len(by_class), dtype=np.intp) - np.searchsorted(winners[by_class], winners[by_class])
    order = by_class[np.lexsort((by_class, turns))[:top]]
    order = order[np.lexsort((-strengths[order], winners[order])) if len(shares) > 1 else np.argsort(-shares[0, order])]
    terms = [_shortened(term) for term in effect.points[order]]
    if len(shares) == 1:
        ax = _bars.by_class(ax, shares[:, order], terms, classes, words.term_effect, words)
    else:
        ax = ax or _bars.new_axes(terms, classes[:1])
        _bars.draw(ax, strengths[None, order], terms, [[_style.colour(k) for k in winners[order]]], words.term_effect)
        favoured = [words.towards.format(classes[k]) for k in winners[order]]
        side = ax.secondary_yaxis("right")
        side.set_ticks(range(len(terms)), favoured, fontsize="small")
        side.tick_params(length=0)
        side.spines["right"].set_visible(False)
        _text.typeset(ax, [*terms, *favoured], side.get_yticklabels())
    return ax


def _curves(ax: Axes | None, effects: list["Effect"], name: str, classes: list[str], words: Words) -> Axes:
    """A panel for each effect, with a line for each class; or for the most affected classes, if there are many."""
    swings = sum(np.ptp(_by_class(effect.shares), axis=1) for effect in effects)
    shown = np.sort(np.argsort(-swings, kind="stable")[: _style.FEW]).tolist()
    colours = {k: _style.colour(k) if len(classes) > 2 else _style.ink() for k in shown}
    keys = {classes[k]: Line2D([], [], color=colours[k], lw=2) for k in shown if len(classes) > 2}
    if any(effect.missing is not None for effect in effects):
        keys[words.missing] = Line2D([], [], color=_style.ink(), linestyle="--", lw=1)
    beside = ax is None
    ax = ax or _style.new_axes(2.6 + 3 * len(effects) + (_style.legend_inches(list(keys)) if keys else 0), 4)
    panels = _panels(ax, len(effects))
    for panel, effect in zip(panels, effects, strict=True):
        _curve(panel, effect, colours, words)
        panel.set_xlabel(f"{name}: {words.date_parts[DATE_PARTS.index(effect.part)]}" if effect.part else name)
    ax.set_ylabel(words.effect)
    ends = _name_the_ends(ax, classes, words) if len(classes) == 2 else []
    if keys:
        _style.legend(panels[-1], list(keys.values()), list(keys), beside=beside)
    if len(classes) > _style.FEW:
        ax.set_title(words.some_classes.format(shown=len(shown), classes=len(classes)), fontsize="medium")
    for panel in panels:
        _text.typeset(panel, [*classes, *ends, panel.get_xlabel()])
    return ax


def _name_the_ends(ax: Axes, classes: list[str], words: Words) -> list[str]:
    """Say which class a low effect favours, at the bottom of the axes, and which a high one, at the top."""
    low, high = ax.get_ylim()
    ax.set_ylim(low - 0.06 * (high - low), high + 0.06 * (high - low))
    ends = [f"{arrow} {words.towards.format(name)}" for arrow, name in zip("↓↑", classes, strict=True)]
    for k, (height, side) in enumerate([(0.015, "bottom"), (0.985, "top")]):
        ax.text(0.015, height, ends[k], va=side, color=_style.colour(k), size="small", transform=ax.transAxes)
    return ends


def _panels(ax: Axes, n: int) -> list[Axes]:
    """Divide the place of `ax` among `n` axes that share a y axis. `ax` becomes the first."""
    if n == 1:
        return [ax]
    left, bottom, right, top = ax.get_position().extents
    place = ax.get_subplotspec() or GridSpec(1, 1, left=left, bottom=bottom, right=right, top=top)[0]
    cells = place.subgridspec(1, n)
    ax.set_subplotspec(cells[0])
    others = [ax.figure.add_subplot(cells[i], sharey=ax) for i in range(1, n)]
    for other in others:
        other.tick_params(labelleft=False)
        for side in ("top", "right"):
            other.spines[side].set_visible(ax.spines[side].get_visible())
    return [ax, *others]


def _curve(ax: Axes, effect: "Effect", colours: dict[int, Any], words: Words) -> None:
    points = effect.points.astype(np.float64) if effect.kind == "bars" else effect.points
    shares, every = _by_class(effect.shares), 1
    if not effect.part and len(points) > 3 and points[0] >= 0 and points[-1] > SKEWED * points[len(points) // 2]:
        ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(points[1])), linscale=0.7)
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
        every = 16  # a straight piece of the curve is bent on this axis, so it is drawn in short steps
        steps = np.append(np.linspace(points[:-1], points[1:], every, endpoint=False, axis=1), points[-1])
        points, shares = steps, np.array([np.interp(steps, points, row) for row in shares])
    for k, colour in colours.items():
        ax.plot(points, shares[k], color=colour, marker="o", markevery=every, ms=3.5, lw=1.8, zorder=3)
        if effect.missing is not None:
            ax.axhline(np.atleast_1d(effect.missing)[k], color=colour, linestyle="--", lw=1)
    ax.axhline(0, color=_style.ink(), lw=0.6, alpha=0.5)
    ax.grid(True, alpha=0.3)
    if effect.part in ("month", "weekday"):
        names = dict(enumerate(words.months, 1) if effect.part == "month" else enumerate(words.weekdays))
        ticks = effect.points[:: 2 if len(points) > 7 else 1].tolist()
        ax.set_xticks(ticks, [names[tick] for tick in ticks])
    elif effect.part == "hour":
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 3, 6, 10]))
    elif points.dtype.kind == "M":
        locator = AutoDateLocator(minticks=2, maxticks=5)
        ax.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
