"""Shares independent pieces of work among threads."""

import functools
import os
import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import TypeVar

_Piece = TypeVar("_Piece")


class _ThreadPool:
    """Threads that wait for jobs. Waking one takes a third of the time of starting one."""

    def __init__(self) -> None:
        self.jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self.threads: list[threading.Thread] = []

    def serve(self) -> None:
        while job := self.jobs.get():
            job()
            del job  # or it would keep the caller's arrays alive

    def hire(self, n_threads: int) -> None:
        while len(self.threads) < n_threads:
            thread = threading.Thread(target=self.serve, name="perceptron_ext", daemon=True)
            try:
                thread.start()
            except RuntimeError:  # the system allows no more threads, and the caller's own does the work
                return
            self.threads.append(thread)


_pool = _ThreadPool()


def _replace_pool() -> None:
    global _pool
    _pool = _ThreadPool()


def stop_threads() -> None:
    """End the waiting threads. The next job hires new ones."""
    jobs, threads = _pool.jobs, list(_pool.threads)
    _replace_pool()
    for _ in threads:
        jobs.put(None)
    for thread in threads:
        thread.join()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=stop_threads, after_in_child=_replace_pool)


def thread_count(n_jobs: int | None) -> int:
    """`n_jobs` as in scikit-learn, but None is every core that affinity and OMP_NUM_THREADS allow."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs is None:
        limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        return min(cores, int(limit)) if limit.isdecimal() and int(limit) else cores
    return n_jobs if n_jobs > 0 else max(1, cores + 1 + n_jobs)


def threads_worth(work: int, work_per_thread: int, n_jobs: int | None) -> int:
    """As many threads as `n_jobs` allows and as each get enough work to pay for waking them."""
    return min(thread_count(n_jobs), work // work_per_thread) if work >= 2 * work_per_thread else 1


def for_each(work: Callable[[_Piece], object], pieces: Sequence[_Piece], n_threads: int) -> None:
    """Call `work` on each piece. The first error, or Ctrl-C, is raised at once; others end their current piece."""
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

    def assist(turn: threading.Lock) -> None:
        if turn.acquire(blocking=False):
            drain()
            turn.release()

    # Whoever takes a turn's lock first has it, so the caller never waits for a thread that has not begun.
    pool, turns = _pool, [threading.Lock() for _ in range(min(n_threads, len(pieces)) - 1)]
    try:
        pool.hire(len(turns))
        for turn in turns[: len(pool.threads)]:
            pool.jobs.put(functools.partial(assist, turn))
        drain()
        for turn in turns:
            if not errors:
                turn.acquire()
    except BaseException as error:
        errors.append(error)
    if errors:
        raise errors[0]
