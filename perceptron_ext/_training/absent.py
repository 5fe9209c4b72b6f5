"""Classes that y names, but only on rows of weight zero. Bagging draws its samples in that way.

Training never sees such a class. It joins the model afterwards, so that `classes_` holds every label, with weights that
can never win: the mean of the other classes' weights, and a lower bias.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._core.arithmetic import running_total
from .._core.types import Array, Floats
from .._validation.labels import encode
from ..exceptions import InputError

if TYPE_CHECKING:
    from .._core.interface import Backend

#: How far an absent class's score lies below the mean, in temperatures. Its probability is then under 1e-17.
GAP = 40.0


class AbsentClasses(NamedTuple):
    """All the labels of y, and the places among them of those that training sees."""

    classes: Array
    present: Array

    def narrow(self, weights: Floats) -> Floats:
        """Weights for all the classes, as weights for those that training sees."""
        if len(self.present) > 2:
            return np.ascontiguousarray(weights[:, self.present])
        if len(self.present) == 1:
            return np.zeros((len(weights), 1))
        return weights[:, self.present[1:]] - weights[:, self.present[:1]]

    def widen(self, weights: Floats, temperature: float | None) -> Floats:
        """The trained weights, with the bias last, as weights for all the classes. They predict the same."""
        if len(self.present) < 3:  # two classes each take half of their one classifier, and a lone class needs none
            weights = np.hstack([-weights, weights]) / 2 if len(self.present) == 2 else np.zeros(weights.shape)
        wide = np.empty((len(weights), len(self.classes)))
        wide[:] = running_total(weights.T / len(self.present))[:, None]
        wide[-1] -= GAP * (temperature or float(np.abs(weights).max()) or 1.0)
        wide[:, self.present] = weights
        return wide if len(self.classes) > 2 else wide[:, 1:] - wide[:, :1]


def absent_classes(y: Array, trained: Array, backend: "Backend") -> AbsentClasses | None:
    """None if `trained` holds every label of y, or if the weightless rows hold something that is no label, like NaN."""
    try:
        classes = encode(y, backend)[0]
    except InputError:
        return None
    if len(classes) == len(trained):
        return None
    numbers = {label: number for number, label in enumerate(classes.tolist())}
    return AbsentClasses(classes, np.array([numbers[label] for label in trained.tolist()], np.intp))
