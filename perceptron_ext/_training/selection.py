"""Which weights a fit returns: those at its end, the pocket algorithm's, or the best on held-out rows."""

from collections.abc import Sequence

from .._core.types import Examples, Floats
from .._validation.settings import Settings
from .chunks import n_visits
from .stopping import ROWS_PER_COLUMN
from .trainer import Trainer

#: Up to this many rows, the data may be all that there is, as with a logic gate.
TRUTH_TABLE = 32


class Selection:
    """Follows the epochs, and chooses the weights to return."""

    examines_each_epoch = True
    is_perfect = False  # it holds weights that no later epoch could better

    def examine(self, mistakes: Sequence[int]) -> Sequence[float]:
        """Take note of the latest epochs, and return the errors by which the stopping rule judges them."""
        raise NotImplementedError

    def could_separate_later(self) -> bool:
        """Whether it is worth training on for weights that get every training row right."""
        raise NotImplementedError

    def result(self) -> tuple[Floats, bool]:
        """The chosen weights, and whether they get every training row right."""
        raise NotImplementedError


class FinalWeights(Selection):
    """The mean or the last weights. In place of a mean that gets a row wrong, the last weights if they get none."""

    examines_each_epoch = False

    def __init__(self, trainer: Trainer, tries_last: bool) -> None:
        self.trainer, self.tries_last = trainer, tries_last
        self.chosen: tuple[Floats, bool] | None = None

    def examine(self, mistakes: Sequence[int]) -> Sequence[float]:
        self.chosen = None
        return mistakes

    def could_separate_later(self) -> bool:
        return not self.result()[1]

    def result(self) -> tuple[Floats, bool]:
        self.chosen = self.chosen or self._choose()
        return self.chosen

    def _choose(self) -> tuple[Floats, bool]:
        trainer = self.trainer
        weights = trainer.weights(average=True)
        if trainer.separates(weights, trainer.examples):
            return weights, True
        if self.tries_last and trainer.separates(last := trainer.weights(average=False), trainer.examples):
            return last, True
        return weights, False


class BestEpoch(Selection):
    """Keeps the weights of the epoch that made the fewest errors on some rows."""

    best: Floats

    def __init__(self, trainer: Trainer, examined: Examples) -> None:
        self.trainer, self.examined = trainer, examined
        self.fewest: float | None = None

    def _offer_weights(self, later_wins_ties: bool) -> float:
        """Count the errors of the present weights, and keep them if they are the best so far."""
        weights = self.trainer.weights(average=True)
        errors = self.trainer.errors(weights, self.examined)
        if self.fewest is None or errors < self.fewest or (later_wins_ties and errors == self.fewest):
            self.best, self.fewest = weights, errors
        return errors

    def result(self) -> tuple[Floats, bool]:
        return self.best, self.trainer.separates(self.best, self.trainer.examples)


class Pocket(BestEpoch):
    """The pocket algorithm: the first epoch's weights with the fewest training errors."""

    def examine(self, mistakes: Sequence[int]) -> Sequence[float]:
        self.is_perfect = self._offer_weights(later_wins_ties=False) == 0
        return mistakes

    def could_separate_later(self) -> bool:
        return True


class Validation(BestEpoch):
    """Early stopping: the errors on held-out rows choose the weights, and decide when to stop."""

    def examine(self, mistakes: Sequence[int]) -> Sequence[float]:
        # A few held-out rows often tie, and the weights that trained longer are then the better choice.
        return [self._offer_weights(later_wins_ties=True)]

    def could_separate_later(self) -> bool:
        return False


def selection_for(trainer: Trainer, settings: Settings, validation: Examples | None) -> Selection:
    if validation:
        return Validation(trainer, validation)
    if settings.keep == "best":
        return Pocket(trainer, trainer.examples)
    # Where the rows can be learned by heart, last weights that get them all right are worse on new rows than the mean.
    # A truth table has no new rows.
    n_rows = n_visits(trainer.examples)
    trustworthy = not settings.is_capped or n_rows >= ROWS_PER_COLUMN * trainer.width or n_rows <= TRUTH_TABLE
    return FinalWeights(trainer, settings.keep == "average" and trustworthy)
