"""Weighing a text column against the columns beside it.

Rare words let a model memorise rows, so a text that says nothing of the labels must weigh little. One that says much
must weigh as much as all the other columns, or their noise would drown it.
"""

import math

import numpy as np

from .._core.arithmetic import running_total
from .._core.types import Csr, Indices
from .curves import spread_rows
from .sparse import stacked
from .texts import LENGTH, TextColumn, Texts

#: The sample of a long column: this many runs of rows, with about this many bytes in all.
_RUNS, _SAMPLE_BYTES = 64, 2**20
#: The relevance at which a text has its full length, and the share of that length which it has at the least.
_CLEARLY_RELEVANT, _LEAST_SHARE = 0.4, 0.1


def balanced_length(column: TextColumn, texts: Texts, labels: Indices, n_other_parts: int, backend: str) -> float:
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
