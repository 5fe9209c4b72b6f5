"""Joining blocks of features."""

import functools
from collections.abc import Sequence

import numpy as np

from .._core.types import Csr, Matrix


def side_by_side(blocks: Sequence[Csr]) -> Csr:
    """The blocks' columns one after another, in the widest of their types."""
    if len(blocks) == 1:
        return blocks[0]
    starts = functools.reduce(np.add, [block.starts for block in blocks])
    values = np.empty(starts[-1], np.result_type(*(block.values for block in blocks)))
    columns, free, width = np.empty(starts[-1], np.int32), starts[:-1].astype(np.intp), 0
    for block in blocks:
        lengths = np.diff(block.starts)
        places = (free - block.starts[:-1]).repeat(lengths)
        places += np.arange(len(places))
        values[places], columns[places] = block.values, block.columns + np.int32(width)
        free, width = free + lengths, width + block.shape[1]
    return Csr(values, columns, starts, (len(free), width))


def stacked(blocks: Sequence[Matrix]) -> Matrix:
    """The blocks' rows one after another. They are all dense or all sparse."""
    if len(blocks) == 1:
        return blocks[0]
    sparse = [block for block in blocks if isinstance(block, Csr)]
    if not sparse:
        return np.concatenate([np.asarray(block) for block in blocks])
    firsts = np.cumsum([0, *(len(block.values) for block in sparse)])
    index = np.int32 if firsts[-1] < 2**31 else np.int64
    starts = [block.starts[:-1] + first for block, first in zip(sparse, firsts[:-1, None], strict=True)]
    return Csr(
        np.concatenate([block.values for block in sparse]),
        np.concatenate([block.columns for block in sparse], dtype=index),
        np.concatenate([*starts, firsts[-1:]], dtype=index),
        (sum(block.shape[0] for block in sparse), sparse[0].shape[1]),
    )
