"""A Parquet file, whose columns have their names and types already."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from ..._table.arrow import pa, pc, strings
from ...exceptions import InputError, require
from .decoding import Decoder
from .packing import check_expansion, reporting_damage
from .table import Chunk, Table, Work, check_width, unique_names, worked_on

SIGNATURE = b"PAR1\x15"  # with the first byte of a page, since a heading too may begin with PAR1
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


class ParquetTable(Table):
    description = "Parquet"

    def __init__(self, content: bytes, name: str) -> None:
        self.name, self.decoder = name, Decoder(name, "utf-8")
        with reporting_damage(name, "Parquet file"):
            self._file = require("pyarrow.parquet", "cli").ParquetFile(pa.BufferReader(content), pre_buffer=False)
            headings, n_rows = self._file.schema_arrow.names, self._file.metadata.num_rows
            index = (self._file.schema_arrow.pandas_metadata or {}).get("index_columns", [])  # it is stored last
        self.width = len(headings)
        if not n_rows or not self.width:
            raise InputError(f"{name} has no rows.")
        check_width(name, self.width)
        check_expansion(name, 2 * n_rows * self.width, len(content))  # as CSV, a cell takes two bytes or more
        self.names = unique_names([_PANDAS_INDEX.sub("", heading) for heading in headings])
        self.filled = [j for j, heading in enumerate(headings) if heading not in index] or [0]
        self.sample = [_as_text(column).to_pylist() for column in next(self._batches(100)).columns]

    def chunks(
        self, values: Sequence[int], numbers: Collection[int], texts: Sequence[int], work: Work = None
    ) -> Iterator[Chunk]:
        for batch in self._batches(max(1000, 2**21 // self.width)):
            index = np.arange(self.n_records, self.n_records + batch.num_rows, dtype=np.int64)
            self.n_records += batch.num_rows
            columns = {j: batch.column(j) for j in values}
            yield worked_on(Chunk(index + 1, index, columns, {j: _as_text(batch.column(j)) for j in texts}), work)

    def _batches(self, n_rows: int) -> Iterator[Any]:
        with reporting_damage(self.name, "Parquet file"):
            yield from self._file.iter_batches(n_rows, use_threads=False)


def _as_text(column: Any) -> Any:
    try:
        return pc.coalesce(column.cast(pa.large_string()), strings([""])[0])
    except pa.ArrowException:  # lists, structures and bytes have no plain spelling
        return strings(["" if cell is None else str(cell) for cell in column.to_pylist()])
