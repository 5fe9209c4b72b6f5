cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t

from .perceptron cimport Perceptron
from .rows cimport Examples


cdef class Learner:
    cdef readonly Perceptron perceptron
    cdef public int64_t mean_start
    cdef cython.pythread_type_lock lock  # the perceptron has scratch of its own, so threads take turns

    cpdef list train_share(self, examples, int64_t step, seed, uint64_t first_epoch, Py_ssize_t n_epochs,
                           int first_class, uint8_t[:, ::1] wrong)
    cdef int train_plainly(self, Examples examples, Py_ssize_t position) except -1 nogil
    cdef Py_ssize_t rows_to_offer(self) noexcept nogil
