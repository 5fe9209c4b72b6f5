"""An estimator's parameters, checked once and frozen."""

import itertools
import numbers
import operator
import os
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict, get_args

import numpy as np

from .._core import BACKENDS
from ..exceptions import InputError

Keep: TypeAlias = Literal["average", "last", "best"]
Multiclass: TypeAlias = Literal["joint", "ovr"]
Step: TypeAlias = Literal["capped", "fixed"]
Penalty: TypeAlias = Literal["l2", "l1", "elasticnet"]
BackendName: TypeAlias = Literal["auto", "cython", "numpy"]
ClassWeight: TypeAlias = Literal["balanced"] | Mapping[Any, float] | None
# As text, because naming `np.random` would import it.
Seed: TypeAlias = "int | np.random.RandomState | np.random.Generator | None"


class SharedParameters(TypedDict, total=False):
    """The parameters that `Perceptron` and `KernelPerceptron` both have."""

    scale: bool
    margin: float
    keep: Keep
    multiclass: Multiclass
    probability: bool
    eta0: float
    max_iter: int
    tol: float | None
    n_iter_no_change: int | None
    shuffle: bool
    random_state: Seed
    fit_intercept: bool
    class_weight: ClassWeight
    early_stopping: bool
    validation_fraction: float
    n_jobs: int | None
    verbose: int
    backend: BackendName


class PerceptronParameters(SharedParameters, total=False):
    """The parameters of `Perceptron`."""

    step: Step
    penalty: Penalty | None
    alpha: float
    l1_ratio: float
    warm_start: bool


class Settings(NamedTuple):
    """`Perceptron`'s parameters, which its docstring explains."""

    scale: bool = True
    margin: float = 1.0
    keep: str = "average"
    multiclass: str = "joint"
    step: str = "capped"
    probability: bool = True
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
    def penalty_strength(self) -> float:
        """The penalty of one step."""
        return self.eta0 * self.alpha if self.penalty else 0.0

    @property
    def l1_share(self) -> float:
        return 1.0 if self.penalty == "l1" else self.l1_ratio if self.penalty == "elasticnet" else 0.0

    @property
    def is_capped(self) -> bool:
        """Whether steps are capped. With no margin there is nothing to cap them at."""
        return self.step == "capped" and self.margin > 0

    @property
    def plans_epochs(self) -> bool:
        """Whether the number of rows sets the least number of epochs, as suits the mean of capped steps."""
        stops_by_itself = self.tol is not None and self.n_iter_no_change is None and not self.early_stopping
        return stops_by_itself and self.keep == "average" and self.is_capped

    def helps_rare_classes(self, n_classifiers: int) -> bool:
        """Whether rare classes get more care. That takes the mean of capped steps, a bias, and one rival for a row."""
        has_rival = n_classifiers == 1 or self.multiclass == "joint"
        return self.is_capped and self.keep == "average" and self.fit_intercept and has_rival

    @property
    def needs_statistics(self) -> bool:
        return self.scale or self.margin > 0


#: Rosenblatt's rule and nothing more.
CLASSIC: dict[str, Any] = {
    "scale": False,
    "margin": 0.0,
    "keep": "last",
    "multiclass": "ovr",
    "step": "fixed",
    "probability": False,
    "shuffle": False,
    "tol": None,
}

DEFAULTS, CLASSIC_SETTINGS = Settings(), Settings(**CLASSIC)
#: What every model of format version 1 was trained with, of the parameters that its file does not name.
VERSION_1: dict[str, Any] = {"step": "fixed", "probability": False}


class Kind(NamedTuple):
    """A kind of parameter."""

    accepts: Callable[[Any], Any]
    wording: str  # of what it accepts, for the error
    convert: Callable[[Any], Any] | None = None  # to a plain Python value


def _whole(value: Any) -> bool:
    return type(value) is int or (isinstance(value, numbers.Integral) and not isinstance(value, bool))


