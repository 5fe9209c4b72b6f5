"""Times a call of ours beside its peers', and prints the ratios as a table."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

TURNS = 3


class Case(NamedTuple):
    name: str
    ours: Callable[[], object]
    peers: dict[str, Callable[[], object]]
    reads: tuple[np.ndarray, int] | None = None  # an array, and how often the job must read it
    exempt: bool = False  # reported, but left out of the summary


class Result(NamedTuple):
    name: str
    ours: float
    peer: str
    theirs: float
    shares: list[float]  # of the speed at which one core, and all cores, can merely read the input
    exempt: bool

    @property
    def ratio(self):
        return self.theirs / self.ours


def seconds(call, budget=0.3):
    """The best of the runs that start within the budget. Quick calls are timed in batches."""
    best, batch, spent = float("inf"), 1, 0.0
    while spent < budget:
        start = time.perf_counter()
        for _ in range(batch):
            call()
        elapsed = time.perf_counter() - start
        best, spent = min(best, elapsed / batch), spent + elapsed
        batch = max(1, int(0.002 / best))
    return best


def read_seconds(X):
    """The least time in which one core, and all cores, read an array: by NumPy's maximum or by BLAS."""
    flat, times = X.ravel("K"), []
    for n_threads in (1, os.cpu_count()):
        with ThreadPoolExecutor(n_threads) as pool, threadpool_limits(n_threads):
            ways = [partial(lambda parts: list(pool.map(np.max, parts)), np.array_split(flat, n_threads))]
            times.append(min(seconds(way, 0.1) for way in ways + [partial(flat.dot, flat)] * (flat.dtype.kind == "f")))
    return times


def measure(case):
    # The machine's speed drifts, so we and the peers take turns.
    calls, best = [case.ours, *case.peers.values()], [float("inf")] * (1 + len(case.peers))
    for _ in range(TURNS):
        time.sleep(0.15)  # BLAS's threads spin for a while after their work, and would slow ours
        # A slower call gets more time, so that it too has several tries.
        for place, call in enumerate(calls):
            best[place] = min(best[place], seconds(call, min(0.4, 0.1 + 5 * best[place])))
    ours, (theirs, peer) = best[0], min(zip(best[1:], case.peers, strict=True))
    large = case.reads and case.reads[0].nbytes >= 2**26
    limits = [limit * case.reads[1] for limit in read_seconds(case.reads[0])] if large else []
    return Result(case.name, ours, peer, theirs, [limit / ours for limit in limits], case.exempt)


def duration(value):
    value = float(f"{value:.3g}")
    unit, factor = ("s", 1) if value >= 1 else ("ms", 1e3) if value >= 1e-3 else ("µs", 1e6)
    return f"{value * factor:.3g} {unit}"


def geometric_mean(results):
    return float(np.exp(np.mean([np.log(result.ratio) for result in results])))


def report(title, cases):
    """Measure the cases one by one, print their table, and return the results."""
    print(f"\n### {title}\n\n| Case | Ours | Fastest peer | Ratio | Read limit |\n|---|--:|--:|--:|--:|")
    results = []
    for case in cases:
        results.append(result := measure(case))
        share = " / ".join(f"{share:.0%}" for share in result.shares)
        ratio = f"({result.ratio:.1f}×)" if result.exempt else f"{result.ratio:.1f}×"
        peer = f"{duration(result.theirs)} {result.peer}".strip()
        print(f"| {result.name} | {duration(result.ours)} | {peer} | {ratio} | {share} |", flush=True)
    if counted := [result for result in results if not result.exempt]:
        worst = min(result.ratio for result in counted)
        print(f"\nGeometric mean {geometric_mean(counted):.1f}×, worst {worst:.1f}×.")
    return results
