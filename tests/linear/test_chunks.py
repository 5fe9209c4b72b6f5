"""Where work is cut into chunks, and where the search for a wrong row starts, never changes a result."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import CLASSIC, assert_same_model, noisy, quietly, separable

from perceptron_ext import Perceptron, _core
from perceptron_ext._core.types import Csr, Examples
from perceptron_ext._linear import trainer
from perceptron_ext._training import chunks, errors

pytestmark = quietly


def as_csr(X):
    n, d = X.shape
    return Csr(X.ravel(), np.tile(np.arange(d, dtype=np.int32), n), np.arange(0, n * d + 1, d, dtype=np.int32), X.shape)


@pytest.mark.parametrize("params", [{}, {"penalty": "elasticnet", "early_stopping": True}, CLASSIC], ids=str)
@pytest.mark.parametrize("store", [np.asarray, as_csr], ids=["dense", "sparse"])
def test_where_an_epoch_is_cut_never_changes_the_model(backend, monkeypatch, params, store):
    X, y = noisy(2 * chunks.FEWEST_TRAINED + 300, 5, 3)
    whole, sizes = Perceptron(**params, max_iter=2).fit(store(X), y), []

    def noted(examples, *args, **options):
        pieces = list(chunks.chunks(examples, *args, **options))
        if options.get("training"):
            sizes.append(len(pieces))
        return pieces

    monkeypatch.setattr(trainer, "chunks", noted)
    for module in (trainer, chunks):
        monkeypatch.setattr(module, "CHUNK_WORK", 30_000)
    assert_same_model(Perceptron(**params, max_iter=2).fit(store(X), y), whole)
    assert len(sizes) == 2 and min(sizes) >= 3  # each epoch really was cut


@given(st.integers(1, 1200), st.floats(0, 1), st.none() | st.floats(0, 1), st.booleans(), st.booleans())
@example(600, 1.0, None, True, False)
@example(513, 0.8, 1.0, True, False)
def test_the_search_for_a_wrong_row_covers_every_row_wherever_it_starts(backend, n, start, wrong, sparse, picked):
    X, y, plane = separable(1200, 3)
    X, labels = X[:n], (y[:n] > 0).astype(np.int32)
    if wrong is not None:
        labels[round(wrong * (n - 1))] ^= 1
    examples = Examples(as_csr(X) if sparse else X, labels, None, np.arange(n, dtype=np.int32) if picked else None)
    counter = errors.ErrorCounter(_core.backend_for(backend), 2)
    counter.last_wrong = round(start * (n - 1))
    assert counter.separates(plane[:, None], examples) == (wrong is None)
    assert counter.errors(plane[:, None], examples) == (wrong is not None)
    assert wrong is None or counter.last_wrong == round(wrong * (n - 1))


@settings(max_examples=settings().max_examples // 2)
@given(st.integers(0, 2**16), st.integers(500, 1100))
def test_sparse_and_dense_fits_agree_on_separable_sets_around_the_searchs_bounds(seed, n):
    X, y, _ = separable(n, 8, gap=0.01, seed=seed)
    dense, sparse = (Perceptron().fit(rows, y) for rows in (X, as_csr(X)))
    assert_same_model(sparse, dense)
    assert dense.converged_ == (dense.score(X, y) == 1)
