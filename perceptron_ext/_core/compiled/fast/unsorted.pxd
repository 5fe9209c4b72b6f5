# Sparse rows that are not sorted by column. Text vectorisers leave them so, and a score needs them in order.

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int64_t
from libc.stdlib cimport qsort

from ..structs cimport Matrix, Scoring
from .matrix cimport Span, index_t, span_of, vectors_for
from .quick_score cimport error_bound
from .row_scores cimport row_dots
from .vector cimport LANES, count_bits, value_t, vabs, vadd, vat_most, vec, vfill, vfirst, vfma, vload, vstore, vsum

cdef enum:
    SHORT_ROW = 256


cdef inline int compare(const void* a, const void* b) noexcept nogil:
    return ((<const int64_t*>a)[0] > (<const int64_t*>b)[0]) - ((<const int64_t*>a)[0] < (<const int64_t*>b)[0])


cdef inline void sort_each(const Matrix* X, const value_t* values, const index_t* columns, value_t* sorted_values,
                           index_t* sorted_columns, double* keys) noexcept nogil:
    """Each entry's key is its column and then its place. In a short row, counting smaller keys needs no branch."""
    cdef int64_t* long_keys = <int64_t*>keys
    cdef Py_ssize_t i, p, v, start, n, source, target
    for i in range(X.n_rows):
        start = span_of(X, columns, i).start
        n = span_of(X, columns, i).stop - start
        if n <= SHORT_ROW:
            for p in range(n):
                keys[p] = <double>columns[start + p] * SHORT_ROW + p
            vstore(keys + n, vfill(INFINITY))
        else:
            for p in range(n):
                long_keys[p] = <int64_t>columns[start + p] << 36 | p
            qsort(long_keys, n, sizeof(int64_t), compare)
        for p in range(n):
            if n <= SHORT_ROW:
                source, target = p, -1
                for v in range(vectors_for(n)):
                    target += count_bits(vat_most(vload(keys + v * LANES), vfill(keys[p])))
            else:
                source, target = long_keys[p] & ((1LL << 36) - 1), p
            sorted_values[start + target], sorted_columns[start + target] = values[start + source], columns[start + source]


cdef inline bint classify_unsorted(const Scoring* job, const value_t* values, const index_t* columns, Py_ssize_t first,
                                   Py_ssize_t last) noexcept nogil:
    """Name these rows' classes from quick scores, without sorting. False if scores are wanted, or a row is in doubt.

    The usual error bound also covers adding up repeated columns, in double precision. The weights count as a little
    larger than they are, so that the magnitude shows any values whose sum could overflow.
    """
    cdef Py_ssize_t i, p, k, v, winner, K = job.K
    cdef const double* bias = job.weights + job.X.d * K
    cdef double score, magnitude, best, second
    cdef vec magnitudes, w
    cdef Span row
    if sizeof(value_t) != 8 or not job.labels:
        return False
    for i in range(first, last):
        row = span_of(&job.X, columns, i)
        if K == 1:
            score, magnitude = bias[0], fabs(bias[0])
            for p in range(row.start, row.stop):
                score += values[p] * job.weights[columns[p]]
                magnitude += fabs(<double>values[p]) * (fabs(job.weights[columns[p]]) + 1e-100)
            winner, best, second = score > 0, fabs(score), 0
        else:
            row_dots(job.weights, K, values, columns, row, <const index_t*>NULL, job.scores)
            magnitudes, winner, best, second = vfill(0), 0, -INFINITY, -INFINITY
            for p in range(row.start, row.stop):
                for v in range(vectors_for(K)):
                    w = vfirst(job.weights + columns[p] * K + v * LANES, K - v * LANES)
                    magnitudes = vfma(vfill(fabs(<double>values[p])), vadd(vabs(w), vfill(1e-100)), magnitudes)
            magnitude = vsum(magnitudes)
            for k in range(K):
                score, magnitude = job.scores[k] + bias[k], magnitude + fabs(bias[k])
                winner, best, second = k if score > best else winner, max(best, score), max(second, min(best, score))
        if not (magnitude < 1e200 and best - second > error_bound(magnitude, row.stop - row.start)):
            return False
        job.out[i] = job.labels[winner]
    return True
