"""`partial_fit`: one pass over a batch. Everything happens at fixed places in the stream, so batches leave no trace.

A refused batch must change nothing. One that cannot fail is learned in place, at the cost of its own values. Any other
is learned on a copy of the model, which a failure just drops.
"""

import bisect
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core import backend_for
from .._core.rows import non_zeros, with_centred
from .._core.types import FAR, LARGEST, Array, Examples, Floats, Matrix, Parameters
from .._training.chunks import chunks, n_visits, visits
from .._training.problem import trainable
from .._training.state import State
from .._validation.features import as_matrix, check_columns, is_native, refuse_not_finite
from .._validation.labels import as_labels, check_sample_weight, class_weights, encode, times, weighted_rows
from .._validation.limits import check_model_size
from .._validation.settings import Settings
from ..exceptions import InputError, InputTypeError
from .fit import count_rows
from .model import LinearModel

if TYPE_CHECKING:
    from .._core.interface import Backend

#: With all values, rates and scales within about this factor of 1, and weights below TAME_WEIGHT, no stream of under
#: 2⁶³ rows can overflow.
TAME, TAME_WEIGHT = 1e20, 1e200
#: A batch with more rows, or with more values than this and than the model has columns, pays for a copy of the model.
SMALL_ROWS, SMALL_VALUES = 4096, 2**14


