"""The rows of X in any storage, as typed memoryviews; and one row of them, as float64."""

import numpy as np

cimport cython
from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.string cimport memcpy

cdef object empty = np.empty, ndarray = np.ndarray, INT32 = np.dtype(np.int32)
cdef frozenset VALUE_TYPES = frozenset(map(np.dtype, (np.float64, np.float32, np.uint8)))
cdef frozenset INDEX_TYPES = frozenset(map(np.dtype, (np.int32, np.int64)))


cdef object aligned(array):
    """The array, or a copy if unpickling has left it at an address that its items may not have."""
    return array if array is None or array.flags.aligned else array.copy()


@cython.final
cdef class Row:
    """The first `n` values are the row's, each with its column, in increasing order. A dense row has every column."""

    cdef int grow(self, Py_ssize_t n) except -1 with gil:
        """Make room for n values, and keep those that are there."""
        cdef Py_ssize_t p, capacity = n + n // 4
        cdef double[::1] values = empty(capacity)
        cdef int32_t[::1] columns = empty(capacity, INT32)
        for p in range(min(self.n, capacity)):
            values[p], columns[p] = self.values[p], self.columns[p]
        self.values, self.columns, self.capacity = values, columns, capacity
        return 0

    cdef int add_zeros(self, const int32_t[::1] columns, Py_ssize_t d) except -1 nogil:
        """Give the row a zero in each of these sorted columns that it lacks, unless it has all d."""
        cdef Py_ssize_t c, p = 0, missing = 0
        for c in range(columns.shape[0] if self.n < d else 0):
            while p < self.n and self.columns[p] < columns[c]:
                p += 1
            missing += p == self.n or self.columns[p] != columns[c]
        if self.n + missing > self.capacity:
            self.grow(self.n + missing)
        p, c, self.n = self.n - 1, columns.shape[0] - 1, self.n + missing
        while missing:  # from the end, each value moves up by the number of zeros that go before it
            if p >= 0 and self.columns[p] >= columns[c]:
                self.values[p + missing], self.columns[p + missing] = self.values[p], self.columns[p]
                c -= self.columns[p] == columns[c]
                p -= 1
            else:
                self.values[p + missing], self.columns[p + missing] = 0, columns[c]
                c -= 1
                missing -= 1
        return 0

    cdef bint read_alone(self, X, Py_ssize_t d) except -1:
        """Read an array of shape (1, d), or the values and columns of one canonical sparse row. False for all else.

        This is the one entry that takes raw buffers, since a typed memoryview costs more than the row's whole score.
        """
        cdef Py_buffer view
        cdef Py_ssize_t p, n, step
        cdef int64_t column = -1, previous
        cdef bint sparse = type(X) is tuple
        values, columns = <tuple>X if sparse else (X, X)
        if type(values) is not ndarray or type(columns) is not ndarray:
            return False
        if values.dtype not in VALUE_TYPES:
            return False
        PyObject_GetBuffer(values, &view, PyBUF_STRIDES)
        try:
            if view.ndim != 1 if sparse else view.ndim != 2 or view.shape[0] != 1 or view.shape[1] != d:
                return False
            n, step = view.shape[view.ndim - 1], view.strides[view.ndim - 1]
            if n > self.capacity:
                self.grow(n)
            for p in range(n):
                self.values[p], self.columns[p] = value_at(<char*>view.buf + p * step, view.itemsize), p
            self.n = n
        finally:
            PyBuffer_Release(&view)
        if not sparse:
            return True
        if columns.dtype not in INDEX_TYPES:
            return False
        PyObject_GetBuffer(columns, &view, PyBUF_STRIDES)
        cdef bint canonical = view.ndim == 1 and view.shape[0] == n
        for p in range(n if canonical else 0):
            previous, column = column, index_at(<char*>view.buf + p * view.strides[0], view.itemsize)
            self.columns[p], canonical = column, canonical and previous < column < d
        PyBuffer_Release(&view)
        return canonical


cdef inline double value_at(const char* item, Py_ssize_t size) noexcept nogil:
    """An item of a raw buffer, which may lie at any address."""
    cdef double wide
    cdef float narrow
    if size == 8:
        return (<double*>memcpy(&wide, item, 8))[0]
    return (<float*>memcpy(&narrow, item, 4))[0] if size == 4 else <uint8_t>item[0]


cdef inline int64_t index_at(const char* item, Py_ssize_t size) noexcept nogil:
    cdef int64_t wide
    cdef int32_t narrow
    return (<int64_t*>memcpy(&wide, item, 8))[0] if size == 8 else (<int32_t*>memcpy(&narrow, item, 4))[0]


