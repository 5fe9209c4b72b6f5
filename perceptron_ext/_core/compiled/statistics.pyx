"""Passes over X that learn nothing: the columns' statistics, the limits of their ordinary values, and rows' lengths."""

import numpy as np

from libc.math cimport INFINITY, fabs

from .machine cimport accelerated, fast
from .rows cimport Row, Rows, expect, rows_of
from .structs cimport N_EXTREMES, padded

from .. import types

cdef double FEWEST_VALUES = types.FEWEST_VALUES


def add_statistics(X, order, double[:, ::1] statistics, const double[:, ::1] limits=None):
    cdef Rows rows = rows_of(X, order, statistics.shape[1])
    cdef Row x = Row.__new__(Row)
    cdef Py_ssize_t position, p, j
    cdef double value, offset
    expect(statistics.shape[0] == 4)
    expect(limits is None or (limits.shape[0] == 2 and limits.shape[1] == statistics.shape[1]))
    if accelerated and (rows.matrix.index_size or rows.matrix.column_step == 1):
        with nogil:
            fast.add_statistics(&rows.matrix, &statistics[0, 0], NULL if limits is None else &limits[0, 0])
        return
    with nogil:
        for position in range(rows.matrix.n_visits):
            rows.read(rows.visited(position), x)
            for p in range(x.n):
                value, j = x.values[p], x.columns[p]
                if value == 0:
                    continue
                if limits is not None and 0 < limits[1, j] < fabs(value - limits[0, j]) and fabs(value) < INFINITY:
                    value = limits[0, j]
                if statistics[0, j] == 0:
                    statistics[1, j] = value
                offset = value - statistics[1, j]
                statistics[0, j] += 1
                statistics[2, j] += offset
                statistics[3, j] += offset * offset


def column_limits(X, order, double reach_factor, double[:, ::1] limits):
    cdef Rows rows = rows_of(X, order, limits.shape[1])
    cdef Py_ssize_t slot, j, rank
    cdef double low, high
    expect(limits.shape[0] == 2)
    cdef bint vectorised = accelerated and not rows.matrix.index_size and rows.matrix.column_step == 1
    columns = range(limits.shape[1]) if vectorised else assign_slots(rows, limits)
    # For each slot: the count of non-zeros, then the highest in falling order, then the same for the negated values.
    cdef double[:, ::1] extremes = np.empty((1 + 2 * N_EXTREMES, padded(len(columns))))
    for rank in range(extremes.shape[0]):
        for slot in range(extremes.shape[1]):
            extremes[rank, slot] = -INFINITY if rank else 0
    if vectorised:
        fast.add_extremes(&rows.matrix, &extremes[0, 0])
    else:
        add_extremes(rows, limits, extremes)
    for slot in range(len(columns)):
        j = slot if vectorised else columns[slot]
        if extremes[0, slot] >= FEWEST_VALUES:
            rank = min(N_EXTREMES - 1, 1 + <Py_ssize_t>extremes[0, slot] // 32)
            high, low = extremes[1 + rank, slot], -extremes[1 + N_EXTREMES + rank, slot]
            limits[0, j], limits[1, j] = low * 0.5 + high * 0.5, reach_factor * (high - low or fabs(high))


cdef list assign_slots(Rows rows, double[:, ::1] limits):
    """List the columns that have enough non-zeros. Until they are filled in, `limits` holds counts and slots."""
    cdef Row x = Row.__new__(Row)
    cdef Py_ssize_t position, p, j
    cdef list columns = []
    for position in range(rows.matrix.n_visits):
        rows.read(rows.visited(position), x)
        for p in range(x.n):
            j = x.columns[p]
            limits[0, j] += x.values[p] != 0
            if limits[0, j] == FEWEST_VALUES and limits[1, j] == 0:
                columns.append(j)
                limits[1, j] = len(columns)
    return columns


cdef int add_extremes(Rows rows, double[:, ::1] limits, double[:, ::1] extremes) except -1:
    cdef Row x = Row.__new__(Row)
    cdef Py_ssize_t position, p, slot, side, at
    cdef double value
    for position in range(rows.matrix.n_visits):
        rows.read(rows.visited(position), x)
        for p in range(x.n):
            limits[0, x.columns[p]], slot = 0, <Py_ssize_t>limits[1, x.columns[p]] - 1
            if slot < 0 or x.values[p] == 0:
                continue
            extremes[0, slot] += 1
            for side in range(2):
                value, at = -x.values[p] if side else x.values[p], (side + 1) * N_EXTREMES
                if value > extremes[at, slot]:
                    while at > 1 + side * N_EXTREMES and value > extremes[at - 1, slot]:
                        extremes[at, slot] = extremes[at - 1, slot]
                        at -= 1
                    extremes[at, slot] = value
    return 0


def squared_lengths(X, order, double[::1] lengths):
    cdef Rows rows = rows_of(X, order, -1)
    cdef Row x = Row.__new__(Row)
    cdef Py_ssize_t position, p
    cdef double total
    expect(lengths.shape[0] == rows.matrix.n_visits)
    for position in range(lengths.shape[0]):
        rows.read(rows.visited(position), x)
        total = 0
        for p in range(x.n):
            total += x.values[p] * x.values[p]
        lengths[position] = total
