"""What the plots ask of a model: its predictions, its weights, and the roles of its columns."""

from typing import Any, Protocol

import numpy as np

from .._core.types import Floats
from ..exceptions import InputTypeError, NotFittedError, interoperable
from ._classes import Labels


class Predicts(Protocol):
    """Any fitted classifier."""

    def predict(self, X: Any, /) -> Any: ...


def predictions(model: Predicts, X: Any, n_rows: int | None) -> Labels:
    if not hasattr(model, "predict"):
        raise InputTypeError(f"The model must have a predict method, and this {type(model).__name__} has none.")
    return Labels(model.predict(X), n_rows, "The result of predict")


def roles_of(model: object) -> dict[Any, str]:
    """The role of each column of a fitted `TablePerceptron`. Any other model has none."""
    return {column: role.role for column, role in getattr(model, "roles_", {}).items()}


def is_linear(model: object) -> bool:
    return any(hasattr(model, name) for name in ("coef_", "w_", "w"))


def weights_of(model: Any) -> tuple[Floats, Floats]:
    """The weights, with one row for each class or a single row for two classes; and the bias of each row."""
    name = type(model).__name__
    if hasattr(model, "coef_"):
        weights = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
        bias = getattr(model, "intercept_", 0.0)
    elif hasattr(model, "w_"):
        weights, bias = model.w_[1:], model.w_[0]
    elif hasattr(model, "w"):
        weights, bias = model.w, getattr(model, "b", 0.0)
    elif hasattr(model, "n_features_in_") or not hasattr(model, "fit"):
        raise InputTypeError(
            f"This {name} has no weight for each feature. Pass a linear model, not a pipeline or a kernel."
        )
    else:
        raise interoperable(NotFittedError, f"This {name} has no weights yet. Call fit first.")
    weights = np.atleast_2d(np.asarray(weights, dtype=np.float64))
    if len(weights) > 1 and hasattr(model, "decision_function_shape"):
        raise InputTypeError(f"This {name} has weights for each pair of classes, not for each class.")
    return weights, np.atleast_1d(np.asarray(bias, dtype=np.float64))
