"""Probabilities as a softmax of the scores, and its temperature. fallback/probabilities.py explains the method."""

import numpy as np

from libc.math cimport isfinite, sqrt
from libc.stdint cimport int32_t

from .machine cimport fast
from .rows cimport expect

from .. import types

cdef double WILD_RANGE = types.WILD_RANGE

cdef enum:
    VALUES_AT_A_TIME = 1024


cdef inline double write_gaps(const double[:, ::1] scores, Py_ssize_t i, double unit, double least,
                              double[:, ::1] gaps) except? -1 nogil:
    """Write how far each class of row i is behind the best, and return the best score. One score s stands for 0, s."""
    cdef Py_ssize_t k, n_missing = gaps.shape[1] - scores.shape[1]
    cdef double top = 0 if n_missing else scores[i, 0]
    for k in range(scores.shape[1]):
        top = max(top, scores[i, k])
    if n_missing:
        gaps[i, 0] = max(-top / unit, least)
    for k in range(scores.shape[1]):
        gaps[i, k + n_missing] = max((scores[i, k] - top) / unit, least)
    return top


def softmax(const double[:, ::1] scores, double temperature, double[:, ::1] out):
    cdef Py_ssize_t lot, first, last, i, k, n = out.shape[0], K = out.shape[1], n_missing = K - scores.shape[1]
    cdef Py_ssize_t size = 1 + VALUES_AT_A_TIME // K
    cdef double[VALUES_AT_A_TIME] tops
    cdef double total
    cdef bint behind
    expect(scores.shape[0] == n and K == max(2, scores.shape[1]))
    with nogil:
        for lot in range((n + size - 1) // size):
            first, last = lot * size, min(lot * size + size, n)
            for i in range(first, last):
                tops[i - first] = write_gaps(scores, i, temperature, -709, out)
            fast.exp(&out[first, 0], (last - first) * K)
            for i in range(first, last):
                total = 0
                for k in range(K):
                    behind = (0 if k < n_missing else scores[i, k - n_missing]) < tops[i - first]
                    out[i, k] = min(out[i, k], 1 - behind * 2.0 ** -51)
                    total += out[i, k]
                for k in range(K):
                    out[i, k] /= total


cdef double typical_range(const double[:, ::1] scores) except -1:
    """The median distance from a row's lowest score to its highest; the largest if that is zero."""
    array = np.empty(scores.shape[0])
    cdef double[::1] ranges = array
    cdef Py_ssize_t i, k
    cdef double low, high
    for i in range(scores.shape[0]):
        low = high = 0 if scores.shape[1] == 1 else scores[i, 0]
        for k in range(scores.shape[1]):
            low, high = min(low, scores[i, k]), max(high, scores[i, k])
        ranges[i] = high - low
        if not isfinite(ranges[i]):
            raise FloatingPointError
    array.sort()
    return ranges[ranges.shape[0] // 2] or ranges[ranges.shape[0] - 1]


def fit_temperature(const double[:, ::1] scores, const int32_t[::1] labels, const double[::1] sample_weight):
    cdef Py_ssize_t i, k, n = scores.shape[0], K = max(2, scores.shape[1])
    expect(0 < n == labels.shape[0] and (sample_weight is None or sample_weight.shape[0] == n))
    cdef double unit = typical_range(scores), doubt = 1.0 / (n + 2), observed = 0, low = 0.125, high = 128
    cdef double total, lowest, weighted, expected, sharpness
    if unit == 0:
        return 1.0
    cdef double[:, ::1] gaps = np.empty((n, K)), odds = np.empty((n, K))
    for i in range(n):
        write_gaps(scores, i, unit, -WILD_RANGE, gaps)
        total = lowest = 0
        for k in range(K):
            lowest = min(lowest, gaps[i, k])
        for k in range(K):
            gaps[i, k] = max(gaps[i, k], -4) if lowest > -WILD_RANGE else 0
            total += gaps[i, k]
        expect(0 <= labels[i] < K)
        total = (1 - doubt) * gaps[i, labels[i]] + doubt * (total / K)
        observed += total if sample_weight is None else sample_weight[i] * total
    for _ in range(7):
        sharpness, expected = sqrt(low * high), 0
        for i in range(n):
            for k in range(K):
                odds[i, k] = sharpness * gaps[i, k]
        fast.exp(&odds[0, 0], n * K)
        for i in range(n):
            total = weighted = 0
            for k in range(K):
                total += odds[i, k]
                weighted += odds[i, k] * gaps[i, k]
            expected += weighted / total if sample_weight is None else sample_weight[i] * (weighted / total)
        low, high = (sharpness, high) if expected < observed else (low, sharpness)
    return unit / sqrt(low * high)
