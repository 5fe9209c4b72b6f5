"""Training on Dask in 8 blocks: held-out accuracy beside `fit`'s, and the time with one and two workers."""

import time

import dask
import dask.array as da
import numpy as np
from dask.distributed import Client, LocalCluster, wait

from perceptron_ext import Perceptron, distributed

from . import data

N_BLOCKS = 8


def in_blocks(X):
    return da.from_array(X, chunks=(-(-X.shape[0] // N_BLOCKS), -1), asarray=False)


def accuracies(name, seed, by_class):
    """On a quarter of the rows, held out: the accuracy of `fit` and of Dask in percent, and Dask's epochs."""
    X, y = data.real(name)
    test, train = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 4])
    if by_class:
        train = train[np.argsort(y[train], kind="stable")]
    models = Perceptron().fit(X[train], y[train]), distributed.fit(Perceptron(), in_blocks(X[train]), y[train])
    return *(100 * model.score(X[test], y[test]) for model in models), models[1].n_iter_


def large():
    """Made on the workers: 400,000 × 100, with 10 classes."""
    X = da.random.default_rng(0).standard_normal((400_000, 100), chunks=(400_000 // N_BLOCKS, -1))
    return X, (X[:, :10] + X[:, 10:20] * X[:, 20:30]).argmax(axis=1)


def timed(train, X, y):
    start = time.perf_counter()
    model = train(Perceptron(), X, y)
    return f"{time.perf_counter() - start:.3g} s, {model.n_iter_} epochs"


def main():
    print("| Data | Rows | fit | Dask | Worst gap | Epochs |\n|---|---|--:|--:|--:|--:|")
    for name in ("a9a", "letter"):
        for by_class in (False, True):
            with dask.config.set(scheduler="synchronous"):
                plain, mixed, epochs = np.array([accuracies(name, seed, by_class) for seed in range(5)]).T
            figures = f"{plain.mean():.2f} | {mixed.mean():.2f} | {(mixed - plain).min():+.2f} | {epochs.mean():.0f}"
            print(f"| {name} | {'sorted by class' if by_class else 'shuffled'} | {figures} |")

    sets = {name: (in_blocks(data.real(name)[0]), da.from_array(data.real(name)[1])) for name in ("a9a", "letter")}
    sets["400,000 × 100, 10 classes"] = large()
    times = {name: [timed(Perceptron.fit, *dask.compute(X, y))] for name, (X, y) in sets.items()}
    for n_workers in (1, 2):
        options = {"n_workers": n_workers, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with LocalCluster(**options) as cluster, Client(cluster):
            distributed.fit(Perceptron(n_iter_no_change=1), *sets["a9a"])  # the workers' imports
            for name, arrays in sets.items():
                wait(held := dask.persist(*arrays))
                times[name].append(timed(distributed.fit, *held))
    print("\n| Data | fit | One worker | Two workers |\n|---|--:|--:|--:|")
    for name, row in times.items():
        print(f"| {name} | {' | '.join(row)} |")


if __name__ == "__main__":
    main()
