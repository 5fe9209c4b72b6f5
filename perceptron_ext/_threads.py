"""How many threads to use, and sharing independent pieces of work among them."""

import functools
import os
import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import TypeVar

_Piece = TypeVar("_Piece")


def thread_count(n_jobs: int | None = None) -> int:
    """`n_jobs` as in scikit-learn, but None is every core that affinity, the CPU quota and OMP_NUM_THREADS allow."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    cores = min(cores, _cpu_quota() or cores)
    if n_jobs is not None:
        return max(1, cores + 1 + n_jobs)
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(limit)) if limit.isdecimal() and int(limit) else cores


def threads_worth(work: int, work_per_thread: int, n_jobs: int | None) -> int:
    """As many threads as `n_jobs` allows and as each get enough work to pay for waking them."""
    return min(thread_count(n_jobs), work // work_per_thread) if work >= 2 * work_per_thread else 1


@functools.cache
def _cpu_quota(membership: str = "/proc/self/cgroup", root: str = "/sys/fs/cgroup") -> int | None:
    """The cores that Linux control groups, such as a container's, grant this process; rounded up, and read once.

    The tightest quota among the process's group and its ancestors applies.
    """
    quotas = []
    for line in _read(membership).splitlines():
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers:  # version 2 of control groups
            top, files = root, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            top, files = f"{root}/cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        path = group.split("/")
        for depth in range(len(path)):
            words = " ".join(_read(os.path.join(top, *path[: depth + 1], file)) for file in files).split()
            if len(words) == 2 and all(word.isdecimal() for word in words):  # without a quota, "max" or "-1"
                quotas.append(-(-int(words[0]) // int(words[1])))
    return min(quotas, default=None)


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


class _ThreadPool:
    """Threads that wait for jobs. Waking one takes a third of the time of starting one."""

    def __init__(self) -> None:
        self.jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self.threads: list[threading.Thread] = []
        self.lock, self.closed = threading.RLock(), False

    def submit(self, jobs: Sequence[Callable[[], None]]) -> None:
        """Offer each job to a thread. Those for which the system allows no thread are dropped."""
        with self.lock:
            while not self.closed and len(self.threads) < len(jobs):
                thread = threading.Thread(target=self._serve, name="perceptron_ext", daemon=True)
                try:
                    thread.start()
                except RuntimeError:
                    break
                self.threads.append(thread)
            for job in jobs[: len(self.threads)]:
                self.jobs.put(job)

    def close(self) -> None:
        with self.lock:
            threads, self.threads, self.closed = self.threads, [], True
        for _ in threads:
            self.jobs.put(None)
        for thread in threads:
            thread.join()

    def _serve(self) -> None:
        while job := self.jobs.get():
            job()
            del job  # an idle thread must not keep the caller's arrays alive


_pool = _ThreadPool()


def _replace_pool() -> None:
    global _pool
    _pool = _ThreadPool()


def stop_threads() -> None:
    """End the waiting threads. The next job starts new ones."""
    pool = _pool
    _replace_pool()
    pool.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=stop_threads, after_in_child=_replace_pool)


def for_each(work: Callable[[_Piece], object], pieces: Sequence[_Piece], n_threads: int) -> None:
    """Call `work` once on each piece, in this thread and up to `n_threads - 1` others. Calls may be nested.

    The first error, or Ctrl-C, is raised at once, and the other threads end after their current piece.
    """
    if n_threads <= 1 or len(pieces) <= 1:
        for piece in pieces:
            work(piece)
        return
    numbers, taking = iter(range(len(pieces))), threading.Lock()
    errors: list[BaseException] = []

    def take() -> int | None:
        with taking:  # without the GIL, two threads could get the same item from one iterator
            return None if errors else next(numbers, None)

    def drain() -> None:
        try:
            while (number := take()) is not None:
                work(pieces[number])
        except BaseException as error:
            errors.append(error)

    def assist(busy: threading.Lock) -> None:
        if busy.acquire(blocking=False):
            drain()
            busy.release()

    # A thread holds its lock while it works. If the caller takes that lock first, the thread does nothing, so the
    # caller never waits for a thread that has not begun.
    locks = [threading.Lock() for _ in range(min(n_threads, len(pieces)) - 1)]
    try:
        _pool.submit([functools.partial(assist, busy) for busy in locks])
        drain()
        for busy in locks:
            if not errors:
                busy.acquire()
    except BaseException as error:
        errors.append(error)
    if errors:
        raise errors[0]