class Stream:
    """What `partial_fit` keeps between calls so that one row costs little. It writes to the model's arrays."""

    def __init__(self, model: LinearModel, settings: Settings) -> None:
        self.settings, self.loops = settings, backend_for(settings.backend)
        self.numbers: dict[Any, int] = {}  # of the labels; empty unless the state is tame
        self.renew(model)

    def renew(self, model: LinearModel) -> None:
        """Follow a change of the model's classes or scaling."""
        state, by_label = model.state, self.settings.class_weight
        self.class_weights = None if by_label is None else class_weights(by_label, model.classes, complete=False)
        self.learner = self.loops.Learner(
            state.parameters, state.scaling, state.rule(self.settings, self.class_weights)
        )

    def learn(self, model: LinearModel, examples: Examples, n: int) -> None:
        """Learn `n` rows that the loops can read.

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
            far = self.loops.follow(piece.X, piece.rows, state.statistics, state.scaling)
            if far >= 0:
                piece, stop = visits(piece, 0, far + 1), start + far + 1
            count_rows(state, piece)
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
        mistakes, updates = self.learner.train(examples, model.state.steps)
        model.state.steps += n
        model.errors[-1] += mistakes
        model.n_updates += updates

    def _refresh(self, model: LinearModel, columns: Array | None) -> None:
        model.state.refresh(self.settings, carry_weights=True, columns=columns)
        self.renew(model)

    def learn_in_place(self, model: LinearModel, X: Matrix, y: Array, weights: Floats | None) -> bool:
        """Learn the batch if it is small, has only known labels, and cannot overflow. Else change nothing."""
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
        if not self.loops.within(X, 1 / TAME, TAME):
            return False
        if weights is not None:
            if not weights.max() <= TAME:
                return False
            rows = weighted_rows(weights)
            n = n if rows is None else len(rows)
            if n == 0:
                return True
        if model.published is not None:
            if model.is_edited():
                return False
            model.published = None
        self.learn(model, Examples(X, labels, weights, rows), n)
        return True

    def inspect(self, model: LinearModel) -> None:
        """Allow learning in place if the state is tame. Raise FloatingPointError if the stream could not go on."""
        state, settings = model.state, self.settings

        def below(limit: float, *arrays: Floats | None) -> bool:
            return all(self.loops.within(a.reshape(1, -1), 0.0, limit) for a in arrays if a is not None)

        if (
            below(TAME_WEIGHT, *state.parameters)
            and below(TAME**3, state.statistics, state.scaling and state.scaling.factor)
            and (state.statistics is None or self.loops.within(state.statistics[1:2], 1 / TAME, TAME))
            and max(settings.eta0, settings.margin, settings.alpha) <= TAME
            and state.total_weight <= TAME**2
        ):
            self.numbers = {label: number for number, label in enumerate(model.classes.tolist())}
            return
        # Overflow that waited for the next refresh would be blamed on a later batch, and on every one after it.
        ahead = state.copy()
        if ahead.statistics is not None:
            ahead.refresh(settings, carry_weights=True)
            ahead.rule(settings, None)
        if not below(LARGEST, *ahead.parameters, state.result()):
            raise FloatingPointError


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


def learn_batch(
    model: LinearModel | None, settings: Settings, X: Any, y: Any, classes: Any, sample_weight: Any
) -> LinearModel | None:
    """The model after the batch: the same object, or a new one. After an error the old one is as it was."""
    stream = model.stream if model else None
    if stream is None or stream.settings is not settings:
        _refuse_settings(model, settings)
        stream = None
    loops = stream.loops if stream else backend_for(settings.backend)
    if type(X) is list and not X:  # a list of no rows cannot show its width
        X = np.empty((0, model.n_columns if model else 1))
    X, names = as_matrix(X)
    if model is None:
        check_model_size(2, X.shape[1])
    else:
        check_columns(X, names, model.n_columns, model.names, "Perceptron")
    n = X.shape[0]
    y, weights = as_labels(y, n), check_sample_weight(sample_weight, n)
    X = trainable(X, loops, 1)
    if classes is not None:
        classes = _check_classes(model, settings, as_labels(classes, None, "classes"), loops)
    if model and stream and (classes is None or model.classes_fixed) and stream.learn_in_place(model, X, y, weights):
        return model
    found, examples = _encoded(X, y, weights, settings, loops)
    if not len(found):
        return model
    if model is not None:
        model = _own_copy(model, settings)
    else:
        check_model_size(len(found if classes is None else classes), X.shape[1])
        model = _new_model(found[:0] if classes is None else classes, X.shape[1], names, settings)
    model.classes_fixed = model.classes_fixed or classes is not None
    try:
        _learn_with_new_classes(model, settings, examples, found)
    except FloatingPointError:
        refuse_not_finite(X, names, examples.rows)
    return model


def _refuse_settings(model: LinearModel | None, settings: Settings) -> None:
    for wording, is_set in (
        ("keep='best'", settings.keep == "best"),
        ("early_stopping=True", settings.early_stopping),
        ("class_weight='balanced'", isinstance(settings.class_weight, str)),
    ):
        if is_set:
            raise InputError(f"{wording} needs all the data at once, so partial_fit cannot honour it. Use fit.")
    if model is not None and settings.scale and model.state.scaling is None:
        raise InputError(
            "scale=True cannot start midway: the weights so far were learned with scale=False, in other units. "
            "Set scale=False again, call fit, or start a new model."
        )


def _check_classes(model: LinearModel | None, settings: Settings, given: Array, loops: "Backend") -> Array:
    if model is not None and given.tolist() == model.classes.tolist():
        classes = model.classes
    else:
        classes = encode(given, loops)[0]
        if model is not None and classes.tolist() != model.classes.tolist():
            raise InputError(f"classes={_listed(classes)} is not the same as the model's {_listed(model.classes)}.")
    if len(classes) < 2:
        raise InputError(f"classes must name at least two, not {_listed(classes)}.")
    if settings.class_weight is not None and (model is None or not model.classes_fixed):
        class_weights(settings.class_weight, classes, complete=True)
    return classes


def _listed(classes: Array) -> str:
    return str(classes.tolist()) if len(classes) <= 30 else f"{str(classes[:30].tolist())[:-1]}, …]"


def _encoded(
    X: Matrix, y: Array, weights: Floats | None, settings: Settings, loops: "Backend"
) -> tuple[Array, Examples]:
    """The classes of the rows that have weight, and those rows, with labels that number these classes."""
    rows = weighted_rows(weights)
    found, labels = encode(y, loops, rows)
    if settings.class_weight is not None and len(found):
        by_class = class_weights(settings.class_weight, found, complete=False)
        weights = times(weights, by_class[labels])
        rows = weighted_rows(weights)
        if rows is not None:
            found, labels = encode(y, loops, rows)
    return found, Examples(X, labels, weights, rows)


def _new_model(classes: Array, n_columns: int, names: Array | None, settings: Settings) -> LinearModel:
    state = State.start(n_columns, len(classes) if len(classes) > 2 else 1, settings)
    return LinearModel(state, classes, names, [0], streaming=True)


def _own_copy(model: LinearModel, settings: Settings) -> LinearModel:
    """A model that shares no memory with the old one, and goes on from the weights that the user saw or set."""
    state = model.state.copy()
    state.equip(settings)
    if model.is_edited():
        state.restart_from(model.table())
    if state.scaling and len(state.scaling.centred) and not settings.fit_intercept:
        state.refresh(settings, carry_weights=False)  # centring works through the bias, which must now stay
    errors = list(model.errors) if model.streaming else [*model.errors, 0]
    return replace(
        model, stored=state, errors=errors, converged=False, streaming=True, published=None, cached=None, stream=None
    )


def _learn_with_new_classes(model: LinearModel, settings: Settings, examples: Examples, found: Array) -> None:
    """Learn examples whose labels number the classes `found`. Each new class joins just before its first row."""
    known = {label: number for number, label in enumerate(model.classes.tolist())}
    numbers = np.array([known.get(label, -1) for label in found.tolist()], np.int32)  # in the model
    new = np.flatnonzero(numbers < 0)
    arrivals: list[tuple[int, int]] = []
    if len(new):
        if model.classes_fixed:
            raise InputError(f"y holds {found.item(new[0])!r}, which is not among classes={_listed(model.classes)}.")
        check_model_size(len(known) + len(new), model.n_columns)
        visited = examples.labels if examples.rows is None else examples.labels[examples.rows]
        arrivals = sorted(zip(np.unique(visited, return_index=True)[1][new].tolist(), new.tolist(), strict=True))
    stream, start = Stream(model, settings), 0
    for stop, newcomer in [*arrivals, (n_visits(examples), None)]:
        for X, labels, weights, rows in chunks(visits(examples, start, stop), len(model.classes), training=True):
            piece = Examples(X, numbers.take(labels), weights, rows)
            stream.learn(model, piece, n_visits(piece))
        if newcomer is not None:
            place = _add_class(model, found[newcomer : newcomer + 1])
            numbers += numbers >= place
            numbers[newcomer], start = place, stop
            stream.renew(model)
    stream.inspect(model)
    model.stream = stream


def _add_class(model: LinearModel, label: Array) -> int:
    """Give the class its place in the sorted order, and return that."""
    old = model.classes
    try:
        place = bisect.bisect(range(len(old)), label.item(), key=old.item)
    except TypeError as error:
        raise InputTypeError(f"The label {label.item()!r} is of another kind than {_listed(old)}: {error}") from None
    # NumPy joins int64 and uint64 as floats, which would round large labels.
    rounds = old.dtype.kind != "f" and label.dtype.kind != "f" and np.result_type(old, label).kind == "f"
    model.classes = np.concatenate([old[:place], label, old[place:]], dtype=object if rounds else None)
    model.state.parameters = Parameters._make(
        t if t is None else _widened(t, len(old), place) for t in model.state.parameters
    )
    return place


def _widened(table: Floats, n_classes: int, place: int) -> Floats:
    """One classifier serves up to two classes, the first being the negative one. A third gives each its own."""
    if n_classes < 2:
        return -table if n_classes == 1 and place == 0 else table
    return np.insert(np.hstack([-table, table]) if n_classes == 2 else table, place, 0.0, axis=1)
