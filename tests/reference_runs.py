"""What surrounds the naive loops: class weights, held-out rows, the stopping rule and streams, in plain Python.

It shares no logic with the package, only the tuned constants of the stopping rule.
"""

import functools
from types import SimpleNamespace
from unittest import mock

import reference
import reference_kernel
from reference import Engine, column_scales, in_order, row_order

from perceptron_ext._training.stopping import NOISY, SEPARABLE, SEPARABLE_SHARE


def class_factors(labels, weights, class_weight):
    classes = range(max(labels) + 1)
    if class_weight != "balanced":
        return [(class_weight or {}).get(k, 1.0) for k in classes]
    counts = [sum(w > 0 for w, label in zip(weights, labels, strict=True) if label == k) for k in classes]
    return [sum(counts) / (len(counts) * count) for count in counts]


def weighing_positives_only(factors):
    """Against the rest, a class's weight counts only where it is the positive class."""
    plain = Engine.contests

    def contests(engine, x, label):
        found = plain(engine, x, label)
        if len(found) == 1:
            return found
        return [(lead, [(k, sign if k == label else sign / factors[label])]) for lead, [(k, sign)] in found]

    return mock.patch.object(Engine, "contests", contests)


def held_out(rows, labels, p):
    order, held = [rows[i] for i in row_order(len(rows), p.random_state, 2**63)], []
    for k in set(labels):
        own = [i for i in order if labels[i] == k]
        held += own[: min(int(len(own) * p.validation_fraction + 0.5), len(own) - 1)]
    return sorted(held)


