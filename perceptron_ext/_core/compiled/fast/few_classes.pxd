# Narrow dense rows and up to 32 classes. With a class in each lane the defined order is the quickest, so only a capped
# step can be in doubt.

from libc.stdint cimport uint8_t, uint64_t

from ..structs cimport MOST_CLASSES, MOST_COLUMNS, Training, padded
from .decide cimport NO_UPDATE, TEXTBOOK, Decision, class_of, count_update, decide_classes, settings_of
from .matrix cimport prefetch_bytes, vectors_for, visited
from .update cimport Direction, add_vector, against, dated, dense_direction, rate_of, share_of, vector_at
from .vector cimport (LANES, count_bits, lowest_bit, prefetch, usually, vadd, vat_most, vec, vfill, vfirst, vfma,
                      vif_bit, vload, vmul, vstore, vsum)


cdef inline void prefetch_row(const Training* t, const char* values, Py_ssize_t position) noexcept nogil:
    """Rows in their stored order need no help."""
    cdef Py_ssize_t size = t.X.value_size
    if t.X.order and position + 24 < t.X.n_visits:
        prefetch(t.y.classes + t.X.order[position + 24])
        prefetch_bytes(values + t.X.order[position + 24] * t.X.row_step * size, padded(t.X.d) * size)


cdef inline const double* as_doubles(const Training* t, const char* values, Py_ssize_t i, double* room) noexcept nogil:
    """Row i, in place or widened into `room`. The loops are then compiled for one type of value alone."""
    cdef const char* row = values + i * t.X.row_step * t.X.value_size
    cdef Py_ssize_t v, d = t.X.d
    if usually(t.X.value_size == 8):
        return <const double*>row
    for v in range(vectors_for(d)):
        if t.X.value_size == 4:
            vstore(room + v * LANES, vfirst(<const float*>row + v * LANES, d - v * LANES))
        else:
            vstore(room + v * LANES, vfirst(<const uint8_t*>row + v * LANES, d - v * LANES))
    return room


cdef inline vec spoil(const Training* t, vec check, vec scores, Py_ssize_t v) noexcept nogil:
    """`check` stays zero as long as every class's score is finite."""
    return vfma(vif_bit(((1ULL << t.weights.K) - 1) >> v * LANES, scores, check), vfill(0), check)


cdef inline void add_to_sums(const Training* t, const double* x, Py_ssize_t k, double rate,
                             double bias_direction) noexcept nogil:
    cdef double* sums = t.weights.sums + k * t.weights.sums_class_step
    cdef Py_ssize_t v, n_vectors = vectors_for(t.X.d)
    for v in range(n_vectors):
        add_vector(sums, NULL, v * LANES, vector_at(x, t.X.d, v, n_vectors), vfill(dated(t, rate)), vfill(0))
    if t.rule.fit_intercept:
        t.classes.bias_sums[k] += dated(t, rate) * bias_direction


cdef inline void add_to_lanes(const Training* t, const double* x, double bias_direction, const Py_ssize_t* starts,
                              const vec* rates, Py_ssize_t n_vectors, Py_ssize_t n_few) noexcept nogil:
    """Move the vectors of classes that start at these classes, each lane at its rate."""
    cdef Py_ssize_t j, v
    for j in range(t.X.d):
        for v in range(n_vectors):
            add_vector(t.weights.values, NULL, j * (n_few + 8) + starts[v], vfill(x[j]), rates[v], vfill(0))
    for v in range(n_vectors if t.rule.fit_intercept else 0):
        add_vector(t.classes.bias, NULL, starts[v], vfill(bias_direction), rates[v], vfill(0))


