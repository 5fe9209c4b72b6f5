"""Reading the files that people have, as columns of Arrow arrays. Nothing here knows what a model is.

Data flows one way: `packing` (a path to bytes) → `workbook` or `decoding` (bytes to UTF-8) → `source` (blocks of
lines) → `layout` and `header` (where the table lies) → `cells` (lines to columns) → `delimited` (chunks of a table).
`parquet` gives the same chunks, `libsvm` gives sparse rows, and `formats` chooses among the three.
"""

from typing import NamedTuple

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}  # a tie goes to the first


class Options(NamedTuple):
    """What the user has said about a file. None means that it is to be found out."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    sheet: str | None = None
    skip: int | None = None


class Habits(NamedTuple):
    """How a training file was written. It settles what a few new rows cannot show by themselves."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None


class Expected(NamedTuple):
    """What the caller knows about a file before it is opened."""

    names: frozenset[str] | None = None  # the folded headings that a model knows, or None if there is no model
    one_column: bool = False  # whether a single column would do, so that spaces and commas may be part of its cells
    habits: Habits = Habits()
    labels: frozenset[str] | None = None  # a model's folded labels, if its only column is a text
