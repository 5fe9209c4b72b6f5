"""The numerical contract as a plain loop over Python floats: the oracle for both backends, sharing no code.

`fit` takes lists of floats and class numbers, runs a given number of epochs, and returns the weights that the
estimator returns with `tol=None`.
"""

import math
from types import SimpleNamespace

DEFAULTS = {
    "scale": True, "margin": 1.0, "keep": "average", "multiclass": "joint", "eta0": 1.0, "max_iter": 1000,
    "shuffle": True, "random_state": 0, "fit_intercept": True, "penalty": None, "alpha": 1e-4, "l1_ratio": 0.15,
}  # fmt: skip


def scramble(key, counter):
    key = (key + (counter + 1) * 0x9E3779B97F4A7C15) % 2**64
    key = (key ^ (key >> 30)) * 0xBF58476D1CE4E5B9 % 2**64
    key = (key ^ (key >> 27)) * 0x94D049BB133111EB % 2**64
    return key ^ (key >> 31)


def permutation(n, key):
    bits = max(5, (n - 1).bit_length())
    keys = [scramble(key, turn) for turn in range(4)]
    result = []
    for x in range(2**bits):
        for k in keys:
            x = (x * (k | 1) + (k >> 32)) % 2**bits
            x ^= x >> ((bits + 1) // 2)
        if x < n:
            result.append(x)
    return result


def row_order(n, seed, epoch):
    key = scramble(scramble(seed, 0), epoch)
    if n <= 32 * 1024:
        return permutation(n, key)
    blocks = permutation(math.ceil(n / 32), key)
    n_windows = math.ceil(len(blocks) / 1024)
    order = []
    for window in range(n_windows):
        own = blocks[window * len(blocks) // n_windows : (window + 1) * len(blocks) // n_windows]
        order += [32 * own[p // 32] + p % 32 for p in permutation(32 * len(own), scramble(key, 4 + window))]
    return [row for row in order if row < n]


def in_order(terms):
    total = 0.0
    for term in terms:
        total += term
    return total


def score(w, x):
    """`w` ends with the bias."""
    result = in_order(value * weight for value, weight in zip(x, w, strict=False)) + w[-1]
    if not math.isfinite(result):
        raise OverflowError
    return result


def predict(W, x):
    scores = [score(w, x) for w in W]
    return int(scores[0] > 0) if len(W) == 1 else scores.index(max(scores))


def column_scales(X, p):
    """Each column's centre and factor, and the mean squared length of a scaled row."""
    centres, factors, raw_length, n_centred, n_values = [], [], 0.0, 0, 0
    for column in zip(*X, strict=True):
        values = [x for x in column if x != 0] or [0.0]
        share = len(values) / len(X) if values[0] else 0.0
        shift = in_order(x - values[0] for x in values) / len(values)
        mean = values[0] + shift
        variance = max(in_order((x - values[0]) * (x - values[0]) for x in values) / len(values) - shift * shift, 0.0)
        if not math.isfinite(variance + mean * mean):
            raise OverflowError
        raw_length += (variance + mean * mean) * share
        centred = share > 0.5 and p.fit_intercept
        spread = math.sqrt(4 * share * (variance + mean * mean * (1 - share)) if centred else variance + mean * mean)
        usable = spread > max(abs(mean) * 2**-46, 1e-140)
        centres.append(mean * share if centred and usable else 0.0)
        factors.append(1 / spread if usable else 0.0)
        n_centred += usable and centred
        n_values += len(values) if usable and not centred else 0
    if not p.scale:
        return [0.0] * len(centres), [1.0] * len(centres), raw_length + p.fit_intercept
    return centres, factors, n_centred / 4 + n_values / len(X) + p.fit_intercept


class Engine:
    def __init__(self, X, weights, n_classes, p, initial):
        self.p, d = p, len(X[0])
        self.W = [list(w) for w in initial or [[0.0] * (d + 1)] * (1 if n_classes == 2 else n_classes)]
        self.sums = [[0.0] * (d + 1) for _ in self.W]
        self.absorbed = [[0.0] * d for _ in self.W]
        self.centres, self.factors, length = column_scales(X, p) if p.scale or p.margin else ([0.0] * d, [1.0] * d, 0)
        self.margin = p.margin * p.eta0 * (in_order(weights) / len(X) * length)
        share = {"l1": 1.0, "elasticnet": p.l1_ratio}.get(p.penalty, 0.0)
        self.period = max(32, (d + 1) // 16) if p.penalty and p.alpha else 0
        self.decay, self.l1 = 1 / (1 + self.period * (p.eta0 * p.alpha) * (1 - share)), p.eta0 * p.alpha * share
        self.step = 0

    def contests(self, x, label):
        """Each lead, with the (classifier, sign) pairs that it moves if it is too small."""
        scores = [score(w, x) for w in self.W]
        if len(scores) == 1:
            return [((2 * label - 1) * scores[0], [(0, 2 * label - 1)])]
        if self.p.multiclass == "ovr":
            return [(s, [(k, 1)]) if k == label else (-s, [(k, -1)]) for k, s in enumerate(scores)]
        rival = max((k for k in range(len(scores)) if k != label), key=scores.__getitem__)
        return [(scores[label] - scores[rival], [(label, 1), (rival, -1)])]

    def direction(self, x):
        direction = [(v - c) * f * f for v, c, f in zip(x, self.centres, self.factors, strict=True)]
        terms = [c * v if c else 0.0 for c, v in zip(self.centres, direction, strict=True)]
        lanes = [in_order(terms[lane::8]) for lane in range(8)]
        for half in (4, 2, 1):
            lanes = [lanes[i] + lanes[i + half] for i in range(half)]
        return [*direction, 1 - lanes[0] if self.p.fit_intercept else 0.0]

    def learn(self, x, label, weight):
        lost = [(lead, moves) for lead, moves in self.contests(x, label) if lead <= self.margin]
        for k, sign in (move for _, moves in lost for move in moves):
            rate = sign * self.p.eta0 * weight
            for j, value in enumerate(self.direction(x)):
                self.W[k][j] += rate * value
                self.sums[k][j] += (rate * self.step) * value
        self.step += 1
        if self.period and self.step % self.period == 0:
            self.penalise()
        return any(lead <= 0 for lead, _ in lost), len(lost)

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
        sums[:] = [total + self.step * (new - old) for total, new, old in zip(sums, target, w, strict=True)]
        w[:] = target

    def result(self, average):
        result = []
        for w, sums, absorbed in zip(self.W, self.sums, self.absorbed, strict=True):
            out = [a - b * (1 / self.step) for a, b in zip(w, sums, strict=True)] if average else list(w)
            if not all(map(math.isfinite, out)):
                raise OverflowError
            levels = [self.l1 * self.step * factor for factor in self.factors]
            cleared = [j for j, level in enumerate(levels) if self.l1 and abs(w[j] + absorbed[j]) <= level]
            out[-1] += in_order(out[j] * self.centres[j] for j in cleared)
            result.append([0.0 if j in cleared else weight for j, weight in enumerate(out)])
        return result


def fit(X, labels, weights=None, initial=None, **params):
    p = SimpleNamespace(**DEFAULTS | params)
    weights = weights or [1.0] * len(X)
    engine = Engine(X, weights, max(labels) + 1, p, initial)

    def wrong(W):
        return in_order(weight for x, label, weight in zip(X, labels, weights, strict=True) if predict(W, x) != label)

    errors, n_updates, epochs = [], 0, []
    for epoch in range(p.max_iter):
        order = row_order(len(X), p.random_state, epoch) if p.shuffle else range(len(X))
        mistakes, updates = map(sum, zip(*[engine.learn(X[i], labels[i], weights[i]) for i in order], strict=True))
        errors.append(mistakes)
        n_updates += updates
        if p.keep == "best":
            epochs.append(engine.result(False))
        if (not updates and not engine.period) or (epochs and not wrong(epochs[-1])):
            break
    if p.keep == "best":
        W = min(epochs, key=wrong)
    else:
        W = engine.result(p.keep == "average")
        if wrong(W) and not wrong(engine.result(False)):
            W = engine.result(False)
    coef, intercept = [w[:-1] for w in W], [w[-1] for w in W]
    return SimpleNamespace(
        coef_=coef, intercept_=intercept, errors_=errors, n_updates_=n_updates, converged_=not wrong(W), tables=W
    )
