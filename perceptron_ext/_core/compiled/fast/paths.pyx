"""The entries to the vector loops. Each picks the loop that is compiled for the storage of X.

This file is built once for each instruction set, and machine.pyx takes the table of the best one.
"""

from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

from ..structs cimport BY_COLUMN, CANONICAL, Block, FastPaths, Form, Matrix, Scoring, Status, StreamColumns, Training
from .decide cimport enter_classes, leave_classes
from .few_classes cimport train_few_classes
from .kernel_block cimport add_block_terms, count_block_lines, lay_out_strip
from .kernel_values cimport STRIP, VECTORS, exponentials
from .many_classes cimport train_many_classes
from .matrix cimport Span, all_within, form_of, index_t
from .predict cimport score_dense, score_sparse
from .row_scores cimport row_dots
from .shuffle cimport shuffle_rows
from .sparse_training cimport train_sparse_classes, train_sparse_two_classes
from .statistics cimport add_dense_extremes, add_dense_statistics, add_ordinary_rows, add_sparse_statistics
from .two_classes cimport train_two_classes
from .unsorted cimport LOT, copy_sorted
from .vector cimport value_t, vec


cdef struct Visits:
    Training* training
    Py_ssize_t first, last

cdef struct Statistics:
    double* values
    const double* limits

cdef struct StreamRows:
    const StreamColumns* columns
    Py_ssize_t first

cdef struct Extremes:
    double* values

cdef struct Range:
    double low, high

cdef struct Sorted:
    void* values
    void* columns

ctypedef fused job_t:
    Visits
    Scoring
    Statistics
    StreamRows
    Extremes
    Range
    Sorted

ctypedef fused sparse_value_t:
    double
    float


cdef Py_ssize_t on_dense(job_t* job, const Matrix* X, const value_t* values) noexcept nogil:
    cdef Py_ssize_t i
    if job_t is Visits:
        if job.training.weights.K == 1:
            return train_two_classes(job.training, values, job.first, job.last)
        return train_many_classes(job.training, values, job.first, job.last)
    elif job_t is Scoring:
        return score_dense(job, values)
    elif job_t is Statistics:
        add_dense_statistics(X, values, job.values, job.limits)
        return 0
    elif job_t is StreamRows:
        return add_ordinary_rows(X, values, job.columns, job.first)
    elif job_t is Extremes:
        add_dense_extremes(X, values, job.values)
        return 0
    elif job_t is Range:
        for i in range(X.n_rows):
            if not all_within(values + i * X.row_step, X.d, job.low, job.high):
                return False
        return True
    else:
        return 0  # dense rows are sorted


