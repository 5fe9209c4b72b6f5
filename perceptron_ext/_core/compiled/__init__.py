"""The compiled inner loops. interface.pyi documents them, and perceptron.pyx is the place to start reading."""

from . import machine
from .dual import KernelBlock
from .inputs import factorize, is_canonical, read_lists, sort_rows, within
from .learner import Learner, shuffle
from .scorer import Scorer
from .statistics import follow, observe

__all__ = [
    "KernelBlock",
    "Learner",
    "Scorer",
    "factorize",
    "follow",
    "is_canonical",
    "observe",
    "read_lists",
    "shuffle",
    "sort_rows",
    "within",
]

machine.use(machine.engines()[0])
