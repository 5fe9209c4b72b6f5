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

# The rows that are encoded together, part by part, while their entries stay in the cache.
cdef enum:
    TILE = 64


cdef struct Tile:
    Py_ssize_t n_rows
    Py_ssize_t width  # the entries of a row


cdef inline void encode_category(
    const double* codes, Tile tile, int32_t first, const double* heights, real* values, int32_t* columns
) noexcept nogil:
    cdef Py_ssize_t row
    cdef int32_t code, feature
    for row in range(tile.n_rows):
        code = <int32_t>codes[row]
        feature = first + max(code, 0)
        values[row * tile.width], columns[row * tile.width] = <real>(heights[feature] * (code >= 0)), feature


cdef inline void encode_line(
    const double* cells, Tile tile, int32_t feature, const double* bounds, double height, double* clipped,
    real* values, int32_t* columns
) noexcept nogil:
    """Also write the filled and clipped numbers, for their hats."""
    cdef Py_ssize_t row
    cdef double x, low = bounds[LOW], high = bounds[HIGH], fill = bounds[FILL], centre = bounds[CENTRE]
    for row in range(tile.n_rows):
        x = cells[row]
        x = x if x == x else fill
        x = x if x > low else low
        clipped[row] = x if x < high else high
    for row in range(tile.n_rows):
        values[row * tile.width], columns[row * tile.width] = <real>((clipped[row] - centre) * height), feature


cdef inline void encode_hats(
    const double* clipped, Tile tile, int32_t first, const double* knots, Py_ssize_t n_knots, const double* heights,
    real* values, int32_t* columns
) noexcept nogil:
    """Each row's two hats. All the rows take each step of the search for their interval together, with no branch."""
    cdef Py_ssize_t row, k, half, n_intervals = n_knots - 1
    cdef Py_ssize_t intervals[TILE]
    cdef double along
    for row in range(tile.n_rows):
        intervals[row] = 0
    while n_intervals > 1:
        half = n_intervals >> 1
        for row in range(tile.n_rows):
            intervals[row] += half & -<Py_ssize_t>(knots[intervals[row] + half] <= clipped[row])
        n_intervals -= half
    for row in range(tile.n_rows):
        k = intervals[row]
        along = (clipped[row] - knots[k]) / (knots[k + 1] - knots[k])
        values[row * tile.width], columns[row * tile.width] = <real>((1 - along) * heights[k]), <int32_t>(first + k)
        values[row * tile.width + 1] = <real>(along * heights[k + 1])
        columns[row * tile.width + 1] = <int32_t>(first + k + 1)


cdef inline void encode_flag(
    const double* cells, Tile tile, int32_t feature, double height, real* values, int32_t* columns
) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(tile.n_rows):
        values[row * tile.width], columns[row * tile.width] = <real>(height * (cells[row] != cells[row])), feature


def encode(const double[:, ::1] cells, layout, real[:, ::1] values, int32_t[:, ::1] columns):
    """Write the entries of each row. `cells` has a row for each part, and a column for each row of the table."""
    cdef const int32_t[:, ::1] parts = layout.parts
    cdef const double[:, ::1] bounds = layout.bounds, knots = layout.knots
    cdef const double[::1] heights = layout.heights
    cdef double clipped[TILE]
    cdef Py_ssize_t top = 0, part, at
    cdef int32_t first, n_knots, flag
    cdef const double* x
    cdef Tile tile
    with nogil:
        while top < cells.shape[1]:
            tile, at = Tile(min(<Py_ssize_t>TILE, cells.shape[1] - top), values.shape[1]), 0
            for part in range(cells.shape[0]):
                first, n_knots, flag = parts[part, FIRST], parts[part, N_KNOTS], parts[part, MISSING]
                x = &cells[part, top]
                if n_knots < 0:
                    encode_category(x, tile, first, &heights[0], &values[top, at], &columns[top, at])
                else:
                    encode_line(
                        x, tile, first, &bounds[part, 0], heights[first], clipped, &values[top, at], &columns[top, at]
                    )
                at += 1
                if n_knots > 0:
                    encode_hats(
                        clipped, tile, first + 1, &knots[part, 0], n_knots, &heights[first + 1], &values[top, at],
                        &columns[top, at]
                    )
                    at += 2
                if flag >= 0:
                    encode_flag(x, tile, flag, heights[flag], &values[top, at], &columns[top, at])
                    at += 1
            top += TILE


def scatter(const real[:, ::1] values, const int32_t[:, ::1] columns, real[:, ::1] out):
    """Write each row's entries into a dense matrix of zeros."""
    cdef Py_ssize_t row, entry
    with nogil:
        for row in range(values.shape[0]):
            for entry in range(values.shape[1]):
                out[row, columns[row, entry]] = values[row, entry]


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
