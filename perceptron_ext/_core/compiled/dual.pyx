"""The dual form. A KernelBlock holds some rows, and adds terms to their scores, each row's in the order given."""

cimport cython
from libc.math cimport isfinite
from libc.stdint cimport int32_t, int64_t

from .machine cimport Scratch, fast
from .perceptron cimport Perceptron
from .rows cimport Examples, Row, Rows, aligned, examples_of, expect, rows_of, start_of
from .structs cimport PRECOMPUTED, Block, SupportRows, Term

from .. import kernels


@cython.final
cdef class KernelBlock:
    FEWEST_ROWS = kernels.GROUP

    cdef Rows X
    cdef const double[::1] support_values, support_lengths
    cdef const int32_t[::1] support_columns, support_starts
    cdef double[:, ::1] cache
    cdef Scratch scratch
    cdef Row kernel_row  # of a precomputed kernel
    cdef Block block

    def __init__(self, X, order, support, bint keep, double[:, ::1] cache):
        cdef Block* block = &self.block
        cdef SupportRows* s = &block.support
        kernel, s.gamma, s.degree, s.coef0, (values, columns, starts, (n_support, d)), lengths = support
        self.support_values, self.support_columns = aligned(values), aligned(columns)
        self.support_starts, self.support_lengths = aligned(starts), aligned(lengths)
        expect(len(values) == len(columns) and len(starts) - 1 == len(lengths) == n_support)
        s.kernel, s.values = kernels.KERNELS.index(kernel), start_of(self.support_values)
        s.columns, s.starts = start_of(self.support_columns), start_of(self.support_starts)
        s.lengths = start_of(self.support_lengths)
        self.X, self.scratch, self.kernel_row = rows_of(X, order, d), Scratch.__new__(Scratch), Row.__new__(Row)
        block.X = self.X.matrix
        block.strips.count = (block.X.n_visits + fast.strip_rows - 1) // fast.strip_rows
        if s.kernel == PRECOMPUTED:
            expect(block.X.n_rows == block.X.n_visits == d == n_support)
            return
        expect(block.X.value_size == 8 and (block.X.index_size == 4 or block.X.column_step == 1))
        if keep and cache is not None and cache.shape[0]:
            expect(cache.shape[1] >= block.strips.count * fast.strip_rows)
            self.cache, block.cache.values, block.cache.n_slots = cache, &cache[0, 0], cache.shape[0]
            block.cache.slot_of = <int32_t*>self.scratch.zeros(n_support, sizeof(int32_t))
        block.strips.kept, block.strips.longest = keep, kernels.LONGEST
        block.strips.line_of = <int32_t*>self.scratch.zeros(d, sizeof(int32_t))
        block.strips.n_lines = fast.count_lines(block)
        cdef Py_ssize_t n_values = block.strips.n_lines * fast.strip_rows * (block.strips.count if keep else 1)
        block.strips.values = <double*>self.scratch.zeros(n_values, sizeof(double))
        if keep and not fast.lay_out(block):
            raise FloatingPointError

    def add(self, const Term[::1] terms, double[:, :] scores):
        cdef Py_ssize_t at
        self.check(scores)
        expect(self.block.support.kernel != PRECOMPUTED)
        for at in range(terms.shape[0]):
            expect(0 <= terms[at].row < self.support_lengths.shape[0] and 0 <= terms[at].classifier < scores.shape[0])
        with nogil:
            self.add_terms(&terms[0] if terms.shape[0] else NULL, terms.shape[0], scores, 0)

    cdef int check(self, double[:, :] scores) except -1:
        return expect(scores.strides[1] == 8 and scores.shape[1] >= max(1, self.block.strips.count * fast.strip_rows))

    cdef int add_terms(self, const Term* terms, Py_ssize_t n, double[:, :] scores,
                       Py_ssize_t first_row) except -1 nogil:
        cdef Py_ssize_t at, p
        cdef Term term
        if self.block.support.kernel != PRECOMPUTED:
            if not fast.add_terms(&self.block, terms, n, &scores[0, 0], scores.strides[0] // 8, first_row):
                raise FloatingPointError
            return 0
        self.X.read(terms[0].row, self.kernel_row)  # only training comes here, with the terms of one row
        for at in range(n):
            term = terms[at]
            for p in range(self.kernel_row.n):
                scores[term.classifier, self.kernel_row.columns[p]] += term.coefficient * self.kernel_row.values[p]
        return 0

    def train(self, learner, examples, int64_t step, double[:, :] scores, Term[::1] log):
        cdef Perceptron perceptron = learner.perceptron
        cdef Examples viewed = examples_of(examples, perceptron.d)
        cdef Py_ssize_t n_logged, n = viewed.X.matrix.n_visits
        cdef Py_ssize_t most_moved = min(2, perceptron.K) if perceptron.rule.joint else perceptron.K
        self.check(scores)
        expect(scores.shape[0] == perceptron.K and log.shape[0] >= most_moved * (n if self.block.X.order else 1))
        expect(self.block.X.n_visits == (n if self.block.X.order else perceptron.d))
        perceptron.counts.step, perceptron.counts.mistakes, perceptron.counts.updates = step, 0, 0
        perceptron.counts.mean_start = learner.mean_start
        with nogil:
            n_logged = self.visit(perceptron, viewed, scores, log)
        return perceptron.counts.mistakes, perceptron.counts.updates, n_logged

    cdef Py_ssize_t visit(self, Perceptron perceptron, Examples examples, double[:, :] scores,
                          Term[::1] log) except -1 nogil:
        """The dual rule is the plain rule on a row's running scores. Each update is then added to all the scores."""
        cdef Py_ssize_t position, i, k, n_terms, n_logged = 0
        cdef double weight
        cdef bint is_window = self.block.X.order != NULL  # it is visited once, so the rows behind need no more terms
        for position in range(examples.X.matrix.n_visits):
            i = examples.X.visited(position)
            for k in range(perceptron.K):
                perceptron.scores[k] = scores[k, position if is_window else i] + perceptron.weights[perceptron.d, k]
                if not isfinite(perceptron.scores[k]):
                    raise FloatingPointError
            examples.X.read(i, perceptron.x)
            weight = 1 if examples.sample_weight is None else examples.sample_weight[i]
            if not perceptron.learn(examples.labels[i], weight):
                continue
            n_terms = 0
            for k in range(perceptron.K):
                if perceptron.rates[k] != 0:
                    log[n_logged + n_terms] = Term(i, k, perceptron.rates[k])
                    n_terms += 1
            if n_terms:
                self.add_terms(&log[n_logged], n_terms, scores, position if is_window else 0)
            n_logged += n_terms if is_window else 0
        return n_logged
