"""A stream's statistics of the columns, row by row. fallback/running_statistics.py explains the methods."""

cimport cython
from libc.math cimport copysign, fabs, isfinite, sqrt

from .machine cimport Scratch, accelerated, fast
from .perceptron cimport Perceptron
from .rows cimport Row, Rows, expect, start_of
from .structs cimport STATISTICS_ROWS, StreamColumns, padded

from .. import types

cdef double SMALLEST_SCALE = types.SMALLEST_SCALE, FAR = types.FAR


@cython.final
cdef class RunningStatistics:
    def __init__(self, statistics, scaling, bint resist, Perceptron perceptron):
        expect(statistics.shape == (4, perceptron.d))
        self.statistics, self.resist, self.perceptron = statistics, resist, perceptron
        self.factor = None if scaling is None else scaling.factor

    cdef Py_ssize_t add_rows(self, Rows rows) except -2:
        cdef Scratch scratch = Scratch.__new__(Scratch)
        cdef Py_ssize_t position = 0, n = rows.matrix.n_visits, found = -1
        cdef bint vectorised = accelerated and rows.matrix.column_step == 1 and n >= STATISTICS_ROWS
        cdef StreamColumns columns
        columns.statistics, columns.far, columns.resist = &self.statistics[0, 0], FAR, self.resist
        columns.centre, columns.factor = start_of(self.perceptron.centre), start_of(self.perceptron.factor)
        if vectorised:
            columns.draft = <double*>scratch.zeros(4 * padded(self.perceptron.d), sizeof(double))
        with nogil:
            while position < n and found < 0:
                if vectorised and position % STATISTICS_ROWS == 0:
                    position = fast.add_stream_statistics(&rows.matrix, &columns, position)
                if position < n:
                    rows.read(rows.visited(position), self.perceptron.x)
                    found = position if self.has_far_value(self.perceptron.x) else -1
                    self.add_row(self.perceptron.x)
                    position += 1
        return found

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
