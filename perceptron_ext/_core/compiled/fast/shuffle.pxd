# The row order of an epoch, which fallback/order.py explains.

from libc.stdint cimport int32_t, uint32_t, uint64_t

from ..structs cimport BLOCK_ROWS, WINDOW_BLOCKS
from .vector cimport SIFTED, keep_below


cdef inline uint64_t scramble(uint64_t key, uint64_t counter) noexcept nogil:
    key += (counter + 1) * 0x9E3779B97F4A7C15ULL
    key = (key ^ (key >> 30)) * 0xBF58476D1CE4E5B9ULL
    key = (key ^ (key >> 27)) * 0x94D049BB133111EBULL
    return key ^ (key >> 31)


cdef inline uint32_t sift(int32_t* out, uint32_t filled, uint32_t n, const uint32_t* batch) noexcept nogil:
    """Append those of 32 numbers that are below n to `out`, which has room for n. Returns its new length."""
    cdef int i
    for i in range(32 // SIFTED):
        if filled < n:
            filled += keep_below(out + filled, batch + i * SIFTED, n, n - filled)
    return filled


cdef inline void permute(int32_t* out, uint32_t n, uint64_t key) noexcept nogil:
    cdef uint32_t[4] multiplier, increment
    cdef uint32_t[32] batch
    cdef uint32_t bits = 5, mask, shift, x, base = 0, filled = 0, i, turn
    while (1U << bits) < n:
        bits += 1
    mask, shift = (1U << bits) - 1, (bits + 1) // 2
    for turn in range(4):
        multiplier[turn], increment[turn] = <uint32_t>scramble(key, turn) | 1, scramble(key, turn) >> 32
    while filled < n:
        for i in range(32):
            x = base + i
            for turn in range(4):
                x = (x * multiplier[turn] + increment[turn]) & mask
                x ^= x >> shift
            batch[i] = x
        base += 32
        filled = sift(out, filled, n, batch)


cdef inline void shuffle_rows(int32_t* out, Py_ssize_t n, uint64_t seed, uint64_t epoch,
                              int32_t* blocks) noexcept nogil:
    """`blocks` has room for the order of the blocks, and then for that of a window's rows."""
    cdef uint64_t key = scramble(scramble(seed, 0), epoch)
    cdef Py_ssize_t n_blocks = (n + BLOCK_ROWS - 1) // BLOCK_ROWS
    cdef Py_ssize_t n_windows = (n_blocks + WINDOW_BLOCKS - 1) // WINDOW_BLOCKS
    cdef Py_ssize_t window, first, size, i, r, filled = 0
    cdef uint32_t place
    cdef uint32_t[32] batch
    if n_windows <= 1:
        permute(out, n, key)
        return
    cdef int32_t* inner = blocks + n_blocks
    permute(blocks, n_blocks, key)
    for window in range(n_windows):
        first = window * n_blocks // n_windows
        size = ((window + 1) * n_blocks // n_windows - first) * BLOCK_ROWS
        permute(inner, size, scramble(key, 4 + window))
        for i in range(size // 32):
            for r in range(32):
                place = inner[32 * i + r]
                batch[r] = blocks[first + place // BLOCK_ROWS] * BLOCK_ROWS + place % BLOCK_ROWS
            filled = sift(out, filled, n, batch)