@cython.final
cdef class Rows:
    """A matrix, and the order in which to visit its rows. `matrix` describes the same memory to the vector loops."""

    cdef int view_dense(self, X) except -1:
        cdef Matrix* m = &self.matrix
        m.value_size, (m.n_rows, m.d), (row_stride, column_stride) = X.itemsize, X.shape, X.strides
        m.row_step, m.n_values = <Py_ssize_t>row_stride // m.value_size, m.n_rows * m.d
        m.column_step = <Py_ssize_t>column_stride // m.value_size if m.d > 1 else 1
        if m.value_size == 8:
            self.dense_f64 = X
            m.values = &self.dense_f64[0, 0] if m.n_values else NULL
        elif m.value_size == 4:
            self.dense_f32 = X
            m.values = &self.dense_f32[0, 0] if m.n_values else NULL
        else:
            self.dense_u8 = X
            m.values = &self.dense_u8[0, 0] if m.n_values else NULL
        return 0

    cdef int view_sparse(self, X) except -1:
        cdef Matrix* m = &self.matrix
        values, columns, starts, (m.n_rows, m.d) = X
        m.value_size, m.index_size, m.n_values = values.itemsize, columns.itemsize, min(len(values), len(columns))
        expect(len(starts) == m.n_rows + 1)
        if m.value_size == 8:
            self.values_f64 = aligned(values)
            m.values = start_of(self.values_f64)
        else:
            self.values_f32 = aligned(values)
            m.values = start_of(self.values_f32)
        if m.index_size == 4:
            self.columns_i32, self.starts_i32 = aligned(columns), aligned(starts)
            m.columns, m.starts = start_of(self.columns_i32), start_of(self.starts_i32)
        else:
            self.columns_i64, self.starts_i64 = aligned(columns), aligned(starts)
            m.columns, m.starts = start_of(self.columns_i64), start_of(self.starts_i64)
        return 0

    cdef void visit(self, const int32_t[::1] order) noexcept:
        self.order, self.matrix.order, self.matrix.n_visits = order, start_of(order), order.shape[0]

    cdef Py_ssize_t visited(self, Py_ssize_t position) except -1 nogil:
        """The number of the row that is visited at this position."""
        return self.order[position] if self.matrix.order else position

    cdef int read(self, Py_ssize_t i, Row x) except -1 nogil:
        """Copy row i into x. Sparse rows must be canonical."""
        cdef int value_size = self.matrix.value_size, index_size = self.matrix.index_size
        cdef Py_ssize_t p, start = 0, n = self.matrix.d
        if index_size:
            start = self.starts_i32[i] if index_size == 4 else self.starts_i64[i]
            n = (self.starts_i32[i + 1] if index_size == 4 else self.starts_i64[i + 1]) - start
        if n > x.capacity:
            x.grow(n)
        x.n = n
        if index_size:
            for p in range(n):
                x.values[p] = self.values_f64[start + p] if value_size == 8 else self.values_f32[start + p]
                x.columns[p] = self.columns_i32[start + p] if index_size == 4 else self.columns_i64[start + p]
            return 0
        for p in range(n):
            if value_size == 8:
                x.values[p] = self.dense_f64[i, p]
            else:
                x.values[p] = self.dense_f32[i, p] if value_size == 4 else self.dense_u8[i, p]
            x.columns[p] = p
        return 0


cdef Rows rows_of(X, order, Py_ssize_t d):
    """View a `types.Matrix`, which must have d columns unless d is -1. `order` is None for all rows in turn."""
    cdef Rows rows = Rows.__new__(Rows)
    if isinstance(X, tuple):
        rows.view_sparse(X)
    else:
        rows.view_dense(aligned(X))
    expect(d < 0 or rows.matrix.d == d)
    rows.matrix.n_visits = rows.matrix.n_rows
    if order is not None:
        rows.visit(aligned(order))
    return rows


cdef Examples examples_of(examples, Py_ssize_t d):
    """View a `types.Examples`."""
    cdef Examples viewed = Examples.__new__(Examples)
    X, labels, sample_weight, order = examples
    viewed.X, viewed.labels, viewed.sample_weight = rows_of(X, order, d), aligned(labels), aligned(sample_weight)
    expect(len(labels) == viewed.X.matrix.n_rows and (sample_weight is None or len(sample_weight) == len(labels)))
    return viewed


@cython.final
cdef class Examples:
    """Rows with their class numbers and, unless that is None, their weights."""
