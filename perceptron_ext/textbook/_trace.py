"""Each update of a fit, taken from the engine as it runs."""

import contextlib
import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from .._core.types import Array, Floats
from .._dual import KernelPerceptron
from .._linear import hook
from .._validation.limits import MAX_TRACED_WEIGHTS
from .._validation.settings import COUNT, checked
from ..exceptions import InputError, InputTypeError

Bias: TypeAlias = float | Floats
#: `Perceptron`, the textbook variants, and `KernelPerceptron`.
Traceable: TypeAlias = hook.LinearClassifier | KernelPerceptron


class Update(NamedTuple):
    """One update, and the running weights after it. With more than two classes they have a row for each class."""

    epoch: int  # counts from 1
    row: int  # the index into X
    weights: Floats  # in the dual form, the α of each row of X
    bias: Bias


@dataclass(repr=False)
class Trace(Sequence[Update]):
    """The updates of a fit, in turn. It prints as the table in the books, where rows count from 1."""

    classes: Array
    initial: tuple[Floats, Bias]  # the weights and the bias before the first update
    updates: list[Update] = field(default_factory=list)
    complete: bool = False  # False if the trace was cut at `max_updates`
    dual: bool = False  # whether the weights are the dual form's α

    def __len__(self) -> int:
        return len(self.updates)

    @overload
    def __getitem__(self, index: int) -> Update: ...
    @overload
    def __getitem__(self, index: slice) -> list[Update]: ...
    def __getitem__(self, index: int | slice) -> Update | list[Update]:
        return self.updates[index]

    def __repr__(self) -> str:
        heading = ("update", "epoch", "row", "alpha" if self.dual else "w", "b")
        lines = [heading, ("0", "", "", *map(_written, self.initial))]
        for number, (epoch, row, weights, bias) in enumerate(self.updates, 1):
            lines.append((str(number), str(epoch), str(row + 1), _written(weights), _written(bias)))
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ["  ".join(map(str.rjust, line, widths)) for line in lines]
        return "\n".join(table if self.complete else [*table, "... and more, beyond max_updates"])


def _written(value: Any) -> str:
    return f"({', '.join(map(_written, value))})" if np.ndim(value) else f"{value + 0.0:.6g}"


class Enough(Exception):
    """Raised by an observer to end a fit early."""


def check_room(n_kept: int, update: hook.Update, remedy: str) -> None:
    """Refuse to keep the weights of one more update if that would pass the limit."""
    if (n_kept + 1) * update.weights.size > MAX_TRACED_WEIGHTS:
        raise InputError(
            f"At most {MAX_TRACED_WEIGHTS:,} weights can be kept, and each update of this model has "
            f"{update.weights.size:,}. {remedy}"
        )


def _weights_and_bias(coefficients: Floats, dual: bool) -> tuple[Floats, Bias]:
    """A copy of the engine's weights, in the shapes that `Update` has."""
    weights = np.abs(coefficients[:-1].T) if dual else coefficients[:-1].T.copy()
    return (weights[0], coefficients.item(-1)) if len(weights) == 1 else (weights, coefficients[-1].copy())


def trace(
    model: Traceable,
    X: Any,
    y: ArrayLike,
    max_updates: int = 10_000,
    *,
    coef_init: ArrayLike | None = None,
    intercept_init: ArrayLike | None = None,
) -> Trace:
    """Train a fresh copy of `model`, and give each update in turn.

    Parameters
    ----------
    model : Perceptron, KernelPerceptron or a textbook variant
        Only its parameters are used, and it is not changed. A `KernelPerceptron` gives the dual form's α and b.
    X, y : as in `fit`
    max_updates : int
        The trace ends after this many updates.
    coef_init, intercept_init : array-like, optional
        The weights and the bias to start from, as in `Perceptron.fit`. The dual form always starts from zero.

    Examples
    --------
    >>> from perceptron_ext import Perceptron
    >>> trace(Perceptron.classic(), [[3, 3], [4, 3], [1, 1]], [1, 1, -1])[-1]
    Update(epoch=5, row=2, weights=array([1., 1.]), bias=-3.0)
    """
    if not isinstance(model, Traceable):
        raise InputTypeError(f"trace takes a Perceptron, a KernelPerceptron or a textbook variant, not {model!r}.")
    limit = checked("max_updates", max_updates, COUNT)
    fresh: Any = type(model)(**copy.deepcopy(model.get_params()))
    dual = isinstance(model, KernelPerceptron)
    if dual and (coef_init is not None or intercept_init is not None):
        raise InputError("The dual form starts from α = 0 and b = 0, so it takes no coef_init or intercept_init.")
    if dual:
        plan = hook.classic_plan(X, y, backend=model.backend)  # only for the classes and the number of rows
        initial = np.zeros((len(plan.problem.examples.labels) + 1, plan.problem.n_classifiers))
    else:
        plan = fresh._plan(X, y)
        initial = hook.with_weights(plan.starting_weights(), coef_init, None, "coef_init")
        initial = hook.with_weights(initial, None, intercept_init, "intercept_init")
        if coef_init is not None or intercept_init is not None:
            plan = plan._replace(initial=initial)
    record = Trace(plan.problem.classes, _weights_and_bias(initial, dual), dual=dual)

    def note(update: hook.Update) -> None:
        if len(record) == limit:
            raise Enough
        check_room(len(record), update, f"Pass max_updates={len(record)} or less.")
        record.updates.append(Update(update.epoch, update.row, *_weights_and_bias(update.weights, dual)))
        if len(record) == getattr(model, "max_updates", None):  # the pocket algorithm's own end
            record.complete = True
            raise Enough

    with contextlib.suppress(Enough):
        if dual:
            fresh._fit(X, y, observer=note)
        else:
            hook.train(plan, note, warn=False)
        record.complete = True
    return record
