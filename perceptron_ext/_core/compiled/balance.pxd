cimport cython
from libc.stdint cimport int64_t

from .perceptron cimport Perceptron


@cython.final
cdef class ClassBalance:
    cdef double[::1] totals, shifts, odds
    cdef Perceptron perceptron
    cdef double largest  # of the totals, as `look_at` found it,
    cdef bint own_is_rare, any_is_rare  # and what that means for the row at hand

    cdef int look_at(self, int label, double weight) except -1 nogil
    cdef int shift_after_mistake(self, const double[::1] mean, int label, double weight) except -1 nogil
    cdef int shift_to_true_odds(self, const double[::1] mean, int label, double weight, double share) except -1 nogil
    cdef int shift(self, Py_ssize_t k, double change) except -1 nogil
    cdef double count(self, int label, double weight) except? -1 nogil
    cdef int64_t rows_until_halving(self) noexcept nogil
