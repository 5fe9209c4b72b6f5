"""A stream's work on each row beside the plain rule: running column statistics, a watch for drift, and the temperature.

fallback/stream.py explains the methods.
"""

import numpy as np

cimport cython
from libc.math cimport copysign, fabs, isfinite, sqrt
from libc.stdint cimport int64_t

from .machine cimport accelerated, fast
from .perceptron cimport Perceptron, predict, score
from .rows cimport Examples, Row, Rows, examples_of, expect, rows_of
from .structs cimport Counts, padded

from .. import types
from .learner import Learner

cdef double SMALLEST_SCALE = types.SMALLEST_SCALE, FAR = types.FAR, MODERATE = types.MODERATE

cdef enum:  # the places in the tracker
    MEAN_START
    EVIDENCE
    TEMPERATURE = 3
    CURVATURE


@cython.final
cdef class StreamLearner:
    cdef Perceptron perceptron
    cdef object learner  # takes the batches of a stream that has nothing to watch
    cdef cython.pymutex lock  # the perceptron has scratch of its own, so threads take turns
    cdef double[:, ::1] statistics
    cdef double[::1] factor, tracker
    cdef bint resist, drift, calibrate, vectorised
    cdef double[::1] mean, near, dots, gaps, odds  # scratch, with a value for each classifier or class

    def __init__(self, parameters, scaling, rule, tracking):
        self.perceptron = Perceptron(parameters, scaling, rule)
        self.statistics, self.tracker, self.resist, self.drift, self.calibrate = tracking
        self.factor = None if scaling is None else scaling.factor
        cdef Py_ssize_t K = self.perceptron.K
        expect(self.statistics is None or tracking.statistics.shape == (4, self.perceptron.d))
        expect(self.tracker.shape[0] == 5 and (self.perceptron.sums is not None or not self.drift))
        if not (self.drift or self.calibrate):
            self.learner = Learner(parameters, scaling, rule)
        self.mean, self.near, self.dots = np.empty(K), np.empty(K), np.empty(padded(K))
        self.gaps, self.odds = np.empty(max(2, K)), np.empty(max(2, K))
        self.vectorised = accelerated and K > 1 and all([a is None or a.flags.c_contiguous for a in parameters])

    def add_statistics(self, X, order):
        cdef Rows rows = rows_of(X, order, self.perceptron.d)
        cdef Py_ssize_t position, found = -1
        expect(self.statistics is not None)
        with nogil, self.lock:
            for position in range(rows.matrix.n_visits):
                rows.read(rows.visited(position), self.perceptron.x)
                if self.has_far_value(self.perceptron.x):
                    found = position
                self.add_row(self.perceptron.x)
                if found >= 0:
                    break
        return found

    def learn(self, examples, int64_t step):
        if self.learner is not None:
            self.learner.mean_start = <int64_t>self.tracker[MEAN_START]
            return self.learner.train(examples, step)
        cdef Examples viewed = examples_of(examples, self.perceptron.d)
        cdef Py_ssize_t position, i
        with nogil, self.lock:
            self.perceptron.counts = Counts(step, <int64_t>self.tracker[MEAN_START], 0, 0)
            for position in range(viewed.X.matrix.n_visits):
                i = viewed.X.visited(position)
                viewed.X.read(i, self.perceptron.x)
                self.take_step(viewed.labels[i], 1 if viewed.sample_weight is None else viewed.sample_weight[i])
        return self.perceptron.counts.mistakes, self.perceptron.counts.updates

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
                if self.has_far_value(x):
                    return -1
                self.add_row(x)
            self.perceptron.counts = Counts(step, <int64_t>self.tracker[MEAN_START], 0, 0)
            self.take_step(label, sample_weight)
            return 2 * self.perceptron.counts.updates + self.perceptron.counts.mistakes

    cdef bint has_far_value(self, Row x) except -1 nogil:
        """Whether a scaled value of the row is far from its centre. A value that will set its column's scale is not."""
        cdef Py_ssize_t p, j
        if self.factor is None:
            return False
        if not self.resist:  # else a zero is never far
            x.add_zeros(self.perceptron.centred, self.perceptron.d)
        for p in range(x.n):
            j = x.columns[p]
            if fabs((x.values[p] - self.perceptron.centre[j]) * self.factor[j]) > FAR and (x.values[p] or not self.resist):
                if self.statistics[0, j] != 0 or fabs(x.values[p]) < SMALLEST_SCALE:
                    return True
        return False

    cdef int add_row(self, Row x) except -1 nogil:
        cdef Py_ssize_t p, j
        cdef double value, offset, count
        for p in range(x.n):
            value, j = x.values[p], x.columns[p]
            if value == 0:
                continue
            count = self.statistics[0, j]
            if count == 0:
                self.statistics[1, j] = value
                if self.factor is not None and fabs(value) >= SMALLEST_SCALE:
                    self.factor[j] = 1 / fabs(value)
            offset = value - self.statistics[1, j]
            if self.resist and count >= 2 and isfinite(offset * offset):
                offset = self.restart_from_median(j, value) if count == 2 else self.clipped(j, offset)
            self.statistics[0, j] = count + 1
            self.statistics[2, j] += offset
            self.statistics[3, j] += offset * offset
        return 0

    cdef double restart_from_median(self, Py_ssize_t j, double third) except? -1 nogil:
        cdef double first = self.statistics[1, j], second = first + self.statistics[2, j]
        cdef double median = max(min(first, second), min(max(first, second), third))
        cdef double down = min(first, second, third) - median, up = max(first, second, third) - median
        if up > -16 * down:
            up = 0
        elif -down > 16 * up:
            down = 0
        self.statistics[1, j], self.statistics[2, j], self.statistics[3, j] = median, down, down * down
        return up

    cdef inline double clipped(self, Py_ssize_t j, double offset) except? -1 nogil:
        cdef double count = self.statistics[0, j], shift = self.statistics[2, j] / count
        cdef double mean = self.statistics[1, j] + shift, variance = self.statistics[3, j] / count - shift * shift
        cdef double gap = offset - shift, limit = (variance if variance > 0 else mean * mean / 16) * max(64, count / 32)
        return shift + copysign(sqrt(limit), gap) if gap * gap > limit else offset

    cdef int take_step(self, int label, double sample_weight) except -1 nogil:
        """Score the row at hand, learn from how the model did on it while it was still unseen, and then learn it."""
        cdef Counts* counts = &self.perceptron.counts
        cdef bint calibrating = self.calibrate and (counts.step < 1024 or counts.step % 128 < 16)
        cdef double per_step = 1.0 / max(1, counts.step - counts.mean_start)
        cdef Py_ssize_t k
        self.score_with(self.perceptron.weights, self.perceptron.scores)
        if self.drift or calibrating:
            if self.perceptron.sums is not None:
                self.score_with(self.perceptron.sums, self.mean)
            for k in range(self.perceptron.K):
                self.mean[k] = self.perceptron.scores[k] - (0 if self.perceptron.sums is None else self.mean[k] * per_step)
                self.near[k] = self.mean[k] + 0.25 * (self.perceptron.scores[k] - self.mean[k])
        if calibrating:
            self.learn_temperature(label, sample_weight)
        if self.drift:
            self.watch_for_drift(label)
        return self.perceptron.learn(label, sample_weight)

    cdef int score_with(self, const double[:, :] weights, double[::1] scores) except -1 nogil:
        """`score`, with a class in each lane if there are several."""
        cdef Py_ssize_t k, n = self.perceptron.x.n
        if not self.vectorised or n == 0:
            return score(self.perceptron.x, weights, scores)
        fast.row_dots(&weights[0, 0], scores.shape[0], &self.perceptron.x.values[0], &self.perceptron.x.columns[0], n,
                      &self.dots[0])
        for k in range(scores.shape[0]):
            scores[k] = self.dots[k] + weights[self.perceptron.d, k]
            if not isfinite(scores[k]):
                raise FloatingPointError
        return 0

    cdef int watch_for_drift(self, int label) except -1 nogil:
        cdef int rival, gain, mean_is_right = predict(self.mean) == label
        for rival in range(2):
            gain = ((predict(self.near) if rival else predict(self.perceptron.scores)) == label) - mean_is_right
            self.tracker[EVIDENCE + rival] = max(0, self.tracker[EVIDENCE + rival] + (2 * gain if gain > 0 else 3 * gain))
        if max(self.tracker[EVIDENCE], self.tracker[EVIDENCE + 1]) >= 16:
            self.perceptron.sums[:, :] = 0
            self.tracker[MEAN_START] = self.perceptron.counts.mean_start = self.perceptron.counts.step
            self.tracker[EVIDENCE] = self.tracker[EVIDENCE + 1] = self.tracker[CURVATURE] = 0
        return 0

    cdef int learn_temperature(self, int label, double weight) except -1 nogil:
        cdef Py_ssize_t k, K = self.gaps.shape[0], n_missing = K - self.mean.shape[0], best = predict(self.mean)
        cdef double top = 0 if best < n_missing else self.mean[best - n_missing]
        cdef double odds, total = 0, expected = 0, square = 0, all_gaps = 0
        for k in range(K):
            self.gaps[k] = max(((0 if k < n_missing else self.mean[k - n_missing]) - top) / self.tracker[TEMPERATURE], -16)
            self.odds[k] = self.gaps[k]
        fast.exp(&self.odds[0], K)
        for k in range(K):
            odds = self.odds[k] if self.gaps[k] > -16 else 0
            total, all_gaps = total + odds, all_gaps + self.gaps[k]
            expected, square = expected + odds * self.gaps[k], square + odds * self.gaps[k] * self.gaps[k]
        expected, square = expected / total, square / total
        cdef double slope = ((1 - 2.0 ** -12) * max(self.gaps[label], -8) + 2.0 ** -12 * (all_gaps / K)) - expected
        cdef double curvature = self.tracker[CURVATURE] * (1 - 2.0 ** -10) + weight * max(square - expected * expected, 0)
        cdef double change = min(max(weight * slope / (curvature + weight * 2.0 ** -10), -0.125), 0.125)
        self.tracker[TEMPERATURE] = min(max(self.tracker[TEMPERATURE] * (1 - change), 1e-300), 1e300)
        self.tracker[CURVATURE] = curvature
        return 0
