cimport cython
from libc.stdint cimport int32_t, uint8_t, uint64_t


cdef struct Term:
    uint64_t key
    int32_t n_texts  # that hold the term
    int32_t last_text


@cython.final
cdef class Buffer:
    cdef uint8_t[::1] memory
    cdef Py_ssize_t size

    cdef void* reserve(self, Py_ssize_t size) except NULL nogil
    cdef grow(self, Py_ssize_t size)


@cython.final
cdef class Numbering:
    cdef int32_t[::1] slots
    cdef int bits
    cdef Buffer memory
    cdef Term* terms
    cdef Py_ssize_t count
    cdef int32_t n_texts  # tallied so far

    cdef rebuild(self, Py_ssize_t expected)
    cdef inline size_t home(self, uint64_t key) noexcept nogil
    cdef inline int32_t* slot(self, uint64_t key) noexcept nogil
    cdef int32_t insert(self, uint64_t key) except -1 nogil
    cdef void look_up(self, const uint64_t* keys, int32_t* numbers, Py_ssize_t n) noexcept nogil
    cdef int tally(self, const uint64_t* keys, int32_t* numbers, Py_ssize_t n) except -1 nogil
    cdef frequent(self, int32_t least)


@cython.final
cdef class SortedSet:
    cdef uint64_t* levels[3]
    cdef int32_t* tops
    cdef int32_t* middles
    cdef int32_t* bottoms
    cdef Py_ssize_t n_tops

    cdef void add(self, const int32_t* numbers, Py_ssize_t n, int32_t shift) noexcept nogil
    cdef Py_ssize_t take_all(self, int32_t* out) noexcept nogil
