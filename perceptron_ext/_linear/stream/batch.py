"""Checking a batch, and learning it so that a refusal changes nothing.

A batch that cannot fail is learned in place, at the cost of its own values. Any other is learned on a copy of the
model, which a failure just drops.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ..._core import backend_for
from ..._core.types import Array, Examples
from ..._training.chunks import chunks, n_visits, visits
from ..._training.faults import NamedFaults
from ..._training.problem import trainable
from ..._training.record import n_classifiers_for
from ..._training.rescaling import stop_centring
from ..._training.state import State
from ..._training.weighting import weigh
from ..._validation.features import as_matrix, check_columns
from ..._validation.labels import as_labels, check_sample_weight
from ..._validation.limits import check_model_size
from ..._validation.settings import Settings
from ...exceptions import InputError
from ..model import LinearModel
from .classes import add_class, check_given_classes, listed
from .learner import Stream
from .safety import check_can_go_on, has_moderate_rates, is_moderate


def learn_batch(
    model: LinearModel | None, settings: Settings, X: Any, y: Any, classes: Any, sample_weight: Any
) -> LinearModel | None:
    """The model after the batch: the same object, or a new one. After an error the old one is as it was."""
    stream = _stream_for(model, settings)
    backend = stream.backend if stream else backend_for(settings.backend)
    if type(X) is list and not X:  # a list of no rows cannot show its width
        X = np.empty((0, model.n_columns if model else 1))
    X, names = as_matrix(X)
    if model is None:
        check_model_size(2, X.shape[1])
    else:
        check_columns(X, names, model.n_columns, model.names, "Perceptron")
    y, weights = as_labels(y, X.shape[0]), check_sample_weight(sample_weight, X.shape[0])
    X = trainable(X, backend, 1)
    if classes is not None:
        classes = check_given_classes(model, settings, as_labels(classes, None, "classes"), backend)
    if model and stream and (classes is None or model.classes_fixed):
        if weights is None and stream.learn_row(model, X, y):
            return model
        with NamedFaults(X, names, weights):
            if stream.learn_in_place(model, X, y, weights):
                return model
    found, labels, weights, rows, _ = weigh(y, weights, settings.class_weight, backend, all_data=False)
    if not len(found):
        return model
    if model is None:
        check_model_size(len(found if classes is None else classes), X.shape[1])
        model = _new_model(found[:0] if classes is None else classes, X.shape[1], names, settings)
    else:
        model = _own_copy(model, settings)
    model.classes_fixed = model.classes_fixed or classes is not None
    with NamedFaults(X, names, weights):
        _learn_with_new_classes(model, settings, Examples(X, labels, weights, rows), found)
    return model


def _stream_for(model: LinearModel | None, settings: Settings) -> Stream | None:
    """What learns small batches in place under these settings, if the model allows that."""
    stream = model.stream if model else None
    if stream and stream.settings is settings:
        return stream
    _refuse_settings(model, settings)
    if not (model and stream and has_moderate_rates(settings) and model.state.suits(settings)):
        return None
    model.stream = stream = Stream(model, settings)  # a new learning rate, say, costs no pass over the weights
    return stream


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


def _new_model(classes: Array, n_columns: int, names: Array | None, settings: Settings) -> LinearModel:
    return LinearModel(
        training=State.start(n_columns, n_classifiers_for(len(classes)), settings),
        n_columns=n_columns,
        classes=classes,
        names=names,
        errors=[0],
        streaming=True,
    )


def _own_copy(model: LinearModel, settings: Settings) -> LinearModel:
    """A model that shares no memory with the old one, and goes on from the weights that the user saw or set."""
    state = model.state.copy()
    state.allocate(settings)
    if model.is_edited():
        state.restart_from(model.coefficients())
        if settings.is_capped:
            state.restart_mean()
    if not state.suits(settings):
        stop_centring(state, settings)
    errors = list(model.errors) if model.streaming else [*model.errors, 0]
    return replace(model, training=state, settled=None, errors=errors, converged=False, streaming=True)


def _learn_with_new_classes(model: LinearModel, settings: Settings, examples: Examples, found: Array) -> None:
    """Learn examples whose labels number the classes `found`. Each new class joins just before its first row."""
    stream, start = Stream(model, settings), 0
    numbers = stream.numbers.of(found)
    for stop, newcomer in [*_arrivals(model, examples, found, numbers), (n_visits(examples), None)]:
        for chunk in chunks(visits(examples, start, stop), len(model.classes), training=True):
            stream.learn(model, chunk._replace(labels=numbers.take(chunk.labels)))
        if newcomer is not None:
            place = add_class(model, found[newcomer : newcomer + 1])
            if settings.is_capped and len(model.classes) > 2:  # the mean knows nothing of the new class
                model.state.restart_mean()
            numbers += numbers >= place
            numbers[newcomer], start = place, stop
            stream.follow_classes(model)
    if has_moderate_rates(settings) and is_moderate(model.state, stream.backend):
        model.stream = stream
    else:
        check_can_go_on(model.state, settings, stream.backend)


def _arrivals(model: LinearModel, examples: Examples, found: Array, numbers: Array) -> list[tuple[int, int]]:
    """For each new class, in order of arrival: the visit of its first row, and its place in `found`."""
    new = np.flatnonzero(numbers < 0)
    if not len(new):
        return []
    if model.classes_fixed:
        raise InputError(f"y holds {found.item(new[0])!r}, which is not among classes={listed(model.classes)}.")
    check_model_size(len(model.classes) + len(new), model.n_columns)
    visited = examples.labels if examples.rows is None else examples.labels[examples.rows]
    return sorted(zip(np.unique(visited, return_index=True)[1][new].tolist(), new.tolist(), strict=True))
