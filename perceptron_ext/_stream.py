"""`partial_fit`: one pass over a batch. Everything happens at fixed places in the stream, so batches leave no trace."""

from dataclasses import replace
from typing import Any

import numpy as np

from ._core import loops_for
from ._core.seam import Array, Csr, Examples, Floats, Indices, Matrix, Tables
from ._input import as_matrix, check_columns, is_mapped, is_native, refuse_not_finite, to_native
from ._labels import as_labels, check_sample_weight, class_weights, encode, times, weighted_rows
from ._limits import check_model_size
from ._linear import observe
from ._model import LinearModel
from ._settings import Settings
from ._sparse import regularised
from ._state import State
from ._stretches import n_visits, stretches, visits
from .exceptions import InputError, InputTypeError

#: With all values, rates and scales within about this factor of 1, and weights below TAME_WEIGHT, no stream of under
#: 2⁶³ rows can overflow. A small batch is then learned in place; any other on a copy, which a failure just drops.
TAME, TAME_WEIGHT = 1e20, 1e200


class Stream:
    """What `partial_fit` keeps between calls so that one row costs little. The model's arrays are its own."""

    def __init__(self, model: LinearModel, settings: Settings) -> None:
        self.settings, self.loops = settings, loops_for(settings.backend)
        self.numbers = {label: number for number, label in enumerate(model.classes.tolist())}
        self.class_weights = None
        if settings.class_weight is not None:
            self.class_weights = class_weights(settings.class_weight, model.classes, complete=False)
        self.tame = False
        self.renew(model.state)

    def renew(self, state: State) -> None:
        self.learner = self.loops.Learner(state.tables, state.scaling, state.rule(self.settings, self.class_weights))

    def learn(self, model: LinearModel, examples: Examples) -> None:
        """Learn rows that the loops can read. The scaling is refreshed after rows 1, 2, 4, 8, …"""
        state = model.state
        if state.statistics is not None:
            n, room = n_visits(examples), (1 << state.rows_seen.bit_length()) - state.rows_seen
            if n > room:
                self.learn(model, visits(examples, 0, room))
                self.learn(model, visits(examples, room, n))
                return
            observe(state, examples, self.loops, True)
        else:
            n, room = n_visits(examples), 0
        mistakes, updates = self.learner.train(examples, state.steps)
        state.steps += n
        if not model.streaming:
            model.errors, model.streaming, model.converged = [*model.errors, 0], True, False
        model.errors[-1] += mistakes
        model.n_updates += updates
        if n == room:
            state.refresh(self.settings, carry_weights=True)
            self.renew(state)

    def inspect(self, state: State) -> None:
        """Note whether the state is tame, and raise FloatingPointError if it is not even finite."""

        def below(limit: float, *arrays: Floats | None) -> bool:
            return all(self.loops.within(a.reshape(1, -1), 0.0, limit) for a in arrays if a is not None)

        self.tame = (
            below(TAME_WEIGHT, *state.tables)
            and below(TAME**3, state.statistics, state.scaling and state.scaling.factor)
            and (state.statistics is None or self.loops.within(state.statistics[1:2], 1 / TAME, TAME))
            and max(self.settings.eta0, self.settings.margin, self.settings.alpha) <= TAME
            and state.total_weight <= TAME**2
        )
        if not self.tame and not below(np.finfo(np.float64).max, *state.tables, state.statistics):
            raise FloatingPointError


def learn_batch(
    model: LinearModel | None, settings: Settings, X: Any, y: Any, classes: Any, sample_weight: Any
) -> LinearModel | None:
    """The model after the batch: the same object, or a new one. After an error the old one is as it was."""
    stream = model.stream if model else None
    if stream is None or stream.settings is not settings:
        _refuse_whole_data_settings(settings)
        stream = None
    loops = stream.loops if stream else loops_for(settings.backend)
    X, names = as_matrix(X)
    if model is not None:
        check_columns(X, names, model.n_columns, model.names, "Perceptron")
    n = X.shape[0]
    y, weights = as_labels(y, n), check_sample_weight(sample_weight, n)
    X = regularised(X, loops) if type(X) is Csr else X if is_native(X) or is_mapped(X) else to_native(X)
    if classes is not None:
        classes = _check_classes(model, as_labels(classes, None, "classes"), loops)
    if model and stream and stream.tame and model.published is None and (classes is None or model.classes_fixed):
        examples = _safe_examples(model, stream, X, y, weights)
        if examples:
            stream.learn(model, examples)
            return model
    rows = weighted_rows(weights)
    found, labels = encode(y, loops, rows)
    if settings.class_weight is not None and len(found):
        if classes is not None:
            class_weights(settings.class_weight, classes, complete=True)
        weights = times(weights, class_weights(settings.class_weight, found, complete=False)[labels])
        rows = weighted_rows(weights)
        found, labels = encode(y, loops, rows)
    if not len(found):
        return model
    try:
        model = _own_copy(model, settings, X.shape[1], names, found[:0] if classes is None else classes)
        model.classes_fixed = model.classes_fixed or classes is not None
        _learn_with_new_classes(model, settings, Examples(X, labels, weights, rows), found)
    except FloatingPointError:
        refuse_not_finite(X, names, rows)
    return model


