"""What the loops need from the machine: the vector loops that its CPU runs, and scratch memory."""

from importlib import import_module
from importlib.util import find_spec

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.pycapsule cimport PyCapsule_GetPointer

from .structs cimport cpu_level


def engines():
    """The engines that are built and that this CPU runs, best first. "plain" trains with perceptron.pyx alone."""
    runnable = ["avx512", "avx2", "baseline"][2 - cpu_level():]
    return [name for name in runnable if find_spec(f"{__package__}.fast.{name}")] + ["plain"]


def use(engine):
    """Choose the engine. The package takes the best, and the tests take each in turn."""
    global fast, accelerated
    module = import_module(f"{__package__}.fast.{engines()[0] if engine == 'plain' else engine}")
    fast, accelerated = <const FastPaths*>PyCapsule_GetPointer(module.PATHS, NULL), engine != "plain"


@cython.final
cdef class Scratch:
    """Owns the scratch arrays of one call. Each is an allocation of its own, so the address sanitiser guards it."""

    cdef void* zeros(self, Py_ssize_t n, size_t item_size) except NULL:
        """An array of n zeros that starts on a cache line."""
        assert self.count < 12
        cdef void* block = PyMem_Calloc(n * item_size + 63, 1)
        if block == NULL:
            raise MemoryError
        self.blocks[self.count] = block
        self.count += 1
        return <void*>((<size_t>block + 63) & ~<size_t>63)

    def __dealloc__(self):
        for i in range(self.count):
            PyMem_Free(self.blocks[i])
