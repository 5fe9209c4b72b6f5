"""Streams whose rule changes, and classes that join late."""

import numpy as np
from river import linear_model, preprocessing

from perceptron_ext import Perceptron

from . import awkward, data
from .quality import percent, show


def abrupt():
    def worst(start, n_before):
        found = []
        for seed in range(10):
            before, (X, y) = awkward.changed_rule(n_before, 7_000, seed)
            model = start(Perceptron(), *before).partial_fit(X[:2_000], y[:2_000])
            found.append(percent(model, X[2_000:], y[2_000:]))
        return min(found)

    starts = Perceptron.partial_fit, Perceptron.fit
    rows = ((f"{n:,}", [worst(start, n) for start in starts]) for n in (2_000, 20_000, 200_000))
    show("Rows before the change", ["After a stream", "After `fit`"], rows, mean=False)


def _ours_row_by_row(X, y):
    model = Perceptron().partial_fit(X[:1], y[:1], classes=[False, True])
    for i in range(1, len(y)):
        yield model.predict(X[i : i + 1]).item()
        model.partial_fit(X[i : i + 1], y[i : i + 1])


def _river_row_by_row(X, y):
    model = preprocessing.StandardScaler() | linear_model.LogisticRegression()
    rows = [dict(enumerate(x)) for x in X.tolist()]
    for known, label, new in zip(rows, y.tolist(), rows[1:], strict=False):
        model.learn_one(known, label)
        yield model.predict_one(new)


def sea():
    def figures(X, y):
        return [
            100 * np.mean(list(predictions(X, y)) == y[1:]) for predictions in (_ours_row_by_row, _river_row_by_row)
        ]

    sizes = 10_000, 20_000, 60_000
    rows = ((f"{n:,}", np.mean([figures(*awkward.sea(n, seed)) for seed in range(10, 13)], axis=0)) for n in sizes)
    show("SEA, rows", ["`Perceptron()`", "river's standardised logistic regression"], rows)


def late():
    def figures(X, y):
        order = np.random.default_rng(0).permutation(len(y))
        train, test = np.split(order, [len(y) * 3 // 4])
        recalls, from_start = [], Perceptron().fit(X[train], y[train])
        for label in np.unique(y):
            early, own = train[y[train] != label], test[y[test] == label]
            model = Perceptron().fit(X[early], y[early]).partial_fit(X[train], y[train])
            recalls.append([percent(each, X[own], y[own]) for each in (model, from_start)])
        return np.mean(recalls, axis=0)

    rows = ((name, figures(*data.real(name))) for name in ("iris", "wine", "penguins", "digits", "letter"))
    show("Recall of a class", ["Joined for one pass", "In `fit` from the start"], rows)
