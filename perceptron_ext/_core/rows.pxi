# X as the loops see it, and the one place where its storage picks a specialisation.

ctypedef short Dense  # dense rows have no indices, and pass a null pointer of this type

ctypedef fused index_t:
    Dense
    int32_t
    int64_t


cdef struct Matrix:
    const void* values
    const void* columns
    const void* starts
    Py_ssize_t n_rows, d, n_values
    int value_size, index_size
    Py_ssize_t row_step, column_step  # of dense rows; one of them is 1
    const int32_t* order  # the rows to visit, or NULL for all in turn
    Py_ssize_t n_visits


@cython.final
cdef class Borrowed:
    """Holds arrays' buffers, and scratch memory, for the length of a call. Far cheaper than a memoryview each."""
    cdef Py_buffer[8] views
    cdef int count
    cdef void* scratch

    def __dealloc__(self):
        cdef int i
        for i in range(self.count):
            PyBuffer_Release(&self.views[i])
        PyMem_Free(self.scratch)

    cdef Py_buffer* view(self, array, int flags) except NULL:
        cdef Py_buffer* view = &self.views[self.count]
        PyObject_GetBuffer(array, view, flags)
        if view.itemsize in (4, 8) and <size_t>view.buf & (view.itemsize - 1) and not flags & PyBUF_WRITABLE:
            PyBuffer_Release(view)  # an array that came over a network may lie at any address
            PyObject_GetBuffer(array.copy(), view, flags)
        self.count += 1
        return view

    cdef void* items(self, array, Py_ssize_t n, Py_ssize_t size, int flags=PyBUF_SIMPLE) except? NULL:
        """The start of a contiguous array that must hold n items of this size. None gives NULL."""
        if array is None:
            return NULL
        cdef Py_buffer* view = self.view(array, flags)
        if view.itemsize != size or view.len != n * size:
            raise ValueError("an array of the wrong size reached the compiled core")
        return view.buf

    cdef double* allocate(self, Py_ssize_t n) except NULL:
        """Room for n doubles, starting on a cache line. At most once."""
        self.scratch = PyMem_Malloc(n * sizeof(double) + 64)
        if self.scratch == NULL:
            raise MemoryError
        return <double*>((<size_t>self.scratch + 63) & ~<size_t>63)

    cdef int matrix(self, Matrix* m, X, rows, Py_ssize_t d, bint by_column=False) except -1:
        """Describe X, which must have d columns unless d is -1, and contiguous rows unless `by_column`."""
        cdef Py_buffer* view
        memset(m, 0, sizeof(Matrix))
        if isinstance(X, tuple):
            values, columns, starts, (m.n_rows, m.d) = X
            view = self.view(columns, PyBUF_SIMPLE)
            m.columns, m.index_size, m.n_values = view.buf, view.itemsize, view.len // view.itemsize
            m.starts = self.items(starts, m.n_rows + 1, m.index_size)
            view = self.view(values, PyBUF_SIMPLE)
            m.n_values = min(m.n_values, view.len // view.itemsize)
        else:
            view = self.view(X, PyBUF_STRIDES)
            m.n_rows, m.d, m.row_step = view.shape[0], view.shape[1], view.strides[0] // view.itemsize
            m.column_step = view.strides[1] // view.itemsize if m.d > 1 else 1
            if m.column_step != 1 and not (by_column and m.row_step == 1 and rows is None and m.n_rows >= TILE):
                raise ValueError("X in the wrong layout reached the compiled core")
        if d >= 0 and m.d != d:
            raise ValueError("X of the wrong width reached the compiled core")
        m.values, m.value_size, m.n_visits = view.buf, view.itemsize, m.n_rows
        if rows is not None:
            m.n_visits = len(rows)
            m.order = <const int32_t*>self.items(rows, m.n_visits, 4)
        return 0


cdef inline Py_ssize_t padded(Py_ssize_t n) noexcept nogil:
    return (n + 7) & ~7


cdef inline Py_ssize_t visited(const Matrix* m, Py_ssize_t position) noexcept nogil:
    return m.order[position] if m.order else position


cdef inline Py_ssize_t upcoming(const Matrix* m, Py_ssize_t position) noexcept nogil:
    """The row at a position that may lie past the end: what to prefetch."""
    return visited(m, min(position, m.n_visits - 1))


cdef inline Py_ssize_t row_start(const Matrix* m, const index_t* columns, Py_ssize_t i) noexcept nogil:
    if index_t is Dense:
        return i * m.row_step
    else:
        return (<const index_t*>m.starts)[i]


cdef inline Py_ssize_t row_stop(const Matrix* m, const index_t* columns, Py_ssize_t i) noexcept nogil:
    if index_t is Dense:
        return i * m.row_step + m.d
    else:
        return (<const index_t*>m.starts)[i + 1]


cdef inline Py_ssize_t column_at(const index_t* columns, Py_ssize_t start, Py_ssize_t p) noexcept nogil:
    if index_t is Dense:
        return p - start
    else:
        return columns[p]


cdef enum Form:
    BROKEN  # sparse rows reach beyond their arrays, or have a column out of range
    UNSORTED
    REGULAR  # each row's columns strictly increase


cdef inline Form form_of(const Matrix* m, const index_t* columns, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef const index_t* starts = <const index_t*>m.starts
    cdef index_t low = 0, high = 0, descents = 0
    cdef Py_ssize_t i, p
    if starts[first] < 0 or starts[last] > m.n_values:
        return BROKEN
    for i in range(first, last):
        if starts[i + 1] < starts[i] or starts[i + 1] > starts[last]:
            return BROKEN
        if starts[first] < starts[i] < starts[i + 1]:
            descents -= columns[starts[i]] <= columns[starts[i] - 1]  # from one row to the next: no fault
    if starts[first] < starts[last]:
        low = high = columns[starts[first]]
    for p in range(<Py_ssize_t>starts[first] + 1, starts[last]):
        descents += columns[p] <= columns[p - 1]
        low, high = min(low, columns[p]), max(high, columns[p])
    return BROKEN if low < 0 or high >= m.d else UNSORTED if descents else REGULAR


cdef inline void prefetch_bytes(const void* start, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t at = 64
    prefetch(start)
    while at < n:
        prefetch(<const char*>start + at)
        at += 64
    prefetch(<const char*>start + n - 1)


cdef inline bint all_finite(const double* scores, Py_ssize_t n) noexcept nogil:
    cdef vec zero = vfill(0), poison = zero
    cdef Py_ssize_t v
    for v in range((n + LANES - 1) // LANES):
        poison = vfma(vfirst(scores + v * LANES, n - v * LANES), zero, poison)
    return vsum(poison) == 0


cdef enum Status:
    DONE
    NOT_FINITE
    IRREGULAR
    INTERRUPTED  # the exception is set


cdef struct Checking:
    Matrix X


ctypedef fused job_t:
    Training
    Scoring
    Observing
    Surveying
    Sorting
    Checking


cdef inline Status specialise(job_t* job, const value_t* values, const index_t* columns) noexcept nogil:
    if job_t is Training:
        return train_rows(job, values, columns)
    elif job_t is Scoring:
        return score_rows(job, values, columns)
    elif job_t is Observing:
        return observe_rows(job, values, columns)
    elif job_t is Sorting:
        return sort_each(job, values, columns)
    elif job_t is Surveying:
        return survey_rows(job, values, columns)
    else:
        return DONE if form_of(&job.X, columns, 0, job.X.n_rows) == REGULAR else IRREGULAR


cdef Status dispatch(job_t* job) noexcept nogil:
    cdef const void* values = job.X.values
    cdef const void* columns = job.X.columns
    if job.X.index_size == 0:
        if job.X.value_size == 8:
            return specialise(job, <const double*>values, <const Dense*>NULL)
        if job.X.value_size == 4:
            return specialise(job, <const float*>values, <const Dense*>NULL)
        return specialise(job, <const uint8_t*>values, <const Dense*>NULL)
    if job.X.index_size == 4:
        if job.X.value_size == 8:
            return specialise(job, <const double*>values, <const int32_t*>columns)
        return specialise(job, <const float*>values, <const int32_t*>columns)
    if job.X.value_size == 8:
        return specialise(job, <const double*>values, <const int64_t*>columns)
    return specialise(job, <const float*>values, <const int64_t*>columns)


cdef int run(job_t* job) except -1:
    """Do a job on X, without the GIL unless it is over sooner than the GIL could change hands."""
    cdef Status status
    if job.X.n_visits == 1:
        status = dispatch(job)
    else:
        with nogil:
            status = dispatch(job)
    return raise_for(status)


cdef int raise_for(Status status) except -1:
    if status == INTERRUPTED:
        return -1
    if status == NOT_FINITE:
        raise FloatingPointError
    if status == IRREGULAR:
        raise seam.NotCanonical
    return 0
