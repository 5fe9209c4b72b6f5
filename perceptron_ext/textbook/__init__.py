"""The perceptron as courses and books present it: its variants, a step-by-step trace, and two theorems' figures."""

from ._bound import MistakeBound, mistake_bound
from ._separability import Separability, is_separable
from ._trace import Trace, Update, trace
from ._variants import GradientPerceptron, RosenblattPerceptron

__all__ = [
    "GradientPerceptron",
    "MistakeBound",
    "RosenblattPerceptron",
    "Separability",
    "Trace",
    "Update",
    "is_separable",
    "mistake_bound",
    "trace",
]
