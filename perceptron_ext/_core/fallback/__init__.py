"""The inner loops in NumPy. They give the same bits as the compiled ones; interface.pyi documents them."""

from ..rows import is_canonical
from .dual import KernelBlock
from .inputs import compact_columns, factorize, sort_rows, within
from .order import shuffle
from .probabilities import fit_temperature, softmax
from .scoring import Scorer
from .statistics import add_statistics, column_limits, squared_lengths
from .stream import StreamLearner
from .training import Learner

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
    "shuffle",
    "softmax",
    "sort_rows",
    "squared_lengths",
    "within",
]
