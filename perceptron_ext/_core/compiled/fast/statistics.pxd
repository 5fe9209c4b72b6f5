# The column statistics of ../statistics.pyx and ../running_statistics.pyx.
# Lanes hold different columns, so each column's sums keep their order.

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, fabs
from libc.string cimport memcpy

from ..structs cimport N_EXTREMES, STATISTICS_ROWS, Matrix, StreamColumns, padded
from .matrix cimport Span, index_t, span_of, vectors_for, visited
from .vector cimport (IS_TRUE, LANES, prefetch, usually, value_t, vabs, vadd, vat_most, vdiv, vec, vfill, vfirst,
                      vgrow, vif_less, vload, vmax, vmul, vstore, vsub)


cdef inline void add_columns(const Matrix* X, const value_t* values, Py_ssize_t first, Py_ssize_t last, Py_ssize_t j,
                             double* statistics, const double* limits) noexcept nogil:
    """Up to LANES columns of a few dense rows, with their statistics held in registers."""
    cdef Py_ssize_t d = X.d, left = d - j, position, part, lane
    cdef vec zero = vfill(0), tiniest = vfill(5e-324), x, size, offset
    cdef vec typical = vfirst(limits + j, left) if limits else zero
    cdef vec reach = vfirst(limits + d + j, left) if limits else zero
    cdef vec[4] held
    cdef double[LANES] lanes
    cdef const value_t* row
    for part in range(4):
        held[part] = vfirst(statistics + part * d + j, left)
    reach = vif_less(zero, reach, reach, vfill(INFINITY))
    for position in range(first, last):
        row = values + visited(X, position) * X.row_step + j
        prefetch(row + 16 * X.row_step)
        x = vfirst(row, left)
        size = vabs(x)  # it is below the tiniest only if x is zero, so NaN counts, and spoils the statistics
        if limits:
            x = vif_less(reach, vabs(vsub(x, typical)), vif_less(size, vfill(INFINITY), typical, x), x)
        held[1] = vif_less(zero, held[0], held[1], vif_less(size, tiniest, zero, x))
        offset = vif_less(size, tiniest, zero, vsub(x, held[1]))
        held[0] = vadd(held[0], vif_less(size, tiniest, zero, vfill(1)))
        held[2] = vadd(held[2], offset)
        held[3] = vadd(held[3], vmul(offset, offset))
    for part in range(4):
        vstore(statistics + part * d + j if left >= LANES else &lanes[0], held[part])
        for lane in range(left if left < LANES else 0):
            statistics[part * d + j + lane] = lanes[lane]


