"""Keeping each row with its label.

Dask's shuffles, which `merge`, `set_index` and `groupby` use too, give the rows of a partition in the order in which
they happen to arrive. X and y therefore stay paired only if both are taken from one run of each shuffle.
"""

from typing import Any

from dask.core import get_dependencies
from dask.utils import key_split

from ..exceptions import InputError

#: How Dask names the results of its shuffles that keep no order.
_UNORDERED = ("diskshuffle", "p2pshuffle", "hashjoinp2p")


def paired_blocks(X: Any, y: Any) -> tuple[list[list[Any]], list[Any]]:
    """The delayed blocks of X, row by row, and those of y. They must be computed in one call."""
    # Optimising would give X and y a shuffle each, of just its own columns. Without it, shared tasks run once.
    X_blocks, y_blocks = X.to_delayed(optimize_graph=False), y.to_delayed(optimize_graph=False)
    X_rows = [[partition] for partition in X_blocks] if isinstance(X_blocks, list) else X_blocks.tolist()
    y_blocks = y_blocks if isinstance(y_blocks, list) else y_blocks.ravel().tolist()
    if _shuffles(X_rows[0][0]) != _shuffles(y_blocks[0]):
        raise InputError(
            "X and y do not come from the same run of a Dask shuffle (merge, shuffle, set_index or groupby), so their "
            "rows may be in different orders. Pass columns of one DataFrame as they are, such as frame[columns] and "
            "frame['label'], or call frame.persist() before taking arrays from it."
        )
    return X_rows, y_blocks


def _shuffles(block: Any) -> set[Any]:
    """The tasks of unordered shuffles in the graph of the block's collection. A persisted result is no task."""
    graph = dict(block.__dask_graph__())
    return {key for key in graph if key_split(key) in _UNORDERED and get_dependencies(graph, key)}
