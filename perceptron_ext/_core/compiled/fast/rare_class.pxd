# What the two-class loops do for a stream that looks after a rare class. They leave its own rows to the plain rule.

from ..rarity cimport damping, is_rare
from ..structs cimport Training


cdef inline double weight_of(const Training* t, Py_ssize_t i) noexcept nogil:
    return t.y.sample_weight[i] if t.y.sample_weight else 1


cdef inline bint concerns_rare_class(const Training* t, Py_ssize_t i, double functional_margin) noexcept nogil:
    """Whether row i of a stream belongs to a rare class, or is mistaken for one."""
    cdef double own = t.rule.class_totals[t.y.classes[i]], other = t.rule.class_totals[1 - t.y.classes[i]]
    return is_rare(own, other, weight_of(t, i)) or (is_rare(other, own, weight_of(t, i)) and functional_margin <= 0)


cdef inline double damped_rate(const Training* t, Py_ssize_t i) noexcept nogil:
    cdef double own = t.rule.class_totals[t.y.classes[i]], other = t.rule.class_totals[1 - t.y.classes[i]]
    return t.rule.eta0 * (weight_of(t, i) * damping(other, own, weight_of(t, i)))


cdef inline void count_row(const Training* t, Py_ssize_t i) noexcept nogil:
    t.rule.class_totals[t.y.classes[i]] += weight_of(t, i)
