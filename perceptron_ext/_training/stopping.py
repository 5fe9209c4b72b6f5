"""When to stop. The rule sees only counts of errors, so it depends on neither `eta0` nor the columns' units.

Training has two phases. The first ends when the errors stop falling. If the data then looks separable, a search for a
separating line follows, with a patience of its own.
"""

import math
from collections.abc import Callable, Sequence

from .._validation.settings import DEFAULTS, Settings

#: The patience, in epochs without progress, for noisy data. It is the first number, plus one for each time that the
#: rows fit into the second, and at most the third.
NOISY = 2, 1_200, 15
#: The planned epochs of the capped step, for two classes and for more: at most the first number, and otherwise 2 plus
#: the root of the times that the rows fit into the second.
PLANNED = (8, 50_000), (24, 400_000)
#: Data looks separable if its best epoch got at most this many rows wrong, or at most this share.
SEPARABLE_ERRORS, SEPARABLE_SHARE = 4, 0.025
#: The search is given about this many visits to rows, less the more errors remain, and at most this patience.
SEARCH_VISITS, SEARCH_PATIENCE = 120_000, 400
#: From this many rows, an epoch's count of mistakes is steady enough to act on by itself.
MANY_ROWS = 1000
#: With fewer rows than this for each column, a line through the training rows says little about new ones.
ROWS_PER_COLUMN = 10


class Stopping:
    """Follows the errors of the epochs. An epoch is progress if it cuts the fewest errors so far by the share `tol`."""

    def __init__(self, settings: Settings, n_rows: int, width: int, n_classes: int) -> None:
        self.tol, self.given_patience, self.n_rows = settings.tol, settings.n_iter_no_change, n_rows
        # The classic rule's last weights are arbitrary unless it converged, so for it only no mistake is good enough.
        self.classic = (
            settings.tol is None and settings.keep == "last" and not (settings.margin or settings.early_stopping)
        )
        most, visits = PLANNED[n_classes > 2]
        self.planned = min(most, 2 + math.isqrt(visits // n_rows)) if settings.plans_epochs else 0
        self.may_search = not self.planned or n_rows < MANY_ROWS or n_rows >= ROWS_PER_COLUMN * width
        self.searching = False
        self.n_epochs = self.stale = 0
        self.first = self.latest = self.fewest = math.inf
        #: The first epoch after which training could end. Up to it, the inner loops may run many epochs in one call.
        self.next_review = settings.max_iter if self.tol is None else self._first_phase_left()

    def record(self, errors: Sequence[float]) -> None:
        """Note the errors of the next epochs."""
        self.first, self.latest = self.first if self.n_epochs else errors[0], errors[-1]
        self.n_epochs += len(errors)
        if self.classic:
            return
        share = 1 - (self.tol if self.tol is not None else DEFAULTS.tol or 0)
        for count in errors:
            self.stale += 1
            if count < self.fewest * share:
                self.fewest, self.stale = count, 0

    def ends(self, could_separate_later: Callable[[], bool]) -> bool:
        """Whether training ends after the epochs so far."""
        if self.tol is None or self.n_epochs < self.next_review:
            return False
        more = 0 if self.searching else self._first_phase_left()
        if more <= 0 and self._looks_separable() and could_separate_later():
            # The weights are checked for a separating line each time that the epochs have tripled.
            self.searching, more = True, min(self._search_patience() - self.stale, 2 * self.n_epochs)
        self.next_review += more
        return more <= 0

    def is_improving(self) -> bool:
        """Whether more epochs were likely to help, when `max_iter` ended training."""
        if self.classic:
            return self.latest > 0
        return self.stale < (1 if self.planned else self.given_patience or NOISY[0])

    def _first_phase_left(self) -> int:
        """The fewest epochs that the first phase still runs."""
        if not self.planned:
            return (self.given_patience or noisy_patience(self.n_rows)) - self.stale
        left = max(self.planned - self.n_epochs, 1 - min(self.stale, 1))
        if self.n_rows < MANY_ROWS:
            return left
        # Mistakes that fall to a quarter show that the rows are being learned by heart.
        memorised = self.n_epochs >= 4 and 4 * self.latest <= self.first
        return 0 if memorised else min(left, max(1, 4 - self.n_epochs))

    def _looks_separable(self) -> bool:
        return self.may_search and self.fewest <= max(SEPARABLE_ERRORS, SEPARABLE_SHARE * self.n_rows)

    def _search_patience(self) -> int:
        earned = SEARCH_VISITS // (self.n_rows * (1 + int(self.fewest)) ** 4)
        return self.given_patience or min(SEARCH_PATIENCE, noisy_patience(self.n_rows) + earned)


def noisy_patience(n_rows: int) -> int:
    least, rows, most = NOISY
    return min(most, least + rows // n_rows)
