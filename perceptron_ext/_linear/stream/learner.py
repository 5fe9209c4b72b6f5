"""Learning the rows of a stream, and revising the columns' scales on the way."""

from typing import Any

import numpy as np

from ..._core import backend_for
from ..._core.types import MODERATE, Array, Examples, Floats, Matrix, Tracking
from ..._training.chunks import n_visits, total_weight, visits
from ..._training.one_row import decline_row, sparse_row
from ..._training.rescaling import refresh
from ..._training.scaling import SHARED_COLUMNS, are_equally_long
from ..._training.state import TEMPERATURE, State
from ..._training.survey import length_range
from ..._training.weighting import weights_by_class
from ..._validation.features import is_native
from ..._validation.labels import times, weighted_rows
from ..._validation.settings import Settings
from ..model import LinearModel
from .classes import ClassNumbers
from .outgrown import FarRow

#: A batch with more rows or values pays for a copy of the model. The limits grow with a wide model, as that cost does.
SMALL_ROWS, SMALL_VALUES = 4096, 2**14
#: After this many rows of a new stream, their lengths decide whether the columns share a scale.
SHARING_ROWS = 64
#: For this many rows of a new stream the temperature follows the margin, which the scales still change greatly.
FIRST_ROWS = 16


class Stream:
    """What `partial_fit` keeps between calls so that one row costs little. It writes to the model's arrays."""

    def __init__(self, model: LinearModel, settings: Settings) -> None:
        self.settings, self.backend = settings, backend_for(settings.backend)
        self.capped = settings.is_capped
        self.watches_drift = self.capped and settings.keep == "average"
        self.may_share = self.capped and settings.scale and model.n_columns >= SHARED_COLUMNS
        self.fixed_classes = model.classes.tolist() if model.classes_fixed else None
        self.follow_classes(model)

    def follow_classes(self, model: LinearModel) -> None:
        """Take note that the model's classes have changed."""
        self.numbers = ClassNumbers(model.classes)
        self.class_weights = weights_by_class(self.settings.class_weight, model.classes)
        self._new_learner(model.state)

    def _new_learner(self, state: State) -> None:
        rule = state.rule(self.settings, self.class_weights)
        tracking = Tracking(
            state.statistics,
            state.tracker,
            self.capped,
            self.watches_drift,
            self.settings.probability,
            self._balance(state),
        )
        self.learner = self.backend.StreamLearner(state.parameters, state.scaling, rule, tracking)
        self._learn_row = getattr(self.learner, "learn_row", decline_row)
        # That call neither refreshes the scaling nor measures a row's length, so it serves only up to this many rows.
        deciding = self.may_share and state.statistics is not None and state.rows_seen < SHARING_ROWS
        self._quick_rows = 0 if deciding else state.rows_seen + state.rows_until_refresh() - 1

    def _balance(self, state: State) -> Floats | None:
        """The state's balance of the classes, if rare ones are helped."""
        n_classifiers = state.parameters.weights.shape[1]
        if not self.settings.helps_rare_classes(n_classifiers):
            return None
        if state.balance is None:
            state.balance = np.zeros((2, max(2, n_classifiers)))
        return state.balance

    def was_told(self, classes: Any) -> bool:
        """Whether this unchecked argument only repeats the classes, as many callers do with every row."""
        given = classes.tolist() if type(classes) is np.ndarray else classes
        return type(given) is list and given == self.fixed_classes

    def learn_row(self, model: LinearModel, X: Any, y: Any) -> bool:
        """Learn unchecked input in one call if it is one ordinary row with a known label. Otherwise change nothing."""
        state = model.state
        if state.rows_seen >= self._quick_rows or model.settled is not None:
            return False
        if not (type(y) is list or (type(y) is np.ndarray and y.ndim == 1)) or len(y) != 1:
            return False
        try:
            number = self.numbers[y.item() if isinstance(y, np.ndarray) else y[0]]
        except (KeyError, TypeError):
            return False
        weight = 1.0 if self.class_weights is None else self.class_weights.item(number)
        row = X if type(X) is np.ndarray else sparse_row(X, model.n_columns)
        if not 0 < weight <= MODERATE or (counts := self._learn_row(row, number, weight, state.steps)) < 0:
            return False
        state.steps += 1
        if state.statistics is not None:
            state.rows_seen += 1
            state.total_weight += weight
        if counts:
            model.errors[-1] += counts & 1
            model.n_updates += counts >> 1
        return True

    def learn_in_place(self, model: LinearModel, X: Matrix, y: Array, weights: Floats | None) -> bool:
        """Learn the batch if nothing can fail: it is small and moderate, has known labels, and reaches no refresh.

        Otherwise change nothing.
        """
        n, size = len(y), X.size if isinstance(X, np.ndarray) else len(X.values)
        is_small = n <= max(SMALL_ROWS, model.n_columns // 16) and size <= max(SMALL_VALUES, model.n_columns)
        if not (n and is_small and is_native(X)):
            return False
        if n >= model.state.rows_until_refresh() or not self.backend.within(X, 0.0, MODERATE):
            return False
        try:
            labels = np.array(list(map(self.numbers.__getitem__, y.tolist())), np.int32)
        except (KeyError, TypeError):
            return False
        if self.class_weights is not None:
            weights = times(weights, self.class_weights[labels])
        if weights is not None and not weights.max() <= MODERATE:
            return False
        examples = Examples(X, labels, weights, weighted_rows(weights))
        if model.settled is not None and n_visits(examples):
            if model.is_edited():
                return False
            model.settled = None
        self.learn(model, examples)
        return True

    def learn(self, model: LinearModel, examples: Examples) -> None:
        """Learn rows that the inner loops can read. The scaling is refreshed after rows 1, 2, 4, 8 and so on."""
        start, n = 0, n_visits(examples)
        while start < n:
            due = start + model.state.rows_until_refresh()
            start += self._learn_some(
                model, examples if start == 0 and n <= due else visits(examples, start, min(due, n))
            )
            if start == due:
                self._refresh(model.state)

    def _learn_some(self, model: LinearModel, examples: Examples) -> int:
        """Learn the rows up to the first with a far value, and return their number.

        If that row shows a column's scale to be outgrown, the scale is revised before the row is learned.
        """
        state = model.state
        if state.statistics is None:
            return self._train(model, examples)
        far = self.learner.add_statistics(examples.X, examples.rows)
        examples = examples if far < 0 else visits(examples, 0, far + 1)
        if self.may_share and state.rows_seen < SHARING_ROWS:
            state.note_lengths(*length_range(examples, self.backend))
        state.rows_seen += n_visits(examples)
        state.total_weight = total_weight(examples, state.total_weight)
        if far < 0:
            return self._train(model, examples)
        last = visits(examples, far, far + 1)
        row = FarRow(state, last, self.settings)
        if not row.outgrown.any():
            return self._train(model, examples)
        if far:
            self._train(model, visits(examples, 0, far))
        row.rescale()
        self._new_learner(state)
        return far + self._train(model, last)

    def _train(self, model: LinearModel, examples: Examples) -> int:
        state, n = model.state, n_visits(examples)
        mistakes, updates = self.learner.learn(examples, state.steps)
        state.steps += n
        model.errors[-1] += mistakes
        model.n_updates += updates
        return n

    def _refresh(self, state: State) -> None:
        deciding = self.may_share and state.rows_seen == state.steps == SHARING_ROWS
        refresh(
            state, self.settings, may_share=deciding and are_equally_long(state.shortest, state.longest), strict=True
        )
        guess = self.settings.eta0 * state.margin_unit / 2
        if self.settings.probability and max(state.rows_seen, state.steps) <= FIRST_ROWS and guess > 0:
            state.tracker[TEMPERATURE] = guess
        self._new_learner(state)
