# Prediction in the defined order: column by column, each product and each sum rounded once, the bias last.
# Lanes hold different rows or different classes, so vectors change no bit.

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t

from ..structs cimport (BROKEN, CANONICAL, DONE, MOST_TILE_ROWS, NOT_CANONICAL, NOT_FINITE, TILE_COLUMNS, UNSORTED,
                        Form, Matrix, Scoring, Status)
from .matrix cimport Span, form_of, index_t, prefetch_bytes, span_of, vectors_for, visited
from .row_scores cimport columns_ahead, row_dot, row_dots
from .unsorted cimport LOT, classify_as_stored, unsorted_dots
from .vector cimport (LANES, prefetch, transpose, value_t, vadd, vat_most, vec, vfill, vfirst, vfma, vif_less, vload,
                      vmax, vmul, vstore)

cdef enum:
    TILE = 2 * LANES  # the rows that are scored together
    AHEAD = 2048  # the fewest values between a tile and the one that is prefetched


cdef inline void load_tile(const Matrix* X, const value_t* values, Py_ssize_t position, Py_ssize_t first_column,
                           Py_ssize_t width, double* tile) noexcept nogil:
    """Copy `width` columns of TILE rows into `tile`, column by column."""
    cdef vec[LANES] square
    cdef const value_t* x
    cdef const value_t* rows[LANES]
    # Memory is quickest read straight through, so a later tile is prefetched in that order, not column by column.
    cdef const value_t* later = values + visited(X, position) * X.row_step + first_column * TILE
    cdef bint too_wide = TILE * X.d * sizeof(value_t) > 300_000  # for a whole tile to wait in the cache
    cdef Py_ssize_t j, v, half, r
    if X.column_step != 1:
        for j in range(width):
            x = values + (first_column + j) * X.column_step + position
            prefetch_bytes(x + 4 * TILE, TILE * sizeof(value_t))
            vstore(tile + j * TILE, vload(x))
            vstore(tile + j * TILE + LANES, vload(x + LANES))
        return
    later += max(TILE * X.row_step, AHEAD)
    for half in range(2):
        for r in range(LANES):
            rows[r] = values + visited(X, position + half * LANES + r) * X.row_step + first_column
        for v in range(vectors_for(width)):
            j = v * LANES
            for r in range(LANES):
                prefetch(rows[r] + j + 1024 // sizeof(value_t) if too_wide else later + r * LANES)
                square[r] = vfirst(rows[r] + j, width - j)
            later += LANES * LANES
            transpose(square)
            for r in range(LANES):
                vstore(tile + (j + r) * TILE + half * LANES, square[r])


cdef inline void add_tile(const double* tile, Py_ssize_t width, const double* weights, Py_ssize_t K, int n_classes,
                          double* scores, bint fresh) noexcept nogil:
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
    cdef vec zero = vfill(0), check = zero, winner = vfill(job.labels[0]) if job.labels else zero, score
    cdef vec best = vfill(0 if K == 1 else -INFINITY)
    for k in range(K):
        score = vadd(vload(scores + k * TILE), vfill(job.weights[job.X.d * K + k]))
        check = vfma(score, zero, check)
        if job.labels:
            winner, best = vif_less(best, score, vfill(job.labels[k + (K == 1)]), winner), vmax(best, score)
        else:
            vstore(job.out + position if K == 1 else scores + k * TILE, score)
    if job.labels:
        vstore(job.out + position, winner)
    elif K >= LANES > 1:
        for k in range(vectors_for(K)):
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
    return vat_most(check, zero) == (1 << LANES) - 1


cdef inline bint score_tile(const Scoring* job, const value_t* values, Py_ssize_t position,
                            Py_ssize_t K) noexcept nogil:
    cdef const double* weights
    cdef Py_ssize_t j = 0, k, width
    while j < job.X.d:
        width, weights, k = min(job.X.d - j, <Py_ssize_t>TILE_COLUMNS), job.weights + j * K, 0
        load_tile(&job.X, values, position, j, width, job.tile)
        while K - k >= 4:
            add_tile(job.tile, width, weights + k, K, 4, job.scores + k * TILE, j == 0)
            k += 4
        if K - k >= 2:
            add_tile(job.tile, width, weights + k, K, 2, job.scores + k * TILE, j == 0)
            k += 2
        if K > k:
            add_tile(job.tile, width, weights + k, K, 1, job.scores + k * TILE, j == 0)
        j += TILE_COLUMNS
    return finish_lanes(job, job.scores, position, K) & finish_lanes(job, job.scores + LANES, position + LANES, K)


cdef inline bint score_narrow(const Scoring* job, const value_t* values, Py_ssize_t position) noexcept nogil:
    """LANES rows against a single classifier. They are too short to pay for a tile, and stay in registers."""
    cdef Py_ssize_t v, j, r, d = job.X.d, step = job.X.row_step
    cdef const value_t* x = values + position * step
    cdef vec[LANES] square
    cdef double[LANES] scores
    cdef vec total = vfill(0)
    for v in range(vectors_for(d)):
        j = v * LANES
        for r in range(LANES):
            prefetch(x + AHEAD // 2 + (j + r) * LANES)
            square[r] = vfirst(x + r * step + j, d - j)
        transpose(square)
        for r in range(LANES):
            if j + r < d:
                total = vadd(total, vmul(square[r], vfill(job.weights[j + r])))
    vstore(scores, total)
    return finish_lanes(job, scores, position, 1)


cdef inline bint finish_row(const Scoring* job, const double* dots, Py_ssize_t position, Py_ssize_t K) noexcept nogil:
    """`finish_lanes` for one row."""
    cdef Py_ssize_t k, winner = 0
    cdef double score, best = 0 if K == 1 else -INFINITY
    for k in range(K):
        score = dots[k] + job.weights[job.X.d * K + k]
        if not fabs(score) <= DBL_MAX:
            return False
        winner, best = k + (K == 1) if score > best else winner, max(best, score)
        if not job.labels:
            job.out[position * K + k] = score
    if job.labels:
        job.out[position] = job.labels[winner]
    return True


cdef inline Status score_dense(const Scoring* shared, const value_t* values) noexcept nogil:
    cdef Scoring job = shared[0]  # a local copy can stay in registers
    cdef Py_ssize_t lot, start, n = job.X.n_visits, K = job.K
    cdef bint finite = True
    if n < MOST_TILE_ROWS:
        for lot in range(n):
            start = visited(&job.X, lot) * job.X.row_step
            row_dots(job.weights, K, values, <const int32_t*>NULL, Span(0, start, start + job.X.d),
                     <const int32_t*>NULL, job.scores)
            finite &= finish_row(&job, job.scores, lot, K)
    elif K == 1 and job.X.d <= TILE_COLUMNS and job.X.column_step == 1 and not job.X.order:
        for lot in range(vectors_for(n)):
            finite &= score_narrow(&job, values, min(lot * LANES, n - LANES))
    else:
        for lot in range((n + TILE - 1) // TILE):
            start = min(lot * TILE, n - TILE)  # the last tile overlaps
            finite &= score_tile(&job, values, start, 1) if K == 1 else score_tile(&job, values, start, K)
    return DONE if finite else NOT_FINITE


cdef inline Status score_sparse(const Scoring* shared, const value_t* values, const index_t* columns) noexcept nogil:
    """Rows are checked just before their use, so they come from memory once. Rows picked by number need no check.

    Several classifiers take so much longer than sorting that unsorted rows go back to be copied.
    """
    cdef Scoring job = shared[0]
    cdef Py_ssize_t lot, first, last, position
    cdef double[LOT] dots
    cdef bint finite = True
    cdef Form form
    cdef Span row
    for lot in range((job.X.n_visits + LOT - 1) // LOT):
        first, last = LOT * lot, min(LOT * lot + LOT, job.X.n_visits)
        form = CANONICAL if job.X.order else form_of(&job.X, columns, first, last)
        if form == BROKEN or (form == UNSORTED and job.K > 1):
            return NOT_CANONICAL
        if job.K > 1:
            for position in range(first, last):
                row = span_of(&job.X, columns, visited(&job.X, position))
                row_dots(job.weights, job.K, values, columns, row,
                         columns_ahead(&job.X, columns, job.K, position + 1, row.stop - row.start), job.scores)
                finite &= finish_row(&job, job.scores, position, job.K)
            continue
        if form == CANONICAL:
            for position in range(first, last):
                row = span_of(&job.X, columns, visited(&job.X, position))
                dots[position - first] = row_dot(job.weights, values, columns, row)
        elif job.labels and sizeof(value_t) == 8 and classify_as_stored(&job, values, columns, first, last):
            continue
        elif not unsorted_dots(&job, values, columns, first, last, dots):
            return NOT_CANONICAL
        for position in range((last - first) // LANES):
            finite &= finish_lanes(&job, dots + position * LANES, first + position * LANES, 1)
        for position in range(last - (last - first) % LANES, last):
            finite &= finish_row(&job, dots + position - first, position, 1)
    return DONE if finite else NOT_FINITE
