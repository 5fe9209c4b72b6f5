# Dense rows and two classes.
#
# The CPU cannot guess which rows are mistakes, so each costs it a fresh start, and every instruction between one score
# and the next shows in the time. So the loop is compiled for each narrow width, with the weights in registers, and
# once more for the plain rule; and it uses one slack for all rows whose products stay below `t.cap`.
# That slack leaves out the bias, which is added last: it rounds a lead near the margin by only u times the margin.

cdef enum:
    HELD = 16  # the most vectors in a narrow row


cdef inline void open_pages(const void* row, size_t size) noexcept nogil:
    """Fetch the start of each page of memory that a row lies on, since the first lines of a page are slow to come."""
    cdef size_t at = <size_t>row
    while at < <size_t>row + size:
        prefetch_bytes(<const void*>at, 192)
        at = (at | 4095) + 1


cdef inline Py_ssize_t train_while_sure(
    Training* shared, const value_t* values, const int32_t* order, Py_ssize_t first, Py_ssize_t last,
    Py_ssize_t n_held, bint plain
) noexcept nogil:
    """Train up to the first row in doubt, and return its position. `n_held` is 0 for wide rows."""
    cdef Training t = shared[0]
    cdef Py_ssize_t i, later, v, position = first, d = t.X.d, n_vectors = n_held or (d + LANES - 1) // LANES
    cdef Py_ssize_t ahead = min(rows_ahead(&t), t.X.n_visits - last)
    cdef double lead, bias = t.bias[0], slack = slack_for(d * t.cap + t.margin, d)
    cdef const value_t* x
    cdef vec[HELD] held
    cdef Dot dot
    cdef int verdict
    for v in range(n_held):
        held[v] = vload(t.weights + v * LANES)
    t.X.order, t.bias, t.weights = order, &bias, <double*>held if n_held else t.weights
    if plain:
        make_plain(&t)
    while position < last:
        i, later = visited(&t.X, position), visited(&t.X, position + ahead)
        x = values + i * t.X.row_step
        if order:
            prefetch(t.labels + later)
            prefetch(values + later * t.X.row_step + n_vectors * LANES - 1)  # a masked load waits for all its bytes
            if not n_held and d * sizeof(value_t) > 1024:
                open_pages(values + upcoming(&t.X, position + ahead + 1) * t.X.row_step, d * sizeof(value_t))
        dot = quick_dot(x, t.weights, d, n_vectors, values + later * t.X.row_step)
        if not usually(vall_at_most(dot.peak, vfill(t.cap))):
            break
        lead = SIGNS[t.labels[i]] * (vsum(dot.total) + bias)
        if not usually(lead > t.margin + slack):
            # The lead must be clear of both the margin and zero.
            if not usually((lead if plain else max(lead - t.margin, -fabs(lead))) < -slack):
                break
            verdict = MISTAKE if plain else TOO_CLOSE + (lead < 0)
            t.step = shared.step + position - first
            update(&t, x, <const Dense*>NULL, d, i, verdict, ONE, n_vectors)
        position += 1
    for v in range(n_held):
        vstore(shared.weights + v * LANES, held[v])
    shared.bias[0], t.step = bias, shared.step + position - first
    report(shared, &t)
    return position


cdef inline Py_ssize_t train_narrow(
    Training* t, const value_t* values, Py_ssize_t first, Py_ssize_t last, Py_ssize_t n_held
) noexcept nogil:
    if not is_plain(t):
        return train_while_sure(t, values, t.X.order, first, last, n_held, False)
    if t.X.order:
        return train_while_sure(t, values, t.X.order, first, last, n_held, True)
    return train_while_sure(t, values, NULL, first, last, n_held, True)


cdef inline Py_ssize_t train_four_widths(
    Training* t, const value_t* values, Py_ssize_t first, Py_ssize_t last, Py_ssize_t n_vectors, Py_ssize_t most
) noexcept nogil:
    if n_vectors == most - 3:
        return train_narrow(t, values, first, last, most - 3)
    if n_vectors == most - 2:
        return train_narrow(t, values, first, last, most - 2)
    if n_vectors == most - 1:
        return train_narrow(t, values, first, last, most - 1)
    return train_narrow(t, values, first, last, most)


cdef inline Py_ssize_t train_any_width(
    Training* t, const value_t* values, Py_ssize_t first, Py_ssize_t last, Py_ssize_t n_vectors
) noexcept nogil:
    if n_vectors <= 4:
        return train_four_widths(t, values, first, last, n_vectors, 4)
    if n_vectors <= 8:
        return train_four_widths(t, values, first, last, n_vectors, 8)
    if n_vectors <= 12:
        return train_four_widths(t, values, first, last, n_vectors, 12)
    if n_vectors <= HELD:
        return train_four_widths(t, values, first, last, n_vectors, HELD)
    return train_while_sure(t, values, t.X.order, first, last, 0, False)


cdef Status train_binary(Training* t, const value_t* values, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef Py_ssize_t i, stop, d = t.X.d, n_vectors = (d + LANES - 1) // LANES
    cdef const value_t* x
    cdef int verdict
    while first < last:
        # The last rows have none to prefetch. They go on their own, so that the loop need not check for them.
        stop = t.X.n_visits - rows_ahead(t)
        stop = min(stop, last) if first < stop else last
        first = train_any_width(t, values, first, stop, n_vectors)
        if first == stop:
            continue
        i = visited(&t.X, first)
        x = values + i * t.X.row_step
        verdict = settle(t, x, i, t.scores)
        if verdict == DOUBT:
            return NOT_FINITE
        if verdict != NO_UPDATE:
            update(t, x, <const Dense*>NULL, d, i, verdict, ONE, n_vectors)
        # The cap follows the rows up at once, and down slowly. Below 1e280, no finite bias makes a score overflow.
        t.cap = min(1e280, max(t.cap / 2, 4096 * vpeak(quick_dot(x, t.weights, d, n_vectors, x).peak)))
        t.step += 1
        first += 1
    return DONE
