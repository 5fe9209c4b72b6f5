"""From Dask arrays to blocks of checked examples, dealt out on the workers. The client sees only counts and classes."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from dask import delayed

from .._core import backend_for
from .._core.types import LARGEST, Array, Csr, Examples, Floats, Indices
from .._validation.features import _column_names, as_matrix, refuse_not_finite, to_native
from .._validation.labels import as_labels, encode
from .._validation.limits import check_model_size
from .._validation.sparse import canonical
from ..exceptions import InputError, InputTypeError, require

#: The most pieces that one task makes or joins. It fixes the order of sums, so it is part of the result.
FAN = 8


class Source(NamedTuple):
    """Checked blocks as the caller cut them, without the empty ones. The lists of blocks are Dask's delayed values."""

    X: list[Any]
    X_lengths: list[int]
    n_columns: int
    names: Array | None
    labels: list[Any]  # class numbers
    label_lengths: list[int]
    classes: Array
    class_counts: Array


def read(X: Any, y: Any, backend: str) -> Source:
    names = None
    if hasattr(X, "to_dask_array"):
        X, names = X.to_dask_array(), _column_names(X)
    if not isinstance(X, da.Array):
        raise InputTypeError(
            f"X must be a Dask array or DataFrame, not {type(X).__name__}. "
            "Make one with dask.array.from_array(X, chunks=...), or call model.fit(X, y)."
        )
    if X.ndim != 2:
        raise InputError(f"X must have two dimensions, rows and columns, but its shape is {X.shape}.")
    if not isinstance(y, da.Array):
        y = y.to_dask_array() if hasattr(y, "to_dask_array") else _in_blocks(as_labels(y, None), X.numblocks[0])
    if y.shape[1:] not in ((), (1,)) or not y.ndim:
        raise InputError(f"y should be a 1d array with one label for each row, but its shape is {y.shape}.")
    # Unfused, so that a task that X and y share, such as reading a file, runs once.
    X_blocks, y_blocks = dask.persist(
        [delayed(_check_rows)(list(row), i, backend) for i, row in enumerate(X.to_delayed(optimize_graph=False))],
        [delayed(_check_labels)(block, i, backend) for i, block in enumerate(y.to_delayed(optimize_graph=False).flat)],
    )
    shapes, tallies = dask.compute([block.shape for block in X_blocks], [delayed(_tally)(block) for block in y_blocks])
    X_lengths, y_lengths = [n for n, _ in shapes], [int(counts.sum()) for _, counts in tallies]
    if sum(X_lengths) != sum(y_lengths):
        raise InputError(f"X has {sum(X_lengths)} rows, but y has {sum(y_lengths)} labels.")
    if not sum(X_lengths):
        raise InputError("X has no rows.")
    widths = sorted({d for n, d in shapes if n})
    if len(widths) > 1:
        raise InputError(f"X's blocks must have the same columns, but some have {widths[0]} and some {widths[-1]}.")
    found, counts = zip(*itertools.compress(tallies, y_lengths), strict=True)
    classes, numbers = encode(np.concatenate(found), backend_for(backend))
    if len(classes) == 1:
        raise InputError(f"y has only one class ({classes.tolist()[0]!r}), and training needs at least two.")
    check_model_size(len(classes), widths[0])
    parameters = np.split(numbers, np.cumsum([len(each) for each in found])[:-1])
    labels = zip(itertools.compress(y_blocks, y_lengths), parameters, strict=True)
    return Source(
        list(itertools.compress(X_blocks, X_lengths)),
        list(filter(None, X_lengths)),
        widths[0],
        names,
        [delayed(np.take)(table, block[1]) for block, table in labels],
        list(filter(None, y_lengths)),
        classes,
        np.bincount(numbers, np.concatenate(counts)),
    )


