"""When to stop. The rule sees only counts of errors, so it depends on neither `eta0` nor the columns' units."""

from ._settings import Settings

#: Epochs without progress that any data is given, and the most that cheap epochs can earn.
LEAST_PATIENCE, MOST_PATIENCE = 3, 30
#: Beyond the least patience, this many rows may be visited without progress: on noisy data, and on data that
#: looks separable, which is when the best epoch gets at most this share of the rows wrong.
NOISY_ROWS, SEPARABLE_ROWS, SEPARABLE_SHARE = 2_000, 30_000, 0.03


class Stopping:
    """Stops after a run of epochs none of which cuts the fewest errors so far by the share `tol`."""

    def __init__(self, settings: Settings, n_rows: int) -> None:
        self.tol, self.given_patience, self.n_rows = settings.tol, settings.n_iter_no_change, n_rows
        self.fewest, self.stale = float("inf"), 0

    def record(self, errors: float) -> None:
        if errors < self.fewest * (1 - (0.01 if self.tol is None else self.tol)):
            self.fewest, self.stale = errors, 0
        else:
            self.stale += 1

    @property
    def improving(self) -> bool:
        return self.stale < (self.given_patience or LEAST_PATIENCE)

    def patience(self, separable: bool) -> int:
        if self.given_patience:
            return self.given_patience
        if separable:
            return LEAST_PATIENCE + min(10 * MOST_PATIENCE, SEPARABLE_ROWS // self.n_rows)
        return LEAST_PATIENCE + min(MOST_PATIENCE, NOISY_ROWS // self.n_rows)

    def looks_separable(self) -> bool:
        return self.fewest <= max(1, SEPARABLE_SHARE * self.n_rows)
