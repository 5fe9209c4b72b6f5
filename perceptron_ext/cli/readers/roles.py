"""Deciding from all its cells what a column of a training table is."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from ...exceptions import InputError
from .arrow import Strings, distinct, from_numpy, pa, strings
from .cells import Chunk
from .encode import not_a_number
from .layout import SAVED_INDEX
from .schema import CATEGORY, DATE, EMPTY, FREE_TEXT, NUMBER, ROW_NUMBER, Column
from .spelling import identity, is_no_number, to_number
from .table import Table
from .wording import quoted

MAX_CATEGORIES = 100_000
_NO_WORDS = strings([]), np.empty(0, int), np.empty(0, int)
_IDENTIFIER = re.compile(r"id|index|编号|序号", re.IGNORECASE)
_DATE = re.compile(
    r"(\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?[-/]\d\d?[-/]\d\d"
    r"|\d\d?\.?[- ][A-Za-z]{3,9}\.?[- ]\d{2,4}|[A-Z][a-z]{2,8}\.? \d\d?,? \d{4})([ T]\d\d?:\d\d.*)?"
)
_MEASURES = "numbers with a unit"
_MEASURE = re.compile(r"[-+]?\d[\d.,]* ?([^\d.,]{1,12})")


def is_free_text(n_distinct: int, n_cells: int) -> bool:
    """Whether values recur too seldom for a model to learn from them."""
    return n_distinct > max(20, n_cells / 2) or n_distinct == n_cells >= 10


def learn_column(
    table: Table,
    position: int,
    chunks: Sequence[Chunk],
    slot: int,
    training: np.ndarray | None,
    told: str | None,
    match_case: bool,
) -> Column:
    """Learn the column at `position` in the table and `slot` in the chunks.

    Its role comes from every row, unless the user has `told` it. Its median or its categories come from the rows
    that `training` marks, so that held-out rows stay unseen.
    """
    name = table.names[position] if table.names else None
    values = np.concatenate([chunk.numbers[slot] for chunk in chunks])
    is_number = ~np.isnan(values)
    n_numbers = int(np.count_nonzero(is_number))
    starts = itertools.accumulate((len(chunk.lines) for chunk in chunks), initial=0)
    found = [(start, chunk.words[slot]) for start, chunk in zip(starts, chunks, strict=False) if slot in chunk.words]
    kinds, codes, rows = _NO_WORDS
    if found:
        rows = np.concatenate([start + words.rows for start, words in found])
        kinds, codes = distinct(pa.concat_arrays([words.cells for _, words in found]))

    if told is None:
        saved_index = name is not None and position <= table.layout.filled[0] + 1 and SAVED_INDEX.fullmatch(name)
        by_name = bool(saved_index or _IDENTIFIER.fullmatch(name or ""))
        if n_numbers > 0.8 * len(values) and _numbers_rows(
            values[is_number] if n_numbers < len(values) else values, by_name
        ):
            return Column(name, ROW_NUMBER)
        told = _role_of_words(kinds, codes, n_numbers)
        if told in (DATE, FREE_TEXT):
            return Column(name, told)
        if told == _MEASURES:
            line = np.concatenate([chunk.lines for chunk in chunks])[rows[0]]
            raise InputError(
                f"{table.cell(line, position)}: {quoted(kinds[0].as_py())} and the cells below it are numbers with a "
                "unit. Remove the unit, or name the column in --categories or --drop."
            )

    if training is not None:
        is_number &= training
    if told == CATEGORY:
        numbers = np.unique(values[is_number])
        if len(kinds) + len(numbers) > MAX_CATEGORIES:
            raise InputError(
                f"{table.name}, {table.title(position)}: {len(kinds) + len(numbers):,} categories are past the limit "
                f"of {MAX_CATEGORIES:,}. Leave the column out with --drop."
            )
        seen = kinds.take(from_numpy(np.unique(codes if training is None else codes[training[rows]])))
        longest_first = sorted(seen.to_pylist(), key=len)[::-1]
        spellings = {identity(word.removesuffix("."), match_case): word for word in longest_first}
        categories = (*numbers.tolist(), *(spellings[key] for key in sorted(spellings)))
        return Column(name, CATEGORY, categories=categories) if categories else Column(name, EMPTY)

    for chunk in chunks if found else []:
        if error := not_a_number(table, position, chunk, slot, training=True):
            raise error
    values = values if training is None and n_numbers == len(values) else values[is_number]
    return Column(name, NUMBER, _median(values)) if len(values) else Column(name, EMPTY)


def _role_of_words(kinds: Strings, codes: np.ndarray, n_numbers: int) -> str:
    """What a column is, given its distinct words and how many numbers it has. Words in a NUMBER column are faults."""
    if not len(kinds):
        return NUMBER
    counts = np.bincount(codes)
    # Among numbers, "-" and "none" stand for a missing one.
    gaps = [code for code, word in enumerate(kinds[:100].to_pylist()) if is_no_number(word)]
    n_words = len(codes) - counts[gaps].sum()
    some = [word for word in kinds[:100].to_pylist() if not is_no_number(word)]
    if not some:
        return NUMBER if n_numbers else CATEGORY
    if all(to_number(word) is not None for word in some):
        return NUMBER  # they lack only a decimal mark
    if n_words <= n_numbers:  # many different words among numbers are codes, such as tickets
        return (
            FREE_TEXT if len(kinds) > 20 and n_words > n_numbers / 5 and is_free_text(len(kinds), n_words) else NUMBER
        )
    if sum(bool(_DATE.fullmatch(word)) for word in some) > len(some) / 2:
        return DATE
    units = {measure[1] if (measure := _MEASURE.fullmatch(word)) else None for word in some}
    if len(units) == 1 and None not in units and len(some) >= 10:
        return _MEASURES
    return FREE_TEXT if is_free_text(len(kinds), n_words) else CATEGORY


def _numbers_rows(values: np.ndarray, by_name: bool) -> bool:
    """Whether it counts up by one, a few deleted rows aside, or under a name that says so is a shuffled count."""
    if by_name and (values % 1 == 0).all() and len(np.unique(values)) == len(values):
        return True
    if len(values) < 3 or not values[0] < values[1] < values[2] or values[0] % 1:
        return False
    steps = np.diff(values)
    return bool((steps >= 1).all() and np.mean(steps == 1) >= 0.9)


def _median(values: np.ndarray) -> float:
    """NumPy's own partitions at several places, which is several times slower. This reorders `values`."""
    middle = len(values) // 2
    values.partition(middle)
    return float(values[middle] if len(values) % 2 else values[:middle].max() / 2 + values[middle] / 2)
