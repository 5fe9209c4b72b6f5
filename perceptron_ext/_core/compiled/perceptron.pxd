cimport cython
from libc.stdint cimport int32_t

from .rows cimport Examples, Row
from .structs cimport Counts, Rule

cdef int score(Row x, const double[:, :] weights, double[::1] scores) except -1 nogil
cdef Py_ssize_t predict(const double[::1] scores) except -1 nogil
cdef Py_ssize_t strongest(const double[::1] scores, Py_ssize_t left_out) except -1 nogil


@cython.final
cdef class Perceptron:
    cdef double[:, :] weights, sums, absorbed
    cdef const double[::1] centre, factor, rest_factors, diagonal
    cdef const int32_t[::1] centred
    cdef Rule rule
    cdef Counts counts
    cdef Py_ssize_t d, K  # the numbers of columns and of classifiers
    cdef Row x  # the row at hand,
    cdef double squared_length  # its squared length once that has been needed, and otherwise -1,
    cdef double[::1] scores, rates  # its score for each classifier, and the signed rate at which it moves each

    cdef int train(self, Examples examples, Py_ssize_t first, Py_ssize_t last) except -1 nogil
    cdef int learn(self, int label, double sample_weight) except -1 nogil
    cdef int decide(self, int label, double sample_weight) except -1 nogil
    cdef double share(self, double functional_margin, int n_moved) except -1 nogil
    cdef int update(self) except -1 nogil
    cdef double to_direction(self) except? -1 nogil
    cdef int penalise_if_due(self) except -1 nogil
    cdef inline int move_to(self, Py_ssize_t j, Py_ssize_t k, double target) except -1 nogil
