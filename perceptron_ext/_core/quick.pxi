# Quick scores of dense rows, in any order, and their slack: how far they can be from the defined ones.
#
# Let u = 2⁻⁵³, and M ≥ Σ |x[j] w[j]| + |b|. However the d products and the bias are added, fused or not,
# each term is rounded at most d + 1 times, so the result is within (d + 1) u M / (1 - (d + 1) u) of the real score.
# A quick score and the defined one thus differ by under 2.001 (d + 1) u M, for d ≤ 2²⁶. The joint rule subtracts two
# scores: twice that, and 4 u M for rounding the two differences. The slack is 5 (d + 2) u M, which leaves room for the
# rounding of M itself. A product that underflows is off by up to 2⁻¹⁰⁷⁵ besides; 2⁻¹⁰⁰⁰ covers all of those.
# M is multiplied by 5 first, so the slack is infinite wherever a score could overflow.

cdef inline double slack_for(double magnitude, Py_ssize_t d) noexcept nogil:
    return (5 * magnitude) * ((d + 2) * (DBL_EPSILON / 2)) + 9.4e-302


cdef struct Dot:
    vec total  # the lanes add up to x · w
    vec peak  # no |x[j] w[j]| is above the largest lane, unless the total is NaN


cdef inline Dot with_product(Dot dot, vec x, const double* w) noexcept nogil:
    cdef vec product = vmul(x, vload(w))
    dot.total, dot.peak = vadd(dot.total, product), vgrow(dot.peak, product)
    return dot


cdef inline Dot quick_dot(
    const value_t* x, const double* w, Py_ssize_t d, Py_ssize_t n_vectors, const value_t* later
) noexcept nogil:
    """x · w in any order, over the vectors that hold d columns. Prefetches the row `later` along the way."""
    cdef Py_ssize_t v, j, tail = (n_vectors - 1) * LANES
    cdef vec product = vmul(vfirst(x + tail, d - tail), vload(w + tail))
    cdef Dot even, odd
    even.total, even.peak, odd.total, odd.peak = product, vabs(product), vfill(0), vfill(0)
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
        even.total, even.peak = vadd(even.total, odd.total), vmax(even.peak, odd.peak)
    return even


cdef double rescore(const Training* t, const value_t* x, Py_ssize_t k, double* scores) noexcept nogil:
    """Write classifier k's quick score, and return its slack, which is not finite if the score is not."""
    cdef Py_ssize_t d = t.X.d
    cdef Dot dot = quick_dot(x, t.weights + k * t.class_step, d, (d + LANES - 1) // LANES, x)
    scores[k] = vsum(dot.total) + t.bias[k]
    return slack_for(d * vpeak(dot.peak) + fabs(t.bias[k]), d) + 0 * scores[k]


cdef bint defined_scores(const Training* t, const value_t* x, double* scores) noexcept nogil:
    """A dense row's scores in the defined order. False if one is not finite."""
    cdef Py_ssize_t k, j
    cdef double total
    for k in range(t.K):
        total = 0
        for j in range(t.X.d):
            total += x[j] * t.weights[k * t.class_step + j]
        scores[k] = total + t.bias[k]
    return all_finite(scores, t.K)


cdef inline int judge_dense(Training* t, Py_ssize_t i, double* scores, double slack) noexcept nogil:
    if not slack <= DBL_MAX:
        return DOUBT
    if t.K > 1:
        return judge_classes(t, scores, class_of(t, i), slack)
    return judge_lead(t, SIGNS[t.labels[i]] * scores[0], slack) if slack else judge_binary(t, scores[0], t.labels[i])


cdef int settle(Training* t, const value_t* x, Py_ssize_t i, double* scores) noexcept nogil:
    """Judge a row that a loop is unsure of: by its own slack, or else by its defined scores. DOUBT if not finite."""
    cdef double slack = 0, own
    cdef Py_ssize_t k
    memcpy(scores, t.bias, padded(t.K) * sizeof(double))  # for the padding
    for k in range(t.K):
        own = rescore(t, x, k, scores)
        slack = max(slack, own) if own <= DBL_MAX else INFINITY
    cdef int verdict = judge_dense(t, i, scores, slack)
    if verdict == DOUBT and defined_scores(t, x, scores):
        return judge_dense(t, i, scores, 0)
    return verdict
