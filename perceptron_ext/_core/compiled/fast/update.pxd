# The parts of an update that the training loops share. Each does the plain rule's arithmetic, in its order.

from libc.float cimport DBL_EPSILON
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, memset

from ..structs cimport Training
from .decide cimport Decision, class_of
from .matrix cimport index_t
from .vector cimport IS_TRUE, LANES, usually, value_t, vadd, vec, vfill, vfirst, vfma, vload, vmul, vstore, vsub, vsum


cdef struct Direction:  # what is known of a row once its direction is in `row.direction`
    double bias  # the direction of the bias
    double squared_length  # of the scaled row, added in any order; only if steps are capped


cdef inline double rate_of(const Training* t, Py_ssize_t i) noexcept nogil:
    return t.rule.eta0 * t.y.sample_weight[i] if t.y.sample_weight else t.rule.eta0


cdef inline double against(const Training* t, Py_ssize_t i, double rate) noexcept nogil:
    """The signed rate at which row i moves the classes that are not its own."""
    return -rate * t.y.rest_factors[t.y.classes[i]] if t.y.rest_factors else -rate


cdef inline double dated(const Training* t, double rate) noexcept nogil:
    """The rate at which an update changes the sums."""
    return rate * (t.counts.step - t.counts.mean_start)


cdef inline int64_t halvings(double room, double step) noexcept nogil:
    """How often a step must be halved to fit the room.

    Subtracting the bits of two positive doubles leaves the whole part of their ratio's log₂ in the exponent.
    """
    cdef uint64_t room_bits, step_bits
    memcpy(&room_bits, &room, 8)
    memcpy(&step_bits, &step, 8)
    return max(0, <int64_t>(step_bits - room_bits + (1ULL << 52) - 1) >> 52)


cdef inline double share_of(const Training* t, double functional_margin, double bound, double length) noexcept nogil:
    """`Perceptron.share`, or 0 if it is in doubt. `length` counts the bias term, and each class that moves.

    The squares are not negative, so their sum in any order is within 2 d u of the defined one, as a share of it. The
    tolerance covers that, and the few roundings here. The share is certain if both ends of both ranges give it.
    """
    cdef double share, room = t.rule.margin - functional_margin, full_step = t.rule.cap_unit * length
    cdef double tolerance = (t.X.d + 16) * 2 * DBL_EPSILON
    cdef int64_t most = halvings(room - bound, full_step * (1 + tolerance))
    cdef uint64_t bits = <uint64_t>(1023 - most) << 52
    memcpy(&share, &bits, 8)
    if not usually(room - bound > 1e-150 and 1e-150 < min(length, full_step) and full_step < 1e150):
        return 0
    return share if usually(most == halvings(room + bound, full_step * (1 - tolerance))) else 0


cdef inline bint set_rates(const Training* t, Py_ssize_t i, const double* scores, Decision decision, double bound,
                           Direction direction) noexcept nogil:
    """Write the signed rate of each class in `classes.moved`. False if a capped step is in doubt."""
    cdef double share = 1, rate = rate_of(t, i), length = direction.squared_length + t.rule.fit_intercept
    cdef Py_ssize_t m, k, label = class_of(t, i)
    if t.rule.capped and t.rule.joint:
        share = share_of(t, decision.functional_margin, bound, 2 * length)
    for m in range(decision.n_moved):
        k = t.classes.moved[m]
        if t.rule.capped and not t.rule.joint:
            share = share_of(t, scores[k] if k == label else -scores[k], bound, length)
        if share == 0:
            return False
        t.classes.rates[m] = (rate if k == label else against(t, i, rate)) * share
    return True


cdef inline vec vector_at(const value_t* x, Py_ssize_t d, Py_ssize_t v, Py_ssize_t n_vectors) noexcept nogil:
    """Vector number v of d values, which fill `n_vectors`. Zeros follow the last value."""
    return vload(x + v * LANES) if v + 1 < n_vectors else vfirst(x + v * LANES, d - v * LANES)


