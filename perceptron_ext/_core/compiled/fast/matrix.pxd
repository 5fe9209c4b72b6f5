# Walking the rows of a Matrix. The loops are compiled for each type of value and of index.

from libc.stdint cimport int32_t, int64_t

from ..structs cimport BROKEN, CANONICAL, UNSORTED, Form, Matrix
from .vector cimport LANES, prefetch, value_t, vabs, vat_most, vec, vfill, vfirst, vfma, vsum

ctypedef fused index_t:
    int32_t
    int64_t


cdef struct Span:  # a sparse row: its number, and where its values start and stop
    Py_ssize_t i, start, stop


cdef inline Py_ssize_t visited(const Matrix* X, Py_ssize_t position) noexcept nogil:
    return X.order[position] if X.order else position


cdef inline Py_ssize_t upcoming(const Matrix* X, Py_ssize_t position) noexcept nogil:
    """The row to prefetch for a position that may lie past the end."""
    return visited(X, min(position, X.n_visits - 1))


cdef inline Span span_of(const Matrix* X, const index_t* columns, Py_ssize_t i) noexcept nogil:
    return Span(i, (<const index_t*>X.starts)[i], (<const index_t*>X.starts)[i + 1])


cdef inline Py_ssize_t vectors_for(Py_ssize_t n) noexcept nogil:
    return (n + LANES - 1) // LANES


cdef inline Py_ssize_t rows_ahead(const Matrix* X) noexcept nogil:
    """How far ahead to prefetch dense rows: about what one core can have on its way from memory."""
    return min(64, max(1, 12288 // (X.d * X.value_size)))


cdef inline void prefetch_bytes(const void* start, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t at = 64
    prefetch(start)
    while at < n:
        prefetch(<const char*>start + at)
        at += 64
    prefetch(<const char*>start + n - 1)


cdef inline bint all_finite(const double* values, Py_ssize_t n) noexcept nogil:
    """Zero times a value is zero, unless the value is infinite or NaN."""
    cdef vec zero = vfill(0), total = zero
    cdef Py_ssize_t v
    for v in range(vectors_for(n)):
        total = vfma(vfirst(values + v * LANES, n - v * LANES), zero, total)
    return vsum(total) == 0


cdef inline bint all_within(const value_t* values, Py_ssize_t n, double low, double high) noexcept nogil:
    """Whether every value is zero or has a magnitude from `low` to `high`."""
    cdef unsigned inside = (1 << LANES) - 1
    cdef Py_ssize_t v
    cdef vec size
    for v in range(vectors_for(n)):
        size = vabs(vfirst(values + v * LANES, n - v * LANES))
        inside &= vat_most(size, vfill(0)) | (vat_most(vfill(low), size) & vat_most(size, vfill(high)))
    return inside == (1 << LANES) - 1


cdef inline Form form_of(const Matrix* X, const index_t* columns, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    """Check some sparse rows. One pass over all their columns counts the descents, less those between two rows."""
    cdef const index_t* starts = <const index_t*>X.starts
    cdef index_t low = 0, high = 0, descents = 0
    cdef Py_ssize_t i, p
    if starts[first] < 0 or starts[last] > X.n_values:
        return BROKEN
    for i in range(first, last):
        if starts[i + 1] < starts[i] or starts[i + 1] > starts[last]:
            return BROKEN
        if starts[first] < starts[i] < starts[i + 1]:
            descents -= columns[starts[i]] <= columns[starts[i] - 1]
    if starts[first] < starts[last]:
        low = high = columns[starts[first]]
    for p in range(<Py_ssize_t>starts[first] + 1, starts[last]):
        descents += columns[p] <= columns[p - 1]
        low, high = min(low, columns[p]), max(high, columns[p])
    return BROKEN if low < 0 or high >= X.d else UNSORTED if descents else CANONICAL
