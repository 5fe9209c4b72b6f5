"""All that the textbook variants and the trace use of the linear engine.

A fit has two steps: make a `Plan`, then `train` it. `Perceptron._plan(X, y, coef_init, intercept_init)` makes the plan
of an estimator's own fit, and `classic_plan` that of a preset.
"""

from typing import Any

import numpy as np

from .._core import backend_for
from .._core.types import Floats, Matrix
from .._training.observer import Observer, Update
from .._training.problem import prepare
from .._training.scoring import Predictor
from .._validation.settings import CLASSIC_SETTINGS
from .base import LinearClassifier
from .fit import fit_linear as train
from .model import LinearModel, with_weights
from .plan import Plan

__all__ = [
    "LinearClassifier", "LinearModel", "Observer", "Plan", "Update", "classic_plan", "scores", "train", "with_weights",
]  # fmt: skip


def classic_plan(X: Any, y: Any, *, backend: str = "auto", signs: bool = False, **overrides: Any) -> Plan:
    """The plan of `Perceptron.classic(**overrides).fit(X, y)`. The caller has checked the overrides.

    With `signs`, the labels must be -1 or +1, and both are classes even if y holds only one of them.
    """
    settings, inner_loops = CLASSIC_SETTINGS._replace(**overrides), backend_for(backend)
    return Plan(prepare(X, y, None, settings, inner_loops, signs), settings, inner_loops)


def scores(coefficients: Floats, X: Matrix, backend: str = "auto") -> Floats:
    """The score of each row under each column of `coefficients`, which is in C order and has the bias last."""
    n_classifiers = coefficients.shape[1]
    predictor = Predictor(backend_for(backend), np.arange(n_classifiers, dtype=np.int64), coefficients)
    return predictor.scores(X, None, None).reshape(-1, n_classifiers)