cdef inline bint update_jointly(const Training* t, const double* x, Py_ssize_t i, Decision decision,
                                Direction direction, Py_ssize_t n_few) noexcept nogil:
    """Move just the vectors that hold the two classes. False, with no change, if a capped step is in doubt."""
    cdef double share = 1, length = direction.squared_length + t.rule.fit_intercept
    cdef Py_ssize_t label = class_of(t, i), rival = decision.rival
    if t.rule.capped:
        share = share_of(t, decision.functional_margin, 0, 2 * length)
    if not usually(share != 0):
        return False
    cdef double rate = rate_of(t, i) * share
    cdef Py_ssize_t[2] starts = [label & -LANES, rival & -LANES]
    cdef vec[2] rates
    rates[1] = vif_bit(1U << (rival & (LANES - 1)), vfill(-rate), vfill(0))
    rates[0] = vif_bit(1U << (label & (LANES - 1)), vfill(rate), rates[1] if n_few == LANES else vfill(0))
    add_to_lanes(t, x, direction.bias, starts, rates, 1 if n_few == LANES else 2, n_few)
    if t.weights.sums:
        add_to_sums(t, x, label, rate, direction.bias)
        add_to_sums(t, x, rival, -rate, direction.bias)
    return True


cdef inline bint update_each(const Training* t, const double* x, Py_ssize_t i, const double* scores, Decision decision,
                             Direction direction, Py_ssize_t n_few) noexcept nogil:
    """`update_jointly` against the rest. All vectors move, and the classes that stay get the rate zero."""
    cdef double[MOST_CLASSES] shares
    cdef Py_ssize_t[MOST_CLASSES] starts
    cdef vec[MOST_CLASSES] rates
    cdef double own_rate, rate = rate_of(t, i), length = direction.squared_length + t.rule.fit_intercept
    cdef Py_ssize_t k, v, label = class_of(t, i)
    cdef uint64_t left = decision.moved if t.rule.capped else 0
    while left:
        k, left = lowest_bit(left), left & (left - 1)
        shares[k] = share_of(t, scores[k] if k == label else -scores[k], 0, length)
        if not usually(shares[k] != 0):
            return False
    for v in range(n_few // LANES):
        starts[v], rates[v] = v * LANES, vif_bit(1ULL << label >> v * LANES, vfill(rate), vfill(against(t, i, rate)))
        rates[v] = vmul(rates[v], vload(shares + v * LANES)) if t.rule.capped else rates[v]
        rates[v] = vif_bit(decision.moved >> v * LANES, rates[v], vfill(0))
    add_to_lanes(t, x, direction.bias, starts, rates, n_few // LANES, n_few)
    left = decision.moved if t.weights.sums else 0
    while left:
        k, left = lowest_bit(left), left & (left - 1)
        own_rate = rate if k == label else against(t, i, rate)
        add_to_sums(t, x, k, own_rate * shares[k] if t.rule.capped else own_rate, direction.bias)
    return True


cdef inline Py_ssize_t train_rows(Training* job, const char* values, Py_ssize_t first, Py_ssize_t last,
                                  Py_ssize_t n_few) noexcept nogil:
    """`n_few` is the padded number of classes. The weights of neighbouring columns are 8 further apart."""
    cdef Training t = job[0]  # a local copy can stay in registers
    cdef vec[MOST_CLASSES] totals
    cdef double[MOST_CLASSES] scores
    cdef const double* x
    cdef double[MOST_COLUMNS] widened
    cdef Py_ssize_t position, i, j, v, d = t.X.d, n_vectors = n_few // LANES
    cdef vec check = vfill(0)
    cdef Decision decision
    cdef Direction direction
    if settings_of(&t) == TEXTBOOK and not t.rule.joint:
        return train_textbook_rule(job, values, first, last, n_few)
    for position in range(first, last):
        prefetch_row(&t, values, position)
        i = visited(&t.X, position)
        x = as_doubles(&t, values, i, widened)
        for v in range(n_vectors):
            totals[v] = vmul(vfill(x[0]), vload(t.weights.values + v * LANES))
        for j in range(1, d):
            for v in range(n_vectors):
                totals[v] = vadd(totals[v], vmul(vfill(x[j]), vload(t.weights.values + j * (n_few + 8) + v * LANES)))
        for v in range(n_vectors):
            totals[v] = vadd(totals[v], vload(t.classes.bias + v * LANES))
            vstore(scores + v * LANES, totals[v])
            check = spoil(&t, check, totals[v], v)
        direction = dense_direction(&t, x, vectors_for(d))  # now, so that it is ready after a wrong guess
        decision = decide_classes(&t, scores, class_of(&t, i), 0, n_few)
        if decision.verdict > NO_UPDATE:
            x = t.row.direction if t.scaling.factor else x
            if not (update_jointly(&t, x, i, decision, direction, n_few) if t.rule.joint
                    else update_each(&t, x, i, scores, decision, direction, n_few)):
                last = position
                break
            count_update(&t, decision, position)
        t.counts.step += 1
    job.counts = t.counts
    return last if vsum(check) == 0 else -1


cdef inline Py_ssize_t train_textbook_rule(Training* job, const char* values, Py_ssize_t first, Py_ssize_t last,
                                           Py_ssize_t n_few) noexcept nogil:
    """Against the rest, most rows move some class, so this loop never asks: it adds each row to all classes, in the
    pass that scores the next row.
    """
    cdef Training t = job[0]
    cdef vec[MOST_CLASSES] totals, rates, bias
    cdef double[2][MOST_COLUMNS] widened
    cdef const double* x = as_doubles(&t, values, visited(&t.X, first), widened[~first & 1])
    cdef const double* before
    cdef Py_ssize_t position, i, j, v, d = t.X.d, n_vectors = n_few // LANES
    cdef vec zero = vfill(0), check = zero, added, scored, w, y, functional_margins
    cdef unsigned wrong, n_moved
    for v in range(n_vectors):
        rates[v], bias[v] = zero, vload(t.classes.bias + v * LANES)
    for position in range(first, last + 1):  # the turn after the last row only adds it
        prefetch_row(&t, values, position)
        i = visited(&t.X, min(position, last - 1))
        before, x, n_moved = x, as_doubles(&t, values, i, widened[position & 1]), 0
        for v in range(n_vectors):
            totals[v], bias[v] = zero, vadd(bias[v], rates[v])
        for j in range(d):
            added, scored = vfill(before[j]), vfill(x[j])
            for v in range(n_vectors):
                w = add_vector(t.weights.values, NULL, j * (n_few + 8) + v * LANES, added, rates[v], zero)
                totals[v] = vadd(totals[v], vmul(scored, w))
        if position == last:
            break
        for v in range(n_vectors):
            y = vload(t.classes.own_class + t.weights.K - class_of(&t, i) + v * LANES)
            functional_margins = vmul(y, vadd(totals[v], bias[v]))
            wrong = vat_most(functional_margins, zero)
            rates[v] = vif_bit(wrong, vmul(y, vfill(t.rule.eta0)), zero)
            n_moved += count_bits(wrong)
            check = spoil(&t, check, functional_margins, v)
        t.counts.mistakes += n_moved != 0
        t.counts.updates += n_moved
        if t.y.wrong:
            t.y.wrong[position] = n_moved != 0
    for v in range(n_vectors):
        vstore(t.classes.bias + v * LANES, bias[v])
    t.counts.step += last - first
    job.counts = t.counts
    return last if vsum(check) == 0 else -1


cdef inline Py_ssize_t train_few_classes(Training* t, const char* values, Py_ssize_t first,
                                         Py_ssize_t last) noexcept nogil:
    if t.weights.K <= 8:
        return train_rows(t, values, first, last, 8)
    if t.weights.K <= 16:
        return train_rows(t, values, first, last, 16)
    if t.weights.K <= 24:
        return train_rows(t, values, first, last, 24)
    return train_rows(t, values, first, last, 32)
