"""The perceptron: score, decide, update, train and predict, for dense and sparse rows and every setting.

In the textbook's words, with y = ±1:

    for each row x:                     train
        score = w · x + b               score
        if y * score <= margin:         decide
            w += (eta0 * y) * x         update
            b += eta0 * y

This file defines the model, bit for bit. The loops in fast/ only accelerate it: it takes every row that they are
unsure of, and every setting that they do not claim. `weights[j, k]` is the weight of column j in classifier k, and the
last row holds the biases. Two classes share one classifier.
"""

import numpy as np

cimport cython
from libc.math cimport copysign, fabs, isfinite

from .rows cimport aligned, expect


cdef int score(Row x, const double[:, :] weights, double[::1] scores) except -1 nogil:
    """Write each classifier's score: the products from the first column to the last, and then the bias."""
    cdef Py_ssize_t p, k
    cdef double total
    for k in range(weights.shape[1]):
        total = 0
        for p in range(x.n):
            total += x.values[p] * weights[x.columns[p], k]
        scores[k] = total + weights[weights.shape[0] - 1, k]
        if not isfinite(scores[k]):
            raise FloatingPointError
    return 0


cdef Py_ssize_t predict(const double[::1] scores) except -1 nogil:
    """The class with these scores. A single score of zero gives the first class, and so do equal scores."""
    return scores[0] > 0 if scores.shape[0] == 1 else strongest(scores, -1)


cdef Py_ssize_t strongest(const double[::1] scores, Py_ssize_t left_out) except -1 nogil:
    """The first class with the highest score, among all but one."""
    cdef Py_ssize_t k, best = left_out == 0
    cdef double own, highest = scores[best]
    for k in range(scores.shape[0]):
        own = highest if k == left_out else scores[k]
        best, highest = k if own > highest else best, max(highest, own)
    return best


