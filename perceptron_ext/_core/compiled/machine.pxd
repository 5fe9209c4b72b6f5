cimport cython

from .structs cimport FastPaths

cdef const FastPaths* fast
cdef bint accelerated


@cython.final
cdef class Scratch:
    cdef void* blocks[12]
    cdef int count

    cdef void* zeros(self, Py_ssize_t n, size_t item_size) except NULL
