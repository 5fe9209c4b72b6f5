"""Opening a file as what its content shows it to be."""

import itertools
import re

from ...exceptions import InputError
from . import Expected, Options, parquet, workbook
from .decoding import Decoder
from .delimited import DelimitedTable
from .libsvm import LibsvmFile, is_libsvm
from .packing import read_pieces
from .source import Source
from .table import Table

_UNREADABLE = {
    "JSON": rb'\s*(\[?\s*\{\s*"|\[\s*\[)',
    "XML or HTML": rb"\s*(<\?xml|<!DOCTYPE|<html|<table)",
    "Weka's ARFF": rb"(\s*%.*\n)*\s*@relation\s",
    "an SPSS file": rb"\$FL[23]@",
    "a Stata file": rb"<stata_dta>",
    "a NumPy file": rb"\x93NUMPY",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
}


def open_data(path: str, options: Options, expected: Expected) -> Table | LibsvmFile:
    name = "standard input" if path == "-" else path
    rest = read_pieces(path, name)
    first = next(rest, b"")
    pieces = itertools.chain([first], rest)
    for kind, signature in _UNREADABLE.items():
        if re.match(signature, first[: 2**16].removeprefix(b"\xef\xbb\xbf"), re.IGNORECASE):
            raise InputError(f"{name} is {kind}, which this command does not read. Save the table as CSV or xlsx.")
    if first.startswith(parquet.SIGNATURE):
        return parquet.ParquetTable(b"".join(pieces), name)
    if first.startswith(workbook.SIGNATURES):
        sheet = workbook.read_sheet(b"".join(pieces), name, options)
        return DelimitedTable(
            Source(name, [sheet.text], Decoder(name, "utf-8"), options.skip), options, expected, sheet
        )
    source = Source(name, pieces, Decoder(name, options.encoding, expected.habits.encoding), options.skip)
    if options.separator is None and is_libsvm(source):
        return LibsvmFile(source)
    return DelimitedTable(source, options, expected)
