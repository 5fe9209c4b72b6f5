"""Columns of text: their vocabulary of words and word pairs, and their rows of features."""

import operator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._core.table import table_loops
from .._core.table_types import TermCounts
from .._core.types import Array, Csr, Floats, Indices
from .._threads import threads_worth
from .arrow import pa, packed, pc, strings, to_numpy, view
from .cells import STRINGS, Cells
from .errors import ColumnError
from .spelling import ABSENT
from .threads import in_threads

#: A column keeps at most this many terms: those in the most rows.
MAX_TERMS = 1_000_000
MAX_TEXT_BYTES = 2**28
#: With fewer rows than this, a word that is seen once is kept too, since few are seen twice.
FEW_ROWS = 2000
#: The length of a row. In shorter ones the intercept, whose feature is 1, would outweigh the words.
LENGTH = 2.0
#: The bytes that one call counts: enough to pay for waking a thread, and few enough that Ctrl-C is soon heard.
_CHUNK = 2**16, 2**20
_LONGEST_ABSENT = max(map(len, ABSENT))


class Texts(NamedTuple):
    """Text i is `data[offsets[i]:offsets[i + 1]]`, in UTF-8. A missing text is empty."""

    data: Any
    offsets: Array

    def rows(self, some: slice) -> "Texts":
        return Texts(self.data, self.offsets[some.start : some.stop + 1])

    @property
    def n_bytes(self) -> int:
        return self.offsets.item(-1) - self.offsets.item(0)


def texts_of(cells: Cells) -> Texts:
    if cells.kind != STRINGS:
        cells.refuse_unless_blank("text")
        return Texts(b"", np.zeros(len(cells.values) + 1, np.int64))
    if type(cells.values) is list:
        texts = Texts(*packed(["" if len(t) <= _LONGEST_ABSENT and t in ABSENT else t for t in cells.values]))
    else:
        texts = _from_arrow(cells.values)
    if texts.n_bytes > MAX_TEXT_BYTES and (lengths := np.diff(texts.offsets)).max() > MAX_TEXT_BYTES:
        problem = f"a text of {lengths.max():,} bytes is past the limit of {MAX_TEXT_BYTES:,}."
        raise ColumnError(problem, row=int(lengths.argmax()))
    return texts


def _from_arrow(cells: Any) -> Texts:
    if isinstance(cells, pa.DictionaryArray):
        cells = cells.dictionary_decode()
    lengths = np.diff(view(cells, np.int64, extra=1))
    if cells.null_count or ((lengths > 0) & (lengths <= _LONGEST_ABSENT)).any():
        absent = pc.or_(cells.is_null(), pc.is_in(cells, value_set=strings(ABSENT)))
        if lengths[to_numpy(absent, bool)].any():
            cells = pc.if_else(absent, strings([""])[0], cells)
    data = cells.buffers()[2] or b""
    return Texts(np.frombuffer(data, np.uint8), view(cells, np.int64, extra=1))


@dataclass
class TextColumn:
    words: bytes  # in UTF-8, with a space after each
    pairs: Indices  # the numbers of each pair's words
    idf: Floats  # of the words, then of the pairs
    length: float  # of each row
    _vocabularies: dict[Any, Any] = field(default_factory=dict, repr=False, compare=False)

    def read(self, cells: Cells) -> list[Texts]:
        return [texts_of(cells)]

    def vocabulary(self, backend: str) -> Any:
        loops = table_loops(backend, "terms")
        if loops not in self._vocabularies:
            self._vocabularies[loops] = loops.Vocabulary(self.words, self.pairs, self.idf, self.length)
        return self._vocabularies[loops]

    def encode(self, texts: Texts, backend: str) -> Csr:
        """For each text, the idf of each of its terms, scaled to the column's length."""
        n_rows, room = len(texts.offsets) - 1, 2 * texts.n_bytes + 1
        values, columns, starts = np.empty(room, np.float32), np.empty(room, np.int32), np.empty(n_rows + 1, np.int32)
        self.vocabulary(backend).encode(texts.data, texts.offsets, values, columns, starts)
        count = starts.item(-1)
        values.resize(count, refcheck=False)  # in place, which frees the rest
        columns.resize(count, refcheck=False)
        return Csr(values, columns, starts, (n_rows, len(self.idf)))

    def terms(self, numbers: Array) -> list[str]:
        words = self.words.decode().split(" ")[:-1]
        pairs = (self.pairs[number - len(words)] if number >= len(words) else [number] for number in numbers)
        return [_joined([words[place] for place in pair]) for pair in pairs]


def _joined(words: list[str]) -> str:
    """Characters of a script without spaces are written without one."""
    return ("" if all(len(word) == 1 and word >= "\u0e00" for word in words) else " ").join(words)


def _count_terms(texts: Texts, backend: str, n_jobs: int | None) -> TermCounts:
    """While one thread counts the words of a chunk of rows, another counts the pairs of the chunk before."""
    n_rows, n_bytes = len(texts.offsets) - 1, texts.n_bytes
    counter, n_threads = table_loops(backend, "terms").TermCounter(n_bytes), threads_worth(n_bytes, _CHUNK[0], n_jobs)
    size = max(1, min(max(n_bytes // 16, _CHUNK[0]), _CHUNK[1]) * n_rows // (n_bytes + 1))
    words = counter.add_words(*texts.rows(slice(0, size)))
    for start in range(size, n_rows, size):
        jobs = partial(counter.add_pairs, words), partial(counter.add_words, *texts.rows(slice(start, start + size)))
        words = in_threads(operator.call, jobs, n_threads)[1]
    counter.add_pairs(words)
    return counter.counts(2)


def learn_text(texts: Texts, backend: str, n_jobs: int | None = None) -> tuple[TextColumn, Array]:
    """The column, and the number of rows that hold each of its terms."""
    n_rows = len(texts.offsets) - 1
    found = _count_terms(texts, backend, n_jobs)
    letters, word_counts, pairs, pair_counts = _frequent(found, 1 if n_rows < FEW_ROWS else 2)
    counts = np.concatenate([word_counts, pair_counts])
    idf = 1 + 0.6931471805599453 * _log2((1 + n_rows) / (1 + counts))
    words = letters.astype("<u4").tobytes().decode("utf-32-le").encode()
    return TextColumn(words, pairs.astype(np.int32), idf, LENGTH), counts


def _frequent(terms: TermCounts, least: int) -> TermCounts:
    """The terms in at least so many rows, or in more if that leaves too many. A pair's words are always among them."""
    letters, word_counts, pairs, pair_counts = terms
    if len(word_counts) + len(pair_counts) > MAX_TERMS:
        counts = np.concatenate([word_counts, pair_counts])
        least = max(least, np.partition(counts, -MAX_TERMS - 1)[-MAX_TERMS - 1] + 1)
        pairs, pair_counts = pairs[pair_counts >= least], pair_counts[pair_counts >= least]
    kept = word_counts >= least
    sizes = np.diff(np.flatnonzero(letters == ord(" ")), prepend=-1)
    return TermCounts(letters[kept.repeat(sizes)], word_counts[kept], (kept.cumsum() - 1).take(pairs), pair_counts)


def _log2(x: Floats) -> Floats:
    """Within 0.01 of the logarithm, in arithmetic that gives the same bits on every machine, as `np.log` does not."""
    mantissa, exponent = np.frexp(x)
    fraction = 2 * mantissa - 1
    return exponent - 1 + fraction * (4 - fraction) / 3
