"""The loop over epochs. It serves any form of the perceptron."""

from collections.abc import Callable
from typing import Generic, NamedTuple

from .._core.types import Examples
from .._validation.settings import Settings
from ..exceptions import ConvergenceWarning, warn
from .chunks import n_visits
from .progress import progress
from .selection import selection_for
from .stopping import Stopping
from .trainer import Trainer, Weights


class Outcome(NamedTuple, Generic[Weights]):
    weights: Weights
    errors: list[int]  # the mistakes of each epoch
    n_updates: int
    converged: bool
    unfinished: bool  # max_iter cut training short


def run_epochs(trainer: Trainer[Weights], settings: Settings, validation: Examples | None = None) -> Outcome[Weights]:
    """Train until an epoch changes nothing, progress stalls, or `max_iter` is reached."""
    if not settings.verbose:
        return _run(trainer, settings, validation, None)
    with progress(settings.max_iter) as report:
        return _run(trainer, settings, validation, report)


def _run(
    trainer: Trainer[Weights],
    settings: Settings,
    validation: Examples | None,
    report: Callable[[int, int], None] | None,
) -> Outcome[Weights]:
    stopping = Stopping(settings, n_visits(trainer.examples))
    selection = selection_for(trainer, settings, validation)
    one_by_one = report or selection.examines_each_epoch
    errors: list[int] = []
    n_updates, ended = 0, False
    while len(errors) < settings.max_iter and not ended:
        most = 1 if one_by_one else min(stopping.next_review, settings.max_iter) - len(errors)
        mistakes, updates = zip(*trainer.train(len(errors), most), strict=True)
        errors += mistakes
        n_updates += sum(updates)
        if report:
            report(len(errors), errors[-1])
        stopping.record(selection.examine(mistakes))
        settled = updates[-1] == 0 and not trainer.penalised  # no later epoch could differ
        ended = settled or selection.is_perfect or stopping.ends(len(errors), selection.could_separate_later)
    weights, converged = selection.result()
    return Outcome(weights, errors, n_updates, converged, not ended and not converged and stopping.is_improving())


def warn_if_unfinished(outcome: Outcome[Weights]) -> None:
    if outcome.unfinished:
        warn(
            ConvergenceWarning,
            f"Training reached max_iter={len(outcome.errors)} before it settled; the last epoch made "
            f"{outcome.errors[-1]} mistakes. Raise max_iter. If no line separates the classes, the classic rule never "
            "settles, while the default settings do.",
        )
