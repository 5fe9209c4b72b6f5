cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

from .structs cimport Matrix

cdef object aligned(array)


@cython.final
cdef class Row:
    cdef double[::1] values
    cdef int32_t[::1] columns
    cdef Py_ssize_t n, capacity

    cdef int grow(self, Py_ssize_t n) except -1 with gil
    cdef int add_zeros(self, const int32_t[::1] columns, Py_ssize_t d) except -1 nogil
    cdef bint read_alone(self, X, Py_ssize_t d) except -1


@cython.final
cdef class Rows:
    # Only the views that suit the matrix are set.
    cdef const double[:, :] dense_f64
    cdef const float[:, :] dense_f32
    cdef const uint8_t[:, :] dense_u8
    cdef const double[::1] values_f64
    cdef const float[::1] values_f32
    cdef const int32_t[::1] columns_i32, starts_i32
    cdef const int64_t[::1] columns_i64, starts_i64
    cdef const int32_t[::1] order
    cdef Matrix matrix

    cdef int view_dense(self, X) except -1
    cdef int view_sparse(self, X) except -1
    cdef void visit(self, const int32_t[::1] order) noexcept
    cdef Py_ssize_t visited(self, Py_ssize_t position) except -1 nogil
    cdef int read(self, Py_ssize_t i, Row x) except -1 nogil


cdef Rows rows_of(X, order, Py_ssize_t d)


@cython.final
cdef class Examples:
    cdef Rows X
    cdef const int32_t[::1] labels
    cdef const double[::1] sample_weight


cdef Examples examples_of(examples, Py_ssize_t d)


ctypedef fused item_t:
    double
    float
    int32_t
    int64_t


cdef inline const item_t* start_of(const item_t[::1] array) noexcept nogil:
    """Where an array starts, for the vector loops. It is NULL if the array is None or empty."""
    if array is None or array.shape[0] == 0:
        return NULL
    return &array[0]


cdef inline int expect(bint holds) except -1:
    if not holds:
        raise ValueError("arrays that do not fit together reached the compiled core")
    return 0
