"""Finding a model's columns in a new table."""

from ...exceptions import InputError
from .labels import USUAL_NAMES
from .layout import SAVED_INDEX, counts_up
from .schema import EMPTY, ROW_NUMBER, TARGET, Column, Schema
from .spelling import Lookup, folded, is_no_number
from .table import Table
from .wording import counted, listed, quoted


def match(table: Table, schema: Schema, columns: list[Column], target: int | None) -> tuple[list[int], int | None]:
    """Where the table has each of the `columns` that the model uses, and where it has the target, if anywhere."""
    if table.names and columns[0].name is not None:
        return _by_name(table, table.names, schema, columns, target)
    return _by_position(table, schema, columns, target)


def _by_name(
    table: Table, names: list[str], schema: Schema, columns: list[Column], target: int | None
) -> tuple[list[int], int | None]:
    find = Lookup(names).find
    exact = {name: position for position, name in enumerate(names)}
    taken = {exact.get(column.name or "") for column in columns}
    positions, missing = [], []
    for position, column in enumerate(columns):
        if not column.width:
            continue
        if column.name:
            found = find(" ".join(column.name.split()))
            found = -1 if found in taken and names[found] != column.name else found  # "x" is no stand-in for "X"
        else:
            found = position if names[position : position + 1] == [""] else -1
        positions.append(found)
        missing += [quoted(column.name) if column.name else f"{position + 1} (unnamed)"] * (found < 0)
    if missing:
        raise InputError(
            f"{table.name} lacks the column{'s' * (len(missing) > 1)} {listed(missing)}, which the model needs. "
            f"It has {listed([quoted(name) for name in names if name])}."
        )
    if target is None:
        known = {*positions, *(find(column.name or "") for column in columns if column.role != TARGET)}
        spare = [j for j in table.layout.filled if j not in known and not SAVED_INDEX.fullmatch(names[j])]
        named = [j for j in spare if schema.target and j == find(schema.target)]
        named = named or [j for j in spare if folded(names[j]) in USUAL_NAMES]
        target = named[0] if named else spare[0] if len(spare) == 1 and not schema.target else None
    return positions, target


def _by_position(
    table: Table, schema: Schema, columns: list[Column], target: int | None
) -> tuple[list[int], int | None]:
    """The table may lack the target, the row numbers or all that is unused, or add row numbers of its own."""
    layout = table.layout
    has_target = any(column.role == TARGET for column in columns)
    full = columns if has_target else [*columns, Column(None, TARGET)]
    shapes = [full, [c for c in full if c.role != EMPTY], [c for c in full if c.role not in (ROW_NUMBER, EMPTY)]]
    shapes += [[c for c in full if c.width or c.role == TARGET]]
    if not has_target:
        shapes += [[Column(None, TARGET), *columns]]
    unlabelled = [[c for c in shape if c.role != TARGET] for shape in shapes]
    shapes = unlabelled if target is not None else shapes + unlabelled
    own = len(shapes)
    shapes += [[Column(None, ROW_NUMBER), *shape] for shape in shapes if shape[0].role != ROW_NUMBER]
    find_label = Lookup(schema.labels).find

    def misfit(column: Column, position: int) -> int:
        cells = [row[position] for row in layout.sample]
        if column.role == TARGET:
            return not any(find_label(cell) >= 0 for cell in cells) and not all(map(is_no_number, cells))
        if column.role == ROW_NUMBER:
            return 2 * (not all(map(str.isdecimal, cells)) or len(set(cells)) < len(cells))
        return 2 * (column.width > 0 and len(cells) >= 5 and counts_up(cells))

    readings = []
    for places in (range(layout.width), layout.filled):
        places = [j for j in places if j != target]
        for shape in shapes if places and table.has_row_numbers(places[0]) else shapes[:own]:
            if len(shape) == len(places):
                readings.append(list(zip(shape, places, strict=True)))
    if not readings:
        expected = sum(column.role not in (TARGET, EMPTY) for column in full)
        raise InputError(
            f"{table.name} has {counted(len(layout.filled), 'column')}, and the model needs {expected}, or "
            f"{expected + 1} with the target. They are matched by position, since "
            f"{'the model has no column names' if table.names else 'the file has no header'}."
        )
    best = min(readings, key=lambda reading: sum(misfit(*pair) for pair in reading))
    return [j for column, j in best if column.width], next((j for c, j in best if c.role == TARGET), target)
