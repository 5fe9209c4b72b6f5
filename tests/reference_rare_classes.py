"""What a fit does for the rare classes that it has missed, in plain Python."""

from types import SimpleNamespace

from reference_arithmetic import dot, exp, in_order, sample, winner
from reference_temperature import best_temperature


def with_rare_classes_ranked(run, max_iter):
    """The run, or one that has trained on with less weight on the common class, or one with new odds."""
    learner, W = run.learner, run.tables
    p, rows = learner.p, list(zip(learner.labels, learner.weights, strict=True))
    if run.converged_ or not (learner.capped and p.keep == "average" and p.fit_intercept):
        return run
    if len(W) > 1 and p.multiclass == "ovr":
        return run
    totals = [in_order(weight for label, weight in rows if label == k) for k in range(max(2, len(W)))]
    common = totals.index(max(totals))
    rare = in_order(total for k, total in enumerate(totals) if k != common)
    share = rare / (rare + totals[common])
    if share < 1 / 64 and len(run.errors_) + 2 <= max_iter and learner.wrong(W) >= 0.9 * rare:
        learner.restart_mean()
        for _ in range(2):
            learner.epoch([weight * (32 * share) if label == common else weight for label, weight in rows])
        return learner.outcome(without_false_alarms(learner, rare, common))
    if len(W) > 1 and (W := recalibrated(run, totals)):
        return SimpleNamespace(**vars(learner.outcome(W)) | {"errors_": run.errors_, "n_updates_": run.n_updates_})
    return run


def without_false_alarms(learner, rare, common):
    W = learner.result(True)
    for _ in range(5):
        if learner.wrong(W) <= 1.0625 * rare:
            break
        W = [[0.5 * weight for weight in w] for w in W]
        k, sign = (0, 2 * common - 1) if len(W) == 1 else (common, 1)
        W[k][-1] += 0.5 * sign * learner.margin
    return W


def tame_sample(run, is_rare):
    """The scores, label and weight of some common rows and then some rare ones, without any wild row."""
    learner, found = run.learner, []
    size = min(2048, max(256, len(learner.X) // (4 * len(is_rare))))
    for wanted in (False, True):
        rows = [i for i, label in enumerate(learner.labels) if is_rare[label] == wanted]
        for i in (rows[place] for place in sample(len(rows), size)):
            weight = max(1, len(rows) / size) * learner.weights[i]
            found.append((run.scores(learner.X[i]), learner.labels[i], weight))
    limit = 64 * sorted(max(scores) - min(scores) for scores, _, _ in found)[len(found) * 15 // 16]
    return [row for row in found if max(row[0]) - min(row[0]) <= limit]


def recalibrated(run, totals):
    is_rare = [8 * total < max(totals) for total in totals]
    if dot(is_rare, totals) > in_order(totals) / 4:
        return None
    rows = tame_sample(run, is_rare)

    def is_missed(k):
        own = [(weight, winner(scores) == k) for scores, label, weight in rows if label == k]
        return is_rare[k] and in_order(w * found for w, found in own) < 0.25 * in_order(w for w, _ in own)

    missed = list(filter(is_missed, range(len(totals))))
    if not missed:
        return None
    kept = [total * (k not in missed) for k, total in enumerate(totals)]
    shares = [total / in_order(kept) for total in kept]
    (scores, labels, weights), W = zip(*rows, strict=True), list(run.tables)
    first = temperature = best_temperature(scores, labels, weights)
    for second_round in (False, True):
        if second_round and abs((temperature := best_temperature(scores, labels, weights)) - first) < first / 8:
            break
        mean = [dot(shares, column) for column in zip(*W, strict=True)]
        for fit in fitted([[score / temperature for score in row] for row in scores], missed, shares, labels, weights):
            slope, offset = fit.best
            W[fit.k] = [weight + slope * (weight - others) for weight, others in zip(W[fit.k], mean, strict=True)]
            W[fit.k][-1] += offset * temperature
            for row, lead in zip(scores, fit.leads, strict=True):
                row[fit.k] += temperature * (slope * lead + offset)
    return W


def fitted(log_odds, missed, shares, labels, weights):
    fits = [Platt(k, log_odds, shares, labels, weights) for k in missed]
    for _ in range(32):
        probabilities = [softmax(row, i, fits) for i, row in enumerate(log_odds)]
        settled = [fit.revise([p[fit.k] for p in probabilities]) for fit in fits]
        if all(settled):
            for fit in fits:
                fit.best = fit.tried()
            break
    return fits


def softmax(row, i, fits):
    row = list(row)
    for fit in fits:
        slope, offset = fit.tried()
        row[fit.k] += slope * fit.leads[i] + offset
    odds = [exp(value - max(row)) for value in row]
    odds = [min(e, 1 - 2**-51) if value < max(row) else e for e, value in zip(odds, row, strict=True)]
    return [e / in_order(odds) for e in odds]


class Platt:
    """Newton's method for one class's slope and offset, which cuts a step to a quarter if it overshoots."""

    def __init__(self, k, log_odds, shares, labels, weights):
        self.k, self.weights, self.is_own = k, weights, [label == k for label in labels]
        self.leads = leads = [row[k] - dot(shares, row) for row in log_odds]
        self.one_row, mean = dot(weights, self.is_own) / sum(self.is_own), in_order(leads) / len(leads)
        deviation = in_order(abs(lead - mean) for lead in leads) / len(leads)
        self.prior = self.one_row * (4 * deviation * deviation + 2**-40)
        self.best, self.step, self.promised = (0.0, 0.0), (0.0, 0.0), 0.0

    def tried(self):
        return self.best[0] + self.step[0], self.best[1] + self.step[1]

    def revise(self, probabilities):
        """Choose the next step from the probabilities at the end of this one, and return whether it is tiny."""
        rows = list(zip(self.weights, self.is_own, probabilities, strict=True))
        residuals, variances = [w * (own - p) for w, own, p in rows], [w * (p * (1 - p)) for w, _, p in rows]
        moment, residual = dot(residuals, self.leads) - self.prior * self.tried()[0], in_order(residuals)
        if dot((moment, residual), self.step) < -self.promised / 2:
            self.step, self.promised = (self.step[0] / 4, self.step[1] / 4), self.promised / 4
            return False
        terms = [v * lead for v, lead in zip(variances, self.leads, strict=True)]
        variance, first = in_order(variances) + self.one_row / 16, in_order(terms)
        centre = first / variance
        slope = (moment - centre * residual) / (dot(terms, self.leads) - centre * first + self.prior)
        slope = max(slope, -self.tried()[0])
        self.best, self.step = self.tried(), (slope, residual / variance - centre * slope)
        self.promised = dot((moment, residual), self.step)
        return self.promised <= variance / 16
