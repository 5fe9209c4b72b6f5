# Kernel values, a strip of rows at a time. Lanes hold different rows, so vectors change no bit.
# arithmetic.py has the same steps in the same order.
#
# A strip has a line of STRIP values for each column that is in use, after a line of zeros that stands for all other
# columns and a line of the rows' squared lengths. Dense and sparse rows are then alike.

cdef enum:
    VECTORS = 4  # independent chains of sums, which hide their latency
    STRIP = 4 * LANES  # the rows whose kernel values stay in registers together
    BUNDLE = 2 + 2 * (LANES == 8)  # full rows of the basis that share one pass over a strip, as registers allow
    FIRST_LINE = 2

cdef enum Kind:  # in the order of arithmetic.KERNELS
    LINEAR
    POLY
    RBF
    PRECOMPUTED

cdef double LOG2_E = arithmetic.LOG2_E, LN2_HIGH = arithmetic.LN2_HIGH, LN2_LOW = arithmetic.LN2_LOW
cdef double ROUNDER = arithmetic.ROUNDER, LONGEST = kernels.LONGEST
cdef double[14] TAYLOR = arithmetic.TAYLOR


cdef struct Basis:
    Kind kind
    double gamma, coef0
    int degree
    Py_ssize_t n_rows
    const double* values
    const int32_t* columns
    const int32_t* starts
    const double* lengths


cdef inline vec power_of_two(vec rounded) noexcept nogil:
    """2 ** k, from ROUNDER + k. Compilers make one shift of this."""
    cdef uint64_t[LANES] bits
    cdef int lane
    memcpy(bits, &rounded, sizeof(vec))
    for lane in range(LANES):
        bits[lane] <<= 52
    memcpy(&rounded, bits, sizeof(vec))
    return rounded


cdef inline void exponentials(vec* x) noexcept nogil:
    """arithmetic.exp on VECTORS vectors, step by step across them so that no step waits for the one before."""
    cdef vec[VECTORS] rounded, square, even, odd
    cdef vec k
    cdef int v, n
    for v in range(VECTORS):
        x[v] = vmax(x[v], vfill(-709))
        rounded[v] = vadd(vmul(x[v], vfill(LOG2_E)), vfill(ROUNDER))
    for v in range(VECTORS):
        k = vsub(rounded[v], vfill(ROUNDER))
        x[v] = vsub(vsub(x[v], vmul(k, vfill(LN2_HIGH))), vmul(k, vfill(LN2_LOW)))
    for v in range(VECTORS):
        square[v] = vmul(x[v], x[v])
        even[v], odd[v] = vfill(TAYLOR[12]), vfill(TAYLOR[13])
    for n in range(5):
        for v in range(VECTORS):
            even[v] = vadd(vmul(even[v], square[v]), vfill(TAYLOR[10 - 2 * n]))
            odd[v] = vadd(vmul(odd[v], square[v]), vfill(TAYLOR[11 - 2 * n]))
    for v in range(VECTORS):
        x[v] = vadd(vadd(vmul(vadd(vmul(odd[v], x[v]), even[v]), square[v]), x[v]), vfill(1))
        x[v] = vmul(x[v], power_of_two(rounded[v]))


cdef inline void strip_dots(
    const Basis* basis, const int32_t* rows, int n_rows, const double* strip, const int32_t* line_of, vec* out
) noexcept nogil:
    """A strip's dot products with rows of the basis that have the same columns. Their zeros would change no sum."""
    cdef vec[16] totals
    cdef const double* values[4]
    cdef const int32_t* columns = basis.columns + basis.starts[rows[0]]
    cdef const double* line
    cdef Py_ssize_t p
    cdef int r, v
    for r in range(n_rows):
        values[r] = basis.values + basis.starts[rows[r]]
        for v in range(VECTORS):
            totals[r * VECTORS + v] = vfill(0)
    for p in range(basis.starts[rows[0] + 1] - basis.starts[rows[0]]):
        line = strip + <Py_ssize_t>line_of[columns[p]] * STRIP
        for r in range(n_rows):
            for v in range(VECTORS):
                totals[r * VECTORS + v] = vadd(
                    totals[r * VECTORS + v], vmul(vload(line + v * LANES), vfill(values[r][p]))
                )
    for r in range(n_rows):
        for v in range(VECTORS):
            out[r * VECTORS + v] = totals[r * VECTORS + v]


cdef inline void kernel_values(const Basis* basis, Py_ssize_t row, const double* strip, vec* out) noexcept nogil:
    """Turn a strip's dot products with one row of the basis into kernel values, in place."""
    cdef vec x
    cdef int v, _power
    if basis.kind == RBF:
        for v in range(VECTORS):
            x = vsub(vadd(vload(strip + STRIP + v * LANES), vfill(basis.lengths[row])), vadd(out[v], out[v]))
            out[v] = vmul(vmax(x, vfill(0)), vfill(-basis.gamma))
        exponentials(out)
    elif basis.kind == POLY:
        for v in range(VECTORS):
            x = out[v] = vadd(vmul(out[v], vfill(basis.gamma)), vfill(basis.coef0))
            for _power in range(basis.degree - 1):
                out[v] = vmul(out[v], x)
