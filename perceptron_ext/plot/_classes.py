"""The classes of a plot: one numbering for the labels, the model and its predictions."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..exceptions import InputError, InputTypeError


class Labels:
    """A column of labels, as its distinct `values` and an `index` into them for each row."""

    def __init__(self, labels: ArrayLike, n_rows: int, name: str = "y") -> None:
        # A list stays a list of objects, since NumPy would turn a NaN among strings into the class "nan".
        array = np.asarray(labels, dtype=object if isinstance(labels, list | tuple) else None)
        if array.shape not in ((n_rows,), (n_rows, 1)):
            raise InputError(
                f"{name} must have one label for each of the {n_rows:,} rows, and has shape {array.shape}."
            )
        array = array.ravel()
        if array.dtype == object:  # hashing is far quicker than sorting objects
            seen: dict[Any, int] = {}
            self.index = np.array([seen.setdefault(label, len(seen)) for label in array], dtype=np.intp)
            self.values = list(seen)
        else:
            values, self.index = np.unique(array, return_inverse=True)
            self.values = list(values)
        for i, value in enumerate(self.values):
            if value is None or type(value).__name__ == "NAType" or value != value:
                raise InputError(f"{name} has a missing label in row {np.argmax(self.index == i)} (counting from 0).")


def predictions(model: Any, X: Any, n_rows: int) -> Labels:
    if not hasattr(model, "predict"):
        raise InputTypeError(f"The model must have a predict method, and this {type(model).__name__} has none.")
    return Labels(model.predict(X), n_rows, "The result of predict")


class Classes:
    """The sorted classes. They include all that the model knows, so a class has one colour in every plot of it."""

    def __init__(self, y: Labels, known: Iterable[Any] = (), predicted: Iterable[Any] = (), *, limit: int) -> None:
        known = list(known)
        values = {*y.values, *known, *predicted}
        if len(values) > limit:
            raise InputError(
                f"There are {len(values):,} distinct labels, and this plot shows up to {limit:,} classes. "
                "Is y, or what the model predicts, a quantity rather than a class?"
            )
        if known and set(known).isdisjoint(y.values):
            raise InputError(f"y has the labels {_some(y.values)}, but the model knows {_some(known)}.")
        try:
            self.values = sorted(values)
        except TypeError:
            raise InputTypeError(f"The labels are of different kinds: {_some(values)}.") from None
        self.names = [str(value) for value in self.values]
        self._numbers = {value: i for i, value in enumerate(self.values)}

    def numbers(self, values: Iterable[Any]) -> NDArray[np.intp]:
        return np.array([self._numbers[value] for value in values], dtype=np.intp)

    def of(self, labels: Labels) -> NDArray[np.intp]:
        """The class number of each row."""
        return self.numbers(labels.values)[labels.index]


def _some(values: Iterable[Any]) -> str:
    shown = sorted(repr(value.item() if isinstance(value, np.generic) else value) for value in values)
    return ", ".join(shown if len(shown) <= 6 else [*shown[:3], "…", *shown[-2:]])
