"""The perceptron as courses and books present it: two variants, a step-by-step trace, and Novikoff's bound."""

from ._bound import MistakeBound, mistake_bound
from ._trace import Trace, Update, trace
from ._variants import GradientPerceptron, RosenblattPerceptron

__all__ = ["GradientPerceptron", "MistakeBound", "RosenblattPerceptron", "Trace", "Update", "mistake_bound", "trace"]