cdef inline void add_dense_statistics(const Matrix* shared, const value_t* values, double* statistics,
                                      const double* limits) noexcept nogil:
    cdef Matrix X = shared[0]  # a local copy can stay in registers
    cdef Py_ssize_t lot, first, v
    for lot in range((X.n_visits + STATISTICS_ROWS - 1) // STATISTICS_ROWS):
        first = lot * STATISTICS_ROWS
        for v in range(vectors_for(X.d)):
            add_columns(&X, values, first, min(first + STATISTICS_ROWS, X.n_visits), v * LANES, statistics, limits)


cdef inline unsigned surely_unclipped(vec widest, vec count, vec shift, vec mean_square) noexcept nogil:
    """The columns in which no value of a lot is clipped, if none is further than `widest` from the mean before the lot.

    Let r = count / (count + the rows of a lot). Within the lot, the variance stays above r times what it was, and the
    mean moves by at most (1 - r) `widest`, so that each value stays within `widest` / r of it. The small constants
    allow for cancellation in the variance, for other rounding, and for underflow.
    """
    cdef vec r = vdiv(count, vadd(count, vfill(STATISTICS_ROWS)))
    cdef vec variance = vsub(vmul(mean_square, vfill(1 - 2.0 ** -30)), vmul(shift, shift))
    cdef vec limit = vmul(vmul(variance, vmax(vfill(64), vmul(count, vfill(1.0 / 32)))), vmul(vmul(r, r), r))
    return vat_most(vmul(widest, vadd(widest, vfill(1e-100))), vmul(limit, vfill(0.99)))


cdef inline bint draft_stream_columns(const Matrix* X, const value_t* values, const StreamColumns* s, Py_ssize_t first,
                                      Py_ssize_t j) noexcept nogil:
    """`add_columns` for a stream's draft. False if a value may be far, clipped, or among a column's first three."""
    cdef Py_ssize_t position, d = X.d, left = d - j
    cdef vec before = vfirst(s.statistics + j, left), count = before, start = vfirst(s.statistics + d + j, left)
    cdef vec total = vfirst(s.statistics + 2 * d + j, left), squares = vfirst(s.statistics + 3 * d + j, left)
    cdef vec zero = vfill(0), tiniest = vfill(5e-324), widest = zero, farthest = zero, x, size, offset
    cdef vec shift = vdiv(total, count), mean_square = vdiv(squares, count), never_far = tiniest if s.resist else zero
    cdef vec centre = vfirst(s.centre + j, left) if s.factor else zero
    cdef vec factor = vfirst(s.factor + j, left) if s.factor else zero
    cdef const value_t* row
    for position in range(first, first + STATISTICS_ROWS):
        row = values + visited(X, position) * X.row_step + j
        prefetch(row + STATISTICS_ROWS * X.row_step)
        x = vfirst(row, left)
        size = vabs(x)
        offset = vif_less(size, tiniest, zero, vsub(x, start))
        count = vadd(count, vif_less(size, tiniest, zero, vfill(1)))
        total, squares = vadd(total, offset), vadd(squares, vmul(offset, offset))
        widest = vgrow(widest, vif_less(size, tiniest, zero, vsub(offset, shift)))
        farthest = vgrow(farthest, vif_less(size, never_far, zero, vsub(x, centre)))
    vstore(s.draft + j, count)
    vstore(s.draft + padded(d) + j, start)
    vstore(s.draft + 2 * padded(d) + j, total)
    vstore(s.draft + 3 * padded(d) + j, squares)
    cdef unsigned plain = vat_most(vfill(3), before) & vat_most(squares, vfill(DBL_MAX))  # a NaN shows in the squares
    if s.resist:
        plain &= surely_unclipped(widest, before, shift, mean_square)
    plain |= vat_most(count, before)  # the lot has only zeros there
    return (plain & vat_most(vmul(farthest, factor), vfill(s.far))) == (1 << LANES) - 1


cdef inline Py_ssize_t add_ordinary_rows(const Matrix* X, const value_t* values, const StreamColumns* s,
                                         Py_ssize_t first) noexcept nogil:
    """Add lots of dense rows to a stream's statistics while all their values are ordinary. Returns where that ends."""
    cdef Py_ssize_t v, part
    while first + STATISTICS_ROWS <= X.n_visits:
        for v in range(vectors_for(X.d)):
            if not draft_stream_columns(X, values, s, first, v * LANES):
                return first
        for part in range(4):
            memcpy(s.statistics + part * X.d, s.draft + part * padded(X.d), X.d * sizeof(double))
        first += STATISTICS_ROWS
    return first


cdef inline void add_sparse_statistics(const Matrix* X, const value_t* values, const index_t* columns,
                                       double* statistics, const double* limits) noexcept nogil:
    """The CPU could not guess whether a value is its column's first, repeats that, or has limits. So only a wild value
    takes a branch.
    """
    cdef Py_ssize_t position, p, j, d = X.d
    cdef double* count
    cdef double x, offset
    cdef Span row
    for position in range(X.n_visits):
        row = span_of(X, columns, visited(X, position))
        for p in range(row.start, row.stop):
            x, j = values[p], columns[p]
            if not usually(x != 0):
                continue
            if limits and not usually(min(fabs(x - limits[j]) - limits[d + j], limits[d + j]) <= 0):
                x = limits[j] if fabs(x) < INFINITY and 0 < limits[d + j] < fabs(x - limits[j]) else x
            count = statistics + j
            count[d] += IS_TRUE[count[0] == 0] * x  # an unseen column holds zero there
            offset = x - count[d]
            count[0] += 1
            count[2 * d] += offset
            count[3 * d] += offset * offset


cdef inline void add_dense_extremes(const Matrix* X, const value_t* values, double* extremes) noexcept nogil:
    """Count each column's non-zeros and keep its highest and lowest. Each value sinks through the list to its place."""
    cdef Py_ssize_t lot, position, v, part, side, stride = padded(X.d)
    cdef vec[1 + 2 * N_EXTREMES] held
    cdef vec x, size, sinking, kept, zero = vfill(0), tiniest = vfill(5e-324)
    for lot in range((X.n_visits + 31) // 32):
        for v in range(vectors_for(X.d)):
            for part in range(1 + 2 * N_EXTREMES):
                held[part] = vload(extremes + part * stride + v * LANES)
            for position in range(32 * lot, min(32 * lot + 32, X.n_visits)):
                x = vfirst(values + visited(X, position) * X.row_step + v * LANES, X.d - v * LANES)
                size = vabs(x)
                held[0] = vadd(held[0], vif_less(size, tiniest, zero, vfill(1)))
                for side in range(2):
                    sinking = vif_less(size, tiniest, vfill(-INFINITY), vsub(zero, x) if side else x)
                    for part in range(1 + side * N_EXTREMES, 1 + (side + 1) * N_EXTREMES):
                        kept = held[part]
                        held[part], sinking = vmax(kept, sinking), vif_less(kept, sinking, kept, sinking)
            for part in range(1 + 2 * N_EXTREMES):
                vstore(extremes + part * stride + v * LANES, held[part])
