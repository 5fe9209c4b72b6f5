"""The perceptron as courses and books present it: four variants, a trace, a test of separability and a bound."""

from ._bound import MistakeBound, mistake_bound
from ._pocket import PocketPerceptron
from ._separability import Separability, is_separable
from ._trace import Trace, Traceable, Update, trace
from ._variants import GradientPerceptron, RosenblattPerceptron
from ._voted import VotedPerceptron

__all__ = [
    "GradientPerceptron",
    "MistakeBound",
    "PocketPerceptron",
    "RosenblattPerceptron",
    "Separability",
    "Trace",
    "Traceable",
    "Update",
    "VotedPerceptron",
    "is_separable",
    "mistake_bound",
    "trace",
]