def _in_blocks(y: Array, n_blocks: int) -> da.Array:
    return da.from_array(y, chunks=1 + len(y) // n_blocks, name=False)


@contextlib.contextmanager
def _naming(block: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"In {block}: {error}") from None


def _check_rows(parts: list[Any], number: int, backend: str) -> Any:
    """One row of X's blocks, as a dense or CSR matrix of finite values in a type that the loops read."""
    loops = backend_for(backend)
    with _naming(f"X.blocks[{number}]"):
        checked = [to_native(canonical(as_matrix(part)[0], loops)) for part in parts]
        block = _stack([_to_scipy(part) if isinstance(part, Csr) else part for part in checked], axis=1)
        X = to_native(as_matrix(block)[0])
        if X.shape[0] and not loops.within(X, 0.0, LARGEST):
            refuse_not_finite(X, None)
    return block


def _to_scipy(X: Csr) -> Any:
    return require("scipy.sparse", "dask").csr_array((X.values, X.columns, X.starts), X.shape)


def _stack(parts: Sequence[Any], axis: int) -> Any:
    if len(parts) == 1:
        return parts[0]
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts, axis)
    sparse = require("scipy.sparse", "dask")
    return (sparse.vstack, sparse.hstack)[axis]([sparse.csr_array(part) for part in parts], format="csr")


def _check_labels(y: Any, number: int, backend: str) -> tuple[Array, Indices]:
    with _naming(f"y.blocks[{number}]"):
        return encode(as_labels(y.reshape(-1) if np.ndim(y) == 2 else y, None), backend_for(backend))


def _tally(encoded: tuple[Array, Indices]) -> tuple[Array, Array]:
    return encoded[0], np.bincount(encoded[1])


class _Hand(NamedTuple):
    """Rows on their way, and the block that each is for."""

    rows: Any
    targets: Indices


def deal(source: Source, class_weights: Floats | None, backend: str) -> list[Any]:
    """Deal the rows round-robin into as many blocks as X has, so that each is a fair sample, and keep them there."""
    n_blocks = len(source.X)

    def dealt(blocks: list[Any], lengths: list[int]) -> list[Any]:
        starts = itertools.accumulate(lengths, initial=0)
        hands = [delayed(_address)(block, start, n_blocks) for block, start in zip(blocks, starts, strict=False)]
        return _route(hands, 0, n_blocks)

    pairs = zip(dealt(source.X, source.X_lengths), dealt(source.labels, source.label_lengths), strict=True)
    return list(dask.persist(*(delayed(_examples)(X, labels, class_weights, backend) for X, labels in pairs)))


def _address(rows: Any, start: int, n_blocks: int) -> _Hand:
    """Each round starts at a block of its own. Otherwise labels that alternate would fill each block with one class."""
    rounds, places = np.divmod(np.arange(start, start + rows.shape[0], dtype=np.uint64), np.uint64(n_blocks))
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        rounds *= np.uint64(multiplier)
        rounds ^= rounds >> np.uint64(32)
    return _Hand(rows, ((places + (rounds >> np.uint64(32))) % np.uint64(n_blocks)).astype(np.int32))


def _route(hands: list[Any], first: int, stop: int) -> list[Any]:
    """One hand for each block from `first` to `stop`, rows in order. It goes in stages: n blocks take n log n tasks."""
    if stop - first == 1:
        return [reduce_in_order(_join, hands)]
    ways = min(FAN, stop - first)
    routed = []
    for low, high in itertools.pairwise(first + (stop - first) * i // ways for i in range(ways + 1)):
        picked = [delayed(_pick)(hand, low, high) for hand in hands]
        routed += _route(_in_groups(_join, picked), low, high)
    return routed


def _pick(hand: _Hand, low: int, high: int) -> _Hand:
    chosen = np.flatnonzero((low <= hand.targets) & (hand.targets < high))
    return _Hand(hand.rows[chosen], hand.targets[chosen])


def _join(*hands: _Hand) -> _Hand:
    return _Hand(_stack([hand.rows for hand in hands], axis=0), np.concatenate([hand.targets for hand in hands]))


def _examples(X: _Hand, labels: _Hand, class_weights: Floats | None, backend: str) -> Examples:
    rows = to_native(canonical(as_matrix(X.rows)[0], backend_for(backend)))
    return Examples(rows, labels.rows, None if class_weights is None else class_weights[labels.rows])


def _in_groups(merge: Callable[..., Any], items: list[Any]) -> list[Any]:
    return [delayed(merge)(*items[start : start + FAN]) for start in range(0, len(items), FAN)]


def reduce_in_order(merge: Callable[..., Any], items: list[Any]) -> Any:
    """Merge each FAN neighbours, then each FAN of the results, and so on. No scheduler can change that order."""
    while len(items) > 1:
        items = _in_groups(merge, items)
    return items[0]
