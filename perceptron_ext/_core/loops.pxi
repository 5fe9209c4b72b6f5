# The compiled inner loops. Each of baseline.pyx, avx2.pyx and avx512.pyx is this file, built for one instruction set.
# interface.pyi documents the names that Python sees.

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBUF_STRIDES, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.float cimport PyFloat_AsDouble, PyFloat_CheckExact
from cpython.list cimport PyList_GetItem
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.ref cimport PyObject
from libc.float cimport DBL_EPSILON, DBL_MAX, FLT_EPSILON
from libc.math cimport INFINITY, NAN, copysign, fabs
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from .vector cimport *

from . import types as seam

cdef extern from "Python.h":
    int handle_signals "PyErr_CheckSignals"()

cdef extern from "<float.h>":
    const double DBL_TRUE_MIN

cdef double SMALLEST_SCALE = seam.SMALLEST_SCALE, FAR = seam.FAR
cdef enum:
    BLOCK_ROWS = 32
    WINDOW_BLOCKS = 1024

include "rows.pxi"
include "lists.pxi"
include "order.pxi"
include "columns.pxi"
include "sorting.pxi"
include "scores.pxi"
include "rule.pxi"
include "penalty.pxi"
include "quick.pxi"
include "shadow.pxi"
include "train.pxi"
include "train_binary.pxi"
include "train_classes.pxi"
include "train_sparse.pxi"
include "learner.pxi"
include "dual.pxi"
