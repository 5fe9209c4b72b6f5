"""What a caller passes to `fit`, checked and ready for the loops."""

from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np

from .._core.types import Array, Csr, Examples, Floats, Matrix
from .._validation.features import as_matrix, is_mapped, is_native, refuse_not_finite, to_native
from .._validation.labels import (
    as_labels,
    balanced_weights,
    check_sample_weight,
    class_weights,
    encode,
    times,
    weighted_rows,
)
from .._validation.limits import check_model_size
from .._validation.settings import Settings, draw_seed
from .._validation.sparse import canonical
from ..exceptions import InputError
from .chunks import shuffled

if TYPE_CHECKING:
    from .._core.interface import Backend


class Problem(NamedTuple):
    examples: Examples  # without the rows of weight zero, or those held out
    validation: Examples | None
    classes: Array
    names: Array | None
    seed: int | None  # of the shuffle, if there is one
    class_weights: Floats | None  # the examples' weights include them

    @property
    def n_classifiers(self) -> int:
        return 1 if len(self.classes) == 2 else len(self.classes)

    def refuse_not_finite(self) -> NoReturn:
        """Turn the loops' FloatingPointError into an error that names the cause."""
        refuse_not_finite(self.examples.X, self.names, weighted_rows(self.examples.sample_weight))


def prepare(X: Any, y: Any, sample_weight: Any, settings: Settings, loops: "Backend", signs: bool = False) -> Problem:
    """Check and encode the input. With `signs`, the classes are -1 and +1 whatever y holds."""
    X, names = as_matrix(X)
    if X.shape[0] == 0:
        raise InputError(f"X has no rows: 0 sample(s) (shape={X.shape}) while a minimum of 1 is required.")
    y = as_labels(y, X.shape[0])
    weights = check_sample_weight(sample_weight, len(y))
    rows = weighted_rows(weights)
    classes, labels = encode(y, loops, rows)
    if signs:
        classes, labels = _as_signs(classes, labels)
    by_class = None
    if settings.class_weight is not None and len(classes):
        if settings.class_weight == "balanced":  # by numbers of rows, not by their weights, as in scikit-learn
            by_class = balanced_weights(len(classes), labels if rows is None else labels[rows], None)
        else:
            by_class = class_weights(settings.class_weight, classes, complete=True)
        weights = times(weights, by_class.take(labels))
        rows = weighted_rows(weights)
        if not by_class.all():
            by_class = by_class[by_class != 0]
            classes, labels = encode(y, loops, rows)
    if len(classes) == 0:
        raise InputError("Every row has the weight zero, so there is nothing to learn from.")
    if len(classes) == 1:
        among = "" if rows is None else " among the rows whose weight is not zero"
        raise InputError(f"y has only one class ({classes.tolist()[0]!r}){among}, and training needs at least two.")
    check_model_size(len(classes), X.shape[1])
    examples = Examples(trainable(X, loops, settings.n_jobs), labels, weights, rows)
    seed = draw_seed(settings.random_state) if settings.shuffle or settings.early_stopping else 0
    validation = None
    if settings.early_stopping:
        examples, validation = _hold_out(examples, settings.validation_fraction, loops, seed)
    return Problem(examples, validation, classes, names, seed if settings.shuffle else None, by_class)


def trainable(X: Matrix, loops: "Backend", n_jobs: int | None) -> Matrix:
    """X as the loops read it; but a memory map stays as it is, and is converted chunk by chunk."""
    if isinstance(X, Csr):
        return canonical(X, loops)
    return X if is_native(X) or is_mapped(X) else to_native(X, n_jobs)


def _as_signs(classes: Array, labels: Array) -> tuple[Array, Array]:
    found = classes.tolist()
    if classes.dtype == bool or not set(found) <= {-1, 1}:
        raise InputError(
            f"The textbook perceptrons take the labels -1 and +1, but y holds {found[:5]}. "
            "Convert them with np.where(y == positive_label, 1, -1), or use Perceptron."
        )
    return np.array([-1, 1]), labels + 1 if found == [1] else labels


def _hold_out(examples: Examples, fraction: float, loops: "Backend", seed: int) -> tuple[Examples, Examples]:
    """Set aside this fraction of each class, at random; always at least one row, and never all of a class."""
    order = shuffled(examples, loops, seed, 2**63).rows  # an epoch that training never reaches
    assert order is not None
    labels = examples.labels[order].astype(np.uint16)
    counts = np.bincount(labels)
    shares = np.minimum(np.floor(counts * fraction + 0.5).astype(np.int64), counts - 1)
    if not shares.any():
        if counts.max() < 2:
            raise InputError("early_stopping needs a class with at least two rows, to hold one out.")
        shares[counts.argmax()] = 1
    order = order[np.argsort(labels, kind="stable")]
    roles = np.zeros(len(examples.labels), np.uint8)
    roles[order] = np.tile(np.array([2, 1], np.uint8), len(counts)).repeat(
        np.column_stack([shares, counts - shares]).ravel()
    )
    training, validation = (np.flatnonzero(roles == role).astype(np.int32) for role in (1, 2))
    return examples._replace(rows=training), examples._replace(rows=validation)
