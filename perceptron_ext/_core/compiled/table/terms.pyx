"""Splitting UTF-8 texts into words and pairs of words, counting those terms, and encoding texts by them.

`_core/table_types.py` describes the alphabet, and `fallback/table/terms.py` has the same calls in Python.
"""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from .containers cimport Buffer, Numbering, SortedSet

import numpy as np

from ...table_types import MULTIPLIER, STANDS_ALONE, TermCounts, alphabet

cdef uint64_t multiplier = MULTIPLIER
cdef uint32_t stands_alone = STANDS_ALONE
cdef const uint32_t[::1] letters = alphabet()


cdef inline uint32_t read_letter(const uint8_t* text, Py_ssize_t* place, Py_ssize_t end) noexcept nogil:
    """The alphabet's entry for the character at `place`, which moves on past it."""
    cdef uint32_t code = text[place[0]]
    cdef Py_ssize_t length, i
    if code < 0x80:
        place[0] += 1
        return letters[code]
    length = min(2 + (code >= 0xE0) + (code >= 0xF0), end - place[0])
    code &= 0x7F >> length
    for i in range(1, length):
        code = code << 6 | text[place[0] + i] & 0x3F
    place[0] += length
    return letters[code] if code < letters.shape[0] else 0


cdef Py_ssize_t split(const uint8_t* text, Py_ssize_t size, uint64_t* keys, int32_t* ends) noexcept nogil:
    """Write each word's fingerprint and the place where it ends, and return the number of words.

    The next word's entries are overwritten at each character, since a branch at each word's end would be mispredicted.
    """
    cdef Py_ssize_t place = 0, count = 0
    cdef uint64_t key = 0, step = multiplier
    cdef uint32_t letter, alone = stands_alone
    while place < size:
        keys[count], ends[count] = key, <int32_t>place
        letter = read_letter(text, &place, size)
        if letter & alone:
            count += key != 0
            keys[count], ends[count] = (letter ^ alone) * step, <int32_t>place
            count, key = count + 1, 0
        else:
            count += (letter == 0) & (key != 0)
            key = (key ^ letter) * (step & -<uint64_t>(letter != 0))
    keys[count], ends[count] = key, <int32_t>size
    return count + (key != 0)


cdef inline uint64_t pair_key(uint64_t first, uint64_t second) noexcept nogil:
    return first << 32 | second


@cython.final
cdef class Terms:
    """One text's words, and then its pairs: their keys and their numbers, and the places where the words end."""

    cdef Buffer memory
    cdef uint64_t* keys
    cdef int32_t* numbers
    cdef int32_t* ends
    cdef Py_ssize_t count

    def __init__(self):
        self.memory = Buffer()

    cdef inline int read_words(self, const uint8_t* text, Py_ssize_t size) except -1 nogil:
        self.keys = <uint64_t*>self.memory.reserve(16 * (size + 1))
        self.numbers = <int32_t*>(self.keys + size + 1)
        self.ends = self.numbers + size + 1
        self.count = split(text, size, self.keys, self.ends)
        return 0

    cdef inline void pair_up(self) noexcept nogil:
        """Go on from the words, which have their numbers, to the pairs."""
        cdef Py_ssize_t i
        self.count = max(self.count - 1, 0)
        for i in range(self.count):
            self.keys[i] = pair_key(self.numbers[i], self.numbers[i + 1])


