"""The loop over epochs. It serves any form of the perceptron."""

from collections.abc import Callable
from typing import NamedTuple

from .._core.types import Examples, Floats
from .._validation.settings import Settings
from ..exceptions import ConvergenceWarning, warn
from .chunks import n_visits
from .progress import progress
from .selection import selection_for
from .stopping import MANY_ROWS, Stopping
from .trainer import Trainer


class Outcome(NamedTuple):
    weights: Floats
    errors: list[int]  # the mistakes of each epoch
    n_updates: int
    converged: bool
    unfinished: bool  # max_iter cut training short
    temperature: float | None = None


def run_epochs(trainer: Trainer, settings: Settings, n_classes: int, validation: Examples | None = None) -> Outcome:
    """Train until an epoch changes nothing, progress stalls, or `max_iter` is reached."""
    if not settings.verbose:
        return _run(trainer, settings, n_classes, validation, None)
    with progress(settings.max_iter) as report:
        return _run(trainer, settings, n_classes, validation, report)


def _run(
    trainer: Trainer,
    settings: Settings,
    n_classes: int,
    validation: Examples | None,
    report: Callable[[int, int], None] | None,
) -> Outcome:
    n_rows = n_visits(trainer.examples)
    stopping = Stopping(settings, n_rows, trainer.width, n_classes)
    selection = selection_for(trainer, settings, validation)
    one_by_one = report or selection.examines_each_epoch
    # Capped steps take a first epoch to come near the answer, so on many rows the mean is better without that epoch.
    skips_first = n_rows >= MANY_ROWS and settings.keep == "average" and settings.is_capped
    errors: list[int] = []
    n_updates, ended = 0, False
    while len(errors) < settings.max_iter and not ended:
        if skips_first and len(errors) == 1:
            trainer.restart_mean()
        most = (
            1
            if one_by_one or (skips_first and not errors)
            else min(stopping.next_review, settings.max_iter) - len(errors)
        )
        mistakes, updates = zip(*trainer.train(len(errors), most), strict=True)
        errors += mistakes
        n_updates += sum(updates)
        if report:
            report(len(errors), errors[-1])
        stopping.record(selection.examine(mistakes))
        settled = updates[-1] == 0 and not trainer.penalised  # no later epoch could differ
        ended = settled or selection.is_perfect or stopping.ends(selection.could_separate_later)
    weights, converged = selection.result()
    return Outcome(weights, errors, n_updates, converged, not ended and not converged and stopping.is_improving())


def warn_if_unfinished(outcome: Outcome) -> None:
    if outcome.unfinished:
        warn(
            ConvergenceWarning,
            f"Training reached max_iter={len(outcome.errors)} before it settled; the last epoch made "
            f"{outcome.errors[-1]} mistakes. Raise max_iter. If no line separates the classes, the classic rule never "
            "settles, while the default settings do.",
        )
