"""The predict command, and the CSV of predictions."""

import codecs
import contextlib
import sys
from argparse import Namespace

import numpy as np

from .._files import atomic_write
from ..exceptions import InputError
from .inputs import Trained, load_trained, options
from .paths import check_paths
from .readers.arrow import from_numpy, pa, pc, strings, to_bytes
from .readers.new_rows import NewRows
from .readers.spelling import plain_number
from .readers.wording import counted
from .report import say

_MOST_SCORES = 2**21  # held at once, however many classes there are


def run(args: Namespace) -> int:
    check_paths([args.model, args.data], [args.output])
    check_output_name(args.output)
    trained = load_trained(args.model)
    write_predictions(trained, NewRows(args.data, options(args), trained.schema, trained.model.n_features_in_), args)
    return 0


def check_output_name(path: str | None) -> None:
    if path and path.lower().endswith((".xlsx", ".xls", ".gz", ".tsv", ".npz")):
        raise InputError(f"{path}: predictions are written as CSV, which Excel opens too. End the name in .csv.")


def write_predictions(trained: Trained, rows: NewRows, args: Namespace) -> None:
    labels = trained.schema.labels
    titles = [""] * args.index + ["result"]
    if args.scores:
        titles += ["score"] if len(labels) == 2 else [f"score_{label}" for label in labels]
    header = ",".join(map(_cell, titles)).encode() + b"\n"
    to_file = args.output not in (None, "-")
    if to_file and not all(map(str.isascii, labels)):
        header = codecs.BOM_UTF8 + header  # without it Excel assumes the local code page
    cells, (comma, line_end, nothing) = strings(_cell(label) or '""' for label in labels), strings([",", "\n", ""])
    step, done = _MOST_SCORES // len(labels), 0
    with atomic_write(args.output) if to_file else contextlib.nullcontext(sys.stdout.buffer) as file:
        for X in (batch.X[start : start + step] for batch in rows for start in range(0, len(batch.lines), step)):
            n_rows = X.shape[0]
            columns = [from_numpy(np.arange(done, done + n_rows))] if args.index else []
            columns.append(cells.take(from_numpy(trained.predict_codes(X))))
            if args.scores:
                columns += map(from_numpy, trained.model.decision_function(X).reshape(n_rows, -1).T)
            lines = pc.binary_join_element_wise(*(column.cast(pa.large_string()) for column in columns), comma)
            file.write(header * (not done) + to_bytes(pc.binary_join_element_wise(lines, nothing, line_end)))
            done += n_rows
    destination = f" into {args.output}" * to_file
    say(f"Predicted {counted(done, 'row')} of {rows.name} ({rows.description}){destination}", *rows.notes())


def _cell(text: str) -> str:
    """`text` as a CSV cell that no spreadsheet runs as a formula."""
    bare = text.lstrip()
    if bare.startswith(("=", "+", "-", "@", "＝", "＋", "－", "＠")) and len(bare) > 1 and plain_number(bare) is None:
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in ',;\t"\r\n') else text