def _real(value: Any) -> bool:
    is_number = type(value) is float or (isinstance(value, numbers.Real) and not isinstance(value, bool))
    return is_number and abs(float(value) if isinstance(value, np.floating) else value) <= 1.7e308


def _is_seed(value: Any) -> bool:
    if _whole(value):
        return bool(0 <= value < 2**64)
    return value is None or isinstance(value, np.random.RandomState | np.random.Generator)


def choice(*choices: str | None) -> Kind:
    wording = ", ".join(map(repr, choices[:-1])) + f" or {choices[-1]!r}"
    return Kind(lambda value: (value is None or isinstance(value, str)) and value in choices, wording)


REAL = Kind(_real, "a finite number", float)
FLAG = Kind(lambda value: isinstance(value, (bool, np.bool_)), "True or False", bool)
POSITIVE = Kind(lambda value: _real(value) and value > 0, "a finite number above 0", float)
NOT_NEGATIVE = Kind(lambda value: _real(value) and value >= 0, "a finite number, 0 or more", float)
COUNT = Kind(lambda value: _whole(value) and value >= 1, "a whole number, 1 or more", int)
SEED = Kind(_is_seed, "a whole number from 0 to 2**64 - 1, None, a RandomState or a Generator")
KINDS = {
    "scale": FLAG,
    "margin": NOT_NEGATIVE,
    "keep": choice(*get_args(Keep)),
    "multiclass": choice(*get_args(Multiclass)),
    "step": choice(*get_args(Step)),
    "probability": FLAG,
    "eta0": POSITIVE,
    "max_iter": COUNT,
    "tol": Kind(lambda value: value is None or (_real(value) and 0 <= value < 1), "None or from 0 to below 1", float),
    "n_iter_no_change": Kind(lambda value: value is None or COUNT.accepts(value), f"None or {COUNT.wording}", int),
    "shuffle": FLAG,
    "random_state": SEED,
    "fit_intercept": FLAG,
    "penalty": choice(None, *get_args(Penalty)),
    "alpha": NOT_NEGATIVE,
    "l1_ratio": Kind(lambda value: _real(value) and 0 <= value <= 1, "from 0 to 1", float),
    "class_weight": Kind(
        lambda value: value is None or isinstance(value, Mapping) or (isinstance(value, str) and value == "balanced"),
        "None, 'balanced' or a dict from label to weight",
        lambda value: value if isinstance(value, str) else dict(value),
    ),
    "early_stopping": FLAG,
    "validation_fraction": Kind(lambda value: _real(value) and 0 < value < 1, "between 0 and 1", float),
    "warm_start": FLAG,
    "n_jobs": Kind(lambda value: value is None or (_whole(value) and value != 0), "None or a whole number but 0", int),
    "verbose": Kind(
        lambda value: FLAG.accepts(value) or (_whole(value) and value >= 0), "a whole number, 0 or more", int
    ),
    "backend": choice(*BACKENDS),
}


def checked(name: str, value: Any, kind: Kind | None = None) -> Any:
    """A parameter's value as a plain Python one, or an error that names it."""
    accepts, wording, convert = kind or KINDS[name]
    if not accepts(value):
        raise InputError(f"{name} must be {wording}, not {value!r}.")
    return value if convert is None or value is None else convert(value)


def check_settings(values: tuple[Any, ...], known: Settings) -> Settings:
    """Check the values, which are in the order of `Settings`. One that is the very object in `known` needs no check."""
    settings = list(values)
    for place in itertools.compress(itertools.count(), map(operator.is_not, values, known)):
        settings[place] = checked(Settings._fields[place], values[place])
    return Settings._make(settings)


def draw_seed(random_state: Any) -> int:
    """The shuffle's seed. None takes a fresh one from the system, and a generator gives its next 8 bytes."""
    if _whole(random_state):
        return int(random_state)
    return int.from_bytes(os.urandom(8) if random_state is None else random_state.bytes(8), "little")
