"""The classes of a stream: their numbers, those that the caller names, and new ones that join."""

import bisect
import contextlib
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._core.types import Array, Floats, Parameters
from ..._validation.labels import class_weights, encode
from ..._validation.settings import Settings
from ...exceptions import InputError, InputTypeError
from ..model import LinearModel

if TYPE_CHECKING:
    from ..._core.interface import Backend


class ClassNumbers(dict[Any, int]):
    """Each label's place among the sorted classes. It is found on first use, so a new class costs little."""

    def __init__(self, classes: Array) -> None:
        self.classes = classes

    def __missing__(self, label: Any) -> int:
        try:
            place = _place_for(label, self.classes) - 1
        except InputTypeError:
            raise KeyError(label) from None
        if place < 0 or self.classes.item(place) != label:
            raise KeyError(label)
        self[label] = place
        return place

    def of(self, labels: Array) -> Array:
        """The number of each of these labels, or -1 for one that is no class."""
        numbers = np.full(len(labels), -1, np.int32)
        for index, label in enumerate(labels.tolist()):
            with contextlib.suppress(KeyError):
                numbers[index] = self[label]
        return numbers


def _place_for(label: Any, classes: Array) -> int:
    """The number of classes that sort before the label, or are equal to it."""
    try:
        return bisect.bisect(range(len(classes)), label, key=classes.item)
    except (TypeError, ValueError, ArithmeticError) as error:
        raise InputTypeError(f"The label {label!r} is of another kind than {listed(classes)}: {error}") from None


def listed(classes: Array) -> str:
    return str(classes.tolist()) if len(classes) <= 30 else f"{str(classes[:30].tolist())[:-1]}, …]"


def check_given_classes(model: LinearModel | None, settings: Settings, given: Array, backend: "Backend") -> Array:
    """The argument `classes`, sorted. It must agree with the model."""
    if model is not None and given.tolist() == model.classes.tolist():
        classes = model.classes
    else:
        classes = encode(given, backend)[0]
        if model is not None and classes.tolist() != model.classes.tolist():
            raise InputError(f"classes={listed(classes)} is not the same as the model's {listed(model.classes)}.")
    if len(classes) < 2:
        raise InputError(f"classes must name at least two, not {listed(classes)}.")
    if settings.class_weight is not None and (model is None or not model.classes_fixed):
        class_weights(settings.class_weight, classes, complete=True)  # refuses a misspelt key
    return classes


def add_class(model: LinearModel, label: Array) -> int:
    """Give the class, which comes as an array of one label, its place in the sorted order, and return that."""
    old, state = model.classes, model.state
    place = _place_for(label.item(), old)
    # NumPy joins int64 and uint64 as floats, which would round large labels.
    rounds = old.dtype.kind != "f" and label.dtype.kind != "f" and np.result_type(old, label).kind == "f"
    model.classes = np.concatenate([old[:place], label, old[place:]], dtype=object if rounds else None)
    state.parameters = Parameters._make(
        None if array is None else _with_classifier(array, len(old), place) for array in state.parameters
    )
    if state.balance is not None and len(old) > 1:
        state.balance = np.insert(state.balance, place, 0.0, axis=1)
    elif state.balance is not None and len(old) == 1 and place == 0:
        state.balance = state.balance[:, ::-1].copy()  # it has had a place for the second class all along
    return place


def _with_classifier(weights: Floats, n_classes: int, place: int) -> Floats:
    """One classifier serves up to two classes, the first being the negative one. A third gives each its own."""
    if n_classes < 2:
        return -weights if n_classes == 1 and place == 0 else weights
    if n_classes == 2:
        weights = np.hstack([-weights, weights])
    return np.concatenate([weights[:, :place], np.zeros((len(weights), 1)), weights[:, place:]], axis=1)
