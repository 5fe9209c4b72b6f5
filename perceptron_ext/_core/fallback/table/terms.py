"""Splitting UTF-8 texts into words and pairs of words, counting those terms, and encoding texts by them."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ...arithmetic import running_total
from ...table_types import MULTIPLIER, STANDS_ALONE, TermCounts, alphabet
from ...types import Array, Floats, Indices


class _Translation(dict[int, str]):
    """What `str.translate` needs so that spaces, and only spaces, stand between the lower-cased words."""

    def __missing__(self, code: int) -> str:
        letter = int(alphabet()[code]) if code < len(alphabet()) else 0
        self[code] = f" {chr(letter ^ STANDS_ALONE)} " if letter & STANDS_ALONE else chr(letter or 32)
        return self[code]


_TRANSLATION = _Translation()


def _split(text: bytes) -> list[str]:
    return [word for word in text.decode(errors="replace").translate(_TRANSLATION).split(" ") if word]


def _texts(data: Array | bytes, offsets: Array) -> Iterator[list[str]]:
    return (_split(bytes(data[start:end])) for start, end in itertools.pairwise(offsets.tolist()))


@functools.lru_cache(2**16)
def _fingerprint(word: str) -> int:
    key = 0
    for letter in word:
        key = (key ^ ord(letter)) * MULTIPLIER % 2**64
    return key


class TermCounter:
    """Counts the texts that hold each word, and each pair of neighbouring words."""

    def __init__(self, n_bytes: int) -> None:
        self.numbers: dict[int, int] = {}
        self.spellings: list[str] = []
        self.words: Counter[int] = Counter()
        self.pairs: Counter[tuple[int, int]] = Counter()

    def add_words(self, data: Array | bytes, offsets: Array) -> list[list[int]]:
        """Count these texts' words. Returns their numbers, for `add_pairs`."""
        texts = [[self._number(word) for word in words] for words in _texts(data, offsets)]
        for numbers in texts:
            self.words.update(dict.fromkeys(numbers).keys())
        return texts

    def add_pairs(self, texts: list[list[int]]) -> None:
        """Count the pairs among what `add_words` gave. Another thread may be adding the next words meanwhile."""
        for numbers in texts:
            self.pairs.update(dict.fromkeys(itertools.pairwise(numbers)).keys())

    def _number(self, word: str) -> int:
        number = self.numbers.setdefault(_fingerprint(word), len(self.numbers))
        if number == len(self.spellings):
            self.spellings.append(f"{word} ")
        return number

    def counts(self, least: int) -> TermCounts:
        """Every word, and the pairs that at least so many texts hold."""
        letters = np.fromiter(map(ord, "".join(self.spellings)), np.uint32)
        pairs = np.array([(*pair, count) for pair, count in self.pairs.items() if count >= least], np.int64)
        pairs = pairs.reshape(-1, 3)
        return TermCounts(letters, np.fromiter(self.words.values(), np.int64), pairs[:, :2], pairs[:, 2])


class Vocabulary:
    """The terms of a model: distinct words with spaces between them, then pairs of those words' numbers."""

    def __init__(self, spellings: bytes, pairs: Indices, idf: Floats, length: float) -> None:
        words = _split(spellings)
        self.words = {_fingerprint(word): number for number, word in enumerate(words)}
        self.pairs = {tuple(pair): number for number, pair in enumerate(pairs.tolist(), len(words))}
        if len(self.words) != len(words) or len(words) + len(self.pairs) != len(idf):
            raise ValueError("The terms are not distinct, or do not have one weight each.")
        self.idf, self.length = idf, length

    def encode(self, data: Array | bytes, offsets: Array, values: Array, columns: Indices, starts: Indices) -> None:
        """Write a sparse row for each text. `values` and `columns` have room for two entries for each byte."""
        starts[0] = end = 0
        for row, words in enumerate(_texts(data, offsets), 1):
            numbers = [self.words.get(_fingerprint(word), -1) for word in words]
            terms = sorted({*numbers, *(self.pairs.get(pair, -1) for pair in itertools.pairwise(numbers))} - {-1})
            start, end = end, end + len(terms)
            starts[row] = end
            if terms:
                idf = self.idf[terms]
                columns[start:end], values[start:end] = terms, idf * (self.length / np.sqrt(running_total(idf * idf)))
