"""What `verbose` shows: a tqdm bar where tqdm is installed, else a line for each epoch."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(max_iter: int) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with each epoch's number and mistakes."""
    try:
        from tqdm.auto import tqdm
    except ImportError:
        yield lambda epoch, mistakes: print(f"Epoch {epoch}: {mistakes} mistakes", file=sys.stderr)
        return
    with tqdm(total=max_iter, desc="Training", unit="epoch") as bar:

        def report(epoch: int, mistakes: int) -> None:
            bar.set_postfix(mistakes=mistakes, refresh=False)
            bar.update()

        yield report
        bar.total = bar.n  # stopping early is finishing
