"""When to stop. The rule sees only counts of errors, so it depends on neither `eta0` nor the columns' units."""

import math
from collections.abc import Iterable

from .._validation.settings import Settings

#: The epochs without progress that noisy data is given: the least, one more for each time that an epoch fits in this
#: many rows, and the most.
NOISY = 2, 1_200, 15
#: The same for data that looks separable: its best epoch got at most one row wrong, or at most this share.
SEPARABLE, SEPARABLE_SHARE = (5, 120_000, 400), 0.025


class Stopping:
    """Stops after a run of epochs none of which cuts the fewest errors so far by the share `tol`."""

    def __init__(self, settings: Settings, n_rows: int) -> None:
        self.tol, self.given_patience = settings.tol, settings.n_iter_no_change
        self.n_rows = n_rows
        self.fewest, self.stale = math.inf, 0

    def record(self, errors: Iterable[float]) -> None:
        """Note the errors of the next epochs."""
        share = 1 - (0.02 if self.tol is None else self.tol)
        for count in errors:
            self.stale += 1
            if count < self.fewest * share:
                self.fewest, self.stale = count, 0

    @property
    def improving(self) -> bool:
        return self.stale < (self.given_patience or NOISY[0])

    @property
    def looks_separable(self) -> bool:
        return self.fewest <= max(1, SEPARABLE_SHARE * self.n_rows)

    def epochs_left(self, separable: bool) -> int:
        """How many more epochs without progress end training."""
        least, rows, most = SEPARABLE if separable else NOISY
        # The more errors remain, the less likely it is that a line exists.
        earned = rows // (self.n_rows * ((1 + int(self.fewest)) ** 2 if separable else 1))
        return (self.given_patience or min(most, least + earned)) - self.stale
