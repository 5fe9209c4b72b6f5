"""Two presets of the engine, under the names that courses use."""

from typing import Any, ClassVar, Self

import numpy as np

from .._core import backend_for
from .._core.types import Array, Floats
from .._estimator import Classifier
from .._linear import storage
from .._linear.fit import Plan, fit_linear
from .._linear.model import LinearModel
from .._model_file.contents import Contents, Parts, expect
from .._training.problem import prepare
from .._validation.features import as_matrix, check_columns
from .._validation.settings import CLASSIC, COUNT, DEFAULTS, POSITIVE, checked
from ..exceptions import InputError

_CLASSIC = DEFAULTS._replace(**CLASSIC)


def _as_one_row(x: Any) -> Any:
    """A 1-D row as a matrix. It keeps its mask or, if it was taken from a DataFrame, its column names."""
    if hasattr(x, "iloc"):
        return x.to_frame().T
    return x.reshape(1, -1) if hasattr(x, "ndim") and hasattr(x, "reshape") else [x]


class _Variant(Classifier):
    """The classic rule on the labels -1 and +1, where a score of zero predicts +1."""

    _model: LinearModel | None = None
    _routed: ClassVar = {"score": ("sample_weight",)}
    learning_rate: float

    def _plan_for(self, X: Any, y: Any, steps_per_update: int, max_iter: int) -> Plan:
        eta0 = steps_per_update * checked("learning_rate", self.learning_rate, POSITIVE)
        settings, loops = _CLASSIC._replace(eta0=eta0, max_iter=max_iter), backend_for(self.backend)
        return Plan(prepare(X, y, None, settings, loops, signs=True), settings, loops)

    def _train(self, plan: Plan, warn: bool) -> LinearModel:
        model = fit_linear(plan, warn=warn)
        if model.errors[-1] == 0:
            model.converged = True
        else:
            # The engine takes a score of zero for the first class, and `predict` here takes it for the second.
            predictor, X = model.predictor(self.backend, plan.problem.examples.X)
            model.converged = np.array_equal(predictor.scores(X, None, None) >= 0, plan.problem.examples.labels)
        return model

    def _describe(self) -> Parts:
        return storage.describe(self._fitted())

    def _restore(self, contents: Contents) -> None:
        model = storage.restore(contents)
        expect(model.classes.tolist() == [-1, 1], "the classes of a textbook perceptron must be -1 and +1")
        self._model = model

    def decision_function(self, X: Any) -> Any:
        """The score of each row of a matrix, or of one 1-D row."""
        model: LinearModel = self._fitted()
        is_row = np.ndim(X[:1] if isinstance(X, list | tuple) else X) == 1
        X, names = as_matrix(_as_one_row(X) if is_row else X)
        check_columns(X, names, model.n_columns, model.names, type(self).__name__)
        predictor, X = model.predictor(self.backend, X)
        scores = predictor.scores(X, names, None)
        return scores[0] if is_row else scores

    def predict(self, X: Any) -> Array:
        """+1 where the score is 0 or more, else -1; for a matrix, or for one 1-D row."""
        return (self.decision_function(X) >= 0) * 2 - 1


class RosenblattPerceptron(_Variant):
    """The perceptron with small random starting weights and the step `learning_rate * (target - prediction)`.

    Parameters
    ----------
    learning_rate : float
    num_iter : int
        The number of epochs.
    random_state : int or None
        Seeds the `RandomState` that draws the starting weights, with mean 0 and deviation 0.01.
    backend : {"auto", "cython", "numpy"}
    """

    def __init__(
        self, learning_rate: float = 0.01, num_iter: int = 50, random_state: int | None = 1, *, backend: str = "auto"
    ) -> None:
        self.learning_rate = learning_rate
        self.num_iter = num_iter
        self.random_state = random_state
        self.backend = backend

    def _plan(self, X: Any, y: Any) -> Plan:
        plan = self._plan_for(X, y, 2, checked("num_iter", self.num_iter, COUNT))  # target - prediction is ±2
        try:
            generator = np.random.RandomState(self.random_state)
        except (TypeError, ValueError):
            raise InputError(f"random_state must be None or from 0 to 2**32 - 1, not {self.random_state!r}.") from None
        draws = generator.normal(0.0, 0.01, 1 + plan.problem.examples.X.shape[1])
        return plan._replace(initial=np.concatenate([draws[1:], draws[:1]])[:, None], zero_is_positive=True)

    def fit(self, X: Any, y: Any) -> Self:
        """Train on rows in order, with the labels -1 and +1."""
        model = self._train(self._plan(X, y), warn=False)
        model.errors += [0] * (self.num_iter - len(model.errors))  # after an epoch with no mistake, all are alike
        self._model = model
        return self

    def predict_input(self, X: Any) -> Any:
        """The score of each row of a matrix, or of one 1-D row."""
        return self.decision_function(X)

    @property
    def w_(self) -> Floats:
        """The bias, then the weights. Assign a whole array to change them."""
        weights = np.roll(self._fitted().table()[:, 0], 1)
        weights.flags.writeable = False
        return weights

    @w_.setter
    def w_(self, value: Any) -> None:
        value = np.ravel(value)
        self._fitted().assign(value[1:], value[:1], "Each part of w_, the bias and the weights,")


class GradientPerceptron(_Variant):
    """The perceptron as stochastic gradient descent on the perceptron criterion, from weights of one.

    Parameters
    ----------
    learning_rate : float
    max_iter : int
        The most epochs.
    backend : {"auto", "cython", "numpy"}
    """

    def __init__(self, learning_rate: float = 0.01, max_iter: int = 200, *, backend: str = "auto") -> None:
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.backend = backend

    def _plan(self, X: Any, y: Any) -> Plan:
        plan = self._plan_for(X, y, 1, checked("max_iter", self.max_iter))
        initial = np.ones((plan.problem.examples.X.shape[1] + 1, 1))
        initial[-1] = 0
        return plan._replace(initial=initial)

    def fit(self, X: Any, y: Any) -> Self:
        """Train on rows in order, with the labels -1 and +1."""
        self._model = self._train(self._plan(X, y), warn=True)
        return self

    @property
    def w(self) -> Floats:
        """The weights."""
        return self._fitted().table()[:-1, 0]

    @w.setter
    def w(self, value: Any) -> None:
        self._fitted().assign(np.asarray(value), None, "w")

    @property
    def b(self) -> Floats:
        """The bias, in an array of length 1."""
        return self._fitted().table()[-1]

    @b.setter
    def b(self, value: Any) -> None:
        self._fitted().assign(None, np.asarray(value), "b")
