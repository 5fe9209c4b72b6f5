# The dual form. A Panel holds some rows, and adds terms to their scores, each row's in the order given.

from libc.stdlib cimport calloc, free

from . import arithmetic, kernels

include "dual_kernel.pxi"


cdef struct Term:
    int32_t row, classifier
    double coefficient


cdef inline Py_ssize_t index_at(const Matrix* m, const void* indices, Py_ssize_t p) noexcept nogil:
    return (<const int32_t*>indices)[p] if m.index_size == 4 else (<const int64_t*>indices)[p]


cdef void widen_row(const Matrix* m, Py_ssize_t i, double* out) noexcept nogil:
    """Row i of a matrix in any storage, as dense doubles."""
    cdef Py_ssize_t p, j, start = i * m.row_step, stop = start + m.d
    if m.index_size:
        start, stop = index_at(m, m.starts, i), index_at(m, m.starts, i + 1)
        memset(out, 0, m.d * sizeof(double))
    elif m.value_size == 8:
        memcpy(out, <const double*>m.values + start, m.d * sizeof(double))
        return
    for p in range(start, stop):
        j = index_at(m, m.columns, p) if m.index_size else p - start
        if m.value_size == 8:
            out[j] = (<const double*>m.values)[p]
        else:
            out[j] = (<const float*>m.values)[p] if m.value_size == 4 else (<const uint8_t*>m.values)[p]


