"""Probabilities: the softmax of the scores over one fitted temperature. They agree with `predict`."""

from collections.abc import Callable
from types import MethodType
from typing import Any, TypeVar, cast

import numpy as np

from .._core.arithmetic import exp, running_total
from .._core.types import Floats, Indices
from ..exceptions import NotFittedError, interoperable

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

    _fitted: Callable[..., Any]
    decision_function: Callable[..., Floats]

    @_if_probability
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, in the order of `classes_`, for each row. It needs `probability=True`."""
        odds = exp(_log_odds(self.decision_function(X), self.temperature_))
        return odds / running_total(odds.T)[:, None]

    @_if_probability
    def predict_log_proba(self, X: Any) -> Floats:
        """The natural logarithm of `predict_proba`, which stays finite where that rounds to zero."""
        log_odds = _log_odds(self.decision_function(X), self.temperature_)
        return log_odds - np.log(running_total(exp(log_odds).T))[:, None]

    @property
    def temperature_(self) -> float:
        """What the softmax divides the scores by. Two classes have the scores 0 and `decision_function`."""
        temperature: float | None = self._fitted().temperature
        if temperature is None:
            raise interoperable(NotFittedError, "This model was trained with probability=False. Fit it again.")
        return temperature


@np.errstate(all="ignore")
def _log_odds(scores: Floats, temperature: float) -> Floats:
    """The log odds of each class against the likeliest one."""
    scores = scores.reshape(len(scores), -1) if len(scores) else np.empty((0, max([2, *scores.shape[1:]])))
    if scores.shape[1] == 1:
        scores = np.column_stack([np.zeros(len(scores)), scores])
    return (scores - scores.max(axis=1, keepdims=True)) / temperature


@np.errstate(all="ignore")
def fit_temperature(scores: Floats, labels: Indices) -> float:
    """The temperature that gives these scores their lowest log loss, by Newton's method on its inverse."""
    gaps = _log_odds(scores, 1.0)
    unit = float(-gaps.min())
    if not 1e-290 < unit < 1e290:
        return 1.0
    gaps /= unit
    # As in Platt's method, the target is a little short of certainty, so that separable rows have an optimum too.
    doubt = 1 / (len(labels) + 2)
    own = gaps[np.arange(len(labels)), labels] * (1 - doubt) + running_total(gaps.T) / gaps.shape[1] * doubt
    inverse = 0.0
    for _ in range(30):
        odds = exp(gaps * inverse)
        total = running_total(odds.T)
        mean, square = running_total((odds * gaps).T) / total, running_total((odds * gaps * gaps).T) / total
        step = float(running_total(own - mean) / running_total(square - mean * mean))
        if not step > 0.02 * inverse:
            break
        inverse += step
    return unit / max(inverse, 1e-3)
