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
    BLOCK = 4  # dense rows that are scored together, so that each class's weights are fetched once for all


cdef inline double slack_for(double magnitude, Py_ssize_t d) noexcept nogil:
    return (5 * magnitude) * ((d + 2) * (DBL_EPSILON / 2)) + 9.4e-302


cdef struct Dot:
    # Added up, the lanes give x · w and Σ |x[j] w[j]|.
    vec total, size


cdef inline Dot with_product(Dot dot, vec x, const double* w) noexcept nogil:
    cdef vec product = vmul(x, vload(w))
    dot.total, dot.size = vadd(dot.total, product), vadd(dot.size, vabs(product))
    return dot


cdef inline Dot quick_dot(
    const value_t* x, const double* w, Py_ssize_t d, Py_ssize_t n_vectors, const value_t* later
) noexcept nogil:
    """x · w in any order, over the vectors that hold d columns. Prefetches the row `later` along the way."""
    cdef Py_ssize_t v, j, tail = (n_vectors - 1) * LANES
    cdef vec product = vmul(vfirst(x + tail, d - tail), vload(w + tail))
    cdef Dot even, odd
    even.total, even.size, odd.total, odd.size = product, vabs(product), vfill(0), vfill(0)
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
    prefetch(later + d - 1)
    if n_vectors > 4:
        even.total, even.size = vadd(even.total, odd.total), vadd(even.size, odd.size)
    return even


