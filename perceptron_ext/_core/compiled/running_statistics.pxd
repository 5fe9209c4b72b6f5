cimport cython

from .perceptron cimport Perceptron
from .rows cimport Row, Rows


@cython.final
cdef class RunningStatistics:
    cdef double[:, ::1] statistics
    cdef double[::1] factor
    cdef bint resist
    cdef Perceptron perceptron  # for its centres, and its room for a row

    cdef Py_ssize_t add_rows(self, Rows rows) except -2
    cdef bint has_far_value(self, Row x) except -1 nogil
    cdef int add_row(self, Row x) except -1 nogil
    cdef double restart_from_median(self, Py_ssize_t j, double third) except? -1 nogil
    cdef inline double clipped(self, Py_ssize_t j, double offset) except? -1 nogil
