"""Reading what the arguments name."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..exceptions import InputError
from .readers.labels import distinct_labels, gather, read_labels
from .readers.new_rows import NewRows
from .readers.schema import Schema, schema_of
from .readers.source import Options
from .readers.spelling import Lookup
from .readers.training_set import Request, TrainingSet, read_training_set
from .readers.wording import counted, listed, quoted
from .report import report_training_set, say


class Trained(NamedTuple):
    model: Any
    schema: Schema

    def predict_codes(self, X: Any) -> np.ndarray:
        """The place of each prediction among the classes."""
        order = np.argsort(self.model.classes_)
        return order[np.searchsorted(self.model.classes_, self.model.predict(X), sorter=order)]


class Labelled(NamedTuple):
    parts: list[Any]
    codes: np.ndarray  # the class of each row, or -1 where the label is missing
    unseen: list[str]  # labels that the model has never seen; their codes follow those of its classes


def options(args: Namespace) -> Options:
    return Options(*(getattr(args, name) for name in Options._fields))


def load_trained(path: str) -> Trained:
    from .._loading import read

    model, extra = read(path)
    return Trained(model, schema_of(model, extra, path))


def load_training_set(args: Namespace) -> TrainingSet:
    request = Request(**{name: value for name, value in vars(args).items() if name in Request._fields})
    data = read_training_set(args.data, options(args), request)
    report_training_set(data)
    if args.target and args.target.isdecimal() and data.labels.name == args.target:
        say(f"{quoted(args.target)} is the name of a column, and a name wins over a number")
    return data


def load_labelled(args: Namespace, trained: Trained, keep: Callable[[Any], Any]) -> Labelled:
    """Read rows and their true labels. Of each chunk's matrix only `keep(X)` stays in memory."""
    known = trained.schema.labels
    rows = NewRows(args.data, options(args), trained.schema, trained.model.n_features_in_, not args.labels, args.target)
    batches = [batch._replace(X=keep(batch.X)) for batch in rows]
    n_rows = sum(len(batch.lines) for batch in batches)
    if args.labels:
        labels = read_labels(args.labels, options(args), n_rows, rows.name, rows.has_header)
    else:
        labels = gather(rows.name, rows.target_title, None, batches)
    words, codes = distinct_labels(labels, known)
    places = np.array([*map(Lookup(known).find, words), -1])
    strange = np.flatnonzero(places[:-1] < 0)
    unseen = [words[i] for i in strange]
    if not words:
        raise InputError(f"{labels.file}, {labels.title}: every label is missing.")
    if unseen:
        problem = (
            f"{labels.file}, line {labels.lines[np.argmax(codes == strange[0])]}, {labels.title}: the model has never "
            f"seen the label{'s' * (len(unseen) > 1)} {listed([quoted(word) for word in unseen])}. "
            f"It knows {listed([quoted(word) for word in known])}."
        )
        if len(unseen) == len(words):
            raise InputError(f"{problem} No label matches, so there is nothing to compare.")
        say(f"warning: {problem} Such rows count as mistakes.")
    places[strange] = len(known) + np.arange(len(strange))
    say(f"Read {rows.name} ({rows.description}): {counted(n_rows, 'row')}", *rows.notes())
    if n_missing := int(np.count_nonzero(codes < 0)):
        say(f"Left out {counted(n_missing, 'row')} with no label")
    return Labelled([batch.X for batch in batches], places[codes], unseen)
