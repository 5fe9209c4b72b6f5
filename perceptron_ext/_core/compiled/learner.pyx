"""Runs epochs. Each row goes to a fast path if one is sure of it, and otherwise to the plain rule."""

import numpy as np

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint64_t

from .machine cimport Scratch, accelerated, fast
from .perceptron cimport Perceptron
from .rows cimport Examples, aligned, examples_of, expect, start_of
from .structs cimport (BLOCK_ROWS, BY_CLASS, BY_COLUMN, MOST_CLASSES, MOST_COLUMNS, WINDOW_BLOCKS, Counts, Layout,
                       Training, padded)

cdef object empty = np.empty, zeros = np.zeros, INT32 = np.dtype(np.int32)

cdef enum:
    FEWEST_ROWS = 8  # that pay for setting up a fast path
    WORK_BETWEEN_SIGNALS = 1 << 27  # in multiplications


cdef class Learner:
    def __init__(self, parameters, scaling, rule):
        self.perceptron = Perceptron(parameters, scaling, rule)

    def train(self, examples, step):
        return self.train_share(examples, step, None, 0, 1, 0, None)[0]

    def train_epochs(self, examples, step, seed, first_epoch, n_epochs):
        return self.train_share(examples, step, seed, first_epoch, n_epochs, 0, None)

    cpdef list train_share(self, examples, int64_t step, seed, uint64_t first_epoch, Py_ssize_t n_epochs,
                           int first_class, uint8_t[:, ::1] wrong):
        cdef Run run = Run.__new__(Run)
        with self.lock:
            self.perceptron.counts.step, self.perceptron.counts.mean_start = step, self.mean_start
            self.perceptron.rule.first_class = first_class
            run.perceptron, run.examples = self.perceptron, examples_of(examples, self.perceptron.d)
            run.learner, run.scratch, run.wrong = self, Scratch.__new__(Scratch), wrong
            try:
                run.choose_path(n_epochs)
                return run.train_epochs(seed, first_epoch, n_epochs)
            finally:
                run.restore_layout()

    cdef int train_plainly(self, Examples examples, Py_ssize_t position) except -1 nogil:
        return self.perceptron.train(examples, position, position + 1)

    cdef Py_ssize_t rows_to_offer(self) noexcept nogil:
        """The most rows that a fast path may take from the present step on: those before the next penalty."""
        cdef Py_ssize_t period = self.perceptron.rule.period
        return period - self.perceptron.counts.step % period if period else INT32_MAX


