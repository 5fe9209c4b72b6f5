"""A second try at classes so rare that training has given up on them.

With a few positives in a thousand, the cheapest weights call every row negative, and their ranking of the rows can even
be inverted. More epochs with the common class weighted down find the direction in which a rare class lies. The scores
are then shifted towards the common class until the false alarms are gone, which keeps the ranking.

That takes one class which outweighs all others. Where several are common, the rare ones are recalibrated instead.
"""

import numpy as np

from .._core.arithmetic import running_total
from .._core.types import Floats
from .._validation.settings import Settings
from .epochs import Outcome
from .recalibration import recalibrated
from .trainer import Trainer

#: Classes are rare with less than this share of the weight. They are missed if the errors come to this share of theirs.
RARE, MISSED = 1 / 64, 0.9
#: In the second try, the common class weighs about this many times as much as the rare ones.
ODDS = 32
#: The scores are shifted, at most so many times, while the errors exceed the rare classes' weight by this factor.
MOST_SHIFTS, TOLERANCE = 5, 1.0625


def find_rare_class(
    trainer: Trainer, outcome: Outcome, settings: Settings, margin: float, n_epochs: int = 2
) -> Outcome:
    """The outcome itself, unless it misses a rare class. `margin` is the rule's, in the units of the scores."""
    if outcome.converged or not settings.helps_rare_classes(outcome.weights.shape[1]):
        return outcome
    totals = trainer.class_totals()
    common, several = totals.index(max(totals)), len(totals) > 2
    rare = float(running_total(np.array(totals[:common] + totals[common + 1 :])))
    share, has_room = rare / (rare + totals[common]), len(outcome.errors) + n_epochs <= settings.max_iter
    if 0 < share < RARE and has_room and trainer.errors(outcome.weights, trainer.examples) >= MISSED * rare:
        is_common = np.arange(len(totals)) == common
        outcome = _trained_on(trainer, outcome, np.where(is_common, ODDS * share, 1.0), n_epochs)
        common_scores = margin * (is_common if several else 2 * common - 1)
        weights = _without_false_alarms(trainer, outcome.weights, rare, common_scores)
    elif several and (revised := recalibrated(trainer, outcome.weights, totals)) is not None:
        weights = revised
    else:
        return outcome
    return outcome._replace(weights=weights, converged=trainer.separates(weights, trainer.examples))


def _trained_on(trainer: Trainer, outcome: Outcome, factors: Floats, n_epochs: int) -> Outcome:
    """The mean weights of more epochs, in which each class's weight is multiplied by its factor."""
    trainer.reweigh(factors)
    trainer.restart_mean()
    errors, n_updates, last_epoch = list(outcome.errors), outcome.n_updates, len(outcome.errors) + n_epochs
    while len(errors) < last_epoch:
        for mistakes, updates in trainer.train(len(errors), last_epoch - len(errors)):
            errors.append(mistakes)
            n_updates += updates
    return outcome._replace(weights=trainer.weights(average=True), errors=errors, n_updates=n_updates)


def _without_false_alarms(trainer: Trainer, weights: Floats, rare: float, common_scores: Floats | float) -> Floats:
    """Move every score halfway to that of a plain row of the common class, until few enough rows are wrong."""
    for _ in range(MOST_SHIFTS):
        if trainer.errors(weights, trainer.examples) <= TOLERANCE * rare:
            break
        weights = weights * 0.5
        weights[-1] += 0.5 * common_scores
    return weights
