"""The dual form of the perceptron, with kernels."""

from ._estimator import KernelPerceptron
from ._model import KernelModel

__all__ = ["KernelModel", "KernelPerceptron"]
