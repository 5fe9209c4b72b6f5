# The learning rule: which classifiers a row moves (the `judge` functions), and how (`update`). In the textbook's words:
#
#     if y * score <= margin:     judge_lead
#         w += (eta0 * y) * x     add_direction
#         b += eta0 * y
#
# A judge sees scores that may be up to `slack` off the defined ones, and answers DOUBT if that could matter.
# With a slack of 0 it always decides. A "lead" is how far a row is on the right side.

cdef enum:
    DOUBT = -1
    NO_UPDATE = 0
    TOO_CLOSE = 1  # right, but by no more than the margin
    MISTAKE = 2
    MOST_FEW = 32  # the most classes of the FEW layout


cdef enum Layout:
    ONE  # a single classifier
    BY_COLUMN  # the classes of each column side by side
    FEW  # BY_COLUMN and padded, for dense rows and so few classes that their scores fit in registers
    BY_CLASS  # the columns of each class side by side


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
    Layout layout
    Py_ssize_t K, class_step, column_step, size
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
    double* scores  # padded with a number that never counts: -inf for the joint rule, else NaN
    double* marks  # see `judge_classes`
    double cap  # ONE: see train_binary.pxi
    float* shadow  # BY_CLASS: see shadow.pxi
    float* envelope  # BY_CLASS: for each column, and the bias, no less than any |weight|
    const char* later  # BY_CLASS: a row to prefetch during an update, when memory would be idle
    double* direction
    int32_t* direction_columns
    int32_t* moved  # the classes that the last row moves
    Py_ssize_t n_moved
    uint64_t moved_bits  # the same for FEW classes, which need no list
    # Progress.
    int64_t step, mistakes, updates
    # A thread may train a share of the classes, and then notes in `wrong` which visits since `first_step` are mistakes.
    int first_class
    int64_t first_step
    uint8_t* wrong


cdef inline int class_of(const Training* t, Py_ssize_t i) noexcept nogil:
    """Row i's class, counted within this share of the classes; K if it is in another share."""
    return min(<size_t>(t.labels[i] - t.first_class), <size_t>t.K)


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
    return judge_lead(t, SIGNS[label] * score, 0)


