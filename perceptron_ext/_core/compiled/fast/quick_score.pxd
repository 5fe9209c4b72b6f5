# Quick scores of dense rows, added in any order, and a bound on how far they can be from the defined ones.
#
# Let u = 2⁻⁵³, and M ≥ Σ |x[j] w[j]| + |b|. However the d products and the bias are added, fused or not, each term is
# rounded at most d + 1 times, so the result is within (d + 1) u M / (1 - (d + 1) u) of the real score. A quick score
# and the defined one thus differ by under 2.001 (d + 1) u M, for d ≤ 2²⁶. The joint rule subtracts two scores, which
# doubles that, and adds 4 u M for rounding the two differences. The bound is 5 (d + 2) u M, which leaves room for the
# rounding of M itself. A product that underflows is off by up to 2⁻¹⁰⁷⁵ besides, and 2⁻¹⁰⁰⁰ covers all of those.
# M is multiplied by 5 first, so the bound is infinite wherever a score could overflow.

from libc.float cimport DBL_EPSILON

from .vector cimport LANES, prefetch, value_t, vabs, vadd, vec, vfill, vfirst, vgrow, vload, vmax, vmul


cdef inline double error_bound(double magnitude, Py_ssize_t d) noexcept nogil:
    return (5 * magnitude) * ((d + 2) * (DBL_EPSILON / 2)) + 9.4e-302


cdef struct Dot:
    vec total  # the lanes add up to x · w
    vec largest  # no |x[j] w[j]| is above the largest lane, unless the total is NaN


cdef inline Dot with_product(Dot dot, vec x, const double* w) noexcept nogil:
    cdef vec product = vmul(x, vload(w))
    dot.total, dot.largest = vadd(dot.total, product), vgrow(dot.largest, product)
    return dot


cdef inline Dot quick_dot(const value_t* x, const double* w, Py_ssize_t d, Py_ssize_t n_vectors,
                          const value_t* later) noexcept nogil:
    """x · w in any order, over the vectors that hold d columns. Prefetches the row `later` along the way."""
    cdef Py_ssize_t v, j, tail = (n_vectors - 1) * LANES
    cdef vec product = vmul(vfirst(x + tail, d - tail), vload(w + tail))
    cdef Dot even, odd
    even.total, even.largest, odd.total, odd.largest = product, vabs(product), vfill(0), vfill(0)
    for v in range((n_vectors - 1) >> 1):
        j = 2 * v * LANES
        prefetch(later + j)
        if LANES * sizeof(value_t) >= 64:
            prefetch(later + j + LANES)
        even = with_product(even, vload(x + j), w + j)
        if n_vectors > 4:
            odd = with_product(odd, vload(x + j + LANES), w + j + LANES)
        else:
            even = with_product(even, vload(x + j + LANES), w + j + LANES)
    if not n_vectors & 1:
        prefetch(later + tail - LANES)
        even = with_product(even, vload(x + tail - LANES), w + tail - LANES)
    prefetch(later + tail)
    if n_vectors > 4:
        even.total, even.largest = vadd(even.total, odd.total), vmax(even.largest, odd.largest)
    return even
