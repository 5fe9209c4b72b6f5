# Sorts the entries of sparse rows by column. Text vectorisers leave them unsorted, and a score needs them in order.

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
