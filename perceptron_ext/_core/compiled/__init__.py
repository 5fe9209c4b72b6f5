"""The compiled inner loops. interface.pyi documents them, and perceptron.pyx is the place to start reading."""

from .dual import KernelBlock
from .inputs import compact_columns, factorize, is_canonical, read_lists, sort_rows, within
from .learner import Learner, shuffle
from .machine import engines, use
from .probabilities import fit_temperature, softmax
from .scorer import Scorer
from .statistics import add_statistics, column_limits, squared_lengths
from .stream import StreamLearner

__all__ = [
    "KernelBlock",
    "Learner",
    "Scorer",
    "StreamLearner",
    "add_statistics",
    "column_limits",
    "compact_columns",
    "factorize",
    "fit_temperature",
    "is_canonical",
    "read_lists",
    "shuffle",
    "softmax",
    "sort_rows",
    "squared_lengths",
    "within",
]

use(engines()[0])
