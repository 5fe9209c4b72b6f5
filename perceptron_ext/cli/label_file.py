"""Labels in a file of their own, paired with the rows of the data."""

from collections.abc import Sequence

import numpy as np

from .._table.arrow import distinct, from_numpy, pa, pc, strings
from .._table.spelling import Lookup, folded
from ..exceptions import InputError
from .labels import USUAL_NAMES, Labels, labels_in, trimmed
from .readers import Expected, Options
from .readers.formats import open_data
from .readers.libsvm import LibsvmFile
from .readers.table import Chunk, Table
from .wording import counted, quoted

_BY_ORDER = "--no-join to pair the rows in the order in which they stand"


class LabelFile:
    """`join` names the data's column of identifiers. False pairs the rows by order, and None finds out."""

    def __init__(self, path: str, options: Options, data: Table | LibsvmFile, join: str | bool | None) -> None:
        table = open_data(path, Options(options.encoding, decimal=options.decimal), Expected(one_column=True))
        if not isinstance(table, Table):
            raise InputError(f"{table.name} is LIBSVM text. A file of labels has one column.")
        self._table, self._data = table, data
        shared = _shared_columns(table, data) if isinstance(data, Table) else {}
        self._position = _label_column(table, shared)
        shared.pop(self._position, None)
        others = [j for j in table.filled if j != self._position]
        if isinstance(join, str):
            shared = self._told_key(join, shared, others)
        self._joins = bool(shared) and join is not False
        if not shared and others and isinstance(data, Table):  # first columns may be identifiers by other names
            shared = {others[0]: data.filled[0]}
        #: For each column that may identify the rows, its position in the data.
        self._keys = {} if join is False else shared
        self._chunks = list(table.chunks([], (), [self._position, *self._keys]))

    @property
    def data_keys(self) -> list[int]:
        """The columns of the data whose text `pair` needs."""
        return list(self._keys.values())

    def pair(self, chunks: Sequence[Chunk]) -> Labels:
        """A label for each row of the data's `chunks`. It is empty where the file has none."""
        keys = {j: _codes(self._chunks, j, chunks, in_data) for j, in_data in self._keys.items()}
        if self._joins and not all(np.array_equal(*pair) for pair in keys.values()):
            rows = self._by_key(keys, chunks)
        else:
            self._check_not_shuffled(keys)
            rows = self._by_order(np.concatenate([chunk.row_numbers for chunk in chunks]))
        labels = labels_in(self._table, self._position, self._chunks)
        cells = pa.concat_arrays([labels.cells, strings([""])])  # row -1 has no label
        return labels._replace(lines=labels.lines[rows], cells=cells.take(from_numpy(rows % len(cells))))

    def _told_key(self, join: str, shared: dict[int, int], others: list[int]) -> dict[int, int]:
        if not others or not isinstance(self._data, Table):
            raise InputError(f"--join needs a column of identifiers in both {self._data.name} and {self._table.name}.")
        in_data = self._data.find(join)
        return {next((j for j in shared if shared[j] == in_data), others[0]): in_data}

    def _by_key(self, keys: dict[int, tuple[np.ndarray, np.ndarray]], chunks: Sequence[Chunk]) -> np.ndarray:
        """Join on the first shared column that tells the labels apart, or else on all of them together."""
        together = np.unique([np.concatenate(pair) for pair in keys.values()], axis=1, return_inverse=True)[1].ravel()
        first = next(iter(keys))
        choices = [*keys.values(), np.split(together, [len(keys[first][0])])]
        where = f"{self._table.name}, {self._table.title(first)}"
        for own, wanted in choices:
            if _all_differ(own):
                rows = _places(own, wanted)
                if rows.max() >= 0 and (rows.min() >= 0 or len(own) != len(wanted)):
                    return rows
                line = np.concatenate([chunk.lines for chunk in chunks])[rows.argmin()]
                raise InputError(
                    f"{where} lacks the identifier on line {line} of {self._data.name}. "
                    f"Correct it, or pass {_BY_ORDER}."
                )
        raise InputError(
            f"{where}: the values are not those of {self._data.name} in the same order, and some recur. "
            f"Name a column of identifiers with --join, or pass {_BY_ORDER}."
        )

    def _check_not_shuffled(self, keys: dict[int, tuple[np.ndarray, np.ndarray]]) -> None:
        """Saved row numbers may be identifiers, or one file may have been numbered afresh."""
        for j, (own, theirs) in keys.items():
            if _all_differ(own) and np.array_equal(np.sort(own), np.sort(theirs)) and (own != theirs).any():
                raise InputError(
                    f"{self._table.name}, {self._table.title(j)} has the values of column {self._keys[j] + 1} of "
                    f"{self._data.name}, but not in the same order. Pass --join {self._keys[j] + 1} to pair the rows "
                    f"by those values, or {_BY_ORDER}."
                )

    def _by_order(self, wanted: np.ndarray) -> np.ndarray:
        table, data = self._table, self._data
        own = np.concatenate([chunk.row_numbers for chunk in self._chunks])
        if table.n_records == data.n_records:  # a row of empty cells in either file has its partner in the other
            return _places(own, wanted)
        headed_zero = not table.names and table.sample[self._position][0] == "0" and data.names
        if headed_zero and table.n_records == data.n_records + 1:  # pandas heads a Series that has no name "0"
            return _places(own, wanted + 1)
        if len(own) == len(wanted):
            return np.arange(len(own), dtype=np.int64)
        found = f"{counted(len(own), 'label')} {'below a' if table.names else 'and no'} header"
        remedy = " If both have a column of identifiers, name it with --join." * bool(self._keys)
        raise InputError(f"{table.name} has {found}, but {data.name} has {counted(len(wanted), 'row')}.{remedy}")


def _shared_columns(table: Table, data: Table) -> dict[int, int]:
    """For each named column that the data has too, its position there."""
    find = Lookup(data.names or []).find
    named = {j: find(name) for j, name in enumerate(table.names or []) if not table.is_saved_index(j)}
    return {j: found for j, found in named.items() if found >= 0 and not (table.names or [])[j].isdecimal()}


def _label_column(table: Table, shared: dict[int, int]) -> int:
    own = [j for j in table.filled if j not in shared and not table.is_saved_index(j)]
    named = [j for j, name in enumerate(table.names or []) if folded(name) in USUAL_NAMES]
    if named or len(own) == 1:
        return next((j for j in named if j in own), (named or own)[0])
    if len(table.filled) > 2:
        raise InputError(
            f"{table.name} has {len(table.filled)} columns. A file of labels has one, after any identifiers, "
            f"or names its column {quoted(USUAL_NAMES[0])}."
        )
    return table.filled[-1]


def _codes(own: Sequence[Chunk], j: int, theirs: Sequence[Chunk], in_data: int) -> tuple[np.ndarray, np.ndarray]:
    """The cells of a column in each file, as numbers that are equal where the cells are. 7.0 equals 7."""
    cells = trimmed([*(chunk.texts[j] for chunk in own), *(chunk.texts[in_data] for chunk in theirs)])
    codes = distinct(pc.replace_substring_regex(cells, r"\.0+$", ""))[1]
    n_own = sum(len(chunk.lines) for chunk in own)
    return codes[:n_own], codes[n_own:]


def _all_differ(codes: np.ndarray) -> bool:
    return bool(np.bincount(codes).max() == 1)


def _places(own: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The place in `own` of each of the `wanted` numbers, or -1."""
    places = np.full(max(own.max(), wanted.max()) + 1, -1, np.int64)
    places[own] = np.arange(len(own), dtype=np.int64)
    return places[wanted]
