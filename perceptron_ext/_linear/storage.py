"""A linear model as plain values and arrays, under the names that docs/model-file.md fixes."""

from typing import Any

import numpy as np

from .._core.types import Parameters, Scaling
from .._model_file.contents import Contents, Parts, expect
from .._training.record import describe_record, restore_record, restore_temperature
from .._training.state import CURVATURE, EVIDENCE, EVIDENCE_UNIT, MEAN_START, TEMPERATURE, State
from .model import LinearModel
from .narrowing import NarrowState

#: The state's whole and real numbers, and those that format version 1 lacks.
_COUNTS, _REALS = ("steps", "rows_seen"), ("l1", "total_weight", "margin_unit")
_NEW_COUNTS, _NEW_REALS = ("outgrown_at",), ("mean_weight", "shared_factor", "shortest", "longest")


def describe(model: LinearModel) -> Parts:
    state = model.narrow_state
    metadata, arrays = describe_record(model, model.temperature)
    metadata |= {name: int(getattr(state, name)) for name in _COUNTS + _NEW_COUNTS}
    metadata |= {name: float(getattr(state, name)) for name in _REALS + _NEW_REALS}
    metadata |= {
        "mean_start": state.mean_start,
        "evidence": state.tracker[EVIDENCE].tolist(),
        "evidence_unit": state.tracker.item(EVIDENCE_UNIT),
        "curvature": state.tracker.item(CURVATURE),
        "classes_fixed": bool(model.classes_fixed),
        "streaming": bool(model.streaming),
    }
    own: dict[str, Any] = {
        **state.parameters._asdict(),
        "statistics": state.statistics,
        "centre": state.scaling and state.scaling.centre,
        "factor": state.scaling.factor if state.scaling and not state.shared_factor else None,
    }
    if isinstance(model.training, NarrowState):
        own = model.training.narrowing.in_short_form(own)
    coefficients = state.result() if model.settled is None else model.settled
    return metadata, arrays | {"coefficients": coefficients, "balance": state.balance} | own


def restore(contents: Contents) -> LinearModel:
    record = restore_record(contents)
    d, k = record.n_columns, record.n_classifiers
    parameters = Parameters(
        weights=contents.array("weights", np.float64, d + 1, k),
        sums=contents.optional("sums", np.float64, d + 1, k),
        absorbed=contents.optional("absorbed", np.float64, d, k),
    )
    counts, reals = (_COUNTS, _REALS) if contents.version == 1 else (_COUNTS + _NEW_COUNTS, _REALS + _NEW_REALS)
    numbers: dict[str, Any] = {name: contents.count(name) for name in counts}
    numbers |= {name: contents.number(name) for name in reals}
    state = State(parameters, statistics=contents.optional("statistics", np.float64, 4, d), **numbers)
    state.balance = contents.optional("balance", np.float64, 2, max(2, k), least=0)
    expect((parameters.absorbed is None) == (state.l1 == 0), "'absorbed' and 'l1' disagree on the penalty")
    if contents.version > 1:
        _restore_tracker(contents, state)
    elif state.margin_unit:
        state.mean_weight = state.total_weight / max(1, state.rows_seen)
    _restore_scaling(contents, state, d)
    return LinearModel(
        **vars(record),
        training=state,
        classes_fixed=contents.field("classes_fixed", bool),
        streaming=contents.field("streaming", bool),
        settled=contents.array("coefficients", np.float64, d + 1, k),
    )


def _restore_tracker(contents: Contents, state: State) -> None:
    evidence, mean_start = contents.field("evidence", list), contents.count("mean_start")
    are_sums = all(type(n) in (int, float) and 0 <= n < 2**31 for n in evidence)
    expect(len(evidence) == 2 and are_sums, "'evidence' is not two sums")
    expect(mean_start <= state.steps, "its mean starts after its last step")
    state.tracker[MEAN_START], state.tracker[EVIDENCE] = mean_start, evidence
    state.tracker[TEMPERATURE] = restore_temperature(contents) or 0.0
    state.tracker[CURVATURE] = contents.number("curvature")
    state.tracker[EVIDENCE_UNIT] = contents.number("evidence_unit") if "evidence_unit" in contents.metadata else 0.0


def _restore_scaling(contents: Contents, state: State, d: int) -> None:
    if state.statistics is not None:
        counts = state.statistics[0]
        expect(0 <= counts.min() <= counts.max() <= state.rows_seen, "its statistics count more rows than it has seen")
    centre = contents.optional("centre", np.float64, d)
    if centre is None:
        expect(not state.shared_factor, "it has a shared scale but no centres")
        return
    expect(
        (state.statistics is None) == (state.shared_factor > 0), "its scales need statistics, unless they are shared"
    )
    factor = (
        np.full(d, state.shared_factor) if state.shared_factor else contents.array("factor", np.float64, d, least=0)
    )
    state.scaling = Scaling(centre, factor, np.flatnonzero(centre != 0).astype(np.int32))
