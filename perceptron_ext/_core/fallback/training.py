"""The loop over rows in NumPy. It scores blocks of rows at once, and skips those that are clearly right."""

import math

import numpy as np

from ..types import Array, Csr, Examples, Floats, Indices, Parameters, Rule, Scaling
from .order import shuffle
from .perceptron import Violation, add, decide, penalise, scaled_direction, score, share, squared_length
from .scoring import chunks, error_per_length, length_bound, row_length_bound

SHORT_BLOCK = 48


class Learner:
    def __init__(self, parameters: Parameters, scaling: Scaling | None, rule: Rule) -> None:
        self.parameters, self.scaling, self.rule = parameters, scaling, rule
        self.mean_start = self.mistakes = self.updates = 0
        self.block = 8  # how many rows to score ahead; it follows the distance between updates

    def train_epochs(
        self, examples: Examples, step: int, seed: int | None, first_epoch: int, n_epochs: int
    ) -> list[tuple[int, int]]:
        order = np.empty(len(examples.labels if examples.rows is None else examples.rows), np.int32)
        tallies = []
        for done in range(n_epochs):
            if seed is not None:
                shuffle(order, examples.rows, seed, first_epoch + done)
            tallies.append(
                self.train(examples if seed is None else examples._replace(rows=order), step + done * len(order))
            )
            if not tallies[-1][1] and not self.rule.period:
                break
        return tallies

    @np.errstate(all="ignore")
    def train(self, examples: Examples, step: int) -> tuple[int, int]:
        X, labels, weights, rows = examples
        if rows is not None:
            labels, weights = labels[rows], None if weights is None else weights[rows]
        weights = np.broadcast_to(1.0, len(labels)) if weights is None else weights
        self.mistakes = self.updates = 0
        if isinstance(X, Csr):
            for visit, i in enumerate(range(len(labels)) if rows is None else rows.tolist()):
                start, stop = X.starts[i : i + 2].tolist()
                x, columns = X.values[start:stop].astype(np.float64), X.columns[start:stop]
                scores = score(self.parameters.weights, x, columns)
                self.learn(x, columns, scores, labels.item(visit), weights.item(visit), step + visit)
            return self.mistakes, self.updates
        period = self.rule.period
        for place, chunk in chunks(X, rows):
            first = 0
            while first < len(chunk):
                part = slice(first, first + period - step % period if period else None)
                self._train_dense(chunk[part], labels[place][part], weights[place][part], step)
                first, step = first + len(chunk[part]), step + len(chunk[part])
                self._penalise_if_due(step)
        return self.mistakes, self.updates

    def learn(
        self, x: Floats, columns: Array | None, scores: list[float], label: int, weight: float, step: int
    ) -> list[tuple[int, float]]:
        """Take one step on a row, given its defined scores. Returns each classifier that moved, with its rate."""
        rates = self._update(x, columns, decide(self.rule, scores, label, 0.0), 0.0, weight, step)
        self._penalise_if_due(step + 1)
        assert rates is not None
        return rates

    def _train_dense(self, X: Floats, labels: Indices, sample_weight: Floats, step: int) -> None:
        """Score a block of rows with BLAS, and jump to the first that is not clearly right."""
        weights, rule, block, threshold = self.parameters.weights, self.rule, self.block, self.rule.threshold
        binary = weights.shape[1] == 1
        w, signs = weights[:-1, 0] if binary else weights[:-1], 2.0 * labels - 1
        row_length = row_length_bound(X)
        # Unscaled, an update lengthens a classifier by no more than this, which saves measuring it each time.
        # Lengths that could let a score overflow are measured, and come out infinite.
        growth = row_length * rule.eta0 * float(sample_weight.max())
        measured = self.scaling or rule.rest_factors is not None or not max(growth, row_length) < 1e140
        per_length = error_per_length(X, row_length)
        bound, position = per_length * length_bound(weights), 0
        while position < len(X):
            dots, clear = X[position : position + block].dot(w), threshold + 2 * bound
            if binary and block <= SHORT_BLOCK:  # Python's floats are then cheaper than more calls to NumPy
                bias, first = weights.item(-1), position
                for dot in dots.tolist():
                    if not signs.item(position) * (dot + bias) > clear:
                        break
                    position += 1
                skipped = position - first
            else:
                right = self._functional_margins(dots + weights[-1], labels[position : position + block]) > clear
                skipped = int(right.argmin())
                skipped = len(right) if right[skipped] else skipped
                position += skipped
            if skipped == len(dots):
                block = min(2 * block, 2**16)
                continue
            x, label, weight = X[position], labels.item(position), sample_weight.item(position)
            scores = [dots.item(skipped) + weights.item(-1)] if binary else (dots[skipped] + weights[-1]).tolist()
            violations = decide(rule, scores, label, bound) if bound < math.inf else None
            if self._update(x, None, violations, bound, weight, step + position) is None:
                self._update(x, None, decide(rule, score(weights, x, None), label, 0.0), 0.0, weight, step + position)
            bound = per_length * length_bound(weights) if measured else bound + per_length * growth
            position, block = position + 1, (7 * block + 2 * skipped) // 8 + 2
        self.block = block

    def _functional_margins(self, scores: Floats, labels: Indices) -> Floats:
        """How far each row is on the right side; against the rest, for its worst classifier."""
        if scores.ndim == 1:
            return np.where(labels, scores, -scores)
        places = np.arange(len(scores)), labels
        own = scores[places]
        scores[places] = -np.inf
        rival = scores.max(axis=1)
        return own - rival if self.rule.joint else np.minimum(own, -rival)

    def _update(
        self,
        x: Floats,
        columns: Array | None,
        violations: list[Violation] | None,
        bound: float,
        weight: float,
        step: int,
    ) -> list[tuple[int, float]] | None:
        """Move the classifiers, and return each with its rate. None, with no change, if the bound leaves a doubt."""
        if not violations:
            return None if violations is None else []
        rule, rate, rates, fraction = self.rule, self.rule.eta0 * weight, [], 1.0
        if rule.cap_unit:
            own = squared_length(self.scaling, x, columns) if rule.diagonal is None else rule.diagonal[columns].item()
            full_step = rule.cap_unit * (len(violations[0][1]) * (own + rule.fit_intercept))
        mistake = False
        for functional_margin, moves in violations:
            if rule.cap_unit:
                fraction = share(full_step, rule.margin - (functional_margin + bound))
                if bound and fraction != share(full_step, rule.margin - (functional_margin - bound)):
                    return None
            mistake = mistake or functional_margin <= 0
            for k, sign in moves:
                rates.append((k, sign * rate * fraction))
        weights, sums, _ = self.parameters
        bias_direction = 1.0
        if self.scaling:
            x, columns, bias_direction = scaled_direction(self.scaling, x, columns)
        if not rule.fit_intercept:
            bias_direction = 0.0
        for k, own_rate in rates:
            add(weights, k, columns, x, bias_direction, own_rate)
            if sums is not None:
                add(sums, k, columns, x, bias_direction, own_rate * (step - self.mean_start))
        self.mistakes += mistake
        self.updates += len(violations)
        return rates

    def _penalise_if_due(self, step: int) -> None:
        if self.rule.period and step % self.rule.period == 0:
            penalise(self.parameters, self.scaling, self.rule, step, self.mean_start)
