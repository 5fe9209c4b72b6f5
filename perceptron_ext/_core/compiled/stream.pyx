"""A stream's work on each row beside the plain rule: a watch for drift, rare classes, and the temperature.

fallback/stream.py explains the methods.
"""

import numpy as np

cimport cython
from libc.math cimport fabs, isfinite, sqrt
from libc.stdint cimport int64_t

from .balance cimport ClassBalance
from .learner cimport Learner
from .machine cimport accelerated, fast
from .perceptron cimport predict, score
from .rows cimport Examples, Row, Rows, expect, rows_of
from .running_statistics cimport RunningStatistics
from .structs cimport Counts, padded

from .. import types

cdef double MODERATE = types.MODERATE

cdef enum:  # the places in the tracker
    MEAN_START
    EVIDENCE
    TEMPERATURE = 3
    CURVATURE
    EVIDENCE_UNIT

cdef enum:
    EARLY_STEPS = 1024  # in which the temperature learns from every row


@cython.final
cdef class StreamLearner(Learner):
    cdef RunningStatistics statistics
    cdef ClassBalance balance
    cdef double[::1] tracker
    cdef bint calibrate
    cdef double evidence_needed
    cdef double[::1] mean, near, dots, gaps, odds  # scratch, with a value for each classifier or class

    def __init__(self, parameters, scaling, rule, tracking):
        Learner.__init__(self, parameters, scaling, rule)
        statistics, self.tracker, resist, self.perceptron.rule.watch_mean, self.calibrate, balance = tracking
        if statistics is not None:
            self.statistics = RunningStatistics(statistics, scaling, resist, self.perceptron)
        self.evidence_needed = types.evidence_needed(parameters.weights.size)
        cdef Py_ssize_t K = self.perceptron.K
        expect(self.tracker.shape[0] == 6 and (self.perceptron.sums is not None or not tracking.drift))
        if balance is not None:
            expect(tracking.drift)
            self.balance = ClassBalance(balance, self.perceptron)
            self.perceptron.rule.class_totals = &self.balance.totals[0]
        self.mean, self.near, self.dots = np.empty(K), np.empty(K), np.empty(padded(K))
        self.gaps, self.odds = np.empty(max(2, K)), np.empty(max(2, K))

    def add_statistics(self, X, order):
        expect(self.statistics is not None)
        cdef Rows rows = rows_of(X, order, self.perceptron.d)
        with self.lock:
            return self.statistics.add_rows(rows)

    def learn(self, examples, step):
        self.mean_start = <int64_t>self.tracker[MEAN_START]
        return self.train(examples, step)

    cdef int train_plainly(self, Examples examples, Py_ssize_t position) except -1 nogil:
        cdef Py_ssize_t i = examples.X.visited(position)
        examples.X.read(i, self.perceptron.x)
        return self.take_step(examples.labels[i], 1 if examples.sample_weight is None else examples.sample_weight[i])

    cdef Py_ssize_t rows_to_offer(self) noexcept nogil:
        cdef Py_ssize_t most = Learner.rows_to_offer(self)
        if self.balance is not None:
            most = min(most, self.balance.rows_until_halving())
        return min(most, rows_until_calibration(self.perceptron.counts.step)) if self.calibrate else most

    def learn_row(self, X, int label, double sample_weight, int64_t step):
        cdef Row x = self.perceptron.x
        cdef Py_ssize_t p
        expect(0 <= label < max(2, self.perceptron.K))
        with self.lock:
            if not x.read_alone(X, self.perceptron.d):
                return -1
            for p in range(x.n):
                if not fabs(x.values[p]) <= MODERATE:
                    return -1
            if self.statistics is not None:
                if self.statistics.has_far_value(x):
                    return -1
                self.statistics.add_row(x)
            self.perceptron.counts = Counts(step, <int64_t>self.tracker[MEAN_START], 0, 0)
            self.take_step(label, sample_weight)
            return 2 * self.perceptron.counts.updates + self.perceptron.counts.mistakes

    cdef int take_step(self, int label, double sample_weight) except -1 nogil:
        """Score the row at hand, learn from how the model did on it while it was still unseen, and then learn it."""
        cdef Counts* counts = &self.perceptron.counts
        cdef bint balancing = self.balance is not None
        if balancing:
            self.balance.look_at(label, sample_weight)
        cdef double share = share_in_calibration(counts.step, balancing and self.balance.own_is_rare)
        cdef double last, factor = 1, per_step = 1.0 / max(1, counts.step - counts.mean_start)
        cdef Py_ssize_t k
        self.score_with(self.perceptron.weights, self.perceptron.scores)
        if self.perceptron.rule.watch_mean or (self.calibrate and share):
            if self.perceptron.sums is not None:
                self.score_with(self.perceptron.sums, self.mean)
            for k in range(self.perceptron.K):
                last = self.perceptron.scores[k]
                self.mean[k] = last if self.perceptron.sums is None else last - self.mean[k] * per_step
                self.near[k] = self.mean[k] + 0.25 * (last - self.mean[k])
        if self.calibrate and share:
            self.learn_temperature(label, sample_weight, share / 32 if self.has_wild_score() else share)
        if balancing and self.balance.any_is_rare and self.perceptron.rule.capped:
            self.balance.shift_after_mistake(self.mean, label, sample_weight)
            if self.perceptron.K > 1 and share:
                self.balance.shift_to_true_odds(self.mean, label, sample_weight, share)
        if balancing:
            factor = self.balance.count(label, sample_weight)
        if self.perceptron.rule.watch_mean and self.has_drifted(label, sample_weight):
            self.shorten_mean()
            if self.has_large_weight():
                self.halve_weights()
        return self.perceptron.learn(label, sample_weight * factor)

    cdef inline int score_with(self, const double[:, :] weights, double[::1] scores) except -1 nogil:
        """`score`, with a class in each lane if there are several, side by side."""
        cdef Py_ssize_t k, n = self.perceptron.x.n, K = scores.shape[0]
        if not (accelerated and K > 1 and n > 0 and weights.strides[0] == 8 * K and weights.strides[1] == 8):
            return score(self.perceptron.x, weights, scores)
        fast.row_dots(&weights[0, 0], K, &self.perceptron.x.values[0], &self.perceptron.x.columns[0], n, &self.dots[0])
        for k in range(K):
            scores[k] = self.dots[k] + weights[self.perceptron.d, k]
            if not isfinite(scores[k]):
                raise FloatingPointError
        return 0

    cdef bint has_drifted(self, int label, double weight) except -1 nogil:
        cdef int k, mean_is_right = predict(self.mean) == label
        cdef int[2] gains = [(predict(self.perceptron.scores) == label) - mean_is_right,
                             (predict(self.near) == label) - mean_is_right]
        cdef double unit = self.tracker[EVIDENCE_UNIT]
        if not (gains[0] or gains[1]):
            return False
        unit = weight if 16 * unit <= weight else unit + weight / unit / 16 * (weight - unit)
        self.tracker[EVIDENCE_UNIT] = unit
        for k in range(2):
            self.tracker[EVIDENCE + k] += (2 if gains[k] > 0 else 3) * gains[k] * (weight / unit)
            self.tracker[EVIDENCE + k] = max(0, self.tracker[EVIDENCE + k])
        return max(self.tracker[EVIDENCE], self.tracker[EVIDENCE + 1]) >= self.evidence_needed

    cdef int shorten_mean(self) except -1 nogil:
        cdef Counts* counts = &self.perceptron.counts
        cdef int64_t age = counts.step - counts.mean_start
        cdef int64_t kept = min(age // 4, 16 * (self.perceptron.d + 1) * self.perceptron.K)
        self.scale_sums(<double>kept / max(1, age))
        self.tracker[MEAN_START] = counts.mean_start = counts.step - kept
        self.tracker[EVIDENCE] = self.tracker[EVIDENCE + 1] = self.tracker[CURVATURE] = 0
        return 0

    cdef bint has_large_weight(self) except -1 nogil:
        cdef double limit, large = 16 * sqrt(self.perceptron.rule.cap_unit) * sqrt(self.perceptron.rule.margin)
        cdef Py_ssize_t j, k
        for j in range(self.perceptron.d):
            limit = large if self.perceptron.factor is None else large * self.perceptron.factor[j]
            for k in range(self.perceptron.K):
                if 0 < limit < fabs(self.perceptron.weights[j, k]):
                    return True
        return False

    cdef int halve_weights(self) except -1 nogil:
        cdef Py_ssize_t k
        multiply(self.perceptron.weights, 0.5)
        self.scale_sums(0.5)
        if self.calibrate:
            self.tracker[TEMPERATURE] = max(0.5 * self.tracker[TEMPERATURE], 1e-300)
        for k in range(self.perceptron.K):
            self.perceptron.scores[k] *= 0.5
        return 0

    cdef int scale_sums(self, double factor) except -1 nogil:
        cdef Py_ssize_t k
        for k in range(0 if self.balance is None else self.balance.shifts.shape[0]):
            self.balance.shifts[k] *= factor
        return multiply(self.perceptron.sums, factor)

    cdef bint has_wild_score(self) except -1 nogil:
        cdef double limit = 1024 * max(self.perceptron.rule.margin, self.tracker[TEMPERATURE])
        cdef Py_ssize_t k
        for k in range(self.perceptron.K if self.perceptron.rule.capped else 0):
            if fabs(self.mean[k]) > limit:
                return True
        return False

    cdef int learn_temperature(self, int label, double weight, double share) except -1 nogil:
        cdef bint any_is_rare = self.balance is not None and self.balance.any_is_rare
        cdef bint steadied = any_is_rare and self.perceptron.counts.step >= EARLY_STEPS
        cdef double least_curvature = weight * (8 if steadied else 2.0 ** -10)
        cdef Py_ssize_t k, K = self.gaps.shape[0], n_missing = K - self.mean.shape[0], best = predict(self.mean)
        cdef double top = 0 if best < n_missing else self.mean[best - n_missing]
        cdef double temperature = self.tracker[TEMPERATURE], curvature = self.tracker[CURVATURE]
        cdef double odds, total = 0, expected = 0, square = 0, all_gaps = 0
        for k in range(K):
            self.gaps[k] = max(((0 if k < n_missing else self.mean[k - n_missing]) - top) / temperature, -16)
            self.odds[k] = self.gaps[k]
        fast.exp(&self.odds[0], K)
        for k in range(K):
            odds = self.odds[k] if self.gaps[k] > -16 else 0
            total, all_gaps = total + odds, all_gaps + self.gaps[k]
            expected, square = expected + odds * self.gaps[k], square + odds * self.gaps[k] * self.gaps[k]
        expected, square = expected / total, square / total
        cdef double slope = ((1 - 2.0 ** -12) * max(self.gaps[label], -8) + 2.0 ** -12 * (all_gaps / K)) - expected
        curvature = curvature * (1 - 2.0 ** -8) + weight * share * max(square - expected * expected, 0)
        cdef double change = min(max(weight * share * slope / (curvature + least_curvature), -0.125), 0.125)
        self.tracker[TEMPERATURE] = min(max(temperature * (1 - change), 1e-300), 1e300)
        self.tracker[CURVATURE] = curvature
        return 0


cdef int multiply(double[:, :] values, double factor) except -1 nogil:
    cdef Py_ssize_t j, k
    for j in range(values.shape[0]):
        for k in range(values.shape[1]):
            values[j, k] *= factor
    return 0


cdef inline double share_in_calibration(int64_t step, bint own_is_rare) noexcept nogil:
    return 0.125 if own_is_rare and step >= EARLY_STEPS else rows_until_calibration(step) == 0


cdef inline Py_ssize_t rows_until_calibration(int64_t step) noexcept nogil:
    """The temperature learns from each of the first rows, and later from one in eight."""
    return 0 if step < EARLY_STEPS or step % 128 < 16 else 128 - step % 128
