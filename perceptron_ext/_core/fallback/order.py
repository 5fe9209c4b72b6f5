"""The row order of an epoch, in NumPy."""

import numpy as np

from ..types import Array, Indices

BLOCK_ROWS, WINDOW_BLOCKS = 32, 1024
_MASK = 2**64 - 1


def _scramble(key: int, counter: int) -> int:
    """Number `counter` of the SplitMix64 sequence (Steele, Lea and Flood, 2014) that starts at `key`."""
    key = (key + (counter + 1) * 0x9E3779B97F4A7C15) & _MASK
    key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9 & _MASK
    key = (key ^ key >> 27) * 0x94D049BB133111EB & _MASK
    return key ^ key >> 31


def _permute(n: int, key: int) -> Array:
    """Send all numbers of some width through a keyed bijection, and keep those that come out below n."""
    bits = max(5, (n - 1).bit_length())
    x = np.arange(2**bits, dtype=np.uint32)
    for turn in range(4):
        increment, multiplier = divmod(_scramble(key, turn), 2**32)
        x = (x * np.uint32(multiplier | 1) + np.uint32(increment)) & np.uint32(2**bits - 1)
        x ^= x >> np.uint32((bits + 1) // 2)
    return x[x < n]


def shuffle(out: Indices, rows: Indices | None, seed: int, epoch: int) -> None:
    """Many rows are shuffled as blocks and then within windows of blocks, which suits caches and memory maps."""
    n, key = len(out), _scramble(_scramble(seed, 0), epoch)
    n_blocks = -(-n // BLOCK_ROWS)
    n_windows = -(-n_blocks // WINDOW_BLOCKS)
    if n_windows <= 1:
        out[:] = _permute(n, key)
    else:
        blocks, filled = _permute(n_blocks, key), 0
        for window in range(n_windows):
            own = blocks[window * n_blocks // n_windows : (window + 1) * n_blocks // n_windows]
            inner = _permute(len(own) * BLOCK_ROWS, _scramble(key, 4 + window))
            order = own[inner // BLOCK_ROWS] * BLOCK_ROWS + inner % BLOCK_ROWS
            order = order[order < n]
            out[filled : filled + len(order)] = order
            filled += len(order)
    if rows is not None:
        out[:] = rows[out]
