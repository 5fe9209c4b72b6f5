# Kernel values, a strip of rows at a time. Lanes hold different rows, so vectors change no bit.
# ../../kernels.py and ../../arithmetic.py have the same steps in the same order.

from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from ..structs cimport POLY, RBF, SupportRows
from .vector cimport FACTORIAL, LANES, vadd, vec, vfill, vload, vmax, vmul, vsub

cdef enum:
    VECTORS = 4  # independent chains of sums, which hide their latency
    STRIP = 4 * LANES  # the rows whose kernel values stay in registers together


cdef inline vec power_of_two(vec rounded) noexcept nogil:
    """2 ** k, from the rounder plus k. Compilers make one shift of this."""
    cdef uint64_t[LANES] bits
    cdef int lane
    memcpy(bits, &rounded, sizeof(vec))
    for lane in range(LANES):
        bits[lane] <<= 52
    memcpy(&rounded, bits, sizeof(vec))
    return rounded


cdef inline void exponentials(vec* x) noexcept nogil:
    """`arithmetic.exp` on VECTORS vectors, step by step across them so that no step waits for the one before."""
    cdef vec[VECTORS] rounded, square, even, odd
    cdef vec k, rounder = vfill(1.5 * 4503599627370496.0 + 1023)
    cdef int v, n
    for v in range(VECTORS):
        x[v] = vmax(x[v], vfill(-709))
        rounded[v] = vadd(vmul(x[v], vfill(1.4426950408889634)), rounder)
    for v in range(VECTORS):
        k = vsub(rounded[v], rounder)
        x[v] = vsub(vsub(x[v], vmul(k, vfill(0.6931471803691238))), vmul(k, vfill(1.9082149292705877e-10)))
    for v in range(VECTORS):
        square[v], even[v], odd[v] = vmul(x[v], x[v]), vfill(1 / FACTORIAL[12]), vfill(1 / FACTORIAL[13])
    for n in range(5):
        for v in range(VECTORS):
            even[v] = vadd(vmul(even[v], square[v]), vfill(1 / FACTORIAL[10 - 2 * n]))
            odd[v] = vadd(vmul(odd[v], square[v]), vfill(1 / FACTORIAL[11 - 2 * n]))
    for v in range(VECTORS):
        x[v] = vadd(vadd(vmul(vadd(vmul(odd[v], x[v]), even[v]), square[v]), x[v]), vfill(1))
        x[v] = vmul(x[v], power_of_two(rounded[v]))


cdef inline void strip_dots(const SupportRows* support, const int32_t* rows, int n_rows, const double* strip,
                            const int32_t* line_of, vec* out) noexcept nogil:
    """A strip's dot products with support rows that have the same columns. Their zeros would change no sum."""
    cdef vec[16] totals
    cdef vec product
    cdef const double* values[4]
    cdef const int32_t* columns = support.columns + support.starts[rows[0]]
    cdef const double* line
    cdef Py_ssize_t p
    cdef int r, v
    for r in range(n_rows):
        values[r] = support.values + support.starts[rows[r]]
        for v in range(VECTORS):
            totals[r * VECTORS + v] = vfill(0)
    for p in range(support.starts[rows[0] + 1] - support.starts[rows[0]]):
        line = strip + <Py_ssize_t>line_of[columns[p]] * STRIP
        for r in range(n_rows):
            for v in range(VECTORS):
                product = vmul(vload(line + v * LANES), vfill(values[r][p]))
                totals[r * VECTORS + v] = vadd(totals[r * VECTORS + v], product)
    for r in range(n_rows * VECTORS):
        out[r] = totals[r]


cdef inline void kernel_values(const SupportRows* support, Py_ssize_t row, const double* lengths,
                               vec* out) noexcept nogil:
    """Turn a strip's dot products with one support row into kernel values, in place."""
    cdef vec x
    cdef int v, _power
    if support.kernel == RBF:
        for v in range(VECTORS):
            x = vsub(vadd(vload(lengths + v * LANES), vfill(support.lengths[row])), vadd(out[v], out[v]))
            out[v] = vmul(vmax(x, vfill(0)), vfill(-support.gamma))
        exponentials(out)
    elif support.kernel == POLY:
        for v in range(VECTORS):
            x = out[v] = vadd(vmul(out[v], vfill(support.gamma)), vfill(support.coef0))
            for _power in range(support.degree - 1):
                out[v] = vmul(out[v], x)
