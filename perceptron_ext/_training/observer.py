"""Watching a fit update by update. The textbook's traces are built on this."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from .._core.types import Floats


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
