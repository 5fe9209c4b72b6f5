# The Learner: lays the tables out for the loops, for the length of one call.
#
# The tables hold the classes of each column side by side, which is what sparse rows want, so those train in place.
# Dense rows train on an aligned and padded copy, in the Layout that suits their width and the number of classes.

cdef inline bint suits_few(Py_ssize_t d, Py_ssize_t K, bint averaged) noexcept nogil:
    """Whether FEW is quicker than BY_CLASS. Its updates touch every class, twice over if there are sums."""
    return 1 < K <= MOST_FEW and (d <= 32 and d * padded(K) <= 384 if averaged else d <= 48)


cdef void exchange(const Training* t, double* table, double* copy, bint inward) noexcept nogil:
    """Copy a table's weights to the layout of dense training, or back."""
    cdef Py_ssize_t eighth, j, k, K = t.K, d = t.X.d
    if K == 1:
        memcpy(copy if inward else table, table if inward else copy, d * sizeof(double))
        return
    for eighth in range(padded(d) // 8):
        for k in range(K):
            for j in range(8 * eighth, min(8 * eighth + 8, d)):
                if inward:
                    copy[k * t.class_step + j * t.column_step] = table[j * K + k]
                else:
                    table[j * K + k] = copy[k * t.class_step + j * t.column_step]


cdef inline double* carve(double** room, Py_ssize_t n) noexcept nogil:
    room[0] += padded(n)
    return room[0] - padded(n)


@cython.final
cdef class Learner:
    cdef Training start  # each call copies it, so calls from several threads share only the tables
    cdef Borrowed held

    def __init__(self, tables, scaling, rule):
        cdef Training* t = &self.start
        cdef Py_ssize_t j
        self.held = Borrowed.__new__(Borrowed)
        weights, sums, absorbed = tables
        t.X.d, t.K = weights.shape[0] - 1, weights.shape[1]
        t.weights = <double*>self.held.items(weights, (t.X.d + 1) * t.K, 8, PyBUF_WRITABLE)
        t.sums = <double*>self.held.items(sums, (t.X.d + 1) * t.K, 8, PyBUF_WRITABLE)
        t.absorbed = <double*>self.held.items(absorbed, t.X.d * t.K, 8, PyBUF_WRITABLE)
        t.eta0, t.margin, t.joint, t.fit_intercept, t.zero_is_positive, t.period, t.decay, t.l1, rest = rule
        t.rest_factors = <const double*>self.held.items(rest, t.K if rest is None else max(t.K, len(rest)), 8)
        if scaling is not None:
            centre, factor, centred = scaling
            t.n_centred = len(centred)
            t.centre = <const double*>self.held.items(centre, t.X.d, 8)
            t.factor = <const double*>self.held.items(factor, t.X.d, 8)
            t.centred = <const int32_t*>self.held.items(centred, t.n_centred, 4)
            for j in range(t.n_centred):
                if not 0 <= t.centred[j] < t.X.d:
                    raise ValueError("a centred column out of range reached the compiled core")

    def train(self, examples, int64_t step):
        cdef Training t
        cdef Borrowed _held = self.begin(&t, examples, step, 0)
        run(&t)
        self.finish(&t)
        return t.mistakes, t.updates

    def train_epochs(self, examples, int64_t step, seed, uint64_t first_epoch, Py_ssize_t n_epochs):
        return self.train_share(examples, step, seed, first_epoch, n_epochs, 0, None)

    cpdef train_share(
        self, examples, int64_t step, seed, uint64_t first_epoch, Py_ssize_t n_epochs, int first_class, wrong
    ):
        cdef Training t
        cdef bint shuffled = seed is not None
        cdef uint64_t key = seed if shuffled else 0
        cdef Py_ssize_t n = len(examples[1] if examples[3] is None else examples[3]), done = 0
        cdef Borrowed held = self.begin(&t, examples, step, 2 * n_epochs + shuffled * (n + shuffle_room(n)) // 2 + 1)
        cdef int64_t* tallies = <int64_t*>t.moved + padded(t.K)
        cdef int32_t* order = <int32_t*>(tallies + 2 * n_epochs)
        cdef const int32_t* rows = t.X.order
        cdef Status status = DONE
        if wrong is not None and (t.joint or t.K == 1):
            raise ValueError("only classes that are trained against the rest can be shared out")
        t.first_class, t.first_step = first_class, step
        t.wrong = <uint8_t*>held.items(wrong, n_epochs * n, 1, PyBUF_WRITABLE)
        with nogil:
            while done < n_epochs and status == DONE:
                if shuffled:
                    shuffle_into(order, n, rows, key, first_epoch + done, order + n)
                    t.X.order = order
                t.mistakes = t.updates = 0
                status = dispatch(&t)
                tallies[2 * done], tallies[2 * done + 1] = t.mistakes, t.updates
                done += 1
                if t.updates == 0 and not t.period:
                    break
        raise_for(status)
        self.finish(&t)
        return [(tallies[2 * n], tallies[2 * n + 1]) for n in range(done)]

    cdef Borrowed begin(self, Training* t, examples, int64_t step, Py_ssize_t extra):
        """Fill in `t`. The scratch ends with `t.moved` and then `extra` doubles, and lives as long as the result."""
        cdef Borrowed held = Borrowed.__new__(Borrowed)
        cdef Py_ssize_t d = self.start.X.d, K = self.start.K, k, table = 0, shadow = 0, direction
        cdef double padding = -INFINITY if self.start.joint else NAN
        t[0] = self.start
        X, labels, row_weights, rows = examples
        held.matrix(&t.X, X, rows, d)
        t.labels = <const int32_t*>held.items(labels, t.X.n_rows, 4)
        t.row_weights = <const double*>held.items(row_weights, t.X.n_rows, 8)
        t.step = step
        if t.X.index_size:
            t.layout, t.class_step, t.column_step, t.size = ONE if K == 1 else BY_COLUMN, 1, K, d * K
            direction = padded(2 * (min(d, t.X.n_values) + t.n_centred + 1)) if t.factor else 0
        elif suits_few(d, K, t.sums != NULL):
            t.layout, t.class_step, t.column_step, t.size = FEW, 1, padded(K), d * padded(K)
        elif K == 1:
            t.layout, t.class_step, t.column_step, t.size = ONE, padded(d), 1, padded(d)
        else:
            t.layout, t.class_step, t.column_step = BY_CLASS, (d + 15) & ~15, 1
            t.size, shadow = t.class_step * K, t.class_step * (K + K % 2) // 2
        if not t.X.index_size:
            table, direction = t.size + padded(K), padded(d) + 8
        # For dense rows: the tables, the centres and factors, and the shadow.
        cdef Py_ssize_t copies = table * (1 + (t.sums != NULL) + (t.absorbed != NULL))
        copies += padded(d) * 2 * (table != 0 and t.factor != NULL) + shadow
        cdef double* room = held.allocate(copies + 2 * direction + 7 * padded(K) + 8 + extra)
        t.bias, t.scores, t.marks = carve(&room, K), carve(&room, 2 * padded(K)), carve(&room, 2 * padded(K) + 1)
        for k in range(padded(K)):
            t.bias[k] = t.weights[d * K + k] if k < K else padding
        for k in range(2 * padded(K)):
            t.scores[k] = padding
        for k in range(2 * padded(K) + 1):
            t.marks[k] = (-INFINITY if k == K else 0) if t.joint else (1 if k == K else -1)
        t.bias_sums = t.sums + d * K if t.sums else NULL
        t.direction, t.direction_columns = carve(&room, direction), <int32_t*>carve(&room, direction)
        if table:
            memset(room, 0, copies * sizeof(double))
            t.weights = self.lay_out(t, t.weights, &room, table)
            t.sums = self.lay_out(t, t.sums, &room, table)
            t.absorbed = self.lay_out(t, t.absorbed, &room, table)
            t.bias = <double*>memcpy(t.weights + t.size, t.bias, padded(K) * sizeof(double))
            if t.sums:
                t.bias_sums = <double*>memcpy(t.sums + t.size, t.bias_sums, K * sizeof(double))
            if t.factor:
                t.centre = <double*>memcpy(carve(&room, d), t.centre, d * sizeof(double))
                t.factor = <double*>memcpy(carve(&room, d), t.factor, d * sizeof(double))
            if shadow:
                t.shadow, t.envelope = <float*>carve(&room, shadow), <float*>t.direction_columns
                cast_shadow(t)
        t.moved = <int32_t*>room
        return held

    cdef double* lay_out(self, const Training* t, double* table, double** room, Py_ssize_t size) noexcept:
        if not table:
            return NULL
        exchange(t, table, room[0], True)
        return carve(room, size)

    cdef void finish(self, const Training* t) noexcept:
        memcpy(self.start.weights + t.X.d * t.K, t.bias, t.K * sizeof(double))
        if t.X.index_size == 0:
            exchange(t, self.start.weights, t.weights, False)
            if t.sums:
                exchange(t, self.start.sums, t.sums, False)
                memcpy(self.start.sums + t.X.d * t.K, t.bias_sums, t.K * sizeof(double))
            if t.absorbed:
                exchange(t, self.start.absorbed, t.absorbed, False)
