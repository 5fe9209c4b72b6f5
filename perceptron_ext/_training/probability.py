"""Probabilities: the softmax of the scores over one fitted temperature. They agree with `predict`."""

from collections.abc import Callable
from types import MethodType
from typing import Any, TypeVar, cast

import numpy as np

from .._core import backend_for
from .._core.arithmetic import exp, running_total
from .._core.types import Floats
from .._threads import for_each, thread_count
from ..exceptions import NotFittedError, interoperable

#: The probabilities that a thread computes at a time.
SOFTMAX_VALUES = 2**16

_Method = TypeVar("_Method", bound=Callable[..., Any])


class _IfProbability:
    """A method that an estimator has, also for `hasattr`, only while its parameter `probability` is true."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self.method = method

    def __get__(self, estimator: Any, owner: type) -> Callable[..., Any]:
        if estimator is None:
            return self.method
        if not estimator.probability:
            raise AttributeError(f"{self.method.__name__} needs probability=True, and a fit with it.")
        return MethodType(self.method, estimator)


def _if_probability(method: _Method) -> _Method:
    return cast(_Method, _IfProbability(method))


class Probabilistic:
    """Gives probabilities to an estimator that has scores, and a model with a temperature."""

    backend: str
    n_jobs: int | None
    _fitted: Callable[..., Any]
    decision_function: Callable[..., Floats]

    @_if_probability
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, in the order of `classes_`, for each row. It needs `probability=True`."""
        temperature, scores = self.temperature_, self._score_columns(X)
        out = np.empty((len(scores), max(2, scores.shape[1])))
        softmax = backend_for(self.backend).softmax
        size = 1 + SOFTMAX_VALUES // out.shape[1]
        if len(out) <= size:
            softmax(scores, temperature, out)
        else:
            pieces = [slice(start, start + size) for start in range(0, len(out), size)]
            for_each(lambda rows: softmax(scores[rows], temperature, out[rows]), pieces, thread_count(self.n_jobs))
        return (
            out if len(self._fitted().classes) > 1 else np.ones((len(out), 1))
        )  # a stream may have met only one class

    @_if_probability
    def predict_log_proba(self, X: Any) -> Floats:
        """The natural logarithm of `predict_proba`, which stays finite where that rounds to zero."""
        temperature, scores = self.temperature_, self._score_columns(X)
        if scores.shape[1] == 1:
            scores = np.column_stack([np.zeros(len(scores)), scores])[:, : len(self._fitted().classes)]
        with np.errstate(over="ignore"):
            log_odds = (scores - scores.max(axis=1, keepdims=True)) / temperature
        return log_odds - np.log(running_total(exp(log_odds).T))[:, None]

    def _score_columns(self, X: Any) -> Floats:
        scores = self.decision_function(X)
        return scores[:, None] if scores.ndim == 1 else scores

    @property
    def temperature_(self) -> float:
        """What the softmax divides the scores by. Two classes have the scores 0 and `decision_function`."""
        temperature: float | None = self._fitted().temperature
        if temperature is None:
            raise interoperable(NotFittedError, "This model was trained with probability=False. Fit it again.")
        return temperature
