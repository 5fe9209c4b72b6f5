"""Columns of categories: which values they have, and which of those a cell is."""

import functools
from collections import Counter
from dataclasses import dataclass

import numpy as np

from .._core.types import Array
from .arrow import from_numpy
from .cells import BOOLEANS, DATES, NUMBERS, STRINGS, TIMES, Cells, Words, words_of
from .dates import is_date
from .spelling import ABSENT, Lookup, identity, plain_number

#: A column keeps at most this many categories: the commonest.
MAX_CATEGORIES = 100_000
#: In a column with more values than this, one that is seen once says nothing of new rows, and is left out.
FEW_VALUES = 50
#: With more distinct cells than this, one that is seen once is not even compared with other spellings.
_MANY_CELLS = 2**13


def _key(word: str, match_case: bool = False) -> str:
    """What the spellings of a category share. Some published files end each row with a full stop."""
    return identity(word.removesuffix(".") or word, match_case)


@dataclass
class CategoryColumn:
    values: list[str]  # "" stands for a missing cell, if training saw any

    @functools.cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.values)

    @functools.cached_property
    def _by_key(self) -> dict[str, int]:
        keys = [_key(value) for value in self.values]
        counts = Counter(keys)
        return {key: place for place, key in enumerate(keys) if counts[key] == 1}

    @functools.cached_property
    def _kinds(self) -> set[str]:
        """The kinds of typed column that can hold one of the values."""
        kinds = set()
        for value in self.values:
            if value.lower() in ("true", "false"):
                kinds.add(BOOLEANS)
            elif plain_number(value) is not None:
                kinds.add(NUMBERS)
            elif is_date(value):
                kinds |= {DATES, TIMES}
        return kinds

    def code(self, cell: str | None) -> int:
        """The place of a cell among the values, or -1 if it is none of them."""
        word = (cell or "").strip()
        if word in ABSENT and word not in self._lookup:
            word = ""
        place = self._lookup.find(word)
        return self._by_key.get(_key(word), -1) if place < 0 else place

    def read(self, cells: Cells) -> list[Array]:
        if cells.kind != STRINGS and cells.kind not in self._kinds:
            cells.refuse_unless_blank("categories such as it was trained on")
        words = words_of(cells)
        return [_codes([self.code(cell) for cell in words.distinct.to_pylist()], len(self.values), words)]


def _codes(places: list[int] | Array, n_values: int, words: Words) -> Array:
    """Each row's category, in as few bytes as hold it."""
    return np.array(places, np.min_scalar_type(-n_values - 1)).take(words.codes)


def _candidates(words: Words, counts: Array) -> tuple[Array | slice, list[str]]:
    """The distinct cells that may become categories: their places, and their spellings, with "" for a missing one."""
    places: Array | slice = slice(None)
    cells = words.distinct
    if len(counts) > _MANY_CELLS:
        too_rare = np.partition(counts, -MAX_CATEGORIES - 1)[-MAX_CATEGORIES - 1] if len(counts) > MAX_CATEGORIES else 1
        places = np.flatnonzero(counts > too_rare)
        cells = cells.take(from_numpy(places))
    return places, ["" if (word := (cell or "").strip()) in ABSENT else word for cell in cells.to_pylist()]


def learn_categories(words: Words, counts: Array, match_case: bool) -> tuple[CategoryColumn, Array, Array]:
    """The column, each row's code, and the number of rows of each category. `counts` is that of each distinct cell."""
    places, cells = _candidates(words, counts)
    keys = [_key(cell, match_case) for cell in cells]
    totals: dict[str, int] = {}
    commonest: dict[str, tuple[int, str]] = {}
    for key, cell, count in zip(keys, cells, counts[places].tolist(), strict=True):
        totals[key] = totals.get(key, 0) + count
        commonest[key] = max(commonest.get(key, (0, "")), (count, cell))
    # The values stay in order of appearance, which does not depend on how a library spells them.
    kept = [key for key, total in totals.items() if total > 1 or len(totals) <= FEW_VALUES]
    numbers, codes = {key: code for code, key in enumerate(kept)}, np.full(len(counts), -1)
    codes[places] = [numbers.get(key, -1) for key in keys]
    column = CategoryColumn([commonest[key][1] for key in kept])
    return column, _codes(codes, len(kept), words), np.array([totals[key] for key in kept])
