"""All that the textbook variants and the trace use of the linear engine.

A fit has two steps: make a `Plan`, then `train` it. `Perceptron._plan(X, y, coef_init, intercept_init)` makes the plan
of an estimator's own fit, and `classic_plan` that of a preset.
"""

from typing import Any

from .._core import backend_for
from .._training.observer import Observer, Update
from .._training.problem import prepare
from .._validation.settings import CLASSIC_SETTINGS
from .base import LinearClassifier
from .fit import Plan
from .fit import fit_linear as train
from .model import LinearModel

__all__ = ["LinearClassifier", "LinearModel", "Observer", "Plan", "Update", "classic_plan", "train"]


def classic_plan(X: Any, y: Any, *, backend: str = "auto", signs: bool = False, **overrides: Any) -> Plan:
    """The plan of `Perceptron.classic(**overrides).fit(X, y)`. The caller has checked the overrides.

    With `signs`, the labels must be -1 or +1, and both are classes even if y holds only one of them.
    """
    settings, inner_loops = CLASSIC_SETTINGS._replace(**overrides), backend_for(backend)
    return Plan(prepare(X, y, None, settings, inner_loops, signs), settings, inner_loops)
