"""Deciding from its heading and its cells what a column becomes."""

import functools
import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from .._core.types import Array
from ..exceptions import InputError
from .arrow import from_numpy, pa, pc
from .cells import BOOLEANS, DATES, NUMBERS, TIMES, Cells, Words
from .dates import is_date
from .errors import ColumnError, Key, quoted
from .numbers import parse_numbers
from .spelling import ABSENT, is_no_number, to_number

NUMBER, CATEGORY, TEXT, DATE, DROP = ROLES = "number", "category", "text", "date", "drop"


RoleName: TypeAlias = Literal["number", "category", "text", "date", "drop"]


class Role(NamedTuple):
    """What a column became, and why."""

    role: str
    reason: str


AS_ASKED = "as asked"
NO_VALUES = Role(DROP, "no values")
IDENTIFIER = Role(DROP, "an identifier")
ALL_DIFFERENT = Role(DROP, "no value recurs")
QUANTITY = Role(NUMBER, "numbers")
CODES = Role(CATEGORY, "codes")
RECURRING = Role(CATEGORY, "recurring values")
FREE_TEXT = Role(TEXT, "free text")
TO_CATEGORY = "Correct the cell, or pass roles={COLUMN: 'category'}."

#: The distinct cells of a column of strings that are looked at.
_SURVEYED = 48
#: Up to this many distinct values are few enough for categories, whatever they look like.
_FEW = 20

_OWNERS = (
    "account|client|customer|employee|item|loan|member|order|passenger|patient|pet|product|record|row|student|user"
)
_IDENTIFIER = (
    rf"(.* )?(id|uuid|guid)|id .*|({_OWNERS}) ?(id|key|no|nr|num|number)|(serial|s|sl|sr) no|index( level \d+)?"
    r"|level 0|unnamed \d+|row ?names?|row|no|nr|#||.*(编号|序号|学号|工号)"
)
_POSTCODE = r"(.* )?(zip|zip ?code|post ?code|postal code|plz)|.*邮编"
_MEASURE = r"[-+]?\d[\d.,]* ?([^\d., ]{1,12})"
_SEVERAL_WORDS = "\\S\\s+\\S|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff].{2}"


def checked_roles(roles: Any, keys: list[Key]) -> Mapping[Key, str]:
    """The `roles` parameter, which may also be another model's `roles_`. A model file gives those back as tuples."""
    if roles is None:
        return {}
    if not isinstance(roles, Mapping):
        raise InputError(f"roles must be a dict such as {{'zip': 'category'}} or None, not {quoted(roles)}.")
    roles, known = (
        {key: role[0] if isinstance(role, tuple) and role else role for key, role in roles.items()},
        set(keys),
    )
    for key, role in roles.items():
        if not isinstance(role, str) or role not in ROLES:
            raise InputError(f"roles[{key!r}] must be one of {', '.join(map(repr, ROLES))}, not {quoted(role)}.")
        if key not in known:
            raise InputError(f"roles names the column {key!r}, which X does not have. X has {quoted(keys)}.")
    return roles


@functools.lru_cache(2**12)
def _heading_is(pattern: str, key: Key) -> bool:
    """Whether a heading fits, once `CustomerId` and `customer_id` have both become "customer id"."""
    if not isinstance(key, str):
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\x00-\x7f])(?=[A-Z])|[\s_.:-]+", " ", key)
    return bool(re.fullmatch(pattern, words.strip().lower()))


def is_identifier_heading(key: Key) -> bool:
    return _heading_is(_IDENTIFIER, key)


def role_of_typed(key: Key, cells: Cells) -> Role:
    """The role of a column that is not of strings."""
    if cells.kind == NUMBERS:
        return _role_of_numbers(key, cells.values)
    if cells.is_blank():
        return NO_VALUES
    return {BOOLEANS: Role(CATEGORY, "true or false"), DATES: Role(DATE, DATES), TIMES: Role(DATE, TIMES)}[cells.kind]


def _role_of_numbers(key: Key, values: Array) -> Role:
    """Whole numbers are no quantity if the heading says so. Counting up is not enough, since hours and years do."""
    if values.item(0) != values.item(0) and np.isnan(values).all():
        return NO_VALUES
    if not _heading_is(f"{_IDENTIFIER}|{_POSTCODE}", key):
        return QUANTITY
    values = np.sort(values[values == values])
    if values.dtype.kind == "f" and (np.floor(values) != values).any():
        return QUANTITY
    if _heading_is(_POSTCODE, key):
        return CODES
    if 1 + np.count_nonzero(values[1:] != values[:-1]) > 0.9 * len(values):
        return IDENTIFIER
    return CODES if _heading_is(".*(id|编号)|id .*", key) else QUANTITY