cdef inline vec add_vector(double* weights, double* sums, Py_ssize_t at, vec x, vec rate,
                           vec dated_rate) noexcept nogil:
    """w += rate * x on one vector, and the same for the sums. Returns the new weights."""
    cdef vec w = vadd(vload(weights + at), vmul(rate, x))
    vstore(weights + at, w)
    if sums:
        vstore(sums + at, vadd(vload(sums + at), vmul(dated_rate, x)))
    return w


cdef inline void add_to_bias(const Training* t, Py_ssize_t k, double rate, double direction) noexcept nogil:
    if t.rule.fit_intercept:
        t.classes.bias[k] += rate * direction
        if t.weights.sums:
            t.classes.bias_sums[k] += dated(t, rate) * direction


cdef inline Direction dense_direction(const Training* t, const value_t* x, Py_ssize_t n_vectors) noexcept nogil:
    """`Perceptron.to_direction`: with scaling, write the row's direction to `row.direction`."""
    cdef vec[8] lanes
    cdef vec centre, factor, scaled, direction, squares = vfill(0)
    cdef Py_ssize_t eighth, v, d = t.X.d
    cdef int part, n_parts = 8 // LANES
    if not t.scaling.factor:
        for v in range(n_vectors if t.rule.capped else 0):
            squares = vfma(vector_at(x, d, v, n_vectors), vector_at(x, d, v, n_vectors), squares)
        return Direction(1, vsum(squares))
    for part in range(n_parts):
        lanes[part] = vfill(0)
    for eighth in range((n_vectors + n_parts - 1) // n_parts):
        for part in range(n_parts):
            v = eighth * n_parts + part
            if v < n_vectors:
                centre = vector_at(t.scaling.centre, d, v, n_vectors)
                factor = vector_at(t.scaling.factor, d, v, n_vectors)
                scaled = vmul(vsub(vector_at(x, d, v, n_vectors), centre), factor)
                direction, squares = vmul(scaled, factor), vfma(scaled, scaled, squares)
                vstore(t.row.direction + v * LANES, direction)
                lanes[part] = vadd(lanes[part], vmul(centre, direction))
    while n_parts > 1:
        n_parts //= 2
        for part in range(n_parts):
            lanes[part] = vadd(lanes[part], lanes[part + n_parts])
    return Direction(1 - vsum(lanes[0]), vsum(squares))


cdef inline Direction sparse_direction(const Training* t, const value_t* x, const index_t* columns,
                                       Py_ssize_t n) noexcept nogil:
    """`dense_direction` for a sparse row, with no branch. The direction has a value for each of the row's n entries,
    which is zero in a centred column, and then one for each centred column.
    """
    cdef const double* centre = t.scaling.centre
    cdef const double* factor = t.scaling.factor
    cdef double[8] lanes
    cdef double scaled, squares = 0
    cdef Py_ssize_t p, j
    if not factor:
        for p in range(n if t.rule.capped else 0):
            squares += <double>x[p] * x[p]
        return Direction(1, squares)
    for p in range(n):
        j = columns[p]
        scaled = x[p] * factor[j]
        if t.scaling.n_centred:
            scaled, t.row.by_column[j] = scaled * IS_TRUE[centre[j] == 0], x[p]
        t.row.direction[p] = scaled * factor[j]
        squares += scaled * scaled
    if not t.scaling.n_centred:
        return Direction(1, squares)
    memset(lanes, 0, sizeof(lanes))
    for p in range(t.scaling.n_centred):
        j = t.scaling.centred[p]
        scaled, t.row.by_column[j] = (t.row.by_column[j] - centre[j]) * factor[j], 0
        t.row.direction[n + p] = scaled * factor[j]
        lanes[j & 7] += centre[j] * (scaled * factor[j])
        squares += scaled * scaled
    scaled = ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]))
    return Direction(1 - scaled, squares)
