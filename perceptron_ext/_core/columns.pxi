# Passes over X that learn nothing: column statistics, and the range of the values.

cdef struct Observing:
    Matrix X
    double* count  # then `first`, `total` and `squares`, d of each
    double* factor  # if set, a column's first value gives it its scale
    double smallest_scale


cdef inline void observe_value(const Observing* job, Py_ssize_t j, double x) noexcept nogil:
    cdef double* count = job.count + j
    cdef Py_ssize_t d = job.X.d
    cdef double offset
    if x == 0:
        return
    if count[0] == 0:
        count[d] = x
        if job.factor and fabs(x) >= job.smallest_scale:
            job.factor[j] = 1 / fabs(x)
    offset = x - count[d]
    count[0] += 1
    count[2 * d] += offset
    count[3 * d] += offset * offset


cdef inline void observe_lanes(const Observing* job, const value_t* values, Py_ssize_t position, Py_ssize_t stop,
                               Py_ssize_t j) noexcept nogil:
    """`observe_value` on up to LANES columns of a few dense rows, with the statistics held in registers."""
    cdef Py_ssize_t d = job.X.d, left = d - j, part, lane
    cdef vec zero = vfill(0), x, offset
    cdef vec[4] held
    cdef double[LANES] lanes
    cdef const value_t* row
    for part in range(4):
        held[part] = vfirst(job.count + part * d + j, left)
    for position in range(position, stop):
        row = values + visited(&job.X, position) * job.X.row_step + j
        prefetch(row + 16 * job.X.row_step)
        x = vfirst(row, left)
        held[1] = vif_less(zero, held[0], held[1], x)
        # The test is "x is not zero", written so that NaN passes it and spoils the statistics.
        offset = vif_less(vabs(x), vfill(DBL_TRUE_MIN), zero, vsub(x, held[1]))
        held[0] = vadd(held[0], vif_less(vabs(x), vfill(DBL_TRUE_MIN), zero, vfill(1)))
        held[2] = vadd(held[2], offset)
        held[3] = vadd(held[3], vmul(offset, offset))
    for part in range(4):
        if left >= LANES:
            vstore(job.count + part * d + j, held[part])
        else:
            vstore(lanes, held[part])
            for lane in range(left):
                job.count[part * d + j + lane] = lanes[lane]


cdef Status observe_rows(Observing* shared, const value_t* values, const index_t* columns) noexcept nogil:
    cdef Observing job = shared[0]
    cdef Py_ssize_t position, i, p, start, n = job.X.n_visits
    if index_t is Dense:
        if not job.factor:
            for position in range((n + 15) // 16):
                for p in range((job.X.d + LANES - 1) // LANES):
                    observe_lanes(&job, values, 16 * position, min(16 * position + 16, n), p * LANES)
            return DONE
    for position in range(n):
        i = visited(&job.X, position)
        start = row_start(&job.X, columns, i)
        for p in range(start, row_stop(&job.X, columns, i)):
            observe_value(&job, column_at(columns, start, p), values[p])
    return DONE


def observe(X, rows, statistics, factor):
    cdef Borrowed held = Borrowed.__new__(Borrowed)
    cdef Observing job
    held.matrix(&job.X, X, rows, -1)
    job.count = <double*>held.items(statistics, 4 * job.X.d, 8, PyBUF_WRITABLE)
    job.factor = <double*>held.items(factor, job.X.d, 8, PyBUF_WRITABLE)
    job.smallest_scale = SMALLEST_SCALE
    run(&job)


cdef struct Surveying:
    Matrix X
    double low, high


cdef Status survey_rows(Surveying* job, const value_t* values, const index_t* columns) noexcept nogil:
    cdef vec zero = vfill(0), low = vfill(job.low), high = vfill(job.high), size
    cdef Py_ssize_t i, v, start, n
    cdef unsigned inside = (1 << LANES) - 1
    for i in range(job.X.n_rows):
        start = row_start(&job.X, columns, i)
        n = row_stop(&job.X, columns, i) - start
        for v in range((n + LANES - 1) // LANES):
            size = vabs(vfirst(values + start + v * LANES, n - v * LANES))
            inside &= vat_most(size, zero) | (vat_most(low, size) & vat_most(size, high))
    return DONE if inside == (1 << LANES) - 1 else NOT_FINITE


def within(X, double low, double high):
    cdef Borrowed held = Borrowed.__new__(Borrowed)
    cdef Surveying job
    held.matrix(&job.X, X, None, -1)
    job.low, job.high = low, high
    return dispatch(&job) == DONE


def is_regular(X):
    cdef Borrowed held = Borrowed.__new__(Borrowed)
    cdef Checking job
    held.matrix(&job.X, X, None, -1)
    return job.X.index_size == 0 or dispatch(&job) == DONE
