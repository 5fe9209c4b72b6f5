"""The pocket algorithm, as in *Learning From Data*."""

import contextlib
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._core.types import Floats
from .._linear import hook
from .._model_file.contents import Contents
from .._validation.settings import COUNT, BackendName, Seed, checked
from ._kept import Watcher, class_numbers
from ._trace import Enough


class PocketPerceptron(Watcher):
    """The classic rule, which after every update pockets its weights if they make the fewest training errors so far.

    `Perceptron(keep="best")` checks only after each epoch, which is far quicker on large data.

    Parameters
    ----------
    max_updates : int
        Training ends after this many updates, or when no row is a mistake.
    shuffle : bool
        Visit the rows in a fresh order each epoch.
    random_state : int, None, RandomState or Generator
        The seed of the shuffle.
    backend : {"auto", "cython", "numpy"}

    Examples
    --------
    >>> model = PocketPerceptron(shuffle=False).fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> model.running_errors_.tolist(), model.pocket_errors_.tolist()
    ([2, 1, 1, 1, 2, 1, 1, 0], [2, 1, 1, 1, 1, 1, 1, 0])
    """

    def __init__(
        self, max_updates: int = 1000, *, shuffle: bool = True, random_state: Seed = 0, backend: BackendName = "auto"
    ) -> None:
        self.max_updates = max_updates
        self.shuffle = shuffle
        self.random_state = random_state
        self.backend = backend

    def _plan(self, X: Any, y: Any) -> hook.Plan:
        # Every epoch but the last makes an update.
        return self._plan_for(X, y, max_iter=checked("max_updates", self.max_updates, COUNT) + 1)

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Train from zero weights. Each update costs a pass over the rows, to count the errors."""
        plan = self._plan(X, y)
        pocket = _Pocket(plan, self.max_updates, self.backend)
        with contextlib.suppress(Enough):
            hook.train(plan, pocket.check, warn=False)
        # A fit that its observer ends returns no model, so one epoch makes the model that takes the pocket's weights.
        model = hook.train(plan._replace(settings=plan.settings._replace(max_iter=1)), warn=False)
        model.assign(pocket.weights[:-1].T, pocket.weights[-1], "The pocket")
        model.n_updates, model.converged = len(pocket.epochs), pocket.fewest == 0
        model.errors = np.bincount(pocket.epochs)[1:].tolist() + [0] * (model.n_updates < self.max_updates)
        self._model, self._kept = model, {"running_errors": np.array(pocket.errors, np.int64)}
        return self

    @property
    def running_errors_(self) -> NDArray[np.int64]:
        """The training rows that the running weights misclassify: at the start, and then after each update."""
        self._fitted()
        return self._kept["running_errors"].copy()

    @property
    def pocket_errors_(self) -> NDArray[np.int64]:
        """The same for the weights in the pocket. It never rises."""
        return np.minimum.accumulate(self.running_errors_)

    @property
    def coef_(self) -> Floats:
        """The weights in the pocket: one row for two classes, else one for each class."""
        return self._fitted().coefficients()[:-1].T

    @property
    def intercept_(self) -> Floats:
        """The bias of each row of `coef_`."""
        return self._fitted().coefficients()[-1]

    def _restore(self, contents: Contents) -> None:
        super()._restore(contents)
        self._kept = {"running_errors": contents.array("running_errors", np.int64, self.n_updates_ + 1, least=0)}


class _Pocket:
    """The first weights with the `fewest` training errors, and the `errors` and the epoch of every update."""

    def __init__(self, plan: hook.Plan, max_updates: int, backend: str) -> None:
        self.examples, self.max_updates, self.backend = plan.problem.examples, max_updates, backend
        self.weights = plan.starting_weights()
        self.fewest = int(np.count_nonzero(self.examples.labels))  # zero weights predict the first class
        self.errors = [self.fewest]
        self.epochs: list[int] = []

    def check(self, update: hook.Update) -> None:
        predicted = class_numbers(hook.scores(update.weights, self.examples.X, self.backend))
        self.errors.append(int(np.count_nonzero(predicted != self.examples.labels)))
        self.epochs.append(update.epoch)
        if self.errors[-1] < self.fewest:
            self.weights, self.fewest = update.weights.copy(), self.errors[-1]
        if len(self.epochs) == self.max_updates:
            raise Enough
