# Quick scores from a copy of the weights in single precision: twice as fast, from half as much cache.
#
# The classes go in blocks of CLASS_BLOCK, and within a block they take turns, a vector of columns each.
#
# The error bound. Let v = 2⁻²⁴, and M = Σ (|x[j]| + FLOOR) largest[j], where largest[j] is at least FLOOR and any
# |w[j]|. A product's two factors are rounded, then it is, then it goes through a sum for each vector of a SLICE, and
# through at most four as the lanes are folded. Those n roundings move a score by under 1.001 n v M, and FLOOR is large
# enough for that to cover underflow too. The joint rule subtracts two scores, so 2.1 n v M will do. Below M = 1e37
# nothing overflows. The slices and the bias are added in double precision, which has the bound of quick_score.pxd.

from libc.float cimport FLT_EPSILON
from libc.math cimport INFINITY

from ..structs cimport Training, padded
from .quick_score cimport error_bound
from .vector cimport (CLASS_BLOCK, FLOATS, LANES, fabsolute, ffill, ffirst, ffused, flarger, fload, fload_once, fpack,
                      fplus, fstore, fsums, fvec, prefetch_floats, usually, value_t, vadd, vec, vload, vstore, vsum)

cdef enum:
    SLICE = 1024  # columns


cdef inline fvec floor() noexcept nogil:
    return ffill(1e-15)


cdef inline Py_ssize_t padded_width(const Training* t) noexcept nogil:
    return (t.X.d + 15) & ~15


cdef inline int block_size(const Training* t, Py_ssize_t k) noexcept nogil:
    """The size of the block that starts at class k. A class whose weights are zero makes an odd number even."""
    return min(<Py_ssize_t>CLASS_BLOCK, t.weights.K + t.weights.K % 2 - k)


cdef inline void store_float32(const Training* t, Py_ssize_t k, Py_ssize_t j, vec low, vec high) noexcept nogil:
    """Copy two vectors of class k's weights, from column j on."""
    cdef Py_ssize_t place = k & (CLASS_BLOCK - 1)
    cdef fvec w = fpack(low, high)
    fstore(t.float32.values + (k - place) * padded_width(t) + j * block_size(t, k - place) + place * FLOATS, w)
    fstore(t.float32.largest + j, flarger(fload(t.float32.largest + j), fabsolute(w)))


cdef inline void copy_to_float32(const Training* t) noexcept nogil:
    cdef Py_ssize_t k, v
    cdef const double* w
    for v in range(padded_width(t) // FLOATS):
        fstore(t.float32.largest + v * FLOATS, floor())
    for k in range(t.weights.K):
        for v in range(padded_width(t) // FLOATS):
            w = t.weights.values + k * t.weights.class_step + v * FLOATS
            store_float32(t, k, v * FLOATS, vload(w), vload(w + LANES))


cdef inline fvec add_slice(const Training* t, const value_t** rows, Py_ssize_t start, Py_ssize_t k,
                           int n_classes) noexcept nogil:
    """Add a slice's products with a block of classes to the scores of rows[0] and rows[1], and return lanes that add
    up to its M. Prefetches rows[2] and rows[3].
    """
    cdef Py_ssize_t j = start, stop = min(start + SLICE, t.X.d)
    cdef const float* w = t.float32.values + k * padded_width(t) + start * n_classes
    cdef fvec[2 * CLASS_BLOCK] totals
    cdef float[2 * CLASS_BLOCK] sums
    cdef fvec first, second, weights, size = ffill(0)
    cdef double* scores
    cdef int c
    for c in range(2 * CLASS_BLOCK):
        totals[c] = ffill(0)
    while j < stop:
        prefetch_floats(rows[2] + j)
        prefetch_floats(rows[3] + j)
        if usually(j + FLOATS <= stop):
            first, second = fload(rows[0] + j), fload(rows[1] + j)
        else:
            first, second = ffirst(rows[0] + j, stop - j), ffirst(rows[1] + j, stop - j)
        size = ffused(fplus(fplus(fabsolute(first), floor()), fabsolute(second)), fload(t.float32.largest + j), size)
        for c in range(n_classes):
            weights = fload_once(w + c * FLOATS)
            totals[c] = ffused(first, weights, totals[c])
            totals[CLASS_BLOCK + c] = ffused(second, weights, totals[CLASS_BLOCK + c])
        w += n_classes * FLOATS
        j += FLOATS
    for c in range(CLASS_BLOCK // LANES):
        fstore(sums + c * FLOATS, fsums(totals + c * FLOATS))
    for c in range(2 * CLASS_BLOCK // LANES):
        scores = t.classes.scores + c * LANES // CLASS_BLOCK * padded(t.weights.K) + k + c * LANES % CLASS_BLOCK
        vstore(scores, vadd(vload(scores), vload(sums + c * LANES)))
    return size


cdef inline double score_pair(const Training* t, const value_t** rows, double largest_bias) noexcept nogil:
    """Write the scores of rows[0] and rows[1] to `classes.scores`, and return their error bound."""
    cdef Py_ssize_t part, v, k, d = t.X.d, K = t.weights.K
    cdef fvec size = ffill(0), total = size
    cdef float[FLOATS] lanes
    for v in range(padded(K) // LANES):
        vstore(t.classes.scores + v * LANES, vload(t.classes.bias + v * LANES))
        vstore(t.classes.scores + padded(K) + v * LANES, vload(t.classes.bias + v * LANES))
    for part in range((d + SLICE - 1) // SLICE):
        k = 0
        while K - k > CLASS_BLOCK:
            add_slice(t, rows, part * SLICE, k, CLASS_BLOCK)
            k += CLASS_BLOCK
        if block_size(t, k) == CLASS_BLOCK:
            size = add_slice(t, rows, part * SLICE, k, CLASS_BLOCK)
        elif block_size(t, k) == 2:
            size = add_slice(t, rows, part * SLICE, k, 2)
        elif CLASS_BLOCK > 4:
            size = add_slice(t, rows, part * SLICE, k, 4) if K - k <= 4 else add_slice(t, rows, part * SLICE, k, 6)
        total = fplus(total, size)
    fstore(lanes, total)
    cdef double magnitude = vsum(vadd(vload(&lanes[0]), vload(&lanes[LANES])))
    cdef double per_magnitude = 2.1 * (min(d, <Py_ssize_t>SLICE) // FLOATS + 8) * (FLT_EPSILON / 2)
    if not magnitude < 1e37:
        return INFINITY
    return per_magnitude * magnitude + error_bound(magnitude + largest_bias, d)
