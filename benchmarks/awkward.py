"""Synthetic data that is ordinary but awkward: rare classes, skewed columns, typos and drift."""

import numpy as np

TYPO = 999_999


def skewed(n, exponent, offset, seed):
    """Six log-normal columns, and a class that is rare: 0.1% of rows with the offset 8.3, 1% with 6, 5% with 4.1."""
    rng = np.random.default_rng(seed)
    Z = rng.standard_normal((n, 6))
    return np.exp(exponent * Z), (rng.random(n) < 1 / (1 + np.exp(offset - 0.7 * Z.sum(axis=1)))).astype(int)


def skewed_among_three(n, exponent, offset, seed, n_rare=1):
    """The same rare class, numbered 2. Two other classes are common, or with `n_rare=2` one of them is as rare."""
    (X, is_rare), rng = skewed(n, exponent, offset, seed), np.random.default_rng([seed, 1])
    Z = np.log(X) / exponent
    log_odds = Z[:, 0] - Z[:, 1] if n_rare == 1 else 0.7 * Z @ [-1, -1, -1, 1, 1, 1] - offset
    return X, np.where(is_rare, 2, log_odds + rng.logistic(size=n) > 0)


def with_typos(X, seed, first_rows=None):
    """A copy with one wild cell in half of the numeric columns, in any row or in one of the first rows."""
    rng, X = np.random.default_rng(seed), X.copy()
    numeric = np.flatnonzero([len(np.unique(column)) > 2 for column in X.T])
    chosen = rng.permutation(numeric)[: (len(numeric) + 1) // 2]
    X[rng.integers(first_rows or len(X), size=len(chosen)), chosen] = TYPO
    return X


def changed_rule(n_before, n_after, seed):
    """Two sets of normal rows in 10 columns, labelled by different planes. An odd seed swaps the two sides instead."""
    rng = np.random.default_rng(seed)
    old, new = rng.standard_normal((2, 10))
    before, after = rng.standard_normal((n_before, 10)), rng.standard_normal((n_after, 10))
    return (before, before @ old > 0), (after, after @ (-old if seed % 2 else new) > 0)


def sea(n, seed):
    """Street and Kim's SEA stream: a threshold on two of three columns moves three times, and 10% of labels flip."""
    rng = np.random.default_rng(seed)
    X = 10 * rng.random((n, 3))
    return X, (X[:, 0] + X[:, 1] > np.repeat([8, 9, 7, 9.5], n // 4)) ^ (rng.random(n) < 0.1)


def with_wrong_labels(y, share, seed):
    """A copy of two-class labels, 0 and 1, with about this share flipped."""
    return y ^ (np.random.default_rng(seed).random(len(y)) < share)
