"""Pickles of format version 1 name the private classes of their time. These stand-ins receive their fields.

Each model turns its fields into the state that a version-1 model file holds, and the estimators read that. The names
and the arithmetic here are those of version 1, so they never follow a change elsewhere.
"""

from typing import Any, NamedTuple

import numpy as np

from .._core.types import Array, Floats

#: The modules that such pickles name, and that are gone.
MODULES = (
    "_perceptron",
    "_model",
    "_state",
    "_narrowing",
    "_core.seam",
    "_kernel",
    "_kernel._estimator",
    "_kernel._model",
)


class Tables(NamedTuple):
    weights: Floats
    sums: Floats | None
    absorbed: Floats | None


class Scaling(NamedTuple):
    centre: Floats
    factor: Floats
    centred: Array


class Narrowing(NamedTuple):
    """A fit on sparse rows kept only the columns in use: column `used[i]` of `width` had the place `places[i]`."""

    width: int
    used: Array
    places: Array

    def widen(self, name: str, array: Floats) -> Floats:
        if name == "statistics":
            return np.stack([self.widen("", row) for row in array])
        has_bias = name in ("weights", "sums")
        wide = np.zeros((self.width + has_bias, *array.shape[1:]))
        wide[self.used] = array[self.places]
        if has_bias:
            wide[-1] = array[-1]
        return wide


class State:
    tables: Tables
    scaling: Scaling | None
    statistics: Floats | None
    steps: int
    l1: float


class NarrowState(NamedTuple):
    narrowing: Narrowing
    state: State


class Model:
    names: Array | None
    errors: list[int]

    def version_1_state(self) -> dict[str, Any]:
        raise NotImplementedError

    def _state(self, metadata: dict[str, Any], arrays: dict[str, Array]) -> dict[str, Any]:
        record = _fields(self, classes=np.asarray, n_updates=int, converged=bool)
        record["feature_names"] = None if self.names is None else self.names.tolist()
        return {
            "metadata": record | metadata,
            "arrays": arrays | {"errors": np.array(self.errors, np.int64)},
            "sparse": {},
        }


class LinearModel(Model):
    stored: State | NarrowState
    published: Floats | None

    def version_1_state(self) -> dict[str, Any]:
        narrowing, state = self.stored if isinstance(self.stored, NarrowState) else (None, self.stored)
        named = state.tables._asdict() | {"statistics": state.statistics}
        if state.scaling:
            named |= {"centre": state.scaling.centre, "factor": state.scaling.factor}
        arrays = {name: narrowing.widen(name, a) if narrowing else a for name, a in named.items() if a is not None}
        arrays["coefficients"] = _coefficients(state, arrays) if self.published is None else self.published
        metadata = _fields(state, steps=int, l1=float, rows_seen=int, total_weight=float, margin_unit=float)
        metadata |= _fields(self, classes_fixed=bool, streaming=bool)
        return self._state(metadata | {"n_columns": len(arrays["weights"]) - 1}, arrays)


class KernelModel(Model):
    def version_1_state(self) -> dict[str, Any]:
        metadata = _fields(self, n_columns=int, n_rows=int, kernel=str, gamma=float, degree=int, coef0=float)
        arrays = {name: vars(self)[name] for name in ("support", "intercept", "centre", "factor")}
        arrays |= {f"support_{name}": vars(self)[name] for name in ("values", "columns", "starts")}
        return self._state(metadata, arrays | {"dual_coefficients": vars(self)["coefficients"]})


def _fields(holder: object, **types: Any) -> dict[str, Any]:
    return {name: convert(getattr(holder, name)) for name, convert in types.items()}


@np.errstate(all="ignore")
def _coefficients(state: State, arrays: dict[str, Floats]) -> Floats:
    """The weights that a stream predicted with: their mean if it was kept, and zero where l1 had taken all."""
    weights = arrays["weights"]
    result = weights - arrays["sums"] * (1 / max(1, state.steps)) if "sums" in arrays else np.array(weights)
    if "absorbed" in arrays:
        penalty = state.l1 * state.steps * (arrays["factor"][:, None] if state.scaling else 1.0)
        cleared = np.abs(weights[:-1] + arrays["absorbed"]) <= penalty
        if state.scaling and len(centred := np.flatnonzero(arrays["centre"])):
            result[-1] += np.add.accumulate(result[centred] * cleared[centred] * arrays["centre"][centred, None])[-1]
        result[:-1] *= ~cleared
    return result


CLASSES = (Tables, Scaling, Narrowing, State, NarrowState, LinearModel, KernelModel)
