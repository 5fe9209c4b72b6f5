# The plain rule's decision, from scores that may be up to `bound` off the defined ones.
#
# The answer is UNSURE wherever that error could matter. With a bound of zero the scores are the defined ones.

from libc.math cimport INFINITY, NAN, fabs
from libc.stdint cimport uint64_t

from ..structs cimport Training, padded
from .vector cimport (LANES, count_bits, lowest_bit, promise, usually, vabs, vadd, vat_most, vec, vfill, vload, vmax,
                      vmul, vpeak, vsub)

cdef enum Verdict:
    UNSURE = -1
    NO_UPDATE = 0
    WITHIN_MARGIN = 1  # the row is right, but by no more than the margin
    MISTAKE = 2


cdef enum Settings:  # the loops have leaner forms for the first two
    TEXTBOOK
    DEFAULT
    OTHER


cdef struct Decision:
    int verdict
    double functional_margin  # under the joint rule,
    Py_ssize_t rival  # against this class
    Py_ssize_t n_moved  # the classes that the row moves are listed in `classes.moved`,
    uint64_t moved  # or, if they are few, are these bits


cdef inline int decide(const Training* t, double functional_margin, double bound) noexcept nogil:
    if usually(functional_margin - t.rule.threshold > bound):
        return NO_UPDATE
    if not usually(min(fabs(functional_margin), fabs(functional_margin - t.rule.threshold)) >= bound):
        return UNSURE
    return WITHIN_MARGIN + (functional_margin <= 0)


cdef inline Settings settings_of(const Training* t) noexcept nogil:
    cdef bint scaled = t.scaling.factor != NULL, averaged = t.weights.sums != NULL, shuffled = t.X.order != NULL
    if not t.rule.fit_intercept or t.rule.watch_mean:
        return OTHER
    if scaled and averaged and shuffled and t.rule.capped:
        return DEFAULT
    return OTHER if scaled or averaged or t.y.sample_weight != NULL or t.rule.margin != 0 else TEXTBOOK


cdef inline void assume(Training* t, Settings settings) noexcept nogil:
    """Restate what `settings_of` has found, so that the compiler drops the tests and the work that are not needed."""
    if settings == TEXTBOOK:
        t.scaling.factor = t.weights.sums = t.y.sample_weight = NULL
        t.rule.margin = t.rule.threshold = 0
    if settings == DEFAULT:
        promise(t.scaling.factor != NULL and t.weights.sums != NULL and t.X.order != NULL)
    if settings != OTHER:
        t.rule.fit_intercept, t.rule.watch_mean, t.rule.capped = True, False, settings == DEFAULT


cdef inline int class_of(const Training* t, Py_ssize_t i) noexcept nogil:
    """Row i's class, counted among the classifiers at hand; K if another thread has it."""
    return min(<size_t>(t.y.classes[i] - t.rule.first_class), <size_t>t.weights.K)


cdef inline void enter_classes(const Training* t) noexcept nogil:
    """Copy the biases to whole vectors. Their padding gives scores that never count: -∞ for the joint rule, else NaN.

    Read from `K - label` on, `own_class` singles out the true class with no store. For the joint rule it is -∞ among
    zeros, which hides that class from the search for a rival. Against the rest it is y, which is +1 among -1s.
    """
    cdef Py_ssize_t k, K = t.weights.K, at = t.X.d * t.weights.column_step, sums_at = t.X.d * t.weights.sums_column_step
    for k in range(padded(K)):
        if k >= K:
            t.classes.bias[k] = -INFINITY if t.rule.joint else NAN
            continue
        t.classes.bias[k] = t.weights.values[at + k * t.weights.class_step]
        t.classes.bias_sums[k] = t.weights.sums[sums_at + k * t.weights.sums_class_step] if t.weights.sums else 0
    for k in range(2 * padded(K) + 1):
        t.classes.own_class[k] = (-INFINITY if k == K else 0) if t.rule.joint else (1 if k == K else -1)