def _safe_examples(model: LinearModel, stream: Stream, X: Matrix, y: Array, weights: Floats | None) -> Examples | None:
    """The batch, if it is small beside the model, has only known labels, and cannot overflow."""
    size = len(X.values) if type(X) is Csr else len(y) * X.shape[1]
    if not 0 < len(y) <= 4096 or size > max(2**14, model.n_columns) or not is_native(X):
        return None
    try:
        labels: Indices = np.array([stream.numbers[label] for label in y.tolist()], np.int32)
    except (KeyError, TypeError):
        return None
    if stream.class_weights is not None:
        weights = times(weights, stream.class_weights[labels])
    if not stream.loops.within(X, 1 / TAME, TAME) or (weights is not None and not 0 < weights.max() <= TAME):
        return None
    return Examples(X, labels, weights, weighted_rows(weights))


def _refuse_whole_data_settings(settings: Settings) -> None:
    for wording, is_set in (
        ("keep='best'", settings.keep == "best"),
        ("early_stopping=True", settings.early_stopping),
        ("class_weight='balanced'", isinstance(settings.class_weight, str)),
    ):
        if is_set:
            raise InputError(f"{wording} needs all the data at once, so partial_fit cannot honour it. Use fit.")


def _check_classes(model: LinearModel | None, given: Array, loops: Any) -> Array:
    if model is not None and given.tolist() == model.classes.tolist():
        return model.classes
    classes = encode(given, loops)[0]
    if model is not None and classes.tolist() != model.classes.tolist():
        raise InputError(f"classes={classes.tolist()} is not the same as the model's {model.classes.tolist()}.")
    if model is None and len(classes) < 2:
        raise InputError(f"classes must name at least two, not {classes.tolist()}.")
    return classes


def _own_copy(
    model: LinearModel | None, settings: Settings, n_columns: int, names: Array | None, classes: Array
) -> LinearModel:
    """A model that shares no memory with the old one, and goes on from the weights that the user saw or set."""
    if model is None:
        check_model_size(len(classes), n_columns)
        return LinearModel(
            State.start(n_columns, len(classes) if len(classes) > 2 else 1, settings), classes, names, []
        )
    state = model.state.copy()
    was_scaled = state.scaling is not None
    edited = model.published is not None and not np.array_equal(model.published, state.result())
    state.equip(settings)
    if edited:
        state.restart_from(model.table())
    if state.scaling and not was_scaled and state.rows_seen:
        state.refresh(settings, carry_weights=False)
    return replace(model, state=state, errors=list(model.errors), published=None, cached=None, stream=None)


def _learn_with_new_classes(model: LinearModel, settings: Settings, examples: Examples, found: Array) -> None:
    """Learn examples whose labels number the classes `found`. Each new class joins just before its first row."""
    labels, known = found.tolist(), set(model.classes.tolist())
    new = [number for number, label in enumerate(labels) if label not in known]
    if new and model.classes_fixed:
        raise InputError(f"y holds {labels[new[0]]!r}, which is not among classes={model.classes.tolist()}.")
    check_model_size(len(known) + len(new), model.n_columns)
    arrivals: list[tuple[int, int | None]] = [(n_visits(examples), None)]
    if new:
        visited = examples.labels if examples.rows is None else examples.labels[examples.rows]
        arrivals = sorted(zip(np.unique(visited, return_index=True)[1][new].tolist(), new, strict=True)) + arrivals
    start = 0
    for stop, newcomer in arrivals:
        stream = Stream(model, settings)
        numbers = np.array([stream.numbers.get(label, 0) for label in labels], np.int32)
        for X, codes, weights, rows in stretches(visits(examples, start, stop), len(model.classes)):
            stream.learn(model, Examples(X, numbers.take(codes), weights, rows))
        if newcomer is not None:
            _add_class(model, found[newcomer : newcomer + 1])
        start = stop
    stream.inspect(model.state)
    model.stream = stream


def _add_class(model: LinearModel, label: Array) -> None:
    """One classifier serves up to two classes, the first being the negative one. A third gives each its own."""
    old = model.classes
    try:
        place = sum(known < label.tolist()[0] for known in old.tolist())
    except TypeError as error:
        raise InputTypeError(
            f"The label {label.tolist()[0]!r} is of another kind than {old.tolist()}: {error}"
        ) from None
    model.classes = np.concatenate([old[:place], label, old[place:]])

    def widen(table: Any) -> Any:
        if table is None or len(old) < 2:
            return -table if table is not None and len(old) == 1 and place == 0 else table
        return np.insert(np.hstack([-table, table]) if len(old) == 2 else table, place, 0.0, axis=1)

    model.state.tables = Tables(*map(widen, model.state.tables))
