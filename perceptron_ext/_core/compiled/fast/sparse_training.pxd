# Sparse rows. They are scored in the defined order, so only a capped step can be in doubt.
# These loops gain by reading X in place, by prefetching, and by holding a class in each lane.

from libc.float cimport DBL_MAX
from libc.math cimport fabs

from ..structs cimport Training, padded
from .decide cimport MISTAKE, NO_UPDATE, Decision, class_of, count_update, decide, decide_classes
from .matrix cimport Span, all_finite, index_t, prefetch_bytes, span_of, upcoming, visited
from .rare_class cimport concerns_rare_class, count_row, damped_rate
from .row_scores cimport columns_ahead, row_dot, row_dots
from .update cimport Direction, add_to_bias, dated, rate_of, set_rates, share_of, sparse_direction
from .vector cimport LANES, SIGNS, prefetch, usually, value_t, vadd, vload, vstore


cdef inline Py_ssize_t usual_length(const Training* t, const index_t* columns) noexcept nogil:
    """How many values of a row to prefetch: the same for all rows, since a loop of varying length costs more."""
    cdef const index_t* starts = <const index_t*>t.X.starts
    return min(256, (starts[t.X.n_rows] - starts[0]) // t.X.n_rows + 1)


cdef inline void prefetch_rows(const Training* t, const value_t* values, const index_t* columns, Py_ssize_t position,
                               Py_ssize_t length) noexcept nogil:
    """Fetch where a distant row starts, and the values of a nearer one. Rows in their stored order need no help."""
    cdef const index_t* starts = <const index_t*>t.X.starts
    if t.X.order and position + 24 < t.X.n_visits:
        prefetch(t.y.classes + t.X.order[position + 24])
        prefetch(starts + t.X.order[position + 24])
        prefetch_bytes(columns + starts[t.X.order[position + 8]], length * sizeof(index_t))
        prefetch_bytes(values + starts[t.X.order[position + 8]], length * sizeof(value_t))


cdef inline void add_to_class(const Training* t, const value_t* x, const index_t* columns, Py_ssize_t n, Py_ssize_t k,
                              double rate) noexcept nogil:
    cdef double dated_rate = dated(t, rate)
    cdef Py_ssize_t p, at
    for p in range(n):
        at = columns[p] * t.weights.K + k
        t.weights.values[at] += rate * x[p]
        if t.weights.sums:
            t.weights.sums[at] += dated_rate * x[p]


cdef inline void update(const Training* t, const value_t* x, const index_t* columns, Py_ssize_t n, Py_ssize_t k,
                        double rate, Direction direction) noexcept nogil:
    if t.scaling.factor:
        add_to_class(t, <const double*>t.row.direction, columns, n, k, rate)
        add_to_class(t, <const double*>t.row.direction + n, t.scaling.centred, t.scaling.n_centred, k, rate)
    else:
        add_to_class(t, x, columns, n, k, rate)
    add_to_bias(t, k, rate, direction.bias)


cdef inline bint mean_agrees(const Training* t, const value_t* values, const index_t* columns, Span row,
                             double score) noexcept nogil:
    """Whether a stream's mean weights predict the class that the last weights do."""
    cdef double owed = row_dot(t.weights.sums, values, columns, row) + t.classes.bias_sums[0]
    cdef double mean = score - owed * (1.0 / max(1, t.counts.step - t.counts.mean_start))
    return fabs(score - mean) <= DBL_MAX and (mean > 0) == (score > 0)


cdef inline Py_ssize_t train_sparse_rows(Training* job, const value_t* values, const index_t* columns,
                                         Py_ssize_t first, Py_ssize_t last, bint watching) noexcept nogil:
    cdef Training t = job[0]  # a local copy can stay in registers
    cdef Py_ssize_t n, position = first, d = t.X.d, length = usual_length(&t, columns)
    cdef Span row, following = span_of(&t.X, columns, visited(&t.X, first))
    cdef Direction direction
    cdef double y, score, rate, share = 1
    cdef double bias = t.weights.values[d], bias_sum = t.weights.sums[d] if t.weights.sums else 0
    cdef int verdict
    cdef bint balancing = watching and t.rule.class_totals != NULL
    t.weights.K, t.classes.bias, t.classes.bias_sums = 1, &bias, &bias_sum
    while position < last:
        # The CPU often guesses a row's end wrongly. It recovers sooner if it has the next row's bounds already.
        row, following = following, span_of(&t.X, columns, upcoming(&t.X, position + 1))
        score = row_dot(t.weights.values, values, columns, row) + bias
        prefetch_rows(&t, values, columns, position, length)
        if not usually(fabs(score) <= DBL_MAX):
            break
        y = SIGNS[t.y.classes[row.i]]
        t.counts.step = job.counts.step + position - first
        if watching and not mean_agrees(&t, values, columns, row, score):
            break
        if balancing and concerns_rare_class(&t, row.i, y * score):
            break
        verdict = decide(&t, y * score, 0)
        if verdict != NO_UPDATE:
            n = row.stop - row.start
            direction = sparse_direction(&t, values + row.start, columns + row.start, n)
            if t.rule.capped:
                share = share_of(&t, y * score, 0, direction.squared_length + t.rule.fit_intercept)
            if not usually(share != 0):
                break
            rate = damped_rate(&t, row.i) if balancing else rate_of(&t, row.i)
            update(&t, values + row.start, columns + row.start, n, 0, y * rate * share, direction)
            t.counts.mistakes += verdict == MISTAKE
            t.counts.updates += 1
        if balancing:
            count_row(&t, row.i)
        position += 1
    t.weights.values[d], t.counts.step = bias, job.counts.step + position - first
    if t.weights.sums:
        t.weights.sums[d] = bias_sum
    job.counts = t.counts
    return position


cdef inline Py_ssize_t train_sparse_two_classes(Training* job, const value_t* values, const index_t* columns,
                                                Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    """The loop is compiled twice, so that a fit does not pay for a stream's tests."""
    if job.rule.watch_mean:
        return train_sparse_rows(job, values, columns, first, last, True)
    return train_sparse_rows(job, values, columns, first, last, False)


cdef inline Py_ssize_t train_sparse_classes(Training* job, const value_t* values, const index_t* columns,
                                            Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef Training t = job[0]
    cdef Py_ssize_t v, m, n, position = first, K = t.weights.K, length = usual_length(&t, columns)
    cdef double* scores = t.classes.scores
    cdef Span row
    cdef Decision decision
    cdef Direction direction
    while position < last:
        prefetch_rows(&t, values, columns, position, length)
        row = span_of(&t.X, columns, visited(&t.X, position))
        row_dots(t.weights.values, K, values, columns, row,
                 columns_ahead(&t.X, columns, K, position + 1, row.stop - row.start), scores)
        for v in range(padded(K) // LANES):
            vstore(scores + v * LANES, vadd(vload(scores + v * LANES), vload(t.classes.bias + v * LANES)))
        if not all_finite(scores, K):
            break
        decision = decide_classes(&t, scores, class_of(&t, row.i), 0, 0)
        if decision.verdict != NO_UPDATE:
            n = row.stop - row.start
            direction = sparse_direction(&t, values + row.start, columns + row.start, n)
            if not set_rates(&t, row.i, scores, decision, 0, direction):
                break
            for m in range(decision.n_moved):
                update(&t, values + row.start, columns + row.start, n, t.classes.moved[m], t.classes.rates[m],
                       direction)
            count_update(&t, decision, position)
        t.counts.step += 1
        position += 1
    job.counts = t.counts
    return position
