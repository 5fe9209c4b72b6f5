"""An estimator's parameters, checked once and frozen."""

import itertools
import numbers
import operator
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._core import BACKENDS
from ..exceptions import InputError


class Settings(NamedTuple):
    """`Perceptron`'s parameters, which its docstring explains."""

    scale: bool = True
    margin: float = 1.0
    keep: str = "average"
    multiclass: str = "joint"
    eta0: float = 1.0
    max_iter: int = 1000
    tol: float | None = 0.02
    n_iter_no_change: int | None = None
    shuffle: bool = True
    random_state: Any = 0
    fit_intercept: bool = True
    penalty: str | None = None
    alpha: float = 1e-4
    l1_ratio: float = 0.15
    class_weight: Any = None
    early_stopping: bool = False
    validation_fraction: float = 0.1
    warm_start: bool = False
    n_jobs: int | None = None
    verbose: int = 0
    backend: str = "auto"

    @property
    def l1_share(self) -> float:
        return 1.0 if self.penalty == "l1" else self.l1_ratio if self.penalty == "elasticnet" else 0.0

    @property
    def needs_statistics(self) -> bool:
        return self.scale or self.margin > 0


#: Rosenblatt's rule and nothing more.
CLASSIC: dict[str, Any] = {
    "scale": False,
    "margin": 0.0,
    "keep": "last",
    "multiclass": "ovr",
    "shuffle": False,
    "tol": None,
}

DEFAULTS, CLASSIC_SETTINGS = Settings(), Settings(**CLASSIC)


def _whole(value: Any) -> bool:
    return type(value) is int or (isinstance(value, numbers.Integral) and not isinstance(value, bool))


def _real(value: Any) -> bool:
    is_number = type(value) is float or (isinstance(value, numbers.Real) and not isinstance(value, bool))
    return is_number and abs(float(value) if isinstance(value, np.floating) else value) <= 1.7e308


def _is_seed(value: Any) -> bool:
    if _whole(value):
        return bool(0 <= value < 2**64)
    return value is None or isinstance(value, np.random.RandomState | np.random.Generator)


def _choice(*choices: str | None) -> tuple[Any, str, Any]:
    wording = ", ".join(map(repr, choices[:-1])) + f" or {choices[-1]!r}"
    return (lambda value: (value is None or isinstance(value, str)) and value in choices), wording, None


#: For each kind of parameter: a test, the words for what passes it, and the type to convert to.
FLAG = (lambda value: isinstance(value, (bool, np.bool_)), "True or False", bool)
POSITIVE = (lambda value: _real(value) and value > 0, "a finite number above 0", float)
NOT_NEGATIVE = (lambda value: _real(value) and value >= 0, "a finite number, 0 or more", float)
COUNT = (lambda value: _whole(value) and value >= 1, "a whole number, 1 or more", int)
SEED = (_is_seed, "a whole number from 0 to 2**64 - 1, None, a RandomState or a Generator", None)
KINDS = {
    "scale": FLAG,
    "margin": NOT_NEGATIVE,
    "keep": _choice("average", "last", "best"),
    "multiclass": _choice("joint", "ovr"),
    "eta0": POSITIVE,
    "max_iter": COUNT,
    "tol": (lambda value: value is None or (_real(value) and 0 <= value < 1), "None or from 0 to below 1", float),
    "n_iter_no_change": (lambda value: value is None or COUNT[0](value), f"None or {COUNT[1]}", int),
    "shuffle": FLAG,
    "random_state": SEED,
    "fit_intercept": FLAG,
    "penalty": _choice(None, "l2", "l1", "elasticnet"),
    "alpha": NOT_NEGATIVE,
    "l1_ratio": (lambda value: _real(value) and 0 <= value <= 1, "from 0 to 1", float),
    "class_weight": (
        lambda value: value is None or isinstance(value, Mapping) or (isinstance(value, str) and value == "balanced"),
        "None, 'balanced' or a dict from label to weight",
        lambda value: value if isinstance(value, str) else dict(value),
    ),
    "early_stopping": FLAG,
    "validation_fraction": (lambda value: _real(value) and 0 < value < 1, "between 0 and 1", float),
    "warm_start": FLAG,
    "n_jobs": (lambda value: value is None or (_whole(value) and value != 0), "None or a whole number but 0", int),
    "verbose": (lambda value: FLAG[0](value) or (_whole(value) and value >= 0), "a whole number, 0 or more", int),
    "backend": _choice(*BACKENDS),
}


def checked(name: str, value: Any, kind: tuple[Any, str, Any] | None = None) -> Any:
    """A parameter's value as a plain Python one, or an error that names it."""
    passes, wording, convert = kind or KINDS[name]
    if not passes(value):
        raise InputError(f"{name} must be {wording}, not {value!r}.")
    return value if convert is None or value is None else convert(value)


def check_settings(values: tuple[Any, ...], known: Settings) -> Settings:
    """Check the values, which are in the order of `Settings`. Those that are the very objects in `known` are good."""
    settings = list(values)
    for place in itertools.compress(itertools.count(), map(operator.is_not, values, known)):
        settings[place] = checked(Settings._fields[place], values[place])
    return Settings._make(settings)


def draw_seed(random_state: Any) -> int:
    """The shuffle's seed. None takes a fresh one from the system, and a generator gives its next 8 bytes."""
    if _whole(random_state):
        return int(random_state)
    return int.from_bytes(os.urandom(8) if random_state is None else random_state.bytes(8), "little")
