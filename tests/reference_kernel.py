"""The dual form as a plain loop over Python floats: the oracle for both backends.

It has no cache, window or running score: each visit adds up all the updates so far, in the order in which they came.
"""

import functools
import math
from types import SimpleNamespace

import reference
from reference_arithmetic import dot, exp, finite, in_order, winner
from reference_scaling import column_scales, statistics, tamed_statistics

__all__ = ["exp", "fit", "winner"]

DEFAULTS = reference.DEFAULTS | {
    "kernel": "rbf", "gamma": "scale", "degree": 3, "coef0": 1.0, "margin": 0.25, "step": "auto",
}  # fmt: skip
SHARPNESS = {"rbf": 1.75, "poly": 1.0}


class Kernel:
    """Called with the number of a training row, and any raw row."""

    def __init__(self, X, p):
        self.p, self.centres, self.factors = p, [0.0] * len(X[0]), [1.0] * len(X[0])
        tamed = p.kernel != "precomputed" and p.scale and p.step != "fixed"
        if p.kernel != "precomputed" and p.scale:
            columns = tamed_statistics(X, range(len(X))) if tamed else statistics(X)
            may_centre = p.fit_intercept or p.kernel == "rbf"
            self.centres, self.factors, length = column_scales(columns, len(X), True, may_centre, tamed)
        elif p.kernel == "rbf":
            columns = [[x for x in column if x != 0] for column in zip(*X, strict=True)]
            self.centres = [
                c[0] + in_order(x - c[0] for x in c) / len(c) if len(c) > len(X) / 2 else 0 for c in columns
            ]
        self.rows = [self.scaled(x) for x in X]
        self.gamma = 1 / len(X[0]) if p.gamma == "auto" else p.gamma
        if p.gamma == "scale":
            length = length if tamed else in_order(dot(z, z) / len(X) for z in self.rows)
            self.gamma = SHARPNESS.get(p.kernel, 1.0) / (length if length > 2.0**-1000 else 1.0)

    def scaled(self, x):
        z = [(v - c) * f for v, c, f in zip(x, self.centres, self.factors, strict=True)]
        if not dot(z, z) <= 2.0**1000:
            raise OverflowError
        return z

    def __call__(self, i, x):
        if self.p.kernel == "precomputed":
            return x[i]
        a, b = self.rows[i], self.scaled(x)
        if self.p.kernel == "rbf":
            return exp(-self.gamma * max((dot(a, a) + dot(b, b)) - 2 * dot(a, b), 0.0))
        if self.p.kernel == "poly":
            return math.prod([self.gamma * dot(a, b) + self.p.coef0] * self.p.degree)
        return dot(a, b)


class Dual(reference.Learner):
    """A row of its weights holds a coefficient for each training row, and then the bias."""

    def __init__(self, X, labels, weights, p):
        step = p.step if p.step != "auto" else "capped" if p.kernel in ("linear", "poly") else "fixed"
        super().__init__(X, labels, weights, p, step == "capped" and p.margin > 0)
        n, kernel = len(X), Kernel(X, p)
        self.kernel_row = functools.cache(lambda *x: [kernel(i, x) for i in range(n)])
        self.W = [[0.0] * (n + 1) for _ in range(1 if max(labels) == 1 else max(labels) + 1)]
        self.sums, self.updates = [[0.0] * (n + 1) for _ in self.W], [[] for _ in self.W]  # (row, signed rate)
        diagonal, mean_weight = [abs(self.kernel_row(*x)[i]) for i, x in enumerate(X)], in_order(weights) / n
        longest = 16 * sorted(diagonal)[n // 2] if self.capped else 0.0
        length = in_order(min(value, longest or math.inf) for value in diagonal) / n
        self.margin = p.margin and finite(p.margin * p.eta0 * (mean_weight * (length + p.fit_intercept)))
        self.cap_unit, self.n_unseen = p.eta0 * mean_weight, min(256, n // 4) if n >= 32 and p.shuffle else 0

    def running(self, updates, values):
        bias = in_order(rate for _, rate in updates) if self.p.fit_intercept else 0.0
        return finite(in_order(rate * values[j] for j, rate in updates) + bias)

    def visit(self, i, weight):
        values = self.kernel_row(*self.X[i])
        scores = [self.running(updates, values) for updates in self.updates]
        tally, rates = self.rates(scores, self.labels[i], weight, abs(values[i]))
        for k, rate in rates:
            self.updates[k].append((i, rate))
            for place in (i, -1) if self.p.fit_intercept else (i,):
                self.W[k][place] += rate
                self.sums[k][place] += rate * self.age
        self.step += 1
        return tally

    def result(self, average):
        return [
            [finite(a - b * (1 / self.age) if average else a) for a, b in zip(w, sums, strict=True)]
            for w, sums in zip(self.W, self.sums, strict=True)
        ]

    def scores(self, W, x):
        values = self.kernel_row(*x)
        return [finite(in_order(c * v for c, v in zip(w, values, strict=False) if c) + w[-1]) for w in W]

    def coefficients(self, W):
        support = [i for i in range(len(self.X)) if any(w[i] for w in W)]
        return {"support_": support, "dual_coef_": [[w[i] for i in support] for w in W]}


def fit(X, labels, weights=None, **params):
    """Runs `max_iter` epochs, as the estimator does with `tol=None`."""
    dual = Dual(X, labels, weights or [1.0] * len(X), SimpleNamespace(**DEFAULTS | params))
    return dual.outcome(dual.train())
