"""One row at a time through the public methods, with default settings, beside scikit-learn, river and Vowpal Wabbit."""

import itertools

import numpy as np
from sklearn import linear_model

from perceptron_ext import Perceptron

from . import data
from .timing import Case


def _cycling(call, *columns):
    arguments = itertools.cycle(list(zip(*columns, strict=True)))
    return lambda: call(*next(arguments))


def _estimator_calls(model, rows, y):
    """Each model has seen the stream once. Rows are cut beforehand, for every library alike."""
    labels = [y[i : i + 1] for i in range(len(y))]
    model.partial_fit(rows[0], labels[0], classes=[0, 1])
    for row, label in zip(rows[:300], labels, strict=False):
        model.partial_fit(row, label)
    return {
        "predict": _cycling(model.predict, rows),
        "partial_fit": _cycling(model.partial_fit, rows, labels),
        "both in turn": _cycling(lambda x, label: (model.predict(x), model.partial_fit(x, label)), rows, labels),
    }


def _online_libraries(X, y):
    import river.linear_model
    import vowpalwabbit
    from scipy import sparse

    features = [dict(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in sparse.csr_matrix(X)]
    lines = ["| " + " ".join(f"{j}:{value:.6g}" for j, value in row.items()) for row in features]
    model, workspace = river.linear_model.Perceptron(), vowpalwabbit.Workspace(quiet=True, loss_function="hinge", b=20)
    labelled = [f"{2 * label - 1} {line}" for label, line in zip(y, lines, strict=True)]
    yield "partial_fit", "(river)", _cycling(model.learn_one, features, (y == 1).tolist())
    yield "predict", "(river)", _cycling(model.predict_one, features)
    yield "partial_fit", "(Vowpal Wabbit)", _cycling(workspace.learn, labelled)
    yield "predict", "(Vowpal Wabbit)", _cycling(workspace.predict, lines)


def one_row(wanted):
    """One row at a time"""
    for name, make in {
        "20 dense columns": lambda: data.dense(5_000, 20),
        "SMS in 2²⁰": lambda: data.sms(2**20),
    }.items():
        if not wanted(name):
            continue
        X, y = make()
        rows = [X[i : i + 1] for i in np.arange(len(y))]
        ours, theirs = (_estimator_calls(kind(), rows, y) for kind in (Perceptron, linear_model.Perceptron))
        for method in ours:
            yield Case(f"{method}, {name}", ours[method], {"": theirs[method]})
        for method, library, call in _online_libraries(X, y):
            yield Case(f"{method}, {name}", ours[method], {library: call}, exempt=True)
