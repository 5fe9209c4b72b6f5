"""Making classes of labels."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._table.arrow import distinct, pa, pc
from .._table.spelling import MISSING, identity, plain_number
from .._validation.limits import MAX_CLASSES
from ..exceptions import InputError
from .readers.decoding import Decoder
from .readers.libsvm import LibsvmFile
from .readers.table import Chunk, Table
from .wording import listed, quoted

USUAL_NAMES = ("target", "label", "class", "y")
_INSIST = "If these are the classes, name the target in --categories."


class Labels(NamedTuple):
    """A column of labels as it was written."""

    file: str
    title: str
    name: str | None
    decoder: Decoder
    lines: np.ndarray
    cells: Any  # Arrow strings

    def place_of(self, codes: np.ndarray, code: int) -> str:
        """Where the first label with this code stands, for a message."""
        return f"{self.file}, line {self.lines[np.argmax(codes == code)]}, {self.title}"


class Classes(NamedTuple):
    spellings: list[str]
    values: np.ndarray  # for `classes_`: integers or booleans if every label is one, and otherwise text
    codes: np.ndarray  # the class of each row, or -1 where the label is missing
    merged: list[str]  # other spellings that were met


def trimmed(parts: Sequence[Any]) -> Any:
    """The cells of several chunks as one array, without the spaces around them."""
    return pc.utf8_trim_whitespace(pa.concat_arrays(parts))


def labels_in(file: Table | LibsvmFile, position: int, chunks: Sequence[Chunk]) -> Labels:
    name = file.names[position] if file.names else None
    lines = np.concatenate([chunk.lines for chunk in chunks])
    cells = trimmed([chunk.texts[position] for chunk in chunks])
    return Labels(file.name, file.title(position), name, file.decoder, lines, cells)


def class_key(label: str, match_case: bool = False) -> int | str:
    """What the spellings of one class share. 1, +1 and 1.0 are one number, but 01 and 1.10 are codes."""
    number = plain_number(label)
    if number is not None and abs(number) < 2**63 and number == int(number) and not re.match(r"0\d", label):
        return int(number)
    return identity(label, match_case)


def distinct_labels(labels: Labels, known: Sequence[str] = ()) -> tuple[list[str], np.ndarray]:
    """The labels that occur, and each row's place among them, or -1 where its label is missing."""
    kinds, codes = distinct(labels.cells)
    if len(kinds) > MAX_CLASSES:
        raise InputError(
            f"{labels.file}, {labels.title}: the target has {len(kinds):,} distinct values, and the limit is "
            f"{MAX_CLASSES:,} classes. Is it an identifier, a quantity or free text? Choose another with --target."
        )
    words = kinds.to_pylist()
    missing = set(MISSING).difference(known)
    if len(regions := set(words) - MISSING) > 1 and all(re.fullmatch("[A-Z]{2}", word) for word in regions):
        missing.discard("NA")  # among EU and AS, it is a place
    present = [word not in missing for word in words]
    places = np.where(present, np.cumsum(present, dtype=np.int32) - 1, -1).astype(np.int32)
    return [word for word in words if word not in missing], places[codes]


def learn_classes(labels: Labels, match_case: bool, trusted: bool) -> Classes:
    """Merge the spellings of each class. Unless it is `trusted`, refuse a target that does not look like one."""
    words, codes = distinct_labels(labels)
    counts = np.bincount(codes + 1, minlength=len(words) + 1)[1:]
    if not trusted:
        _check_recurring(labels, words, int(counts.sum()))
        _check_no_slip(labels, words, codes, counts)
    labels.decoder.confirm(words)
    keys = [class_key(word, match_case) for word in words]
    commonest = {keys[i]: i for i in np.argsort(-counts, kind="stable")[::-1]}
    whole = all(isinstance(key, int) for key in keys)
    # The order is the one that `fit` gives the same labels in Python.
    chosen = sorted(commonest.values(), key=lambda i: keys[i] if whole else words[i])
    spellings = [words[i] for i in chosen]
    if len(chosen) < 2:
        raise InputError(
            f"{labels.file}, {labels.title}: training needs at least two classes, and the target has "
            f"{'only ' + quoted(spellings[0]) if spellings else 'no labels'}. Is another column the --target?"
        )
    text = object if max(map(len, spellings)) > 64 else str  # a fixed width gives every row that of the longest label
    values = np.array([keys[i] for i in chosen], np.int64) if whole else np.array(spellings, text)
    if [spelling.lower() for spelling in spellings] == ["false", "true"]:
        values = np.array([False, True])
    place = {keys[i]: code for code, i in enumerate(chosen)}
    places = np.array([*(place[key] for key in keys), -1], np.int32)
    return Classes(spellings, values, places[codes], sorted(set(words) - set(spellings)))


def match_classes(words: list[str], known: list[str]) -> np.ndarray:
    """The place of each word among a model's labels, as it is spelled or else by its class, or -1."""
    exact = {label: place for place, label in enumerate(known)}
    by_key: dict[int | str, int] = {}
    for label, place in exact.items():
        by_key[class_key(label)] = -1 if class_key(label) in by_key else place
    return np.array([exact.get(word, by_key.get(class_key(word), -1)) for word in words], np.int32)


def _check_recurring(labels: Labels, words: list[str], n_rows: int) -> None:
    if len(words) > max(20, n_rows / 2) or len(words) == n_rows > 10:
        kind = "a quantity" if None not in map(plain_number, words) else "free text"
        raise InputError(
            f"{labels.file}, {labels.title}: the target is {kind}, not a class: {n_rows:,} rows have "
            f"{len(words):,} distinct values, such as {listed([quoted(word) for word in words[:2]])}. "
            f"Choose another with --target. {_INSIST}"
        )


def _check_no_slip(labels: Labels, words: list[str], codes: np.ndarray, counts: np.ndarray) -> None:
    """A stray full stop, or a lone word among numbers, would become a class of its own."""
    not_numbers = [code for code, word in enumerate(words) if plain_number(word) is None]
    for word in sorted({words[code] + "." for code in not_numbers} & set(words)):
        raise InputError(
            f"{labels.place_of(codes, words.index(word))}: the labels {quoted(word)} and {quoted(word[:-1])} "
            f"differ only by a full stop. Make them the same. {_INSIST}"
        )
    if not_numbers and counts[not_numbers].max() == 1 and counts.sum() >= 8 * len(not_numbers):
        raise InputError(
            f"{labels.place_of(codes, not_numbers[0])}: {quoted(words[not_numbers[0]])} is not a number, "
            f"and the other labels are. Correct the cell. {_INSIST}"
        )
