"""A stream's work on each row beside the plain rule: running statistics, a watch for drift, and the temperature.

fallback/stream.py explains the methods.
"""

import numpy as np

cimport cython
from libc.math cimport copysign, fabs, isfinite, sqrt
from libc.stdint cimport int64_t

from .learner cimport Learner
from .machine cimport Scratch, accelerated, fast
from .perceptron cimport predict, score
from .rows cimport Examples, Row, Rows, expect, rows_of, start_of
from .structs cimport STATISTICS_ROWS, Counts, StreamColumns, padded

from .. import types

cdef double SMALLEST_SCALE = types.SMALLEST_SCALE, FAR = types.FAR, MODERATE = types.MODERATE

cdef enum:  # the places in the tracker
    MEAN_START
    EVIDENCE
    TEMPERATURE = 3
    CURVATURE


@cython.final
cdef class StreamLearner(Learner):
    cdef double[:, ::1] statistics
    cdef double[::1] factor, tracker
    cdef bint resist, calibrate
    cdef double evidence_needed
    cdef double[::1] mean, near, dots, gaps, odds  # scratch, with a value for each classifier or class

    def __init__(self, parameters, scaling, rule, tracking):
        Learner.__init__(self, parameters, scaling, rule)
        self.statistics, self.tracker, self.resist, self.perceptron.rule.watch_mean, self.calibrate = tracking
        self.evidence_needed = types.evidence_needed(parameters.weights.size)
        self.factor = None if scaling is None else scaling.factor
        cdef Py_ssize_t K = self.perceptron.K
        expect(self.statistics is None or tracking.statistics.shape == (4, self.perceptron.d))
        expect(self.tracker.shape[0] == 5 and (self.perceptron.sums is not None or not tracking.drift))
        self.mean, self.near, self.dots = np.empty(K), np.empty(K), np.empty(padded(K))
        self.gaps, self.odds = np.empty(max(2, K)), np.empty(max(2, K))

    def add_statistics(self, X, order):
        cdef Rows rows = rows_of(X, order, self.perceptron.d)
        cdef Scratch scratch = Scratch.__new__(Scratch)
        cdef Py_ssize_t position = 0, n = rows.matrix.n_visits, found = -1
        cdef bint vectorised = accelerated and rows.matrix.column_step == 1 and n >= STATISTICS_ROWS
        expect(self.statistics is not None)
        cdef StreamColumns columns
        columns.statistics, columns.far, columns.resist = &self.statistics[0, 0], FAR, self.resist
        columns.centre, columns.factor = start_of(self.perceptron.centre), start_of(self.perceptron.factor)
        if vectorised:
            columns.draft = <double*>scratch.zeros(4 * padded(self.perceptron.d), sizeof(double))
        with nogil, self.lock:
            while position < n and found < 0:
                if vectorised and position % STATISTICS_ROWS == 0:
                    position = fast.add_stream_statistics(&rows.matrix, &columns, position)
                if position < n:
                    rows.read(rows.visited(position), self.perceptron.x)
                    found = position if self.has_far_value(self.perceptron.x) else -1
                    self.add_row(self.perceptron.x)
                    position += 1
        return found

    def learn(self, examples, step):
        self.mean_start = <int64_t>self.tracker[MEAN_START]
        return self.train(examples, step)

    cdef int train_plainly(self, Examples examples, Py_ssize_t position) except -1 nogil:
        cdef Py_ssize_t i = examples.X.visited(position)
        examples.X.read(i, self.perceptron.x)
        return self.take_step(examples.labels[i], 1 if examples.sample_weight is None else examples.sample_weight[i])

    cdef Py_ssize_t rows_to_offer(self) noexcept nogil:
        cdef Py_ssize_t most = Learner.rows_to_offer(self)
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
                if self.has_far_value(x):
                    return -1
                self.add_row(x)
            self.perceptron.counts = Counts(step, <int64_t>self.tracker[MEAN_START], 0, 0)
            self.take_step(label, sample_weight)
            return 2 * self.perceptron.counts.updates + self.perceptron.counts.mistakes

    cdef bint has_far_value(self, Row x) except -1 nogil:
        """Whether a scaled value of the row is far from its centre. A value that will set its column's scale is not."""
        cdef Py_ssize_t p, j
        cdef double value
        if self.factor is None:
            return False
        if not self.resist:  # else a zero is never far
            x.add_zeros(self.perceptron.centred, self.perceptron.d)
        for p in range(x.n):
            value, j = x.values[p], x.columns[p]
            if fabs((value - self.perceptron.centre[j]) * self.factor[j]) > FAR and (value != 0 or not self.resist):
                if self.statistics[0, j] != 0 or fabs(value) < SMALLEST_SCALE:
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
            if value == self.statistics[1, j] and self.statistics[3, j] == self.statistics[2, j] == 0:
                self.statistics[0, j] = count + 1  # the column's only value again, as with words and categories
                continue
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
        cdef bint calibrating = self.calibrate and rows_until_calibration(counts.step) == 0
        cdef double last, per_step = 1.0 / max(1, counts.step - counts.mean_start)
        cdef Py_ssize_t k
        self.score_with(self.perceptron.weights, self.perceptron.scores)
        if self.perceptron.rule.watch_mean or calibrating:
            if self.perceptron.sums is not None:
                self.score_with(self.perceptron.sums, self.mean)
            for k in range(self.perceptron.K):
                last = self.perceptron.scores[k]
                self.mean[k] = last if self.perceptron.sums is None else last - self.mean[k] * per_step
                self.near[k] = self.mean[k] + 0.25 * (last - self.mean[k])
        if calibrating:
            self.learn_temperature(label, sample_weight)
        if self.perceptron.rule.watch_mean and self.has_drifted(label):
            self.shorten_mean()
        return self.perceptron.learn(label, sample_weight)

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

    cdef bint has_drifted(self, int label) except -1 nogil:
        cdef int place, gain, mean_is_right = predict(self.mean) == label
        for place in range(EVIDENCE, EVIDENCE + 2):
            gain = (predict(self.perceptron.scores) if place == EVIDENCE else predict(self.near)) == label
            gain -= mean_is_right
            self.tracker[place] = max(0, self.tracker[place] + (2 if gain > 0 else 3) * gain)
        return max(self.tracker[EVIDENCE], self.tracker[EVIDENCE + 1]) >= self.evidence_needed

    cdef int shorten_mean(self) except -1 nogil:
        cdef Counts* counts = &self.perceptron.counts
        cdef Py_ssize_t j, k, d = self.perceptron.d, K = self.perceptron.K
        cdef int64_t age = counts.step - counts.mean_start, kept = min(age // 4, 16 * (d + 1) * K)
        cdef double share = <double>kept / max(1, age)
        for j in range(d + 1):
            for k in range(K):
                self.perceptron.sums[j, k] *= share
        self.tracker[MEAN_START] = counts.mean_start = counts.step - kept
        self.tracker[EVIDENCE] = self.tracker[EVIDENCE + 1] = self.tracker[CURVATURE] = 0
        return 0

    cdef int learn_temperature(self, int label, double weight) except -1 nogil:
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
        curvature = curvature * (1 - 2.0 ** -8) + weight * max(square - expected * expected, 0)
        cdef double change = min(max(weight * slope / (curvature + weight * 2.0 ** -10), -0.125), 0.125)
        self.tracker[TEMPERATURE] = min(max(temperature * (1 - change), 1e-300), 1e300)
        self.tracker[CURVATURE] = curvature
        return 0


cdef inline Py_ssize_t rows_until_calibration(int64_t step) noexcept nogil:
    """The temperature learns from each of the first rows, and later from one in eight."""
    return 0 if step < 1024 or step % 128 < 16 else 128 - step % 128
