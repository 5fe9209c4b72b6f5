"""An Excel sheet as CSV text, so that it is read like any other table."""

import csv
import io
import re

from ...exceptions import InputError, PerceptronError, require
from .wording import listed, quoted

MAX_SHEET_CELLS = 50_000_000


def sheet_as_csv(content: bytes, file: str, sheet: str | None) -> tuple[str, bytes]:
    """The name and text of `sheet`, or of the first visible one with cells. Line n is the sheet's row n."""
    calamine = require("python_calamine", "cli")
    try:
        _check_size(content, file)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        if sheet is not None and sheet not in book.sheet_names:
            names = listed([quoted(name) for name in book.sheet_names])
            raise InputError(f"{file} has no sheet {quoted(sheet)}. Its sheets are {names}.")
        visible = [each.name for each in book.sheets_metadata if each.visible == calamine.SheetVisibleEnum.Visible]
        for name in visible if sheet is None else [sheet]:
            if rows := book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False):
                text = io.StringIO()
                csv.writer(text, lineterminator="\n").writerows(map(_text, row) for row in rows)
                return name, text.getvalue().encode()
    except (PerceptronError, MemoryError):
        raise
    except Exception as error:  # a damaged archive fails in many ways, in zipfile, zlib and the reader
        raise InputError(f"{file} is not an xlsx file that can be read ({error}).") from None
    raise InputError(f"{file} has no rows.")


def _text(cell: object) -> object:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    return " ".join(cell.splitlines()) if isinstance(cell, str) else cell


def _check_size(content: bytes, file: str) -> None:
    """The reader allocates a sheet's whole rectangle, which one stray cell in a far corner makes enormous."""
    import zipfile

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.namelist():
            with archive.open(member) as part:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if corner:
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
                if columns * int(corner[2]) > MAX_SHEET_CELLS:
                    raise InputError(
                        f"{file}: a sheet reaches to cell {(corner[1] + corner[2]).decode()}, and the limit is "
                        f"{MAX_SHEET_CELLS:,} cells. Delete the stray cells, or save the table as CSV."
                    )