cdef Py_ssize_t on_sparse(job_t* job, const Matrix* X, const sparse_value_t* values,
                          const index_t* columns) noexcept nogil:
    cdef const index_t* starts = <const index_t*>X.starts
    cdef Py_ssize_t lot, start
    if job_t is Visits:
        if job.training.weights.K == 1:
            return train_sparse_two_classes(job.training, values, columns, job.first, job.last)
        return train_sparse_classes(job.training, values, columns, job.first, job.last)
    elif job_t is Scoring:
        return score_sparse(job, values, columns)
    elif job_t is Statistics:
        add_sparse_statistics(X, values, columns, job.values, job.limits)
        return 0
    elif job_t is Range:
        return all_within(values + starts[0], starts[X.n_rows] - starts[0], job.low, job.high)
    elif job_t is Sorted:
        for lot in range((X.n_rows + LOT - 1) // LOT):
            start = starts[LOT * lot]
            if not copy_sorted(X, values, columns, LOT * lot, min(LOT * lot + LOT, X.n_rows),
                               <sparse_value_t*>job.values + start, <index_t*>job.columns + start):
                return False
        return True
    else:
        return 0  # only dense rows have these fast paths


cdef Py_ssize_t run(job_t* job, const Matrix* X) noexcept nogil:
    if X.index_size == 0:
        if X.value_size == 8:
            return on_dense(job, X, <const double*>X.values)
        if X.value_size == 4:
            return on_dense(job, X, <const float*>X.values)
        return on_dense(job, X, <const uint8_t*>X.values)
    if X.index_size == 4:
        if X.value_size == 8:
            return on_sparse(job, X, <const double*>X.values, <const int32_t*>X.columns)
        return on_sparse(job, X, <const float*>X.values, <const int32_t*>X.columns)
    if X.value_size == 8:
        return on_sparse(job, X, <const double*>X.values, <const int64_t*>X.columns)
    return on_sparse(job, X, <const float*>X.values, <const int64_t*>X.columns)


cdef Py_ssize_t train(Training* t, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    """Train up to the first row that the loop is unsure of, and return its position; -1 if a score was not finite."""
    cdef Visits visits = Visits(t, first, last)
    if t.weights.K == 1:
        return run(&visits, &t.X)
    enter_classes(t)
    if t.weights.layout == BY_COLUMN and not t.X.index_size:
        first = train_few_classes(t, <const char*>t.X.values, first, last)
    else:
        first = run(&visits, &t.X)
    leave_classes(t)
    return first


cdef Status score(Scoring* job) noexcept nogil:
    return <Status>run(job, &job.X)


cdef void add_statistics(const Matrix* X, double* statistics, const double* limits) noexcept nogil:
    cdef Statistics job = Statistics(statistics, limits)
    run(&job, X)


cdef Py_ssize_t add_stream_statistics(const Matrix* X, const StreamColumns* columns, Py_ssize_t first) noexcept nogil:
    cdef StreamRows job = StreamRows(columns, first)
    return run(&job, X)


cdef void add_extremes(const Matrix* X, double* extremes) noexcept nogil:
    cdef Extremes job = Extremes(extremes)
    run(&job, X)


cdef void dots(const double* weights, Py_ssize_t K, const double* values, const int32_t* columns, Py_ssize_t n,
               double* out) noexcept nogil:
    """One row against K classifiers, in the defined order and without the biases. `out` is padded."""
    row_dots(weights, K, values, columns, Span(0, 0, n), <const int32_t*>NULL, out)


cdef void exp(double* values, Py_ssize_t n) noexcept nogil:
    """`arithmetic.exp`, in place."""
    cdef vec[VECTORS] strip
    cdef Py_ssize_t s, size
    for s in range((n + STRIP - 1) // STRIP):
        size = min(<Py_ssize_t>STRIP, n - s * STRIP) * sizeof(double)
        if size == sizeof(strip):
            memcpy(strip, values + s * STRIP, sizeof(strip))
            exponentials(strip)
            memcpy(values + s * STRIP, strip, sizeof(strip))
        else:
            exponentials(<vec*>memcpy(memset(strip, 0, sizeof(strip)), values + s * STRIP, size))
            memcpy(values + s * STRIP, strip, size)


cdef bint within(const Matrix* X, double low, double high) noexcept nogil:
    cdef Range job = Range(low, high)
    return run(&job, X)


cdef Form form(const Matrix* X) noexcept nogil:
    if X.index_size == 4:
        return form_of(X, <const int32_t*>X.columns, 0, X.n_rows)
    return form_of(X, <const int64_t*>X.columns, 0, X.n_rows) if X.index_size else CANONICAL


cdef bint sort_rows(const Matrix* X, void* values, void* columns) noexcept nogil:
    """Copy the rows to the same places in these arrays, each in order of its columns. False for lack of memory."""
    cdef Sorted job = Sorted(values, columns)
    return run(&job, X)


cdef bint lay_out(Block* block) noexcept nogil:
    """Lay out all strips of a block that keeps them. False if a row is too long, or not finite."""
    cdef Py_ssize_t s, n_lines = block.strips.n_lines
    for s in range(block.strips.count):
        if not lay_out_strip(block, s, block.strips.values + s * n_lines * STRIP, n_lines):
            return False
    return True


cdef FastPaths table = FastPaths(
    train=train, score=score, row_dots=dots, add_statistics=add_statistics, add_stream_statistics=add_stream_statistics,
    add_extremes=add_extremes, exp=exp, within=within, form=form, sort_rows=sort_rows, shuffle=shuffle_rows,
    count_lines=count_block_lines, lay_out=lay_out, add_terms=add_block_terms, strip_rows=STRIP,
)
PATHS = PyCapsule_New(&table, NULL, NULL)
