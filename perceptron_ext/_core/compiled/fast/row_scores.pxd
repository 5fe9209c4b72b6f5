# One row's products with the weights, added in the defined order. Lanes hold different classes.

from ..structs cimport Matrix
from .matrix cimport Span, index_t, span_of, upcoming
from .vector cimport LANES, prefetch, value_t, vadd, vec, vfill, vfirst, vmul, vstore


cdef inline double row_dot(const double* weights, const value_t* values, const index_t* columns,
                           Span row) noexcept nogil:
    """A row against a single classifier, without the bias."""
    cdef double total = 0
    cdef Py_ssize_t p
    for p in range(row.start, row.stop):
        total += <double>values[p] * weights[columns[p]]
    return total


cdef inline const index_t* columns_ahead(const Matrix* X, const index_t* columns, Py_ssize_t K, Py_ssize_t position,
                                         Py_ssize_t n) noexcept nogil:
    """n columns from the start of an upcoming row, or NULL if all the weights stay in the cache anyway."""
    if X.d * K <= 1 << 17:
        return NULL
    return columns + min(<size_t>span_of(X, columns, upcoming(X, position)).start, <size_t>(X.n_values - n))


cdef inline void row_dots_from(const double* weights, Py_ssize_t K, const value_t* values, const index_t* columns,
                               Span row, const index_t* later, Py_ssize_t k, int n_vectors, double* out) noexcept nogil:
    cdef vec[4] totals
    cdef vec x
    cdef const double* wanted
    # The last vector overlaps the one before, rather than reach into a cache line that it does not need.
    cdef Py_ssize_t p, at, left, j, tail = min((n_vectors - 1) * LANES, max(0, K - LANES) - k)
    cdef int v
    for v in range(n_vectors):
        totals[v] = vfill(0)
    for p in range(row.start, row.stop):
        x, at = vfill(values[p]), (columns[p] if columns else p - row.start) * K + k
        if later:
            wanted = weights + <size_t>later[p - row.start] * K + k
            for v in range(0, (n_vectors - 1) * LANES, 8):
                prefetch(wanted + v)
            prefetch(wanted + tail)
            prefetch(wanted + tail + LANES - 1)
        for v in range(n_vectors):
            left, j = LANES if v + 1 < n_vectors else K, v * LANES if v + 1 < n_vectors else tail
            totals[v] = vadd(totals[v], vmul(x, vfirst(weights + at + j, left)))
    for v in range(n_vectors):
        vstore(out + k + (v * LANES if v + 1 < n_vectors else tail), totals[v])


cdef inline void row_dots(const double* weights, Py_ssize_t K, const value_t* values, const index_t* columns, Span row,
                          const index_t* later, double* out) noexcept nogil:
    """A row against every classifier, without the biases. It is dense if `columns` is NULL.

    `out` is padded. The weights of the columns in `later` are prefetched.
    """
    cdef Py_ssize_t k = 0
    while K - k > 3 * LANES:
        row_dots_from(weights, K, values, columns, row, later, k, 4, out)
        k += 4 * LANES
    if K - k > 2 * LANES:
        row_dots_from(weights, K, values, columns, row, later, k, 3, out)
    elif K - k > LANES:
        row_dots_from(weights, K, values, columns, row, later, k, 2, out)
    elif K > k:
        row_dots_from(weights, K, values, columns, row, later, k, 1, out)
