"""The loop over epochs: when it ends, and which weights it returns. It serves any form of the perceptron."""

import math
from collections.abc import Callable
from typing import Generic, NamedTuple, Protocol, TypeVar

from .._core.types import Examples
from .._validation.settings import Settings
from ..exceptions import ConvergenceWarning, warn
from .chunks import n_visits
from .progress import progress
from .stopping import Stopping

Weights = TypeVar("Weights")


class Trainer(Protocol[Weights]):
    """One form of the perceptron, set up on its training rows."""

    examples: Examples
    penalised: bool

    def train(self, first_epoch: int, most: int) -> list[tuple[int, int]]:
        """Run from one to `most` epochs, and give each one's mistakes and updates."""

    def weights(self, average: bool) -> Weights:
        """A snapshot of the mean weights, if those are kept and asked for, else of the last."""

    def errors(self, weights: Weights, examples: Examples) -> float: ...

    def separates(self, weights: Weights, examples: Examples) -> bool: ...


class Outcome(NamedTuple, Generic[Weights]):
    weights: Weights
    errors: list[int]
    n_updates: int
    converged: bool
    unfinished: bool  # max_iter cut training short


def run_epochs(trainer: Trainer[Weights], settings: Settings, validation: Examples | None = None) -> Outcome[Weights]:
    """Train until an epoch changes nothing, progress stalls, or `max_iter` is reached."""
    if not settings.verbose:
        return _run(trainer, settings, validation, None)
    with progress(settings.max_iter) as report:
        return _run(trainer, settings, validation, report)


def warn_if_unfinished(outcome: Outcome[Weights]) -> None:
    if outcome.unfinished:
        warn(
            ConvergenceWarning,
            f"Training reached max_iter={len(outcome.errors)} before it settled; the last epoch made "
            f"{outcome.errors[-1]} mistakes. Raise max_iter. If no line separates the classes, the classic rule never "
            "settles, while the default settings do.",
        )


def _run(
    trainer: Trainer[Weights],
    settings: Settings,
    validation: Examples | None,
    report: Callable[[int, int], None] | None,
) -> Outcome[Weights]:
    examples = trainer.examples
    # Early stopping and the pocket algorithm examine each epoch's weights, and keep the best.
    examined = validation or (examples if settings.keep == "best" else None)
    stopping = Stopping(settings, n_visits(examples))
    # The plain rule's last weights are arbitrary unless it converged, so with it any mistake is unfinished business.
    plain = settings.tol is None and settings.keep == "last" and settings.margin == 0
    errors: list[int] = []
    n_updates, pocket, pocket_errors, final = 0, None, math.inf, None
    ended, review = False, settings.max_iter if settings.tol is None else stopping.epochs_left(separable=False)
    while len(errors) < settings.max_iter and not ended:
        most = 1 if examined or report else min(review, settings.max_iter) - len(errors)
        mistakes, updates = zip(*trainer.train(len(errors), most), strict=True)
        errors += mistakes
        n_updates += sum(updates)
        if not validation and not plain:
            stopping.record(mistakes)
        ended, final = updates[-1] == 0 and not trainer.penalised, None
        if report:
            report(len(errors), errors[-1])
        if examined:
            weights = trainer.weights(average=True)
            wrong = trainer.errors(weights, examined)
            if validation:
                stopping.record([wrong])
            # Few validation rows often tie, and the longer-trained weights are then the better bet.
            if pocket is None or wrong < pocket_errors or (validation and wrong == pocket_errors):
                pocket, pocket_errors = weights, wrong
            ended = ended or (not validation and wrong == 0)
        if not ended and settings.tol is not None and len(errors) == review:
            more = stopping.epochs_left(separable=False)
            if more <= 0 and stopping.looks_separable and not validation:
                # Go on in the hope of a separating line, and look for one each time that the epochs have tripled.
                more = min(stopping.epochs_left(separable=True), 2 * len(errors))
                final = None if examined else _final_weights(trainer, settings)
                if final and final[1]:
                    more = 0
            ended, review = more <= 0, review + more
    if pocket is not None:
        weights, converged = pocket, trainer.separates(pocket, examples)
    else:
        weights, converged = final or _final_weights(trainer, settings)
    unfinished = not ended and not converged and (errors[-1] > 0 if plain else stopping.improving)
    return Outcome(weights, errors, n_updates, converged, unfinished)


def _final_weights(trainer: Trainer[Weights], settings: Settings) -> tuple[Weights, bool]:
    """The weights to keep, and whether they get every training row right: if only the last weights do, those."""
    weights = trainer.weights(average=True)
    if trainer.separates(weights, trainer.examples):
        return weights, True
    if settings.keep == "average":
        last = trainer.weights(average=False)
        if trainer.separates(last, trainer.examples):
            return last, True
    return weights, False