@cython.final
cdef class TermCounter:
    """Counts the texts that hold each word, and each pair of neighbouring words."""

    cdef Numbering words, pairs
    cdef Buffer spellings
    cdef Py_ssize_t n_letters

    def __init__(self, Py_ssize_t n_bytes):
        self.words, self.pairs = Numbering(min(n_bytes // 64, 2**14)), Numbering(min(n_bytes // 12, 2**20))
        self.spellings = Buffer()

    def add_words(self, const uint8_t[::1] data, const int64_t[::1] offsets):
        """Count these texts' words. Returns their numbers, with a 0 after each text, for `add_pairs`."""
        cdef Terms terms = Terms()
        cdef Py_ssize_t row, n_rows = offsets.shape[0] - 1, count = 0
        cdef int32_t[::1] numbers = np.empty(offsets[n_rows] - offsets[0] + n_rows + 1, np.int32)
        with nogil:
            for row in range(n_rows):
                if offsets[row + 1] > offsets[row]:
                    self.add_text(&data[offsets[row]], offsets[row + 1] - offsets[row], terms, &numbers[count])
                    numbers[count + terms.count] = 0
                    count += terms.count + 1
        return numbers[:count]

    cdef int add_text(self, const uint8_t* text, Py_ssize_t size, Terms terms, int32_t* numbers) except -1 nogil:
        cdef Py_ssize_t i, n_spelled = self.words.count
        terms.read_words(text, size)
        self.words.tally(terms.keys, numbers, terms.count)
        for i in range(terms.count):
            if numbers[i] > n_spelled:
                self.spell(text, terms.ends[i - 1] if i else 0, terms.ends[i])
                n_spelled += 1
        return 0

    def add_pairs(self, const int32_t[::1] words):
        """Count the pairs among what `add_words` gave. Another thread may be adding the next words meanwhile."""
        cdef uint64_t[::1] keys = np.empty(words.shape[0] + 1, np.uint64)
        cdef int32_t[::1] numbers = np.empty(words.shape[0] + 1, np.int32)
        cdef Py_ssize_t i, count = 0
        with nogil:
            for i in range(words.shape[0]):
                if words[i]:
                    keys[count] = pair_key(words[i], words[i + 1])
                    count += 1
                else:
                    self.pairs.tally(&keys[0], &numbers[0], count - 1)
                    count = 0

    cdef int spell(self, const uint8_t* text, Py_ssize_t place, Py_ssize_t end) except -1 nogil:
        """Append the one word between these places to the spellings, and then a space."""
        cdef uint32_t* spellings = <uint32_t*>self.spellings.reserve(4 * (self.n_letters + end - place + 1))
        while place < end:
            spellings[self.n_letters] = read_letter(text, &place, end) & ~stands_alone
            self.n_letters += spellings[self.n_letters] != 0
        spellings[self.n_letters] = 32
        self.n_letters += 1
        return 0

    def counts(self, int32_t least):
        """Every word, and the pairs that at least so many texts hold."""
        _, pair_keys, pair_counts = self.pairs.frequent(least)
        pairs = np.column_stack([pair_keys >> 32, pair_keys & 0xFFFFFFFF]) - 1
        letters = np.frombuffer((<char*>self.spellings.reserve(1))[: 4 * self.n_letters], np.uint32)
        return TermCounts(letters, self.words.frequent(0)[2], pairs, pair_counts)


@cython.final
cdef class Vocabulary:
    """The terms of a model: distinct words with spaces between them, then pairs of those words' numbers."""

    cdef Numbering words, pairs
    cdef const double[::1] idf
    cdef double length

    def __init__(self, bytes spellings, const int32_t[:, ::1] pairs, const double[::1] idf, double length):
        cdef Terms words = Terms()
        cdef Py_ssize_t i
        words.read_words(spellings, len(spellings))
        self.words, self.pairs = Numbering(words.count), Numbering(pairs.shape[0])
        for i in range(words.count):
            self.words.insert(words.keys[i])
        for i in range(pairs.shape[0]):
            self.pairs.insert(pair_key(<uint32_t>pairs[i, 0] + 1, <uint32_t>pairs[i, 1] + 1))
        if self.words.count != words.count or words.count + self.pairs.count != idf.shape[0]:
            raise ValueError("The terms are not distinct, or do not have one weight each.")
        self.idf, self.length = idf, length

    def encode(
        self, const uint8_t[::1] data, const int64_t[::1] offsets, float[::1] values, int32_t[::1] columns,
        int32_t[::1] starts
    ):
        """Write a sparse row for each text. `values` and `columns` have room for two entries for each byte."""
        cdef Terms terms = Terms()
        cdef SortedSet found = SortedSet(self.idf.shape[0])
        cdef Py_ssize_t row, count = 0, n_terms
        with nogil:
            starts[0] = 0
            for row in range(offsets.shape[0] - 1):
                if offsets[row + 1] > offsets[row]:
                    terms.read_words(&data[offsets[row]], offsets[row + 1] - offsets[row])
                    self.find_terms(terms, found)
                    n_terms = found.take_all(&columns[count])
                    self.weigh(&columns[count], &values[count], n_terms)
                    count += n_terms
                starts[row + 1] = <int32_t>count

    cdef inline void find_terms(self, Terms terms, SortedSet found) noexcept nogil:
        """Add the numbers of a text's words and pairs. The pairs are numbered after the words."""
        self.words.look_up(terms.keys, terms.numbers, terms.count)
        found.add(terms.numbers, terms.count, 0)
        terms.pair_up()
        self.pairs.look_up(terms.keys, terms.numbers, terms.count)
        found.add(terms.numbers, terms.count, <int32_t>self.words.count)

    cdef inline void weigh(self, int32_t* columns, float* values, Py_ssize_t n) noexcept nogil:
        """Number the terms from 0, and give each its idf, scaled so that the row has the vocabulary's length."""
        cdef Py_ssize_t i
        cdef double squares = 0, factor
        for i in range(n):
            columns[i] -= 1
            squares += self.idf[columns[i]] * self.idf[columns[i]]
        factor = self.length / sqrt(squares)
        for i in range(n):
            values[i] = <float>(self.idf[columns[i]] * factor)