def stopped(after, p, n_rows, validate):
    """The run that the stopping rule chooses. `after(n)` is the run of n epochs, and `validate` counts its errors."""
    fewest, stale, kept = float("inf"), 0, None

    def patience(rule, divisor=1):
        least, rows, most = rule
        return (p.n_iter_no_change or min(most, least + rows // (n_rows * divisor))) - stale

    review = patience(NOISY)
    for epoch in range(1, p.max_iter + 1):
        mistakes = after(2 ** epoch.bit_length()).errors_
        if len(mistakes) < epoch:
            break
        errors = validate(after(epoch)) if validate else mistakes[epoch - 1]
        if validate and (kept is None or errors <= validate(kept)):
            kept = after(epoch)
        fewest, stale = (errors, 0) if errors < fewest * (1 - p.tol) else (fewest, stale + 1)
        if epoch == review:
            more = patience(NOISY)
            hopeful = not validate and fewest <= max(1, SEPARABLE_SHARE * n_rows)
            if more <= 0 and hopeful and not after(epoch).converged_:
                more = min(patience(SEPARABLE, (1 + fewest) ** 2), 2 * epoch)
            if more <= 0:
                break
            review += more
    last = after(epoch)
    return SimpleNamespace(**vars(kept or last) | {"errors_": last.errors_, "n_updates_": last.n_updates_})


def fit(X, labels, weights, params, **start):
    """`fit` with every parameter given. With a `kernel` among them it is the dual form."""
    p, weights = SimpleNamespace(**params), weights or [1.0] * len(X)
    factors = class_factors(labels, weights, p.class_weight)
    weights = [factors[label] * weight for label, weight in zip(labels, weights, strict=True)]
    rows = [i for i, weight in enumerate(weights) if weight]
    held = held_out(rows, labels, p) if p.early_stopping else []
    rows = [i for i in rows if i not in held]
    form = reference_kernel if "kernel" in params else reference

    @functools.cache
    def after(n_epochs):
        run = form.fit(
            *([all_[i] for i in rows] for all_ in (X, labels, weights)), **start, **params | {"max_iter": n_epochs}
        )
        if form is reference:
            run.scores = lambda x: [reference.score(w, x) for w in run.tables]
        else:
            run.support_ = [rows[i] for i in run.support_]
        return run

    def validate(run):
        assert not run.converged_, "the loops then return the last weights, where early stopping examines their mean"
        return in_order(weights[i] for i in held if reference_kernel.winner(run.scores(X[i])) != labels[i])

    with weighing_positives_only(factors):
        return after(p.max_iter) if p.tol is None else stopped(after, p, len(rows), held and validate)


class Stream(Engine):
    """Knows only the rows so far. It rescales after rows 1, 2, 4, 8, … and when outgrown, and classes may join."""

    def __init__(self, d, classes, p):
        super().__init__([[0.0] * d], [1.0], max(2, len(classes)), p, None)
        self.classes, self.margin, self.rows, self.weights = list(classes), 0.0, [], []

    def visit(self, x, label, weight):
        if label not in self.classes:
            self.add_class(label)
        for j, value in enumerate(x):
            if self.p.scale and value and not any(row[j] for row in self.rows):
                self.factors[j] = 1 / abs(value)
        self.rows.append(x)
        self.weights.append(weight)
        if self.p.scale and any(self.is_outgrown(j, value) for j, value in enumerate(x)):
            self.rescale([value != 0 or centre != 0 for value, centre in zip(x, self.centres, strict=True)])
        tally = self.learn(x, self.classes.index(label), weight)
        if self.step.bit_count() == 1:
            self.rescale()
        return tally

    def is_outgrown(self, j, value):
        centre, factor = self.centres[j], self.factors[j]
        if abs((value - centre) * factor) <= 16:
            return False
        squares = [((row[j] - centre) * factor) ** 2 for row in self.rows if row[j]]
        return value == 0 or sum(squares) / len(squares) > (0.5 if centre else 2)

    def add_class(self, label):
        """One classifier serves up to two classes, the first being the negative one. A third gives each its own."""
        self.classes = sorted([*self.classes, label])
        place = self.classes.index(label)
        for table in (self.W, self.sums, self.absorbed):
            opposite = [-value for value in table[0]]
            if len(self.classes) == 2 and place == 0:
                table[0] = opposite
            if len(self.classes) == 3:
                table.insert(0, opposite)
            if len(self.classes) >= 3:
                table.insert(place, [0.0] * len(opposite))

    def rescale(self, chosen=None):
        centres, factors, length = column_scales(self.rows, self.p)
        for j in range(len(chosen or [])):
            if not chosen[j]:
                centres[j], factors[j] = self.centres[j], self.factors[j]
        ratios = [(new / old) * (new / old) if old else 1.0 for new, old in zip(factors, self.factors, strict=True)]
        for w in self.W + self.sums:
            carried = [weight * ratio for weight, ratio in zip(w, ratios, strict=False)]
            columns = zip(w, self.centres, carried, centres, strict=False)
            w[:] = [*carried, w[-1] + in_order(a * old - b * new for a, old, b, new in columns)]
        for absorbed in self.absorbed:
            absorbed[:] = [taken * ratio for taken, ratio in zip(absorbed, ratios, strict=True)]
        self.centres, self.factors = centres, factors
        if not chosen:
            self.margin = self.p.margin * self.p.eta0 * (in_order(self.weights) / self.step * length)


def partial_fit(X, labels, weights, params, classes=()):
    """One pass over the rows."""
    p, weights = SimpleNamespace(**params), weights or [1.0] * len(X)
    factors, stream = class_factors(labels, weights, p.class_weight), Stream(len(X[0]), classes, p)
    with weighing_positives_only(factors):
        tallies = [stream.visit(x, k, factors[k] * w) for x, k, w in zip(X, labels, weights, strict=True) if w]
    W = stream.result(p.keep == "average")
    mistakes, updates = map(sum, zip(*tallies, strict=True))
    return SimpleNamespace(
        coef_=[w[:-1] for w in W],
        intercept_=[w[-1] for w in W],
        errors_=[mistakes],
        n_updates_=updates,
        converged_=False,
        scores=lambda x: [reference.score(w, x) for w in W],
    )
