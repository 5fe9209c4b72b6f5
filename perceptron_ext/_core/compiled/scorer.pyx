"""Scores and classes for many rows: by a fast path if one claims them, and otherwise by the plain rule."""

import numpy as np

cimport cython
from libc.math cimport isfinite
from libc.stdint cimport int64_t

from .machine cimport Scratch, accelerated, fast
from .perceptron cimport predict, score
from .rows cimport Row, Rows, aligned, expect, rows_of
from .structs cimport (CANONICAL, MOST_TILE_ROWS, NOT_CANONICAL, NOT_FINITE, TILE_COLUMNS, Matrix, Scoring, Status,
                       padded)

from ..types import NotCanonical


@cython.final
cdef class Scorer:
    cdef const double[:, ::1] weights, sums
    cdef const int64_t[::1] labels
    cdef Row row  # scratch for `classify_row`, made on its first call
    cdef double[::1] row_scores

    def __init__(self, weights, sums, labels):
        self.weights, self.sums, self.labels = aligned(weights), aligned(sums), aligned(labels)
        expect(len(labels) == max(2, self.weights.shape[1]) and (sums is None or sums.shape == weights.shape))

    def scores(self, X, order, double per_step, out):
        cdef Rows rows = rows_of(X, order, self.weights.shape[0] - 1)
        cdef double[:, ::1] scores = out.reshape(rows.matrix.n_visits, self.weights.shape[1])
        cdef Row x = Row.__new__(Row)
        cdef Py_ssize_t position
        if scores.shape[0] == 0 or self.by_fast_path(&rows.matrix, NULL, &scores[0, 0]):
            return
        with nogil:
            for position in range(scores.shape[0]):
                rows.read(rows.visited(position), x)
                self.score_row(x, per_step, scores[position])

    def classify(self, X, order, double per_step, out):
        cdef Rows rows = rows_of(X, order, self.weights.shape[0] - 1)
        cdef int64_t[::1] labels = out if out.dtype is INT64 else out.view(INT64)
        cdef Row x = Row.__new__(Row)
        cdef Py_ssize_t position
        expect(labels.shape[0] == rows.matrix.n_visits)
        if labels.shape[0] == 0 or self.by_fast_path(&rows.matrix, <const double*>&self.labels[0], <double*>&labels[0]):
            return
        cdef double[::1] scores = np.empty(self.weights.shape[1])
        with nogil:
            for position in range(labels.shape[0]):
                rows.read(rows.visited(position), x)
                self.score_row(x, per_step, scores)
                labels[position] = self.labels[predict(scores)]

    @cython.critical_section
    def classify_row(self, X, double per_step):
        if self.row is None:
            self.make_row_scratch()
        if not self.row.read_alone(X, self.weights.shape[0] - 1):
            return -1
        try:
            self.score_row(self.row, per_step, self.row_scores)
        except FloatingPointError:
            return -1
        return predict(self.row_scores)

    cdef int score_row(self, Row x, double per_step, double[::1] scores) except -1 nogil:
        """The plain score. A stream's uses its mean weights, worked out only where the row needs them."""
        cdef Py_ssize_t p, k, bias = self.weights.shape[0] - 1
        cdef double total
        if self.sums is None:
            return score(x, self.weights, scores)
        for k in range(scores.shape[0]):
            total = 0
            for p in range(x.n):
                total += x.values[p] * (self.weights[x.columns[p], k] - self.sums[x.columns[p], k] * per_step)
            scores[k] = total + (self.weights[bias, k] - self.sums[bias, k] * per_step)
            if not isfinite(scores[k]):
                raise FloatingPointError
        return 0

    cdef int make_row_scratch(self) except -1:
        self.row_scores, self.row = np.empty(self.weights.shape[1]), Row.__new__(Row)
        return 0

    cdef bint by_fast_path(self, const Matrix* X, const double* labels, double* out) except -1:
        """Fill in the output, if a fast path claims these rows. If not, check that the plain rule can read them."""
        cdef Scratch scratch = Scratch.__new__(Scratch)
        cdef Scoring job = Scoring(X[0], &self.weights[0, 0], self.weights.shape[1], labels, out, NULL, NULL)
        cdef bint many = X.n_visits >= MOST_TILE_ROWS
        cdef Py_ssize_t width = padded(min(X.d, <Py_ssize_t>TILE_COLUMNS))
        cdef Status status
        cdef bint readable = X.index_size or X.column_step == 1 or (X.row_step == 1 and many and not X.order)
        if not (accelerated and readable and self.sums is None):
            if not X.order and fast.form(X) != CANONICAL:
                raise NotCanonical
            return False
        job.scores = <double*>scratch.zeros(padded(job.K) * (MOST_TILE_ROWS if many else 1), sizeof(double))
        if many and not X.index_size:
            job.tile = <double*>scratch.zeros(MOST_TILE_ROWS * width, sizeof(double))
        with nogil:
            status = fast.score(&job)
        if status == NOT_FINITE:
            raise FloatingPointError
        if status == NOT_CANONICAL:
            raise NotCanonical
        return True


cdef object INT64 = np.dtype(np.int64)
