"""A second try at a class so rare that training has given up on it.

With a few positives in a thousand, the cheapest weights call every row negative, and their ranking of the rows can even
be inverted. More epochs with the common class weighted down find the direction in which the rare class lies. The scores
are then shifted towards the common class until the false alarms are gone, which keeps the ranking.
"""

import numpy as np

from .._core.types import Floats
from .._validation.settings import Settings
from .epochs import Outcome
from .trainer import Trainer

#: A class is rare with less than this share of the weight. It is missed if the errors come to this share of its own.
RARE, MISSED = 1 / 64, 0.9
#: In the second try, the common class weighs about this many times as much as the rare one.
ODDS = 32
#: The scores are shifted, at most so many times, while the errors exceed the rare class's weight by this factor.
MOST_SHIFTS, TOLERANCE = 5, 1.0625


def find_rare_class(
    trainer: Trainer, outcome: Outcome, settings: Settings, margin: float, n_epochs: int = 2
) -> Outcome:
    """The outcome itself, unless it misses a rare class. `margin` is the rule's, in the units of the scores."""
    if not (settings.plans_epochs and settings.fit_intercept) or outcome.weights.shape[1] > 1 or outcome.converged:
        return outcome
    totals, last_epoch = trainer.class_totals(), len(outcome.errors) + n_epochs
    rare, total, common = min(totals), sum(totals), int(totals[1] > totals[0])
    if not 0 < rare < RARE * total or last_epoch > settings.max_iter:
        return outcome
    if trainer.errors(outcome.weights, trainer.examples) < MISSED * rare:
        return outcome
    factors = np.ones(2)
    factors[common] = ODDS * rare / total
    trainer.reweigh(factors)
    trainer.restart_mean()
    errors, n_updates = list(outcome.errors), outcome.n_updates
    while len(errors) < last_epoch:
        for mistakes, updates in trainer.train(len(errors), last_epoch - len(errors)):
            errors.append(mistakes)
            n_updates += updates
    weights = _without_false_alarms(trainer, trainer.weights(average=True), rare, margin if common else -margin)
    return outcome._replace(weights=weights, errors=errors, n_updates=n_updates)


def _without_false_alarms(trainer: Trainer, weights: Floats, rare: float, common_score: float) -> Floats:
    """Move every score halfway to that of a plain row of the common class, until few enough rows are wrong."""
    for _ in range(MOST_SHIFTS):
        if trainer.errors(weights, trainer.examples) <= TOLERANCE * rare:
            break
        weights = weights * 0.5
        weights[-1] += 0.5 * common_score
    return weights
