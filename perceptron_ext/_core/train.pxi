# Visiting the rows: what the loops share, and the choice among them.

cdef inline bint is_plain(const Training* t) noexcept nogil:
    """Whether this is the textbook rule, for which the loops have leaner forms."""
    return t.factor == t.sums == t.row_weights == NULL and t.margin == 0 and t.fit_intercept


cdef inline void make_plain(Training* t) noexcept nogil:
    """Restate what `is_plain` has found, as constants that the compiler can use."""
    t.factor = t.sums = t.row_weights = NULL
    t.margin, t.fit_intercept = 0, True


cdef inline Py_ssize_t rows_ahead(const Training* t) noexcept nogil:
    """How far ahead to prefetch dense rows: about what one core can have on its way from memory."""
    return min(64, max(1, 12288 // (t.X.d * t.X.value_size)))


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


cdef inline Status report(Training* shared, const Training* t) noexcept nogil:
    """The loops work on a local copy of the job, which can stay in registers. This hands back their progress."""
    shared.step, shared.mistakes, shared.updates = t.step, t.mistakes, t.updates
    return DONE


cdef Status train_rows(Training* t, const value_t* values, const index_t* columns) noexcept nogil:
    # Laying out a huge table costs dozens of rows, so its stretches are long, and Ctrl-C is looked for within them.
    cdef Py_ssize_t between_looks = 4 * (1 + (1 << 25) // t.size) if index_t is Dense else t.X.n_visits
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
            status = train_binary(t, values, first, last) if t.K == 1 else train_classes(t, values, first, last)
        else:
            status = train_sparse(t, values, columns, first, last)
        if status != DONE:
            return status
        if t.period and t.step % t.period == 0:
            penalise(t)
        first = last
    return DONE
