"""Everything that training carries from one row to the next."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._core.arithmetic import l1_share, running_total
from .._core.types import Array, Examples, Floats, Parameters, Rule, Scaling
from .._validation.settings import Settings
from .chunks import n_visits
from .scaling import column_scales, seen_columns


@dataclass
class State:
    """The running weights, in raw units, and what is known of the columns."""

    parameters: Parameters
    steps: int = 0  # rows visited, over all epochs
    l1: float = 0.0  # the l1 penalty of one step
    statistics: Floats | None = None  # of the columns; scaling.py describes them
    rows_seen: int = 0  # the number of rows in the statistics
    total_weight: float = 0.0  # the weight of those rows
    scaling: Scaling | None = None
    margin_unit: float = 0.0  # the mean weight of a row times its mean squared length

    @classmethod
    def start(cls, n_columns: int, n_classifiers: int, settings: Settings, initial: Floats | None = None) -> "State":
        state = cls(Parameters(np.zeros((n_columns + 1, n_classifiers)) if initial is None else initial.copy()))
        state.allocate(settings)
        return state

    def suits(self, settings: Settings) -> bool:
        """Whether training can go on under these settings with no change to the state."""
        return (
            (self.statistics is not None, self.scaling is not None) == (settings.needs_statistics, settings.scale)
            and (self.parameters.sums is not None) == (settings.keep == "average")
            and self.l1 == settings.penalty_strength * settings.l1_share
            and (settings.fit_intercept or not (self.scaling and len(self.scaling.centred)))
        )

    def allocate(self, settings: Settings) -> None:
        """Hold the arrays that these settings need, and no others."""
        weights, sums, absorbed = self.parameters
        d = len(weights) - 1
        if (self.statistics is None) == settings.needs_statistics:
            self.statistics = np.zeros((4, d)) if self.statistics is None else None
            self.rows_seen, self.total_weight, self.margin_unit = 0, 0.0, 0.0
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
            self, parameters=Parameters(*map(own, self.parameters)), statistics=own(self.statistics), scaling=scaling
        )

    def count_rows(self, examples: Examples) -> None:
        """Add the number and the weight of rows that have gone into the statistics."""
        weights, n = examples.sample_weight, n_visits(examples)
        self.rows_seen += n
        if weights is None and self.total_weight.is_integer():
            self.total_weight += n
        elif n:
            terms = (
                np.ones(n) if weights is None else weights.copy() if examples.rows is None else weights[examples.rows]
            )
            with np.errstate(over="ignore"):
                terms[0] += self.total_weight
                self.total_weight = np.add.accumulate(terms, out=terms).item(-1)

    def rule(self, settings: Settings, class_weights: Floats | None, width: int | None = None) -> Rule:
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
        return Rule(settings.eta0, margin, joint, settings.fit_intercept, False, period, decay, self.l1, rest)

    @np.errstate(all="ignore")
    def refresh(self, settings: Settings, carry_weights: bool, columns: Array | None = None) -> None:
        """Derive the scaling and the margin's unit from the statistics so far.

        Given `columns`, which must be sorted and include the centred ones, only their scaling changes.
        With `carry_weights`, each weight becomes what its updates would have made it under the new scale, so a poor
        early guess at a scale leaves no lasting mark. The score at the centre stays.
        """
        assert self.statistics is not None
        seen = seen_columns(self.statistics) if columns is None else columns
        centre, factor, length = column_scales(
            self.statistics[:, seen], self.rows_seen, settings.scale, settings.fit_intercept
        )
        if columns is None:
            self.margin_unit = self.total_weight / self.rows_seen * (length + settings.fit_intercept)
        if self.scaling is None:
            return
        if carry_weights:
            self._carry(self.scaling, seen, centre, factor)
        self.scaling.centre[seen], self.scaling.factor[seen] = centre, factor
        centred = np.flatnonzero(centre)
        centred = centred if isinstance(seen, slice) else seen[centred]
        self.scaling = self.scaling._replace(centred=centred.astype(np.int32))

    def _carry(self, old: Scaling, seen: Array | slice, centre: Floats, factor: Floats) -> None:
        ratio = np.where(old.factor[seen] > 0, factor / old.factor[seen], 1.0)[:, None]
        ratio *= ratio
        weights, sums, absorbed = self.parameters
        for array in (weights, sums):
            if array is not None:
                before = array[:-1][seen]
                after = before * ratio
                array[-1] += running_total(before * old.centre[seen, None] - after * centre[:, None])
                array[:-1][seen] = after
        if absorbed is not None:
            absorbed[seen] *= ratio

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
        return 1 / max(1, self.steps)

    def restart_from(self, start: Floats) -> None:
        """Go on from these weights, as if they had stood through all the steps so far."""
        weights, sums, absorbed = self.parameters
        weights[:] = start
        if sums is not None:
            sums[:] = 0
        if absorbed is not None:
            absorbed[:] = self._absorbed_by_now(start)
