from libc.stdint cimport uint8_t, uint64_t


cdef extern from "vector.h" nogil:
    enum: LANES
    ctypedef struct vec:
        pass

    const double* SIGNS

    int cpu_level()
    void prefetch(const void* address)
    int count_bits(uint64_t bits)
    int lowest_bit(uint64_t bits)

    vec vfill(double x)
    vec vload_f64(const double* p)
    vec vload_f32(const float* p)
    vec vload_u8(const uint8_t* p)
    # Only the first n values are read, and the other lanes are zero. n may be negative, or more than LANES.
    vec vfirst_f64(const double* p, Py_ssize_t n)
    vec vfirst_f32(const float* p, Py_ssize_t n)
    vec vfirst_u8(const uint8_t* p, Py_ssize_t n)
    void vstore(double* p, vec v)

    vec vadd(vec a, vec b)
    vec vsub(vec a, vec b)
    vec vmul(vec a, vec b)
    vec vfma(vec a, vec b, vec c)  # a * b + c, fused or not: never for a number that reaches the model
    vec vabs(vec a)
    vec vmax(vec a, vec b)
    vec vgrow(vec size, vec x)  # the larger of size and |x|
    unsigned vat_most(vec a, vec b)  # one bit for each lane where a <= b
    vec vif_less(vec a, vec b, vec x, vec y)  # x where a < b, else y
    vec vif_bit(unsigned bits, vec x, vec y)  # x where the lane's bit is set, else y
    vec vevens(vec a, vec b)  # the even lanes of a, then those of b
    vec vodds(vec a, vec b)
    double vsum(vec v)  # adds the upper half to the lower, again and again
    double vpeak(vec v)


ctypedef fused value_t:
    double
    float
    uint8_t


cdef inline vec vload(const value_t* p) noexcept nogil:
    if value_t is double:
        return vload_f64(p)
    elif value_t is float:
        return vload_f32(p)
    else:
        return vload_u8(p)


cdef inline vec vfirst(const value_t* p, Py_ssize_t n) noexcept nogil:
    if value_t is double:
        return vfirst_f64(p, n)
    elif value_t is float:
        return vfirst_f32(p, n)
    else:
        return vfirst_u8(p, n)


cdef inline void transpose(vec* square) noexcept nogil:
    """Transpose LANES vectors in place. Each round of unzipping moves one bit of the lane into the vector's number."""
    cdef vec unzipped[LANES]
    cdef int i, _round
    for _round in range((LANES > 1) + (LANES > 2) + (LANES > 4)):
        for i in range(LANES >> 1):
            unzipped[i] = vevens(square[2 * i], square[2 * i + 1])
            unzipped[i + (LANES >> 1)] = vodds(square[2 * i], square[2 * i + 1])
        for i in range(LANES):
            square[i] = unzipped[i]


cdef inline vec vsums(vec* square) noexcept nogil:
    """Lane i of the result is the sum of the lanes of square[i]. Overwrites the square."""
    cdef int i, depth
    for depth in range((LANES > 1) + (LANES > 2) + (LANES > 4)):
        for i in range(LANES >> (depth + 1)):
            square[i] = vadd(vevens(square[2 * i], square[2 * i + 1]), vodds(square[2 * i], square[2 * i + 1]))
    return square[0]
