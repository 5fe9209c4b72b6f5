# The penalties, which touch every weight and so are applied once a period.

cdef inline void move_to(double* weight, double* total, double target, double step) noexcept nogil:
    """Change a weight between two steps, and keep its mean over the steps so far."""
    if total:
        total[0] += step * (target - weight[0])
    weight[0] = target


cdef void penalise(const Training* t) noexcept nogil:
    """Apply one period's l2 penalty, then the l1 penalty of all steps so far: see numpy_rule.penalise."""
    cdef double step = t.step, decay = t.decay
    cdef double* weights = t.weights
    cdef double* sums = t.sums
    cdef Py_ssize_t k, at
    if decay != 1:
        for at in range(t.size):
            move_to(weights + at, sums + at if sums else NULL, weights[at] * decay, step)
        for k in range(t.K):
            move_to(t.bias + k, t.bias_sums + k if sums else NULL, t.bias[k] * decay, step)
    if t.absorbed:
        absorb(t)
    if t.layout == BY_CLASS:
        cast_shadow(t)


cdef inline void absorb(const Training* t) noexcept nogil:
    cdef double step = t.step, level = t.l1 * step, free, kept
    cdef double* weights = t.weights
    cdef double* sums = t.sums
    cdef double* shifts = t.scores
    cdef Py_ssize_t j, k, at
    memset(shifts, 0, t.K * sizeof(double))
    for j in range(t.X.d):
        for k in range(t.K):
            at = k * t.class_step + j * t.column_step
            free = weights[at] + t.absorbed[at]
            t.absorbed[at] = copysign(min(fabs(free), level * t.factor[j] if t.factor else level), free)
            kept = free - t.absorbed[at]
            if t.n_centred:
                shifts[k] += (weights[at] - kept) * t.centre[j]
            move_to(weights + at, sums + at if sums else NULL, kept, step)
    for k in range(t.K):
        move_to(t.bias + k, t.bias_sums + k if sums else NULL, t.bias[k] + shifts[k], step)
