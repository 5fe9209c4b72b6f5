# The learning rule: which classifiers a row moves (the `judge` functions), and how (`update`).
#
# A judge sees scores that may be up to `slack` off the defined ones, and answers DOUBT if that could matter.
# With a slack of 0 it always decides. A "lead" is how far a row is on the right side.

cdef enum:
    DOUBT = -1
    NO_UPDATE = 0
    TOO_CLOSE = 1  # right, but by no more than the margin
    MISTAKE = 2


cdef struct Training:
    Matrix X
    const int32_t* labels
    const double* row_weights
    # The rule: see seam.Rule.
    double eta0, margin, decay, l1
    bint joint, fit_intercept, zero_is_positive
    Py_ssize_t period
    const double* rest_factors
    # The weight of class k for column j is at k * class_step + j * column_step; the biases stand apart.
    Py_ssize_t K, class_step, column_step
    double* weights
    double* sums
    double* absorbed
    double* bias
    double* bias_sums
    # The scaling: see seam.Scaling. `factor` is NULL without it.
    const double* centre
    const double* factor
    const int32_t* centred
    Py_ssize_t n_centred
    # Scratch.
    double* scores  # padded with -inf
    double* marks  # see `judge_classes`
    double* envelope  # dense and many classes: for each column, and the bias, no less than any |weight|
    double* direction
    int32_t* direction_columns
    int32_t* moved  # the classes that the last row moves
    Py_ssize_t n_moved
    # Progress.
    int64_t step, mistakes, updates


cdef inline int judge_lead(const Training* t, double lead, double slack) noexcept nogil:
    if lead - t.margin > slack:
        return NO_UPDATE
    if slack != 0 and not min(fabs(lead), fabs(lead - t.margin)) >= slack:
        return DOUBT
    return TOO_CLOSE + (lead <= 0)


cdef inline int judge_binary(const Training* t, double score, int label) noexcept nogil:
    """Judge a defined score."""
    if t.zero_is_positive and score == 0 and label == 1:
        return NO_UPDATE
    return judge_lead(t, (2 * label - 1) * score, 0)


