"""The voted perceptron of Freund and Schapire, "Large margin classification using the perceptron algorithm" (1999)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._core.types import Floats, Matrix
from .._linear import hook
from .._model_file.contents import Contents, expect
from .._validation.features import as_matrix, row_range
from .._validation.settings import BackendName, Seed, checked
from ..exceptions import InputError
from ._kept import Watcher, class_numbers
from ._trace import check_room

VOTERS_AT_ONCE, ROWS_AT_ONCE = 256, 1024  # their scores stay in the cache
MAX_VOTES = 2**53  # up to here a float64 counts exactly, so the order of a sum of votes does not matter


class VotedPerceptron(Watcher):
    """The classic rule, where every weight vector that training passes through votes, once for each row it lasted.

    Prediction costs one score for each update. `Perceptron(keep="average")` is the paper's cheaper approximation.

    Parameters
    ----------
    max_iter : int
        The number of epochs. After an epoch with no mistake, the last vector gets the votes of all that remain.
    shuffle : bool
        Visit the rows in a fresh order each epoch.
    random_state : int, None, RandomState or Generator
        The seed of the shuffle.
    backend : {"auto", "cython", "numpy"}

    Examples
    --------
    >>> model = VotedPerceptron(shuffle=False).fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> model.votes_.tolist(), model.weights_[-1].tolist()
    ([2, 3, 3, 1, 2, 3, 16], [1.0, 1.0])
    """

    def __init__(
        self, max_iter: int = 10, *, shuffle: bool = True, random_state: Seed = 0, backend: BackendName = "auto"
    ) -> None:
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state
        self.backend = backend

    def _plan(self, X: Any, y: Any) -> hook.Plan:
        return self._plan_for(X, y, checked("max_iter", self.max_iter))

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Train from zero weights, and keep the weights after each update."""
        plan = self._plan(X, y)
        rows, labels = plan.problem.examples.X, plan.problem.examples.labels
        n_votes = plan.settings.max_iter * len(labels)
        if n_votes > MAX_VOTES:
            raise InputError(f"max_iter × the number of rows is {n_votes:,} votes, and the limit is {MAX_VOTES:,}.")
        kept: list[Floats] = []
        steps: list[int] = []

        def keep(update: hook.Update) -> None:
            check_room(len(kept), update, "Lower max_iter, or use Perceptron, which averages them.")
            kept.append(update.weights.copy())
            steps.append(update.step)

        model = hook.train(plan, keep, warn=False)
        voters, votes = np.stack(kept, axis=1), np.diff([*steps, n_votes + 1]).astype(np.int64)
        model.converged = all(  # on noisy data the first few rows settle it
            np.array_equal(class_numbers(_tally(voters, votes, row_range(rows, 0, n), self.backend)), labels[:n])
            for n in (min(64, len(labels)), len(labels))
        )
        self._model, self._kept = model, {"voters": voters, "votes": votes}
        return self

    def decision_function(self, X: Any) -> Floats:
        """With two classes, the votes for `classes_[1]` less those for `classes_[0]`; else each class's votes."""
        self._scores(X)  # this checks X
        return _tally(self._kept["voters"], self._kept["votes"], as_matrix(X)[0], self.backend)

    @property
    def votes_(self) -> NDArray[np.int64]:
        """The votes of the weights after each update: 1, and 1 more for each row that they then got right."""
        self._fitted()
        return self._kept["votes"].copy()

    @property
    def weights_(self) -> Floats:
        """The weights after each update. With more than two classes, each has a row for each class."""
        return self._by_update()[..., :-1].copy()

    @property
    def biases_(self) -> Floats:
        """The bias after each update. With more than two classes, there is one for each class."""
        return self._by_update()[..., -1].copy()

    def _by_update(self) -> Floats:
        two_classes = len(self.classes_) == 2
        return self._kept["voters"][..., 0].T if two_classes else np.moveaxis(self._kept["voters"], 0, -1)

    def _restore(self, contents: Contents) -> None:
        super()._restore(contents)
        n_weights, n_classifiers = self._fitted().coefficients().shape
        expect(self.n_updates_, "it has no voter")
        self._kept = {
            "voters": contents.array("voters", np.float64, n_weights, self.n_updates_, n_classifiers),
            "votes": contents.array("votes", np.int64, self.n_updates_, least=0),
        }


def _tally(voters: Floats, votes: NDArray[np.int64], X: Matrix, backend: str) -> Floats:
    """Count the votes on each row. With two classes, a voter whose score is zero abstains.

    `voters` holds the engine's weights after each update, in the shape (columns + 1, updates, classifiers).
    """
    n_weights, _, n_classifiers = voters.shape
    tally = np.zeros((X.shape[0], n_classifiers))
    size, numbers = max(1, VOTERS_AT_ONCE // n_classifiers), np.arange(n_classifiers, dtype=np.intp)
    for first in range(0, len(votes), size):
        coefficients = np.ascontiguousarray(voters[:, first : first + size]).reshape(n_weights, -1)
        counts = votes[first : first + size].astype(np.float64)
        for start in range(0, len(tally), ROWS_AT_ONCE):
            scores = hook.scores(coefficients, row_range(X, start, start + ROWS_AT_ONCE), backend)
            scores = scores.reshape(len(scores), len(counts), n_classifiers)
            ballots = np.sign(scores) if n_classifiers == 1 else scores.argmax(axis=2)[..., None] == numbers
            tally[start : start + ROWS_AT_ONCE] += counts @ ballots
    return tally[:, 0] if n_classifiers == 1 else tally
