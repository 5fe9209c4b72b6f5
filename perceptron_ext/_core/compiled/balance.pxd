# How a stream treats a rare class. fallback/balance.py explains the method.

from libc.stdint cimport int64_t

cdef enum:
    MEMORY = 1 << 15  # the steps after which the class totals are halved


cdef inline bint is_rare(double total, double other_total, double weight) noexcept nogil:
    return 32 * (total + weight) < other_total


cdef inline double damping(double rival_total, double own_total, double weight) noexcept nogil:
    return 16 * (rival_total + weight) / own_total if is_rare(rival_total, own_total, weight) else 1


cdef inline double change_of_shift(double shift, double margin, double lead, double relative_weight,
                                   bint false_alarm) noexcept nogil:
    cdef double reach = margin + shift, change = min(1, relative_weight / 8) * reach
    if false_alarm:
        return change
    return -min(change, shift) if 4 * lead < reach else 0


cdef inline int64_t rows_until_halving(int64_t step) noexcept nogil:
    return MEMORY - 1 - step % MEMORY