cdef inline int judge_each(Training* t, const double* scores, int label, double slack) noexcept nogil:
    """One against the rest: each class is a binary problem of its own."""
    cdef const double* signs = t.marks + t.K - label
    cdef Py_ssize_t v, k
    cdef unsigned close
    cdef int verdict, worst = NO_UPDATE
    t.n_moved = 0
    for v in range((t.K + LANES - 1) // LANES):
        close = vat_most(
            vsub(vmul(vload(signs + v * LANES), vload(scores + v * LANES)), vfill(t.margin)), vfill(slack)
        )
        while close:
            k = v * LANES + lowest_bit(close)
            close &= close - 1
            verdict = judge_lead(t, signs[k] * scores[k], slack)
            if verdict == DOUBT:
                return DOUBT
            worst = max(worst, verdict)
            t.moved[t.n_moved] = k
            t.n_moved += 1
    return worst


cdef inline int judge_jointly(Training* t, const double* scores, int label, double slack) noexcept nogil:
    """The true class against its strongest rival, the first of equals."""
    cdef const double* hidden = t.marks + t.K - label
    cdef Py_ssize_t v, n_vectors = (t.K + LANES - 1) // LANES, n_near = 0, rival = 0
    cdef vec peak = vfill(-INFINITY), behind
    cdef unsigned near
    for v in range(n_vectors):
        peak = vmax(peak, vadd(vload(hidden + v * LANES), vload(scores + v * LANES)))
    cdef double strongest = vpeak(peak)
    cdef int verdict = judge_lead(t, scores[label] - strongest, slack)
    if verdict <= NO_UPDATE:
        return verdict
    for v in range(n_vectors - 1, -1, -1):
        behind = vsub(vfill(strongest), vadd(vload(hidden + v * LANES), vload(scores + v * LANES)))
        near = vat_most(behind, vfill(slack))
        n_near += (near != 0) + (near & (near - 1) != 0)
        rival += (v * LANES + lowest_bit(near | 1 << LANES) - rival) * (near != 0)
    t.moved[0], t.moved[1], t.n_moved = label, rival, 2
    return DOUBT if n_near != 1 and slack != 0 else verdict


cdef inline int judge_classes(Training* t, const double* scores, int label, double slack) noexcept nogil:
    """Judge a row of a multiclass problem, and list in `t.moved` the classes that it moves.

    Read from `K - label` on, `t.marks` singles out the true class with no store: its sign is +1 among -1s,
    or for the joint rule it is hidden by -inf among zeros.
    """
    return judge_jointly(t, scores, label, slack) if t.joint else judge_each(t, scores, label, slack)


cdef inline double dense_direction(const Training* t, const value_t* x) noexcept nogil:
    """Write a scaled row's direction in raw units, (x - centre) * factor * factor, and return Σ centre * direction.

    The sum's order: column j goes to running sum j % 8, and the upper half of those is added to the lower, thrice.
    """
    cdef vec[8] offsets
    cdef vec centre, factor, direction
    cdef Py_ssize_t eighth, j
    cdef int part, n_parts = 8 // LANES
    for part in range(n_parts):
        offsets[part] = vfill(0)
    for eighth in range(padded(t.X.d) // 8):
        for part in range(n_parts):
            j = 8 * eighth + part * LANES
            centre, factor = vload(t.centre + j), vload(t.factor + j)
            direction = vload(x + j) if j + LANES <= t.X.d else vfirst(x + j, t.X.d - j)
            direction = vmul(vmul(vsub(direction, centre), factor), factor)
            vstore(t.direction + j, direction)
            offsets[part] = vadd(offsets[part], vmul(centre, direction))
    while n_parts > 1:
        n_parts //= 2
        for part in range(n_parts):
            offsets[part] = vadd(offsets[part], offsets[part + n_parts])
    return vsum(offsets[0])


cdef inline double sparse_direction(
    const Training* t, const value_t* x, const index_t* columns, Py_ssize_t* n
) noexcept nogil:
    """`dense_direction` for the row's non-zeros and the centred columns; `n` becomes their number."""
    cdef double[8] offsets
    cdef double* found = t.direction + n[0] + t.n_centred + 1  # the row's values in centred columns
    cdef int32_t* found_columns = t.direction_columns + n[0] + t.n_centred + 1
    cdef Py_ssize_t p, j, n_found = 0, filled = 0
    cdef bint is_centred, is_found
    for p in range(n[0]):
        j = columns[p]
        is_centred = t.n_centred != 0 and t.centre[j] != 0
        t.direction[filled], t.direction_columns[filled] = x[p] * t.factor[j] * t.factor[j], j
        found[n_found], found_columns[n_found] = x[p], j
        filled += not is_centred
        n_found += is_centred
    found[n_found], found_columns[n_found], n_found = 0, -1, 0
    memset(offsets, 0, sizeof(offsets))
    for p in range(t.n_centred):
        j = t.centred[p]
        is_found = found_columns[n_found] == j
        t.direction[filled] = (found[n_found] * is_found - t.centre[j]) * t.factor[j] * t.factor[j]
        t.direction_columns[filled] = j
        offsets[j & 7] += t.centre[j] * t.direction[filled]
        filled += 1
        n_found += is_found
    n[0] = filled
    for p in range(4):
        offsets[p] += offsets[p + 4]
    return (offsets[0] + offsets[2]) + (offsets[1] + offsets[3])


cdef inline void add_lanes(
    const Training* t, Py_ssize_t at, Py_ssize_t j, vec x, double rate, bint many
) noexcept nogil:
    cdef vec w = vadd(vload(t.weights + at + j), vmul(vfill(rate), x))
    vstore(t.weights + at + j, w)
    if many:
        vstore(t.envelope + j, vmax(vload(t.envelope + j), vabs(w)))
    if t.sums:
        vstore(t.sums + at + j, vadd(vload(t.sums + at + j), vmul(vfill(rate * t.step), x)))


cdef inline void add_direction(
    const Training* t, const value_t* x, const index_t* columns, Py_ssize_t n, double bias_direction, int label,
    double rate, bint many
) noexcept nogil:
    """Move the true class's classifier along a direction, and the others in `t.moved` against it."""
    cdef Py_ssize_t m, k, p, at
    cdef double signed_rate
    cdef double[2] rates = [-rate * t.rest_factors[label] if many and t.rest_factors else -rate, rate]
    for m in range(t.n_moved if many else 1):
        k = t.moved[m] if many else 0
        signed_rate = rates[k == label] if many else rate * (2 * label - 1)
        if index_t is Dense:
            for p in range(n // LANES):
                add_lanes(t, k * t.class_step, p * LANES, vload(x + p * LANES), signed_rate, many)
            if n % LANES:
                p = n - n % LANES
                add_lanes(t, k * t.class_step, p, vfirst(x + p, n - p), signed_rate, many)
        else:
            for p in range(n):
                at = columns[p] * t.K + k if many else columns[p]
                t.weights[at] += signed_rate * x[p]
                if t.sums:
                    t.sums[at] += (signed_rate * t.step) * x[p]
        if t.fit_intercept:
            t.bias[k] += signed_rate * bias_direction
            if t.sums:
                t.bias_sums[k] += (signed_rate * t.step) * bias_direction
            if many and index_t is Dense:
                t.envelope[t.class_step] = max(t.envelope[t.class_step], fabs(t.bias[k]))


cdef inline void update(
    Training* t, const value_t* x, const index_t* columns, Py_ssize_t n, Py_ssize_t i, int verdict, bint many
) noexcept nogil:
    """w += (eta0 * y) * x and b += eta0 * y for row i, as if x were scaled."""
    cdef double rate = t.eta0 * t.row_weights[i] if t.row_weights else t.eta0, offset
    if not t.factor:
        add_direction(t, x, columns, n, 1, t.labels[i], rate, many)
    elif index_t is Dense:
        offset = dense_direction(t, x)
        add_direction(t, <const double*>t.direction, columns, t.class_step, 1 - offset, t.labels[i], rate, many)
    else:
        offset = sparse_direction(t, x, columns, &n)
        add_direction(
            t, <const double*>t.direction, <const int32_t*>t.direction_columns, n, 1 - offset, t.labels[i], rate, many
        )
    t.mistakes += verdict == MISTAKE
    t.updates += t.n_moved if many and not t.joint else 1


cdef inline void move_to(double* weight, double* total, double target, double step) noexcept nogil:
    """Change a weight between two steps, and keep its mean over the steps so far."""
    if total:
        total[0] += step * (target - weight[0])
    weight[0] = target


cdef void penalise(const Training* t, bint dense) noexcept nogil:
    """Apply one period's l2 penalty, then the l1 penalty of all steps so far: see numpy_rule.penalise."""
    cdef double step = t.step, level = t.l1 * step, decay = t.decay, free, kept
    cdef double* weights = t.weights
    cdef double* sums = t.sums
    cdef double* shifts = t.scores
    cdef Py_ssize_t j, k, at
    if decay != 1:
        for at in range(t.K * (t.class_step if dense else t.X.d)):
            move_to(weights + at, sums + at if sums else NULL, weights[at] * decay, step)
        for k in range(t.K):
            move_to(t.bias + k, t.bias_sums + k if sums else NULL, t.bias[k] * decay, step)
    if not t.absorbed:
        return
    memset(shifts, 0, t.K * sizeof(double))
    for j in range(t.X.d):
        for k in range(t.K):
            at = k * t.class_step + j * t.column_step
            free = weights[at] + t.absorbed[at]
            t.absorbed[at] = copysign(min(fabs(free), level * t.factor[j] if t.factor else level), free)
            kept = free - t.absorbed[at]
            if t.n_centred:
                shifts[k] += (weights[at] - kept) * t.centre[j]
            move_to(weights + at, sums + at if sums else NULL, kept, step)
    for k in range(t.K):
        move_to(t.bias + k, t.bias_sums + k if sums else NULL, t.bias[k] + shifts[k], step)
    if dense and t.K > 1:
        measure_envelope(t)
