"""The loop over rows in NumPy. It scores blocks of rows at once, and skips those that are clearly right."""

import math

import numpy as np

from ..arithmetic import running_total
from ..types import Array, Csr, Examples, Floats, Indices, Parameters, Rule, Scaling
from .order import shuffle
from .perceptron import Verdict, add, judge, penalise, scaled_direction
from .rows import chunks, length_bound, row_length_bound, slack_per_length

SHORT_BLOCK = 48


class Learner:
    def __init__(self, parameters: Parameters, scaling: Scaling | None, rule: Rule) -> None:
        self.parameters, self.scaling, self.rule = parameters, scaling, rule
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
        rates = np.broadcast_to(self.rule.eta0, len(labels)) if weights is None else self.rule.eta0 * weights
        tally, period = [0, 0], self.rule.period
        if isinstance(X, Csr):
            for visit, i in enumerate(range(len(labels)) if rows is None else rows.tolist()):
                start, stop = X.starts[i : i + 2].tolist()
                x, columns = X.values[start:stop].astype(np.float64), X.columns[start:stop]
                verdict = self._judge_exactly(x, columns, labels.item(visit))
                self._update(x, columns, verdict, rates.item(visit), step + visit, tally)
                self._end_step(step + visit + 1)
            return tally[0], tally[1]
        for place, chunk in chunks(X, rows):
            first = 0
            while first < len(chunk):
                part = slice(first, first + period - step % period if period else None)
                self._train_dense(chunk[part], labels[place][part], rates[place][part], step, tally)
                first, step = first + len(chunk[part]), step + len(chunk[part])
                self._end_step(step)
        return tally[0], tally[1]

    def _train_dense(self, X: Floats, labels: Indices, rates: Floats, step: int, tally: list[int]) -> None:
        """Score a block of rows with BLAS, and jump to the first that is not clearly right."""
        table, rule, block = self.parameters.weights, self.rule, self.block
        binary = table.shape[1] == 1
        weights, signs = table[:-1, 0] if binary else table[:-1], 2.0 * labels - 1
        row_length = row_length_bound(X)
        # Unscaled, an update lengthens a classifier by no more than this, which saves measuring it each time.
        # Lengths that could let a score overflow are measured, and come out infinite.
        growth = row_length * float(rates.max())
        measured = self.scaling or rule.rest_factors is not None or not max(growth, row_length) < 1e140
        per_length = slack_per_length(X, row_length)
        slack, position = per_length * length_bound(table), 0
        while position < len(X):
            dots, clear = X[position : position + block].dot(weights), rule.margin + 2 * slack
            if binary and block <= SHORT_BLOCK:  # Python's floats are then cheaper than more calls to NumPy
                bias, first = table.item(-1), position
                for dot in dots.tolist():
                    if not signs.item(position) * (dot + bias) > clear:
                        break
                    position += 1
                skipped = position - first
            else:
                place = slice(position, position + block)
                leads = (dots + table[-1]) * signs[place] if binary else self._leads(dots + table[-1], labels[place])
                right = leads > clear
                skipped = int(right.argmin())
                skipped = len(right) if right[skipped] else skipped
                position += skipped
            if skipped == len(dots):
                block = min(2 * block, 2**16)
                continue
            x, label = X[position], labels.item(position)
            scores = [dots.item(skipped) + table.item(-1)] if binary else (dots[skipped] + table[-1]).tolist()
            verdict = (slack < math.inf and judge(rule, scores, label, slack)) or self._judge_exactly(x, None, label)
            self._update(x, None, verdict, rates.item(position), step + position, tally)
            slack = per_length * length_bound(table) if measured else slack + per_length * growth
            position, block = position + 1, (7 * block + 2 * skipped) // 8 + 2
        self.block = block

    def _leads(self, scores: Floats, labels: Indices) -> Floats:
        """How far each row of a multiclass problem is from needing an update."""
        places = np.arange(len(scores)), labels
        own = scores[places]
        scores[places] = -np.inf
        rival = scores.max(axis=1)
        return own - rival if self.rule.joint else np.minimum(own, -rival)

    def _judge_exactly(self, x: Floats, columns: Array | None, label: int) -> Verdict:
        table = self.parameters.weights
        scores = (running_total(x[:, None] * (table[:-1] if columns is None else table[columns])) + table[-1]).tolist()
        if not all(map(math.isfinite, scores)):
            raise FloatingPointError
        verdict = judge(self.rule, scores, label, 0.0)
        assert verdict is not None
        return verdict

    def _update(
        self, x: Floats, columns: Array | None, verdict: Verdict, rate: float, step: int, tally: list[int]
    ) -> None:
        mistake, moves = verdict
        if not moves:
            return
        weights, sums, _ = self.parameters
        bias_direction = 1.0
        if self.scaling:
            x, columns, bias_direction = scaled_direction(self.scaling, x, columns)
        if not self.rule.fit_intercept:
            bias_direction = 0.0
        for k, sign in moves:
            add(weights, k, columns, x, bias_direction, sign * rate)
            if sums is not None:
                add(sums, k, columns, x, bias_direction, sign * rate * step)
        tally[0] += mistake
        tally[1] += 1 if self.rule.joint else len(moves)

    def _end_step(self, step: int) -> None:
        if self.rule.period and step % self.rule.period == 0:
            penalise(self.parameters, self.scaling, self.rule, step)
