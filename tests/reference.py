"""The numerical contract as a plain loop over Python floats: the oracle for both backends, sharing no code.

`fit` takes lists of floats and class numbers, runs a given number of epochs, and returns the weights that the
estimator returns with `tol=None`.
"""

import math
from types import SimpleNamespace

from reference_arithmetic import dot, finite, in_order, row_order, winner
from reference_scaling import fit_scales

DEFAULTS = {
    "scale": True, "margin": 1.0, "keep": "average", "multiclass": "joint", "eta0": 1.0, "max_iter": 1000,
    "shuffle": True, "random_state": 0, "fit_intercept": True, "penalty": None, "alpha": 1e-4, "l1_ratio": 0.15,
    "step": "capped",
}  # fmt: skip


def score(w, x):
    """`w` ends with the bias."""
    return finite(dot(x, w[:-1]) + w[-1])


def predict(W, x):
    return winner([score(w, x) for w in W])


class Learner:
    """What the primal and the dual form share: the rule's decisions, and the loop over epochs."""

    def __init__(self, X, labels, weights, p, capped):
        self.X, self.labels, self.weights, self.p, self.capped = X, labels, weights, p, capped
        self.step = self.mean_start = self.n_updates = self.period = self.n_unseen = 0
        self.margin = self.cap_unit = 0.0
        self.errors, self.unseen, self.trusts_last = [], {}, True

    @property
    def age(self):
        """The number of steps in the mean."""
        return self.step - self.mean_start

    def restart_mean(self):
        self.sums, self.mean_start = [[0.0] * len(sums) for sums in self.sums], self.step

    def contests(self, scores, label):
        """Each lead, with the (classifier, sign) pairs that it moves if it is too small."""
        if len(scores) == 1:
            return [((2 * label - 1) * scores[0], [(0, 2 * label - 1)])]
        if self.p.multiclass == "ovr":
            return [(s, [(k, 1)]) if k == label else (-s, [(k, -1)]) for k, s in enumerate(scores)]
        rival = max((k for k in range(len(scores)) if k != label), key=scores.__getitem__)
        return [(scores[label] - scores[rival], [(label, 1), (rival, -1)])]

    def rates(self, scores, label, weight, squared_length):
        """Whether the row is a mistake and how many updates it makes; then each classifier to move, with its rate."""
        threshold = 0.875 * self.margin if self.capped else self.margin
        lost, rates = [contest for contest in self.contests(scores, label) if contest[0] <= threshold], []
        for lead, moves in lost:
            share = 1.0
            if self.capped and self.cap_unit and self.margin:  # a margin that underflows caps nothing
                full = finite(self.cap_unit * (len(moves) * (squared_length + self.p.fit_intercept)))
                while share * full > self.margin - lead:
                    share /= 2
            rates += [(k, sign * self.p.eta0 * weight * share) for k, sign in moves]
        return (any(lead <= 0 for lead, _ in lost), len(lost)), rates

    def epoch(self, weights):
        """Visit every row once, and return the number of updates."""
        p, n, number = self.p, len(self.X), len(self.errors)
        if number == 1 and self.capped and n >= 1000:
            self.restart_mean()
        order, tallies = row_order(n, p.random_state, number) if p.shuffle else range(n), []
        for place, i in enumerate(order):
            if number == 0 and place == n - self.n_unseen:
                W = self.result(p.keep == "average")
                self.unseen = {row: self.scores(W, self.X[row]) for row in order[place:]}
            tallies.append(self.visit(i, weights[i]))
        mistakes, updates = map(sum, zip(*tallies, strict=True))
        self.errors.append(mistakes)
        self.n_updates += updates
        return updates

    def wrong(self, W):
        rows = zip(self.X, self.labels, self.weights, strict=True)
        return in_order(weight for x, label, weight in rows if winner(self.scores(W, x)) != label)

    def train(self):
        """Run up to `max_iter` epochs, and return the weights to keep."""
        p, pocket = self.p, []
        for _ in range(p.max_iter):
            updates = self.epoch(self.weights)
            if p.keep == "best":
                pocket.append(self.result(False))
            if (not updates and not self.period) or (pocket and not self.wrong(pocket[-1])):
                break
        if pocket:
            return min(pocket, key=self.wrong)
        W = self.result(p.keep == "average")
        return self.result(False) if self.trusts_last and self.wrong(W) and not self.wrong(self.result(False)) else W

    def outcome(self, W):
        """The fitted attributes of a model with these weights."""
        return SimpleNamespace(
            **self.coefficients(W),
            intercept_=[w[-1] for w in W],
            errors_=list(self.errors),
            n_updates_=self.n_updates,
            converged_=not self.wrong(W),
            tables=W,
            scores=lambda x: self.scores(W, x),
            learner=self,
        )


