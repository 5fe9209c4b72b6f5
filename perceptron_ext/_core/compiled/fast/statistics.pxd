# The column statistics of ../statistics.pyx. Lanes hold different columns, so each column's sums keep their order.

from ..structs cimport Matrix
from .matrix cimport Span, index_t, span_of, vectors_for, visited
from .vector cimport LANES, prefetch, value_t, vabs, vadd, vec, vfill, vfirst, vif_less, vmul, vstore, vsub


cdef inline void add_columns(const Matrix* X, const value_t* values, Py_ssize_t first, Py_ssize_t last, Py_ssize_t j,
                             double* statistics) noexcept nogil:
    """Up to LANES columns of a few dense rows, with their statistics held in registers."""
    cdef Py_ssize_t d = X.d, left = d - j, position, part, lane
    cdef vec zero = vfill(0), tiniest = vfill(5e-324), x, offset
    cdef vec[4] held
    cdef double[LANES] lanes
    cdef const value_t* row
    for part in range(4):
        held[part] = vfirst(statistics + part * d + j, left)
    for position in range(first, last):
        row = values + visited(X, position) * X.row_step + j
        prefetch(row + 16 * X.row_step)
        x = vfirst(row, left)
        held[1] = vif_less(zero, held[0], held[1], x)
        # The test is "x is not zero", written so that NaN passes it and spoils the statistics.
        offset = vif_less(vabs(x), tiniest, zero, vsub(x, held[1]))
        held[0] = vadd(held[0], vif_less(vabs(x), tiniest, zero, vfill(1)))
        held[2] = vadd(held[2], offset)
        held[3] = vadd(held[3], vmul(offset, offset))
    for part in range(4):
        vstore(statistics + part * d + j if left >= LANES else &lanes[0], held[part])
        for lane in range(left if left < LANES else 0):
            statistics[part * d + j + lane] = lanes[lane]


cdef inline void add_dense_statistics(const Matrix* shared, const value_t* values, double* statistics) noexcept nogil:
    cdef Matrix X = shared[0]  # a local copy can stay in registers
    cdef Py_ssize_t lot, v
    for lot in range((X.n_visits + 15) // 16):
        for v in range(vectors_for(X.d)):
            add_columns(&X, values, 16 * lot, min(16 * lot + 16, X.n_visits), v * LANES, statistics)


cdef inline void add_sparse_statistics(const Matrix* X, const value_t* values, const index_t* columns,
                                       double* statistics) noexcept nogil:
    cdef Py_ssize_t position, p, d = X.d
    cdef double* count
    cdef double offset
    cdef Span row
    for position in range(X.n_visits):
        row = span_of(X, columns, visited(X, position))
        for p in range(row.start, row.stop):
            if values[p] != 0:
                count = statistics + columns[p]
                if count[0] == 0:
                    count[d] = values[p]
                offset = values[p] - count[d]
                count[0] += 1
                count[2 * d] += offset
                count[3 * d] += offset * offset
