"""pandas, Polars and Arrow tables as NumPy columns, all by the same rules.

Numbers and booleans are numeric however they are stored, and a missing one is NaN. Dates stay dates, and all else is
Python objects. No library is imported here: whoever holds one of its tables has imported it already.
"""

import numbers
import sys
from typing import Any

import numpy as np

from .._core.types import Array
from ..exceptions import InputTypeError

_FRAMES = {"pandas": ("DataFrame",), "polars": ("DataFrame", "LazyFrame"), "pyarrow": ("Table", "RecordBatch")}
_COLUMNS = {"pandas": ("Series", "Index", "Categorical"), "polars": ("Series",), "pyarrow": ("Array", "ChunkedArray")}


def _library(value: Any, classes: dict[str, tuple[str, ...]]) -> str | None:
    for library, names in classes.items():
        module = sys.modules.get(library)
        for name in names:
            if isinstance(value, getattr(module, name, ())):
                return library
    return None


def frame_library(X: Any) -> str | None:
    """The name of the library whose table X is, or None."""
    library = _library(X, _FRAMES)
    if library == "polars" and hasattr(type(X), "collect"):
        raise InputTypeError("X is a LazyFrame, which holds no rows yet. Pass X.collect().")
    return library


def _headings(X: Any) -> list[Any] | None:
    headings = getattr(X, "column_names" if hasattr(type(X), "column_names") else "columns", None)
    return None if headings is None else headings.tolist() if hasattr(headings, "tolist") else list(headings)


def column_names(X: Any) -> Array | None:
    """The names of any table's columns, as an array of objects. A name that is not text or an integer becomes text."""
    names = _headings(X)
    if names is None:
        return None
    if not set(map(type, names)) <= {str, int}:
        names = [int(name) if type(name) is int or isinstance(name, np.integer) else str(name) for name in names]
    return np.fromiter(names, object, len(names))


def are_numbered(names: Array) -> bool:
    """Whether the names are all integers, as pandas gives to a table without headings."""
    return not any(isinstance(name, str) for name in names)


def frame_columns(X: Any) -> list[tuple[Any, Array]] | None:
    """The heading and the values of each column, or None if X is not a table of these libraries."""
    library = frame_library(X)
    return None if library is None else list(zip(_headings(X) or [], column_arrays(X, library), strict=True))


def column_arrays(X: Any, library: str) -> list[Array]:
    """Each column's values, with no copy where the library holds them as NumPy would."""
    if library == "pandas":
        columns = _pandas_columns(X)
    else:
        columns = [_READERS[library](column) for column in (X.get_columns() if library == "polars" else X.columns)]
    return [_numeric_if_possible(column) if column.dtype.kind == "O" else column for column in columns]


def numbers_at_once(X: Any, library: str, most: int) -> Array | None:
    """A table of plain numbers by its library's own conversion, if that needs no copy or copies at most `most` values.

    Other tables must be read by column, since the libraries turn dates and missing categories into large integers.
    """
    if library == "pandas":
        blocks = _blocks(X)
        if blocks and all(type(block.values) is np.ndarray and block.values.dtype.kind in "fiub" for block in blocks):
            if len(blocks) == 1:
                return X.to_numpy()
            return X.to_numpy(np.float64) if X.size <= most else None
    elif library == "polars" and 0 < X.height * X.width <= most:
        polars = sys.modules["polars"]
        if set(map(type, X.dtypes)) <= {polars.Float64, polars.Float32, polars.Int64, polars.Int32}:
            return X.to_numpy()
    return None


def _blocks(frame: Any) -> tuple[Any, ...]:
    """The 2-D arrays in which pandas holds a table. They are not public, so every use has a slower way without them."""
    return getattr(getattr(frame, "_mgr", None), "blocks", ())


def _pandas_columns(frame: Any) -> list[Array]:
    """Taking a column out as a Series costs more than scoring a thousand rows, so plain ones come from the blocks."""
    plain: dict[int, Array] = {}
    for block in _blocks(frame):
        if type(block.values) is np.ndarray:
            plain.update(zip(block.mgr_locs.as_array.tolist(), block.values, strict=True))
    return [plain[j] if j in plain else _from_pandas(frame.iloc[:, j]) for j in range(frame.shape[1])]


