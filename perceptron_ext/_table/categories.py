"""Columns of categories: which values they have, and which of those a cell is."""

import functools
from dataclasses import dataclass

import numpy as np

from .._core.types import Array
from .cells import BOOLEANS, DATES, NUMBERS, STRINGS, TIMES, Cells, Words, words_of
from .dates import is_date
from .errors import ColumnError
from .spelling import ABSENT, Lookup, identity, plain_number

MAX_CATEGORIES = 100_000
#: In a column with more values than this, one that is seen once says nothing of new rows, and is left out.
FEW_VALUES = 50


@dataclass
class CategoryColumn:
    values: list[str]  # "" stands for a missing cell, if training saw any

    @functools.cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.values)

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
        return self._lookup.find(word[:-1]) if place < 0 and word.endswith(".") and len(word) > 1 else place

    def read(self, cells: Cells) -> list[Array]:
        if cells.kind != STRINGS and cells.kind not in self._kinds:
            cells.refuse_unless_blank("categories such as it was trained on")
        words = words_of(cells)
        return [_codes([self.code(cell) for cell in words.distinct.to_pylist()], len(self.values), words)]


def _codes(places: list[int] | Array, n_values: int, words: Words) -> Array:
    """Each row's category, in as few bytes as hold it."""
    return np.array(places, np.int8 if n_values < 128 else np.int32).take(words.codes)


def learn_categories(words: Words, counts: Array, match_case: bool) -> tuple[CategoryColumn, Array, Array]:
    """The column, each row's code, and the number of rows of each category. `counts` is that of each distinct cell."""
    if (n_recurring := np.count_nonzero(counts > 1)) > MAX_CATEGORIES:
        raise ColumnError(
            f"{n_recurring:,} categories are past the limit of {MAX_CATEGORIES:,}.",
            "Leave the column out with roles={COLUMN: 'drop'}.",
        )
    cells = ["" if (word := (cell or "").strip()) in ABSENT else word for cell in words.distinct.to_pylist()]
    keys = [identity(cell.removesuffix(".") or cell, match_case) for cell in cells]
    totals: dict[str, int] = {}
    commonest: dict[str, tuple[int, str]] = {}
    for key, cell, count in zip(keys, cells, counts.tolist(), strict=True):
        totals[key] = totals.get(key, 0) + count
        commonest[key] = max(commonest.get(key, (0, "")), (count, cell))
    # The values stay in order of appearance, which does not depend on how a library spells them.
    kept = [key for key, total in totals.items() if total > 1 or len(totals) <= FEW_VALUES]
    places = {key: place for place, key in enumerate(kept)}
    codes = _codes([places.get(key, -1) for key in keys], len(kept), words)
    return CategoryColumn([commonest[key][1] for key in kept]), codes, np.array([totals[key] for key in kept])
