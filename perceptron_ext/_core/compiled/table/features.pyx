"""Rows of features from numbers and category codes, and each column's share of a score.

`_core/table_types.py` describes the layout, and `fallback/table/features.py` has the same calls in NumPy.
"""

from libc.stdint cimport int32_t, int64_t

ctypedef fused real:
    float
    double

ctypedef fused index:
    int32_t
    int64_t

# The fields of a row of `Layout.parts`, and of `Layout.bounds`.
cdef enum:
    FIRST, N_KNOTS, MISSING

cdef enum:
    LOW, HIGH, FILL, CENTRE


cdef inline Py_ssize_t put(
    real* values, int32_t* columns, Py_ssize_t count, Py_ssize_t feature, double value
) noexcept nogil:
    """Write a value into a dense row, or append it to sparse rows unless it is zero. Returns their new length."""
    if columns == NULL:
        values[feature] = <real>value
        return count
    values[count], columns[count] = <real>value, <int32_t>feature
    return count + (<real>value != 0)


cdef inline Py_ssize_t interval_of(double x, const double* knots, Py_ssize_t n_intervals) noexcept nogil:
    """The last interval that starts at or below x. The search has no branch that depends on x."""
    cdef Py_ssize_t first = 0, half
    while n_intervals > 1:
        half = n_intervals >> 1
        first += half & -<Py_ssize_t>(knots[first + half] <= x)
        n_intervals -= half
    return first


cdef inline Py_ssize_t encode_row(
    const double[:, ::1] cells, Py_ssize_t row, const int32_t[:, ::1] parts, const double[:, ::1] bounds,
    const double[:, ::1] knots, const double* heights, real* values, int32_t* columns, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t part, feature, k
    cdef double x, along
    cdef bint is_missing
    for part in range(cells.shape[0]):
        x, feature = cells[part, row], parts[part, FIRST]
        if parts[part, N_KNOTS] < 0:
            if x >= 0:
                feature += <Py_ssize_t>x
                count = put(values, columns, count, feature, heights[feature])
            continue
        is_missing = x != x
        x = bounds[part, FILL] if is_missing else x
        x = min(max(x, bounds[part, LOW]), bounds[part, HIGH])
        count = put(values, columns, count, feature, (x - bounds[part, CENTRE]) * heights[feature])
        if parts[part, N_KNOTS]:
            k = interval_of(x, &knots[part, 0], parts[part, N_KNOTS] - 1)
            along = (x - knots[part, k]) / (knots[part, k + 1] - knots[part, k])
            feature += 1 + k
            count = put(values, columns, count, feature, (1 - along) * heights[feature])
            count = put(values, columns, count, feature + 1, along * heights[feature + 1])
        if is_missing and parts[part, MISSING] >= 0:
            count = put(values, columns, count, parts[part, MISSING], heights[parts[part, MISSING]])
    return count


def fill_dense(const double[:, ::1] cells, layout, real[:, ::1] out):
    """Write the features of `cells`, which has a row for each part, into a matrix of zeros."""
    cdef const int32_t[:, ::1] parts = layout.parts
    cdef const double[:, ::1] bounds = layout.bounds, knots = layout.knots
    cdef const double[::1] heights = layout.heights
    cdef Py_ssize_t row
    with nogil:
        for row in range(cells.shape[1]):
            encode_row(cells, row, parts, bounds, knots, &heights[0], &out[row, 0], NULL, 0)


def fill_sparse(const double[:, ::1] cells, layout, real[::1] values, int32_t[::1] columns, int32_t[::1] starts):
    """Write the same features as sparse rows. `values` and `columns` have room for every row's most entries."""
    cdef const int32_t[:, ::1] parts = layout.parts
    cdef const double[:, ::1] bounds = layout.bounds, knots = layout.knots
    cdef const double[::1] heights = layout.heights
    cdef Py_ssize_t row, count = 0
    with nogil:
        starts[0] = 0
        for row in range(cells.shape[1]):
            count = encode_row(cells, row, parts, bounds, knots, &heights[0], &values[0], &columns[0], count)
            starts[row + 1] = <int32_t>count


def add_shares(
    const real[::1] values, const index[::1] columns, const index[::1] starts, const int32_t[::1] owners,
    const double[:, ::1] weights, double[:, :, ::1] shares
):
    """Add each entry of sparse rows, times its weights, to the shares of the column that owns its feature."""
    cdef Py_ssize_t row, entry, k
    cdef double* share
    cdef const double* weight
    with nogil:
        for row in range(shares.shape[0]):
            for entry in range(starts[row], starts[row + 1]):
                share, weight = &shares[row, owners[columns[entry]], 0], &weights[columns[entry], 0]
                for k in range(weights.shape[1]):
                    share[k] += values[entry] * weight[k]
