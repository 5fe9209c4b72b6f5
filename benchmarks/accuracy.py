"""Prints the tables of docs/accuracy.md: all of them, or those that are named."""

import argparse
import warnings

import numpy as np
from scipy import sparse
from sklearn import linear_model, model_selection, pipeline, preprocessing, svm

from perceptron_ext import Perceptron

from . import data, drift, quality
from .quality import show


def splits(name, n_seeds=5):
    X, y = data.real(name)
    return [model_selection.train_test_split(X, y, test_size=0.25, stratify=y, random_state=s) for s in range(n_seeds)]


def accuracy(name, train, change=lambda X: X):
    """The mean held-out accuracy in percent, where `train(X, y)` gives a model."""
    return 100 * np.mean([train(change(X), y).score(change(X_test), y_test) for X, X_test, y, y_test in splits(name)])


def standardised_svc(X, y):
    scaler = preprocessing.StandardScaler(with_mean=not sparse.issparse(X))
    return pipeline.make_pipeline(scaler, svm.LinearSVC(random_state=0)).fit(X, y)


def streamed(X, y):
    """One pass. Batches leave no trace, so this is also the model learned row by row; the splits are shuffled."""
    return Perceptron().partial_fit(X, y)


def in_other_units(factor, offset):
    def change(X):
        X = X.copy()
        column = np.count_nonzero(X, axis=0).argmax()
        X[:, column] = X[:, column] * factor + offset
        return X

    return change


def fit(X, y):
    return Perceptron().fit(X, y)


def sets():
    peers = standardised_svc, linear_model.Perceptron().fit
    show(
        "Set",
        ["`Perceptron()`", "Standardised `LinearSVC`", "scikit-learn's `Perceptron()`"],
        ((name, [accuracy(name, train) for train in (fit, *peers)]) for name in data.REAL),
    )


def units():
    changes = in_other_units(1, 0), in_other_units(1e6, 0), in_other_units(1, 1e9)
    show(
        "Units",
        ["Raw", "A column × 10⁶", "A column + 10⁹"],
        ((name, [accuracy(name, fit, change) for change in changes]) for name in ("banknote", "spambase", "letter")),
    )


def streams():
    show(
        "Stream",
        ["`fit`", "One pass", "One pass, columns × 1,000"],
        (
            (name, [accuracy(name, fit), accuracy(name, streamed), accuracy(name, streamed, lambda X: X * 1000)])
            for name in ("spambase", "a9a", "sms", "letter")
        ),
    )


def penalties():
    kinds = ["l2", "l1", "elasticnet"]
    show(
        "Penalty, alpha=0.0001: ours / scikit-learn's on standardised columns",
        [f"{penalty} {whose}" for penalty in kinds for whose in ("ours", "theirs")],
        (
            (name, [accuracy(name, train) for penalty in kinds for train in _penalised(penalty)])
            for name in ("sonar", "spambase", "a9a", "sms", "letter")
        ),
    )


def _penalised(penalty):
    def theirs(X, y):
        scaler = "passthrough" if sparse.issparse(X) else preprocessing.StandardScaler()
        return pipeline.make_pipeline(scaler, linear_model.Perceptron(penalty=penalty)).fit(X, y)

    return Perceptron(penalty=penalty).fit, theirs


def main():
    every = [sets, quality.tables, quality.rare, quality.rare_among_three, quality.typos, quality.text]
    every += [quality.embeddings, units, streams, drift.abrupt, drift.sea, drift.late, penalties]
    named = {table.__name__: table for table in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"by default all of: {', '.join(named)}")
    chosen = parser.parse_args().tables or list(named)
    if unknown := set(chosen) - set(named):
        parser.error(f"no such table: {', '.join(sorted(unknown))}")
    warnings.simplefilter("ignore")
    for name in chosen:
        named[name]()


if __name__ == "__main__":
    main()
