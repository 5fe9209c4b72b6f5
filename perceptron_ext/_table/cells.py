"""One column of any library, in one of a few plain forms."""

import datetime as dt
import numbers
import sys
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from .._core.types import Array
from .arrow import Strings, distinct, from_numpy, pa, strings, to_numpy, view, with_nan
from .errors import ColumnError, quoted
from .spelling import spelled

NUMBERS, BOOLEANS, STRINGS, DATES, TIMES = "numbers", "booleans", "strings", "dates", "times of day"
TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_LEAVE_OUT = "Convert the column, or leave it out with roles={COLUMN: 'drop'}."


class Cells(NamedTuple):
    """The `values` of each kind:

    - numbers and booleans: a NumPy array, with NaN where one is missing;
    - strings: a list of str, Arrow's large strings, or an Arrow dictionary of those;
    - dates: Arrow timestamps;
    - times of day: seconds since midnight, as numbers.
    """

    kind: str
    values: Any

    def take(self, rows: Array) -> "Cells":
        is_numpy = isinstance(self.values, np.ndarray)
        return Cells(self.kind, self.values[rows] if is_numpy else self.in_arrow().take(from_numpy(rows)))

    def in_arrow(self) -> Any:
        if isinstance(self.values, np.ndarray):
            return from_numpy(self.values, self.values == self.values)
        return strings(self.values) if isinstance(self.values, list) else self.values

    def is_blank(self) -> bool:
        """Whether every cell is missing. Libraries give such a column any type, so its type means nothing."""
        if isinstance(self.values, np.ndarray):
            return not (self.values == self.values).any()
        return not any(self.values) if isinstance(self.values, list) else self.values.null_count == len(self.values)

    def refuse_unless_blank(self, wanted: str) -> None:
        if not self.is_blank():
            raise ColumnError(f"it holds {self.kind}, where the model needs {wanted}.")


class Words(NamedTuple):
    """A column as its distinct cells, spelled as strings, and each row's place among them."""

    distinct: Strings
    codes: Array

    def first_row(self, place: int) -> int:
        return int(np.argmax(self.codes == place))


def words_of(cells: Cells) -> Words:
    if cells.kind == STRINGS:
        return Words(*distinct(cells.in_arrow()))
    is_numpy = isinstance(cells.values, np.ndarray)
    if is_numpy and cells.values.dtype.kind == "b":
        cells = Cells(cells.kind, cells.values.view(np.uint8))
    found, codes = distinct(cells.in_arrow())
    if cells.kind == DATES:
        found = found.cast(pa.timestamp("s", found.type.tz), safe=False).cast(pa.large_string())
        return Words(strings((word or "").removesuffix(" 00:00:00") for word in found.to_pylist()), codes)
    spell = {BOOLEANS: lambda value: str(bool(value)), TIMES: _clock}.get(cells.kind, spelled)
    return Words(strings("" if value is None else spell(value) for value in found.to_pylist()), codes)


def _clock(seconds: float) -> str:
    return f"{seconds // 3600:02.0f}:{seconds // 60 % 60:02.0f}:{seconds % 60:02.0f}"


def as_cells(column: Any) -> Cells:
    if isinstance(column, np.ndarray):
        return _from_numpy(column)
    if isinstance(column, list | tuple | range):
        return _strings_by_arrow(column) or _from_python(column)
    if type(column).__name__ == "ChunkedArray":
        return _from_arrow(column)
    if hasattr(column, "iloc"):
        return as_cells(column.array)
    if hasattr(column, "categories"):  # pandas allows categories of any type, such as the intervals of `cut`
        names = strings(map(spelled, column.categories.tolist()))
        return Cells(STRINGS, pa.DictionaryArray.from_arrays(from_numpy(column.codes, column.codes >= 0), names))
    if hasattr(column, "to_timestamp"):  # pandas' periods count as their first moments
        return as_cells(column.to_timestamp())
    if hasattr(column, "__arrow_array__"):
        return _from_arrow(column.__arrow_array__())
    if isinstance(column, pa.Array):
        return _from_arrow(column)
    if hasattr(column, "__arrow_c_stream__"):
        return _from_arrow(pa.chunked_array(column))
    if getattr(getattr(column, "dtype", None), "tz", None):
        return _from_arrow(pa.array(column))
    return _from_numpy(np.asarray(column))


def _from_numpy(column: Any) -> Cells:
    kind = column.dtype.kind
    if column.ndim != 1:
        raise ColumnError(f"a column must have one dimension, and this has the shape {column.shape}.")
    if type(column) is not np.ndarray and np.ma.isMaskedArray(column):
        return _from_python(column.tolist())
    if kind in "fiub":
        is_plain = column.dtype.isnative and column.dtype.char not in "eg"
        return Cells(BOOLEANS if kind == "b" else NUMBERS, column if is_plain else column.astype(np.float64))
    if kind == "M":
        return Cells(DATES, from_numpy(column.astype("M8[s]"), ~np.isnat(column)))
    if kind == "m":
        of_mean_length = np.datetime_data(column.dtype)[0] in ("Y", "M")
        return Cells(NUMBERS, (column.astype("m8[s]") if of_mean_length else column) / np.timedelta64(1, "s"))
    return _strings_by_arrow(column) or _from_python(column.tolist())