class Engine(Learner):
    def __init__(self, X, labels, weights, p, initial):
        super().__init__(X, labels, weights, p, p.step == "capped" and p.margin > 0)
        n, d, n_classes = len(X), len(X[0]), max(labels) + 1
        self.W = [list(w) for w in initial or [[0.0] * (d + 1)] * (1 if n_classes == 2 else n_classes)]
        self.sums = [[0.0] * (d + 1) for _ in self.W]
        self.absorbed = [[0.0] * d for _ in self.W]
        self.centres, self.factors = [0.0] * d, [1.0] * d
        if p.scale or p.margin:
            self.centres, self.factors, length, shared = fit_scales(X, p.scale, p.fit_intercept, self.capped)
            self.set_units(n, in_order(weights) / n, length, shared)
        self.n_unseen = min(512, n // 4) if 32 <= n < 4 * d and p.shuffle and not initial else 0
        self.trusts_last = not self.capped or n >= 10 * d or n <= 32
        share = {"l1": 1.0, "elasticnet": p.l1_ratio}.get(p.penalty, 0.0)
        self.period = max(32, (d + 1) // 16) if p.penalty and p.alpha else 0
        self.decay, self.l1 = 1 / (1 + self.period * (p.eta0 * p.alpha) * (1 - share)), p.eta0 * p.alpha * share

    def set_units(self, n, mean_weight, length, shared):
        p, plentiful = self.p, n >= max(1000, 10 * len(self.factors))
        doubled = self.capped and (shared or (p.multiclass == "joint" and len(self.W) > 1 and plentiful))
        self.unit = mean_weight * (length + p.fit_intercept) * (1 + doubled)
        self.margin, self.cap_unit = p.margin * p.eta0 * self.unit, p.eta0 * mean_weight

    def scores(self, W, x):
        return [score(w, x) for w in W]

    def direction(self, x):
        direction = [(v - c) * f * f for v, c, f in zip(x, self.centres, self.factors, strict=True)]
        terms = [c * v if c else 0.0 for c, v in zip(self.centres, direction, strict=True)]
        lanes = [in_order(terms[lane::8]) for lane in range(8)]
        for half in (4, 2, 1):
            lanes = [lanes[i] + lanes[i + half] for i in range(half)]
        return [*direction, 1 - lanes[0] if self.p.fit_intercept else 0.0]

    def visit(self, i, weight):
        return self.learn(self.X[i], self.labels[i], weight)

    def learn(self, x, label, weight):
        scaled = [(v - c) * f for v, c, f in zip(x, self.centres, self.factors, strict=True)]
        tally, rates = self.rates(self.scores(self.W, x), label, weight, dot(scaled, scaled))
        for k, rate in rates:
            for j, value in enumerate(self.direction(x)):
                self.W[k][j] += rate * value
                self.sums[k][j] += (rate * self.age) * value
        self.step += 1
        if self.period and self.step % self.period == 0:
            self.penalise()
        return tally

    def penalise(self):
        for w, sums, absorbed in zip(self.W, self.sums, self.absorbed, strict=True):
            self.move(w, sums, [weight * self.decay for weight in w])
            if self.l1:
                free = [weight + taken for weight, taken in zip(w, absorbed, strict=False)]
                levels = [self.l1 * self.step * factor for factor in self.factors]
                absorbed[:] = [max(-level, min(level, f)) for f, level in zip(free, levels, strict=True)]
                kept = [f - taken for f, taken in zip(free, absorbed, strict=True)]
                shift = in_order((old - new) * c for old, new, c in zip(w, kept, self.centres, strict=False))
                self.move(w, sums, [*kept, w[-1] + shift])

    def move(self, w, sums, target):
        sums[:] = [total + self.age * (new - old) for total, new, old in zip(sums, target, w, strict=True)]
        w[:] = target

    def result(self, average):
        result = []
        for w, sums, absorbed in zip(self.W, self.sums, self.absorbed, strict=True):
            out = [a - b * (1 / max(1, self.age)) for a, b in zip(w, sums, strict=True)] if average else list(w)
            if not all(map(math.isfinite, out)):
                raise OverflowError
            levels = [self.l1 * self.step * factor for factor in self.factors]
            cleared = [j for j, level in enumerate(levels) if self.l1 and abs(w[j] + absorbed[j]) <= level]
            out[-1] += in_order(out[j] * self.centres[j] for j in cleared)
            result.append([0.0 if j in cleared else weight for j, weight in enumerate(out)])
        return result

    def coefficients(self, W):
        return {"coef_": [w[:-1] for w in W]}


def fit(X, labels, weights=None, initial=None, **params):
    engine = Engine(X, labels, weights or [1.0] * len(X), SimpleNamespace(**DEFAULTS | params), initial)
    return engine.outcome(engine.train())
