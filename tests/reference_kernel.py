"""The dual form as a plain loop over Python floats: the oracle for both backends.

It has no cache, window or running score: each visit adds up all the updates so far, in the order in which they came.
"""

import math
from types import SimpleNamespace

import reference
from reference import column_scales, in_order, row_order

DEFAULTS = reference.DEFAULTS | {"kernel": "rbf", "gamma": "scale", "degree": 3, "coef0": 1.0, "margin": 0.25}
SHARPNESS = {"rbf": 1.75, "poly": 1.0}


def exp(x):
    x = max(x, -709.0)
    k = (x * 1.4426950408889634 + (1.5 * 2**52 + 1023)) - (1.5 * 2**52 + 1023)
    r = (x - k * 0.6931471803691238) - k * 1.9082149292705877e-10
    even = odd = 0.0
    for n in (12, 10, 8, 6, 4, 2):
        even, odd = even * (r * r) + 1 / math.factorial(n), odd * (r * r) + 1 / math.factorial(n + 1)
    return math.ldexp(((odd * r + even) * (r * r) + r) + 1, int(k)) if k > -1023 else 0.0


def dot(a, b):
    return in_order(u * v for u, v in zip(a, b, strict=True))


def finite(number):
    if not math.isfinite(number):
        raise OverflowError
    return number


def winner(scores):
    return int(scores[0] > 0) if len(scores) == 1 else scores.index(max(scores))


class Kernel:
    """Called with the number of a training row, and any raw row."""

    def __init__(self, X, p):
        self.p, self.centres, self.factors = p, [0.0] * len(X[0]), [1.0] * len(X[0])
        if p.kernel != "precomputed" and p.scale:
            centre = p.fit_intercept or p.kernel == "rbf"
            self.centres, self.factors, _ = column_scales(X, SimpleNamespace(scale=True, fit_intercept=centre))
        elif p.kernel == "rbf":
            columns = [[x for x in column if x != 0] for column in zip(*X, strict=True)]
            self.centres = [
                c[0] + in_order(x - c[0] for x in c) / len(c) if len(c) > len(X) / 2 else 0 for c in columns
            ]
        self.rows = [self.scaled(x) for x in X]
        self.gamma = 1 / len(X[0]) if p.gamma == "auto" else p.gamma
        if p.gamma == "scale":
            length = in_order(dot(z, z) / len(X) for z in self.rows)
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


def fit(X, labels, weights=None, **params):
    """Runs `max_iter` epochs, as the estimator does with `tol=None`."""
    p, n = SimpleNamespace(**DEFAULTS | params), len(X)
    weights, kernel = weights or [1.0] * n, Kernel(X, p)
    gram = [[kernel(i, x) for i in range(n)] for x in X]
    length = in_order(abs(gram[i][i]) for i in range(n)) / n
    margin = p.margin and finite(p.margin * p.eta0 * (in_order(weights) / n * (length + p.fit_intercept)))
    classifiers = range(1 if max(labels) == 1 else max(labels) + 1)
    updates = [[] for _ in classifiers]  # (row, signed rate, step)

    def table(steps=None):
        """For each classifier, the rows' coefficients and then the bias; given the steps, their means."""
        result = []
        for own in updates:
            last, sums = [0.0] * (n + 1), [0.0] * (n + 1)
            for i, rate, step in own:
                for place in (i, n) if p.fit_intercept else (i,):
                    last[place] += rate
                    sums[place] += rate * step
            result.append([finite(a - b * (1 / steps) if steps else a) for a, b in zip(last, sums, strict=True)])
        return result

    def scores(W, values):
        return [finite(in_order(c * v for c, v in zip(w, values, strict=False) if c) + w[-1]) for w in W]

    def wrong(W):
        return in_order(weights[i] for i in range(n) if winner(scores(W, gram[i])) != labels[i])

    def running(own, i):
        bias = in_order(rate for _, rate, _ in own) if p.fit_intercept else 0.0
        return finite(in_order(rate * gram[i][j] for j, rate, _ in own) + bias)

    errors, n_updates, epochs, step = [], 0, [], 0
    for epoch in range(p.max_iter):
        errors.append(0)
        before = n_updates
        for i in row_order(n, p.random_state, epoch) if p.shuffle else range(n):
            # The linear engine's contests, between classifiers that are just a bias: their running score.
            engine = SimpleNamespace(p=p, W=[[running(own, i)] for own in updates])
            lost = [contest for contest in reference.Engine.contests(engine, [], labels[i]) if contest[0] <= margin]
            for k, sign in (move for _, moves in lost for move in moves):
                updates[k].append((i, sign * p.eta0 * weights[i], step))
            errors[-1] += any(lead <= 0 for lead, _ in lost)
            n_updates, step = n_updates + len(lost), step + 1
        epochs.append(table())
        if n_updates == before or (p.keep == "best" and not wrong(epochs[-1])):
            break
    W = min(epochs, key=wrong) if p.keep == "best" else table(step if p.keep == "average" else None)
    if p.keep == "average" and wrong(W) and not wrong(epochs[-1]):
        W = epochs[-1]
    support = [i for i in range(n) if any(w[i] for w in W)]
    return SimpleNamespace(
        support_=support,
        dual_coef_=[[w[i] for i in support] for w in W],
        intercept_=[w[-1] for w in W],
        errors_=errors,
        n_updates_=n_updates,
        converged_=not wrong(W),
        scores=lambda x: scores(W, [kernel(i, x) for i in range(n)]),
    )
