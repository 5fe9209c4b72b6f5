"""Giving a state its scaling and its margin's unit: once before a fit, and from time to time in a stream."""

import numpy as np

from .._core.arithmetic import running_total
from .._core.types import Array, Floats, Scaling
from .._validation.settings import Settings
from .scaling import ColumnScales, Moments
from .state import State
from .survey import Survey, Totals

#: A stream refuses a column that it cannot learn only once it has seen this many rows.
FEWEST_ROWS_TO_REFUSE = 64


@np.errstate(all="ignore")
def start_scales(state: State, settings: Settings, survey: Survey, totals: Totals, width: int) -> None:
    """Prepare a new state for a fit on rows of this width."""
    state.statistics, state.rows_seen, state.total_weight = totals
    state.mean_weight = totals.weight / totals.n_rows
    if survey.statistics is not None:
        state.statistics, state.rows_seen = survey.statistics, survey.n_sampled
        state.total_weight = state.mean_weight * survey.n_sampled
    scales = survey.shared or _scales(state, settings, None, strict=True)
    _adopt(state, scales)
    _set_margin_unit(state, settings, scales, totals.n_rows, width)


@np.errstate(all="ignore")
def refresh(state: State, settings: Settings, may_share: bool = False, strict: bool = False) -> None:
    """Revise a stream's scaling and its margin's unit by the statistics so far.

    With `may_share`, the columns take one shared scale, for good, if the statistics allow it.
    """
    assert state.statistics is not None
    shared = Moments(state.statistics, state.rows_seen).shared(settings.fit_intercept) if may_share else None
    scales = shared or _scales(state, settings, None, strict and state.rows_seen >= FEWEST_ROWS_TO_REFUSE)
    _carry_weights(state, scales, settings.is_capped)
    _adopt(state, scales)
    state.mean_weight = state.total_weight / state.rows_seen
    _set_margin_unit(state, settings, scales, state.rows_seen, state.statistics.shape[1])
    if shared:
        state.statistics = None


@np.errstate(all="ignore")
def refresh_columns(state: State, settings: Settings, columns: Array) -> None:
    """Revise the scaling of some columns, which are sorted and include the centred ones."""
    scales = _scales(state, settings, columns, strict=False)
    _carry_weights(state, scales, settings.is_capped)
    _adopt(state, scales)


@np.errstate(all="ignore")
def stop_centring(state: State, settings: Settings) -> None:
    """Centring works through the bias, so it ends when `fit_intercept` is switched off. The weights stay."""
    assert state.scaling is not None
    if state.shared_factor:
        state.scaling = Scaling(np.zeros_like(state.scaling.centre), state.scaling.factor, np.empty(0, np.int32))
        return
    scales = _scales(state, settings, None, strict=False)
    _adopt(state, scales)
    state.mean_weight = state.total_weight / state.rows_seen
    _set_margin_unit(state, settings, scales, state.rows_seen, len(state.scaling.centre))


def _scales(state: State, settings: Settings, columns: Array | None, strict: bool) -> ColumnScales:
    assert state.statistics is not None
    moments = Moments(state.statistics, state.rows_seen, columns)
    return moments.scaled(settings.fit_intercept, settings.is_capped, strict) if settings.scale else moments.unscaled()


def _adopt(state: State, scales: ColumnScales) -> None:
    if state.scaling is None:
        return
    centre, factor, _ = state.scaling
    state.shared_factor = scales.shared_factor
    if scales.shared_factor:
        factor.fill(scales.shared_factor)
    centre[scales.columns], factor[scales.columns] = scales.centre, scales.factor
    (centred,) = scales.centre.nonzero()
    centred = centred if isinstance(scales.columns, slice) else scales.columns[centred]
    state.scaling = Scaling(centre, factor, centred.astype(np.int32))


def _set_margin_unit(state: State, settings: Settings, scales: ColumnScales, n_rows: int, width: int) -> None:
    """The capped step does better with twice the margin on normalised rows, and on many rows of several classes."""
    state.margin_unit = state.mean_weight * (scales.squared_length + settings.fit_intercept)
    joint = settings.multiclass == "joint" and state.parameters.weights.shape[1] > 1
    if settings.is_capped and (scales.shared_factor or (joint and n_rows >= max(1000, 10 * width))):
        state.margin_unit *= 2


def _carry_weights(state: State, scales: ColumnScales, only_shrink: bool) -> None:
    """Make each weight what its updates would have made it under the new scale, and keep the score at the centre.

    So a poor early guess at a scale leaves no lasting mark. Capped updates were not in proportion to the scale, and a
    weight that they made never grows.
    """
    if state.scaling is None:
        return
    columns, (weights, sums, absorbed) = scales.columns, state.parameters
    old_centre, old_factor = state.scaling.centre[columns], state.scaling.factor[columns]
    ratio: Floats = np.where(old_factor > 0, scales.factor / old_factor, 1.0)[:, None]
    if only_shrink:
        ratio = np.minimum(ratio, 1.0)
    ratio *= ratio
    for array in (weights, sums):
        if array is not None:
            before = array[:-1][columns]
            after = before * ratio
            array[-1] += running_total(before * old_centre[:, None] - after * scales.centre[:, None])
            array[:-1][columns] = after
    if absorbed is not None:
        absorbed[columns] *= ratio
