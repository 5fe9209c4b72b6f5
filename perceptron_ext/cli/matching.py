"""Finding a model's columns in a new table."""

from collections.abc import Sequence
from typing import NamedTuple

from .._table.errors import Key
from .._table.roles import IDENTIFIER, NO_VALUES
from .._table.spelling import Lookup, folded, is_no_number
from ..exceptions import InputError
from .labels import USUAL_NAMES
from .readers.header import counts_up
from .readers.table import Table
from .trained import Column, Trained
from .wording import counted, listed, quoted

_TARGET = Column("", "target")
_ROW_NUMBER = Column("", "row number")


class Match(NamedTuple):
    positions: dict[Key, int]  # of each column that the model uses
    target: int | None


def match(table: Table, trained: Trained, target: int | None) -> Match:
    """`target` is the position of the labels, if the user has named it."""
    columns = trained.columns()
    if not table.names or all(isinstance(column.key, int) for column in columns):
        return _by_position(table, trained, target)
    positions = _by_name(table, table.names, columns)
    return Match(positions, _find_target(table, table.names, trained, positions) if target is None else target)


def _by_name(table: Table, names: list[str], columns: list[Column]) -> dict[Key, int]:
    find, keys = Lookup(names).find, {str(column.key) for column in columns}
    positions = {column.key: find(str(column.key)) for column in columns if column.role != "drop"}
    # If the model has both x and X, neither stands in for the other.
    missing = [str(key) for key, j in positions.items() if j < 0 or (names[j] != str(key) and names[j] in keys)]
    if missing:
        table.decoder.confirm(names)
        raise InputError(
            f"{table.name} lacks the column{'s' * (len(missing) > 1)} {listed([quoted(name) for name in missing])}, "
            f"which the model needs. It has {listed([quoted(name) for name in names])}."
        )
    return positions


def _find_target(table: Table, names: list[str], trained: Trained, positions: dict[Key, int]) -> int | None:
    """The column with the target's name or a usual one, or else, if the target had no name, the only one left."""
    find = Lookup(names).find
    known = {*positions.values(), *(find(str(column.key)) for column in trained.columns())}
    spare = [j for j in table.filled if j not in known and not table.is_saved_index(j)]
    named = [j for j in spare if trained.target and j == find(trained.target)]
    named += [j for j in spare if folded(names[j]) in USUAL_NAMES]
    return named[0] if named else spare[0] if len(spare) == 1 and not trained.target else None


def _by_position(table: Table, trained: Trained, target: int | None) -> Match:
    """Of the shapes that have the table's width, the one that suits its cells best."""
    shapes, readings = _shapes(trained, labelled=target is None), []
    for places in (range(table.width), table.filled):
        places = [j for j in places if j != target]
        numbered = [[_ROW_NUMBER, *shape] for shape in shapes] if places and table.has_row_numbers(places[0]) else []
        readings += [list(zip(shape, places, strict=True)) for shape in shapes + numbered if len(shape) == len(places)]
    if not readings:
        expected = sum(column.reason != NO_VALUES.reason for column in trained.columns())
        raise InputError(
            f"{table.name} has {counted(len(table.filled), 'column')}, and the model needs {expected}, or "
            f"{expected + 1} with the target. They are matched by position, since "
            f"{'the model has no column names' if table.names else 'the file has no header'}."
        )
    labels = Lookup(trained.labels)
    best = min(readings, key=lambda reading: sum(_misfit(column, table.sample[j], labels) for column, j in reading))
    positions = {column.key: j for column, j in best if column.role not in ("drop", _TARGET.role, _ROW_NUMBER.role)}
    return Match(positions, next((j for column, j in best if column is _TARGET), target))


def _shapes(trained: Trained, labelled: bool) -> list[list[Column]]:
    """The training table's columns: all, or less the empty ones, the leading identifier, or all that is unused."""
    columns = trained.columns()
    filled = [column for column in columns if column.reason != NO_VALUES.reason]
    used = [column for column in columns if column.role != "drop"]
    plain = [columns, filled, filled[filled[0].role == "drop" :], used]
    places = [len(columns), 0] if trained.target_position is None else [trained.target_position]
    with_target = [
        [*(c for c in shape if c in before), _TARGET, *(c for c in shape if c not in before)]
        for before in (set(columns[:place]) for place in places)
        for shape in plain
    ]
    return with_target * labelled + plain


def _misfit(column: Column, cells: Sequence[str], labels: Lookup) -> int:
    """How unlikely it is that these cells are that column."""
    if column is _TARGET:
        return not any(labels.find(cell) >= 0 for cell in cells) and not all(map(is_no_number, cells))
    if column is _ROW_NUMBER or column.reason == IDENTIFIER.reason:
        return 2 * (len(set(cells)) < len(cells) or (column is _ROW_NUMBER and not all(map(str.isdecimal, cells))))
    return 2 * (column.role != "drop" and len(cells) >= 5 and counts_up(cells))
