"""How a stream treats a rare class.

The many rows of a common class undo each update that a rare row makes, until the weights say nothing of the rare class,
or even rank it last. So their updates against it are damped. The weights then find its direction, but call too many
rows rare. The mean weights, which are the ones that predict, therefore shift its score down after each false alarm.

A shift is added to `sums`, so it is measured in scores times steps. Like any other change there, it fades as the mean
grows older, unless further false alarms renew it.
"""

from ..types import Floats

#: The steps after which the class totals are halved.
MEMORY = 2**15


def count(totals: Floats, label: int, weight: float, own_is_rare: bool, step: int) -> None:
    """Add a row to the class totals. They forget with time, to notice a class that turns rare, and with each rare row,
    to notice soon that one has turned common.
    """
    totals[label] += weight
    if own_is_rare:
        totals *= 0.9375
    if step % MEMORY == MEMORY - 1:
        totals *= 0.5


def is_rare(total: float, other_total: float, weight: float) -> bool:
    """Whether a class is rare beside another, even if it had one more row of this weight."""
    return 32 * (total + weight) < other_total


def damping(rival_total: float, own_total: float, weight: float) -> float:
    """The factor on a row's update that makes its class weigh only 16 times as much as a rare rival."""
    return 16 * (rival_total + weight) / own_total if is_rare(rival_total, own_total, weight) else 1.0


def change_of_shift(shift: float, margin: float, lead: float, relative_weight: float, false_alarm: bool) -> float:
    """What a mistake of the mean adds to a rare class's shift. `lead` is how far the wrong class was ahead.

    The steps are in proportion to the shift plus the margin, so they soon reach the size that heavy tails need, and a
    wild row counts no more than another. Only a narrow miss takes a step back: most rare rows may be beyond reach.
    """
    reach = margin + shift
    change = min(1.0, relative_weight / 8) * reach
    if false_alarm:
        return change
    return -min(change, shift) if 4 * lead < reach else 0.0
