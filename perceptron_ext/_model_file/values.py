"""Labels and parameters as JSON, with their types. A value that JSON lacks is written `{"its type": data}`."""

import datetime as dt
import math
import re
import reprlib
import zoneinfo
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from .._core.types import Array
from ..exceptions import MissingDependencyError
from .contents import MAX_METADATA_BYTES, Fault, expect, expect_within

_DTYPE = re.compile(r"[<>|](b1|[iu][1248]|f[248]|[SU]\d{1,10}|O|[Mm]8(\[\d{0,9}[A-Za-z]{1,2}\])?)|longdouble|string")
_SCALARS = {bool, int, float, str, bytes}
_BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


def pack_array(array: Array) -> dict[str, Any]:
    """A 1-D array."""
    name, items = array.dtype.str, array.tolist()
    if array.dtype.kind in "Mm":
        items = array.astype(np.int64).tolist()
    elif array.dtype.char == "g":  # its bytes differ between machines
        name, items = "longdouble", [str(item) for item in array]
    elif array.dtype.kind == "T":
        name = "string"
    expect(_DTYPE.fullmatch(name), f"a model file cannot hold NumPy's {array.dtype}")
    return {"dtype": name, "items": pack(items)}


def unpack_array(data: dict[str, Any]) -> Array:
    name, items = data["dtype"], unpack(data["items"])
    if not (_DTYPE.fullmatch(name) and type(items) is list and (name == "|O" or set(map(type, items)) <= _SCALARS)):
        raise Fault(f"{reprlib.repr(data)} is no array of a known type")
    dtype = np.dtype(getattr(np.dtypes, "StringDType", lambda: object)() if name == "string" else name)
    expect_within(len(items) * dtype.itemsize, MAX_METADATA_BYTES, "its labels")
    if dtype.kind == "O":
        return np.fromiter(items, object, len(items))
    with np.errstate(all="ignore"):
        array = np.array(items, np.int64).astype(dtype) if dtype.kind in "Mm" else np.array(items, dtype)
    # NumPy cuts and rounds silently, so the items must pack as they were. A long double's text differs by machine.
    exact = name == "longdouble" or pack_array(array)["items"] == data["items"]
    if not exact:
        raise Fault(f"{reprlib.repr(items)} does not fit the type {dtype}")
    return array


def pack(value: Any) -> Any:
    kind = type(value)
    if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
        return value
    if kind is list:
        return value[:] if set(map(type, value)) <= {int, str} else [pack(item) for item in value]
    if isinstance(value, np.generic):
        return {"numpy": pack_array(np.array([value]))}
    if isinstance(value, tuple) and kind.__module__.startswith("perceptron_ext"):  # such as a column's Role
        return pack(tuple(value))
    name = "dict" if isinstance(value, Mapping) else kind.__name__
    if name not in _TYPES or (name != "dict" and kind.__module__.partition(".")[0] not in _LIBRARIES):
        raise Fault(
            f"a model file cannot hold {reprlib.repr(value)}, which is of the type {kind.__name__}. "
            "Use numbers, text or dates as labels and parameters, or pickle the model"
        )
    return {name: pack(_TYPES[name][0](value))}


def unpack(data: Any) -> Any:
    if type(data) is list:
        return data[:] if set(map(type, data)) <= {int, str} else [unpack(item) for item in data]
    if type(data) is not dict:
        return data
    ((name, parts),) = data.items()
    if name == "numpy":
        return _scalar(parts)
    expect(name in _TYPES, f"it holds a value of the unknown type {reprlib.repr(name)}")
    return _TYPES[name][1](unpack(parts))


def _scalar(data: dict[str, Any]) -> Any:
    """A scalar's type is no wider than its text, so a list of them takes memory in step with the file's size."""
    wide = re.fullmatch(r".[SU](\d+)", data["dtype"])
    expect(
        not wide or int(wide[1]) <= len(str(data["items"])), f"{data['dtype'][:20]!r} is the type of no single value"
    )
    (value,) = unpack_array(data)
    return value


def _zone(moment: Any) -> str | None:
    return getattr(moment.tzinfo, "key", None) or getattr(moment.tzinfo, "zone", None)


def _datetime(parts: list[Any]) -> dt.datetime:
    moment = dt.datetime.fromisoformat(parts[0])
    with_rules = _rules(parts[1])
    return moment.astimezone(with_rules) if with_rules else moment


def _timestamp(parts: list[Any]) -> Any:
    moment = _pandas().Timestamp(parts[0]).as_unit(parts[2])
    with_rules = _rules(parts[1])
    return moment.tz_convert(with_rules) if with_rules else moment


def _rules(zone: str | None) -> zoneinfo.ZoneInfo | None:
    """A machine that lacks the zone keeps the offset, which names the same instant."""
    try:
        return zoneinfo.ZoneInfo(zone) if zone else None
    except zoneinfo.ZoneInfoNotFoundError:
        return None


def _pandas() -> Any:
    try:
        import pandas
    except ImportError:
        raise MissingDependencyError("This model's labels are pandas objects. Run: pip install pandas") from None
    return pandas


def _listed(state: Any) -> Any:
    if isinstance(state, dict):
        return {key: _listed(value) for key, value in state.items()}
    return state.tolist() if isinstance(state, np.ndarray | np.generic) else state


def _bit_generator(state: dict[str, Any]) -> Any:
    expect(state["bit_generator"] in _BIT_GENERATORS, "random_state has a bit generator that is not NumPy's own")
    # NumPy uses these two as indices, unchecked.
    in_range = 0 <= state["state"].get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4
    expect(in_range, "random_state has a position that is out of range")
    bits = getattr(np.random, state["bit_generator"])(0)
    bits.state = state
    return bits


def _random_state(state: dict[str, Any]) -> Any:
    generator = np.random.RandomState(_bit_generator(state))
    generator.set_state(state)
    return generator


_LIBRARIES = ("builtins", "datetime", "decimal", "fractions", "numpy", "pandas")
#: For each type: how a value becomes simpler values, and how it is made from them.
_TYPES: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "float": (repr, float),
    "bytes": (bytes.hex, bytes.fromhex),
    "tuple": (list, tuple),
    "dict": (lambda value: [list(pair) for pair in value.items()], dict),
    "Decimal": (str, Decimal),
    "Fraction": (lambda value: [value.numerator, value.denominator], lambda parts: Fraction(parts[0], parts[1])),
    "date": (dt.date.isoformat, dt.date.fromisoformat),
    "time": (dt.time.isoformat, dt.time.fromisoformat),
    "datetime": (lambda value: [value.isoformat(), _zone(value)], _datetime),
    "timedelta": (lambda value: [value.days, value.seconds, value.microseconds], lambda parts: dt.timedelta(*parts)),
    "Timestamp": (lambda value: [value.isoformat(), _zone(value), value.unit], _timestamp),
    "Timedelta": (lambda value: value.to_timedelta64(), lambda value: _pandas().Timedelta(value)),
    "Period": (
        lambda value: [value.ordinal, value.freqstr],
        lambda parts: _pandas().Period(ordinal=parts[0], freq=parts[1]),
    ),
    "Interval": (lambda value: [value.left, value.right, value.closed], lambda parts: _pandas().Interval(*parts)),
    "RandomState": (lambda value: _listed(value.get_state(legacy=False)), _random_state),
    "Generator": (
        lambda value: _listed(value.bit_generator.state),
        lambda state: np.random.Generator(_bit_generator(state)),
    ),
}
