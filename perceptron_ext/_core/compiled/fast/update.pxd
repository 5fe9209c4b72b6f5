# The parts of an update that the training loops share. Each does the plain rule's arithmetic, in its order.

from libc.string cimport memset

from ..structs cimport Training
from .matrix cimport index_t
from .vector cimport LANES, value_t, vadd, vec, vfill, vfirst, vload, vmul, vstore, vsub, vsum


cdef inline double rate_of(const Training* t, Py_ssize_t i) noexcept nogil:
    return t.rule.eta0 * t.y.sample_weight[i] if t.y.sample_weight else t.rule.eta0


cdef inline double against(const Training* t, Py_ssize_t i, double rate) noexcept nogil:
    """The signed rate at which row i moves the classes that are not its own."""
    return -rate * t.y.rest_factors[t.y.classes[i]] if t.y.rest_factors else -rate


cdef inline vec vector_at(const value_t* x, Py_ssize_t d, Py_ssize_t v, Py_ssize_t n_vectors) noexcept nogil:
    """Vector number v of d values, which fill `n_vectors`. Zeros follow the last value."""
    return vload(x + v * LANES) if v + 1 < n_vectors else vfirst(x + v * LANES, d - v * LANES)


cdef inline vec add_vector(double* weights, double* sums, Py_ssize_t at, vec x, vec rate, vec dated_rate) noexcept nogil:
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
            t.classes.bias_sums[k] += (rate * t.counts.step) * direction


cdef inline double dense_direction(const Training* t, const value_t* x, Py_ssize_t n_vectors) noexcept nogil:
    """`Perceptron.to_direction`: write the direction to `row.direction`, and return that of the bias."""
    cdef vec[8] lanes
    cdef vec centre, factor, direction
    cdef Py_ssize_t eighth, v, d = t.X.d
    cdef int part, n_parts = 8 // LANES
    for part in range(n_parts):
        lanes[part] = vfill(0)
    for eighth in range((n_vectors + n_parts - 1) // n_parts):
        for part in range(n_parts):
            v = eighth * n_parts + part
            if v < n_vectors:
                centre, factor = vector_at(t.scaling.centre, d, v, n_vectors), vector_at(t.scaling.factor, d, v, n_vectors)
                direction = vmul(vmul(vsub(vector_at(x, d, v, n_vectors), centre), factor), factor)
                vstore(t.row.direction + v * LANES, direction)
                lanes[part] = vadd(lanes[part], vmul(centre, direction))
    while n_parts > 1:
        n_parts //= 2
        for part in range(n_parts):
            lanes[part] = vadd(lanes[part], lanes[part + n_parts])
    return 1 - vsum(lanes[0])


cdef inline double sparse_direction(const Training* t, const value_t* x, const index_t* columns,
                                    Py_ssize_t* n) noexcept nogil:
    """`dense_direction` for the row's non-zeros and the centred columns, with no branch. `n` becomes their number."""
    cdef const double* centre = t.scaling.centre
    cdef const double* factor = t.scaling.factor
    cdef double[8] lanes
    cdef Py_ssize_t p, j, filled = 0, aside = n[0] + t.scaling.n_centred + 1
    cdef Py_ssize_t found = aside  # the row's values in centred columns are first set aside, from this place on
    cdef bint is_centred, is_found
    for p in range(n[0]):
        j = columns[p]
        is_centred = t.scaling.n_centred != 0 and centre[j] != 0
        t.row.direction[filled], t.row.columns[filled] = x[p] * factor[j] * factor[j], j
        t.row.direction[found], t.row.columns[found] = x[p], j
        filled += not is_centred
        found += is_centred
    t.row.direction[found], t.row.columns[found], found = 0, -1, aside
    memset(lanes, 0, sizeof(lanes))
    for p in range(t.scaling.n_centred):
        j = t.scaling.centred[p]
        is_found = t.row.columns[found] == j
        t.row.direction[filled] = (t.row.direction[found] * is_found - centre[j]) * factor[j] * factor[j]
        t.row.columns[filled] = j
        lanes[j & 7] += centre[j] * t.row.direction[filled]
        filled += 1
        found += is_found
    n[0] = filled
    for p in range(4):
        lanes[p] += lanes[p + 4]
    return 1 - ((lanes[0] + lanes[2]) + (lanes[1] + lanes[3]))
