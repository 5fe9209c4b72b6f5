"""The seam: what `numpy_loops` and each compiled module provide.

The loops raise FloatingPointError at a score that is not finite. They trust labels and row numbers to be in range,
and, except in scoring, sparse rows to have passed `is_canonical`.
"""

from typing import Protocol

from .kernels import SupportRows
from .types import Array, Csr, Examples, Floats, Indices, Matrix, Parameters, Rule, Scaling

class Learner(Protocol):
    """Applies a rule to parameters, in place. `step` is the number of rows visited before the call."""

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
        """`train_epochs` on tables that hold the classes from `first` on, each against the rest. Sets the byte in
        `wrong` of each visit that is a mistake. Compiled only: NumPy's loops gain nothing from threads.
        """

class Scorer(Protocol):
    """Scores with `weights`, or if there are `sums` with `weights - sums * per_step`. May raise NotCanonical."""

    def __init__(self, weights: Floats, sums: Floats | None, names: Array) -> None: ...
    def scores(self, X: Matrix, rows: Indices | None, per_step: float, out: Floats) -> None:
        """Write the defined scores."""

    def classify(self, X: Matrix, rows: Indices | None, per_step: float, out: Array) -> None:
        """Write, for each row, the int64 in `names` of its class into the 8-byte items of `out`."""

class KernelBlock(Protocol):
    """Scaled rows, ready for a kernel. With `keep` they are laid out once, and `cache` may hold kernel values.

    `scores` (a row for each classifier) and `cache` have a column for each row of the panel, up to a whole `GROUP`.
    """

    FEWEST_ROWS: int

    def __init__(
        self, X: Matrix, rows: Indices | None, basis: SupportRows, keep: bool, cache: Floats | None
    ) -> None: ...
    def add(self, terms: Array, scores: Floats) -> None:
        """Add the terms to the scores, in order."""

    def train(self, learner: Learner, examples: Examples, step: int, scores: Floats, log: Array) -> tuple[int, ...]:
        """Visit the examples, whose X is the identity. Returns the numbers of mistakes, updates and logged terms.

        The panel is kept, and holds the whole basis or just the visited rows; then their terms are written to `log`.
        """

class Backend(Protocol):
    Learner: type[Learner]
    KernelBlock: type[KernelBlock]
    Scorer: type[Scorer]

    def read_lists(self, rows: list[object]) -> bytearray | None:
        """Equally long lists of Python's own floats and ints, as float64; None for anything else. Compiled only."""

    def shuffle(self, out: Indices, rows: Indices | None, seed: int, epoch: int) -> None:
        """Write the epoch's order of `rows`, or of `range(len(out))`."""

    def factorize(self, items: Array, codes: Indices, firsts: Indices) -> int:
        """Number the items by their bytes, in order of appearance, and write where each first stands.

        Returns how many there are, or -1 if `firsts` is too short.
        """

    def observe(self, X: Matrix, rows: Indices | None, statistics: Floats) -> None:
        """Add rows to the column statistics."""

    def follow(self, X: Matrix, rows: Indices | None, statistics: Floats, scaling: Scaling | None) -> int:
        """`observe` for a stream, where a column's first value sets its factor.

        Stops after the first row that holds a far value, and returns its place among the visits; else -1.
        """

    def sort_rows(self, X: Csr, values: Array, columns: Array) -> None:
        """Copy rows that are in range to the same places in these arrays, each in stable order of its columns."""

    def within(self, X: Matrix, low: float, high: float) -> bool:
        """Whether every value is zero or has a magnitude from `low` to `high`."""

    def is_canonical(self, X: Matrix) -> bool:
        """False for sparse rows that would raise NotCanonical."""
