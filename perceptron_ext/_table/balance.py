"""Weighing texts, and categories with many values, by what they say of the labels.

Rare words and rare values let a model memorise rows, so a column of them that says nothing must weigh little. A text
that says much must weigh as much as all the other columns, or their noise would drown it.
"""

import math
from dataclasses import replace

import numpy as np

from .._core import backend_for
from .._core.arithmetic import running_total
from .._core.types import Array, Csr, Indices
from .._validation.labels import encode
from .curves import spread_rows
from .encoding import Encoding, Inputs
from .layout import shrunk
from .sparse import stacked
from .texts import LENGTH, TextColumn, Texts

#: A category column is weighed if it has more values than the first number, with fewer rows each than the second.
_FEW, _WELL_KNOWN = 12, 200
_MOST_TO_TRUST = 200.0
#: The sample of a long column: this many runs of rows, with about this many bytes in all.
_RUNS, _SAMPLE_BYTES = 64, 2**20
#: The relevance at which a text has its full length, and the share of that length which it has at the least.
_CLEARLY_RELEVANT, _LEAST_SHARE = 0.4, 0.1


def balanced(encoding: Encoding, inputs: Inputs, y: Array, backend: str) -> Encoding:
    """The encoding with such columns weighed against the others."""
    if len(encoding.used) == 1:
        return encoding
    layout, frequencies = encoding.design.layout, encoding.design.frequencies
    categories = np.flatnonzero(layout.parts[:, 1] < 0).tolist() if encoding.scaled else []
    spans = {part: encoding.spans[part] for part in categories}
    spans = {part: span for part, span in spans.items() if span.stop - span.start > max(_FEW, len(y) / _WELL_KNOWN)}
    if not spans and not encoding.texts:
        return encoding
    columns, heights, labels = list(encoding.columns), layout.heights.copy(), encode(y, backend_for(backend))[1]
    for part, span in spans.items():
        heights[span] = shrunk(frequencies[span] * len(y), _rows_to_trust(inputs.parts[part], labels))
    for (j, text), texts in zip(encoding.texts.items(), inputs.texts, strict=True):
        length = _length(text, texts, labels, len(encoding.parts), backend)
        columns[j] = columns[j]._replace(reader=TextColumn(text.words, text.pairs, text.idf, length))
    return replace(encoding, columns=columns, design=encoding.design._replace(layout=layout._replace(heights=heights)))


def _rows_to_trust(codes: Array, labels: Indices) -> float:
    """The number of rows at which a category is half trusted.

    It falls as the labels of two rows of one category correlate more. A standard error is taken off that correlation.
    """
    known, sizes = codes >= 0, np.bincount(labels)
    codes, labels = codes[known].astype(np.intp), labels[known]
    together, totals = np.bincount(codes * len(sizes) + labels), np.bincount(codes)
    # Pairs of rows with one category, and those of them with one label too. Integers add up exactly in any order.
    pairs, agreeing = int(totals @ (totals - 1)), int(together @ (together - 1))
    shares = np.bincount(labels, totals[codes] - 1) / max(pairs, 1)
    by_chance = float(running_total(shares * shares))
    if by_chance == 1 or not pairs:
        return _MOST_TO_TRUST
    correlation = (agreeing / pairs - by_chance) / (1 - by_chance) - math.sqrt(2 / pairs)
    return 2 / max(correlation, 2 / _MOST_TO_TRUST)


def _length(column: TextColumn, texts: Texts, labels: Indices, n_other_parts: int, backend: str) -> float:
    """The length for the rows of a text column that does not stand alone."""
    n_rows = len(labels)
    size = max(1, _SAMPLE_BYTES * n_rows // (_RUNS * texts.n_bytes))
    starts = range(0, n_rows, -(-n_rows // _RUNS))
    runs = [slice(start, start + size) for start in starts] if size < starts.step else [slice(0, n_rows)]
    rows = stacked([column.encode(texts.rows(run), backend) for run in runs])
    assert isinstance(rows, Csr)
    share = _relevance(rows, np.concatenate([labels[run] for run in runs])) / _CLEARLY_RELEVANT
    return max(LENGTH, math.sqrt(n_other_parts)) * min(max(share, _LEAST_SHARE), 1)


def _relevance(rows: Csr, labels: Indices) -> float:
    """How much more a text resembles the other texts of its class than those of a rival class.

    It is the mean of that lead over its standard deviation, less one standard error. Without evidence it is 1.
    """
    sizes, rivals = np.bincount(labels), labels[spread_rows(len(labels), len(labels))]
    owners, values = np.arange(len(labels)).repeat(np.diff(rows.starts)), rows.values.astype(np.float64)
    terms = rows.columns.astype(np.intp) * len(sizes)
    totals = np.bincount(terms + labels[owners], values, rows.shape[1] * len(sizes))
    own = np.bincount(owners, values * (totals[terms + labels[owners]] - values), len(labels))
    rival = np.bincount(owners, values * totals[terms + rivals[owners]], len(labels))
    leads = own / np.maximum(sizes[labels] - 1, 1) - rival / sizes[rivals]
    leads = leads[(labels != rivals) & (leads != 0)]
    if len(leads) < 2:
        return 1.0
    mean = float(running_total(leads)) / len(leads)
    deviation = math.sqrt(running_total((leads - mean) ** 2) / len(leads))
    return (mean / deviation if deviation else math.copysign(2, mean)) - 1 / math.sqrt(len(leads))
