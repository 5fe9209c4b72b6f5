# The row order of an epoch, and the coding of labels. numpy_order.py describes both.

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
            filled += keep_below(out + filled, batch + i * SIFTED, n)
    return filled


cdef void permute(int32_t* out, uint32_t n, uint64_t key) noexcept nogil:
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


cdef inline Py_ssize_t shuffle_room(Py_ssize_t n) noexcept nogil:
    """The scratch that `shuffle_into` needs, in int32s."""
    return n // BLOCK_ROWS + 1 + BLOCK_ROWS * WINDOW_BLOCKS if n > BLOCK_ROWS * WINDOW_BLOCKS else 0


cdef void shuffle_into(
    int32_t* out, Py_ssize_t n, const int32_t* rows, uint64_t seed, uint64_t epoch, int32_t* scratch
) noexcept nogil:
    cdef uint64_t key = scramble(scramble(seed, 0), epoch)
    cdef Py_ssize_t n_blocks = (n + BLOCK_ROWS - 1) // BLOCK_ROWS
    cdef Py_ssize_t n_windows = (n_blocks + WINDOW_BLOCKS - 1) // WINDOW_BLOCKS
    cdef Py_ssize_t window, first, size, i, r, filled = 0
    cdef int32_t* inner
    cdef uint32_t place
    cdef uint32_t[32] batch
    if n_windows <= 1:
        permute(out, n, key)
    else:
        inner = scratch + n_blocks
        permute(scratch, n_blocks, key)
        for window in range(n_windows):
            first = window * n_blocks // n_windows
            size = ((window + 1) * n_blocks // n_windows - first) * BLOCK_ROWS
            permute(inner, size, scramble(key, 4 + window))
            for i in range(size // 32):
                for r in range(32):
                    place = inner[32 * i + r]
                    batch[r] = scratch[first + place // BLOCK_ROWS] * BLOCK_ROWS + place % BLOCK_ROWS
                filled = sift(out, filled, n, batch)
    if rows:
        for i in range(n):
            out[i] = rows[out[i]]


def shuffle(out, rows, uint64_t seed, uint64_t epoch):
    cdef Borrowed held = Borrowed.__new__(Borrowed)
    cdef Py_ssize_t n = len(out)
    cdef int32_t* order = <int32_t*>held.items(out, n, 4, PyBUF_WRITABLE)
    cdef const int32_t* subset = <const int32_t*>held.items(rows, n, 4)
    cdef int32_t* scratch = <int32_t*>held.allocate(shuffle_room(n) // 2 + 1)
    with nogil:
        shuffle_into(order, n, subset, seed, epoch, scratch)


cdef inline uint64_t word_at(const char* item, Py_ssize_t size, Py_ssize_t at) noexcept nogil:
    """An item's bytes from `at` on, as far as one load takes them."""
    cdef uint64_t eight
    cdef uint32_t four
    if size % 8 == 0:
        memcpy(&eight, item + at, 8)
        return eight
    if size % 4 == 0:
        memcpy(&four, item + at, 4)
        return four
    return item[at]


cdef inline Py_ssize_t number_items(
    const char* items, Py_ssize_t n, Py_ssize_t size, int32_t* codes, int32_t* firsts, Py_ssize_t limit,
    int32_t* slots, int bits
) noexcept nogil:
    """Number the distinct items through an open hash table of 2 ** bits slots, each a code plus one."""
    cdef Py_ssize_t i, w, slot, count = 0, step = 8 if size % 8 == 0 else 4 if size % 4 == 0 else 1
    cdef const char* item
    cdef uint64_t mixed
    for i in range(n):
        item, mixed = items + i * size, 0
        for w in range(size // step):
            mixed = ((mixed >> 32 | mixed << 32) ^ word_at(item, size, w * step)) * 0x9E3779B97F4A7C15ULL
        slot = mixed >> (64 - bits)
        while slots[slot]:
            mixed = 0
            for w in range(size // step):
                mixed |= word_at(item, size, w * step) ^ word_at(items + firsts[slots[slot] - 1] * size, size, w * step)
            if mixed == 0:
                break
            slot = (slot + 1) & ((1 << bits) - 1)
        if not slots[slot]:
            if count == limit:
                return -1
            firsts[count] = i
            count += 1
            slots[slot] = count
        codes[i] = slots[slot] - 1
    return count


def factorize(items, codes, firsts):
    cdef Borrowed held = Borrowed.__new__(Borrowed)
    cdef Py_buffer* view = held.view(items, PyBUF_SIMPLE)
    cdef Py_ssize_t n = len(items), limit = len(firsts), size = view.itemsize, count
    cdef int32_t* numbers = <int32_t*>held.items(codes, n, 4, PyBUF_WRITABLE)
    cdef int32_t* places = <int32_t*>held.items(firsts, limit, 4, PyBUF_WRITABLE)
    cdef int bits = limit.bit_length() + 1
    cdef int32_t* slots = <int32_t*>held.allocate(1 << (bits - 1))
    with nogil:
        memset(slots, 0, 4 << bits)
        if size == 8:
            count = number_items(<const char*>view.buf, n, 8, numbers, places, limit, slots, bits)
        else:
            count = number_items(<const char*>view.buf, n, size, numbers, places, limit, slots, bits)
    return count
