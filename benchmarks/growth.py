"""How a default fit's time and memory grow with ten times the rows, the columns or the non-zeros."""

import tracemalloc
import warnings
from functools import partial

from perceptron_ext import Perceptron

from . import data
from .timing import duration, seconds

GROWTH = {
    "Rows: 10,000 × 20": lambda times: data.dense(10_000 * times, 20),
    "Rows: 1,000,000 × 20": lambda times: data.dense(1_000_000 * times, 20),
    "Columns: 10,000 × 1,000": lambda times: data.dense(10_000, 1_000 * times),
    "Non-zeros: 50,000 rows of 20 in 2¹⁸": lambda times: data.zipf(50_000, 20 * times, 2**18),
}


def cost(X, y):
    """The time of five epochs, and the peak of what a fit allocates beside X."""
    fit = partial(Perceptron(max_iter=5, tol=None).fit, X, y)
    tracemalloc.start()
    fit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds(fit), peak


def main():
    warnings.simplefilter("ignore")
    print("| Ten times the | Time | Growth | Memory | Growth |\n|---|--:|--:|--:|--:|")
    for name, make in GROWTH.items():
        (time, memory), (more_time, more_memory) = (cost(*make(times)) for times in (1, 10))
        growth = f"{more_time / time:.1f}× | {memory / 1e6:.2f} MB | {more_memory / memory:.1f}×"
        print(f"| {name} | {duration(time)} | {growth} |", flush=True)


if __name__ == "__main__":
    main()
