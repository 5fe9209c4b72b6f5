# Scores in the defined order: column by column, each product and each sum rounded once, the bias last.
# Lanes hold different rows or different classes, so vectors change no bit.

cdef enum:
    TILE = 2 * LANES  # rows scored together
    SPAN = 64  # columns of a tile transposed at a time
    AHEAD = 2048  # the fewest values between a tile and the one that is prefetched


cdef struct Table:
    const double* weights  # d + 1 rows of K
    const double* sums  # if set, score with the mean: weights - sums * per_step
    double per_step
    Py_ssize_t d, K


cdef struct Scoring:
    Matrix X
    Table table
    const double* names  # if set, the output is the 8 bytes that stand for the winning class, not the scores
    double* out
    double* scores  # room for TILE × K


cdef inline double weight_at(const Table* table, Py_ssize_t at) noexcept nogil:
    return table.weights[at] - table.sums[at] * table.per_step if table.sums else table.weights[at]


cdef inline double row_dot(
    const Table* table, const value_t* values, const index_t* columns, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """One row against a single classifier, without the bias."""
    cdef double total = 0
    cdef Py_ssize_t p
    for p in range(start, stop):
        total += <double>values[p] * weight_at(table, column_at(columns, start, p))
    return total


cdef inline const index_t* columns_ahead(
    const Matrix* m, const index_t* columns, Py_ssize_t K, Py_ssize_t position, Py_ssize_t n
) noexcept nogil:
    """n columns from the start of an upcoming row, or NULL if all the weights stay in the cache anyway."""
    if m.index_size == 0 or m.d * K <= 1 << 17:
        return NULL
    return columns + min(<size_t>row_start(m, columns, upcoming(m, position)), <size_t>(m.n_values - n))


cdef inline void row_dots_from(
    const Table* table, const value_t* values, const index_t* columns, Py_ssize_t start, Py_ssize_t stop,
    const index_t* later, Py_ssize_t k, int n_vectors, double* out
) noexcept nogil:
    cdef vec[4] totals
    cdef vec x, w
    cdef const double* wanted
    # The last vector overlaps the one before, rather than reach into a cache line that it does not need.
    cdef Py_ssize_t p, at, left, j, tail = min((n_vectors - 1) * LANES, max(0, table.K - LANES) - k)
    cdef int v
    for v in range(n_vectors):
        totals[v] = vfill(0)
    for p in range(start, stop):
        x, at = vfill(values[p]), column_at(columns, start, p) * table.K + k
        if later:
            wanted = table.weights + <size_t>later[p - start] * table.K + k
            for v in range(0, (n_vectors - 1) * LANES, 8):
                prefetch(wanted + v)
            prefetch(wanted + tail)
            prefetch(wanted + tail + LANES - 1)
        for v in range(n_vectors):
            left, j = LANES if v + 1 < n_vectors else table.K, v * LANES if v + 1 < n_vectors else tail
            w = vfirst(table.weights + at + j, left)
            if table.sums:
                w = vsub(w, vmul(vfirst(table.sums + at + j, left), vfill(table.per_step)))
            totals[v] = vadd(totals[v], vmul(x, w))
    for v in range(n_vectors):
        vstore(out + k + (v * LANES if v + 1 < n_vectors else tail), totals[v])


cdef inline void row_dots(
    const Table* table, const value_t* values, const index_t* columns, Py_ssize_t start, Py_ssize_t stop,
    const index_t* later, double* out
) noexcept nogil:
    """One row against every classifier, without the biases. `out` is padded. Prefetches `later` columns' weights."""
    cdef Py_ssize_t k = 0
    while table.K - k > 3 * LANES:
        row_dots_from(table, values, columns, start, stop, later, k, 4, out)
        k += 4 * LANES
    if table.K - k > 2 * LANES:
        row_dots_from(table, values, columns, start, stop, later, k, 3, out)
    elif table.K - k > LANES:
        row_dots_from(table, values, columns, start, stop, later, k, 2, out)
    elif table.K > k:
        row_dots_from(table, values, columns, start, stop, later, k, 1, out)


cdef inline void load_tile(
    const Matrix* m, const value_t* values, Py_ssize_t position, Py_ssize_t j0, Py_ssize_t width, double* tile
) noexcept nogil:
    """Copy `width` columns of TILE rows into `tile`, column by column."""
    cdef vec[LANES] square
    cdef const value_t* x
    # Memory is quickest read straight through, so a later tile is prefetched in that order, not column by column.
    cdef const value_t* later = values + visited(m, position) * m.row_step + j0 * TILE + max(TILE * m.row_step, AHEAD)
    cdef bint too_wide = TILE * m.d * sizeof(value_t) > 300_000  # for a whole tile to wait in the cache
    cdef const value_t* rows[LANES]
    cdef Py_ssize_t j, v, half, r
    if m.column_step != 1:
        for j in range(width):
            x = values + (j0 + j) * m.column_step + position
            prefetch_bytes(x + 4 * TILE, TILE * sizeof(value_t))
            vstore(tile + j * TILE, vload(x))
            vstore(tile + j * TILE + LANES, vload(x + LANES))
        return
    for half in range(2):
        for r in range(LANES):
            rows[r] = values + visited(m, position + half * LANES + r) * m.row_step + j0
        for v in range((width + LANES - 1) // LANES):
            j = v * LANES
            for r in range(LANES):
                prefetch(rows[r] + j + 1024 // sizeof(value_t) if too_wide else later + r * LANES)
                square[r] = vfirst(rows[r] + j, width - j)
            later += LANES * LANES
            transpose(square)
            for r in range(LANES):
                vstore(tile + (j + r) * TILE + half * LANES, square[r])


cdef inline void add_tile(
    const double* tile, Py_ssize_t width, const double* weights, Py_ssize_t K, int n_classes, double* scores, bint fresh
) noexcept nogil:
    """Add a tile's products with a few classifiers to their running scores."""
    cdef vec[8] totals
    cdef vec low, high, w
    cdef Py_ssize_t j
    cdef int c
    for c in range(2 * n_classes):
        totals[c] = vfill(0) if fresh else vload(scores + c * LANES)
    for j in range(width):
        low, high = vload(tile + j * TILE), vload(tile + j * TILE + LANES)
        for c in range(n_classes):
            w = vfill(weights[j * K + c])
            totals[2 * c] = vadd(totals[2 * c], vmul(low, w))
            totals[2 * c + 1] = vadd(totals[2 * c + 1], vmul(high, w))
    for c in range(2 * n_classes):
        vstore(scores + c * LANES, totals[c])


cdef inline bint finish_lanes(const Scoring* job, double* scores, Py_ssize_t position, Py_ssize_t K) noexcept nogil:
    """Add the biases to LANES rows of a tile's scores, and write their output. False if a score is not finite."""
    cdef Py_ssize_t k, r, first
    cdef vec[LANES] square
    cdef vec zero = vfill(0), poison = zero, winner = zero, score
    cdef vec best = vfill(0 if K == 1 else -INFINITY)
    if job.names:
        winner = vfill(job.names[0])
    for k in range(K):
        score = vadd(vload(scores + k * TILE), vfill(job.table.weights[job.table.d * K + k]))
        poison = vfma(score, zero, poison)
        if job.names:
            winner = vif_less(best, score, vfill(job.names[k + (K == 1)]), winner)
            best = vmax(best, score)
        elif K == 1:
            vstore(job.out + position, score)
        else:
            vstore(scores + k * TILE, score)
    if job.names:
        vstore(job.out + position, winner)
    elif K >= LANES > 1:
        for k in range((K + LANES - 1) // LANES):
            first = min(k * LANES, K - LANES)
            for r in range(LANES):
                square[r] = vload(scores + (first + r) * TILE)
            transpose(square)
            for r in range(LANES):
                vstore(job.out + (position + r) * K + first, square[r])
    elif K > 1:
        for r in range(LANES):
            for k in range(K):
                job.out[(position + r) * K + k] = scores[k * TILE + r]
    return vat_most(poison, zero) == (1 << LANES) - 1


cdef inline bint score_tile(
    const Scoring* job, const value_t* values, Py_ssize_t position, Py_ssize_t K
) noexcept nogil:
    cdef double* tile = job.scores + TILE * padded(job.table.K)
    cdef const double* weights
    cdef Py_ssize_t j0 = 0, k, width
    while j0 < job.X.d:
        width, weights, k = min(job.X.d - j0, <Py_ssize_t>SPAN), job.table.weights + j0 * K, 0
        load_tile(&job.X, values, position, j0, width, tile)
        while K - k >= 4:
            add_tile(tile, width, weights + k, K, 4, job.scores + k * TILE, j0 == 0)
            k += 4
        if K - k >= 2:
            add_tile(tile, width, weights + k, K, 2, job.scores + k * TILE, j0 == 0)
            k += 2
        if K > k:
            add_tile(tile, width, weights + k, K, 1, job.scores + k * TILE, j0 == 0)
        j0 += SPAN
    return finish_lanes(job, job.scores, position, K) & finish_lanes(job, job.scores + LANES, position + LANES, K)


cdef bint score_narrow(const Scoring* shared, const value_t* values) noexcept nogil:
    """All rows against a single classifier. They are too short to pay for a tile, and stay in registers."""
    cdef Scoring job = shared[0]
    cdef Py_ssize_t lot, position, v, j, r, n = job.X.n_rows, d = job.X.d, step = job.X.row_step
    cdef const value_t* x
    cdef vec[LANES] square
    cdef double[LANES] scores
    cdef vec total
    cdef bint finite = True
    for lot in range((n + LANES - 1) // LANES):
        position = min(lot * LANES, n - LANES)
        x, total = values + position * step, vfill(0)
        for v in range((d + LANES - 1) // LANES):
            j = v * LANES
            for r in range(LANES):
                prefetch(x + AHEAD // 2 + (j + r) * LANES)
                square[r] = vfirst(x + r * step + j, d - j)
            transpose(square)
            for r in range(LANES):
                if j + r < d:
                    total = vadd(total, vmul(square[r], vfill(job.table.weights[j + r])))
        vstore(scores, total)
        finite &= finish_lanes(&job, scores, position, 1)
    return finite


cdef inline bint score_row(
    const Scoring* job, const value_t* values, const index_t* columns, Py_ssize_t position
) noexcept nogil:
    cdef Py_ssize_t i = visited(&job.X, position), K = job.table.K, k, winner = 0
    cdef Py_ssize_t start = row_start(&job.X, columns, i), stop = row_stop(&job.X, columns, i)
    cdef double score, best = -INFINITY
    if K == 1:
        score = row_dot(&job.table, values, columns, start, stop) + weight_at(&job.table, job.table.d)
        job.out[position] = job.names[score > 0] if job.names else score
        return fabs(score) <= DBL_MAX
    cdef const index_t* later = columns_ahead(&job.X, columns, K, position + 1, stop - start)
    row_dots(&job.table, values, columns, start, stop, later, job.scores)
    for k in range(K):
        score = job.scores[k] + weight_at(&job.table, job.table.d * K + k)
        if not fabs(score) <= DBL_MAX:
            return False
        winner, best = k if score > best else winner, max(best, score)
        if not job.names:
            job.out[position * K + k] = score
    if job.names:
        job.out[position] = job.names[winner]
    return True


cdef inline bint score_sparse_tile(
    const Scoring* job, const value_t* values, const index_t* columns, Py_ssize_t position
) noexcept nogil:
    """TILE sparse rows against a single classifier."""
    cdef Table table = Table(job.table.weights, NULL, 0, job.table.d, 1)
    cdef Py_ssize_t r, i
    for r in range(TILE):
        i = visited(&job.X, position + r)
        job.scores[r] = row_dot(&table, values, columns, row_start(&job.X, columns, i), row_stop(&job.X, columns, i))
    return finish_lanes(job, job.scores, position, 1) & finish_lanes(job, job.scores + LANES, position + LANES, 1)


cdef Status score_rows(Scoring* shared, const value_t* values, const index_t* columns) noexcept nogil:
    cdef Scoring job = shared[0]  # a local copy can stay in registers
    cdef Py_ssize_t position = 0, checked = 0, n = job.X.n_visits, K = job.table.K
    cdef bint tiled = n >= TILE and not job.table.sums and (index_t is Dense or K == 1), finite
    cdef Form form
    if index_t is Dense:
        if tiled and K == 1 and job.X.d <= SPAN and job.X.column_step == 1 and not job.X.order:
            return DONE if score_narrow(shared, values) else NOT_FINITE
    while position < n:
        if index_t is not Dense:
            # Checked just before their use, rows come from memory only once. Rows picked by number are checked already.
            if position == checked and not job.X.order:
                checked = min(position + 256, n)
                form = form_of(&job.X, columns, position, checked)
                if form != REGULAR:
                    if form == BROKEN or not classify_unsorted(shared, values, columns, position, checked):
                        return IRREGULAR
                    position = checked
                    continue
        if not tiled:
            finite = score_row(&job, values, columns, position)
        elif index_t is Dense:
            position = min(position, n - TILE)  # the last tile overlaps
            finite = score_tile(&job, values, position, 1) if K == 1 else score_tile(&job, values, position, K)
        elif position + TILE <= n:
            finite = score_sparse_tile(&job, values, columns, position)
        else:
            tiled = False
            continue
        if not finite:
            return NOT_FINITE
        position += TILE if tiled else 1
    return DONE


@cython.final
cdef class Scorer:
    cdef Borrowed held
    cdef Table table
    cdef const double* names

    def __init__(self, weights, sums, names):
        cdef Py_ssize_t d = len(weights) - 1, K = weights.shape[1]
        self.held = Borrowed.__new__(Borrowed)
        self.table = Table(<const double*>self.held.items(weights, (d + 1) * K, 8), NULL, 0, d, K)
        self.table.sums = <const double*>self.held.items(sums, (d + 1) * K, 8)
        self.names = <const double*>self.held.items(names, max(2, K), 8)

    def scores(self, X, rows, double per_step, out):
        self.score(X, rows, per_step, out, False)

    def classify(self, X, rows, double per_step, out):
        self.score(X, rows, per_step, out, True)

    cdef int score(self, X, rows, double per_step, out, bint named) except -1:
        cdef Borrowed held = Borrowed.__new__(Borrowed)
        cdef Scoring job
        cdef Py_ssize_t K = self.table.K
        job.table = self.table
        job.table.per_step, job.names = per_step, self.names if named else NULL
        held.matrix(&job.X, X, rows, self.table.d, by_column=self.table.sums == NULL)
        job.out = <double*>held.items(out, job.X.n_visits * (1 if named else K), 8, PyBUF_WRITABLE)
        job.scores = held.allocate(padded(K) if job.X.n_visits < TILE else TILE * (padded(K) + SPAN))
        return run(&job)
