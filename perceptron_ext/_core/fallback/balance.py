"""How a stream treats a rare class.

The many rows of a common class undo each update that a rare row makes, until the weights say nothing of the rare class,
or even rank it last. So their updates against it are damped. The weights then find its direction, but score it too
high. The mean weights, which are the ones that predict, therefore shift its score down.

A shift is added to `sums`, so it is measured in scores times steps. Like any other change there, it fades as the mean
grows older, unless later rows renew it.
"""

import math

import numpy as np

from ..arithmetic import exp, running_total
from ..types import Floats, Rule
from .perceptron import predict

#: The steps after which the class totals are halved.
MEMORY = 2**15


def is_rare(total: float, other_total: float, weight: float) -> bool:
    """Whether a class is rare beside another, even if it had one more row of this weight."""
    return 32 * (total + weight) < other_total


def damping(rival_total: float, own_total: float, weight: float) -> float:
    """The factor on a row's update that makes its class weigh only 16 times as much as a rare rival."""
    return 16 * (rival_total + weight) / own_total if is_rare(rival_total, own_total, weight) else 1.0


class ClassBalance:
    """Changes `Tracking.balance`, and the sums of the biases, in place. `age` is the number of steps in the mean."""

    def __init__(self, balance: Floats, sums: Floats | None, rule: Rule) -> None:
        assert sums is not None
        self.totals, self.shifts, self.bias_sums, self.rule = balance[0], balance[1], sums[-1], rule
        self.own_is_rare = self.any_is_rare = False

    def look_at(self, label: int, weight: float) -> None:
        """Find out whether the class of the next row is rare, and whether any is."""
        totals = self.totals.tolist()
        self.own_is_rare = is_rare(totals[label], max(totals), weight)
        self.any_is_rare = is_rare(min(totals), max(totals), weight)

    def shift_after_mistake(self, mean: list[float], label: int, weight: float, age: int) -> None:
        """Lower a rare class's score after a false alarm, and take a step back after a narrow miss.

        The steps are in proportion to the shift plus the margin, so they soon reach the size that heavy tails need,
        and a wild row counts no more than another. Wide misses do not count, as most rare rows may be beyond reach.
        """
        guess, rule = predict(mean), self.rule
        false_alarm = is_rare(self.totals.item(guess), self.totals.item(label), weight)
        if not (false_alarm or is_rare(self.totals.item(label), self.totals.item(guess), weight)):
            return
        lead = abs(mean[0]) if len(mean) == 1 else mean[guess] - mean[label]
        reach = age * rule.margin + self.shifts.item(guess if false_alarm else label)
        change = min(1.0, rule.eta0 * weight / rule.cap_unit / 8) * reach
        if false_alarm:
            self._shift(guess, change)
        elif 4 * (age * lead) < reach:
            self._shift(label, -change)

    def shift_to_true_odds(self, mean: list[float], label: int, weight: float, share: float, age: int) -> None:
        """Among several classes, a rare one that is never predicted can still take much of the probability.

        So its shift also takes Newton steps on the log loss of a sample, of which `share` is this row's part. The
        learned temperature must not change the weights, so these take a quarter of the margin. That is low, as a higher
        one would also shift the classes that can be told apart, and cost them recall.
        """
        temperature, totals = self.rule.margin / 4, self.totals.tolist()
        odds = exp(np.maximum(4 * (np.array(mean) - max(mean)) / self.rule.margin, -32.0))
        largest = max(totals)
        for k, probability in enumerate((odds / running_total(odds)).tolist()):
            if is_rare(totals[k], largest, weight):
                excess = share * (probability - (k == label))
                self._shift(k, age * temperature * excess * (weight / (totals[k] / 8 + weight)))

    def _shift(self, k: int, change: float) -> None:
        several, change = len(self.bias_sums) > 1, max(change, -self.shifts.item(k))
        self.shifts[k] += change
        self.bias_sums[k if several else 0] += change if several or k else -change

    def count(self, scores: list[float], label: int, weight: float, step: int) -> float:
        """Add the row to the totals, and return the factor on its update.

        The totals forget with time, to notice a class that turns rare. They also forget with each rare row, to notice
        soon that its class has turned common.
        """
        rival = 1 - label if len(scores) == 1 else predict([*scores[:label], -math.inf, *scores[label + 1 :]])
        factor = damping(self.totals.item(rival), self.totals.item(label), weight)
        self.totals[label] += weight
        if (kept := (0.9375 if self.own_is_rare else 1) * (0.5 if step % MEMORY == MEMORY - 1 else 1)) < 1:
            self.totals *= kept
        return factor
