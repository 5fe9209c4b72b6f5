"""Everything that training carries from one row to the next."""

import sys
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._core.arithmetic import l1_share, running_total
from .._core.types import Array, Floats, Parameters, Rule, Scaling
from .._validation.settings import Settings

#: The places in `State.tracker`, which the inner loops of a stream change from row to row. They hold the step from
#: which the mean counts; two sums of evidence that the mean is out of date; the temperature, or 0 if there is none;
#: the curvature of the log loss in the temperature, which says how well that is known; and the evidence's unit.
MEAN_START, EVIDENCE, TEMPERATURE, CURVATURE, EVIDENCE_UNIT = 0, slice(1, 3), 3, 4, 5
#: The row of `State.balance` that holds what has been added to the sums of the biases.
SHIFTS = 1


@dataclass
class State:
    """The running weights, in raw units, and what is known of the columns."""

    parameters: Parameters
    steps: int = 0  # rows visited, over all epochs
    l1: float = 0.0  # the l1 penalty of one step
    tracker: Floats = field(default_factory=lambda: np.zeros(6))
    balance: Floats | None = None  # of the classes in a stream, as `Tracking` describes it
    statistics: Floats | None = None  # of the columns; scaling.py describes them
    rows_seen: int = 0  # the number of rows in the statistics
    total_weight: float = 0.0  # the weight of those rows
    shortest: float = 0.0  # the least squared length, other than 0, among the first rows of a stream
    longest: float = 0.0  # the greatest
    scaling: Scaling | None = None
    outgrown_at: int = 0  # the step at which a row of a stream last showed a scale to be outgrown
    shared_factor: float = 0.0  # of all the columns, if they share a scale. It is final, so it needs no statistics
    mean_weight: float = 0.0  # of a row, when the scaling was last derived
    margin_unit: float = 0.0  # that weight times a scaled row's mean squared length, or twice that

    @classmethod
    def start(cls, n_columns: int, n_classifiers: int, settings: Settings, initial: Floats | None = None) -> "State":
        state = cls(Parameters(np.zeros((n_columns + 1, n_classifiers)) if initial is None else initial.copy()))
        state.allocate(settings)
        return state

    def suits(self, settings: Settings) -> bool:
        """Whether training can go on under these settings with no change to the state."""
        return (
            (self.statistics is not None, self.scaling is not None)
            == (self._needs_statistics(settings), settings.scale)
            and (self.parameters.sums is not None) == (settings.keep == "average")
            and (self.temperature is not None) == settings.probability
            and self.l1 == settings.penalty_strength * settings.l1_share
            and (settings.fit_intercept or not (self.scaling and len(self.scaling.centred)))
        )

    def _needs_statistics(self, settings: Settings) -> bool:
        return settings.needs_statistics and not (settings.scale and self.shared_factor)

    def allocate(self, settings: Settings) -> None:
        """Hold the arrays that these settings need, and no others."""
        weights, sums, absorbed = self.parameters
        d = len(weights) - 1
        if (self.statistics is None) == self._needs_statistics(settings) or (self.shared_factor and not settings.scale):
            self.statistics = np.zeros((4, d)) if settings.needs_statistics else None
            self.rows_seen = 0
            self.total_weight = self.mean_weight = self.margin_unit = self.shared_factor = 0.0
        if (self.temperature is None) == settings.probability:
            self.tracker[TEMPERATURE], self.tracker[CURVATURE] = settings.probability, 0.0
        if (self.scaling is None) == settings.scale:
            self.scaling = Scaling(np.zeros(d), np.zeros(d), np.empty(0, np.int32)) if self.scaling is None else None
        if (sums is None) == (settings.keep == "average"):
            sums = np.zeros(weights.shape) if sums is None else None
        # The l1 penalty is a total over all steps. If its strength changes, what it has absorbed so far is converted to
        # the new strength, so that the change acts only on later steps.
        before, self.l1 = self.l1, settings.penalty_strength * settings.l1_share
        if not self.l1:
            absorbed = None
        elif absorbed is None:
            absorbed = self._absorbed_by_now(weights) if self.steps else np.zeros((d, weights.shape[1]))
        elif self.l1 != before:
            with np.errstate(all="ignore"):
                absorbed = absorbed / before * self.l1
        self.parameters = Parameters(weights, sums, absorbed)

    @np.errstate(all="ignore")
    def _absorbed_by_now(self, weights: Floats) -> Floats:
        """What the l1 penalty has absorbed, if these weights are what it has left after all the steps so far."""
        return np.sign(weights[:-1]) * (self.l1 * self.steps * (self.scaling.factor[:, None] if self.scaling else 1.0))

    def copy(self) -> "State":
        def own(array: Any) -> Any:
            return None if array is None else np.array(array, order="C")

        scaling = self.scaling and Scaling(*map(own, self.scaling))
        return replace(
            self,
            parameters=Parameters(*map(own, self.parameters)),
            tracker=own(self.tracker),
            balance=own(self.balance),
            statistics=own(self.statistics),
            scaling=scaling,
        )

    def rule(
        self, settings: Settings, class_weights: Floats | None, width: int | None = None, zero_is_positive: bool = False
    ) -> Rule:
        """The settings in the units of the weights. `width` is that of X, if the state lacks its empty columns."""
        # The penalty touches every weight, so the wider the rows, the rarer it is applied.
        strength = settings.penalty_strength
        period = max(32, (width + 1 if width else len(self.parameters.weights)) // 16) if strength else 0
        margin = settings.margin * settings.eta0 * self.margin_unit
        if not margin < np.inf:
            raise FloatingPointError
        joint, decay = settings.multiclass == "joint", 1 / (1 + period * strength * (1 - settings.l1_share))
        # Against the rest, as in scikit-learn, a class's weight counts only where it is the positive class.
        rest = None
        if class_weights is not None and len(class_weights) > 2 and not joint:
            rest = 1 / np.maximum(class_weights, np.finfo(np.float64).tiny)
        cap_unit = settings.eta0 * self.mean_weight if margin and settings.is_capped else 0.0
        return Rule(
            settings.eta0,
            margin,
            joint,
            settings.fit_intercept,
            zero_is_positive,
            period,
            decay,
            self.l1,
            rest,
            cap_unit,
        )

    @np.errstate(all="ignore")
    def result(self, average: bool = True, columns: Array | None = None) -> Floats:
        """A new array of the weights to predict with: their mean if it is kept, and zero where l1 has made them so.

        Given `columns`, which must be sorted and include the centred ones, just those rows and the bias.
        """
        weights, sums, absorbed = self.parameters
        some = slice(None) if columns is None else columns
        rows = slice(None) if columns is None else np.concatenate([columns, [-1]])
        if average and sums is not None:
            result = sums[rows] * -self.per_step
            result += weights[rows]
        else:
            result = np.array(weights[rows])
        if absorbed is not None:
            free = weights[:-1][some] + absorbed[some]
            cleared = free == l1_share(free, self.l1 * self.steps, self.scaling and self.scaling.factor[some])
            if self.scaling:
                centre = self.scaling.centre[some]
                centred = np.flatnonzero(centre != 0)
                result[-1] += running_total(result[centred] * cleared[centred] * centre[centred, None])
            result[:-1] *= ~cleared
        return result

    @property
    def per_step(self) -> float:
        """One over the number of steps in the mean."""
        return 1 / (self.steps - self.tracker.item(MEAN_START) or 1)

    @property
    def mean_start(self) -> int:
        return int(self.tracker.item(MEAN_START))

    @property
    def temperature(self) -> float | None:
        return self.tracker.item(TEMPERATURE) or None

    def trust_temperature(self, temperature: float) -> None:
        """Take on the temperature of a fit. A stream then revises it as if it had found it from a few hundred rows."""
        self.tracker[TEMPERATURE], self.tracker[CURVATURE] = temperature, 64 * (self.mean_weight or 1)

    def rows_until_refresh(self) -> int:
        """The rows that a stream learns before it next revises its scaling, which it does after rows 1, 2, 4, 8, …."""
        return sys.maxsize if self.statistics is None else (1 << self.rows_seen.bit_length()) - self.rows_seen

    def note_lengths(self, shortest: float, longest: float) -> None:
        """Widen the range of the rows' squared lengths to hold these."""
        if longest > 0:
            self.shortest, self.longest = min(self.shortest or shortest, shortest), max(self.longest, longest)

    def restart_mean(self) -> None:
        """Let the mean forget the steps so far. The temperature is then no longer well known."""
        if self.parameters.sums is not None:
            self.parameters.sums.fill(0.0)
        if self.balance is not None:
            self.balance[SHIFTS] = 0.0
        self.tracker[MEAN_START], self.tracker[EVIDENCE], self.tracker[CURVATURE] = self.steps, 0.0, 0.0

    def settle_on(self, chosen: Floats) -> None:
        """Make the weights that a fit has chosen the state's own, so that a stream does not take them for an edit."""
        if np.count_nonzero(chosen != self.result()):
            self.restart_from(chosen)

    def restart_from(self, start: Floats) -> None:
        """Go on from these weights, as if they had stood through all the steps so far."""
        weights, sums, absorbed = self.parameters
        weights[:] = start
        if sums is not None:
            sums[:] = 0
        if absorbed is not None:
            absorbed[:] = self._absorbed_by_now(start)
