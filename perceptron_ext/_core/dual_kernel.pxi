# Kernel values, a strip of rows at a time. Lanes hold different rows, so vectors change no bit.
# numpy_dual.py has the same steps in the same order.

cdef enum:
    VECTORS = 4  # independent chains of sums, which hide their latency
    STRIP = 4 * LANES  # the rows whose kernel values stay in registers together

cdef enum Kind:  # in the order of numpy_dual.KERNELS
    LINEAR
    POLY
    RBF
    PRECOMPUTED

cdef double LOG2_E = numpy_dual.LOG2_E, LN2_HIGH = numpy_dual.LN2_HIGH, LN2_LOW = numpy_dual.LN2_LOW
cdef double ROUNDER = numpy_dual.ROUNDER, LONGEST = numpy_dual.LONGEST
cdef double[14] TAYLOR = numpy_dual.TAYLOR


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
    """numpy_dual.exp on VECTORS vectors, step by step across them so that no step waits for the one before."""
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


cdef inline void kernel_values(
    const Basis* basis, Py_ssize_t row, const double* strip, const int32_t* line_of, vec* out
) noexcept nogil:
    """The kernel of one row of the basis with a strip. Its zeros, which would change no sum, cost nothing."""
    cdef vec x
    cdef const double* line
    cdef Py_ssize_t p
    cdef int v, _power
    for v in range(VECTORS):
        out[v] = vfill(0)
    for p in range(basis.starts[row], basis.starts[row + 1]):
        x, line = vfill(basis.values[p]), strip + <Py_ssize_t>line_of[basis.columns[p]] * STRIP
        for v in range(VECTORS):
            out[v] = vadd(out[v], vmul(vload(line + v * LANES), x))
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
