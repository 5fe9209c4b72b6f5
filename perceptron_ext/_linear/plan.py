"""All that decides a linear fit."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._core.types import Floats
from .._training.problem import Problem
from .._training.record import n_classifiers_for
from .._validation.features import check_columns
from .._validation.settings import Settings
from ..exceptions import InputError
from .model import LinearModel, with_weights

if TYPE_CHECKING:
    from .._core.interface import Backend


class Plan(NamedTuple):
    """A checked problem, and how to train on it."""

    problem: Problem
    settings: Settings
    backend: "Backend"
    initial: Floats | None = None  # the weights to start from: a row for each column, then the bias
    zero_is_positive: bool = False  # a positive row with a score of exactly 0 is then no mistake
    width: int | None = None  # of the caller's X, if the problem's X lacks its empty columns

    @property
    def full_width(self) -> int:
        return self.width or self.problem.examples.X.shape[1]

    def starting_weights(self) -> Floats:
        """The weights before the first update, in a new array that is shaped as `Update.weights`."""
        shape = self.problem.examples.X.shape[1] + 1, self.problem.n_classifiers
        return np.zeros(shape) if self.initial is None else self.initial.copy()


def initial_weights(problem: Problem, previous: LinearModel | None, coef: Any, intercept: Any) -> Floats | None:
    """The weights of the previous model, if the start is warm, with those that the caller gives put in."""
    if previous is None and coef is None and intercept is None:
        return None
    X, classes = problem.examples.X, problem.all_classes
    if previous is None:
        weights = np.zeros((X.shape[1] + 1, n_classifiers_for(len(classes))))
    else:
        check_columns(X, problem.names, previous.n_columns, previous.names, "warm_start")
        if previous.classes.tolist() != classes.tolist():
            raise InputError(
                f"warm_start needs the classes of the last fit, {previous.classes.tolist()}, "
                f"but y has {classes.tolist()}."
            )
        weights = previous.coefficients()
    weights = with_weights(with_weights(weights, coef, None, "coef_init"), None, intercept, "intercept_init")
    return problem.absent.narrow(weights) if problem.absent else weights
