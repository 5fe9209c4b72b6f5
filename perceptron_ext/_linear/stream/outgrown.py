"""Rows with a value far beyond its column's scale.

An update grows with the square of a scaled value, so one on an outgrown scale could undo all that has been learned.
"""

import numpy as np

from ..._core.rows import non_zeros, with_centred
from ..._core.types import FAR, Examples
from ..._training.rescaling import refresh_columns
from ..._training.state import State
from ..._validation.settings import Settings

#: A scale that is outgrown twice within this many rows has really changed. Clipped values would take too long to
#: show that in a column that has this many values already.
SOON, LONG_COLUMN = 64, 512


class FarRow:
    """One such row, which is in the statistics and has not been learned yet."""

    @np.errstate(all="ignore")
    def __init__(self, state: State, row: Examples, settings: Settings) -> None:
        assert state.statistics is not None and state.scaling is not None
        self.state, self.settings, self.statistics = state, settings, state.statistics
        own = non_zeros(row.X, 0 if row.rows is None else row.rows.item())
        self.columns, self.values = with_centred(state.scaling, *own)
        centre, factor = state.scaling.centre[self.columns], state.scaling.factor[self.columns]
        count, first, total, squares = self.statistics[:, self.columns]
        gap = first - centre
        # Scaling leaves the mean square of a column's non-zeros at about 1/4 if it is centred, else at 1. Unless that
        # has doubled, the scale allows for the value, which keeps heavy tails cheap. With the cap, a far zero is wild.
        holds = (squares + gap * (2 * total + count * gap)) * factor * factor <= count * np.where(centre, 0.5, 2.0)
        far = np.abs((self.values - centre) * factor) > FAR
        self.outgrown = far & np.where(self.values != 0, ~holds, not settings.is_capped)

    @np.errstate(all="ignore")
    def rescale(self) -> None:
        """Revise the scales of the row's own columns and of the centred ones. The rows before it must be learned."""
        state, (count, first, total, squares) = self.state, self.statistics
        if self.settings.is_capped and state.steps - state.outgrown_at <= SOON:
            admitted = self.outgrown & (count[self.columns] >= LONG_COLUMN)
            columns = self.columns[admitted]
            offsets = self.values[admitted] - first[columns]
            total[columns] += offsets
            squares[columns] += offsets * offsets
        state.outgrown_at = state.steps
        refresh_columns(state, self.settings, self.columns)
