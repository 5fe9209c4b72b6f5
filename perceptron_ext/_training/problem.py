"""What a caller passes to `fit`, checked and ready for the inner loops."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._core.types import Array, Csr, Examples, Floats, Matrix
from .._validation.features import Columns, as_matrix, is_mapped, is_native, to_native
from .._validation.labels import as_labels, check_sample_weight
from .._validation.limits import check_model_size
from .._validation.settings import Settings, draw_seed
from .._validation.sparse import canonical
from ..exceptions import InputError
from .absent import AbsentClasses, absent_classes
from .chunks import shuffled
from .epochs import Outcome
from .faults import NamedFaults
from .record import Record, n_classifiers_for
from .weighting import weigh

if TYPE_CHECKING:
    from .._core.interface import Backend


class Problem(NamedTuple):
    """The rows to learn from, and what is known of their classes and columns."""

    examples: Examples  # without the rows of weight zero, or those held out
    validation: Examples | None
    classes: Array  # those that the examples' labels number
    names: Array | None  # of the columns
    seed: int | None  # of the shuffle, if there is one
    class_weights: Floats | None  # the examples' weights include them
    absent: AbsentClasses | None = None

    @property
    def n_classifiers(self) -> int:
        return n_classifiers_for(len(self.classes))

    @property
    def all_classes(self) -> Array:
        """The classes of the model: also those that have no weight."""
        return self.absent.classes if self.absent else self.classes

    def named_faults(self) -> NamedFaults:
        return NamedFaults(self.examples.X, self.names, self.examples.sample_weight)

    def conclude(self, outcome: Outcome) -> tuple[Floats, Record]:
        """The weights of the model, for all its classes, and the record of the fit."""
        record = Record(
            n_columns=self.examples.X.shape[1],
            classes=self.all_classes,
            names=self.names,
            errors=outcome.errors,
            n_updates=outcome.n_updates,
            converged=outcome.converged or len(self.classes) == 1,
        )
        return self.absent.widen(outcome.weights, outcome.temperature) if self.absent else outcome.weights, record


def prepare(X: Any, y: Any, sample_weight: Any, settings: Settings, backend: "Backend", signs: bool = False) -> Problem:
    """Check and encode the input. With `signs`, the classes are -1 and +1 whatever y holds."""
    X, names = as_matrix(X, lazy=True)
    if X.shape[0] == 0:
        raise InputError(f"X has no rows: 0 sample(s) (shape={X.shape}) while a minimum of 1 is required.")
    y = as_labels(y, X.shape[0])
    weights = check_sample_weight(sample_weight, len(y))
    classes, labels, weights, rows, by_class = weigh(y, weights, settings.class_weight, backend, all_data=True)
    if signs:
        classes, labels = _as_signs(classes, labels)
    if len(classes) == 0:
        raise InputError("Every row has the weight zero, so there is nothing to learn from.")
    absent = None if rows is None else absent_classes(y, classes, backend)
    check_classes(absent.classes if absent else classes, X.shape[1])
    examples, validation = Examples(trainable(X, backend, settings.n_jobs), labels, weights, rows), None
    seed = draw_seed(settings.random_state) if settings.shuffle or settings.early_stopping else 0
    if settings.early_stopping:
        examples, validation = hold_out(examples, settings.validation_fraction, backend, seed)
    return Problem(examples, validation, classes, names, seed if settings.shuffle else None, by_class, absent)


def check_classes(classes: Array, n_columns: int) -> None:
    """Refuse too few classes, or too many for this number of columns."""
    if len(classes) == 1:
        raise InputError(f"y has only one class ({classes.tolist()[0]!r}), and training needs at least two.")
    check_model_size(len(classes), n_columns)


def trainable(X: Matrix | Columns, backend: "Backend", n_jobs: int | None) -> Matrix:
    """X as the inner loops read it. But a memory map stays as it is, and is converted chunk by chunk."""
    if isinstance(X, Csr):
        return canonical(X, backend)
    return X if isinstance(X, np.ndarray) and (is_native(X) or is_mapped(X)) else to_native(X, n_jobs)


def _as_signs(classes: Array, labels: Array) -> tuple[Array, Array]:
    found = classes.tolist()
    if classes.dtype == bool or not set(found) <= {-1, 1}:
        raise InputError(
            f"The textbook perceptrons take the labels -1 and +1, but y holds {found[:5]}. "
            "Convert them with np.where(y == positive_label, 1, -1), or use Perceptron."
        )
    return np.array([-1, 1], np.int64), labels + 1 if found == [1] else labels


def hold_out(examples: Examples, fraction: float, backend: "Backend", seed: int) -> tuple[Examples, Examples]:
    """Set aside this fraction of each class, at random; always at least one row, and never all of a class."""
    order = shuffled(examples, backend, seed, 2**63).rows  # an epoch that training never reaches
    assert order is not None
    labels = examples.labels[order].astype(np.uint16)
    counts = np.bincount(labels)
    shares = np.minimum(np.floor(counts * fraction + 0.5).astype(np.int64), counts - 1)
    if not shares.any():
        if counts.max() < 2:
            raise InputError("early_stopping needs a class with at least two rows, to hold one out.")
        shares[counts.argmax()] = 1
    # Sorted by class, each class's rows keep their random order, and the first of them are held out.
    in_share = np.tile([True, False], len(counts)).repeat(np.column_stack([shares, counts - shares]).ravel())
    order = order[np.argsort(labels, kind="stable")]
    training, validation = np.sort(order[~in_share]), np.sort(order[in_share])
    return examples._replace(rows=training), examples._replace(rows=validation)
