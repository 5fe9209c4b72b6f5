"""A linear model as plain values and arrays, under the names that docs/model-file.md fixes."""

import numpy as np

from .._core.types import Parameters, Scaling
from .._model_file.contents import Contents, Parts, expect
from .._training.record import describe_record, restore_record
from .._training.state import State
from .model import LinearModel


def describe(model: LinearModel) -> Parts:
    state = model.state
    metadata, arrays = describe_record(model)
    metadata |= {
        "steps": int(state.steps),
        "l1": float(state.l1),
        "rows_seen": int(state.rows_seen),
        "total_weight": float(state.total_weight),
        "margin_unit": float(state.margin_unit),
        "classes_fixed": bool(model.classes_fixed),
        "streaming": bool(model.streaming),
    }
    return metadata, arrays | {
        "coefficients": state.result() if model.settled is None else model.settled,
        "weights": state.parameters.weights,
        "sums": state.parameters.sums,
        "absorbed": state.parameters.absorbed,
        "statistics": state.statistics,
        "centre": state.scaling and state.scaling.centre,
        "factor": state.scaling and state.scaling.factor,
    }


def restore(contents: Contents) -> LinearModel:
    record = restore_record(contents)
    d, k = record.n_columns, record.n_classifiers
    state = State(
        Parameters(
            weights=contents.array("weights", np.float64, d + 1, k),
            sums=contents.optional("sums", np.float64, d + 1, k),
            absorbed=contents.optional("absorbed", np.float64, d, k),
        ),
        steps=contents.count("steps"),
        l1=contents.number("l1"),
        statistics=contents.optional("statistics", np.float64, 4, d),
        rows_seen=contents.count("rows_seen"),
        total_weight=contents.number("total_weight"),
        margin_unit=contents.number("margin_unit"),
    )
    expect((state.parameters.absorbed is None) == (state.l1 == 0), "'absorbed' and 'l1' disagree on the penalty")
    if state.statistics is not None:
        counts = state.statistics[0]
        expect(0 <= counts.min() <= counts.max() <= state.rows_seen, "its statistics count more rows than it has seen")
    if (centre := contents.optional("centre", np.float64, d)) is not None:
        expect(state.statistics is not None, "it has scales but no statistics")
        factor = contents.array("factor", np.float64, d, least=0)
        state.scaling = Scaling(centre, factor, np.flatnonzero(centre != 0).astype(np.int32))
    return LinearModel(
        **vars(record),
        training=state,
        classes_fixed=contents.field("classes_fixed", bool),
        streaming=contents.field("streaming", bool),
        settled=contents.array("coefficients", np.float64, d + 1, k),
    )
