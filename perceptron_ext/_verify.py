"""Checks, on the caller's own data, that both backends give the same model."""

import time
import warnings
from typing import Any, NamedTuple

import numpy as np

from ._linear.estimator import Perceptron
from ._validation.settings import checked, draw_seed
from .exceptions import ConvergenceWarning, InputError

_COMPARED = ("coef_", "intercept_", "errors_", "n_updates_", "converged_")


class Report(NamedTuple):
    """What `verify` found. It is true if the backends agree."""

    differences: tuple[str, ...]
    cython_seconds: float
    numpy_seconds: float

    @property
    def identical(self) -> bool:
        return not self.differences

    def __bool__(self) -> bool:
        return self.identical

    def __str__(self) -> str:
        verdict = "give identical models" if self.identical else f"differ in {', '.join(self.differences)}"
        return (
            f"The backends {verdict}. "
            f"Fitting took {self.cython_seconds * 1e3:.2f} ms with Cython "
            f"and {self.numpy_seconds * 1e3:.2f} ms with NumPy."
        )


def verify(X: Any, y: Any, **params: Any) -> Report:
    """Fit `Perceptron(**params)` on both backends, and compare the models, scores and predictions bit for bit."""
    if "backend" in params:
        raise InputError("verify fits on both backends, so it takes no backend.")
    params["random_state"] = draw_seed(checked("random_state", params.get("random_state", 0)))
    results, seconds = [], []
    for backend in ("cython", "numpy"):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            start = time.perf_counter()
            model = Perceptron(backend=backend).set_params(**params).fit(X, y)
            seconds.append(time.perf_counter() - start)
        result = {name: getattr(model, name) for name in _COMPARED}
        results.append(result | {"decision_function": model.decision_function(X), "predict": model.predict(X)})
    return Report(
        tuple(name for name in results[0] if not np.array_equal(results[0][name], results[1][name])), *seconds
    )
