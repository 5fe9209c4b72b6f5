# Sparse rows that are not sorted by column. Text vectorisers leave them so, and a score needs them in order.
# The functions here take a few hundred rows at a time, whose entries stay in the cache between sorting and use.

from libc.math cimport fabs
from libc.stdint cimport uint32_t
from libc.stdlib cimport free

from ..structs cimport Matrix, Scoring
from .matrix cimport Span, index_t, span_of
from .quick_score cimport error_bound
from .sort cimport sorted_places
from .vector cimport value_t

cdef enum:
    LOT = 256  # rows


cdef inline bint copy_sorted(const Matrix* X, const value_t* values, const index_t* columns, Py_ssize_t first,
                             Py_ssize_t last, value_t* new_values, index_t* new_columns) noexcept nogil:
    """Copy these rows to the start of the new arrays, each in order of its columns. False for lack of memory."""
    cdef uint32_t* places = sorted_places(X, columns, first, last)
    cdef Py_ssize_t i, p, start = span_of(X, columns, first).start
    cdef Span row
    for i in range(first, last if places else first):
        row = span_of(X, columns, i)
        for p in range(row.start - start, row.stop - start):
            new_values[p], new_columns[p] = values[row.start + places[p]], columns[row.start + places[p]]
    free(places)
    return places != NULL


cdef inline bint unsorted_dots(const Scoring* job, const value_t* values, const index_t* columns, Py_ssize_t first,
                               Py_ssize_t last, double* dots) noexcept nogil:
    """Each row against a single classifier, in the defined order. False if a row repeats a column."""
    cdef uint32_t* places = sorted_places(&job.X, columns, first, last)
    cdef Py_ssize_t i, p, at, previous, start = span_of(&job.X, columns, first).start
    cdef bint distinct = places != NULL
    cdef double total
    cdef Span row
    for i in range(first, last if places else first):
        row, total, previous = span_of(&job.X, columns, i), 0, -1
        for p in range(row.start - start, row.stop - start):
            at = row.start + places[p]
            total += <double>values[at] * job.weights[columns[at]]
            distinct, previous = distinct & (columns[at] != previous), columns[at]
        dots[i - first] = total
    free(places)
    return distinct


cdef inline bint classify_as_stored(const Scoring* job, const value_t* values, const index_t* columns, Py_ssize_t first,
                                    Py_ssize_t last) noexcept nogil:
    """Tell two classes apart by quick scores, without sorting. False if a row is in doubt.

    The usual error bound also covers adding up repeated columns, in double precision. The weights count as a little
    larger than they are, so that the magnitude shows any values whose sum could overflow.
    """
    cdef Py_ssize_t i, p
    cdef double score, magnitude, bias = job.weights[job.X.d]
    cdef Span row
    for i in range(first, last):
        row, score, magnitude = span_of(&job.X, columns, i), bias, fabs(bias)
        for p in range(row.start, row.stop):
            score += values[p] * job.weights[columns[p]]
            magnitude += fabs(<double>values[p]) * (fabs(job.weights[columns[p]]) + 1e-100)
        if not (magnitude < 1e200 and fabs(score) > error_bound(magnitude, row.stop - row.start)):
            return False
        job.out[i] = job.labels[score > 0]
    return True
