"""Learning a table's encoding, and training a classifier on its features."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._core import backend_for
from .._core.types import Array, Floats, Matrix
from .._dual import KernelPerceptron
from .._linear.estimator import Perceptron
from .._training.absent import absent_classes
from .._validation.labels import encode
from .cells import STRINGS, as_cells
from .columns import Column, Learnt, Style, asked, learn_column
from .encoding import Encoding, Inputs, column_threads, refuse_infinity
from .errors import ColumnError, Key
from .layout import learn_design
from .mixing import fit_by_mixing, suits_mixing
from .roles import DROP, FREE_TEXT, NUMBER, Role
from .sparse import stacked
from .tables import Table, refuse_duplicates
from .texts import Texts
from .threads import in_threads

#: Texts alone do best with a wider margin than the default.
TEXT_MARGIN = 2.0


def learn_encoding(table: Table, told: Mapping[Key, str], rows: Array | None, style: Style) -> tuple[Encoding, Inputs]:
    """The encoding that suits these rows of the table, or all of them, and those rows ready to be encoded."""
    refuse_duplicates(table.keys, table.keys)
    columns = table.by_columns().columns

    def learn(position: int) -> Learnt:
        key = table.keys[position]
        role: Role | None = asked(told[key]) if key in told else None
        if role and role.role == DROP:
            return Column(key, role), []
        try:
            cells = as_cells(columns[position])
            if role is None and table.is_series and cells.kind == STRINGS:
                role = FREE_TEXT
            return learn_column(key, cells if rows is None else cells.take(rows), role, style)
        except ColumnError as error:
            error.of(key)
            raise

    learnt = in_threads(learn, range(len(table.keys)), column_threads(table, style.n_jobs))
    encoding, inputs = _assemble(learnt, table.n_rows if rows is None else len(rows), style)
    if rows is None and table.is_matrix_of_numbers:  # its blocks are then taken whole, not column by column
        return encoding, encoding.read(table, style.n_jobs)
    return encoding, inputs


def _assemble(learnt: list[Learnt], n_rows: int, style: Style) -> tuple[Encoding, Inputs]:
    columns, everything = [column for column, _ in learnt], [series for _, found in learnt for series in found]
    if not everything:
        reasons = "; ".join(f"{column.key!r}: {column.role.reason}" for column in columns[:10])
        problem = f"No column is left to learn from ({reasons})."
        raise ColumnError(problem, "Give one a role through `roles`.", kind="no column")
    if style.scales_mixed and any(column.role.role not in (NUMBER, DROP) for column in columns):
        style = style._replace(scaled=True)  # a kernel's own scaling would make much of each rare word or category
    texts = [series for series in everything if type(series.values) is Texts]
    parts = [series for series in everything if type(series.values) is not Texts]
    inputs = Inputs([series.values for series in parts], [series.values for series in texts], n_rows)
    try:
        design = learn_design(parts, n_rows, style)
    except FloatingPointError:
        keys = [column.key for column, found in learnt for series in found if type(series.values) is not Texts]
        refuse_infinity(inputs.parts, keys)
    term_frequencies = np.concatenate([np.empty(0), *(series.counts for series in texts)]) / n_rows
    return Encoding(columns, design, term_frequencies, style.scaled), inputs


def is_scaled_here(template: Perceptron | KernelPerceptron) -> bool:
    """Whether the encoders carry out a linear classifier's `scale=True`. They know what each feature is."""
    return isinstance(template, Perceptron) and template.scale is True


def classifier_settings(template: Perceptron | KernelPerceptron, encoding: Encoding) -> dict[str, Any]:
    """The parameters of the classifier that is trained on the features."""
    settings = template.get_params()
    if encoding.scaled:
        settings["scale"] = False
        if (
            not encoding.parts
            and isinstance(template, Perceptron)
            and template.margin == Perceptron._defaults()["margin"]
        ):
            settings["margin"] = TEXT_MARGIN
    return settings


def all_rows(encoding: Encoding, inputs: Inputs, classifier: Perceptron | KernelPerceptron) -> Matrix:
    """The features of every row, made with the classifier's backend and threads."""
    blocks, n_threads = inputs.blocks(classifier.n_jobs)
    return stacked(in_threads(lambda some: encoding.rows(inputs, some, classifier.backend), blocks, n_threads))


def absent_labels(y: Array, trained: Array, backend: str) -> Array:
    """The labels of y that only rows of weight zero have."""
    core = backend_for(backend)
    found = absent_classes(y, encode(trained, core)[0], core)
    return trained[:0] if found is None else np.delete(found.classes, found.present)


def fit_classifier(
    classifier: Any, encoding: Encoding, inputs: Inputs, y: Array, weights: Floats | None, absent: Array
) -> Perceptron | KernelPerceptron:
    """Train a new classifier on the table's features. Each `absent` label gets a row of weight zero."""
    if len(absent) and weights is not None:
        filler = [encoding.rows(inputs, slice(0, 1), classifier.backend)] * len(absent)
        X = stacked([all_rows(encoding, inputs, classifier), *filler])
        return classifier.fit(X, np.append(y, absent), sample_weight=np.append(weights, np.zeros(len(absent))))
    if suits_mixing(classifier, encoding, inputs.n_rows):
        return fit_by_mixing(classifier, encoding, inputs, y, weights)
    return classifier.fit(all_rows(encoding, inputs, classifier), y, sample_weight=weights)
