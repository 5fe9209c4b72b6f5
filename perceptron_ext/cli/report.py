"""What the commands say, on standard error, of their reading and training."""

import itertools
import sys
from typing import Any

import numpy as np

from .readers.schema import CATEGORY, NUMBER, TARGET, Column
from .readers.training_set import TrainingSet
from .readers.wording import counted, listed, printable, quoted


def say(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)


def report_training_set(data: TrainingSet) -> None:
    n_rows, n_features = data.X.shape
    columns, classes, labels = data.schema.columns, data.classes, data.labels
    n_columns = n_features if columns is None else len(columns)
    say(f"Read {data.file} ({data.description}): {counted(n_rows, 'row')}, {counted(n_columns, 'column')}")
    for role, run in itertools.groupby(enumerate(columns or [], 1), lambda pair: _role(pair[1])):
        numbers, members = zip(*run, strict=True)
        span = f"{numbers[0]}" + f"-{numbers[-1]}" * (len(numbers) > 1)
        names = listed([printable(column.name) for column in members if column.name], 8)
        say(f"  {span:>7}  {role}{': ' * bool(names)}{names}")
    unlabelled, *counts = np.bincount(classes.codes + 1).tolist()
    sizes = listed([f"{quoted(label)} ({count:,})" for label, count in zip(classes.spellings, counts, strict=True)])
    where = labels.title + f" of {labels.file}" * (labels.file != data.file)
    say(f"Target: {where}, with {counted(len(counts), 'class')}: {sizes}")
    if classes.merged:
        say(f"Taken as other spellings of these: {listed([quoted(word) for word in classes.merged])}")
    if unlabelled:
        say(f"Left out {counted(unlabelled, 'row')} with no label, from line {labels.lines[classes.codes.argmin()]}")


def _role(column: Column) -> str:
    if column.role == CATEGORY:
        return f"category, {counted(column.width, 'value')}"
    return column.role if column.role in (NUMBER, TARGET) else f"{column.role}, left out"


def report_fit(model: Any, n_rows: int, seconds: float, accuracy: float) -> None:
    say(
        f"Trained on {counted(n_rows, 'row')} and {counted(model.n_features_in_, 'feature')} in {seconds:.3f} s: "
        f"{counted(model.n_iter_, 'epoch')}, {counted(model.n_updates_, 'update')}"
        f"{', converged' * bool(model.converged_)}. Training accuracy {accuracy:.2%}"
    )
