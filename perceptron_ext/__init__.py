"""A fast, exactly reproducible perceptron."""

from typing import TYPE_CHECKING

from ._core import get_backend
from ._dual import KernelPerceptron
from ._linear.estimator import Perceptron
from ._loading import load
from ._verify import verify
from .exceptions import ConvergenceWarning, InputError, NotFittedError, PerceptronError

__version__ = "0.2.0"
__all__ = [
    "ConvergenceWarning",
    "InputError",
    "KernelPerceptron",
    "NotFittedError",
    "Perceptron",
    "PerceptronError",
    "TablePerceptron",
    "get_backend",
    "load",
    "verify",
]

if TYPE_CHECKING:
    from ._table import TablePerceptron
else:

    def __getattr__(name: str) -> type:
        """Import `TablePerceptron` on first use, so that importing the package stays quick."""
        if name != "TablePerceptron":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from ._table import TablePerceptron

        return TablePerceptron

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
