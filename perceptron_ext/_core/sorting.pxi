# Sparse rows that are not sorted by column. Text vectorisers leave them so, and a score needs them in order.

cdef enum:
    SHORT_ROW = 256


cdef struct Sorting:
    Matrix X
    void* values
    void* columns
    double* keys  # room for the longest row, and a vector more


cdef int compare(const void* a, const void* b) noexcept nogil:
    return ((<const int64_t*>a)[0] > (<const int64_t*>b)[0]) - ((<const int64_t*>a)[0] < (<const int64_t*>b)[0])


cdef Status sort_each(Sorting* job, const value_t* values, const index_t* columns) noexcept nogil:
    """Each entry's key is its column and then its place. In a short row, counting smaller keys needs no branch."""
    cdef double* keys = job.keys
    cdef int64_t* long_keys = <int64_t*>job.keys
    cdef Py_ssize_t i, p, v, start, n, source, target
    for i in range(job.X.n_rows if index_t is not Dense else 0):
        start = row_start(&job.X, columns, i)
        n = row_stop(&job.X, columns, i) - start
        if n <= SHORT_ROW:
            for p in range(n):
                keys[p] = <double>columns[start + p] * SHORT_ROW + p
            vstore(keys + n, vfill(INFINITY))
        else:
            for p in range(n):
                long_keys[p] = <int64_t>columns[start + p] << 36 | p
            qsort(long_keys, n, sizeof(int64_t), compare)
        for p in range(n):
            if n <= SHORT_ROW:
                source, target = p, -1
                for v in range((n + LANES - 1) // LANES):
                    target += count_bits(vat_most(vload(keys + v * LANES), vfill(keys[p])))
            else:
                source, target = long_keys[p] & ((1LL << 36) - 1), p
            (<value_t*>job.values)[start + target] = values[start + source]
            (<index_t*>job.columns)[start + target] = columns[start + source]
    return DONE


def sort_rows(X, values, columns):
    cdef Borrowed held = Borrowed.__new__(Borrowed)
    cdef Sorting job
    held.matrix(&job.X, X, None, -1)
    starts = X[2]
    cdef Py_ssize_t n_values = max(len(values), starts[len(starts) - 1])
    job.values = held.items(values, n_values, job.X.value_size, PyBUF_WRITABLE)
    job.columns = held.items(columns, n_values, job.X.index_size, PyBUF_WRITABLE)
    job.keys = held.allocate(int((starts[1:] - starts[:len(starts) - 1]).max()) + LANES)
    run(&job)


cdef bint classify_unsorted(
    const Scoring* shared, const value_t* values, const index_t* columns, Py_ssize_t first, Py_ssize_t last
) noexcept nogil:
    """Name these rows' classes from quick scores, without sorting. False if that won't do, or a row is in doubt.

    The usual slack also covers adding up repeated columns, in double precision. The weights count as a little larger
    than they are, so that the size shows any values whose sum could overflow.
    """
    cdef Scoring job = shared[0]
    cdef Py_ssize_t i, p, k, v, start, stop, winner, K = job.table.K
    cdef const double* weights = job.table.weights
    cdef const double* bias = weights + job.table.d * K
    cdef double score, size, best, second
    cdef vec sizes, w
    if sizeof(value_t) != 8 or not job.names or job.table.sums:
        return False
    for i in range(first, last):
        start, stop = row_start(&job.X, columns, i), row_stop(&job.X, columns, i)
        if K == 1:
            score, size = bias[0], fabs(bias[0])
            for p in range(start, stop):
                score += values[p] * weights[columns[p]]
                size += fabs(<double>values[p]) * (fabs(weights[columns[p]]) + 1e-100)
            winner, best, second = score > 0, fabs(score), 0
        else:
            row_dots(&job.table, values, columns, start, stop, <const index_t*>NULL, job.scores)
            sizes, winner, best, second = vfill(0), 0, -INFINITY, -INFINITY
            for p in range(start, stop):
                for v in range((K + LANES - 1) // LANES):
                    w = vfirst(weights + columns[p] * K + v * LANES, K - v * LANES)
                    sizes = vfma(vfill(fabs(<double>values[p])), vadd(vabs(w), vfill(1e-100)), sizes)
            size = vsum(sizes)
            for k in range(K):
                score, size = job.scores[k] + bias[k], size + fabs(bias[k])
                winner, best, second = k if score > best else winner, max(best, score), max(second, min(best, score))
        if not (size < 1e200 and best - second > slack_for(size, stop - start)):
            return False
        job.out[i] = job.names[winner]
    return True
