"""The values that cross between Python and the inner loops of either backend."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int32]


class Csr(NamedTuple):
    """Sparse rows: float32 or float64 values, with `columns` and `starts` both int32 or both int64."""

    values: Array
    columns: Array
    starts: Array
    shape: tuple[int, int]


#: Sparse rows, or a float64, float32 or uint8 matrix in C order. Scoring takes Fortran order too.
Matrix: TypeAlias = Array | Csr


class Examples(NamedTuple):
    """Labelled rows. `rows` says which to visit and in what order; None is all, as stored."""

    X: Matrix
    labels: Indices
    sample_weight: Floats | None = None
    rows: Indices | None = None


class Parameters(NamedTuple):
    """What training changes. Each array has a row for each column of X, then the bias; a column for each classifier.

    `sums` is Σ (steps before a change) × (the change), so the mean over all steps is `weights - sums * (1 / steps)`.
    `absorbed` is what the l1 penalty has taken from each weight so far.
    """

    weights: Floats
    sums: Floats | None = None
    absorbed: Floats | None = None


class Scaling(NamedTuple):
    """Training sees a value x as `(x - centre) * factor`. `centred` lists the columns whose centre is not zero."""

    centre: Floats
    factor: Floats
    centred: Indices


class Rule(NamedTuple):
    """The learning rule, in raw units."""

    eta0: float
    margin: float = 0.0
    joint: bool = False
    fit_intercept: bool = True
    zero_is_positive: bool = False  # a positive row with a score of exactly 0 is then no mistake
    period: int = 0  # the penalty is applied after each `period` steps; 0 is no penalty
    decay: float = 1.0  # the l2 penalty: each period multiplies the weights by this
    l1: float = 0.0  # the l1 penalty of one step, in scaled units
    rest_factors: Floats | None = None  # for each class, a factor on its rows' updates of the other classes
    cap_unit: float = 0.0  # eta0 times the mean sample weight if steps are capped, and otherwise 0
    diagonal: Floats | None = None  # in the dual form, each row's squared length: the kernel of the row with itself

    @property
    def threshold(self) -> float:
        """A row whose functional margin is above this makes no update. A capped step only ever nears the margin."""
        return 0.875 * self.margin if self.cap_unit else self.margin


class Tracking(NamedTuple):
    """What a stream follows beside the weights. Its arrays change in place."""

    statistics: Floats | None
    #: The step at which the mean was last restarted, two sums of evidence for drift, the temperature, its curvature,
    #: and the weight of a row that counts as one in the evidence.
    tracker: Floats
    resist: bool  # wild values are clipped in the statistics
    drift: bool  # the mean restarts once newer weights have clearly done better
    calibrate: bool  # the temperature is learned
    #: Two rows with a value for each class: the recent weight of its examples, and how far the mean shifts its score.
    #: None if rare classes are treated like any other. It needs `drift`.
    balance: Floats | None = None


def evidence_needed(n_weights: int) -> int:
    """The evidence at which a stream counts as drifted. A larger model's last weights are noisier, so it needs more."""
    return max(16, 4 + 4 * n_weights.bit_length())


def aligned(array: Any) -> Any:
    """The array, or a copy if unpickling has left it at an address that its items may not have."""
    return array if array is None or array.flags.aligned else array.copy()


class NotCanonical(Exception):
    """A sparse row's bounds or columns are out of range, or its columns do not strictly increase."""


#: `within` up to this is the test that values are finite.
LARGEST = float(np.finfo(np.float64).max)
#: Below this a value cannot give a column its scale: its square would underflow.
SMALLEST_SCALE = 1e-140
#: A value is far if, scaled, it is larger than this. A stream then checks whether its scales still hold.
FAR = 16.0
#: A row whose scores lie this many times as far apart as a typical row's holds a typo, and says nothing of the odds.
WILD_RANGE = 64.0
#: The largest value, rate or sample weight in a batch that a stream learns in place, since it cannot overflow.
MODERATE = 1e20
#: A column needs this many non-zeros in the sample before any of its values counts as wild.
FEWEST_VALUES = 8
