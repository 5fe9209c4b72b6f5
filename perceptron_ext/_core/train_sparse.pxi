# Sparse rows, which are scored in the defined order from the start.

cdef struct Row:
    Py_ssize_t i, start, stop


cdef inline Row row_at(const Matrix* m, const index_t* columns, Py_ssize_t position) noexcept nogil:
    cdef Py_ssize_t i = upcoming(m, position)
    return Row(i, row_start(m, columns, i), row_stop(m, columns, i))


cdef inline Py_ssize_t usual_length(const Matrix* m, const index_t* columns) noexcept nogil:
    """How many values of a row to prefetch: the same for all rows, since a loop of varying length costs more."""
    return min(256, (row_stop(m, columns, m.n_rows - 1) - row_start(m, columns, 0)) // m.n_rows + 1)


cdef inline Status train_sparse_binary(
    Training* shared, const value_t* values, const index_t* columns, Py_ssize_t first, Py_ssize_t last, bint plain
) noexcept nogil:
    cdef Training t = shared[0]
    cdef Table table = Table(t.weights, NULL, 0, t.X.d, 1)
    cdef Py_ssize_t position, length = usual_length(&t.X, columns)
    cdef Row row, following = row_at(&t.X, columns, first)
    cdef double score, bias = t.bias[0]
    cdef int verdict
    t.bias = &bias
    if plain:
        make_plain(&t)
    for position in range(first, last):
        # The CPU often guesses a row's end wrongly. It recovers sooner if it has the next row's bounds already.
        row, following = following, row_at(&t.X, columns, position + 1)
        score = row_dot(&table, values, columns, row.start, row.stop) + bias
        prefetch_rows(&t, values, columns, position, length)
        if not usually(fabs(score) <= DBL_MAX):
            return NOT_FINITE
        if usually(SIGNS[t.labels[row.i]] * score > t.margin):
            continue
        verdict = judge_binary(&t, score, t.labels[row.i])
        if verdict != NO_UPDATE:
            t.step = shared.step + position - first
            update(&t, values + row.start, columns + row.start, row.stop - row.start, row.i, verdict, ONE, 0)
    shared.bias[0], t.step = bias, shared.step + last - first
    return report(shared, &t)


cdef Status train_sparse_classes(
    Training* shared, const value_t* values, const index_t* columns, Py_ssize_t first, Py_ssize_t last
) noexcept nogil:
    cdef Training t = shared[0]
    cdef Table table = Table(t.weights, NULL, 0, t.X.d, t.K)
    cdef Py_ssize_t position, k, length = usual_length(&t.X, columns)
    cdef Row row
    cdef const index_t* later
    cdef int verdict
    for position in range(first, last):
        prefetch_rows(&t, values, columns, position, length)
        row = row_at(&t.X, columns, position)
        later = columns_ahead(&t.X, columns, t.K, position + 1, row.stop - row.start)
        row_dots(&table, values, columns, row.start, row.stop, later, t.scores)
        for k in range(padded(t.K) // LANES):
            vstore(t.scores + k * LANES, vadd(vload(t.scores + k * LANES), vload(t.bias + k * LANES)))
        if not all_finite(t.scores, t.K):
            return NOT_FINITE
        verdict = judge_classes(&t, t.scores, class_of(&t, row.i), 0)
        if verdict != NO_UPDATE:
            update(&t, values + row.start, columns + row.start, row.stop - row.start, row.i, verdict, BY_COLUMN, 0)
        t.step += 1
    return report(shared, &t)


cdef Status train_sparse(
    Training* t, const value_t* values, const index_t* columns, Py_ssize_t first, Py_ssize_t last
) noexcept nogil:
    if t.K > 1:
        return train_sparse_classes(t, values, columns, first, last)
    if is_plain(t):
        return train_sparse_binary(t, values, columns, first, last, True)
    return train_sparse_binary(t, values, columns, first, last, False)