cdef inline void leave_classes(const Training* t) noexcept nogil:
    cdef Py_ssize_t k, at = t.X.d * t.weights.column_step, sums_at = t.X.d * t.weights.sums_column_step
    for k in range(t.weights.K):
        t.weights.values[at + k * t.weights.class_step] = t.classes.bias[k]
        if t.weights.sums:
            t.weights.sums[sums_at + k * t.weights.sums_class_step] = t.classes.bias_sums[k]


cdef inline Decision decide_each(const Training* t, const double* scores, Py_ssize_t n_scores, int label, double bound,
                                 bint few) noexcept nogil:
    """Each class against the rest: `decide`, a vector of classes at a time."""
    cdef const double* y = t.classes.own_class + t.weights.K - label
    cdef Py_ssize_t word, v, k
    cdef vec functional_margin, excess, bounds = vfill(bound)
    cdef uint64_t close = 0, wrong = 0, unsure = 0
    cdef Decision decision = Decision(0, 0, 0, 0, 0)
    for word in range((n_scores + 63) // 64):
        for v in range(min(n_scores - 64 * word, 64) // LANES):
            k = 64 * word + v * LANES
            functional_margin = vmul(vload(y + k), vload(scores + k))
            excess = vsub(functional_margin, vfill(t.rule.threshold))
            close |= <uint64_t>vat_most(excess, bounds) << v * LANES
            wrong |= vat_most(functional_margin, vfill(0))
            unsure |= vat_most(vabs(functional_margin), bounds) | vat_most(vabs(excess), bounds)
        if few:
            decision.moved, decision.n_moved = close, count_bits(close)
        while close and not few:
            t.classes.moved[decision.n_moved] = 64 * word + lowest_bit(close)
            decision.n_moved += 1
            close &= close - 1
    decision.verdict = WITHIN_MARGIN + (wrong != 0) if decision.n_moved else NO_UPDATE
    decision.verdict = UNSURE if bound != 0 and unsure else decision.verdict
    return decision


cdef inline Decision decide_jointly(const Training* t, const double* scores, Py_ssize_t n_scores, int label,
                                    double bound, bint few) noexcept nogil:
    """The true class against its strongest rival. Quick scores must leave no doubt which that is."""
    cdef const double* hidden = t.classes.own_class + t.weights.K - label
    cdef Py_ssize_t word, v, k, n_near = 0, rival = 0
    cdef vec behind, highest = vfill(-INFINITY)
    cdef uint64_t near
    for v in range(n_scores // LANES):
        highest = vmax(highest, vadd(vload(hidden + v * LANES), vload(scores + v * LANES)))
    cdef double strongest = vpeak(highest)
    cdef Decision decision = Decision(decide(t, scores[label] - strongest, bound), scores[label] - strongest, 0, 2, 0)
    if decision.verdict <= NO_UPDATE:
        return decision
    for word in range((n_scores + 63) // 64):
        near = 0
        for v in range(min(n_scores - 64 * word, 64) // LANES):
            k = 64 * word + v * LANES
            behind = vsub(vfill(strongest), vadd(vload(hidden + k), vload(scores + k)))
            near |= <uint64_t>vat_most(behind, vfill(bound)) << v * LANES
        if near and not n_near:
            rival = 64 * word + lowest_bit(near)
        n_near += count_bits(near)
    if few:
        decision.moved, decision.rival = 1ULL << label | 1ULL << rival, rival
    else:
        t.classes.moved[0], t.classes.moved[1] = label, rival
    if n_near != 1 and bound != 0:
        decision.verdict = UNSURE
    return decision


cdef inline Decision decide_classes(const Training* t, const double* scores, int label, double bound,
                                    Py_ssize_t n_few) noexcept nogil:
    """`n_few` is the padded number of classes if the loop is compiled for that number, and otherwise 0."""
    if t.rule.joint:
        return decide_jointly(t, scores, n_few or padded(t.weights.K), label, bound, n_few != 0)
    return decide_each(t, scores, n_few or padded(t.weights.K), label, bound, n_few != 0)


cdef inline void count_update(Training* t, Decision decision, Py_ssize_t position) noexcept nogil:
    t.counts.mistakes += decision.verdict == MISTAKE
    t.counts.updates += 1 if t.rule.joint else decision.n_moved
    if t.y.wrong:
        t.y.wrong[position] = decision.verdict == MISTAKE
