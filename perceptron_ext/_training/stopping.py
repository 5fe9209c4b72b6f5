"""When to stop. The rule sees only counts of errors, so it depends on neither `eta0` nor the columns' units."""

import math
from collections.abc import Callable, Sequence

from .._validation.settings import DEFAULTS, Settings

#: The patience, in epochs without progress, for noisy data. It is the first number, plus one for each time that the
#: rows fit into the second, and at most the third.
NOISY = 2, 1_200, 15
#: The same for data that looks separable: its best epoch got at most one row wrong, or at most this share.
SEPARABLE, SEPARABLE_SHARE = (5, 120_000, 400), 0.025


class Stopping:
    """Stops after a run of epochs none of which cuts the fewest errors so far by the share `tol`."""

    def __init__(self, settings: Settings, n_rows: int) -> None:
        self.tol, self.given_patience, self.n_rows = settings.tol, settings.n_iter_no_change, n_rows
        # The classic rule's last weights are arbitrary unless it converged, so for it only no mistake is good enough.
        self.classic = settings.tol is None and settings.keep == "last" and settings.margin == 0
        self.classic &= not settings.early_stopping
        self.fewest, self.latest, self.stale = math.inf, math.inf, 0
        #: The first epoch after which training could end. Up to it, the inner loops may run many epochs in one call.
        self.next_review = settings.max_iter if self.tol is None else self.epochs_left(separable=False)

    def record(self, errors: Sequence[float]) -> None:
        """Note the errors of the next epochs."""
        self.latest = errors[-1]
        if self.classic:
            return
        share = 1 - (self.tol if self.tol is not None else DEFAULTS.tol or 0)
        for count in errors:
            self.stale += 1
            if count < self.fewest * share:
                self.fewest, self.stale = count, 0

    def ends(self, n_epochs: int, could_separate_later: Callable[[], bool]) -> bool:
        """Whether training ends after this many epochs."""
        if self.tol is None or n_epochs < self.next_review:
            return False
        more = self.epochs_left(separable=False)
        if more <= 0 and self.fewest <= max(1, SEPARABLE_SHARE * self.n_rows) and could_separate_later():
            # Go on in the hope of a separating line, and look for one each time that the epochs have tripled.
            more = min(self.epochs_left(separable=True), 2 * n_epochs)
        self.next_review += more
        return more <= 0

    def is_improving(self) -> bool:
        """Whether more epochs were likely to help, when `max_iter` ended training."""
        return self.latest > 0 if self.classic else self.stale < (self.given_patience or NOISY[0])

    def epochs_left(self, separable: bool) -> int:
        """How many more epochs without progress end training."""
        least, rows, most = SEPARABLE if separable else NOISY
        # The more errors remain, the less likely it is that a line exists.
        earned = rows // (self.n_rows * ((1 + int(self.fewest)) ** 2 if separable else 1))
        return (self.given_patience or min(most, least + earned)) - self.stale
