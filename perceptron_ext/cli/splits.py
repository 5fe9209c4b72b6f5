"""Choosing the rows to test on. Each class is shared out evenly."""

from collections.abc import Iterator

import numpy as np

from ..exceptions import InputError

Split = tuple[np.ndarray, np.ndarray]  # the rows to train on and the rows to test on, each in rising order


def holdout(codes: np.ndarray, share: float, seed: int) -> Split:
    """Hold out a random share of the labelled rows. Every class keeps a row to train on."""
    order = _shuffled_by_class(codes, seed)
    spare = order[1:][np.diff(codes[order]) == 0]
    n_held = min(round(share * len(order)), len(spare))
    if not n_held:
        raise InputError(f"--holdout {share:g} of {len(order):,} labelled rows leaves none to test on.")
    return _split(codes, spare[((np.arange(n_held, dtype=np.int64) + 0.5) * len(spare) / n_held).astype(np.int64)])


def folds(codes: np.ndarray, n_folds: int, seed: int) -> Iterator[Split]:
    """Deal the labelled rows out to the folds, class after class."""
    order = _shuffled_by_class(codes, seed)
    if n_folds > len(order):
        raise InputError(f"--folds {n_folds} is more than the {len(order):,} labelled rows.")
    for fold in range(n_folds):
        training, test = _split(codes, order[fold::n_folds])
        if codes[training].min() == codes[training].max():
            raise InputError("--folds needs two classes that have two rows or more.")
        yield training, test


def _shuffled_by_class(codes: np.ndarray, seed: int) -> np.ndarray:
    order = np.random.RandomState(seed % 2**32).permutation(np.flatnonzero(codes >= 0))
    return order[np.argsort(codes[order], kind="stable")]


def _split(codes: np.ndarray, test: np.ndarray) -> Split:
    training = codes >= 0
    training[test] = False
    return np.flatnonzero(training), np.sort(test)
