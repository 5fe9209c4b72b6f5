"""The loops that check and convert a caller's input: lists, sparse rows, the range of the values, and labels."""

cimport cython
from cpython.float cimport PyFloat_AsDouble, PyFloat_CheckExact
from cpython.list cimport PyList_GetItem, PyList_GetItemRef
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from cpython.object cimport PyObject
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .machine cimport Scratch, fast
from .rows cimport Rows, expect, rows_of
from .structs cimport CANONICAL

ctypedef fused index_t:
    int32_t
    int64_t


def read_lists(list rows):
    cdef Py_ssize_t i, j, d = len(rows[0]) if rows and type(rows[0]) is list else 0
    cdef int overflow = 0
    cdef PyObject* item
    if d == 0 or not all([type(row) is list and len(<list>row) == d for row in rows]):
        return None
    out = bytearray(len(rows) * d * sizeof(double))
    cdef double[::1] values = memoryview(out).cast("d")
    for i in range(values.shape[0] // d):
        row = PyList_GetItemRef(rows, i)
        with cython.critical_section(row):  # the items are borrowed, so no other thread may change the row
            for j in range(d):
                item = PyList_GetItem(row, j)
                if PyFloat_CheckExact(<object>item):
                    values[i * d + j] = PyFloat_AsDouble(<object>item)
                elif PyLong_CheckExact(<object>item):
                    values[i * d + j] = PyLong_AsLongLongAndOverflow(<object>item, &overflow)
                    if overflow:
                        return None
                else:
                    return None
    return out


def within(X, double low, double high):
    cdef Rows rows = rows_of(X, None, -1)
    expect(rows.matrix.index_size or rows.matrix.column_step == 1)
    return fast.within(&rows.matrix, low, high)


def is_canonical(X):
    return not isinstance(X, tuple) or fast.form(&rows_of(X, None, -1).matrix) == CANONICAL


def sort_rows(X, values, columns):
    cdef Rows rows = rows_of(X, None, -1)
    cdef uint8_t[::1] value_bytes = values.view("u1"), column_bytes = columns.view("u1")
    expect(values.dtype == X.values.dtype and columns.dtype == X.columns.dtype)
    expect(0 < len(values) == len(columns) >= X.starts[rows.matrix.n_rows])
    with nogil:
        if not fast.sort_rows(&rows.matrix, &value_bytes[0], &column_bytes[0]):
            raise MemoryError


def compact_columns(const index_t[::1] columns, Py_ssize_t width, index_t[::1] ranks, int32_t[::1] used,
                    int32_t[::1] counts):
    """A bitmap marks the columns in use. A column's rank is the count before its word, plus the bits below its own."""
    cdef Scratch scratch = Scratch.__new__(Scratch)
    cdef uint64_t* bitmap = <uint64_t*>scratch.zeros(width // 64 + 1, sizeof(uint64_t))
    cdef int32_t* before = <int32_t*>scratch.zeros(width // 64 + 2, sizeof(int32_t))
    cdef Py_ssize_t p, word, rank, j
    expect(columns.shape[0] == ranks.shape[0] and min(width, ranks.shape[0]) <= min(used.shape[0], counts.shape[0]))
    with nogil:
        for p in range(columns.shape[0]):
            bitmap[<size_t>columns[p] // 64] |= 1ULL << (columns[p] & 63)
        for word in range(width // 64 + 1):
            before[word + 1] = before[word] + count_ones(bitmap[word])
        for p in range(columns.shape[0]):
            j = columns[p]
            rank = before[j >> 6] + count_ones(bitmap[j >> 6] & ((1ULL << (j & 63)) - 1))
            ranks[p], used[rank] = rank, j
            counts[rank] += 1
    return before[width // 64 + 1]


cdef inline int count_ones(uint64_t bits) noexcept nogil:
    """This module is built for any CPU, and the oldest have no instruction for this."""
    bits -= bits >> 1 & 0x5555555555555555ULL
    bits = (bits & 0x3333333333333333ULL) + (bits >> 2 & 0x3333333333333333ULL)
    return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL >> 56


def factorize(items, int32_t[::1] codes, int32_t[::1] firsts):
    cdef const uint8_t[::1] data = items.view("u1")
    cdef Py_ssize_t count, size = items.itemsize
    cdef int bits = len(firsts).bit_length() + 1
    cdef Scratch scratch = Scratch.__new__(Scratch)
    cdef int32_t* slots = <int32_t*>scratch.zeros(1 << bits, sizeof(int32_t))
    expect(len(items) == codes.shape[0])
    if data.shape[0] == 0:
        return 0
    with nogil:
        if size == 8:  # the usual size gets a loop of its own
            count = number_items(&data[0], 8, codes, firsts, slots, bits)
        else:
            count = number_items(&data[0], size, codes, firsts, slots, bits)
    return count


cdef inline Py_ssize_t number_items(const uint8_t* items, Py_ssize_t size, int32_t[::1] codes, int32_t[::1] firsts,
                                    int32_t* slots, int bits) except -2 nogil:
    """Number the distinct items through an open hash table of 2 ** bits slots, each of which holds a code plus one."""
    cdef Py_ssize_t i, at, slot, count = 0, step = 8 if size % 8 == 0 else 4 if size % 4 == 0 else 1
    cdef const uint8_t* item
    cdef const uint8_t* known
    cdef uint64_t mixed, difference
    for i in range(codes.shape[0]):
        item, mixed = items + i * size, 0
        for at in range(size // step):
            mixed = ((mixed >> 32 | mixed << 32) ^ word_at(item, at, step)) * 0x9E3779B97F4A7C15ULL
        slot = mixed >> (64 - bits)
        while slots[slot]:
            known, difference = items + firsts[slots[slot] - 1] * size, 0
            for at in range(size // step):
                difference |= word_at(item, at, step) ^ word_at(known, at, step)
            if difference == 0:
                break
            slot = (slot + 1) & ((1 << bits) - 1)
        if not slots[slot]:
            if count == firsts.shape[0]:
                return -1
            firsts[count] = i
            count += 1
            slots[slot] = count
        codes[i] = slots[slot] - 1
    return count


cdef inline uint64_t word_at(const uint8_t* item, Py_ssize_t at, Py_ssize_t step) noexcept nogil:
    cdef uint64_t eight
    cdef uint32_t four
    if step == 8:
        memcpy(&eight, item + 8 * at, 8)
        return eight
    if step == 4:
        memcpy(&four, item + 4 * at, 4)
        return four
    return item[at]
