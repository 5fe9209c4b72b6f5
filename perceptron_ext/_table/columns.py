"""Learning one column of a training table: its role, how to read it, and its series of numbers, codes or texts."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._core.types import Array
from .calendar import HOUR, N_CODES, DateColumn, learn_dates
from .categories import CategoryColumn, learn_categories
from .cells import STRINGS, Cells, Words, words_of
from .errors import Key
from .numbers import NumberColumn, parse_numbers
from .roles import (
    ALL_DIFFERENT,
    AS_ASKED,
    CATEGORY,
    DATE,
    DROP,
    NO_VALUES,
    NUMBER,
    TEXT,
    TO_CATEGORY,
    Role,
    role_of_strings,
    role_of_typed,
)
from .texts import TextColumn, learn_text, texts_of

Reader: TypeAlias = NumberColumn | CategoryColumn | DateColumn | TextColumn


class Column(NamedTuple):
    """One of the user's columns. A dropped one has no reader."""

    key: Key
    role: Role
    reader: Reader | None = None


class Series(NamedTuple):
    """One part of a column in the training rows."""

    values: Any  # numbers, codes or `Texts`
    counts: Array | None = None  # for codes and texts: the rows that have each category or term
    is_hour: bool = False
    is_date: bool = False  # its unit is not the user's, so it is always scaled


class Style(NamedTuple):
    """The settings that shape an encoding."""

    curves: bool
    scaled: bool  # the features are brought to a common scale here, rather than by the classifier or not at all
    match_case: bool
    backend: str
    n_jobs: int | None
    scales_mixed: bool = False  # `scaled` holds anyway unless every column is a number


Learnt: TypeAlias = tuple[Column, list[Series]]


def learn_column(key: Key, cells: Cells, told: Role | None, style: Style) -> Learnt:
    """Learn a column in the role that it is `told`, or else in the one that suits it."""
    words = words_of(cells) if cells.kind == STRINGS and (told is None or told.role in (NUMBER, CATEGORY)) else None
    counts = None if words is None else np.bincount(words.codes)
    if told is not None:
        role = NO_VALUES if cells.is_blank() else told
    elif words is None or counts is None:
        role = role_of_typed(key, cells)
    else:
        role = role_of_strings(key, cells, words, counts)
    if role.role == DROP:
        return Column(key, role), []
    if role.role == CATEGORY:
        return _learn_category(Column(key, role), words or words_of(cells), counts, style)
    if role.role == TEXT:
        return _learn_text(Column(key, role), cells, style)
    if role.role == DATE:
        return _learn_date(Column(key, role), cells)
    return _learn_number(Column(key, role), cells, words)


def asked(role: str) -> Role:
    return Role(role, AS_ASKED)


def _learn_number(column: Column, cells: Cells, words: Words | None) -> Learnt:
    if words is None:
        return column._replace(reader=NumberColumn()), [Series(NumberColumn().read(cells)[0])]
    parsed = parse_numbers(words)
    values = parsed.of_rows(words, TO_CATEGORY)
    if np.isnan(parsed.values).all():
        return column._replace(role=NO_VALUES), []
    return column._replace(reader=NumberColumn(parsed.decimal)), [Series(values)]


def _learn_category(column: Column, words: Words, counts: Array | None, style: Style) -> Learnt:
    counts = np.bincount(words.codes) if counts is None else counts
    reader, codes, totals = learn_categories(words, counts, style.match_case)
    if not any(reader.values):
        return column._replace(role=NO_VALUES if len(counts) == 1 else ALL_DIFFERENT), []
    return column._replace(reader=reader), [Series(codes, totals)]


def _learn_text(column: Column, cells: Cells, style: Style) -> Learnt:
    texts = texts_of(cells)
    reader, counts = learn_text(texts, style.backend, style.n_jobs)
    if not len(counts):
        return column._replace(role=Role(DROP, "no word recurs")), []
    return column._replace(reader=reader), [Series(texts, counts)]


def _learn_date(column: Column, cells: Cells) -> Learnt:
    reader, parts = learn_dates(cells)
    if np.isnan(parts[0]).all():
        return column._replace(role=NO_VALUES), []
    series = [
        Series(values, np.bincount(values + 1, minlength=N_CODES[name] + 1)[1:])
        if name in N_CODES
        else Series(values, is_hour=name == HOUR, is_date=True)
        for name, values in zip(reader.parts, parts, strict=True)
    ]
    return column._replace(reader=reader), series
