# Sorting the entries of sparse rows by column, with Batcher's bitonic network: it has no branch on the data.
#
# An entry's key is its column, and below that its place in the row, so equal columns keep their order.

from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport free, malloc, qsort
from libc.string cimport memset

from ..structs cimport Matrix
from .matrix cimport Span, index_t, span_of
from .vector cimport FLOATS, keys, kif_bit, kload, kmax, kmin, kstore, kswap, usually

cdef enum:
    SHORT_ROW = 2 * FLOATS  # shorter rows are padded to this, so that their lengths need no branch


cdef inline void exchange(keys* k, int n, int partner, int bit) noexcept nogil:
    """In each of n vectors, lanes i and i ^ partner compare their keys, and the one with the bit takes the larger."""
    cdef keys other
    cdef int v
    for v in range(n if bit < FLOATS else 0):
        other = kswap(k[v], partner)
        k[v] = kif_bit(bit, kmax(k[v], other), kmin(k[v], other))


cdef inline void merge_lanes(keys* k, int n, int size) noexcept nogil:
    """Sort each run of `size` lanes, whose keys rise and then fall, or the reverse."""
    exchange(k, n * (size > 8), 8, 8)
    exchange(k, n * (size > 4), 4, 4)
    exchange(k, n * (size > 2), 2, 2)
    exchange(k, n, 1, 1)


cdef inline void sort_four_vectors(uint32_t* start) noexcept nogil:
    """Sort each vector by itself. Four go step by step together, so that no step waits for the one before."""
    cdef keys[4] k
    cdef int v, size
    for v in range(4):
        k[v] = kload(start + v * FLOATS)
    exchange(k, 4, 1, 1)
    for v in range((FLOATS > 2) + (FLOATS > 4) + (FLOATS > 8)):
        size = 2 << v
        exchange(k, 4, 2 * size - 1, size)
        merge_lanes(k, 4, size)
    for v in range(4):
        kstore(start + v * FLOATS, k[v])


cdef inline void exchange_vectors(uint32_t* row, Py_ssize_t n_vectors, Py_ssize_t bit, bint mirrored) noexcept nogil:
    """`exchange` between whole vectors. Those past the end count as larger than all, so they stay as they are."""
    cdef Py_ssize_t low, high = bit
    cdef keys a, b
    while high < n_vectors:
        low = high ^ (2 * bit - 1 if mirrored else bit)
        a, b = kload(row + low * FLOATS), kload(row + high * FLOATS)
        b = kswap(b, FLOATS - 1) if mirrored else b
        kstore(row + low * FLOATS, kmin(a, b))
        kstore(row + high * FLOATS, kswap(kmax(a, b), FLOATS - 1) if mirrored else kmax(a, b))
        high = (high + 1) | bit


cdef inline void write_keys(const index_t* columns, uint32_t n, Py_ssize_t n_readable, uint32_t length, int shift,
                            uint32_t* row) noexcept nogil:
    """Write a row's n keys, and pad them to `length` with the largest. A place takes `shift` bits."""
    cdef uint32_t p
    if usually(n_readable >= length):  # reading past the row's end keeps its length out of the loop
        for p in range(length):
            row[p] = <uint32_t>columns[p] << shift | p | -<uint32_t>(p >= n)
    else:
        for p in range(length):
            row[p] = <uint32_t>columns[p] << shift | p if p < n else 0xFFFFFFFFU


cdef inline void merge_vectors(uint32_t* row, Py_ssize_t n_vectors, int shift, uint32_t* places) noexcept nogil:
    """Merge a row's sorted vectors into runs of two, four and so on, and write the places that the keys hold."""
    cdef Py_ssize_t v, bit, half = 1
    cdef keys k
    while half < n_vectors:
        exchange_vectors(row, n_vectors, half, True)
        bit = half // 2
        while bit:
            exchange_vectors(row, n_vectors, bit, False)
            bit //= 2
        for v in range(n_vectors):
            k = kload(row + v * FLOATS)
            merge_lanes(&k, 1, FLOATS)
            kstore(row + v * FLOATS, k)
        half *= 2
    for v in range(n_vectors * FLOATS):
        places[v] = row[v] & ((1U << shift) - 1)


cdef inline int compare(const void* a, const void* b) noexcept nogil:
    return ((<const uint64_t*>a)[0] > (<const uint64_t*>b)[0]) - ((<const uint64_t*>a)[0] < (<const uint64_t*>b)[0])


cdef inline bint sort_long_row(const index_t* columns, Py_ssize_t n, uint32_t* places) noexcept nogil:
    """For a row whose column and place do not fit 32 bits together. False for lack of memory."""
    cdef uint64_t* long_keys = <uint64_t*>malloc(n * sizeof(uint64_t))
    cdef Py_ssize_t p
    if not long_keys:
        return False
    for p in range(n):
        long_keys[p] = <uint64_t>columns[p] << 32 | p
    qsort(long_keys, n, sizeof(uint64_t), compare)
    for p in range(n):
        places[p] = <uint32_t>long_keys[p]
    free(long_keys)
    return True


cdef inline Py_ssize_t padded_length(Py_ssize_t n) noexcept nogil:
    return max(<Py_ssize_t>SHORT_ROW, (n + FLOATS - 1) & -FLOATS)


cdef inline uint32_t* sorted_places(const Matrix* X, const index_t* columns, Py_ssize_t first,
                                    Py_ssize_t last) noexcept nogil:
    """For each of these rows in turn, the places of its entries in order of their columns.

    The caller frees the result. It is NULL if there is no memory for it.
    """
    cdef Py_ssize_t i, p, n, n_values = span_of(X, columns, last - 1).stop - span_of(X, columns, first).start
    cdef Py_ssize_t room = n_values + (last - first + 2) * SHORT_ROW, filled = 0, done = 0
    cdef uint32_t* places = <uint32_t*>malloc(room * sizeof(uint32_t)) if room < 1LL << 31 else NULL
    cdef uint32_t* all_keys = <uint32_t*>malloc(room * sizeof(uint32_t)) if places else NULL
    cdef int shift = 0
    cdef Span row
    if not all_keys:
        free(places)
        return NULL
    while shift < 31 and <uint64_t>X.d << (shift + 1) <= 1ULL << 32:
        shift += 1
    for i in range(first, last):
        row = span_of(X, columns, i)
        n = row.stop - row.start
        if usually(n <= SHORT_ROW):
            write_keys(columns + row.start, n, X.n_values - row.start, SHORT_ROW, shift, all_keys + filled)
        else:
            write_keys(columns + row.start, n, X.n_values - row.start, padded_length(n), shift, all_keys + filled)
        filled += padded_length(n)
    memset(all_keys + filled, 0, 4 * FLOATS * sizeof(uint32_t))
    for p in range((filled + 4 * FLOATS - 1) // (4 * FLOATS)):
        sort_four_vectors(all_keys + p * 4 * FLOATS)
    filled = 0
    for i in range(first, last):
        row = span_of(X, columns, i)
        n = row.stop - row.start
        if not usually(n <= 1LL << shift):
            if not sort_long_row(columns + row.start, n, places + done):
                free(places)
                places = NULL
                break
        elif usually(n <= SHORT_ROW):
            merge_vectors(all_keys + filled, 2, shift, places + done)
        else:
            merge_vectors(all_keys + filled, padded_length(n) // FLOATS, shift, places + done)
        filled, done = filled + padded_length(n), done + n
    free(all_keys)
    return places