cdef inline int judge_each(
    Training* t, const double* scores, Py_ssize_t n_scores, int label, double slack, bint few
) noexcept nogil:
    """One against the rest: each class is a binary problem of its own."""
    cdef const double* signs = t.marks + t.K - label
    cdef Py_ssize_t word, v, k
    cdef vec lead, gap, leeway = vfill(slack)
    cdef uint64_t close = 0, wrong = 0, unsure = 0
    t.n_moved = 0
    for word in range((n_scores + 63) // 64):
        for v in range(min(n_scores - 64 * word, 64) // LANES):
            k = 64 * word + v * LANES
            lead = vmul(vload(signs + k), vload(scores + k))
            gap = vsub(lead, vfill(t.margin))
            close |= <uint64_t>vat_most(gap, leeway) << v * LANES
            wrong |= vat_most(lead, vfill(0))
            unsure |= vat_most(vabs(lead), leeway) | vat_most(vabs(gap), leeway)
        if few:
            t.moved_bits, t.n_moved = close, count_bits(close)
        while close and not few:
            t.moved[t.n_moved] = 64 * word + lowest_bit(close)
            t.n_moved += 1
            close &= close - 1
    if slack != 0 and unsure:
        return DOUBT
    return TOO_CLOSE + (wrong != 0) if t.n_moved else NO_UPDATE


cdef inline int judge_jointly(
    Training* t, const double* scores, Py_ssize_t n_scores, int label, double slack, bint few
) noexcept nogil:
    """The true class against its strongest rival, the first of equals."""
    cdef const double* hidden = t.marks + t.K - label
    cdef Py_ssize_t word, v, k, n_near = 0, rival = 0
    cdef vec peak = vfill(-INFINITY)
    cdef uint64_t near
    for v in range(n_scores // LANES):
        peak = vmax(peak, vadd(vload(hidden + v * LANES), vload(scores + v * LANES)))
    cdef double strongest = vpeak(peak)
    cdef int verdict = judge_lead(t, scores[label] - strongest, slack)
    if verdict <= NO_UPDATE:
        return verdict
    for word in range((n_scores + 63) // 64):
        near = 0
        for v in range(min(n_scores - 64 * word, 64) // LANES):
            k = 64 * word + v * LANES
            near |= <uint64_t>vat_most(
                vsub(vfill(strongest), vadd(vload(hidden + k), vload(scores + k))), vfill(slack)
            ) << v * LANES
        if near and not n_near:
            rival = 64 * word + lowest_bit(near)
        n_near += count_bits(near)
    if few:
        t.moved_bits = 1ULL << label | 1ULL << rival
    else:
        t.moved[0], t.moved[1], t.n_moved = label, rival, 2
    return DOUBT if n_near != 1 and slack != 0 else verdict


cdef inline int judge_classes(
    Training* t, const double* scores, int label, double slack, Py_ssize_t n_few=0
) noexcept nogil:
    """Judge a row of a multiclass problem, and note the classes that it moves. `n_few` is a FEW layout's width.

    Read from `K - label` on, `t.marks` singles out the true class with no store: its sign is +1 among -1s,
    or for the joint rule it is hidden by -inf among zeros.
    """
    if t.joint:
        return judge_jointly(t, scores, n_few or padded(t.K), label, slack, n_few != 0)
    return judge_each(t, scores, n_few or padded(t.K), label, slack, n_few != 0)


cdef inline double dense_direction(const Training* t, const value_t* x, Py_ssize_t n_vectors) noexcept nogil:
    """Write a scaled row's direction in raw units, (x - centre) * factor * factor, and return Σ centre * direction.

    The sum's order: column j goes to running sum j % 8, and the upper half of those is added to the lower, thrice.
    """
    cdef vec[8] offsets
    cdef vec centre, factor, direction
    cdef Py_ssize_t eighth, j
    cdef int part, n_parts = 8 // LANES
    for part in range(n_parts):
        offsets[part] = vfill(0)
    for eighth in range((n_vectors + n_parts - 1) // n_parts):
        for part in range(n_parts):
            j = 8 * eighth + part * LANES
            centre, factor = vload(t.centre + j), vload(t.factor + j)
            direction = vload(x + j) if j + LANES < n_vectors * LANES else vfirst(x + j, t.X.d - j)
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


cdef inline vec add_lanes(const Training* t, Py_ssize_t at, vec x, vec rate, vec dated_rate) noexcept nogil:
    cdef vec w = vadd(vload(t.weights + at), vmul(rate, x))
    vstore(t.weights + at, w)
    if t.sums:
        vstore(t.sums + at, vadd(vload(t.sums + at), vmul(dated_rate, x)))
    return w


cdef inline void add_direction(
    const Training* t, const value_t* x, const index_t* columns, Py_ssize_t n, double bias_direction, Py_ssize_t k,
    double rate, Layout layout, Py_ssize_t n_vectors
) noexcept nogil:
    """Move classifier k along a direction."""
    cdef Py_ssize_t p, j, at
    cdef double dated_rate = rate * t.step
    cdef vec low, high, rates = vfill(rate), dated_rates = vfill(dated_rate)
    if index_t is not Dense:
        for p in range(n):
            at = columns[p] if layout == ONE else columns[p] * t.K + k
            t.weights[at] += rate * x[p]
            if t.sums:
                t.sums[at] += dated_rate * x[p]
    elif layout == ONE:
        for p in range(n_vectors):
            j = p * LANES
            add_lanes(t, j, vload(x + j) if p + 1 < n_vectors else vfirst(x + j, n - j), rates, dated_rates)
    else:
        for p in range((n + FLOATS - 1) // FLOATS):
            j, at = p * FLOATS, k * t.class_step + p * FLOATS
            prefetch(t.later + j * t.X.value_size)
            prefetch(t.later + (j + LANES) * t.X.value_size)
            if usually(j + FLOATS <= n):
                low, high = vload(x + j), vload(x + j + LANES)
            else:
                low, high = vfirst(x + j, n - j), vfirst(x + j + LANES, n - j - LANES)
            low, high = add_lanes(t, at, low, rates, dated_rates), add_lanes(t, at + LANES, high, rates, dated_rates)
            shade(t, k, j, low, high)
    if not t.fit_intercept:
        return
    t.bias[k] += rate * bias_direction
    if t.sums:
        t.bias_sums[k] += dated_rate * bias_direction
    if layout == BY_CLASS:
        shade_bias(t, k)


cdef inline void add_to_few(
    const Training* t, const value_t* x, double bias_direction, int label, const double* rates, Py_ssize_t n_few
) noexcept nogil:
    """`add_direction` for all classes at once, with no branch to guess: those that stay get the rate zero."""
    cdef vec[MOST_FEW] lanes, dated
    cdef Py_ssize_t j, v
    for v in range(n_few // LANES):
        lanes[v] = vif_bit(1ULL << label >> v * LANES, vfill(rates[1]), vfill(rates[0]))
        lanes[v] = vif_bit(t.moved_bits >> v * LANES, lanes[v], vfill(0))
        dated[v] = vmul(lanes[v], vfill(t.step))
    for j in range(t.X.d):
        for v in range(n_few // LANES):
            add_lanes(t, j * n_few + v * LANES, vfill(x[j]), lanes[v], dated[v])
    for v in range(n_few // LANES if t.fit_intercept else 0):
        add_lanes(t, t.X.d * n_few + v * LANES, vfill(bias_direction), lanes[v], dated[v])


cdef inline void move_classes(
    const Training* t, const value_t* x, const index_t* columns, Py_ssize_t n, double bias_direction, Py_ssize_t i,
    Layout layout, Py_ssize_t n_vectors
) noexcept nogil:
    """Move the true class's classifier along row i's direction, and the others in `t.moved` against it."""
    cdef int label = t.labels[i] if layout == ONE else class_of(t, i)
    cdef double rate = t.eta0 * t.row_weights[i] if t.row_weights else t.eta0
    cdef double[2] rates
    cdef Py_ssize_t m
    if layout == ONE:
        add_direction(t, x, columns, n, bias_direction, 0, rate * SIGNS[label], layout, n_vectors)
        return
    rates[0], rates[1] = -rate * t.rest_factors[t.labels[i]] if t.rest_factors else -rate, rate
    if layout == FEW:
        add_to_few(t, x, bias_direction, label, rates, t.column_step)
        return
    for m in range(t.n_moved):
        add_direction(t, x, columns, n, bias_direction, t.moved[m], rates[t.moved[m] == label], layout, n_vectors)


cdef inline void update(
    Training* t, const value_t* x, const index_t* columns, Py_ssize_t n, Py_ssize_t i, int verdict, Layout layout,
    Py_ssize_t n_vectors
) noexcept nogil:
    """w += (eta0 * y) * x and b += eta0 * y for row i, as if x were scaled."""
    cdef const double* direction = t.direction
    cdef double offset
    if not t.factor:
        move_classes(t, x, columns, n, 1, i, layout, n_vectors)
    elif index_t is Dense:
        offset = dense_direction(t, x, n_vectors)
        move_classes(t, direction, columns, n_vectors * LANES, 1 - offset, i, layout, n_vectors)
    else:
        offset = sparse_direction(t, x, columns, &n)
        move_classes(t, direction, <const int32_t*>t.direction_columns, n, 1 - offset, i, layout, 0)
    t.mistakes += verdict == MISTAKE
    if layout != ONE and t.wrong:
        t.wrong[t.step - t.first_step] = verdict == MISTAKE
    t.updates += 1 if layout == ONE or t.joint else t.n_moved
