# Visiting the rows: score each one quickly, let the rule judge it, and fall back on the defined score when in doubt.
#
# The slack. Let u = 2⁻⁵³, and M ≥ Σ |x[j] w[j]| + |b|. However the d products and the bias are added, fused or not,
# each term is rounded at most d + 1 times, so the result is within (d + 1) u M / (1 - (d + 1) u) of the real score.
# A quick score and the defined one thus differ by under 2.001 (d + 1) u M, for d ≤ 2²⁶. The joint rule subtracts two
# scores: twice that, and 4 u M for rounding the two differences. The slack is 5 (d + 2) u M, which leaves room for the
# rounding of M itself. A product that underflows is off by up to 2⁻¹⁰⁷⁵ besides; 2⁻¹⁰⁰⁰ covers all of those.
# M is multiplied by 5 first, so the slack is infinite wherever a score could overflow, and NaN if x holds a NaN.
# No comparison with either succeeds, and the defined score then shows the trouble.

cdef enum:
    BLOCK = 4  # wide rows that are scored together, so that each class's weights are fetched once for all
    WIDE = 64


cdef inline double slack_for(double magnitude, Py_ssize_t d) noexcept nogil:
    return (5 * magnitude) * ((d + 2) * (DBL_EPSILON / 2)) + 9.4e-302


cdef inline double quick_dot(
    const value_t* x, const double* w, Py_ssize_t d, const value_t* later, double* magnitude
) noexcept nogil:
    """x · w in any order, and Σ |x[j] w[j]|. Prefetches the row `later` along the way."""
    cdef vec even = vfill(0), odd = even, even_size = even, odd_size = even, product
    cdef Py_ssize_t j = 0
    while j + 2 * LANES <= d:
        prefetch(later + j)
        if LANES * sizeof(value_t) >= 64:
            prefetch(later + j + LANES)
        product = vmul(vload(x + j), vload(w + j))
        even, even_size = vadd(even, product), vadd(even_size, vabs(product))
        product = vmul(vload(x + j + LANES), vload(w + j + LANES))
        odd, odd_size = vadd(odd, product), vadd(odd_size, vabs(product))
        j += 2 * LANES
    prefetch(later + j)
    prefetch(later + d - 1)
    if j + LANES <= d:
        product = vmul(vload(x + j), vload(w + j))
        even, even_size = vadd(even, product), vadd(even_size, vabs(product))
        j += LANES
    if j < d:
        product = vmul(vfirst(x + j, d - j), vload(w + j))
        odd, odd_size = vadd(odd, product), vadd(odd_size, vabs(product))
    magnitude[0] = vsum(vadd(even_size, odd_size))
    return vsum(vadd(even, odd))