@cython.final
cdef class Run:
    """One call of a Learner."""

    cdef Learner learner
    cdef Perceptron perceptron
    cdef Examples examples
    cdef Scratch scratch
    cdef uint8_t[:, ::1] wrong  # for each epoch and visit, if the caller wants to know
    cdef bint claimed, copied  # by a fast path; the weights, into its layout
    cdef Training job
    cdef double[:, :] callers_weights, callers_sums

    cdef list train_epochs(self, seed, uint64_t first_epoch, Py_ssize_t n_epochs):
        cdef Counts* counts = <Counts*>self.scratch.zeros(n_epochs, sizeof(Counts))
        cdef Py_ssize_t done = 0, n = self.examples.X.matrix.n_visits
        cdef Shuffler shuffler = None
        expect(self.wrong is None or (self.perceptron.K > 1 and self.wrong.shape[0] >= n_epochs))
        expect(self.wrong is None or (not self.perceptron.rule.joint and self.wrong.shape[1] == n))
        if seed is not None:
            shuffler = Shuffler(empty(n, INT32), self.examples.X.order if self.examples.X.matrix.order else None, seed)
            self.examples.X.visit(shuffler.order)
        self.job.X = self.examples.X.matrix
        with nogil:
            while done < n_epochs:
                if shuffler is not None:
                    shuffler.draw(first_epoch + done)
                self.job.y.wrong = NULL if self.wrong is None or n == 0 else &self.wrong[done, 0]
                self.perceptron.counts.mistakes = self.perceptron.counts.updates = 0
                self.train_epoch()
                counts[done] = self.perceptron.counts
                done += 1
                if self.perceptron.counts.updates == 0 and self.perceptron.rule.period == 0:
                    break
        return [(counts[n].mistakes, counts[n].updates) for n in range(done)]

    cdef int train_epoch(self) except -1 nogil:
        cdef Counts* counts = &self.perceptron.counts
        cdef Py_ssize_t stop, position = 0, n = self.job.X.n_visits
        # Laying out huge weights costs as much as dozens of rows, so calls are long, and Ctrl-C is looked for within.
        cdef Py_ssize_t row_work = 1 + self.perceptron.K * (self.job.X.n_values // max(1, self.job.X.n_rows))
        cdef Py_ssize_t piece = 4 + WORK_BETWEEN_SIGNALS // row_work, piece_end = piece
        cdef int64_t mistakes
        while position < n:
            if position == piece_end:
                piece_end += piece
                with gil:
                    PyErr_CheckSignals()
            stop = min(n, piece_end, position + self.learner.rows_to_offer()) if self.claimed else position
            if position < stop:
                self.job.counts = counts[0]
                position = fast.train(&self.job, position, stop)
                if position < 0:
                    raise FloatingPointError
                counts[0] = self.job.counts
                if position == stop:
                    self.perceptron.penalise_if_due()
                    continue
            mistakes = counts.mistakes
            self.learner.train_plainly(self.examples, position)
            if self.job.y.wrong:
                self.job.y.wrong[position] = counts.mistakes > mistakes
            position += 1
        return 0

    cdef bint is_claimed(self, Py_ssize_t n_rows) except -1:
        """Whether a fast path takes these settings and this storage, and whether so many rows pay for setting it up."""
        cdef Perceptron p = self.perceptron
        if not accelerated or n_rows < FEWEST_ROWS or (p.K > 1 and p.rule.watch_mean):
            return False
        if not self.job.X.index_size:
            return self.job.X.column_step == 1
        if p.rule.zero_is_positive:
            return False
        if p.factor is not None and p.centred.shape[0] and 512 * n_rows < p.d:  # it needs scratch for every column
            return False
        return p.weights.is_c_contig() and (p.sums is None or p.sums.is_c_contig())

    cdef int choose_path(self, Py_ssize_t n_epochs) except -1:
        """If a fast path claims the rows, describe them to it, and give it its scratch arrays."""
        cdef Perceptron p = self.perceptron
        cdef Training* job = &self.job
        job.X, job.rule = self.examples.X.matrix, p.rule
        cdef bint dense = job.X.index_size == 0
        self.claimed = self.is_claimed(job.X.n_visits * n_epochs)
        if not self.claimed:
            return 0
        job.y.classes, job.y.sample_weight = start_of(self.examples.labels), start_of(self.examples.sample_weight)
        job.y.rest_factors = start_of(p.rest_factors)
        job.weights.layout = layout_for(p.d, p.K, p.sums is not None) if dense else BY_COLUMN
        if dense:
            self.callers_weights, self.callers_sums, self.copied = p.weights, p.sums, True
            p.weights, p.sums = laid_out(p.weights, job.weights.layout), laid_out(p.sums, BY_CLASS)
        job.weights.values, job.weights.K = &p.weights[0, 0], p.K
        job.weights.column_step, job.weights.class_step = p.weights.strides[0] // 8, p.weights.strides[1] // 8
        if p.sums is not None:
            job.weights.sums = &p.sums[0, 0]
            job.weights.sums_column_step, job.weights.sums_class_step = p.sums.strides[0] // 8, p.sums.strides[1] // 8
        if p.factor is not None:
            job.scaling.centre, job.scaling.factor = start_of(p.centre), start_of(p.factor)
            job.scaling.centred, job.scaling.n_centred = start_of(p.centred), p.centred.shape[0]
        return self.allocate(dense)

    cdef int allocate(self, bint dense) except -1:
        cdef Training* job = &self.job
        cdef Py_ssize_t K = job.weights.K, d = job.X.d
        cdef Py_ssize_t longest = d + 16 if dense else min(d, job.X.n_values) + job.scaling.n_centred
        if job.scaling.factor:
            job.row.direction = <double*>self.scratch.zeros(longest, sizeof(double))
        if job.scaling.n_centred and not dense:
            job.row.by_column = <double*>self.scratch.zeros(d, sizeof(double))
        if K == 1:
            return 0
        job.classes.bias = <double*>self.scratch.zeros(padded(K), sizeof(double))
        job.classes.bias_sums = <double*>self.scratch.zeros(padded(K), sizeof(double))
        job.classes.scores = <double*>self.scratch.zeros(2 * padded(K), sizeof(double))
        job.classes.own_class = <double*>self.scratch.zeros(2 * padded(K) + 1, sizeof(double))
        job.classes.moved = <int32_t*>self.scratch.zeros(K, sizeof(int32_t))
        job.classes.rates = <double*>self.scratch.zeros(K, sizeof(double))
        if job.weights.layout == BY_CLASS:
            job.float32.values = <float*>self.scratch.zeros((K + K % 2) * (d + 16), sizeof(float))
            job.float32.largest = <float*>self.scratch.zeros(d + 16, sizeof(float))
        return 0

    cdef int restore_layout(self) except -1:
        if self.copied:
            copy(self.perceptron.weights, self.callers_weights)
            if self.callers_sums is not None:
                copy(self.perceptron.sums, self.callers_sums)
            self.perceptron.weights, self.perceptron.sums = self.callers_weights, self.callers_sums
        return 0


cdef Layout layout_for(Py_ssize_t d, Py_ssize_t K, bint averaged) noexcept:
    """By column, an update takes a vector for each column, which pays only for narrow rows and a few classes."""
    cdef bint narrow = d <= MOST_COLUMNS and (d * padded(K) <= 512 or not averaged)
    return BY_COLUMN if narrow and 1 < K <= MOST_CLASSES else BY_CLASS


cdef double[:, :] laid_out(double[:, :] weights, Layout layout):
    """A copy in which each column's weights, or each class's, start on a cache line and are followed by zeros."""
    if weights is None:
        return weights
    cdef double[:, :] wanted = weights if layout == BY_COLUMN else weights.T
    cdef Py_ssize_t length = wanted.shape[1]
    cdef double[:, :] room = zeros((wanted.shape[0], padded(length) + (8 if layout == BY_COLUMN else 16)))
    cdef Py_ssize_t skipped = -<size_t>&room[0, 0] // 8 % 8
    room = room[:, skipped:skipped + length]
    copy(wanted, room)
    return room if layout == BY_COLUMN else room.T


cdef int copy(const double[:, :] source, double[:, :] target) except -1 nogil:
    """Copy in bands of eight rows, so that both sides use whole cache lines whatever their layouts."""
    cdef Py_ssize_t band, i, j, n = source.shape[0]
    for band in range(padded(n) // 8):
        for j in range(source.shape[1]):
            for i in range(8 * band, min(8 * band + 8, n)):
                target[i, j] = source[i, j]
    return 0


@cython.final
cdef class Shuffler:
    """Writes each epoch's order of `rows` to `order`; of all rows, if `rows` is None."""

    cdef int32_t[::1] order
    cdef const int32_t[::1] rows
    cdef uint64_t seed
    cdef Scratch scratch
    cdef int32_t* blocks  # the order of the blocks, and of the rows within a window

    def __init__(self, order, rows, seed):
        cdef Py_ssize_t n = len(order), window = BLOCK_ROWS * WINDOW_BLOCKS
        self.order, self.rows, self.seed, self.scratch = order, rows, seed, Scratch.__new__(Scratch)
        expect(rows is None or len(rows) == n)
        self.blocks = <int32_t*>self.scratch.zeros(n // BLOCK_ROWS + 1 + window, 4) if n > window else NULL

    cdef int draw(self, uint64_t epoch) except -1 nogil:
        cdef Py_ssize_t i
        fast.shuffle(<int32_t*>start_of[int32_t](self.order), self.order.shape[0], self.seed, epoch, self.blocks)
        for i in range(0 if self.rows is None else self.order.shape[0]):
            self.order[i] = self.rows[self.order[i]]
        return 0


def shuffle(out, rows, seed, uint64_t epoch):
    cdef Shuffler shuffler = Shuffler(out, aligned(rows), seed)
    with nogil:
        shuffler.draw(epoch)
