# Passes over X that learn nothing: column statistics, and the range of the values.

cdef struct Observing:
    Matrix X
    double* count  # then `first`, `total` and `squares`, d of each
    # For `follow`: the scaling, how many columns have zero as a far value, and the first row with one.
    const double* centre
    double* factor
    Py_ssize_t n_far_zeros, far_row


cdef inline bint is_far(const Observing* job, Py_ssize_t j, double x) noexcept nogil:
    return fabs((x - job.centre[j]) * job.factor[j]) > FAR


cdef inline void observe_value(const Observing* job, Py_ssize_t j, double x) noexcept nogil:
    cdef double* count = job.count + j
    cdef Py_ssize_t d = job.X.d
    cdef double offset
    if count[0] == 0:
        count[d] = x
        if job.factor and fabs(x) >= SMALLEST_SCALE:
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
    cdef Py_ssize_t position, i, j, p, start, far_zeros, n = job.X.n_visits
    cdef bint far
    if index_t is Dense:
        if not job.factor:
            for position in range((n + 15) // 16):
                for p in range((job.X.d + LANES - 1) // LANES):
                    observe_lanes(&job, values, 16 * position, min(16 * position + 16, n), p * LANES)
            return DONE
    for position in range(n):
        i, far, far_zeros = visited(&job.X, position), False, job.n_far_zeros
        start = row_start(&job.X, columns, i)
        for p in range(start, row_stop(&job.X, columns, i)):
            if values[p] != 0:
                j = column_at(columns, start, p)
                observe_value(&job, j, values[p])
                if job.factor:
                    far |= is_far(&job, j, values[p])
                    far_zeros -= is_far(&job, j, 0)
        if far or far_zeros:
            shared.far_row = position
            break
    return DONE


def observe(X, rows, statistics):
    follow(X, rows, statistics, None)


def follow(X, rows, statistics, scaling):
    cdef Borrowed held = Borrowed.__new__(Borrowed)
    cdef Observing job
    cdef const int32_t* centred
    cdef Py_ssize_t p
    memset(&job, 0, sizeof(job))
    held.matrix(&job.X, X, rows, -1)
    job.count, job.far_row = <double*>held.items(statistics, 4 * job.X.d, 8, PyBUF_WRITABLE), -1
    if scaling is not None:
        centre, factor, listed = scaling
        job.centre = <const double*>held.items(centre, job.X.d, 8)
        job.factor = <double*>held.items(factor, job.X.d, 8, PyBUF_WRITABLE)
        centred = <const int32_t*>held.items(listed, len(listed), 4)
        for p in range(len(listed)):
            job.n_far_zeros += 0 <= centred[p] < job.X.d and is_far(&job, centred[p], 0)
    run(&job)
    return job.far_row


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


def is_canonical(X):
    cdef Borrowed held = Borrowed.__new__(Borrowed)
    cdef Checking job
    held.matrix(&job.X, X, None, -1)
    return job.X.index_size == 0 or dispatch(&job) == DONE
