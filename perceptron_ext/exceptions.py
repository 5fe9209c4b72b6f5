"""The errors and warnings that this package raises."""

import functools
import importlib
import sys
import warnings
from types import ModuleType
from typing import Any, TypeVar

_Kind = TypeVar("_Kind", bound=Exception)


class PerceptronError(Exception):
    """The base of every error that this package raises."""


class InputError(PerceptronError, ValueError):
    """Data or a setting that cannot be used. The message names the cause."""


class InputTypeError(InputError, TypeError):
    """Data or a setting of the wrong kind."""


class ModelFileError(InputError):
    """A model file that is damaged, foreign, too large or too new."""


class MissingDependencyError(PerceptronError, ImportError):
    """An optional library, or the compiled core, is needed and not installed."""


class NotFittedError(PerceptronError, ValueError, AttributeError):
    """The model was used before it was trained."""


class ConvergenceWarning(UserWarning):
    """Training ran out of epochs."""


class DataConversionWarning(UserWarning):
    """The labels came as a column, and were flattened."""


class FallbackWarning(UserWarning):
    """The compiled core is missing, so the slower NumPy one runs."""


def interoperable(kind: type[_Kind], message: str) -> _Kind:
    """An instance of `kind` that scikit-learn's class of the same name catches too.

    Whoever names scikit-learn's class has imported it, so it is never imported here.
    """
    theirs = getattr(sys.modules.get("sklearn.exceptions"), kind.__name__, None)
    ours: type = kind
    return kind(message) if theirs is None else _joined(ours, theirs)(message)


@functools.cache
def _joined(ours: type, theirs: type) -> Any:
    def reduce(self: Exception) -> tuple[Any, ...]:
        return interoperable, (ours, str(self))

    return type(ours.__name__, (ours, theirs), {"__module__": __name__, "__reduce__": reduce})


def warn(kind: type[Warning], message: str) -> None:
    """Warn at the first caller outside this package."""
    frame, level = sys._getframe(1), 2
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("perceptron_ext."):
        frame, level = frame.f_back, level + 1
    warnings.warn(interoperable(kind, message), stacklevel=level)


def require(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingDependencyError(
            f'This needs {module.partition(".")[0]}. In the project\'s folder, run: pip install ".[{extra}]"'
        ) from error