@cython.final
cdef class KernelBlock:
    FEWEST_ROWS = STRIP

    cdef Borrowed held
    cdef Matrix X
    cdef Basis basis
    cdef bint kept  # all strips are laid out; otherwise there is room for one, and each is laid out as it is needed
    cdef Py_ssize_t n_strips, n_lines, n_slots, n_filled
    cdef double* strips
    cdef double* cache  # for each slot, the kernel of one row of the basis with all rows of the panel
    cdef int32_t* line_of  # for each column
    cdef int32_t* slot_of  # for each row of the basis, counting from 1

    def __init__(self, X, rows, basis, bint keep, cache):
        cdef Borrowed held = Borrowed.__new__(Borrowed)
        cdef Basis* b = &self.basis
        cdef Py_ssize_t s
        self.held = held
        kernel, b.gamma, b.degree, b.coef0, (values, columns, starts, (b.n_rows, d)), lengths = basis
        b.kind = kernels.KERNELS.index(kernel)
        held.matrix(&self.X, X, rows, d)
        b.values = <const double*>held.items(values, len(values), 8)
        b.columns = <const int32_t*>held.items(columns, len(values), 4)
        b.starts = <const int32_t*>held.items(starts, b.n_rows + 1, 4)
        b.lengths = <const double*>held.items(lengths, b.n_rows, 8)
        self.kept, self.n_strips = keep or b.kind == PRECOMPUTED, (self.X.n_visits + STRIP - 1) // STRIP
        if b.kind == PRECOMPUTED:
            if not self.X.n_rows == self.X.n_visits == self.X.d == b.n_rows:
                raise ValueError("a kernel matrix that is not square reached the compiled core")
            self.cache = <double*>memset(held.allocate(self.n_strips * STRIP), 0, self.n_strips * STRIP * 8)
            return
        if self.X.value_size != 8 or self.X.index_size == 8:
            raise ValueError("rows that are not scaled reached the compiled core")
        if keep and cache is not None:
            self.n_slots, s = cache.shape
            self.cache = <double*>held.items(cache, self.n_slots * s, 8, PyBUF_WRITABLE)
            if s < self.n_strips * STRIP:
                raise ValueError("a cache of the wrong shape reached the compiled core")
        self.line_of = <int32_t*>calloc(self.X.d + (b.n_rows if self.n_slots else 0), 4)
        if not self.line_of:
            raise MemoryError
        self.slot_of = self.line_of + self.X.d
        self.n_lines = self.assign_lines(0, self.n_strips, True) if keep or not self.X.index_size else self.most_lines()
        self.strips = held.allocate(self.n_lines * STRIP * (self.n_strips if keep else 1))
        for s in range(self.n_strips if keep else 0):
            if not self.lay_out(s, self.strips + s * self.n_lines * STRIP, self.n_lines):
                raise FloatingPointError

    def __dealloc__(self):
        free(self.line_of)

    cdef Py_ssize_t most_lines(self) noexcept nogil:
        """No less than the lines of any one strip of sparse rows."""
        cdef const int32_t* starts = <const int32_t*>self.X.starts
        cdef Py_ssize_t position, i, most = 0, n_values = 0
        for position in range(self.X.n_visits):
            i = visited(&self.X, position)
            n_values = (n_values if position % STRIP else 0) + starts[i + 1] - starts[i]
            most = max(most, n_values)
        return FIRST_LINE + min(most, self.X.d)

    cdef Py_ssize_t assign_lines(self, Py_ssize_t first, Py_ssize_t last, bint wanted) noexcept nogil:
        """Give a line to each column that these strips use, and count the lines; or take those lines away again."""
        cdef const int32_t* starts = <const int32_t*>self.X.starts
        cdef const int32_t* columns = <const int32_t*>self.X.columns
        cdef int32_t* line_of = self.line_of
        cdef Py_ssize_t position, i, p, count = FIRST_LINE
        if not self.X.index_size:
            for p in range(self.X.d):
                line_of[p] = FIRST_LINE + p
            return FIRST_LINE + self.X.d
        for position in range(first * STRIP, min(last * STRIP, self.X.n_visits)):
            i = visited(&self.X, position)
            for p in range(starts[i], starts[i + 1]):
                if not wanted:
                    line_of[columns[p]] = 0
                elif not line_of[columns[p]]:
                    line_of[columns[p]] = count
                    count += 1
        return count

    cdef bint lay_out(self, Py_ssize_t s, double* strip, Py_ssize_t n_lines) noexcept nogil:
        """Fill in strip number s. False if a row is too long, or not finite."""
        cdef const double* values = <const double*>self.X.values
        cdef const int32_t* starts = <const int32_t*>self.X.starts
        cdef const int32_t* columns = <const int32_t*>self.X.columns
        cdef Py_ssize_t r, i, p
        cdef double length, x
        memset(strip, 0, n_lines * STRIP * sizeof(double))
        for r in range(min(<Py_ssize_t>STRIP, self.X.n_visits - s * STRIP)):
            i, length = visited(&self.X, s * STRIP + r), 0
            if self.X.index_size:
                for p in range(starts[i], starts[i + 1]):
                    x = strip[<Py_ssize_t>self.line_of[columns[p]] * STRIP + r] = values[p]
                    length += x * x
            else:
                for p in range(self.X.d):
                    x = strip[(FIRST_LINE + p) * STRIP + r] = values[i * self.X.row_step + p]
                    length += x * x
            strip[STRIP + r] = length
            if not length <= LONGEST:
                return False
        return True

    cdef inline Py_ssize_t slot(self, Py_ssize_t row) noexcept nogil:
        return 1 if self.basis.kind == PRECOMPUTED else self.slot_of[row] if self.n_slots else 0

    cdef inline int bundle_dots(
        self, const double* strip, const Term* terms, Py_ssize_t n_terms, Py_ssize_t n_known, vec* dots
    ) noexcept nogil:
        """Dot products for a bundle of the next rows that are not cached, if those are full. Returns how many."""
        cdef int32_t[4] rows
        cdef Py_ssize_t at, row
        cdef int count = 0
        for at in range(n_terms):
            row = terms[at].row
            if at and (row == terms[at - 1].row or 0 < self.slot(row) <= n_known):
                continue
            if self.basis.starts[row + 1] - self.basis.starts[row] != self.X.d:
                break
            rows[count] = row
            count += 1
            if count == BUNDLE:
                strip_dots(&self.basis, rows, BUNDLE, strip, self.line_of, dots)
                return BUNDLE
        return 0

    cdef inline void add_to_strip(
        self, Py_ssize_t s, const double* strip, const Term* terms, Py_ssize_t n_terms, Py_ssize_t n_known,
        double* scores, Py_ssize_t stride
    ) noexcept nogil:
        """Slots up to `n_known` are read, and later ones are filled."""
        cdef vec[VECTORS] values
        cdef vec[16] dots
        cdef double* place
        cdef Py_ssize_t at = 0, row, slot
        cdef int v, n_ready = 0, n_used = 0
        while at < n_terms:
            row = terms[at].row
            slot = self.slot(row)
            place = self.cache + (max(0, slot - 1) * self.n_strips + s) * STRIP
            if 0 < slot <= n_known:
                for v in range(VECTORS):
                    values[v] = vload(place + v * LANES)
                    prefetch(place + STRIP + v * LANES)
            else:
                if n_used == n_ready:
                    n_used, n_ready = 0, self.bundle_dots(strip, terms + at, n_terms - at, n_known, dots)
                if n_ready:
                    for v in range(VECTORS):
                        values[v] = dots[n_used * VECTORS + v]
                    n_used += 1
                else:
                    strip_dots(&self.basis, &terms[at].row, 1, strip, self.line_of, values)
                kernel_values(&self.basis, row, strip, values)
                for v in range(VECTORS if slot else 0):
                    vstore(place + v * LANES, values[v])
            while at < n_terms and terms[at].row == row:
                place = scores + terms[at].classifier * stride + s * STRIP
                for v in range(VECTORS):
                    vstore(
                        place + v * LANES, vadd(vload(place + v * LANES), vmul(vfill(terms[at].coefficient), values[v]))
                    )
                    prefetch(place + STRIP + v * LANES)  # too many classes for the CPU to follow, maybe on another core
                at += 1

    cdef Status add_terms(
        self, const Term* terms, Py_ssize_t n_terms, double* scores, Py_ssize_t stride, Py_ssize_t first_strip
    ) noexcept nogil:
        cdef Py_ssize_t s, n_known = self.n_filled
        cdef bint mapped_anew = self.X.index_size and not self.kept
        cdef double* strip = self.strips
        if self.basis.kind == PRECOMPUTED:  # only `train` comes here, with the terms of one row
            widen_row(&self.X, terms[0].row, self.cache)
            n_known = 1
        else:
            for s in range(n_terms):
                if self.n_filled < self.n_slots and not self.slot_of[terms[s].row]:
                    self.n_filled += 1
                    self.slot_of[terms[s].row] = self.n_filled
        for s in range(first_strip, self.n_strips):
            if self.kept:
                strip = self.strips + s * self.n_lines * STRIP
            elif not self.lay_out(s, strip, self.assign_lines(s, s + 1, True) if mapped_anew else self.n_lines):
                return NOT_FINITE
            self.add_to_strip(s, strip, terms, n_terms, n_known, scores, stride)
            if mapped_anew:
                self.assign_lines(s, s + 1, False)
        return DONE

    cdef Py_buffer* scores_view(self, Borrowed held, scores) except NULL:
        cdef Py_buffer* view = held.view(scores, PyBUF_STRIDES | PyBUF_WRITABLE)
        if view.ndim != 2 or view.itemsize != 8 or view.strides[1] != 8 or view.shape[1] < self.n_strips * STRIP:
            raise ValueError("scores of the wrong shape reached the compiled core")
        return view

    def add(self, terms, scores):
        cdef Borrowed held = Borrowed.__new__(Borrowed)
        cdef Py_ssize_t at, n_terms = len(terms)
        cdef const Term* listed = <const Term*>held.items(terms, n_terms, sizeof(Term))
        cdef Py_buffer* view = self.scores_view(held, scores)
        cdef Status status
        if self.basis.kind == PRECOMPUTED:
            raise ValueError("a precomputed kernel is scored as a linear model")
        for at in range(n_terms):
            if not (0 <= listed[at].row < self.basis.n_rows and 0 <= listed[at].classifier < view.shape[0]):
                raise ValueError("a term out of range reached the compiled core")
        with nogil:
            status = self.add_terms(listed, n_terms, <double*>view.buf, view.strides[0] // 8, 0)
        raise_for(status)

    def train(self, Learner learner, examples, int64_t step, scores, log):
        cdef Training t
        cdef Borrowed _begun = learner.begin(&t, examples, step, 0), held = Borrowed.__new__(Borrowed)
        cdef Py_buffer* view = self.scores_view(held, scores)
        cdef Term* first = <Term*>held.items(log, len(log), sizeof(Term), PyBUF_WRITABLE)
        cdef Term* last = first
        cdef Status status
        cdef Py_ssize_t most = (2 if t.joint else t.K) * (t.X.n_visits if self.X.order else 1)
        if len(log) < most or view.shape[0] != t.K or (t.X.n_visits if self.X.order else t.X.d) != self.X.n_visits:
            raise ValueError("tables of different shapes reached the compiled core")
        with nogil:
            status = self.visit(&t, <double*>view.buf, view.strides[0] // 8, &last)
        learner.finish(&t)
        raise_for(status)
        return t.mistakes, t.updates, last - first

    cdef Status visit(self, Training* t, double* scores, Py_ssize_t stride, Term** log) noexcept nogil:
        """The dual rule: judge a row by its running scores, update its coefficients, and add that to all scores."""
        cdef Py_ssize_t position, i, k, m, n_moved
        cdef const double* own
        cdef double one = 1, rate
        cdef int32_t column
        cdef int verdict, label
        cdef bint many = t.K > 1
        for position in range(t.X.n_visits):
            column = i = visited(&t.X, position)
            label, own = t.labels[i], scores + (position if self.X.order else i)
            for k in range(t.K):
                t.scores[k] = own[k * stride] + t.bias[k]
            if not (all_finite(t.scores, t.K) if many else fabs(t.scores[0]) <= DBL_MAX):
                return NOT_FINITE
            verdict = judge_classes(t, t.scores, label, 0) if many else judge_binary(t, t.scores[0], label)
            if verdict != NO_UPDATE:
                update(t, <const double*>&one, <const int32_t*>&column, 1, i, verdict, BY_COLUMN if many else ONE, 0)
                rate = t.eta0 * t.row_weights[i] if t.row_weights else t.eta0
                n_moved = t.n_moved if many else 1
                for m in range(n_moved):
                    k = t.moved[m] if many else 0
                    log[0][m] = Term(column, k, rate if label == (k if many else 1) else -rate)
                    if k != label and many and t.rest_factors:
                        log[0][m].coefficient *= t.rest_factors[label]
                # A window is visited once, so the rows that lie behind need no more terms.
                self.add_terms(log[0], n_moved, scores, stride, position // STRIP if self.X.order else 0)
                if self.X.order:
                    log[0] += n_moved
            t.step += 1
        return DONE
