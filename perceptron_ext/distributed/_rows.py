"""One block of rows or labels, on a worker: checked, and in a form that the engine reads."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._core import backend_for
from .._core.types import LARGEST, Array, Csr, Indices, Matrix
from .._validation.features import as_matrix, refuse_not_finite, to_native
from .._validation.labels import as_labels, encode
from .._validation.sparse import canonical
from ..exceptions import InputError, require


def check_rows(parts: list[Any], number: int, backend: str) -> Any:
    """One row of X's blocks, as a NumPy array or a SciPy CSR matrix of finite values."""
    with _naming(f"X.blocks[{number}]"):
        checked = [readable(part, backend) for part in parts]
        block = stack([_to_scipy(part) if isinstance(part, Csr) else part for part in checked], axis=1)
        X = to_native(as_matrix(block)[0])
        if X.shape[0] and not backend_for(backend).within(X, 0.0, LARGEST):
            refuse_not_finite(X, None)
    return block


def readable(rows: Any, backend: str) -> Matrix:
    """The rows as the inner loops read them."""
    return to_native(canonical(as_matrix(rows)[0], backend_for(backend)))


def column_names(part: Any) -> Array | None:
    """The names of the columns, as `fit` would remember them, if the block is a DataFrame."""
    with _naming("X.blocks[0]"):
        return as_matrix(part.iloc[:0])[1] if hasattr(part, "iloc") else None


def check_labels(y: Any, number: int, backend: str) -> tuple[Array, Indices]:
    """The block's own sorted classes, and each label's number among them."""
    with _naming(f"y.blocks[{number}]"):
        return encode(as_labels(np.ravel(y) if np.ndim(y) == 2 else y, None), backend_for(backend))


@contextlib.contextmanager
def _naming(block: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"In {block}: {error}") from None


def _to_scipy(X: Csr) -> Any:
    return require("scipy.sparse", "dask").csr_array((X.values, X.columns, X.starts), X.shape)


def stack(parts: Sequence[Any], axis: int) -> Any:
    if len(parts) == 1:
        return parts[0]
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts, axis)
    sparse = require("scipy.sparse", "dask")
    return (sparse.vstack, sparse.hstack)[axis]([sparse.csr_array(part) for part in parts], format="csr")
