"""The predict command, and the CSV of predictions."""

import codecs
import contextlib
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._files import atomic_write
from .._table.arrow import distinct, from_numpy, pa, pc, strings
from ..exceptions import InputError
from .features import take_rows
from .new_rows import NewRows
from .parser import reading_options
from .paths import check_paths, is_standard_output
from .readers.table import Table
from .trained import Trained, load_trained

_MOST_SCORES = 2**21  # held at once, however many classes there are
_NOT_CSV = (".xlsx", ".xls", ".ods", ".parquet", ".gz", ".bz2", ".xz", ".zip", ".tsv", ".npz")
_FORMULA = r"^\s*[-+=@＝＋－＠](?s:.)"
_SIGNED_NUMBER = r"^\s*[-+](\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?%?\s*$"


def run(args: Namespace) -> int:
    check_paths([args.model, args.data], [args.output])
    check_output_name(args.output)
    trained = load_trained(args.model)
    write_predictions(trained, NewRows(args.data, reading_options(args), trained, args, None), args)
    return 0


def check_output_name(path: str | None) -> None:
    if path and path.lower().endswith(_NOT_CSV):
        raise InputError(f"{path}: predictions are written as CSV, which Excel opens too. End the name in .csv.")


def write_predictions(trained: Trained, rows: NewRows, args: Namespace) -> None:
    if args.probabilities and not hasattr(trained.model, "predict_proba"):
        raise InputError("This model gives no probabilities. Train it again with --probability.")
    kept = _kept_columns(rows, args.keep_columns)
    headings = _headings(trained.labels, list(kept.values()), args)
    to_file, n_rows = not is_standard_output(args.output), 0
    with atomic_write(args.output) if to_file else contextlib.nullcontext(sys.stdout.buffer) as file:
        for columns in _output_columns(trained, rows, list(kept), args):
            text = _csv_lines(columns)
            if not n_rows:
                text = ",".join(_as_cells(strings(headings)).to_pylist()).encode() + b"\n" + text
                if to_file and not (text.isascii() and "".join(trained.labels).isascii()):
                    file.write(codecs.BOM_UTF8)  # without it Excel assumes the local code page
            file.write(text)
            n_rows += len(columns[0])
    rows.report("Predicted", n_rows, f" into {args.output}" * to_file)


def _kept_columns(rows: NewRows, columns: list[str]) -> dict[int, str]:
    """The position and heading of each column to copy."""
    file = rows.file
    if not isinstance(file, Table):
        if columns:
            raise InputError(f"{file.name} is LIBSVM text, and has no columns to keep.")
        return {}
    kept = {j: file.names[j] if file.names else f"column {j + 1}" for j in map(file.find, columns)}
    file.decoder.confirm(kept.values())
    return {j: "" if file.is_saved_index(j) else heading for j, heading in kept.items()}


def _headings(labels: list[str], kept: list[str], args: Namespace) -> list[str]:
    added = [args.result_name or "result"]
    if args.scores:
        added += ["score"] if len(labels) == 2 else [f"score_{label}" for label in labels]
    if args.probabilities:
        added += [f"probability_{label}" for label in labels]
    for heading in sorted({*kept, *added[1:]}.intersection(added[:1]) | set(kept).intersection(added)):
        raise InputError(
            f"The output would have two columns headed {heading!r}. Change --result-name or --keep-columns."
        )
    return [""] * args.index + kept + added


def _output_columns(trained: Trained, rows: NewRows, kept: list[int], args: Namespace) -> Iterator[list[Any]]:
    """The columns of the output, some rows at a time."""
    labels = _as_cells(strings(trained.labels))
    methods = ["decision_function"] * args.scores + ["predict_proba"] * args.probabilities
    for chunk in rows.map(lambda X: (X if methods else None, trained.predict_codes(X)), kept):
        X, codes = chunk.result
        for j in () if rows.file.decoder.is_sure else kept:
            rows.file.decoder.confirm(distinct(chunk.texts[j])[0].to_pylist())
        columns = [from_numpy(chunk.row_numbers)] * args.index + [_as_cells(chunk.texts[j]) for j in kept]
        columns.append(labels.take(from_numpy(codes)))
        step = _MOST_SCORES // len(labels) if methods else len(codes)
        for start in range(0, len(codes), step):
            part = np.arange(start, min(start + step, len(codes)), dtype=np.int64)
            some = X if len(part) == len(codes) else take_rows(X, part)
            figures = [getattr(trained.model, method)(some).reshape(len(part), -1).T for method in methods]
            yield [column.slice(start, step) for column in columns] + [from_numpy(f) for each in figures for f in each]


def _as_cells(texts: Any) -> Any:
    """Users' text as CSV cells that no spreadsheet runs as formulas."""
    is_formula = pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _SIGNED_NUMBER))
    apostrophe, quote, nothing = strings(["'", '"', ""])
    texts = pc.if_else(is_formula, pc.binary_join_element_wise(apostrophe, texts, nothing), texts)
    in_quotes = pc.binary_join_element_wise(quote, pc.replace_substring(texts, '"', '""'), quote, nothing)
    return pc.if_else(pc.match_substring_regex(texts, '[,;\t"\r\n]'), in_quotes, texts)


def _csv_lines(columns: list[Any]) -> bytes:
    comma, line_end, nothing = strings([",", "\n", ""])
    parts = [part for column in columns for part in (column.cast(pa.large_string()), comma)]
    lines = pc.binary_join_element_wise(*parts[:-1], line_end, nothing)
    _, offsets, data = lines.buffers()
    return data[: np.frombuffer(offsets, np.int64)[len(lines)]].to_pybytes()
