"""The classes of a plot: one numbering for the labels, the model and its predictions."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._core import backend_for
from .._validation.labels import as_labels, encode
from ..exceptions import InputError, InputTypeError


class Labels:
    """A column of labels, as its distinct `values` and an `index` into them for each row."""

    def __init__(self, labels: ArrayLike, n_rows: int | None, name: str = "y") -> None:
        values, self.index = encode(as_labels(labels, n_rows, name), backend_for("auto"), fractions=True)
        self.values = list(values)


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
