# Dense rows and two classes: a quick score decides each row.
#
# The CPU cannot guess which rows are mistakes, so each costs it a fresh start, and every instruction between one score
# and the next shows in the time. So the loop is compiled for each narrow width, with the weights in registers. It uses
# one error bound for all rows whose products stay below `largest_product`. That bound leaves out the bias, which is
# added last: it rounds a score near the margin by only u times the margin.

from libc.float cimport DBL_MAX
from libc.math cimport copysign, fabs
from libc.stdint cimport int32_t, uint8_t

from ..structs cimport Training
from .decide cimport DEFAULT, MISTAKE, NO_UPDATE, OTHER, TEXTBOOK, UNSURE, Settings, assume, decide, settings_of
from .matrix cimport prefetch_bytes, rows_ahead, upcoming, vectors_for, visited
from .quick_score cimport Dot, error_bound, quick_dot
from .rare_class cimport concerns_rare_class, count_row, damped_rate
from .update cimport Direction, add_to_bias, add_vector, dated, dense_direction, rate_of, share_of, vector_at
from .vector cimport LANES, SIGNS, prefetch, usually, value_t, vall_at_most, vec, vfill, vload, vpeak, vstore, vsum

cdef enum:
    MOST_HELD = 4 + 12 * (LANES > 1)  # the most vectors of weights that stay in registers


cdef inline void open_pages(const void* row, size_t size) noexcept nogil:
    """Fetch the start of each page of memory that a row lies on, since the first lines of a page are slow to come."""
    cdef size_t at = <size_t>row
    while at < <size_t>row + size:
        prefetch_bytes(<const void*>at, 192)
        at = (at | 4095) + 1


cdef inline void update(const Training* t, const value_t* x, double rate, double bias_direction,
                        Py_ssize_t n_vectors) noexcept nogil:
    cdef vec direction, rates = vfill(rate), dated_rates = vfill(dated(t, rate))
    cdef Py_ssize_t v
    for v in range(n_vectors):
        direction = vload(t.row.direction + v * LANES) if t.scaling.factor else vector_at(x, t.X.d, v, n_vectors)
        add_vector(t.weights.values, t.weights.sums, v * LANES, direction, rates, dated_rates)
    add_to_bias(t, 0, rate, bias_direction)


cdef inline bint mean_agrees(const Training* t, const value_t* x, double score, double bound) noexcept nogil:
    """Whether the mean weights surely give a row's score the sign that the last weights give it."""
    cdef Dot dot = quick_dot(x, t.weights.sums, t.X.d, vectors_for(t.X.d), x)
    cdef double age = max(1, t.counts.step - t.counts.mean_start), bias_sum = t.classes.bias_sums[0]
    cdef double mean = age * score - (vsum(dot.total) + bias_sum)  # times the age
    cdef double magnitude = t.X.d * vpeak(dot.largest) + fabs(bias_sum) + age * fabs(score)
    return fabs(score) > bound and copysign(1, score) * mean > error_bound(magnitude, t.X.d) + age * bound


cdef inline Py_ssize_t train_rows(Training* job, const value_t* values, const int32_t* order, Py_ssize_t first,
                                  Py_ssize_t last, Py_ssize_t n_held, Settings settings) noexcept nogil:
    """`n_held` is the number of vectors in a narrow row, and 0 for wide rows."""
    cdef Training t = job[0]  # a local copy can stay in registers
    cdef Py_ssize_t i, later, v, position = first, d = t.X.d, n_vectors = n_held or vectors_for(d)
    cdef Py_ssize_t ahead = min(rows_ahead(&t.X), t.X.n_visits - last)
    cdef double y, functional_margin, rate, share = 1
    cdef double bias = t.weights.values[d], bias_sum = t.weights.sums[d] if t.weights.sums else 0
    cdef double bound = error_bound(d * t.largest_product + t.rule.margin, d)
    cdef const value_t* x
    cdef vec[MOST_HELD] held, held_direction
    cdef Direction direction
    cdef Dot dot
    cdef int verdict
    for v in range(n_held):
        held[v] = vload(t.weights.values + v * LANES)
    t.X.order, t.classes.bias, t.classes.bias_sums = order, &bias, &bias_sum
    if n_held:
        t.weights.values, t.row.direction = <double*>held, <double*>held_direction
    assume(&t, settings)
    cdef bint balancing = t.rule.watch_mean and t.rule.class_totals != NULL
    while position < last:
        i, later = visited(&t.X, position), visited(&t.X, position + ahead)
        x = values + i * t.X.row_step
        if order:
            prefetch(t.y.classes + later)
            prefetch(values + later * t.X.row_step + n_vectors * LANES - 1)  # a masked load waits for all its bytes
            if not n_held and d * sizeof(value_t) > 1024:
                open_pages(values + upcoming(&t.X, position + ahead + 1) * t.X.row_step, d * sizeof(value_t))
        dot = quick_dot(x, t.weights.values, d, n_vectors, values + later * t.X.row_step)
        if not usually(vall_at_most(dot.largest, vfill(t.largest_product))):
            break
        if settings == DEFAULT:  # a narrow row's length is then ready when the CPU recovers from a wrong guess
            direction = dense_direction(&t, x, n_vectors)
            if not usually(direction.squared_length <= DBL_MAX):
                break
        y = SIGNS[t.y.classes[i]]
        functional_margin = y * (vsum(dot.total) + bias)
        t.counts.step = job.counts.step + position - first
        if t.rule.watch_mean and not mean_agrees(&t, x, y * functional_margin, bound):
            break
        if balancing and concerns_rare_class(&t, i, functional_margin):
            break
        verdict = decide(&t, functional_margin, bound)
        if verdict != NO_UPDATE:
            if settings != DEFAULT:
                direction = dense_direction(&t, x, n_vectors)
            if t.rule.capped:
                share = share_of(&t, functional_margin, bound, direction.squared_length + t.rule.fit_intercept)
            if not usually(verdict != UNSURE and share != 0):
                break
            rate = damped_rate(&t, i) if balancing else rate_of(&t, i)
            update(&t, x, y * rate * share, direction.bias, n_vectors)
            t.counts.mistakes += settings == TEXTBOOK or verdict == MISTAKE
            t.counts.updates += 1
        if balancing:
            count_row(&t, i)
        position += 1
    for v in range(n_held):
        vstore(job.weights.values + v * LANES, held[v])
    job.weights.values[d], t.counts.step = bias, job.counts.step + position - first
    if t.weights.sums:
        t.weights.sums[d] = bias_sum
    job.counts = t.counts
    return position


