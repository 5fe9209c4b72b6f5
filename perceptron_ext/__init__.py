"""A fast, exactly reproducible perceptron."""

from ._core import get_backend
from ._dual import KernelPerceptron
from ._linear.estimator import Perceptron
from ._loading import load
from ._verify import verify
from .exceptions import ConvergenceWarning, InputError, NotFittedError, PerceptronError

__version__ = "0.1.0"
__all__ = [
    "ConvergenceWarning",
    "InputError",
    "KernelPerceptron",
    "NotFittedError",
    "Perceptron",
    "PerceptronError",
    "get_backend",
    "load",
    "verify",
]
