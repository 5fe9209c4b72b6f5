"""Labels as class numbers, and the weight of each row."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.types import Array, Floats, Indices
from ..exceptions import DataConversionWarning, InputError, InputTypeError, warn
from .frames import label_values, may_be_rounded
from .limits import MAX_CLASSES, check_model_size

if TYPE_CHECKING:
    from .._core.interface import Backend

_PLAIN = (int, str, float, bool)
_ONE = np.ones((), np.int32)  # NumPy takes longer to convert a Python number than to apply it to a few labels


def as_labels(y: Any, n_rows: int | None, name: str = "y") -> Array:
    """One label for each row, as a 1-D array."""
    if type(y) is not np.ndarray:
        y = _to_array(y, name)
    if y.ndim == 2 and y.shape[1] == 1:
        warn(DataConversionWarning, "A column-vector y was passed when a 1d array was expected. Pass y.ravel().")
        y = y[:, 0]
    if y.ndim != 1:
        raise InputError(f"{name} should be a 1d array with one label for each row, but its shape is {y.shape}.")
    if n_rows is not None and len(y) != n_rows:
        raise InputError(f"X has {n_rows} rows, but y has {len(y)} labels.")
    return y


def _to_array(y: Any, name: str) -> Array:
    if y is None:
        raise InputError("Training requires y to be passed, but the target y is None.")
    if isinstance(y, (list, tuple)):
        return np.array(y) if len(y) == 1 and type(y[0]) in _PLAIN else _from_sequence(y, name)
    if isinstance(y, set | frozenset):
        return _from_sequence(list(y), name)
    if type(y).__name__ == "MaskedArray" and np.ma.is_masked(y):
        return np.where(y.mask, np.array(None), y.data)
    column = label_values(y)
    return _as_array(y, name) if column is None else column


def _as_array(y: Any, name: str) -> Array:
    try:
        return np.asarray(y)
    except ValueError:
        raise InputError(f"{name} should be a 1d array with one label for each row.") from None


def _from_sequence(y: Sequence[Any], name: str) -> Array:
    """NumPy's array of the labels, or an array of objects where NumPy would change one.

    NumPy turns 1 or NaN beside "a" into text, and rounds integers beside a float or where no integer type fits them.
    """
    if y and type(y[0]) is str and (width := _text_width(y)):
        return np.array(y, f"U{width}")  # three times as fast as when NumPy finds the width
    array = _as_array(y, name)
    kind = array.dtype.kind
    if kind not in "USf" or not array.size:
        return array
    given = y if array.ndim == 1 else np.array(y, object).ravel().tolist()
    if kind == "f":
        changed = may_be_rounded(array) and any(isinstance(label, int | np.integer) for label in given)
    else:
        changed = not all(issubclass(found, str if kind == "U" else bytes) for found in set(map(type, given)))
    if not changed:
        return array
    exact = (label.item() if isinstance(label, np.number) else label for label in given)
    return np.fromiter(exact, object, len(given)).reshape(array.shape)


def _text_width(y: Sequence[Any]) -> int | None:
    """The length of the longest label, if all are text."""
    try:
        distinct = set(y)
    except TypeError:
        return None
    return max(map(len, distinct)) if all(type(label) is str for label in distinct) else None


def encode(y: Array, loops: "Backend", rows: Indices | None = None, fractions: bool = False) -> tuple[Array, Indices]:
    """The sorted classes, and each row's class number. Given `rows`, the others' labels are ignored and get 0.

    A missing label is refused, and so is one such as 0.5 unless `fractions` allows it.
    """
    if rows is not None:
        codes = np.zeros(len(y), np.int32)
        classes, codes[rows] = _encode(y[rows], loops, rows, fractions)
        return classes, codes
    return _encode(y, loops, range(len(y)), fractions)


def _encode(y: Array, loops: "Backend", row_numbers: Indices | range, fractions: bool) -> tuple[Array, Indices]:
    if y.dtype.kind in "cV":
        raise InputTypeError(f"Unknown label type: y holds {y.dtype}. Complex data not supported.")
    codes = np.empty(len(y), np.int32)
    distinct = _number(y, loops, codes)
    values = distinct.tolist()
    if y.dtype.kind not in "iubUS":
        for number, value in enumerate(values):
            if fault := _fault(value, fractions):
                raise InputError(fault.format(value=value, row=row_numbers[int(np.argmax(codes == number))]))
    if len(values) == 2 and y.dtype.kind != "O" and values[0] != values[1]:  # the usual case needs no sorting
        if values[0] < values[1]:
            return distinct, codes
        return distinct[::-1].copy(), np.bitwise_xor(codes, _ONE, codes)
    check_model_size(len(values), 1)
    try:
        order = sorted(range(len(values)), key=values.__getitem__)
    except TypeError as error:
        raise InputTypeError(f"y mixes labels that cannot be sorted together ({error}). Use one kind.") from None
    # Labels with different bytes may still be equal, as 0.0 and -0.0 are.
    kept: list[int] = []
    ranks = [0] * len(values)
    for number in order:
        if not kept or values[number] != values[kept[-1]]:
            kept.append(number)
        ranks[number] = len(kept) - 1
    if ranks != list(range(len(ranks))):
        _renumber(codes, np.array(ranks, np.int32))
    return distinct.take(kept), codes


def _renumber(codes: Indices, numbers: Indices) -> None:
    for start in range(0, len(codes), 2**14):  # in pieces, since `take` widens its indices
        codes[start : start + 2**14] = numbers.take(codes[start : start + 2**14])


def _number(y: Array, loops: "Backend", codes: Indices) -> Array:
    """The distinct labels in order of appearance. Writes each row's place among them to `codes`."""
    if y.dtype.kind not in "OT":
        for most in (255, MAX_CLASSES + 1):  # a few classes need only a small hash table
            firsts = np.empty(min(len(y), most), np.int32)
            if (count := loops.factorize(np.ascontiguousarray(y), codes, firsts)) >= 0:
                return y.take(firsts[:count])
    elif y.dtype.kind == "O" and len(y) > 4096:
        # Rows usually share a few objects. Those are told apart by their addresses, and only they are compared.
        firsts = np.empty(4096, np.int32)
        if (count := loops.factorize(np.frombuffer(y.tobytes(), np.intp), codes, firsts)) >= 0:
            shared = np.empty(count, np.int32)
            distinct = _number_by_value(y.take(firsts[:count]), shared)
            if len(distinct) < count:
                _renumber(codes, shared)
            return distinct
    return _number_by_value(y, codes)


