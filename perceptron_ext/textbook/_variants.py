"""Two presets of the engine, under the names that courses use."""

import copy
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._core.types import Floats
from .._linear import hook
from .._model_file.contents import Contents, expect
from .._validation.settings import COUNT, POSITIVE, BackendName, checked
from ..exceptions import InputError


def _as_one_row(x: Any) -> Any:
    """A 1-D row as a matrix. It keeps its mask or, if it was taken from a DataFrame, its column names."""
    if hasattr(x, "iloc"):
        return x.to_frame().T
    return x.reshape(1, -1) if hasattr(x, "ndim") and hasattr(x, "reshape") else [x]


class _Variant(hook.LinearClassifier):
    """The classic rule on the labels -1 and +1, where a score of zero predicts +1."""

    _routed: ClassVar = {"score": ("sample_weight",)}
    learning_rate: float

    def _plan_for(self, X: Any, y: Any, steps_per_update: int, max_iter: int) -> hook.Plan:
        eta0 = steps_per_update * checked("learning_rate", self.learning_rate, POSITIVE)
        return hook.classic_plan(X, y, backend=self.backend, signs=True, eta0=eta0, max_iter=max_iter)

    def _train(self, X: Any, plan: hook.Plan, warn: bool) -> hook.LinearModel:
        model = hook.train(plan, warn=warn)
        if model.errors[-1] == 0:
            model.converged = True
        else:
            # The engine takes a score of zero for the first class, and `predict` here takes it for the second.
            trained = copy.copy(self)
            trained._model = model
            model.converged = np.array_equal(trained._scores(X) >= 0, plan.problem.examples.labels)
        return model

    def _restore(self, contents: Contents) -> None:
        super()._restore(contents)
        expect(self.classes_.tolist() == [-1, 1], "the classes of a textbook perceptron must be -1 and +1")

    def decision_function(self, X: Any) -> Floats:
        """The score of each row of a matrix, or of one 1-D row."""
        is_row = np.ndim(X[:1] if isinstance(X, list | tuple) else X) == 1
        return self._scores(_as_one_row(X))[0] if is_row else self._scores(X)

    def predict(self, X: Any) -> NDArray[np.int64]:
        """+1 where the score is 0 or more, else -1; for a matrix, or for one 1-D row."""
        return (self.decision_function(X) >= 0).astype(np.int64) * 2 - 1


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
        self,
        learning_rate: float = 0.01,
        num_iter: int = 50,
        random_state: int | None = 1,
        *,
        backend: BackendName = "auto",
    ) -> None:
        self.learning_rate = learning_rate
        self.num_iter = num_iter
        self.random_state = random_state
        self.backend = backend

    def _plan(self, X: Any, y: Any) -> hook.Plan:
        plan = self._plan_for(X, y, 2, checked("num_iter", self.num_iter, COUNT))  # target - prediction is ±2
        try:
            generator = np.random.RandomState(self.random_state)
        except (TypeError, ValueError):
            raise InputError(f"random_state must be None or from 0 to 2**32 - 1, not {self.random_state!r}.") from None
        draws = generator.normal(0.0, 0.01, 1 + plan.problem.examples.X.shape[1])
        return plan._replace(initial=np.concatenate([draws[1:], draws[:1]])[:, None], zero_is_positive=True)

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Train on rows in order, with the labels -1 and +1."""
        model = self._train(X, self._plan(X, y), warn=False)
        model.errors += [0] * (self.num_iter - len(model.errors))  # the engine stops at an epoch with no mistake
        self._model = model
        return self

    def predict_input(self, X: Any) -> Floats:
        """The score of each row of a matrix, or of one 1-D row."""
        return self.decision_function(X)

    @property
    def w_(self) -> Floats:
        """The bias, then the weights. Assign a whole array to change them."""
        weights = np.roll(self._fitted().coefficients()[:, 0], 1)
        weights.flags.writeable = False
        return weights

    @w_.setter
    def w_(self, value: ArrayLike) -> None:
        weights = np.ravel(value)
        self._fitted().assign(weights[1:], weights[:1], "Each part of w_, the bias and the weights,")


class GradientPerceptron(_Variant):
    """The perceptron as stochastic gradient descent on the perceptron criterion, from weights of one.

    Parameters
    ----------
    learning_rate : float
    max_iter : int
        The most epochs.
    backend : {"auto", "cython", "numpy"}
    """

    def __init__(self, learning_rate: float = 0.01, max_iter: int = 200, *, backend: BackendName = "auto") -> None:
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.backend = backend

    def _plan(self, X: Any, y: Any) -> hook.Plan:
        plan = self._plan_for(X, y, 1, checked("max_iter", self.max_iter))
        initial = np.ones((plan.problem.examples.X.shape[1] + 1, 1))
        initial[-1] = 0
        return plan._replace(initial=initial)

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Train on rows in order, with the labels -1 and +1."""
        self._model = self._train(X, self._plan(X, y), warn=True)
        return self

    @property
    def w(self) -> Floats:
        """The weights."""
        return self._fitted().coefficients()[:-1, 0]

    @w.setter
    def w(self, value: ArrayLike) -> None:
        self._fitted().assign(np.asarray(value), None, "w")

    @property
    def b(self) -> Floats:
        """The bias, in an array of length 1."""
        return self._fitted().coefficients()[-1]

    @b.setter
    def b(self, value: ArrayLike) -> None:
        self._fitted().assign(None, np.asarray(value), "b")
