"""Bounds within which a stream cannot overflow, so that a batch can be learned in place with nothing to undo.

A column's factor is at most 1 / SMALLEST_SCALE, and its scale is revised before any value that has outgrown it. So an
update moves a weight by less than the rate times 1e151. With values, rates and sample weights up to MODERATE, no stream
of under 2⁶³ rows takes a weight, its sum or a score out of the range of float64. Tiny values need no bound.

One case is left: a capped step's squared length overflows if a column's values jump by a factor of more than 1e150.
That row is refused like any overflow, but the rows of a small batch before it stay learned.
"""

from typing import TYPE_CHECKING

from ..._core.types import LARGEST, MODERATE, SMALLEST_SCALE, Floats
from ..._training.rescaling import refresh
from ..._training.state import State
from ..._validation.settings import Settings

if TYPE_CHECKING:
    from ..._core.interface import Backend

#: The largest weight, and the largest value in the statistics, of a state that such batches are learned into.
MODERATE_WEIGHT, MODERATE_PAST_VALUE = 1e200, 1e100


def has_moderate_rates(settings: Settings) -> bool:
    return max(settings.eta0, settings.margin, settings.alpha) <= MODERATE


def is_moderate(state: State, backend: "Backend") -> bool:
    """Whether moderate batches, at moderate rates, can never make this state overflow."""
    statistics = state.statistics
    return (
        _at_most(MODERATE_WEIGHT, backend, *state.parameters, state.balance)
        and _at_most(2 / SMALLEST_SCALE, backend, state.scaling and state.scaling.factor)
        and _at_most(MODERATE_PAST_VALUE**2, backend, statistics)
        and _at_most(MODERATE_PAST_VALUE, backend, None if statistics is None else statistics[:3])
        and state.shared_factor <= MODERATE_PAST_VALUE  # a shared scale is never revised
        and state.total_weight <= MODERATE**2
    )


def check_can_go_on(state: State, settings: Settings, backend: "Backend") -> None:
    """Raise FloatingPointError if the state has overflowed, or would at its next refresh.

    Overflow that waited for the refresh would be blamed on a later batch, and on every one after it.
    """
    ahead = state.copy()
    if ahead.statistics is not None:
        refresh(ahead, settings)
        ahead.rule(settings, None)
    arrays = *ahead.parameters, state.result(), state.tracker, state.balance
    if not _at_most(LARGEST, backend, *arrays) or not state.longest <= LARGEST:
        raise FloatingPointError


def _at_most(limit: float, backend: "Backend", *arrays: Floats | None) -> bool:
    return all(backend.within(array.reshape(1, -1), 0.0, limit) for array in arrays if array is not None)
