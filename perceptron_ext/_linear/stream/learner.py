"""Learning the rows of a stream, and revising the columns' scales on the way."""

import numpy as np

from ..._core import backend_for
from ..._core.rows import non_zeros, with_centred
from ..._core.types import FAR, Array, Examples, Floats, Matrix, Tracking
from ..._training.chunks import visits
from ..._training.state import State
from ..._training.weighting import weights_by_class
from ..._validation.features import is_native
from ..._validation.labels import times, weighted_rows
from ..._validation.settings import Settings
from ..model import LinearModel
from .classes import ClassNumbers
from .safety import MODERATE

#: A batch with more rows, or with more values than this and than the model has columns, pays for a copy of the model.
SMALL_ROWS, SMALL_VALUES = 4096, 2**14


class Stream:
    """What `partial_fit` keeps between calls so that one row costs little. It writes to the model's arrays."""

    def __init__(self, model: LinearModel, settings: Settings) -> None:
        self.settings, self.backend = settings, backend_for(settings.backend)
        self.follow_classes(model)

    def follow_classes(self, model: LinearModel) -> None:
        """Take note that the model's classes have changed."""
        self.numbers = ClassNumbers(model.classes)
        self.class_weights = weights_by_class(self.settings.class_weight, model.classes)
        self._new_learner(model.state)

    def _new_learner(self, state: State) -> None:
        rule = state.rule(self.settings, self.class_weights)
        self.learner = self.backend.StreamLearner(
            state.parameters, state.scaling, rule, Tracking(state.statistics, np.zeros(5), False, False, False)
        )

    def learn_in_place(self, model: LinearModel, X: Matrix, y: Array, weights: Floats | None) -> bool:
        """Learn the batch if it is small, has only known labels, and is moderate. Otherwise change nothing."""
        n = len(y)
        size = X.size if isinstance(X, np.ndarray) else len(X.values)
        if not 0 < n <= SMALL_ROWS or (size > SMALL_VALUES and size > model.n_columns) or not is_native(X):
            return False
        try:
            numbers = [self.numbers[y.item()]] if n == 1 else list(map(self.numbers.__getitem__, y.tolist()))
        except (KeyError, TypeError):
            return False
        labels, rows = np.array(numbers, np.int32), None
        if self.class_weights is not None:
            weights = times(weights, self.class_weights[labels])
        if not self.backend.within(X, 0.0, MODERATE):
            return False
        if weights is not None:
            if not weights.max() <= MODERATE:
                return False
            rows = weighted_rows(weights)
            n = n if rows is None else len(rows)
            if n == 0:
                return True
        if model.settled is not None:
            if model.is_edited():
                return False
            model.settled = None
        self.learn(model, Examples(X, labels, weights, rows), n)
        return True

    def learn(self, model: LinearModel, examples: Examples, n: int) -> None:
        """Learn `n` rows that the inner loops can read.

        The scaling is refreshed after rows 1, 2, 4, 8, …, and before a row that shows a column's scale to be outgrown.
        """
        state, start = model.state, 0
        if state.statistics is None:
            self._train(model, examples, n)
            return
        while start < n:
            due = start + (1 << state.rows_seen.bit_length()) - state.rows_seen
            stop = due if due < n else n
            piece = examples if stop - start == n else visits(examples, start, stop)
            far = self.learner.add_statistics(piece.X, piece.rows)
            if far >= 0:
                piece, stop = visits(piece, 0, far + 1), start + far + 1
            state.count_rows(piece)
            if far >= 0 and (columns := _outgrown(state, visits(piece, far, far + 1))) is not None:
                if far:
                    self._train(model, visits(piece, 0, far), far)
                self._refresh(model, columns)
                piece, start = visits(piece, far, far + 1), stop - 1
            self._train(model, piece, stop - start)
            if stop == due:
                self._refresh(model, None)
            start = stop

    def _train(self, model: LinearModel, examples: Examples, n: int) -> None:
        mistakes, updates = self.learner.learn(examples, model.state.steps)
        model.state.steps += n
        model.errors[-1] += mistakes
        model.n_updates += updates

    def _refresh(self, model: LinearModel, columns: Array | None) -> None:
        model.state.refresh(self.settings, carry_weights=True, columns=columns)
        self._new_learner(model.state)


@np.errstate(all="ignore")
def _outgrown(state: State, row: Examples) -> Array | None:
    """The columns to rescale before a row with a far value is learned: its own and the centred ones; or None.

    An update grows with the square of a scaled value, so one on an outgrown scale could undo all that has been learned.
    A far value that the scale already allows for needs nothing, which keeps heavy tails cheap.
    """
    assert state.statistics is not None and state.scaling is not None
    columns, values = with_centred(state.scaling, *non_zeros(row.X, 0 if row.rows is None else row.rows.item()))
    centre, factor = state.scaling.centre[columns], state.scaling.factor[columns]
    count, first, total, squares = state.statistics[:, columns]
    gap = first - centre
    # Scaling leaves the mean square of a column's non-zeros at about 1/4 if it is centred, else at 1. Has it doubled?
    holds = (squares + gap * (2 * total + count * gap)) * factor * factor <= count * np.where(centre, 0.5, 2.0)
    far = np.abs((values - centre) * factor) > FAR
    return columns if (far & ~(holds & (values != 0))).any() else None
