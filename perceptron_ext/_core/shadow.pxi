# The shadow: the BY_CLASS weights rounded to single precision, in which a row is scored twice as fast, from half as
# much cache. The classes go in bunches of BUNCH, and within a bunch take turns, a vector of columns each.
#
# Its slack. Let v = 2⁻²⁴, and M = Σ (|x[j]| + FLOOR) envelope[j], where the envelope is at least FLOOR and any |w[j]|.
# A product's two factors are rounded, then it is, then it goes through a sum for each vector of a SLICE, and through at
# most four as the lanes are folded. Those n roundings move a score by under 1.001 n v M, and FLOOR is large enough for
# that to cover underflow too. The joint rule subtracts two scores, so 2.1 n v M will do. Below M = 1e37 nothing
# overflows. The slices and the bias are added in double precision, which has the usual slack.

cdef enum:
    SLICE = 1024  # columns

cdef float FLOOR = 1e-15


cdef inline int bunch_size(const Training* t, Py_ssize_t k) noexcept nogil:
    """Of the bunch that starts at class k. An odd number of classes is made even with one whose weights are zero."""
    return min(<Py_ssize_t>BUNCH, t.K + t.K % 2 - k)


cdef inline void shade(const Training* t, Py_ssize_t k, Py_ssize_t j, vec low, vec high) noexcept nogil:
    """Note two vectors of class k's weights, from column j on."""
    cdef Py_ssize_t place = k & (BUNCH - 1)
    cdef fvec w = fpack(low, high)
    fstore(t.shadow + (k - place) * t.class_step + j * bunch_size(t, k - place) + place * FLOATS, w)
    fstore(t.envelope + j, flarger(fload(t.envelope + j), fabsolute(w)))


cdef inline void shade_bias(const Training* t, Py_ssize_t k) noexcept nogil:
    t.envelope[t.class_step] = max(t.envelope[t.class_step], <float>fabs(t.bias[k]))


cdef void cast_shadow(const Training* shared) noexcept nogil:
    cdef Training t = shared[0]
    cdef Py_ssize_t k, j, v
    cdef const double* w
    for j in range(t.class_step + 1):
        t.envelope[j] = FLOOR
    for k in range(t.K):
        for v in range(t.class_step // FLOATS):
            w = t.weights + k * t.class_step + v * FLOATS
            shade(&t, k, v * FLOATS, vload(w), vload(w + LANES))
        shade_bias(&t, k)


cdef inline fvec add_slice(
    const Training* t, const value_t** rows, Py_ssize_t start, Py_ssize_t k, int bunch
) noexcept nogil:
    """Add a slice's products with a bunch of classes to the scores of rows[0] and rows[1], and return lanes that add
    up to its M. Prefetches rows[2] and rows[3].
    """
    cdef Py_ssize_t j = start, stop = min(start + SLICE, t.X.d)
    cdef const float* w = t.shadow + k * t.class_step + start * bunch
    cdef fvec[2 * BUNCH] totals
    cdef float[2 * BUNCH] sums
    cdef fvec first, second, weights, size = ffill(0)
    cdef double* scores
    cdef int c
    for c in range(2 * BUNCH):
        totals[c] = ffill(0)
    while j < stop:
        prefetch_floats(rows[2] + j)
        prefetch_floats(rows[3] + j)
        if usually(j + FLOATS <= stop):
            first, second = fload(rows[0] + j), fload(rows[1] + j)
        else:
            first, second = ffirst(rows[0] + j, stop - j), ffirst(rows[1] + j, stop - j)
        size = ffused(fplus(fplus(fabsolute(first), ffill(FLOOR)), fabsolute(second)), fload(t.envelope + j), size)
        for c in range(bunch):
            weights = fload_once(w + c * FLOATS)
            totals[c], totals[BUNCH + c] = ffused(first, weights, totals[c]), ffused(second, weights, totals[BUNCH + c])
        w += bunch * FLOATS
        j += FLOATS
    for c in range(BUNCH // LANES):
        fstore(sums + c * FLOATS, fsums(totals + c * FLOATS))
    for c in range(2 * BUNCH // LANES):
        scores = t.scores + c * LANES // BUNCH * padded(t.K) + k + c * LANES % BUNCH
        vstore(scores, vadd(vload(scores), vload(sums + c * LANES)))
    return size


cdef inline double score_pair(const Training* t, const value_t** rows) noexcept nogil:
    """Write the scores of rows[0] and rows[1] to `t.scores`, and return their slack."""
    cdef Py_ssize_t part, v, k, d = t.X.d
    cdef fvec size = ffill(0), total = size
    cdef float[FLOATS] lanes
    for v in range(padded(t.K) // LANES):
        vstore(t.scores + v * LANES, vload(t.bias + v * LANES))
        vstore(t.scores + padded(t.K) + v * LANES, vload(t.bias + v * LANES))
    for part in range((d + SLICE - 1) // SLICE):
        k = 0
        while t.K - k > BUNCH:
            add_slice(t, rows, part * SLICE, k, BUNCH)
            k += BUNCH
        if bunch_size(t, k) == BUNCH:
            size = add_slice(t, rows, part * SLICE, k, BUNCH)
        elif bunch_size(t, k) == 2:
            size = add_slice(t, rows, part * SLICE, k, 2)
        elif BUNCH > 4:
            size = add_slice(t, rows, part * SLICE, k, 4) if t.K - k <= 4 else add_slice(t, rows, part * SLICE, k, 6)
        total = fplus(total, size)
    fstore(lanes, total)
    cdef double magnitude = vsum(vadd(vload(&lanes[0]), vload(&lanes[LANES])))
    cdef double per_magnitude = 2.1 * (min(d, <Py_ssize_t>SLICE) // FLOATS + 8) * (FLT_EPSILON / 2)
    if not magnitude < 1e37:
        return INFINITY
    return per_magnitude * magnitude + slack_for(magnitude + t.envelope[t.class_step], d)