def _strings_by_arrow(values: Any) -> Cells | None:
    """Arrow converts many Python strings several times faster, but imports pandas to do so, which takes longer."""
    if len(values) < 100 or not sys.modules.keys() >= {"pandas", "pyarrow"} or str not in map(type, values[:20]):
        return None
    try:
        return _from_arrow(pa.array(values, pa.large_string(), from_pandas=True))
    except (pa.ArrowException, UnicodeError):
        return None


def _from_python(values: Sequence[Any]) -> Cells:
    """Python objects. A column that mixes kinds is read as strings, as it would be from a file."""
    kinds = set(map(type, values))
    if kinds == {str}:
        return Cells(STRINGS, values if type(values) is list else list(values))
    if not kinds <= {int, float, type(None)}:
        values = [value if type(value) is str or not _is_missing(value) else None for value in values]
        kinds = set(map(type, values))
    kinds.discard(type(None))
    if all(issubclass(kind, numbers.Real | Decimal | np.bool_) and kind is not np.timedelta64 for kind in kinds):
        return _from_python_numbers(values, kinds)
    if all(issubclass(kind, dt.timedelta | np.timedelta64) for kind in kinds):
        return _from_numpy(np.array(values, "m8[us]"))
    # A plain date is read from its ISO spelling, below.
    if any(all(issubclass(kind, family) for kind in kinds) for family in (dt.datetime, dt.time)):
        return _from_arrow(pa.array(values))
    for row, value in enumerate(values):
        if isinstance(value, list | tuple | dict | set | np.ndarray | complex):
            problem = "Complex data not supported" if isinstance(value, complex) else "a cell must hold one value"
            raise ColumnError(f"{problem}, and this is {quoted(value)}.", _LEAVE_OUT, row)
    return Cells(STRINGS, ["" if value is None else _as_string(value) for value in values])


def _is_missing(value: Any) -> bool:
    """Whether it is None, pandas' NA, or a NaN or NaT of any library, which is unequal to itself."""
    return value is None or type(value).__name__ == "NAType" or (not isinstance(value, np.ndarray) and value != value)


def _as_string(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else spelled(value)


def _from_python_numbers(values: Sequence[Any], kinds: set[type]) -> Cells:
    try:
        array = np.array(values, np.float64)
    except OverflowError:
        return Cells(STRINGS, ["" if value is None else spelled(value) for value in values])
    if kinds == {int} and np.fmax.reduce(np.abs(array)) >= 2**53:  # floats would merge long identifiers
        return Cells(STRINGS, ["" if value is None else str(value) for value in values])
    return Cells(BOOLEANS if kinds and kinds <= {bool, np.bool_} else NUMBERS, array)


def _from_arrow(column: Any) -> Cells:
    if isinstance(column, pa.ChunkedArray):
        if column.num_chunks != 1 and pa.types.is_string(column.type):  # together they may pass 2 GiB
            column = column.cast(pa.large_string())
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if type(column) is pa.DoubleArray:  # the usual kinds come first, for tables with thousands of columns
        return Cells(NUMBERS, with_nan(view(column, np.float64), column))
    if type(column) is pa.LargeStringArray:
        return Cells(STRINGS, column)
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        name = str(column.type)
        return _from_numpy(with_nan(view(column, {"float": "float32", "halffloat": "float16"}.get(name, name)), column))
    return _from_other_arrow(column)


def _from_other_arrow(column: Any) -> Cells:
    kind, is_a = column.type, pa.types
    if column.null_count == len(column):
        return Cells(NUMBERS, np.full(len(column), np.nan))
    if isinstance(column, pa.ExtensionArray):
        return _from_arrow(column.storage)
    if is_a.is_dictionary(kind):
        names, places = words_of(_from_arrow(column.dictionary))
        return Cells(STRINGS, pa.DictionaryArray.from_arrays(column.indices, names.take(from_numpy(places))))
    if is_a.is_boolean(kind):
        return Cells(BOOLEANS, with_nan(to_numpy(column, bool), column))
    if is_a.is_timestamp(kind) or is_a.is_date(kind):
        return Cells(DATES, column if is_a.is_timestamp(kind) else column.cast(pa.timestamp("s")))
    if is_a.is_time(kind) or is_a.is_duration(kind):
        ticks, per_second = view(column, f"i{kind.byte_width}"), TICKS_A_SECOND[kind.unit]
        seconds = ticks // per_second if is_a.is_time(kind) else ticks / per_second
        return Cells(TIMES if is_a.is_time(kind) else NUMBERS, with_nan(seconds, column))
    if is_a.is_fixed_size_binary(kind):  # such as a UUID
        return Cells(STRINGS, [(value or b"").hex() for value in column.to_pylist()])
    try:
        spelled_out = column.cast(pa.large_string())
    except pa.ArrowException:
        raise ColumnError(f"its cells are of the type {kind}, which cannot be read.", _LEAVE_OUT) from None
    # A decimal goes by way of its digits, so that it rounds as it would in a file.
    return _from_arrow(spelled_out.cast(pa.float64()) if is_a.is_decimal(kind) else spelled_out)
