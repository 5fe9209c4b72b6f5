# Adding terms to the scores of a block of rows, for the dual form.
#
# The rows are laid out in strips of STRIP rows. A strip has a line of STRIP values for each column that is in use,
# after a line of zeros that stands for all other columns and a line of the rows' squared lengths. Dense and sparse rows
# are then alike.

from libc.stdint cimport int32_t
from libc.string cimport memset

from ..structs cimport Block, Term
from .kernel_values cimport STRIP, VECTORS, kernel_values, strip_dots
from .matrix cimport Span, span_of, visited
from .vector cimport LANES, prefetch, vadd, vec, vfill, vload, vmul, vstore

cdef enum:
    FIRST_LINE = 2
    BUNDLE = 2 + 2 * (LANES == 8)  # the full support rows that share one pass over a strip, as registers allow


cdef inline Span row_at(const Block* b, Py_ssize_t position) noexcept nogil:
    return span_of(&b.X, <const int32_t*>b.X.columns, visited(&b.X, position))


cdef inline Py_ssize_t assign_lines(Block* b, Py_ssize_t first, Py_ssize_t last, bint wanted) noexcept nogil:
    """Give a line to each column that these strips use, and count the lines; or take those lines away again."""
    cdef const int32_t* columns = <const int32_t*>b.X.columns
    cdef int32_t* line_of = b.strips.line_of
    cdef Py_ssize_t position, p, count = FIRST_LINE
    cdef Span row
    for position in range(first * STRIP, min(last * STRIP, b.X.n_visits)):
        row = row_at(b, position)
        for p in range(row.start, row.stop):
            if not wanted:
                line_of[columns[p]] = 0
            elif not line_of[columns[p]]:
                line_of[columns[p]] = count
                count += 1
    return count


cdef inline Py_ssize_t count_block_lines(Block* b) noexcept nogil:
    """The lines that a strip needs. Sparse rows that are not kept get theirs strip by strip, and others now."""
    cdef Py_ssize_t position, j, most = 0, n_values = 0
    if not b.X.index_size:
        for j in range(b.X.d):
            b.strips.line_of[j] = FIRST_LINE + j
        return FIRST_LINE + b.X.d
    if b.strips.kept:
        return assign_lines(b, 0, b.strips.count, True)
    for position in range(b.X.n_visits):
        n_values = (n_values if position % STRIP else 0) + row_at(b, position).stop - row_at(b, position).start
        most = max(most, n_values)
    return FIRST_LINE + min(most, b.X.d)


cdef inline bint lay_out_strip(const Block* b, Py_ssize_t s, double* strip, Py_ssize_t n_lines) noexcept nogil:
    """Fill in strip number s. False if a row is too long, or not finite."""
    cdef const double* values = <const double*>b.X.values
    cdef const int32_t* columns = <const int32_t*>b.X.columns
    cdef Py_ssize_t r, p
    cdef double length, x
    cdef Span row
    if not b.strips.kept:
        memset(strip, 0, n_lines * STRIP * sizeof(double))
    for r in range(min(<Py_ssize_t>STRIP, b.X.n_visits - s * STRIP)):
        length = 0
        if b.X.index_size:
            row = row_at(b, s * STRIP + r)
            for p in range(row.start, row.stop):
                x = strip[<Py_ssize_t>b.strips.line_of[columns[p]] * STRIP + r] = values[p]
                length += x * x
        else:
            for p in range(b.X.d):
                x = strip[(FIRST_LINE + p) * STRIP + r] = values[visited(&b.X, s * STRIP + r) * b.X.row_step + p]
                length += x * x
        strip[STRIP + r] = length
        if not length <= b.strips.longest:
            return False
    return True


cdef inline Py_ssize_t slot_of(const Block* b, Py_ssize_t row) noexcept nogil:
    return b.cache.slot_of[row] if b.cache.n_slots else 0


cdef inline int bundle_dots(const Block* b, const double* strip, const Term* terms, Py_ssize_t n_terms,
                            Py_ssize_t n_known, vec* dots) noexcept nogil:
    """Dot products for a bundle of the next rows that are not cached, if those have every column. Returns how many."""
    cdef int32_t[4] rows
    cdef Py_ssize_t at, row
    cdef int count = 0
    for at in range(n_terms):
        row = terms[at].row
        if at and (row == terms[at - 1].row or 0 < slot_of(b, row) <= n_known):
            continue
        if b.support.starts[row + 1] - b.support.starts[row] != b.X.d:
            break
        rows[count] = row
        count += 1
        if count == BUNDLE:
            strip_dots(&b.support, rows, BUNDLE, strip, b.strips.line_of, dots)
            return BUNDLE
    return 0


cdef inline void add_to_strip(const Block* b, Py_ssize_t s, const double* strip, const Term* terms, Py_ssize_t n_terms,
                              Py_ssize_t n_known, double* scores, Py_ssize_t stride) noexcept nogil:
    """The cache's slots up to `n_known` are read, and later ones are filled."""
    cdef vec[VECTORS] values
    cdef vec[16] dots
    cdef double* place
    cdef Py_ssize_t at = 0, row, slot
    cdef int v, n_ready = 0, n_used = 0
    while at < n_terms:
        row = terms[at].row
        slot = slot_of(b, row)
        place = b.cache.values + ((slot - 1) * b.strips.count + s) * STRIP if slot else NULL
        if 0 < slot <= n_known:
            for v in range(VECTORS):
                values[v] = vload(place + v * LANES)
                prefetch(place + STRIP + v * LANES)
        else:
            if n_used == n_ready:
                n_used, n_ready = 0, bundle_dots(b, strip, terms + at, n_terms - at, n_known, dots)
            if n_ready:
                for v in range(VECTORS):
                    values[v] = dots[n_used * VECTORS + v]
                n_used += 1
            else:
                strip_dots(&b.support, &terms[at].row, 1, strip, b.strips.line_of, values)
            kernel_values(&b.support, row, strip + STRIP, values)
            for v in range(VECTORS if slot else 0):
                vstore(place + v * LANES, values[v])
        while at < n_terms and terms[at].row == row:
            place = scores + terms[at].classifier * stride + s * STRIP
            for v in range(VECTORS):
                vstore(place + v * LANES, vadd(vload(place + v * LANES), vmul(vfill(terms[at].coefficient), values[v])))
                prefetch(place + STRIP + v * LANES)  # there may be too many classes for the CPU to follow by itself
            at += 1


cdef inline bint add_block_terms(Block* b, const Term* terms, Py_ssize_t n_terms, double* scores, Py_ssize_t stride,
                                 Py_ssize_t first_row) noexcept nogil:
    cdef Py_ssize_t s, n_known = b.cache.n_filled
    cdef bint lines_change = b.X.index_size and not b.strips.kept
    cdef double* strip = b.strips.values
    for s in range(n_terms):
        if b.cache.n_filled < b.cache.n_slots and not b.cache.slot_of[terms[s].row]:
            b.cache.n_filled += 1
            b.cache.slot_of[terms[s].row] = b.cache.n_filled
    for s in range(first_row // STRIP, b.strips.count):
        if b.strips.kept:
            strip = b.strips.values + s * b.strips.n_lines * STRIP
        elif not lay_out_strip(b, s, strip, assign_lines(b, s, s + 1, True) if lines_change else b.strips.n_lines):
            return False
        add_to_strip(b, s, strip, terms, n_terms, n_known, scores, stride)
        if lines_change:
            assign_lines(b, s, s + 1, False)
    return True
