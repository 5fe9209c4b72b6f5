"""Reading labels, and making classes of them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._validation.limits import MAX_CLASSES
from ...exceptions import InputError
from .arrow import Strings, distinct, pa
from .roles import is_free_text
from .source import Options, Source
from .spelling import MISSING, folded, identity, plain_number
from .table import Table
from .wording import counted, listed, quoted

USUAL_NAMES = ("target", "label", "class", "y")


class Labels(NamedTuple):
    """A column of labels as it was written."""

    file: str
    title: str
    name: str | None
    lines: np.ndarray
    cells: Strings
    row_numbers: np.ndarray | None = None


class Classes(NamedTuple):
    spellings: list[str]
    values: np.ndarray  # for `classes_`: integers if every label is one, and otherwise text
    codes: np.ndarray  # the class of each row, or -1 where the label is missing
    merged: list[str]  # other spellings that were met


def gather(file: str, title: str, name: str | None, parts: Iterable[Any]) -> Labels:
    """Join the labels of chunks."""
    lines, cells = zip(*((part.lines, part.labels) for part in parts), strict=True)
    return Labels(file, title, name, np.concatenate(lines), pa.concat_arrays(cells))


def read_labels(path: str, options: Options, n_rows: int, data: str, data_has_header: bool) -> Labels:
    """The labels in a file of their own, one for each of the `n_rows` in `data`."""
    options = Options(options.encoding, decimal=options.decimal)
    table = Table(Source(path, options), options, labels=True)
    *others, position = table.layout.filled
    if named := [j for j, name in enumerate(table.names or []) if folded(name) in USUAL_NAMES]:
        position = named[0]
    elif len(others) > 1:
        raise InputError(
            f"{table.name} has {len(others) + 1} columns. A file of labels has one, after any row numbers, "
            "or names its column 'target'."
        )
    index = [j for j in others[:1] if j != position]
    chunks = list(table.read(index, position, lambda chunk: chunk))
    labels = gather(table.name, table.title(position), table.names[position] if table.names else None, chunks)
    if index and table.has_row_numbers(index[0]):
        labels = labels._replace(row_numbers=np.concatenate([chunk.numbers[0] for chunk in chunks]))
    if len(labels.lines) == n_rows + 1 and data_has_header and not table.names and labels.cells[0].as_py() == "0":
        return labels._replace(lines=labels.lines[1:], cells=labels.cells[1:])  # pandas heads a nameless Series "0"
    if len(labels.lines) != n_rows:
        found = f"{counted(len(labels.lines), 'label')} {'below a' if table.names else 'and no'} header"
        raise InputError(f"{table.name} has {found}, but {data} has {counted(n_rows, 'row')}.")
    return labels


def distinct_labels(labels: Labels, known: Sequence[str] = ()) -> tuple[list[str], np.ndarray]:
    """The labels that occur, and each row's place among them, or -1 where its label is missing."""
    kinds, codes = distinct(labels.cells)
    if len(kinds) > MAX_CLASSES:
        raise InputError(
            f"{labels.file}, {labels.title}: the target has {len(kinds):,} distinct values, and the limit is "
            f"{MAX_CLASSES:,} classes. Is it an identifier, a quantity or free text? Choose another with --target."
        )
    words = kinds.to_pylist()
    missing = MISSING.difference(known)
    present = [word not in missing for word in words]
    if "NA" in words and sum(present) > 1 and all(re.fullmatch("[A-Z]{2}", w) for w in words if w not in MISSING):
        present[words.index("NA")] = True  # among EU and AS, it is a place
    places = np.where(present, np.cumsum(present) - 1, -1).astype(np.int32)
    return [word for word, kept in zip(words, present, strict=True) if kept], places[codes]


def learn_classes(labels: Labels, match_case: bool, trusted: bool) -> Classes:
    """Merge the spellings of each class. Unless it is `trusted`, refuse a target that does not look like one."""
    words, codes = distinct_labels(labels)
    numbers = [plain_number(word) for word in words]
    counts = np.bincount(codes + 1, minlength=len(words) + 1)[1:]
    if not trusted:
        _check_plausible(labels, words, codes, counts, [number is not None for number in numbers])
    keys = [(1, identity(word, match_case)) if n is None else (0, n) for word, n in zip(words, numbers, strict=True)]
    commonest = {keys[i]: i for i in np.argsort(-counts, kind="stable")[::-1]}
    whole = all(n is not None and abs(n) < 2**63 and n == int(n) for n in numbers)
    # The order is the one that `fit` gives the same labels in Python.
    chosen = sorted(commonest.values(), key=lambda i: keys[i] if whole else words[i])
    spellings = [words[i] for i in chosen]
    if len(chosen) < 2:
        raise InputError(
            f"{labels.file}, {labels.title}: training needs at least two classes, and the target has "
            f"{'only ' + quoted(spellings[0]) if spellings else 'no labels'}. Is another column the --target?"
        )
    place = {keys[i]: code for code, i in enumerate(chosen)}
    long = max(map(len, spellings)) > 64  # fixed-width text gives every row the width of the longest label
    values = np.array([int(numbers[i] or 0) for i in chosen] if whole else spellings, object if long else None)
    merged = sorted(set(words) - set(spellings))
    return Classes(spellings, values, np.array([*(place[key] for key in keys), -1], np.int32)[codes], merged)


def _check_plausible(
    labels: Labels, words: list[str], codes: np.ndarray, counts: np.ndarray, numeric: Sequence[bool]
) -> None:
    remedy = "If these are the classes, name the target in --categories."
    if len(words) > 10 and is_free_text(len(words), int(counts.sum())):
        raise InputError(
            f"{labels.file}, {labels.title}: the target is {'a quantity' if all(numeric) else 'free text'}, not a "
            f"class: {counts.sum():,} rows have {len(words):,} distinct values, such as "
            f"{listed([quoted(word) for word in words[:2]])}. Choose another with --target. {remedy}"
        )
    for word in sorted({word + "." for word, number in zip(words, numeric, strict=True) if not number} & set(words)):
        raise InputError(
            f"{labels.file}, line {labels.lines[np.argmax(codes == words.index(word))]}, {labels.title}: the labels "
            f"{quoted(word)} and {quoted(word[:-1])} differ only by a full stop. Make them the same. {remedy}"
        )
    strays = [code for code, number in enumerate(numeric) if not number]
    if strays and counts[strays].max() == 1 and counts.sum() >= 8 * len(strays):
        raise InputError(
            f"{labels.file}, line {labels.lines[np.argmax(codes == strays[0])]}, {labels.title}: "
            f"{quoted(words[strays[0]])} is not a number, and the other labels are. Correct the cell. {remedy}"
        )
