"""From Dask collections to checked blocks on the workers. The client sees only counts and classes."""

import itertools
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from dask import delayed

from .._core import backend_for
from .._core.types import Array, Indices
from .._linear.mixing import Outline
from .._validation.labels import as_labels, encode
from ..exceptions import InputError, InputTypeError
from ._pairing import paired_blocks
from ._rows import check_labels, check_rows, column_names


class Blocks(NamedTuple):
    """Checked blocks as the caller cut them, without the empty ones. Each block is a delayed value."""

    X: list[Any]
    X_lengths: list[int]
    labels: list[Any]  # class numbers
    label_lengths: list[int]


def read(X: Any, y: Any, backend: str) -> tuple[Outline, Blocks]:
    X_parts, y_parts = _as_delayed_blocks(X, y)
    X_blocks, y_blocks, names = dask.persist(
        [delayed(check_rows)(row, number, backend) for number, row in enumerate(X_parts)],
        [delayed(check_labels)(block, number, backend) for number, block in enumerate(y_parts)],
        delayed(column_names)(X_parts[0][0]),
    )
    shapes, tallies, names = dask.compute(
        [block.shape for block in X_blocks], list(map(delayed(_tally), y_blocks)), names
    )
    X_lengths, y_lengths = [n for n, _ in shapes], [int(counts.sum()) for _, counts in tallies]
    n_columns = _check_shapes(shapes, sum(y_lengths))
    found, counts = zip(*itertools.compress(tallies, y_lengths), strict=True)
    classes, numbers = encode(np.concatenate(found), backend_for(backend))
    renumberings = np.split(numbers, np.cumsum([len(each) for each in found])[:-1])
    labelled = zip(renumberings, itertools.compress(y_blocks, y_lengths), strict=True)
    blocks = Blocks(
        list(itertools.compress(X_blocks, X_lengths)),
        list(filter(None, X_lengths)),
        [delayed(np.take)(renumbering, block[1]) for renumbering, block in labelled],
        list(filter(None, y_lengths)),
    )
    return Outline(len(blocks.X), n_columns, names, classes, np.bincount(numbers, np.concatenate(counts))), blocks


def _as_delayed_blocks(X: Any, y: Any) -> tuple[list[list[Any]], list[Any]]:
    if not dask.is_dask_collection(X) or not hasattr(X, "ndim"):
        raise InputTypeError(
            f"X must be a Dask array or DataFrame, not {type(X).__name__}. "
            "Make one with dask.array.from_array(X, chunks=...), or call model.fit(X, y)."
        )
    if X.ndim != 2:
        raise InputError(f"X must have two dimensions, rows and columns, but it has {X.ndim}.")
    if not dask.is_dask_collection(y):
        y = as_labels(y, None)
        y = da.from_array(y, chunks=1 + len(y) // X.npartitions, name=False)
    if not y.ndim or y.shape[1:] not in ((), (1,)):
        raise InputError(f"y should be a 1d array with one label for each row, but its shape is {y.shape}.")
    return paired_blocks(X, y)


def _check_shapes(shapes: list[tuple[int, int]], n_labels: int) -> int:
    """The number of columns, which X's blocks must agree on."""
    n_rows, widths = sum(n for n, _ in shapes), sorted({d for n, d in shapes if n})
    if n_rows != n_labels:
        raise InputError(f"X has {n_rows} rows, but y has {n_labels} labels.")
    if not n_rows:
        raise InputError("X has no rows.")
    if len(widths) > 1:
        raise InputError(f"X's blocks must have the same columns, but some have {widths[0]} and some {widths[-1]}.")
    return widths[0]


def _tally(encoded: tuple[Array, Indices]) -> tuple[Array, Array]:
    return encoded[0], np.bincount(encoded[1])
