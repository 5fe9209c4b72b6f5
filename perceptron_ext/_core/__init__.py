"""The inner loops, compiled and in NumPy, and the choice between them."""

import functools
import importlib
import os
from typing import TYPE_CHECKING, cast

from ..exceptions import FallbackWarning, InputError, MissingDependencyError, warn

if TYPE_CHECKING:
    from .interface import Backend

BACKENDS = ("auto", "cython", "numpy")
_HOW_TO_BUILD = (
    "Install a C compiler and Python's headers, then run in the project's folder: "
    "PERCEPTRON_EXT_REQUIRE_CYTHON=1 pip install --force-reinstall --no-deps ."
)


@functools.cache
def compiled_backend() -> "Backend | None":
    """The compiled inner loops, if they were built."""
    try:
        return cast("Backend", importlib.import_module(".compiled", __name__))
    except ImportError:
        return None


def compiled_if_allowed() -> "Backend | None":
    """For reading input, which comes out the same on any backend."""
    return None if os.environ.get("PERCEPTRON_EXT_BACKEND") == "numpy" else compiled_backend()


def get_backend() -> str:
    """What ``backend="auto"`` means now: ``"cython"`` or ``"numpy"``.

    The environment variable ``PERCEPTRON_EXT_BACKEND`` forces it.
    """
    return _resolve(_forced())


def backend_for(backend: str) -> "Backend":
    """The inner loops for an estimator's `backend` setting."""
    wanted = _forced() if backend == "auto" else backend
    if _resolve(wanted) == "cython" and (compiled := compiled_backend()):
        return compiled
    if wanted == "auto":
        _warn_once()
    from . import fallback

    return cast("Backend", fallback)


def _forced() -> str:
    name = os.environ.get("PERCEPTRON_EXT_BACKEND") or "auto"
    if name not in BACKENDS:
        raise InputError(f"PERCEPTRON_EXT_BACKEND is {name!r}; it must be 'auto', 'cython' or 'numpy'.")
    return name


def _resolve(name: str) -> str:
    if name not in BACKENDS:
        raise InputError(f"backend must be 'auto', 'cython' or 'numpy', not {name!r}.")
    if name == "numpy":
        return name
    if compiled_backend() is None and name == "cython":
        raise MissingDependencyError(f"The backend 'cython' was asked for, but it is not built. {_HOW_TO_BUILD}")
    return "numpy" if compiled_backend() is None else "cython"


@functools.cache
def _warn_once() -> None:
    warn(FallbackWarning, f"The compiled core is not built, so the slower NumPy one runs. {_HOW_TO_BUILD}")
