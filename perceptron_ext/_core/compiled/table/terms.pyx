"""Splitting UTF-8 texts into words and pairs of words, counting those terms, and encoding texts by them.

`_core/table_types.py` describes the alphabet, and `fallback/table/terms.py` has the same calls in Python.
"""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

import numpy as np

from ...table_types import MULTIPLIER, STANDS_ALONE, TermCounts, alphabet

cdef uint64_t multiplier = MULTIPLIER
cdef uint32_t stands_alone = STANDS_ALONE
cdef const uint32_t[::1] letters = alphabet()

# Multiplying a power of two by a de Bruijn sequence puts a different number in the top six bits for each power.
cdef uint64_t de_bruijn = 0x03F79D71B4CB0A89
cdef uint8_t bit_numbers[64]
cdef int power
for power in range(64):
    bit_numbers[(de_bruijn << power) >> 58] = power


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
cdef class Buffer:
    """Memory that grows on demand, and keeps its contents. It comes from NumPy, which asks for large pages."""

    cdef uint8_t[::1] memory
    cdef Py_ssize_t size

    cdef inline void* reserve(self, Py_ssize_t size) except NULL nogil:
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


cdef struct Term:
    uint64_t key
    int32_t n_texts  # that hold the term
    int32_t last_text


@cython.final
cdef class Numbering:
    """A hash table that numbers keys from 1, in order of arrival. The number 0 stands for an unknown key."""

    cdef int32_t[::1] slots
    cdef int bits
    cdef Buffer memory
    cdef Term* terms
    cdef Py_ssize_t count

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

    cdef inline int32_t insert(self, uint64_t key) except -1 nogil:
        """The key's number, which is the next one if the key is new."""
        if 4 * self.count == self.slots.shape[0]:
            with gil:
                self.rebuild(self.count + 1)
        cdef int32_t* slot = self.slot(key)
        if not slot[0]:
            self.count += 1
            slot[0], self.terms[self.count] = <int32_t>self.count, Term(key, 0, -1)
        return slot[0]

    cdef inline void look_up(self, Terms text) noexcept nogil:
        """Give each key its number. The loops seldom branch, so the CPU fetches many slots and terms at once."""
        cdef Py_ssize_t i
        for i in range(text.count):
            text.numbers[i] = self.slots[self.home(text.keys[i])]
        for i in range(text.count):
            if (self.terms[text.numbers[i]].key ^ text.keys[i]) & -<uint64_t>(text.numbers[i] != 0):
                text.numbers[i] = self.slot(text.keys[i])[0]

    cdef inline int tally(self, Terms text, int32_t text_number) except -1 nogil:
        """Number a text's keys, the new ones too, and count each once."""
        cdef Py_ssize_t i
        cdef Term* term
        self.look_up(text)
        for i in range(text.count):
            if not text.numbers[i]:
                text.numbers[i] = self.insert(text.keys[i])
        for i in range(text.count):
            term = &self.terms[text.numbers[i]]
            term.n_texts += term.last_text != text_number
            term.last_text = text_number
        return 0

    cdef frequent(self, int32_t least):
        """The number from 0, the key and the count of each term that at least so many texts hold."""
        cdef uint64_t[:, ::1] found = np.empty((3, self.count + 1), np.uint64)
        cdef Py_ssize_t i, n = 0
        for i in range(self.count):
            found[0, n], found[1, n], found[2, n] = i, self.terms[i + 1].key, self.terms[i + 1].n_texts
            n += self.terms[i + 1].n_texts >= least
        return np.asarray(found)[:, :n].view(np.int64)


@cython.final
cdef class TermCounter:
    """Counts the texts that hold each word, and each pair of neighbouring words."""

    cdef Numbering words, pairs
    cdef Buffer spellings
    cdef Py_ssize_t n_letters
    cdef int32_t n_texts

    def __init__(self, Py_ssize_t n_bytes):
        self.words, self.pairs = Numbering(min(n_bytes // 64, 2**14)), Numbering(min(n_bytes // 12, 2**20))
        self.spellings = Buffer()

    def add(self, const uint8_t[::1] data, const int64_t[::1] offsets):
        cdef Terms terms = Terms()
        cdef Py_ssize_t row
        with nogil:
            for row in range(offsets.shape[0] - 1):
                if offsets[row + 1] > offsets[row]:
                    self.add_text(&data[offsets[row]], offsets[row + 1] - offsets[row], terms)

    cdef int add_text(self, const uint8_t* text, Py_ssize_t size, Terms terms) except -1 nogil:
        cdef Py_ssize_t i, n_spelled = self.words.count
        terms.read_words(text, size)
        self.words.tally(terms, self.n_texts)
        for i in range(terms.count):
            if terms.numbers[i] > n_spelled:
                self.spell(text, terms.ends[i - 1] if i else 0, terms.ends[i])
                n_spelled += 1
        terms.pair_up()
        self.pairs.tally(terms, self.n_texts)
        self.n_texts += 1
        return 0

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

    cdef uint64_t* levels[3]
    cdef int32_t* tops
    cdef int32_t* middles
    cdef int32_t* bottoms
    cdef Py_ssize_t n_tops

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

    cdef inline void add(self, uint32_t number) noexcept nogil:
        self.levels[0][number >> 6] |= <uint64_t>1 << (number & 63)
        self.levels[1][number >> 12] |= <uint64_t>1 << (number >> 6 & 63)
        self.levels[2][number >> 18] |= <uint64_t>1 << (number >> 12 & 63)

    cdef inline Py_ssize_t take_all(self, int32_t* out) noexcept nogil:
        """Write the members other than 0 in order, and empty the set."""
        self.levels[0][0] &= ~<uint64_t>1
        cdef Py_ssize_t count = take_bits(self.levels[2], self.tops, self.n_tops, self.middles)
        count = take_bits(self.levels[1], self.middles, count, self.bottoms)
        return take_bits(self.levels[0], self.bottoms, count, out)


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
        cdef Py_ssize_t i
        self.words.look_up(terms)
        for i in range(terms.count):
            found.add(terms.numbers[i])
        terms.pair_up()
        self.pairs.look_up(terms)
        for i in range(terms.count):
            found.add(terms.numbers[i] + (<int32_t>self.words.count & -<int32_t>(terms.numbers[i] != 0)))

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
