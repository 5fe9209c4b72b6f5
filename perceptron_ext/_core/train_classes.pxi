# Dense rows and more than two classes.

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
    if is_plain(&t) and not t.joint:
        return train_few_plainly(shared, values, first, last, n_few)
    t.column_step = n_few
    for position in range(first, last):
        prefetch_rows(&t, values, <const Dense*>NULL, position, padded(d))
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


cdef inline Status train_few_plainly(
    Training* shared, const value_t* values, Py_ssize_t first, Py_ssize_t last, Py_ssize_t n_few
) noexcept nogil:
    """`train_few` for the plain rule against the rest. Most rows then move some class, so the loop never asks:
    each row is added to all classes, at the rate zero to those that stay, in the pass that scores the next row.
    """
    cdef Training t = shared[0]
    cdef vec[MOST_FEW] totals, rates, bias
    cdef const value_t* x = values + visited(&t.X, first) * t.X.row_step
    cdef const value_t* before
    cdef Py_ssize_t position, i, j, v, d = t.X.d, n_vectors = n_few // LANES
    cdef vec zero = vfill(0), poison = zero, added, scored, w, signs, leads
    cdef unsigned wrong, moved
    for v in range(n_vectors):
        rates[v], bias[v] = zero, vload(t.bias + v * LANES)
    for position in range(first, last + 1):  # the turn after the last row only adds it
        prefetch_rows(&t, values, <const Dense*>NULL, position, padded(d))
        i = visited(&t.X, min(position, last - 1))
        before, x, moved = x, values + i * t.X.row_step, 0
        for v in range(n_vectors):
            totals[v], bias[v] = zero, vadd(bias[v], rates[v])
        for j in range(d):
            added, scored = vfill(before[j]), vfill(x[j])
            for v in range(n_vectors):
                w = vadd(vload(t.weights + j * n_few + v * LANES), vmul(rates[v], added))
                vstore(t.weights + j * n_few + v * LANES, w)
                totals[v] = vadd(totals[v], vmul(scored, w))
        if position == last:
            break
        for v in range(n_vectors):
            signs = vload(t.marks + t.K - class_of(&t, i) + v * LANES)
            leads = vmul(signs, vadd(totals[v], bias[v]))
            wrong = vat_most(leads, zero)
            rates[v] = vif_bit(wrong, vmul(signs, vfill(t.eta0)), zero)
            moved += count_bits(wrong)
            poison = vfma(vif_bit(((1ULL << t.K) - 1) >> v * LANES, leads, zero), zero, poison)
        t.mistakes += moved != 0
        t.updates += moved
        if t.wrong:
            t.wrong[t.step - t.first_step] = moved != 0
        t.step += 1
    for v in range(n_vectors):
        vstore(t.bias + v * LANES, bias[v])
    return report(shared, &t) if vsum(poison) == 0 else NOT_FINITE


cdef Status train_by_class(Training* shared, const value_t* values, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    """Wide rows or many classes: score two rows at once, and redo the scores that an update makes stale."""
    cdef Training t = shared[0]
    cdef Py_ssize_t i, m, d = t.X.d, ahead = max(2, rows_ahead(&t) // 2)
    cdef const value_t* rows[4]
    cdef double* scores
    cdef double slack
    cdef int verdict, r
    while first < last:
        for r in range(2):
            i = upcoming(&t.X, first + r + ahead)
            prefetch(t.labels + i)
            rows[r], rows[2 + r] = values + upcoming(&t.X, first + r) * t.X.row_step, values + i * t.X.row_step
            prefetch(rows[2 + r] + t.class_step - 1)
        slack = score_pair(&t, rows)
        for r in range(min(2, last - first)):
            i, scores = visited(&t.X, first + r), t.scores + r * padded(t.K)
            verdict = judge_classes(&t, scores, class_of(&t, i), slack) if slack <= DBL_MAX else DOUBT
            if not usually(verdict != DOUBT):
                verdict = settle(shared, rows[r], i, scores)
                t.n_moved = shared.n_moved
                if verdict == DOUBT:
                    return NOT_FINITE
            if verdict != NO_UPDATE:
                t.later = <const char*>(values + upcoming(&t.X, first + r + ahead + 2) * t.X.row_step)
                update(&t, rows[r], <const Dense*>NULL, d, i, verdict, BY_CLASS, (d + LANES - 1) // LANES)
                for m in range(t.n_moved if r == 0 else 0):
                    slack += rescore(shared, rows[1], t.moved[m], scores + padded(t.K))
            t.step += 1
        first += 2
    return report(shared, &t)


cdef inline Status train_classes(Training* t, const value_t* values, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    if t.layout == BY_CLASS:
        return train_by_class(t, values, first, last)
    if t.K <= 8:
        return train_few(t, values, first, last, 8)
    if t.K <= 16:
        return train_few(t, values, first, last, 16)
    if t.K <= 24:
        return train_few(t, values, first, last, 24)
    return train_few(t, values, first, last, 32)