cdef inline void quick_dots(
    const Training* t, const value_t** rows, int n_rows, Py_ssize_t k, double* out
) noexcept nogil:
    """Eight dot products in any order: of `n_rows` rows with 8 / n_rows classes from k on, row by row."""
    cdef vec[8] totals
    cdef vec x
    cdef const double* w = t.weights + k * t.class_step
    cdef Py_ssize_t j = 0, d = t.X.d
    cdef int r, c, n_classes = 8 // n_rows
    for c in range(8):
        totals[c] = vfill(0)
    while j + LANES <= d:
        for r in range(n_rows):
            x = vload(rows[r] + j)
            for c in range(n_classes):
                totals[r * n_classes + c] = vfma(x, vload(w + c * t.class_step + j), totals[r * n_classes + c])
        j += LANES
    if j < d:
        for r in range(n_rows):
            x = vfirst(rows[r] + j, d - j)
            for c in range(n_classes):
                totals[r * n_classes + c] = vfma(x, vload(w + c * t.class_step + j), totals[r * n_classes + c])
    for c in range(8 // LANES):
        vstore(out + c * LANES, vsums(totals + c * LANES))


cdef inline bint defined_scores(const Training* t, const value_t* x, double* scores) noexcept nogil:
    """A dense row's scores in the defined order. False if one is not finite."""
    cdef Py_ssize_t k, j
    cdef double total
    for k in range(t.K):
        total = 0
        for j in range(t.X.d):
            total += x[j] * t.weights[k * t.class_step + j]
        scores[k] = total + t.bias[k]
    return all_finite(scores, t.K)


cdef inline Py_ssize_t rows_ahead(const Training* t, Py_ssize_t value_size) noexcept nogil:
    """How far ahead to prefetch: about what one core can have on its way from memory."""
    return min(32, BLOCK + 4096 // (t.X.d * value_size))


cdef Status train_binary(Training* shared, const value_t* values, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef Training t = shared[0]  # a local copy can stay in registers
    cdef Py_ssize_t position, i, later, d = t.X.d, ahead = rows_ahead(&t, sizeof(value_t))
    cdef const value_t* x
    cdef double score, magnitude
    cdef int verdict
    for position in range(first, last):
        i, later = visited(&t.X, position), upcoming(&t.X, position + ahead)
        x = values + i * t.X.row_step
        prefetch(t.labels + later)
        score = quick_dot(x, t.weights, d, values + later * t.X.row_step, &magnitude) + t.bias[0]
        verdict = judge_lead(&t, (2 * t.labels[i] - 1) * score, slack_for(magnitude + fabs(t.bias[0]), d))
        if verdict == DOUBT:
            if not defined_scores(&t, x, t.scores):
                return NOT_FINITE
            verdict = judge_binary(&t, t.scores[0], t.labels[i])
        if verdict != NO_UPDATE:
            update(&t, x, <const Dense*>NULL, d, i, verdict, False)
        t.step += 1
    shared[0] = t
    return DONE


cdef inline Status train_classes(
    Training* shared, const value_t* values, Py_ssize_t first, Py_ssize_t last, int block
) noexcept nogil:
    cdef Training t = shared[0]
    cdef Py_ssize_t i, k, m, d = t.X.d, stride = padded(t.K), ahead = rows_ahead(&t, sizeof(value_t))
    cdef const value_t* rows[BLOCK]
    cdef double[8] dots
    cdef double* scores
    cdef double magnitude, slack
    cdef int verdict, r, later, n_classes = 8 // block
    while first < last:
        for r in range(block):
            rows[r] = values + upcoming(&t.X, first + r) * t.X.row_step
        for k in range((t.K + n_classes - 1) // n_classes):
            quick_dots(&t, rows, block, k * n_classes, dots)
            for r in range(block):
                for m in range(n_classes):
                    t.scores[r * stride + k * n_classes + m] = dots[r * n_classes + m] + t.bias[k * n_classes + m]
        for r in range(min(block, last - first)):
            i, scores = upcoming(&t.X, first + r + ahead), t.scores + r * stride
            prefetch(t.labels + i)
            quick_dot(rows[r], t.envelope, d, values + i * t.X.row_step, &magnitude)
            i, slack = visited(&t.X, first + r), slack_for(magnitude + t.envelope[t.class_step], d)
            verdict = judge_classes(&t, scores, t.labels[i], slack) if slack <= DBL_MAX else DOUBT
            if verdict == DOUBT:
                if not defined_scores(&t, rows[r], scores):
                    return NOT_FINITE
                verdict = judge_classes(&t, scores, t.labels[i], 0)
            if verdict != NO_UPDATE:
                update(&t, rows[r], <const Dense*>NULL, d, i, verdict, True)
                for later in range(r + 1, block):  # the update has made these scores stale
                    for m in range(t.n_moved):
                        k = t.moved[m]
                        t.scores[later * stride + k] = t.bias[k] + quick_dot(
                            rows[later], t.weights + k * t.class_step, d, rows[later], &magnitude
                        )
            t.step += 1
        first += block
    shared[0] = t
    return DONE


cdef inline Status train_sparse(
    Training* shared, const value_t* values, const index_t* columns, Py_ssize_t first, Py_ssize_t last, bint many
) noexcept nogil:
    """Sparse rows are scored in the defined order from the start."""
    cdef Training t = shared[0]
    cdef Table table = Table(t.weights, NULL, 0, t.X.d, t.K if many else 1)
    cdef Py_ssize_t position, i, start, stop, k
    cdef double score
    cdef int verdict
    for position in range(first, last):
        if t.X.order:
            i = upcoming(&t.X, position + 12)
            prefetch(<const index_t*>t.X.starts + i)
            prefetch(t.labels + i)
            i = upcoming(&t.X, position + 6)
            start, stop = row_start(&t.X, columns, i), row_stop(&t.X, columns, i)
            prefetch_bytes(values + start, min(stop - start, 256) * sizeof(value_t))
            prefetch_bytes(columns + start, min(stop - start, 256) * sizeof(index_t))
        i = visited(&t.X, position)
        start, stop = row_start(&t.X, columns, i), row_stop(&t.X, columns, i)
        if many:
            row_dots(&table, values, columns, start, stop, t.scores)
            for k in range((t.K + LANES - 1) // LANES):
                vstore(t.scores + k * LANES, vadd(vload(t.scores + k * LANES), vload(t.bias + k * LANES)))
            if not all_finite(t.scores, t.K):
                return NOT_FINITE
            verdict = judge_classes(&t, t.scores, t.labels[i], 0)
        else:
            score = row_dot(&table, values, columns, start, stop) + t.bias[0]
            if not fabs(score) <= DBL_MAX:
                return NOT_FINITE
            verdict = judge_binary(&t, score, t.labels[i])
        if verdict != NO_UPDATE:
            update(&t, values + start, columns + start, stop - start, i, verdict, many)
        t.step += 1
    shared[0] = t
    return DONE


cdef Status train_rows(Training* t, const value_t* values, const index_t* columns) noexcept nogil:
    cdef Py_ssize_t first = 0, last
    cdef Status status = DONE
    while first < t.X.n_visits and status == DONE:
        last = min(t.X.n_visits, first + t.period - t.step % t.period) if t.period else t.X.n_visits
        if index_t is not Dense:
            if t.K == 1:
                status = train_sparse(t, values, columns, first, last, False)
            else:
                status = train_sparse(t, values, columns, first, last, True)
        elif t.K == 1:
            status = train_binary(t, values, first, last)
        elif t.X.d < WIDE:
            status = train_classes(t, values, first, last, 1)
        else:
            status = train_classes(t, values, first, last, BLOCK)
        if t.period and t.step % t.period == 0:
            penalise(t, index_t is Dense)
        first = last
    return status
