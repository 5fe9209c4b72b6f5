"""The inner loops: what the packages `compiled` and `fallback` both provide.

The loops raise FloatingPointError at a score that is not finite. They trust labels and row numbers to be in range,
and, except in scoring, sparse rows to have passed `is_canonical`. An argument `rows` says which rows to visit and in
what order; None is all, as stored.
"""

from typing import Protocol

from .kernels import SupportRows
from .types import Array, Csr, Examples, Floats, Indices, Matrix, Parameters, Rule, Scaling, Tracking

class Learner(Protocol):
    """Applies a rule to parameters, in place. `step` is the number of rows visited before the call."""

    mean_start: int  # the step at which the mean of the weights was last restarted

    def __init__(self, parameters: Parameters, scaling: Scaling | None, rule: Rule) -> None: ...
    def train(self, examples: Examples, step: int) -> tuple[int, int]:
        """Visit the examples once. Returns the numbers of mistakes and of updates."""

    def train_epochs(
        self, examples: Examples, step: int, seed: int | None, first_epoch: int, n_epochs: int
    ) -> list[tuple[int, int]]:
        """`train` for each epoch, shuffled if there is a seed. Ends early after an epoch that changes nothing."""

    def train_share(
        self, examples: Examples, step: int, seed: int | None, first_epoch: int, n_epochs: int, first: int, wrong: Array
    ) -> list[tuple[int, int]]:
        """`train_epochs` on parameters that hold the classes from `first` on, each against the rest. Sets the byte in
        `wrong` of each visit that is a mistake. Compiled only: NumPy's loops gain nothing from threads.
        """

class StreamLearner(Protocol):
    """A Learner for streams, which also follows the columns, drift, rare classes and the temperature."""

    def __init__(self, parameters: Parameters, scaling: Scaling | None, rule: Rule, tracking: Tracking) -> None: ...
    def add_statistics(self, X: Matrix, rows: Indices | None) -> int:
        """Add rows to the column statistics. A column's first value sets its factor.

        Stops after the first row that holds a far value, and returns its place among the visits; else -1.
        """

    def learn(self, examples: Examples, step: int) -> tuple[int, int]:
        """Visit the examples once. Returns the numbers of mistakes and of updates."""

    def learn_row(self, X: object, label: int, sample_weight: float, step: int) -> int:
        """Both of the above for a row as `Scorer.classify_row` takes it. Returns 2 × updates + mistakes; or -1, having
        changed nothing, for other input or a value that is far or not moderate. Compiled only.
        """

class Scorer(Protocol):
    """Scores with `weights`, or if there are `sums` with `weights - sums * per_step`. May raise NotCanonical."""

    def __init__(self, weights: Floats, sums: Floats | None, labels: Array) -> None: ...
    def scores(self, X: Matrix, rows: Indices | None, per_step: float, out: Floats) -> None:
        """Write the defined scores."""

    def classify(self, X: Matrix, rows: Indices | None, per_step: float, out: Array) -> None:
        """Write, for each row, the int64 in `labels` of its class into the 8-byte items of `out`."""

    def classify_row(self, X: object, per_step: float) -> int:
        """The class number for an array of one row, or for the tuple of one sparse row's values and columns.

        It is -1 for any other input, and for a score that is not finite. Compiled only.
        """

class KernelBlock(Protocol):
    """Scaled rows, ready for a kernel. With `keep` they are laid out once, and `cache` may hold kernel values.

    `scores` (a row for each classifier) and `cache` have a column for each row of the block, up to a whole `GROUP`.
    """

    FEWEST_ROWS: int

    def __init__(
        self, X: Matrix, rows: Indices | None, support: SupportRows, keep: bool, cache: Floats | None
    ) -> None: ...
    def add(self, terms: Array, scores: Floats) -> None:
        """Add the terms to the scores, in order."""

    def train(self, learner: Learner, examples: Examples, step: int, scores: Floats, log: Array) -> tuple[int, ...]:
        """Visit the examples, whose X is the identity. Returns the numbers of mistakes, updates and logged terms.

        The block is kept, and holds all support rows or just the visited ones, whose terms then go to `log`.
        """

class Backend(Protocol):
    Learner: type[Learner]
    KernelBlock: type[KernelBlock]
    Scorer: type[Scorer]
    StreamLearner: type[StreamLearner]

    def read_lists(self, rows: list[object]) -> bytearray | None:
        """Equally long lists of Python's own floats and ints, as float64; None for anything else. Compiled only."""

    def shuffle(self, out: Indices, rows: Indices | None, seed: int, epoch: int) -> None:
        """Write the epoch's order of `rows`, or of `range(len(out))`."""

    def factorize(self, items: Array, codes: Indices, firsts: Indices) -> int:
        """Number the items by their bytes, in order of appearance, and write where each first stands.

        Returns how many there are, or -1 if `firsts` is too short.
        """

    def add_statistics(self, X: Matrix, rows: Indices | None, statistics: Floats, limits: Floats | None = None) -> None:
        """Add rows to the column statistics: over the non-zeros, their count, the first x₀, Σ (x - x₀) and Σ (x - x₀)².

        A finite value that is further from its column's typical value than the reach counts as the typical one.
        """

    def column_limits(self, X: Matrix, rows: Indices | None, reach_factor: float, limits: Floats) -> None:
        """Fill in two rows of zeros: each column's typical non-zero, and a multiple of the range of its non-zeros.

        The range leaves out up to four values at each end, and the typical value is its middle.
        """

    def squared_lengths(self, X: Matrix, rows: Indices | None, lengths: Floats) -> None:
        """Write each raw row's squared length, added in column order."""

    def softmax(self, scores: Floats, temperature: float, out: Floats) -> None:
        """Write each row's probabilities. The scores have a column for each classifier."""

    def fit_temperature(self, scores: Floats, labels: Indices, sample_weight: Floats | None) -> float:
        """The temperature at which these scores have the least log loss."""

    def compact_columns(self, columns: Array, width: int, ranks: Array, used: Indices, counts: Indices) -> int:
        """Write the distinct columns to `used` in order, the rank of each entry's column among them, and the number of
        entries with each to `counts`, which holds zeros. Returns how many there are. The columns must be in range.
        """

    def sort_rows(self, X: Csr, values: Array, columns: Array) -> None:
        """Copy rows that are in range to the same places in these arrays, each in stable order of its columns."""

    def within(self, X: Matrix, low: float, high: float) -> bool:
        """Whether every value is zero or has a magnitude from `low` to `high`."""

    def is_canonical(self, X: Matrix) -> bool:
        """False for sparse rows that would raise NotCanonical."""
