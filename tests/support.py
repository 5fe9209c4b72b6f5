"""Data and comparisons that several test files share."""

import _thread
import contextlib
import importlib
import threading
import tracemalloc

import numpy as np
import pytest

from perceptron_ext import _threads

CLASSIC = {"scale": False, "margin": 0.0, "keep": "last", "multiclass": "ovr", "shuffle": False}
LI_HANG = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
GATE_INPUTS = [[0, 0], [0, 1], [1, 0], [1, 1]]
XOR = GATE_INPUTS, [0, 1, 1, 0]

quietly = pytest.mark.filterwarnings("ignore::perceptron_ext.ConvergenceWarning")


def engines():
    """NumPy, each instruction set that this CPU runs, and the plain rule alone. Fails if the core is not built."""
    return ["numpy", *importlib.import_module("perceptron_ext._core.compiled.machine").engines()]


@contextlib.contextmanager
def running_on(engine):
    """Make this engine the one that the backend it yields stands for."""
    if engine == "numpy":
        yield engine
        return
    machine = importlib.import_module("perceptron_ext._core.compiled.machine")
    machine.use(engine)
    try:
        yield "cython"
    finally:
        machine.use(machine.engines()[0])


def noisy(n=200, d=6, n_classes=2, noise=0.1, seed=0, density=1.0):
    """Rows labelled by a random linear model, with some labels redrawn. Every class is present."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) * (rng.random((n, d)) < density)
    y = np.where(
        rng.random(n) < noise, rng.integers(n_classes, size=n), (X @ rng.normal(size=(d, n_classes))).argmax(1)
    )
    y[:n_classes] = range(n_classes)
    return X, y


def separable(n=200, d=5, gap=0.05, seed=0):
    """Rows no closer than `gap` to a plane, their labels, and the plane's unit normal with its offset last."""
    rng = np.random.default_rng(seed)
    normal = rng.normal(size=d)
    plane = np.append(normal / np.linalg.norm(normal), rng.uniform(-0.5, 0.5))
    X = rng.normal(size=(4 * n + 50, d))
    distance = X @ plane[:-1] + plane[-1]
    keep = np.flatnonzero(np.abs(distance) >= gap)
    one_of_each = [keep[distance[keep] > 0][0], keep[distance[keep] < 0][0]]
    keep = np.append(one_of_each, np.setdiff1d(keep, one_of_each))[:n]
    return X[keep], np.where(distance[keep] > 0, 1, -1), plane


@contextlib.contextmanager
def ended_by_ctrl_c(delay):
    """Press Ctrl-C after the delay, and then every five seconds: Python drops one that lands in a finaliser."""
    over = threading.Event()

    def press(wait):
        while not over.wait(wait):
            _thread.interrupt_main()
            wait = 5

    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=press, args=[delay]).start()
        try:
            yield
        finally:
            over.set()


def peak_bytes(call):
    """A call's peak allocation: the lesser of two runs, since the interpreter's own tables may grow in one."""
    _threads.stop_threads()  # one of them may still be ending its piece of an interrupted job
    peaks = []
    for _ in range(2):
        tracemalloc.start()
        try:
            call()
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
    return min(peaks)


def assert_same_model(model, other, names=("coef_", "intercept_", "errors_", "n_updates_", "converged_")):
    for name in names:
        np.testing.assert_array_equal(getattr(model, name), getattr(other, name), err_msg=name)