cdef inline Py_ssize_t train_narrow(Training* t, const value_t* values, Py_ssize_t first, Py_ssize_t last,
                                    Py_ssize_t n_vectors) noexcept nogil:
    """Each form of the loop lengthens the build, so only those that gain the most are compiled. -1 if none is."""
    cdef Settings settings = settings_of(t)
    if value_t is double:
        if settings == TEXTBOOK and n_vectors <= MOST_HELD:
            if t.X.order:
                return train_rows(t, values, t.X.order, first, last, n_vectors, TEXTBOOK)
            return train_rows(t, values, NULL, first, last, n_vectors, TEXTBOOK)
    elif settings == TEXTBOOK and n_vectors <= MOST_HELD // 2:
        return train_rows(t, values, t.X.order, first, last, n_vectors, TEXTBOOK)
    if value_t is not uint8_t:
        if settings == DEFAULT and n_vectors <= MOST_HELD // 2:
            return train_rows(t, values, t.X.order, first, last, n_vectors, DEFAULT)
    return -1


cdef inline Py_ssize_t train_four_widths(Training* t, const value_t* values, Py_ssize_t first, Py_ssize_t last,
                                         Py_ssize_t most) noexcept nogil:
    cdef Py_ssize_t n_vectors = vectors_for(t.X.d)
    if n_vectors == most - 3:
        return train_narrow(t, values, first, last, most - 3)
    if n_vectors == most - 2:
        return train_narrow(t, values, first, last, most - 2)
    if n_vectors == most - 1:
        return train_narrow(t, values, first, last, most - 1)
    return train_narrow(t, values, first, last, most)


cdef inline Py_ssize_t train_any_width(Training* t, const value_t* values, Py_ssize_t first,
                                       Py_ssize_t last) noexcept nogil:
    cdef Py_ssize_t reached = -1, n_vectors = vectors_for(t.X.d)
    if n_vectors <= 4:
        reached = train_four_widths(t, values, first, last, 4)
    elif n_vectors <= 8:
        reached = train_four_widths(t, values, first, last, 8)
    elif n_vectors <= 12:
        reached = train_four_widths(t, values, first, last, 12)
    elif n_vectors <= 16:
        reached = train_four_widths(t, values, first, last, 16)
    return reached if reached >= 0 else train_rows(t, values, t.X.order, first, last, 0, OTHER)


cdef inline Py_ssize_t train_two_classes(Training* t, const value_t* values, Py_ssize_t first,
                                         Py_ssize_t last) noexcept nogil:
    cdef Py_ssize_t stop = first, d = t.X.d, n_vectors = vectors_for(d)
    cdef const value_t* x
    while first == stop < last:
        # The last rows have none to prefetch. They go on their own, so that the loop need not check for them.
        stop = t.X.n_visits - rows_ahead(&t.X)
        stop = min(stop, last) if first < stop else last
        first = train_any_width(t, values, first, stop)
    if first < last:
        # The limit follows the rows up at once, and down slowly. Below 1e280, no finite bias makes a score overflow.
        x = values + visited(&t.X, first) * t.X.row_step
        t.largest_product = min(
            1e280, max(t.largest_product / 2, 4096 * vpeak(quick_dot(x, t.weights.values, d, n_vectors, x).largest))
        )
    return first
