"""Column statistics: over each column's non-zeros, their count, the first x₀, Σ (x - x₀) and Σ (x - x₀)²."""

from libc.math cimport fabs
from libc.stdint cimport int32_t

from .machine cimport accelerated, fast
from .rows cimport Row, Rows, expect, rows_of

from .. import types

cdef double SMALLEST_SCALE = types.SMALLEST_SCALE, FAR = types.FAR


cdef int add_row(Row x, double[:, ::1] statistics) except -1 nogil:
    cdef Py_ssize_t p, j
    cdef double offset
    for p in range(x.n):
        if x.values[p] != 0:
            j = x.columns[p]
            if statistics[0, j] == 0:
                statistics[1, j] = x.values[p]
            offset = x.values[p] - statistics[1, j]
            statistics[0, j] += 1
            statistics[2, j] += offset
            statistics[3, j] += offset * offset
    return 0


def observe(X, order, double[:, ::1] statistics):
    cdef Rows rows = rows_of(X, order, statistics.shape[1])
    cdef Row x = Row.__new__(Row)
    cdef Py_ssize_t position
    expect(statistics.shape[0] == 4)
    with nogil:
        if accelerated and (rows.matrix.index_size or rows.matrix.column_step == 1):
            fast.add_statistics(&rows.matrix, &statistics[0, 0])
        else:
            for position in range(rows.matrix.n_visits):
                rows.read(rows.visited(position), x)
                add_row(x, statistics)


def follow(X, order, double[:, ::1] statistics, scaling):
    if scaling is None:
        observe(X, order, statistics)
        return -1
    cdef Rows rows = rows_of(X, order, statistics.shape[1])
    cdef const double[::1] centre = scaling.centre
    cdef double[::1] factor = scaling.factor
    cdef const int32_t[::1] centred = scaling.centred
    cdef Row x = Row.__new__(Row)
    cdef Py_ssize_t position, p, j
    cdef bint far = False
    for position in range(rows.matrix.n_visits):
        rows.read(rows.visited(position), x)
        x.add_zeros(centred)
        for p in range(x.n):
            j = x.columns[p]
            if statistics[0, j] == 0 and fabs(x.values[p]) >= SMALLEST_SCALE:
                factor[j] = 1 / fabs(x.values[p])
            far |= fabs((x.values[p] - centre[j]) * factor[j]) > FAR
        add_row(x, statistics)
        if far:
            return position
    return -1
