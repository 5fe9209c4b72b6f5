"""The inner loops in NumPy. They give the same bits as the compiled ones; interface.pyi documents them."""

from ..rows import is_canonical
from .dual import KernelBlock
from .order import factorize, shuffle
from .rows import Scorer, follow, observe, sort_rows, within
from .training import Learner

__all__ = [
    "KernelBlock",
    "Learner",
    "Scorer",
    "factorize",
    "follow",
    "is_canonical",
    "observe",
    "shuffle",
    "sort_rows",
    "within",
]
