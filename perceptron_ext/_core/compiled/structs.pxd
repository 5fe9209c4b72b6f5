# The plain C values that pass between the modules that Python calls and the vector loops in fast/.
# Every pointer is taken from a typed memoryview, or is a scratch array with an allocation of its own.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t


cdef extern from "cpu.h" nogil:
    int cpu_level()


cdef struct Matrix:
    const void* values
    const void* columns  # NULL for dense rows, as is `starts`
    const void* starts
    int value_size, index_size  # in bytes; `index_size` is 0 for dense rows
    Py_ssize_t n_rows, d, n_values
    Py_ssize_t row_step, column_step  # of dense rows, in values
    const int32_t* order  # the rows to visit, or NULL for all in turn
    Py_ssize_t n_visits


cdef enum Form:
    BROKEN  # sparse rows reach beyond their arrays, or have a column out of range
    UNSORTED
    CANONICAL  # each row's columns strictly increase


# Training. types.py explains the fields of Rule and Scaling.

cdef struct Rule:
    double eta0, margin, cap_unit, decay, l1
    double threshold  # a row whose functional margin is above this makes no update
    bint capped, joint, fit_intercept, zero_is_positive
    bint watch_mean  # a stream wants to see each row on which the last and the mean weights disagree
    double* class_totals  # of such a stream, if it looks after rare classes; see balance.pyx
    Py_ssize_t period
    int first_class  # of the classifiers at hand, when threads share the classes out


cdef struct Counts:
    int64_t step, mean_start  # the rows visited so far, and before the mean of the weights was last restarted
    int64_t mistakes, updates


cdef struct Labels:
    const int32_t* classes
    const double* sample_weight  # may be NULL, as may the next two
    const double* rest_factors
    uint8_t* wrong  # for each visit, whether it was a mistake


cdef struct Scaling:
    const double* centre
    const double* factor  # NULL without scaling
    const int32_t* centred
    Py_ssize_t n_centred


cdef enum Layout:
    BY_COLUMN  # the K weights of each column side by side, as Python holds them
    BY_CLASS  # the weights of each classifier side by side


cdef enum:  # the limits of dense rows that train BY_COLUMN
    MOST_CLASSES = 32
    MOST_COLUMNS = 48


cdef struct Weights:
    double* values
    double* sums  # NULL unless the mean is kept; for dense rows they are always BY_CLASS
    Layout layout
    Py_ssize_t K  # the number of classifiers
    Py_ssize_t class_step, column_step, sums_class_step, sums_column_step  # the distances between neighbours


cdef struct ClassScratch:  # all but the last two are padded to whole vectors
    double* bias
    double* bias_sums
    double* scores  # of two rows
    double* own_class  # see fast/decide.pxd
    int32_t* moved  # the classes that a row moves,
    double* rates  # and the signed rate of each


cdef struct RowScratch:
    double* direction
    double* by_column  # for a sparse row's values; between rows it is zero in the centred columns


cdef struct Float32Weights:  # see fast/many_classes.pxd
    float* values
    float* largest


cdef struct Training:
    Matrix X
    Labels y
    Rule rule
    Scaling scaling
    Weights weights
    Counts counts
    ClassScratch classes
    RowScratch row
    Float32Weights float32
    double largest_product  # see fast/two_classes.pxd


cdef struct StreamColumns:
    double* statistics
    const double* centre
    const double* factor  # NULL without scaling
    double far
    bint resist
    double* draft  # scratch for the statistics, with each row padded


cdef enum:
    STATISTICS_ROWS = 16  # the dense rows that are added to the statistics at a time


# Prediction.

cdef struct Scoring:
    Matrix X
    const double* weights  # d + 1 rows of K
    Py_ssize_t K
    const double* labels  # if set, the output is the 8 bytes that stand for the winning class, not the scores
    double* out
    double* scores  # scratch for the scores of a tile of rows,
    double* tile  # and for its values


cdef enum:
    MOST_TILE_ROWS = 16
    TILE_COLUMNS = 64


cdef enum Status:
    DONE
    NOT_FINITE
    NOT_CANONICAL


# The dual form. fast/kernel_block.pxd explains strips and lines.

cdef enum Kernel:  # in the order of kernels.KERNELS
    LINEAR
    POLY
    RBF
    PRECOMPUTED


cdef struct SupportRows:
    Kernel kernel
    double gamma, coef0
    int degree
    const double* values
    const int32_t* columns
    const int32_t* starts
    const double* lengths


cdef struct Term:
    int32_t row, classifier
    double coefficient


cdef struct Strips:
    bint kept  # all strips are laid out; otherwise there is room for one, and each is laid out when it is needed
    Py_ssize_t count, n_lines
    double* values
    int32_t* line_of  # for each column
    double longest  # the largest squared length that a row may have


cdef struct KernelCache:
    double* values  # for each slot, the kernel of one support row with all rows of the block
    int32_t* slot_of  # for each support row, counting from 1
    Py_ssize_t n_slots, n_filled


cdef struct Block:
    Matrix X
    SupportRows support
    Strips strips
    KernelCache cache


cdef struct FastPaths:  # fast/paths.pyx fills this in, and says what each entry does
    Py_ssize_t (*train)(Training* job, Py_ssize_t first, Py_ssize_t last) noexcept nogil
    Status (*score)(Scoring* job) noexcept nogil
    void (*row_dots)(const double* weights, Py_ssize_t K, const double* values, const int32_t* columns, Py_ssize_t n,
                     double* out) noexcept nogil
    void (*add_statistics)(const Matrix* X, double* statistics, const double* limits) noexcept nogil
    Py_ssize_t (*add_stream_statistics)(const Matrix* X, const StreamColumns* columns, Py_ssize_t first) noexcept nogil
    void (*add_extremes)(const Matrix* X, double* extremes) noexcept nogil
    void (*exp)(double* values, Py_ssize_t n) noexcept nogil
    bint (*within)(const Matrix* X, double low, double high) noexcept nogil
    Form (*form)(const Matrix* X) noexcept nogil
    bint (*sort_rows)(const Matrix* X, void* values, void* columns) noexcept nogil
    void (*shuffle)(int32_t* out, Py_ssize_t n, uint64_t seed, uint64_t epoch, int32_t* scratch) noexcept nogil
    Py_ssize_t (*count_lines)(Block* block) noexcept nogil
    bint (*lay_out)(Block* block) noexcept nogil
    bint (*add_terms)(Block* block, const Term* terms, Py_ssize_t n, double* scores, Py_ssize_t stride,
                      Py_ssize_t first_row) noexcept nogil
    Py_ssize_t strip_rows


cdef enum:
    N_EXTREMES = 5  # the highest values that are kept of each column, and the lowest: see statistics.pyx


cdef enum:  # the shuffle's blocks and windows: see fallback/order.py
    BLOCK_ROWS = 32
    WINDOW_BLOCKS = 1024


cdef inline Py_ssize_t padded(Py_ssize_t n) noexcept nogil:
    """A count of doubles, rounded up to whole vectors of any instruction set."""
    return (n + 7) & ~7