def _from_pandas(column: Any) -> Array:
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return column.to_numpy()
    if dtype.kind in "fiub" and column.isna().any():
        return column.to_numpy(np.float64, na_value=np.nan)
    if hasattr(dtype, "pyarrow_dtype") and sys.modules["pyarrow"].types.is_dictionary(dtype.pyarrow_dtype):
        return _from_arrow(sys.modules["pyarrow"].array(column))
    return np.asarray(column, getattr(dtype, "numpy_dtype", None) if dtype.kind in "fiub" else None)


def _from_polars(column: Any) -> Array:
    polars = sys.modules["polars"]
    if column.dtype.is_nested():
        return np.fromiter(column.to_list(), object, len(column))
    if column.dtype.is_numeric() and "128" in str(column.dtype):  # NumPy has no integers of 128 bits
        column = column.cast(polars.Float64)
    return column.to_numpy()


def _from_arrow(column: Any) -> Array:
    if sys.modules["pyarrow"].types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    return column.to_numpy(zero_copy_only=False)


_READERS = {"pandas": _from_pandas, "polars": _from_polars, "pyarrow": _from_arrow}


def _numeric_if_possible(column: Array) -> Array:
    """Python numbers and gaps as float64. A column that holds anything else stays as it is."""
    from decimal import Decimal

    if len(column) and isinstance(column[0], str):
        return column
    kinds = set(map(type, column))
    gaps = {kind for kind in kinds if kind.__name__ in ("NoneType", "NAType")}
    if not all(issubclass(k, numbers.Real | Decimal | np.bool_) and k is not np.timedelta64 for k in kinds - gaps):
        return column
    try:
        return np.array([np.nan if type(value) in gaps else value for value in column] if gaps else column, np.float64)
    except (OverflowError, ValueError):
        return column


def label_values(y: Any) -> Array | None:
    """The values of a column, or of a table of one column as a 2-D array; or None if y is neither."""
    if library := frame_library(y):
        if y.shape[1] != 1:
            return np.broadcast_to(np.nan, y.shape)  # only its shape will be reported
        only = y.iloc[:, 0] if library == "pandas" else y.to_series() if library == "polars" else y.column(0)
        return _labels(only, library)[:, None]
    library = _library(y, _COLUMNS)
    return None if library is None else _labels(y, library)


def _labels(column: Any, library: str) -> Array:
    if len(column) > 256 and (coded := _coded_text(column, library)) is not None:
        texts, codes = coded
        return np.fromiter(texts, object, len(texts)).take(codes)
    values = _READERS[library](column)
    if values.dtype.kind == "f" and str(getattr(column, "dtype", None)) != values.dtype.name and may_be_rounded(values):
        exact = column.to_pylist() if library == "pyarrow" else list(column)
        return np.fromiter(exact, object, len(exact))
    return values


def may_be_rounded(values: Array) -> bool:
    """Whether some of these floats are so large that they may have been made from other integers."""
    return bool((np.abs(values) >= 2 ** min(53, np.finfo(values.dtype).nmant + 1)).any())


def _coded_text(column: Any, library: str) -> tuple[list[str], Array] | None:
    """The distinct texts of a column that has no gaps, and each row's number: one Python string for each class."""
    if library == "polars":
        polars = sys.modules["polars"]
        if column.dtype not in (polars.String, polars.Categorical, polars.Enum) or column.null_count():
            return None
        column = column.cast(polars.String)
        texts = column.unique()
        return texts.to_list(), column.cast(polars.Enum(texts)).to_physical().to_numpy()
    if library == "pandas":
        if hasattr(categorical := getattr(column, "array", column), "categories"):
            is_text = categorical.categories.inferred_type == "string" and categorical.codes.min() >= 0
            return (categorical.categories.tolist(), categorical.codes) if is_text else None
        if "pyarrow" not in str(getattr(column.dtype, "storage", "")):
            return None
        column = sys.modules["pyarrow"].array(column)
    if str(column.type) not in ("string", "large_string") or column.null_count:
        return None
    coded = column.dictionary_encode()
    coded = coded.combine_chunks() if hasattr(coded, "combine_chunks") else coded
    return coded.dictionary.to_pylist(), coded.indices.to_numpy()