cdef inline void quick_dots(
    const double* x, const double* w, Py_ssize_t stride, double* out, const char* later, Py_ssize_t pace
) noexcept nogil:
    """The products of BLOCK staged rows with two classifiers, in any order. Prefetches `pace` bytes a column."""
    cdef vec[8] totals
    cdef Py_ssize_t j = 0
    cdef int m
    for m in range(8):
        totals[m] = vfill(0)
    while j < stride:
        prefetch(later + j * pace)
        for m in range(8):
            totals[m] = vfma(vload(x + m // 2 * stride + j), vload(w + m % 2 * stride + j), totals[m])
        j += LANES
    for m in range(8 // LANES):
        vstore(out + m * LANES, vsums(totals + m * LANES))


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


cdef inline Py_ssize_t rows_ahead(const Training* t, Py_ssize_t value_size) noexcept nogil:
    """How far ahead to prefetch: about what one core can have on its way from memory."""
    return min(32, max(1, 12288 // (t.X.d * value_size)))


cdef inline Status report(Training* shared, const Training* t) noexcept nogil:
    """The loops work on a local copy of the job, which can stay in registers. This hands back their progress."""
    shared.step, shared.mistakes, shared.updates = t.step, t.mistakes, t.updates
    return DONE


cdef inline Status train_binary(
    Training* shared, const value_t* values, Py_ssize_t first, Py_ssize_t last, Py_ssize_t n_vectors
) noexcept nogil:
    cdef Training t = shared[0]
    cdef Py_ssize_t position, i, later, d = t.X.d, ahead = rows_ahead(&t, sizeof(value_t))
    cdef const value_t* x
    cdef double sign, surely, bias = t.bias[0]
    cdef double per_size = slack_for(1.0 / 32, d), bar = t.margin + slack_for(t.margin + fabs(bias), d)
    cdef Dot dot
    cdef int verdict
    for position in range(first, last):
        i, later = visited(&t.X, position), upcoming(&t.X, position + ahead)
        x, sign = values + i * t.X.row_step, SIGNS[t.labels[i]]
        prefetch(t.labels + later)
        dot = quick_dot(x, t.weights, d, n_vectors, values + later * t.X.row_step)
        # Most rows are clearly right. One sum of lanes shows that, if each lane has its share of the slack taken off.
        # The factor 32 makes a lane overflow wherever the whole score could.
        surely = vsum(vfma(vmul(dot.size, vfill(32)), vfill(-per_size), vmul(dot.total, vfill(sign))))
        if not surely > bar - sign * bias:
            verdict = judge_lead(&t, sign * (vsum(dot.total) + bias), slack_for(vsum(dot.size) + fabs(bias), d))
            if verdict == DOUBT:
                if not defined_scores(shared, x, t.scores):
                    return NOT_FINITE
                verdict = judge_binary(&t, t.scores[0], t.labels[i])
            if verdict != NO_UPDATE:
                t.step = shared.step + position - first
                update(&t, x, <const Dense*>NULL, d, i, verdict, ONE, n_vectors)
                bias = t.bias[0]
                bar = t.margin + slack_for(t.margin + fabs(bias), d)
    t.step = shared.step + last - first
    return report(shared, &t)


cdef double stage(const Training* t, const value_t* values, Py_ssize_t position) noexcept nogil:
    """Copy BLOCK rows to `t.staged`, and return a bound on Σ |x[j] w[j]| for them and all classes."""
    cdef const value_t* rows[BLOCK]
    cdef double* staged = t.staged
    cdef const double* envelope = t.envelope
    cdef vec x, largest, size = vfill(0)
    cdef Py_ssize_t j = 0, d = t.X.d, stride = t.class_step
    cdef int r
    for r in range(BLOCK):
        rows[r] = values + upcoming(&t.X, position + r) * t.X.row_step
    while j < d:
        largest = vfill(0)
        for r in range(BLOCK):
            x = vload(rows[r] + j) if j + LANES <= d else vfirst(rows[r] + j, d - j)
            vstore(staged + r * stride + j, x)
            largest = vadd(largest, vabs(x))  # a sum, unlike a maximum, keeps a NaN
        size = vfma(largest, vload(envelope + j), size)
        j += LANES
    return vsum(size)


cdef Status train_in_blocks(Training* shared, const value_t* values, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    """Wide dense rows and many classes: score BLOCK rows at once, and redo the scores that an update makes stale."""
    cdef Training t = shared[0]
    cdef Py_ssize_t i, k, m, d = t.X.d, stride = t.class_step, n_scores = padded(t.K)
    cdef Py_ssize_t ahead = max(<Py_ssize_t>BLOCK, rows_ahead(&t, sizeof(value_t)))
    cdef const char* later[BLOCK]
    cdef double[8] dots
    cdef const double* x
    cdef double* scores
    cdef double magnitude, slack
    cdef Dot dot
    cdef int verdict, r, other
    while first < last:
        magnitude = stage(shared, values, first)
        for r in range(BLOCK):
            i = upcoming(&t.X, first + r + ahead)
            later[r] = <const char*>(values + i * t.X.row_step)
            prefetch(t.labels + i)
            if 2 * r >= t.K:
                prefetch_bytes(later[r], d * sizeof(value_t))
        for k in range((t.K + 1) // 2):
            quick_dots(t.staged, t.weights + 2 * k * stride, stride, dots, later[k % BLOCK], sizeof(value_t))
            for m in range(8):
                t.scores[m // 2 * n_scores + 2 * k + m % 2] = dots[m] + t.bias[2 * k + m % 2]
        for r in range(min(<Py_ssize_t>BLOCK, last - first)):
            i, x, scores = visited(&t.X, first + r), t.staged + r * stride, t.scores + r * n_scores
            slack = slack_for(magnitude + t.envelope[stride], d)
            verdict = judge_classes(&t, scores, class_of(&t, i), slack) if slack <= DBL_MAX else DOUBT
            if verdict == DOUBT:
                if not defined_scores(shared, x, scores):
                    return NOT_FINITE
                verdict = judge_classes(&t, scores, class_of(&t, i), 0)
            if verdict != NO_UPDATE:
                update(&t, x, <const Dense*>NULL, d, i, verdict, BY_CLASS, (d + LANES - 1) // LANES)
                for m in range(t.n_moved):
                    k = t.moved[m]
                    for other in range(r + 1, BLOCK):
                        x = t.staged + other * stride
                        dot = quick_dot(x, t.weights + k * stride, stride, stride // LANES, x)
                        t.scores[other * n_scores + k] = vsum(dot.total) + t.bias[k]
                        magnitude += vsum(dot.size)
            t.step += 1
        first += BLOCK
    return report(shared, &t)


cdef inline Py_ssize_t usual_length(const Matrix* m, const index_t* columns) noexcept nogil:
    """How many values of a row to prefetch: the same for all rows, since a loop of varying length costs more."""
    return min(256, (row_stop(m, columns, m.n_rows - 1) - row_start(m, columns, 0)) // m.n_rows + 1)


cdef inline void prefetch_rows(
    const Training* t, const value_t* values, const index_t* columns, Py_ssize_t position, Py_ssize_t length
) noexcept nogil:
    """Rows in their stored order need no help."""
    if not t.X.order or position + 24 >= t.X.n_visits:
        return
    cdef Py_ssize_t i = t.X.order[position + 24]
    prefetch(t.labels + i)
    if index_t is not Dense:
        prefetch(<const index_t*>t.X.starts + i)
        i = t.X.order[position + 8]
        prefetch_bytes(columns + row_start(&t.X, columns, i), length * sizeof(index_t))
    prefetch_bytes(values + row_start(&t.X, columns, i), length * sizeof(value_t))


cdef inline void prefetch_weights(
    const Table* table, const Matrix* m, const index_t* columns, Py_ssize_t position
) noexcept nogil:
    """Fetch the weights that a sparse row will need, if there are too many to stay in the cache."""
    cdef Py_ssize_t p, i = upcoming(m, position)
    if table.d * table.K > 1 << 18:
        for p in range(row_start(m, columns, i), row_stop(m, columns, i)):
            prefetch_bytes(table.weights + columns[p] * table.K, min(table.K, 32) * sizeof(double))


cdef inline Status train_few(
    Training* shared, const value_t* values, Py_ssize_t first, Py_ssize_t last, Py_ssize_t n_few
) noexcept nogil:
    """Narrow dense rows and a few classes: with a class in each lane, the defined order is the quickest."""
    cdef Training t = shared[0]
    cdef vec[MOST_FEW] totals
    cdef double[MOST_FEW] scores
    cdef const value_t* x
    cdef Py_ssize_t position, i, j, v, d = t.X.d
    cdef vec poison = vfill(0)
    cdef int verdict
    t.column_step = n_few
    for position in range(first, last):
        prefetch_rows(&t, values, <const Dense*>NULL, position, d)
        i = visited(&t.X, position)
        x = values + i * t.X.row_step
        for v in range(n_few // LANES):
            totals[v] = vmul(vfill(x[0]), vload(t.weights + v * LANES))
        for j in range(1, d):
            for v in range(n_few // LANES):
                totals[v] = vadd(totals[v], vmul(vfill(x[j]), vload(t.weights + j * n_few + v * LANES)))
        for v in range(n_few // LANES):
            totals[v] = vadd(totals[v], vload(t.bias + v * LANES))
            vstore(scores + v * LANES, totals[v])
            poison = vfma(vif_bit(((1ULL << t.K) - 1) >> v * LANES, totals[v], poison), vfill(0), poison)
        verdict = judge_classes(&t, scores, class_of(&t, i), 0, n_few)
        if verdict != NO_UPDATE:
            update(&t, x, <const Dense*>NULL, d, i, verdict, FEW, (d + LANES - 1) // LANES)
        t.step += 1
    return report(shared, &t) if vsum(poison) == 0 else NOT_FINITE


cdef Status train_sparse_binary(
    Training* shared, const value_t* values, const index_t* columns, Py_ssize_t first, Py_ssize_t last
) noexcept nogil:
    """Sparse rows are scored in the defined order from the start."""
    cdef Training t = shared[0]
    cdef Table table = Table(t.weights, NULL, 0, t.X.d, 1)
    cdef Py_ssize_t position, i, start, stop, length = usual_length(&t.X, columns)
    cdef double score
    cdef int verdict
    for position in range(first, last):
        prefetch_rows(&t, values, columns, position, length)
        i = visited(&t.X, position)
        start, stop = row_start(&t.X, columns, i), row_stop(&t.X, columns, i)
        score = row_dot(&table, values, columns, start, stop) + t.bias[0]
        if t.margin < SIGNS[t.labels[i]] * score <= DBL_MAX:
            continue
        if not fabs(score) <= DBL_MAX:
            return NOT_FINITE
        verdict = judge_binary(&t, score, t.labels[i])
        if verdict != NO_UPDATE:
            t.step = shared.step + position - first
            update(&t, values + start, columns + start, stop - start, i, verdict, ONE, 0)
    t.step = shared.step + last - first
    return report(shared, &t)


cdef Status train_sparse_classes(
    Training* shared, const value_t* values, const index_t* columns, Py_ssize_t first, Py_ssize_t last
) noexcept nogil:
    cdef Training t = shared[0]
    cdef Table table = Table(t.weights, NULL, 0, t.X.d, t.K)
    cdef Py_ssize_t position, i, start, stop, k, length = usual_length(&t.X, columns)
    cdef int verdict
    for position in range(first, last):
        prefetch_rows(&t, values, columns, position, length)
        prefetch_weights(&table, &t.X, columns, position + 1)
        i = visited(&t.X, position)
        start, stop = row_start(&t.X, columns, i), row_stop(&t.X, columns, i)
        row_dots(&table, values, columns, start, stop, t.scores)
        for k in range(padded(t.K) // LANES):
            vstore(t.scores + k * LANES, vadd(vload(t.scores + k * LANES), vload(t.bias + k * LANES)))
        if not all_finite(t.scores, t.K):
            return NOT_FINITE
        verdict = judge_classes(&t, t.scores, class_of(&t, i), 0)
        if verdict != NO_UPDATE:
            update(&t, values + start, columns + start, stop - start, i, verdict, BY_COLUMN, 0)
        t.step += 1
    return report(shared, &t)


cdef inline Status train_dense(Training* t, const value_t* values, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    """A narrow row takes only a few cycles, so it pays to compile its loop for each width."""
    cdef Py_ssize_t n_vectors = (t.X.d + LANES - 1) // LANES
    if t.layout == BY_CLASS:
        return train_in_blocks(t, values, first, last)
    if t.layout == FEW:
        if t.K <= 8:
            return train_few(t, values, first, last, 8)
        if t.K <= 16:
            return train_few(t, values, first, last, 16)
        if t.K <= 24:
            return train_few(t, values, first, last, 24)
        return train_few(t, values, first, last, 32)
    if n_vectors == 1:
        return train_binary(t, values, first, last, 1)
    if n_vectors == 2:
        return train_binary(t, values, first, last, 2)
    if n_vectors == 3:
        return train_binary(t, values, first, last, 3)
    if n_vectors == 4:
        return train_binary(t, values, first, last, 4)
    return train_binary(t, values, first, last, n_vectors)


cdef Status train_rows(Training* t, const value_t* values, const index_t* columns) noexcept nogil:
    # Laying out a huge table costs dozens of rows, so its stretches are long, and Ctrl-C is looked for within them.
    cdef Py_ssize_t between_looks = BLOCK * (1 + (1 << 25) // t.size) if index_t is Dense else t.X.n_visits
    cdef Py_ssize_t first = 0, last, looked = 0
    cdef Status status
    while first < t.X.n_visits:
        if first >= looked + between_looks:
            looked = first
            with gil:
                if handle_signals() < 0:
                    return INTERRUPTED
        last = min(t.X.n_visits, first + between_looks)
        if t.period:
            last = min(last, first + t.period - t.step % t.period)
        if index_t is Dense:
            status = train_dense(t, values, first, last)
        elif t.layout == ONE:
            status = train_sparse_binary(t, values, columns, first, last)
        else:
            status = train_sparse_classes(t, values, columns, first, last)
        if status != DONE:
            return status
        if t.period and t.step % t.period == 0:
            penalise(t)
        first = last
    return DONE
