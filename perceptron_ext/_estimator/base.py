"""The base classes of the estimators."""

from typing import Any

import numpy as np

from .._core import backend_for
from .._core.types import Array
from .._validation.frames import are_numbered
from .._validation.labels import as_labels, check_sample_weight, encode, weighted_rows
from ..exceptions import InputError, NotFittedError, interoperable
from .scikit_learn import ScikitLearnProtocol
from .storage import Storable


class Estimator(Storable, ScikitLearnProtocol):
    """A classifier by scikit-learn's conventions, which does not need scikit-learn."""

    backend: str = "auto"

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._renew_request()

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def _fitted(self) -> Any:
        if self._model is None:
            raise interoperable(NotFittedError, f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._model

    def predict(self, X: Any) -> Array:
        raise NotImplementedError

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows that are predicted correctly, weighted if weights are given."""
        predicted = np.atleast_1d(self.predict(X))
        y, weights = as_labels(y, len(predicted)), check_sample_weight(sample_weight, len(predicted))
        if not (len(y) if weights is None else weights.any()):
            raise InputError("There are no rows to score, or all have the weight zero.")
        rows = weighted_rows(weights)
        if y.dtype.kind not in "iubUS":
            encode(y, backend_for(self.backend), rows)  # a missing or continuous label is an error, not a wrong answer
        if rows is not None and weights is not None:
            y, predicted, weights = y[rows], predicted[rows], weights[rows]
        if any(isinstance(y.item(0), kind) != isinstance(predicted.item(0), kind) for kind in (str, bytes)):
            raise InputError(f"y holds labels such as {y.item(0)!r}, but the model's are like {predicted.item(0)!r}.")
        right = predicted == y
        return int(np.count_nonzero(right)) / len(y) if weights is None else float(np.average(right, weights=weights))


class Classifier(Estimator):
    """An estimator whose `_model` keeps the record of its training."""

    @property
    def classes_(self) -> Array:
        """The labels, sorted."""
        return self._fitted().classes

    @property
    def n_features_in_(self) -> int:
        return self._fitted().n_columns

    @property
    def feature_names_in_(self) -> Array:
        """The column names, if the training data had any."""
        names = self._fitted().names
        if names is None or are_numbered(names):
            raise AttributeError("feature_names_in_ is set only by training on a table with named columns.")
        return names

    @property
    def errors_(self) -> list[int]:
        """For each epoch, the rows on which any classifier made a mistake. A stream counts as one epoch."""
        return list(self._fitted().errors)

    @property
    def n_iter_(self) -> int:
        """The number of epochs."""
        return len(self._fitted().errors)

    @property
    def n_updates_(self) -> int:
        """The updates, summed over classifiers. The joint rule is one classifier."""
        return self._fitted().n_updates

    @property
    def converged_(self) -> bool:
        """Whether `fit` returned weights that classify every training row correctly."""
        return self._fitted().converged
