# Dense rows that are wide, or have many classes. Two rows at a time are scored in single precision. A row that this
# leaves in doubt is scored again in double precision, and so are the scores that an update has made stale.

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, fabs
from libc.string cimport memcpy

from ..structs cimport Training, padded
from .decide cimport NO_UPDATE, UNSURE, Decision, class_of, count_update, decide_classes
from .float32_scores cimport copy_to_float32, padded_width, score_pair, store_float32
from .matrix cimport rows_ahead, upcoming, vectors_for, visited
from .quick_score cimport Dot, error_bound, quick_dot
from .update cimport Direction, add_to_bias, add_vector, dated, dense_direction, set_rates
from .vector cimport FLOATS, LANES, prefetch, usually, value_t, vec, vfill, vfirst, vload, vpeak, vsum


cdef inline double score_again(const Training* t, const value_t* x, Py_ssize_t k, double* scores) noexcept nogil:
    """Write class k's quick score in double precision. Returns its error bound, which is infinite if the score is."""
    cdef Py_ssize_t d = t.X.d
    cdef Dot dot = quick_dot(x, t.weights.values + k * t.weights.class_step, d, vectors_for(d), x)
    scores[k] = vsum(dot.total) + t.classes.bias[k]
    return error_bound(d * vpeak(dot.largest) + fabs(t.classes.bias[k]), d) if fabs(scores[k]) <= DBL_MAX else INFINITY


cdef inline void add_to_class(const Training* t, const value_t* x, Py_ssize_t k, double rate,
                              const char* later) noexcept nogil:
    """Memory would be idle during an update, so the row `later` is prefetched."""
    cdef Py_ssize_t p, j, at, d = t.X.d
    cdef vec low, high, rates = vfill(rate), dated_rates = vfill(dated(t, rate))
    for p in range((d + FLOATS - 1) // FLOATS):
        j, at = p * FLOATS, k * t.weights.class_step + p * FLOATS
        prefetch(later + j * t.X.value_size)
        prefetch(later + (j + LANES) * t.X.value_size)
        if usually(j + FLOATS <= d):
            low, high = vload(x + j), vload(x + j + LANES)
        else:
            low, high = vfirst(x + j, d - j), vfirst(x + j + LANES, d - j - LANES)
        low = add_vector(t.weights.values, t.weights.sums, at, low, rates, dated_rates)
        high = add_vector(t.weights.values, t.weights.sums, at + LANES, high, rates, dated_rates)
        store_float32(t, k, j, low, high)


cdef inline Decision decide_row(const Training* t, const value_t* x, Py_ssize_t i, const double* scores, double bound,
                                Direction* direction) noexcept nogil:
    """Decide, and if the row moves some classes, work out its direction and their rates."""
    cdef Decision decision = decide_classes(t, scores, class_of(t, i), bound, 0)
    if not usually(bound <= DBL_MAX):
        decision.verdict = UNSURE
    elif decision.verdict > NO_UPDATE:
        direction[0] = dense_direction(t, x, vectors_for(t.X.d))
        if not set_rates(t, i, scores, decision, bound, direction[0]):
            decision.verdict = UNSURE
    return decision


cdef inline double update(const Training* t, const value_t* x, double bias_direction, Py_ssize_t n_moved,
                          const char* later) noexcept nogil:
    """Move the classes that the decision has listed, and return the largest of their biases."""
    cdef double largest_bias = 0
    cdef Py_ssize_t m, k
    for m in range(n_moved):
        k = t.classes.moved[m]
        if t.scaling.factor:
            add_to_class(t, <const double*>t.row.direction, k, t.classes.rates[m], later)
        else:
            add_to_class(t, x, k, t.classes.rates[m], later)
        add_to_bias(t, k, t.classes.rates[m], bias_direction)
        largest_bias = max(largest_bias, fabs(t.classes.bias[k]))
    return largest_bias


cdef inline Py_ssize_t train_many_classes(Training* job, const value_t* values, Py_ssize_t first,
                                          Py_ssize_t last) noexcept nogil:
    cdef Training t = job[0]  # a local copy can stay in registers
    cdef Py_ssize_t i, k, m, position = first, K = t.weights.K, ahead = max(2, rows_ahead(&t.X) // 2)
    cdef const value_t* rows[4]
    cdef const value_t* later
    cdef double* scores
    cdef double bound = 0, own_bound, largest_bias = 0
    cdef Decision decision
    cdef Direction direction
    cdef int r = 0  # which row of the pair is at hand
    copy_to_float32(&t)
    for k in range(K):
        largest_bias = max(largest_bias, fabs(t.classes.bias[k]))
    while position < last:
        if r == 0:
            for m in range(2):
                i = upcoming(&t.X, position + m + ahead)
                rows[m], rows[2 + m] = values + upcoming(&t.X, position + m) * t.X.row_step, values + i * t.X.row_step
                prefetch(t.y.classes + i)
                prefetch(rows[2 + m] + padded_width(&t) - 1)
            bound = score_pair(&t, rows, largest_bias)
        i, scores = visited(&t.X, position), t.classes.scores + r * padded(K)
        decision = decide_row(&t, rows[r], i, scores, bound, &direction)
        if not usually(decision.verdict != UNSURE):
            own_bound = 0
            memcpy(scores, t.classes.bias, padded(K) * sizeof(double))  # an overflow may have spoilt the padding too
            for k in range(K):
                own_bound = max(own_bound, score_again(&t, rows[r], k, scores))
            decision = decide_row(&t, rows[r], i, scores, own_bound, &direction)
            if decision.verdict == UNSURE:
                break
        if decision.verdict != NO_UPDATE:
            later = values + upcoming(&t.X, position + ahead + 2) * t.X.row_step
            largest_bias = max(largest_bias, update(&t, rows[r], direction.bias, decision.n_moved, <const char*>later))
            count_update(&t, decision, position)
            for m in range(decision.n_moved if r == 0 else 0):
                bound += score_again(&t, rows[1], t.classes.moved[m], scores + padded(K))
        t.counts.step += 1
        position += 1
        r ^= 1
    job.counts = t.counts
    return position
