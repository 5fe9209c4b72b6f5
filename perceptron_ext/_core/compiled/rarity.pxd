# What balance.pyx and the fast paths both need to know of a rare class. fallback/balance.py explains it.


cdef inline bint is_rare(double total, double other_total, double weight) noexcept nogil:
    return 32 * (total + weight) < other_total


cdef inline double damping(double rival_total, double own_total, double weight) noexcept nogil:
    return 16 * (rival_total + weight) / own_total if is_rare(rival_total, own_total, weight) else 1