class _Survey(NamedTuple):
    """What is known of a column of strings from a spread of its distinct cells."""

    some: list[str]  # stripped, and not missing
    n_distinct: int
    n_cells: int

    @classmethod
    def of(cls, words: Words, counts: Array) -> "_Survey":
        found = words.distinct
        # Missing cells have few spellings, so they are among the commonest cells if they matter.
        places = np.arange(len(found))
        if len(found) > _SURVEYED:
            spread = np.arange(_SURVEYED) * len(found) // _SURVEYED
            places = np.union1d(spread, [counts.argmax()])
            found = found.take(from_numpy(places))
        cells = [(cell or "")[:200].strip() for cell in found.to_pylist()]
        absent = [place for place, cell in zip(places.tolist(), cells, strict=True) if cell in ABSENT]
        n_absent = sum(counts.item(place) for place in absent)
        some = [cell for cell in cells if cell not in ABSENT]
        return cls(some, len(counts) - len(absent), len(words.codes) - n_absent)

    def most(self, pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, cell)) for cell in self.some) > len(self.some)


def role_of_strings(key: Key, cells: Cells, words: Words, counts: Array) -> Role:
    """The role of a column of strings. `counts` has the rows of each distinct cell."""
    survey = _Survey.of(words, counts)
    if not survey.some:
        return NO_VALUES
    if is_identifier_heading(key) and survey.n_distinct > 0.9 * survey.n_cells:
        return IDENTIFIER
    is_declared = isinstance(cells.values, pa.DictionaryArray)
    if survey.most(r"^.{0,12}\d"):
        role = None if is_declared else _role_of_digits(key, words, counts, survey)
        if role := role or _role_of_dates(survey):
            return role
        if not is_declared:
            _refuse_units(words, survey)
    elif not is_declared and all(is_no_number(cell) or to_number(cell) is not None for cell in survey.some):
        return _role_of_digits(key, words, counts, survey) or RECURRING
    return _role_of_words(survey)


def _role_of_digits(key: Key, words: Words, counts: Array, survey: _Survey) -> Role | None:
    """A column that is mostly numbers has a role, unless its words show that the numbers are labels too."""
    if not any(to_number(cell) is not None for cell in survey.some):
        return None
    if pc.any(pc.match_substring_regex(words.distinct, r"^\s*0\d+\s*$")).as_py():
        return None if _role_of_words(survey).role != CATEGORY else CODES
    parsed = parse_numbers(words)
    is_number = ~np.isnan(parsed.values)
    strays = [place for place in parsed.strays if to_number(words.distinct[place].as_py().strip()) is None]
    n_words, n_numbers = counts[strays].sum(), counts[is_number].sum()
    # Such as 2, 3, 4 and "5 or more": the words recur, and so do the few numbers.
    are_levels = n_words > len(strays) and np.count_nonzero(is_number) <= min(_FEW, n_numbers / 2)
    are_tickets = len(strays) > _FEW and n_words > n_numbers / 5
    if strays and (n_words > n_numbers or are_levels or are_tickets):
        return None
    return _role_of_numbers(key, parsed.of_rows(words, TO_CATEGORY))


def _role_of_dates(survey: _Survey) -> Role | None:
    some = [cell for cell in survey.some if not is_no_number(cell)]
    if not any(map(is_date, some[:3])) or sum(map(is_date, some)) < 0.75 * len(some):
        return None
    return Role(DATE, TIMES if survey.most(r"^\d\d?:") else DATES)


def _refuse_units(words: Words, survey: _Survey) -> None:
    """As categories, quantities such as "12 kg" would silently lose their order."""
    if survey.n_distinct <= _FEW and survey.n_cells > 2 * survey.n_distinct:
        return
    units = {found[1] if (found := re.fullmatch(_MEASURE, cell)) else None for cell in survey.some}
    if len(units) == 1 and None not in units and len(survey.some) >= 10:
        first = next(place for place, cell in enumerate(words.distinct) if (cell.as_py() or "").strip() not in ABSENT)
        raise ColumnError(
            f"{quoted(words.distinct[first].as_py())} and the cells below it are numbers with a unit.",
            "Remove the unit, or pass roles={COLUMN: 'category'}.",
            words.first_row(first),
        )


def _role_of_words(survey: _Survey) -> Role:
    """Phrases that seldom recur are text, as are many different sentences. Words that never recur are identifiers."""
    seldom_recur = survey.n_distinct > max(5, survey.n_cells / 8 if survey.n_distinct > 200 else survey.n_cells / 2)
    if seldom_recur and survey.most(_SEVERAL_WORDS):
        return FREE_TEXT
    if survey.n_distinct > _FEW and survey.most(r"(\S+\s+){4}\S"):
        return FREE_TEXT
    return ALL_DIFFERENT if survey.n_distinct == survey.n_cells >= 10 else RECURRING
