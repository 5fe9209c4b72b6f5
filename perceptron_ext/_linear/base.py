"""What every estimator with a linear model shares."""

from typing import Any

from .._core.types import Array, Floats, Matrix
from .._estimator import Classifier
from .._model_file.contents import Contents, Parts
from .._training.scoring import Predictor
from .._validation.features import Columns, as_matrix, check_columns
from . import storage
from .model import LinearModel


class LinearClassifier(Classifier):
    """An estimator that holds a `LinearModel`: it can score rows with it, save it and load it."""

    _model: LinearModel | None = None

    def _predictor(self, X: Any) -> tuple[Predictor, Matrix | Columns, Array | None]:
        """The predictor for X, then X as that predictor reads it, and its column names."""
        model: LinearModel = self._model or self._fitted()
        X, names = as_matrix(X, lazy=True)
        check_columns(X, names, model.n_columns, model.names, type(self).__name__)
        predictor, X = model.predictor(self.backend, X)
        return predictor, X, names

    def _scores(self, X: Any, n_jobs: int | None = None) -> Floats:
        """The scores of the rows: one for each row with two classes, else one for each row and class."""
        predictor, X, names = self._predictor(X)
        return predictor.scores(X, names, n_jobs)

    def _describe(self) -> Parts:
        return storage.describe(self._fitted())

    def _restore(self, contents: Contents) -> None:
        self._model = storage.restore(contents)
