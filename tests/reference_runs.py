"""What surrounds the naive loops: class weights, held-out rows and the stopping rule, in plain Python.

It shares no code with the package.
"""

import functools
import math
from types import SimpleNamespace
from unittest import mock

import reference
import reference_kernel
from reference import Learner
from reference_arithmetic import in_order, row_order, winner
from reference_rare_classes import with_rare_classes_ranked
from reference_stream import Stream
from reference_temperature import fit_temperature


def class_factors(labels, weights, class_weight):
    classes = range(max(labels) + 1)
    if class_weight != "balanced":
        return [(class_weight or {}).get(k, 1.0) for k in classes]
    counts = [sum(w > 0 for w, label in zip(weights, labels, strict=True) if label == k) for k in classes]
    return [sum(counts) / (len(counts) * count) for count in counts]


def weighing_positives_only(factors):
    """Against the rest, a class's weight counts only where it is the positive class."""
    plain = Learner.contests

    def contests(learner, scores, label):
        found = plain(learner, scores, label)
        if len(found) == 1:
            return found
        return [(lead, [(k, sign if k == label else sign / factors[label])]) for lead, [(k, sign)] in found]

    return mock.patch.object(Learner, "contests", contests)


def held_out(rows, labels, p):
    order, held = [rows[i] for i in row_order(len(rows), p.random_state, 2**63)], []
    for k in set(labels):
        own = [i for i in order if labels[i] == k]
        held += own[: min(int(len(own) * p.validation_fraction + 0.5), len(own) - 1)]
    return sorted(held)


def first_phase_is_over(mistakes, stale, n_rows, n_classes):
    """The default's rule: a number of epochs that falls with the rows, and fewer if the rows are being memorised."""
    least = min(8, 2 + math.isqrt(50_000 // n_rows)) if n_classes == 2 else min(24, 2 + math.isqrt(400_000 // n_rows))
    memorised = n_rows >= 1000 and len(mistakes) >= 4 and 4 * mistakes[-1] <= mistakes[0]
    return (len(mistakes) >= least and stale >= 1) or memorised


def stopped(after, p, validate):
    """The run that the stopping rule chooses. `after(n)` is the run of n epochs, and `validate` counts its errors."""
    learner = after(2).learner
    n, d, n_classes = len(learner.X), len(learner.X[0]), max(learner.labels) + 1
    planned = learner.capped and p.keep == "average" and not p.n_iter_no_change and not validate
    patience = p.n_iter_no_change or min(15, 2 + 1200 // n)
    fewest, stale, kept, review = math.inf, 0, None, None
    for epoch in range(1, p.max_iter + 1):
        mistakes = after(2 ** epoch.bit_length()).errors_[:epoch]
        if len(mistakes) < epoch:
            break
        errors = validate(after(epoch)) if validate else mistakes[-1]
        if validate and (kept is None or errors <= validate(kept)):
            kept = after(epoch)
        fewest, stale = (errors, 0) if errors < fewest * (1 - p.tol) else (fewest, stale + 1)
        if review is None and (first_phase_is_over(mistakes, stale, n, n_classes) if planned else stale >= patience):
            review = epoch
        if epoch == review:  # search on for a separating line, as long as there is hope of one
            hopeful = not validate and fewest <= max(4, 0.025 * n) and (not planned or n < 1000 or n >= 10 * d)
            more = (p.n_iter_no_change or min(400, patience + 120_000 // (n * (1 + fewest) ** 4))) - stale
            if not hopeful or more <= 0 or after(epoch).converged_:
                break
            review += min(more, 2 * epoch)
    last = after(epoch)
    return SimpleNamespace(**vars(kept or last) | {"errors_": last.errors_, "n_updates_": last.n_updates_})


def fit(X, labels, weights, params, **start):
    """`fit` with every parameter given. With a `kernel` among them it is the dual form."""
    p, weights, is_dual = SimpleNamespace(**params), weights or [1.0] * len(X), "kernel" in params
    factors = class_factors(labels, weights, p.class_weight)
    weights = [factors[label] * weight for label, weight in zip(labels, weights, strict=True)]
    rows = [i for i, weight in enumerate(weights) if weight]
    held = held_out(rows, labels, p) if p.early_stopping else []
    rows = [i for i in rows if i not in held]
    own_X, own_labels, own_weights = ([all_[i] for i in rows] for all_ in (X, labels, weights))

    @functools.cache
    def after(n_epochs):
        form = reference_kernel if is_dual else reference
        return form.fit(own_X, own_labels, own_weights, **start, **params | {"max_iter": n_epochs})

    def validate(run):
        assert not run.converged_, "the loops then return the last weights, where early stopping examines their mean"
        return in_order(weights[i] for i in held if winner(run.scores(X[i])) != labels[i])

    with weighing_positives_only(factors):
        run = after(p.max_iter) if p.tol is None else stopped(after, p, held and validate)
        run = with_rare_classes_ranked(run, p.max_iter)
    if p.probability:
        unseen = run.learner.unseen if is_dual or 3 * run.errors_[-1] <= run.errors_[0] else {}
        run.temperature_ = fit_temperature(lambda i: run.scores(own_X[i]), own_labels, own_weights, unseen)
    if is_dual:
        run.support_ = [rows[i] for i in run.support_]
    return run


def partial_fit(X, labels, weights, params, classes=()):
    """One pass over the rows."""
    p, weights = SimpleNamespace(**params), weights or [1.0] * len(X)
    factors, stream = class_factors(labels, weights, p.class_weight), Stream(len(X[0]), classes, p)
    with weighing_positives_only(factors):
        tallies = [stream.take(x, k, factors[k] * w) for x, k, w in zip(X, labels, weights, strict=True) if w]
    W = stream.result(p.keep == "average")
    mistakes, updates = map(sum, zip(*tallies, strict=True))
    return SimpleNamespace(
        coef_=[w[:-1] for w in W],
        intercept_=[w[-1] for w in W],
        errors_=[mistakes],
        n_updates_=updates,
        converged_=False,
        temperature_=stream.temperature,
        scores=lambda x: [reference.score(w, x) for w in W],
    )
