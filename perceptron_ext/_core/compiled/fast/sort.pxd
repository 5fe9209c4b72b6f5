# Sorting the entries of sparse rows by column, with Batcher's bitonic network: it has no branch on the data.
#
# An entry's key is its column, and below that its place in the row, so equal columns keep their order.

from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport qsort

from ..structs cimport Matrix
from .matrix cimport Span, index_t, span_of
from .vector cimport FLOATS, keys, kif_bit, kload, kmax, kmin, kstore, kswap, usually

cdef enum:
    SHORT_ROW = 2 * FLOATS


cdef inline keys exchange(keys k, int partner, int bit) noexcept nogil:
    """Lanes i and i ^ partner compare their keys, and the one whose number has the bit takes the larger."""
    cdef keys other = kswap(k, partner)
    return kif_bit(bit, kmax(k, other), kmin(k, other))


cdef inline keys merge_lanes(keys k, int size) noexcept nogil:
    """Sort each run of `size` lanes, whose keys rise and then fall, or the reverse."""
    k = exchange(k, 8, 8) if size > 8 else k
    k = exchange(k, 4, 4) if size > 4 else k
    k = exchange(k, 2, 2) if size > 2 else k
    return exchange(k, 1, 1)


cdef inline keys sort_lanes(keys k) noexcept nogil:
    k = exchange(k, 1, 1)
    k = merge_lanes(exchange(k, 3, 2), 2) if FLOATS > 2 else k
    k = merge_lanes(exchange(k, 7, 4), 4) if FLOATS > 4 else k
    return merge_lanes(exchange(k, 15, 8), 8) if FLOATS > 8 else k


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


cdef inline void sort_row(const index_t* columns, uint32_t n, Py_ssize_t n_readable, Py_ssize_t n_vectors, int shift,
                          uint32_t* row) noexcept nogil:
    """Write the places of a row's n entries in order of their columns. A place takes `shift` bits."""
    cdef Py_ssize_t v, bit, half = 1
    cdef uint32_t p
    if usually(n_readable >= n_vectors * FLOATS):  # reading past the row's end keeps its length out of the loop
        for p in range(<uint32_t>(n_vectors * FLOATS)):
            row[p] = <uint32_t>columns[p] << shift | p | -<uint32_t>(p >= n)
    else:
        for v in range(n_vectors * FLOATS):
            row[v] = <uint32_t>columns[min(v, n - 1)] << shift | v if v < n else 0xFFFFFFFFU
    for v in range(n_vectors):
        kstore(row + v * FLOATS, sort_lanes(kload(row + v * FLOATS)))
    while half < n_vectors:
        exchange_vectors(row, n_vectors, half, True)
        bit = half // 2
        while bit:
            exchange_vectors(row, n_vectors, bit, False)
            bit //= 2
        for v in range(n_vectors):
            kstore(row + v * FLOATS, merge_lanes(kload(row + v * FLOATS), FLOATS))
        half *= 2
    for p in range(<uint32_t>(n_vectors * FLOATS)):
        row[p] &= (1U << shift) - 1


cdef inline int compare(const void* a, const void* b) noexcept nogil:
    return ((<const uint64_t*>a)[0] > (<const uint64_t*>b)[0]) - ((<const uint64_t*>a)[0] < (<const uint64_t*>b)[0])


cdef inline Py_ssize_t room_to_sort(Py_ssize_t n_values) noexcept nogil:
    """The bytes that `sort_places` needs for so many entries."""
    return (n_values + SHORT_ROW) * (sizeof(uint32_t) + sizeof(uint64_t))


cdef inline void sort_places(const Matrix* X, const index_t* columns, Py_ssize_t first, Py_ssize_t last,
                             uint32_t* places) noexcept nogil:
    """For each of these rows in turn, write the places of its entries in order of their columns."""
    cdef Py_ssize_t i, p, n, start = span_of(X, columns, first).start, stop = span_of(X, columns, last - 1).stop
    cdef uint64_t* long_keys = <uint64_t*>(places + (stop - start + SHORT_ROW) // 2 * 2)
    cdef int shift = 0
    cdef Span row
    while shift < 31 and X.d << (shift + 1) <= 1LL << 32:
        shift += 1
    for i in range(first, last):
        row = span_of(X, columns, i)
        n = row.stop - row.start
        if usually(n <= SHORT_ROW and SHORT_ROW <= 1LL << shift):
            sort_row(columns + row.start, n, X.n_values - row.start, 2, shift, places)
        elif n <= 1LL << shift:
            sort_row(columns + row.start, n, X.n_values - row.start, (n + FLOATS - 1) // FLOATS, shift, places)
        else:  # the column and the place do not fit 32 bits together
            for p in range(n):
                long_keys[p] = <uint64_t>columns[row.start + p] << 32 | p
            qsort(long_keys, n, sizeof(uint64_t), compare)
            for p in range(n):
                places[p] = <uint32_t>long_keys[p]
        places += n
