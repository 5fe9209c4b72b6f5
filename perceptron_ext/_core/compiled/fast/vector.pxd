# Vectors of LANES doubles. vector.h defines these primitives for each instruction set.

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t


cdef extern from "vector.h" nogil:
    enum: LANES
    enum: FLOATS  # 2 * LANES
    enum: CLASS_BLOCK  # the number of classes whose running sums, for two rows, fit the registers together
    ctypedef struct vec:
        pass
    ctypedef struct fvec:
        pass
    ctypedef struct keys:
        pass

    const double* SIGNS  # -1 and 1
    const double* IS_TRUE  # 0 and 1: looking a number up needs no branch
    const double* FACTORIAL  # up to 13

    void prefetch(const void* address)
    bint usually(bint test)  # the test, and a hint to the compiler that it is true
    void promise(bint test)  # tells the compiler that the test is true
    int count_bits(uint64_t bits)
    int lowest_bit(uint64_t bits)
    # Copies those of SIFTED numbers that are below n, and counts them. It may write all the room in `out`.
    enum: SIFTED
    int keep_below(int32_t* out, const uint32_t* numbers, uint32_t n, uint32_t room)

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
    vec vdiv(vec a, vec b)
    vec vfma(vec a, vec b, vec c)  # a * b + c, fused or not: never for a number that reaches the model
    vec vabs(vec a)
    vec vmax(vec a, vec b)
    vec vgrow(vec size, vec x)  # the larger of size and |x|
    unsigned vat_most(vec a, vec b)  # one bit for each lane where a <= b
    bint vall_at_most(vec a, vec b)
    vec vif_less(vec a, vec b, vec x, vec y)  # x where a < b, else y
    vec vif_bit(unsigned bits, vec x, vec y)  # x where the lane's bit is set, else y
    vec vevens(vec a, vec b)  # the even lanes of a, then those of b
    vec vodds(vec a, vec b)
    double vsum(vec v)  # adds the upper half to the lower, again and again
    double vpeak(vec v)

    # Single precision: never for a number that reaches the model.
    fvec ffill(float x)
    fvec fload_f32(const float* p)
    fvec fload_once(const float* p)  # into a register, where GCC would load it again for each use
    fvec fload_u8(const uint8_t* p)
    fvec fpack(vec low, vec high)
    void fstore(float* p, fvec v)
    fvec fplus(fvec a, fvec b)
    fvec ffused(fvec a, fvec b, fvec c)
    fvec fabsolute(fvec a)
    fvec flarger(fvec a, fvec b)
    fvec fpairs(fvec a, fvec b)  # the sums of neighbouring lanes of a, then of b

    # FLOATS unsigned integers, for sorting.
    keys kload(const uint32_t* p)
    void kstore(uint32_t* p, keys k)
    keys kmin(keys a, keys b)
    keys kmax(keys a, keys b)
    keys kswap(keys k, int bits)  # lane i takes lane i ^ bits
    keys kif_bit(int bit, keys x, keys y)  # x in the lanes whose number has this bit, else y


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


cdef inline fvec fload(const value_t* p) noexcept nogil:
    if value_t is double:
        return fpack(vload_f64(p), vload_f64(p + LANES))
    elif value_t is float:
        return fload_f32(p)
    else:
        return fload_u8(p)


cdef inline fvec ffirst(const value_t* p, Py_ssize_t n) noexcept nogil:
    return fpack(vfirst(p, n), vfirst(p + LANES, n - LANES))


cdef inline void prefetch_floats(const value_t* p) noexcept nogil:
    prefetch(p)
    if FLOATS * sizeof(value_t) > 64:
        prefetch(p + LANES)


cdef inline fvec fsums(const fvec* square) noexcept nogil:
    """Lane i of the result is the sum of the lanes of square[i]."""
    cdef fvec[FLOATS] tree
    cdef int i
    for i in range(LANES):
        tree[i] = fpairs(square[2 * i], square[2 * i + 1])
    for i in range(LANES - 1):
        tree[LANES + i] = fpairs(tree[2 * i], tree[2 * i + 1])
    return tree[FLOATS - 2]
