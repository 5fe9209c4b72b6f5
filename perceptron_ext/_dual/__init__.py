"""The dual form of the perceptron, with kernels."""

from .estimator import KernelPerceptron

__all__ = ["KernelPerceptron"]
