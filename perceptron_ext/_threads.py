"""Shares independent pieces of work among threads. No thread outlives a call, so a fork finds none."""

import os
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

_Piece = TypeVar("_Piece")


def thread_count(n_jobs: int | None) -> int:
    """`n_jobs` as in scikit-learn, but None is every core that affinity and OMP_NUM_THREADS allow."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs is None:
        limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        return min(cores, int(limit)) if limit.isdecimal() and int(limit) else cores
    return n_jobs if n_jobs > 0 else max(1, cores + 1 + n_jobs)


def for_each(work: Callable[[_Piece], object], pieces: Sequence[_Piece], n_threads: int) -> None:
    """Call `work` on each piece. The first error, or Ctrl-C, stops all threads after their current piece."""
    waiting = iter(pieces)
    errors: list[BaseException] = []

    def drain() -> None:
        try:
            for piece in waiting:
                if errors:
                    return
                work(piece)
        except BaseException as error:
            errors.append(error)

    threads = [threading.Thread(target=drain) for _ in range(min(n_threads, len(pieces)) - 1)]
    for thread in threads:
        thread.start()
    drain()
    for thread in threads:
        thread.join()
    if errors:
        raise errors[0]
