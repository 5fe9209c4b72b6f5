"""Watching a fit update by update. The textbook's traces are built on this."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from .._core.types import Examples, Floats


class Update(NamedTuple):
    """One update of a fit."""

    epoch: int  # counts from 1
    row: int  # the index into X
    step: int  # the rows visited so far, over all epochs, with this one
    #: The running weights after the update: a row for each column of X (in the dual form, for each row of X), then the
    #: bias, and a column for each classifier. Training goes on writing to this array, so copy what you keep.
    weights: Floats


#: A function that is called after each update. An exception that it raises ends the fit.
Observer: TypeAlias = Callable[[Update], None]


def observed_epoch(
    visits: Iterable[tuple[int, Examples]], train: Callable[[Examples], tuple[int, int]], notify: Callable[[int], None]
) -> tuple[int, int]:
    """Train on one row at a time, and call `notify` with each row that makes an update.

    `visits` gives each row's index into X, and that row alone. Returns the numbers of mistakes and of updates.
    """
    mistakes = updates = 0
    for row, example in visits:
        mistake, moved = train(example)
        mistakes, updates = mistakes + mistake, updates + moved
        if moved:
            notify(row)
    return mistakes, updates