def _number_by_value(y: Array, codes: Indices) -> Array:
    labels = y.tolist()
    try:
        numbers = dict.fromkeys(labels, 0)
    except TypeError as error:
        raise InputTypeError(f"Unknown label type: y must hold numbers or text ({error}).") from None
    numbers = {label: number for number, label in enumerate(numbers)}
    for start in range(0, len(labels), 2**18):  # in pieces, so that Ctrl-C is noticed
        codes[start : start + 2**18] = np.fromiter(map(numbers.__getitem__, labels[start : start + 2**18]), np.int32)
    return np.fromiter(numbers, object, len(numbers)).astype(y.dtype)


def _fault(label: Any, fractions: bool) -> str | None:
    if label is None or type(label).__name__ == "NAType" or label != label:  # pandas' NA cannot be compared
        return "y has a missing label ({value}; NaN and None are no classes) at row {row}. Drop or label that row."
    if not fractions and isinstance(label, float | np.floating) and not float(label).is_integer():
        return (
            "Unknown label type: continuous. y holds {value} at row {row}, and a perceptron predicts classes. "
            "Use whole numbers or text as labels."
        )
    return None


def check_sample_weight(sample_weight: Any, n_rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    try:
        if type(sample_weight).__name__ == "MaskedArray":
            sample_weight = sample_weight.astype(np.float64).filled(np.nan)
        weights = np.asarray(sample_weight, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputTypeError(f"sample_weight must hold numbers ({error}).") from None
    weights = np.full(n_rows, weights) if weights.ndim == 0 else np.require(weights, requirements=["C", "A"])
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight must have one number for each of {n_rows} rows, not shape {weights.shape}.")
    if n_rows and not 0 <= weights.min() <= weights.max() < np.inf:
        row = int(np.argmin(np.isfinite(weights) & (weights >= 0)))
        raise InputError(f"sample_weight must be finite and not negative, but is {weights[row]} at row {row}.")
    return weights


def weighted_rows(weights: Floats | None) -> Indices | None:
    """The rows whose weight is not zero, or None if that is all of them."""
    return None if weights is None or weights.all() else np.flatnonzero(weights).astype(np.int32)


def class_weights(class_weight: Any, classes: Array, complete: bool) -> Floats:
    """Each class's weight from a dict. If the classes are `complete`, a key that looks misspelt is refused."""
    labels = classes.tolist()
    unknown = list(class_weight.keys() - labels)
    if complete and unknown and any(label not in class_weight for label in labels):
        raise InputError(f"class_weight names {min(map(repr, unknown))}, which is not among the classes {labels[:10]}.")
    try:
        weights = np.array([class_weight.get(label, 1.0) for label in labels], np.float64)
    except (TypeError, ValueError):
        weights = np.array([np.nan])
    if weights.ndim != 1 or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"class_weight must hold finite numbers that are not negative, not {class_weight!r}.")
    return weights


@np.errstate(all="ignore")
def times(weights: Floats | None, factors: Floats) -> Floats:
    return factors if weights is None else factors * weights
