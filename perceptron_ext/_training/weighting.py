"""The weight of each row in training: its sample weight times its class's weight. A row of weight zero is left out."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._core.types import Array, Floats, Indices
from .._validation.labels import class_weights, encode, times, weighted_rows

if TYPE_CHECKING:
    from .._core.interface import Backend


class WeightedLabels(NamedTuple):
    """The rows that have weight, and their classes."""

    classes: Array
    labels: Indices  # each row's number among those classes; 0 for a row with no weight
    sample_weight: Floats | None  # with the class weights in it
    rows: Indices | None  # None if all rows have weight
    class_weights: Floats | None


def weights_by_class(class_weight: Any, classes: Array, counts: Array | None = None) -> Floats | None:
    """The weight of each class, from the parameter `class_weight`.

    `counts` holds each class's number of rows. A stream knows none, nor whether more classes will come, so only with
    `counts` is a key that names no class taken for a misspelling.
    """
    if class_weight is None:
        return None
    if isinstance(class_weight, str):  # "balanced" goes by numbers of rows, not by their weights, as in scikit-learn
        assert counts is not None
        return counts.sum() / (len(classes) * counts.astype(np.float64))
    return class_weights(class_weight, classes, complete=counts is not None)


def weigh(y: Array, weights: Floats | None, class_weight: Any, backend: "Backend", all_data: bool) -> WeightedLabels:
    """Encode the labels, and apply the class weights. `all_data` is false for a batch of a stream."""
    rows = weighted_rows(weights)
    classes, labels = encode(y, backend, rows)
    if class_weight is None or not len(classes):
        return WeightedLabels(classes, labels, weights, rows, None)
    counts = np.bincount(labels if rows is None else labels[rows]) if all_data else None
    by_class = weights_by_class(class_weight, classes, counts)
    assert by_class is not None
    weights = times(weights, by_class.take(labels))
    rows = weighted_rows(weights)
    if not by_class.all():
        classes, labels = encode(y, backend, rows) if rows is None or len(rows) else (classes[:0], labels)
        by_class = by_class[by_class != 0]
    return WeightedLabels(classes, labels, weights, rows, by_class)
