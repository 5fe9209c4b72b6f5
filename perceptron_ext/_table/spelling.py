"""How people spell numbers, missing values and the same word."""

import functools
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal

MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null"})
#: pandas reads "None" as missing too, and a column must give the same model whichever library has read it.
ABSENT = MISSING | {"None"}
# These can be categories, so they mean "missing" only among numbers.
_NO_NUMBER = frozenset({*map(str.casefold, MISSING), "none", "n.a.", "-", "--", "–", "—", ".", "？"})

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,4})?", re.ASCII)
_DRESSED = re.compile(r"([+-]?)[$€£¥]? ?([+-]?[\d.,][\d.,' ]*?)([eE][+-]?\d{1,4})? ?([$€£¥%]?)", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_INNER_CAPITAL = re.compile("[a-z][A-Z]")


def is_no_number(cell: str) -> bool:
    return cell.casefold() in _NO_NUMBER


def to_number(cell: str, decimal: str | None = ".") -> float | None:
    """The finite number that `cell` spells, if any.

    The file's `decimal` mark settles 1,234 and 1.234. Where it is not known, the first is no number.
    """
    if decimal == "," or not _PLAIN.fullmatch(cell):
        dressed = _DRESSED.fullmatch(unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "'"))
        if not dressed:
            return None
        sign, digits, exponent, unit = dressed.groups("")
        if grouped := _GROUPED.fullmatch(digits):
            either_way = _EITHER_WAY.fullmatch(digits)
            if either_way and grouped[1] == "," and decimal is None:
                return None
            if not either_way or grouped[1] != (decimal or "."):
                digits = digits.replace(grouped[1], "")
        cell = sign + digits.replace(",", ".") + exponent + "e-2" * (unit == "%")
        if not _PLAIN.fullmatch(cell):
            return None
    value = float(cell)
    return value if math.isfinite(value) else None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most of the first cells with only one reading imply."""
    votes: list[str] = []
    for cell in cells:
        last = ("." in cell or "," in cell) and re.search(r"([.,])\d+\D*$", cell)
        if last and (value := to_number(cell, ".")) is not None and value == to_number(cell, ","):
            votes.append(last[1] if cell.count(last[1]) == 1 else ".,".replace(last[1], ""))
            if len(votes) == 200:
                break
    return max(".,", key=votes.count) if votes else None


def plain_number(text: str) -> Decimal | None:
    """The exact value of a label such as 1, +1, 1.0 or 1,0."""
    text = text.replace("−", "-")
    text = text if _EITHER_WAY.fullmatch(text) else text.replace(",", ".")
    return Decimal(text) if _PLAIN.fullmatch(text) else None


def spelled(value: object) -> str:
    """Any cell as a word. A whole number has one spelling, whether it is stored as an integer or as a float."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def folded(text: str) -> str:
    """`text` without the differences of letter case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def identity(word: str, match_case: bool) -> str:
    """What the spellings of one word share.

    Case does not tell words apart (red, Red, RED), but it does codes: short ones (Aa, AA), and those with a capital
    after a small letter (bIt).
    """
    fold = folded(word)
    is_code = (len(fold) < 3 and fold != "no") or (fold != word and _INNER_CAPITAL.search(word))
    return word if match_case or is_code else fold


class Lookup:
    """Finds a word among known ones: as it is spelled, or else loosely if that leaves one candidate."""

    def __init__(self, known: Sequence[str | float]) -> None:
        self._exact = {word: place for place, word in enumerate(known)}

    @functools.cached_property
    def _loose(self) -> dict[object, int]:
        places: dict[object, int] = {}
        for word, place in self._exact.items():
            key = self._key(word)
            places[key] = -1 if key in places else place
        return places

    @staticmethod
    def _key(word: str | float) -> object:
        if not isinstance(word, str):
            return word
        if (value := plain_number(word)) is None and (number := to_number(word)) is not None:
            return Decimal(repr(number))
        return folded(word) if value is None else value

    def __contains__(self, word: str) -> bool:
        """Whether it is known just as it is spelled."""
        return word in self._exact

    def find(self, word: str | float) -> int:
        """The place of `word`, or -1."""
        place = self._exact.get(word)
        return self._loose.get(self._key(word), -1) if place is None else place
