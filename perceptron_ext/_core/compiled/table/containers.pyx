"""The containers in which terms are counted and sorted. The fallback has Python's dict and `sorted` for them."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

import numpy as np

cdef uint64_t multiplier = 0x9E3779B97F4A7C15  # 2 ** 64 over the golden ratio, which spreads keys over the slots

# Multiplying a power of two by a de Bruijn sequence puts a different number in the top six bits for each power.
cdef uint64_t de_bruijn = 0x03F79D71B4CB0A89
cdef uint8_t bit_numbers[64]
cdef int power
for power in range(64):
    bit_numbers[(de_bruijn << power) >> 58] = power


@cython.final
cdef class Buffer:
    """Memory that grows on demand, and keeps its contents. It comes from NumPy, which asks for large pages."""

    cdef void* reserve(self, Py_ssize_t size) except NULL nogil:
        if size > self.size:
            with gil:
                self.grow(max(size, 2 * self.size, 4096))
        return &self.memory[0]

    cdef grow(self, Py_ssize_t size):
        cdef uint8_t[::1] larger = np.empty(size, np.uint8)
        if self.size:
            memcpy(&larger[0], &self.memory[0], self.size)
        self.memory, self.size = larger, size


@cython.final
cdef class Numbering:
    """A hash table that numbers keys from 1, in order of arrival. The number 0 stands for an unknown key."""

    def __init__(self, Py_ssize_t expected):
        self.memory = Buffer()
        self.rebuild(expected)
        self.terms[0] = Term(0, 0, 0)

    cdef rebuild(self, Py_ssize_t expected):
        """Three quarters of the slots stay empty, so that nearly every search ends at its first."""
        cdef Py_ssize_t number
        if expected > 2**30:
            raise MemoryError("The texts hold too many different terms.")
        self.bits = int(4 * expected + 63).bit_length()
        self.slots = np.zeros(<Py_ssize_t>1 << self.bits, np.int32)
        self.terms = <Term*>self.memory.reserve((1 + self.slots.shape[0] // 4) * sizeof(Term))
        with nogil:
            for number in range(1, self.count + 1):
                self.slot(self.terms[number].key)[0] = <int32_t>number

    cdef inline size_t home(self, uint64_t key) noexcept nogil:
        return (key * multiplier) >> (64 - self.bits)

    cdef inline int32_t* slot(self, uint64_t key) noexcept nogil:
        """The slot that holds the key's number, or the empty one where it belongs."""
        cdef size_t place = self.home(key)
        while self.slots[place] and self.terms[self.slots[place]].key != key:
            place = (place + 1) & (self.slots.shape[0] - 1)
        return &self.slots[place]

    cdef int32_t insert(self, uint64_t key) except -1 nogil:
        """The key's number, which is the next one if the key is new."""
        if 4 * self.count == self.slots.shape[0]:
            with gil:
                self.rebuild(self.count + 1)
        cdef int32_t* slot = self.slot(key)
        if not slot[0]:
            self.count += 1
            slot[0], self.terms[self.count] = <int32_t>self.count, Term(key, 0, -1)
        return slot[0]

    cdef void look_up(self, const uint64_t* keys, int32_t* numbers, Py_ssize_t n) noexcept nogil:
        """Give each key its number. The loops seldom branch, so the CPU fetches many slots and terms at once."""
        cdef Py_ssize_t i
        for i in range(n):
            numbers[i] = self.slots[self.home(keys[i])]
        for i in range(n):
            if (self.terms[numbers[i]].key ^ keys[i]) & -<uint64_t>(numbers[i] != 0):
                numbers[i] = self.slot(keys[i])[0]

    cdef int tally(self, const uint64_t* keys, int32_t* numbers, Py_ssize_t n) except -1 nogil:
        """Number a text's keys, the new ones too, and count each once."""
        cdef Py_ssize_t i
        cdef Term* term
        cdef int32_t text = self.n_texts
        self.n_texts += 1
        self.look_up(keys, numbers, n)
        for i in range(n):
            if not numbers[i]:
                numbers[i] = self.insert(keys[i])
        for i in range(n):
            term = &self.terms[numbers[i]]
            term.n_texts += term.last_text != text
            term.last_text = text
        return 0

    cdef frequent(self, int32_t least):
        """The number from 0, the key and the count of each term that at least so many texts hold."""
        cdef uint64_t[:, ::1] found = np.empty((3, self.count + 1), np.uint64)
        cdef Py_ssize_t i, n = 0
        for i in range(self.count):
            found[0, n], found[1, n], found[2, n] = i, self.terms[i + 1].key, self.terms[i + 1].n_texts
            n += self.terms[i + 1].n_texts >= least
        return np.asarray(found)[:, :n].view(np.int64)


cdef inline Py_ssize_t take_bits(uint64_t* bits, const int32_t* places, Py_ssize_t n, int32_t* out) noexcept nogil:
    """Clear the words at these places of a bitmap. Write their set bits' numbers in order, and return how many."""
    cdef Py_ssize_t i, count = 0
    cdef uint64_t word, lowest
    for i in range(n):
        word, bits[places[i]] = bits[places[i]], 0
        while word:
            lowest = word & (~word + 1)
            out[count] = 64 * places[i] + bit_numbers[(lowest * de_bruijn) >> 58]
            count, word = count + 1, word ^ lowest
    return count


@cython.final
cdef class SortedSet:
    """A set of small numbers, as three bitmaps: each bit of one says whether a word of the one below has any bit set.

    Listing it in order thus costs about as much as its members, however large their range.
    """

    def __init__(self, Py_ssize_t largest):
        cdef Py_ssize_t i, low = (largest >> 6) + 1, middle = (largest >> 12) + 1, top = (largest >> 18) + 1
        self.levels[0] = <uint64_t*>calloc(low + middle + top, sizeof(uint64_t) + sizeof(int32_t))
        if self.levels[0] == NULL:
            raise MemoryError
        self.levels[1], self.levels[2] = self.levels[0] + low, self.levels[0] + low + middle
        self.tops, self.n_tops = <int32_t*>(self.levels[2] + top), top
        self.middles, self.bottoms = self.tops + top, self.tops + top + middle
        for i in range(top):
            self.tops[i] = <int32_t>i

    def __dealloc__(self):
        free(self.levels[0])

    cdef void add(self, const int32_t* numbers, Py_ssize_t n, int32_t shift) noexcept nogil:
        """Add the numbers, each shifted unless it is 0."""
        cdef Py_ssize_t i
        cdef uint32_t number
        for i in range(n):
            number = numbers[i] + (shift & -<int32_t>(numbers[i] != 0))
            self.levels[0][number >> 6] |= <uint64_t>1 << (number & 63)
            self.levels[1][number >> 12] |= <uint64_t>1 << (number >> 6 & 63)
            self.levels[2][number >> 18] |= <uint64_t>1 << (number >> 12 & 63)

    cdef Py_ssize_t take_all(self, int32_t* out) noexcept nogil:
        """Write the members other than 0 in order, and empty the set."""
        self.levels[0][0] &= ~<uint64_t>1
        cdef Py_ssize_t count = take_bits(self.levels[2], self.tops, self.n_tops, self.middles)
        count = take_bits(self.levels[1], self.middles, count, self.bottoms)
        return take_bits(self.levels[0], self.bottoms, count, out)