@cython.final
cdef class Perceptron:
    """Applies a rule to parameters, in place. types.py explains the three arguments."""

    def __init__(self, parameters, scaling, rule):
        cdef Rule* r = &self.rule
        self.weights, self.sums, self.absorbed = parameters
        self.centre, self.factor, self.centred = map(aligned, scaling) if scaling else (None, None, None)
        r.eta0, r.margin, r.joint, r.fit_intercept, r.zero_is_positive, r.period, r.decay, r.l1 = rule[:8]
        r.capped, r.cap_unit, r.threshold = rule.cap_unit != 0, rule.cap_unit, rule.threshold
        self.rest_factors, self.diagonal = aligned(rule.rest_factors), aligned(rule.diagonal)
        self.d, self.K = self.weights.shape[0] - 1, self.weights.shape[1]
        self.x, self.scores, self.rates = Row.__new__(Row), np.empty(self.K), np.empty(self.K)
        expect(self.sums is None or (self.sums.shape[0] == self.d + 1 and self.sums.shape[1] == self.K))
        expect(self.absorbed is None or (self.absorbed.shape[0] == self.d and self.absorbed.shape[1] == self.K))
        expect(self.diagonal is None or self.diagonal.shape[0] == self.d)
        expect(self.factor is None or self.centre.shape[0] == self.factor.shape[0] == self.d)

    cdef int train(self, Examples examples, Py_ssize_t first, Py_ssize_t last) except -1 nogil:
        """Learn from the rows that are visited at these positions."""
        cdef Py_ssize_t position, i
        for position in range(first, last):
            i = examples.X.visited(position)
            examples.X.read(i, self.x)
            score(self.x, self.weights, self.scores)
            self.learn(examples.labels[i], 1 if examples.sample_weight is None else examples.sample_weight[i])
        return 0

    cdef int learn(self, int label, double sample_weight) except -1 nogil:
        """Take one step on the row at hand, which has been scored. Returns the number of updates."""
        cdef int n_updates = self.decide(label, sample_weight)
        if n_updates:
            self.update()
        self.counts.updates += n_updates
        self.counts.step += 1
        self.penalise_if_due()
        return n_updates

    cdef int decide(self, int label, double sample_weight) except -1 nogil:
        """Set the rate at which the row moves each classifier, count a mistake, and return the number of updates."""
        cdef double y, functional_margin, rate = self.rule.eta0 * sample_weight
        cdef Py_ssize_t k, rival
        cdef int n_updates = 0
        cdef bint mistake = False
        self.squared_length = -1
        for k in range(self.K):
            self.rates[k] = 0
        if self.rule.joint and self.K > 1:  # the true class against its strongest rival
            rival = strongest(self.scores, label)
            functional_margin = self.scores[label] - self.scores[rival]
            if functional_margin <= self.rule.threshold:
                rate *= self.share(functional_margin, 2)
                self.rates[label], self.rates[rival] = rate, -rate
                n_updates, mistake = 1, functional_margin <= 0
        else:  # each classifier has one class against the rest
            for k in range(self.K):
                y = 1 if label == (1 if self.K == 1 else self.rule.first_class + k) else -1
                functional_margin = y * self.scores[k]
                if self.rule.zero_is_positive and y > 0 and functional_margin == 0:
                    continue
                if functional_margin <= self.rule.threshold:
                    if y < 0 and self.rest_factors is not None:
                        y *= self.rest_factors[label]
                    self.rates[k] = y * rate * self.share(functional_margin, 1)
                    n_updates, mistake = n_updates + 1, mistake or functional_margin <= 0
        self.counts.mistakes += mistake
        return n_updates

    cdef double share(self, double functional_margin, int n_moved) except -1 nogil:
        """The share of a full step to take. If steps are capped, it is the largest of 1, ½, ¼, … that does not carry
        the row past the margin. A full step raises the functional margin by the row's squared length, scaled and with
        its bias term, for each classifier that it moves.
        """
        cdef double value, share = 1
        cdef Py_ssize_t p, j
        if not self.rule.capped:
            return 1
        if self.diagonal is not None:  # in the dual form, the kernel gives the length
            self.squared_length = self.diagonal[self.x.columns[0]]
        elif self.squared_length < 0:
            self.squared_length = 0
            if self.factor is not None:
                self.x.add_zeros(self.centred, self.d)
            for p in range(self.x.n):
                value, j = self.x.values[p], self.x.columns[p]
                value = value if self.factor is None else (value - self.centre[j]) * self.factor[j]
                self.squared_length += value * value
        cdef double full_step = self.rule.cap_unit * (n_moved * (self.squared_length + self.rule.fit_intercept))
        if not isfinite(full_step):
            raise FloatingPointError
        while share * full_step > self.rule.margin - functional_margin:
            share /= 2
        return share

    cdef int update(self) except -1 nogil:
        """Move each classifier along the row, at its rate.

        `sums` adds up each change times the steps before it, which gives the mean weights without a pass over them.
        """
        cdef double rate, dated_rate, bias_direction = 1 if self.factor is None else self.to_direction()
        cdef Py_ssize_t p, k
        for k in range(self.K):
            rate, dated_rate = self.rates[k], self.rates[k] * (self.counts.step - self.counts.mean_start)
            if rate == 0:
                continue
            for p in range(self.x.n):
                self.weights[self.x.columns[p], k] += rate * self.x.values[p]
                if self.sums is not None:
                    self.sums[self.x.columns[p], k] += dated_rate * self.x.values[p]
            if self.rule.fit_intercept:
                self.weights[self.d, k] += rate * bias_direction
                if self.sums is not None:
                    self.sums[self.d, k] += dated_rate * bias_direction
        return 0

    cdef double to_direction(self) except? -1 nogil:
        """Turn the row into what an update on its scaled form does to the raw weights, and return that for the bias.

        A scaled value is (x - centre) * factor, and a raw weight is a scaled one times the factor. The bias makes up
        for the centres with 1 - Σ centre * direction. Column j goes to running sum j % 8, so vectors can do the same.
        """
        cdef double[8] lane = [0, 0, 0, 0, 0, 0, 0, 0]
        cdef Py_ssize_t p, j
        self.x.add_zeros(self.centred, self.d)
        for p in range(self.x.n):
            j = self.x.columns[p]
            self.x.values[p] = (self.x.values[p] - self.centre[j]) * self.factor[j] * self.factor[j]
            if self.centre[j] != 0:
                lane[j % 8] += self.centre[j] * self.x.values[p]
        return 1 - (((lane[0] + lane[4]) + (lane[2] + lane[6])) + ((lane[1] + lane[5]) + (lane[3] + lane[7])))

    cdef int penalise_if_due(self) except -1 nogil:
        """At the end of a period, apply its l2 penalty, and then the l1 penalty of all steps so far.

        The l1 penalty is cumulative: it absorbs all that the updates have added to a weight, up to a level that grows
        with each step. The bias makes up for what a centred column loses.
        """
        cdef double free, level, kept
        cdef Py_ssize_t j, k
        if self.rule.period == 0 or self.counts.step % self.rule.period:
            return 0
        for j in range(self.d + 1 if self.rule.decay != 1 else 0):
            for k in range(self.K):
                self.move_to(j, k, self.weights[j, k] * self.rule.decay)
        if self.absorbed is None:
            return 0
        for k in range(self.K):
            self.scores[k] = 0  # free until the next row, so it holds the shift of each bias
        for j in range(self.d):
            level = self.rule.l1 * self.counts.step * (1 if self.factor is None else self.factor[j])
            for k in range(self.K):
                free = self.weights[j, k] + self.absorbed[j, k]
                self.absorbed[j, k] = copysign(min(fabs(free), level), free)
                kept = free - self.absorbed[j, k]
                if self.factor is not None:
                    self.scores[k] += (self.weights[j, k] - kept) * self.centre[j]
                self.move_to(j, k, kept)
        for k in range(self.K):
            self.move_to(self.d, k, self.weights[self.d, k] + self.scores[k])
        return 0

    cdef inline int move_to(self, Py_ssize_t j, Py_ssize_t k, double target) except -1 nogil:
        """Change a weight between two steps, and keep its mean over the steps so far."""
        if self.sums is not None:
            self.sums[j, k] += (self.counts.step - self.counts.mean_start) * (target - self.weights[j, k])
        self.weights[j, k] = target
        return 0
