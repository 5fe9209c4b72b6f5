"""How a stream treats a rare class. fallback/balance.py explains the method."""

import numpy as np

cimport cython
from libc.math cimport fabs
from libc.stdint cimport int64_t

from .machine cimport fast
from .perceptron cimport Perceptron, predict, strongest
from .rarity cimport damping, is_rare
from .rows cimport expect
from .structs cimport Rule

cdef enum:
    MEMORY = 1 << 15


@cython.final
cdef class ClassBalance:
    def __init__(self, balance, Perceptron perceptron):
        expect(balance.shape == (2, max(2, perceptron.K)) and perceptron.sums is not None)
        self.totals, self.shifts = balance
        self.odds, self.perceptron = np.empty(perceptron.K), perceptron

    cdef int look_at(self, int label, double weight) except -1 nogil:
        cdef double smallest = self.totals[0], largest = smallest
        cdef Py_ssize_t k
        for k in range(1, self.totals.shape[0]):
            smallest, largest = min(smallest, self.totals[k]), max(largest, self.totals[k])
        self.largest, self.own_is_rare = largest, is_rare(self.totals[label], largest, weight)
        self.any_is_rare = is_rare(smallest, largest, weight)
        return 0

    cdef int shift_after_mistake(self, const double[::1] mean, int label, double weight) except -1 nogil:
        cdef Py_ssize_t guess = predict(mean)
        cdef bint false_alarm = is_rare(self.totals[guess], self.totals[label], weight)
        if not (false_alarm or is_rare(self.totals[label], self.totals[guess], weight)):
            return 0
        cdef Rule* rule = &self.perceptron.rule
        cdef double lead = fabs(mean[0]) if mean.shape[0] == 1 else mean[guess] - mean[label]
        cdef double reach = age(self.perceptron) * rule.margin + self.shifts[guess if false_alarm else label]
        cdef double change = min(1, rule.eta0 * weight / rule.cap_unit / 8) * reach
        if false_alarm:
            self.shift(guess, change)
        elif 4 * (age(self.perceptron) * lead) < reach:
            self.shift(label, -change)
        return 0

    cdef int shift_to_true_odds(self, const double[::1] mean, int label, double weight, double share) except -1 nogil:
        cdef Py_ssize_t k, K = mean.shape[0]
        cdef double excess, total = 0, top = mean[predict(mean)], temperature = self.perceptron.rule.margin / 4
        for k in range(K):
            self.odds[k] = max(4 * (mean[k] - top) / self.perceptron.rule.margin, -32)
        fast.exp(&self.odds[0], K)
        for k in range(K):
            total += self.odds[k]
        for k in range(K):
            if is_rare(self.totals[k], self.largest, weight):
                excess = share * (self.odds[k] / total - (k == label))
                self.shift(k, age(self.perceptron) * temperature * excess * (weight / (self.totals[k] / 8 + weight)))
        return 0

    cdef int shift(self, Py_ssize_t k, double change) except -1 nogil:
        cdef bint several = self.perceptron.K > 1
        change = max(change, -self.shifts[k])
        self.shifts[k] += change
        self.perceptron.sums[self.perceptron.d, k if several else 0] += change if several or k else -change
        return 0

    cdef double count(self, int label, double weight) except? -1 nogil:
        cdef Py_ssize_t k, rival
        cdef double factor = 1, kept = (0.9375 if self.own_is_rare else 1) * (1 if self.rows_until_halving() else 0.5)
        if self.any_is_rare:
            rival = 1 - label if self.perceptron.K == 1 else strongest(self.perceptron.scores, label)
            factor = damping(self.totals[rival], self.totals[label], weight)
        self.totals[label] += weight
        for k in range(self.totals.shape[0] if kept < 1 else 0):
            self.totals[k] *= kept
        return factor

    cdef int64_t rows_until_halving(self) noexcept nogil:
        return MEMORY - 1 - self.perceptron.counts.step % MEMORY


cdef inline double age(Perceptron perceptron) noexcept nogil:
    return max(1, perceptron.counts.step - perceptron.counts.mean_start)
