"""Spreading the rows evenly over the blocks, from worker to worker."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import dask
import numpy as np
from dask import delayed

from .._core.types import Examples, Indices
from ._reading import Blocks
from ._rows import readable, stack

#: The most pieces that one task makes or joins. It fixes the order of sums, so it is part of the result.
FAN = 8


class _RoutedRows(NamedTuple):
    """Rows or labels on their way, and the block that each is for."""

    rows: Any
    targets: Indices


def redistribute(blocks: Blocks, backend: str) -> list[Any]:
    """Spread the rows round-robin over as many blocks as X has, so that each is a fair sample, and keep them there."""
    n_blocks = len(blocks.X)

    def spread(parts: list[Any], lengths: list[int]) -> list[Any]:
        starts = itertools.accumulate(lengths, initial=0)
        addressed = [delayed(_address)(part, start, n_blocks) for part, start in zip(parts, starts, strict=False)]
        return _route(addressed, 0, n_blocks)

    pairs = zip(spread(blocks.X, blocks.X_lengths), spread(blocks.labels, blocks.label_lengths), strict=True)
    return list(dask.persist(*(delayed(_examples)(X, labels, backend) for X, labels in pairs)))


def _address(rows: Any, start: int, n_blocks: int) -> _RoutedRows:
    """Each round starts at a block of its own. Otherwise labels that alternate would fill each block with one class."""
    rounds, places = np.divmod(np.arange(start, start + rows.shape[0], dtype=np.uint64), np.uint64(n_blocks))
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        rounds *= np.uint64(multiplier)
        rounds ^= rounds >> np.uint64(32)
    return _RoutedRows(rows, ((places + (rounds >> np.uint64(32))) % np.uint64(n_blocks)).astype(np.int32))


def _route(parts: list[Any], first: int, stop: int) -> list[Any]:
    """The rows of each block from `first` to `stop`, in order. They go in stages, so n blocks take n log n tasks."""
    if stop - first == 1:
        return [reduce_in_order(_join, parts)]
    ways = min(FAN, stop - first)
    routed = []
    for low, high in itertools.pairwise(first + (stop - first) * i // ways for i in range(ways + 1)):
        picked = [delayed(_pick)(part, low, high) for part in parts]
        routed += _route(_in_groups(_join, picked), low, high)
    return routed


def _pick(part: _RoutedRows, low: int, high: int) -> _RoutedRows:
    chosen = np.flatnonzero((low <= part.targets) & (part.targets < high))
    return _RoutedRows(part.rows[chosen], part.targets[chosen])


def _join(*parts: _RoutedRows) -> _RoutedRows:
    return _RoutedRows(stack([part.rows for part in parts], axis=0), np.concatenate([part.targets for part in parts]))


def _examples(X: _RoutedRows, labels: _RoutedRows, backend: str) -> Examples:
    return Examples(readable(X.rows, backend), labels.rows)


def _in_groups(merge: Callable[..., Any], items: list[Any]) -> list[Any]:
    return [delayed(merge)(*items[start : start + FAN]) for start in range(0, len(items), FAN)]


def reduce_in_order(merge: Callable[..., Any], items: list[Any]) -> Any:
    """Merge each FAN neighbours, then each FAN of the results, and so on. No scheduler can change that order."""
    while len(items) > 1:
        items = _in_groups(merge, items)
    return items[0]
