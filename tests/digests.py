"""Holds every engine to the bits of a fixed set of fits. It needs only NumPy, so it runs under emulation too.

`python tests/digests.py` checks. With `--write` it makes digests.json anew from the naive loops alone.
"""

import contextlib
import hashlib
import importlib
import io
import itertools
import json
import platform
import sys
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import reference_kernel
import reference_runs

from perceptron_ext import ConvergenceWarning, KernelPerceptron, Perceptron

FILE = Path(__file__).with_suffix(".json")
STORAGES = {"rows": np.asarray, "columns": np.asfortranarray}
with contextlib.suppress(ImportError):
    STORAGES["sparse"] = importlib.import_module("scipy.sparse").csr_array


def draws(key, shape, limit):
    """Whole numbers below the limit. NumPy's generators promise no fixed stream, and its floats vary with the CPU."""
    z = (np.arange(np.prod(shape), dtype=np.uint64) + np.uint64(key << 32)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        z = (z ^ (z >> np.uint64(shift))) * np.uint64(factor)
    return (z >> np.uint64(33)).astype(np.int64).reshape(shape) % limit


class Data(NamedTuple):
    """Columns of mixed density, offset and unit, labelled by a linear rule with `noise` percent of labels redrawn."""

    n: int = 70
    d: int = 7
    n_classes: int = 2
    noise: int = 25
    kind: str = "float64"
    weighted: bool = False

    def make(self):
        n, d, n_classes = self[:3]
        present = draws(1, (n, d), 10) < np.resize([10, 8, 10, 3], d)
        whole = (draws(2, (n, d), 2001) - 1000) * present
        y = (whole @ (draws(3, (d, n_classes), 19) - 9)).argmax(axis=1)
        y = np.where(draws(4, n, 100) < self.noise, draws(5, n, n_classes), y)
        y[-n_classes:] = range(n_classes) if self.noise else y[-n_classes:]
        # One correctly rounded division fills each value's mantissa.
        X = (whole + present * np.resize([0, 0, 5000], d)) / np.resize([997, 31, 7001, 313, 1009], d)
        if self.kind == "gram":
            X = whole @ whole.T / 999_983
        elif self.kind == "ties":
            X = np.sign(whole) * 1.0
        elif self.kind == "typos":
            X[draws(8, (n, d), n) == 0] = 999_999
            X[:, 2] = np.where(draws(9, n, 40), 2000 + whole[:, 2] / 97, 0)
            X[0, 0], X[2, 1], X[n // 2, -1] = -9999, 1e7, 12_345
        elif self.kind == "unit rows":
            X = whole / np.sqrt((whole * whole).sum(axis=1, keepdims=True))
        elif self.kind == "rare":
            X, y = whole**3 / 997, np.where(draws(8, n, 150) == 0, n_classes - 1, y % (n_classes - 1))
        elif self.kind == "all rare but one":
            X, y = whole**3 / 997, np.where(draws(8, n, 100) == 0, 2 * (y % 2), 1)
        elif self.kind == "long tail":  # the first two classes are common, and one row is wild
            X, y = whole**3 / 997, np.where(draws(8, n, 25) == 0, y, y % 2)
            X[0] *= 1e6
        elif self.kind == "rare, and first":  # some of its rows can be told apart, and later all labels are reversed
            y = (whole[:, 0] + draws(8, n, 300) < 1190).astype(int)
            y[-n // 8 :] ^= 1
        elif self.kind == "drift":
            y[n // 2 :] = (y[n // 2 :] + 1) % n_classes
        else:
            X = (whole % 256 if self.kind == "uint8" else X).astype(self.kind)
        return X, y, draws(6, n, 9) / 7 if self.weighted else None


class Case(NamedTuple):
    model: Perceptron | KernelPerceptron  # never fitted itself
    data: Data = Data()
    call: str = "fit"  # or "fit from", "refit", "stream", "open stream"


def cases():
    short = {"max_iter": 4, "tol": None}
    for d, n_classes, kind in [
        (1, 2, "float64"), (3, 2, "float32"), (8, 3, "float64"), (13, 2, "uint8"), (20, 9, "float32"),
        (33, 2, "float64"), (5, 35, "float64"), (67, 4, "uint8"), (131, 2, "float32"), (70, 3, "float64"),
        (4, 2, "ties"), (9, 5, "ties"),
    ]:  # fmt: skip
        data = Data(50, d, n_classes, kind=kind)
        yield Case(Perceptron(**short), data)
        yield Case(Perceptron.classic(max_iter=4, eta0=1.0 if kind == "ties" else 0.1), data)
    yield Case(Perceptron(max_iter=1, tol=None, n_jobs=2), Data(33_000, 2, noise=1))  # shuffled by blocks
    yield Case(Perceptron(), Data(400, 1, noise=1))  # looks separable, and is given more epochs
    yield Case(Perceptron(), Data(400, 4, noise=0))  # is found to be separated
    yield Case(Perceptron(), Data(1200, 3, 3, weighted=True))  # restarts the mean, and has the doubled margin
    yield Case(Perceptron(), Data(60, 90, 3))  # takes its temperature from unseen rows
    yield Case(Perceptron(scale=False, **short), Data(700, 5, kind="typos"))
    yield Case(Perceptron(), Data(1200, 3, kind="rare"))
    yield Case(Perceptron(n_iter_no_change=2), Data(1200, 3, 3, kind="all rare but one"))
    yield from (Case(Perceptron(), Data(700, 3, 4, 90, "long tail", weighted)) for weighted in (False, True))
    yield from (Case(KernelPerceptron("linear"), Data(300, 3, n_classes, kind="rare")) for n_classes in (2, 3))
    yield from (Case(KernelPerceptron(kernel, **short), Data(kind="typos")) for kernel in ("rbf", "poly"))
    for call in ("fit", "stream"):
        yield from (Case(Perceptron(), Data(300, 17, kind=kind), call) for kind in ("typos", "unit rows"))
    yield from (Case(Perceptron(), Data(1400, 4, n_classes, 5, "drift"), "stream") for n_classes in (2, 3))
    yield Case(Perceptron(), Data(2500, 3, kind="rare"), "open stream")
    yield Case(Perceptron(), Data(2500, 3, 3, kind="rare", weighted=True), "open stream")
    yield Case(Perceptron(probability=False), Data(40_000, 2, kind="rare, and first", weighted=True), "stream")

    either = [
        {"scale": False}, {"margin": 0.0}, {"margin": 0.03, "eta0": 0.1}, {"keep": "last"}, {"multiclass": "ovr"},
        {"fit_intercept": False}, {"class_weight": {0: 2.7, 1: 0.3}, "multiclass": "ovr"},
        {"step": "fixed", "probability": False},
    ]  # fmt: skip
    whole_data = [
        {"keep": "best"}, {"shuffle": False, "verbose": 1}, {"random_state": 2**64 - 1}, {"class_weight": "balanced"},
    ]  # fmt: skip
    stopping = [
        {}, {"tol": 0.1, "n_iter_no_change": 2},
        {"early_stopping": True, "validation_fraction": 0.3, "n_iter_no_change": 3},
    ]  # fmt: skip
    penalties = [
        {"penalty": "l2", "alpha": 0.02}, {"penalty": "l1", "alpha": 0.02}, {"penalty": "elasticnet", "l1_ratio": 0.6},
    ]  # fmt: skip
    kernels = [
        {"gamma": "auto", "cache_size": 0}, {"gamma": 0.3, "n_jobs": 2}, {"kernel": "linear"}, {"kernel": "poly"},
        {"kernel": "poly", "degree": 2, "coef0": -0.7}, {"step": "capped"},
    ]  # fmt: skip
    for data in (Data(), Data(n_classes=3, weighted=True)):
        yield from (Case(Perceptron(**short, **params), data) for params in either + whole_data + penalties)
        yield from (Case(Perceptron(**params), data) for params in stopping)
        yield from (Case(Perceptron(**params), data, "stream") for params in [{}, *either, *penalties])
        yield Case(Perceptron(**short), data, "fit from")
        yield Case(Perceptron(**short, warm_start=True), data, "refit")
        yield from (Case(KernelPerceptron(**short, **params), data) for params in either + whole_data + kernels)
        yield from (Case(KernelPerceptron(**params), data) for params in stopping)
        yield Case(KernelPerceptron("precomputed", **short), data._replace(kind="gram", weighted=False))
    yield Case(KernelPerceptron(**short), Data(40, 37, 9, kind="float32"))
    yield Case(KernelPerceptron.classic(kernel="linear", max_iter=4), Data(kind="ties"))
    yield Case(Perceptron(), Data(150, 40, 5), "open stream")
    yield Case(Perceptron(multiclass="ovr", penalty="l1"), Data(n_classes=4), "open stream")


def changed(model):
    defaults = type(model)().get_params()
    return {name: value for name, value in model.get_params().items() if value != defaults[name]}


def title(case):
    settings = ", ".join(f"{name}={value!r}" for name, value in sorted(changed(case.model).items()))
    n, d, n_classes, noise, kind, weighted = case.data
    data = f"{n}x{d} {kind}, {n_classes} classes, {noise}% noise{', weighted' * weighted}"
    return f"{type(case.model).__name__}({settings}) {case.call}: {data}"


def digest(case, model, scores, predictions):
    names = ["support_", "dual_coef_"] if hasattr(model, "support_") else ["coef_"]
    names += ["temperature_"] * case.model.probability
    values = [getattr(model, name) for name in [*names, "intercept_", "errors_", "n_updates_", "converged_"]]
    # Adding zero turns -0.0 into 0.0: the sign of a zero is no part of the contract.
    parts = [(np.ravel(value) + 0.0).astype("<f8").tobytes() for value in [*values, scores, predictions]]
    return hashlib.sha256(b"|".join(parts)).hexdigest()[:16]


def start_of(data):
    return (draws(7, (1 if data.n_classes == 2 else data.n_classes, data.d + 1), 201) - 100) / 97


def by_reference(case):
    X, y, weights = case.data.make()
    given = X.astype(float).tolist(), y.tolist(), None if weights is None else weights.tolist(), case.model.get_params()
    if "stream" in case.call:
        run = reference_runs.partial_fit(*given, range(case.data.n_classes) if case.call == "stream" else ())
    elif case.call == "fit from":
        run = reference_runs.fit(*given, initial=start_of(case.data).tolist())
    else:
        run = reference_runs.fit(*given)
    if case.call == "refit":
        run = reference_runs.fit(*given, initial=run.tables)
    scores = [run.scores(x) for x in given[0][:100]]
    return digest(case, run, scores, list(map(reference_kernel.winner, scores)))


def by_estimator(case, backend, store):
    X, y, weights = case.data.make()
    model = type(case.model)(**case.model.get_params() | {"backend": backend})
    if "stream" in case.call:
        classes = range(case.data.n_classes) if case.call == "stream" else None
        for part in itertools.starmap(slice, itertools.pairwise([0, 1, 2, 7, 40, 41, len(y)])):
            model.partial_fit(store(X[part]), y[part], classes, None if weights is None else weights[part])
    else:
        start = (start_of(case.data)[:, :-1], start_of(case.data)[:, -1]) if case.call == "fit from" else ()
        for _ in range(1 + (case.call == "refit")):
            model.fit(store(X), y, *start, sample_weight=weights)
    return digest(case, model, model.decision_function(store(X[:100])), model.predict(store(X[:100])))


def differences(backend):
    """The fits whose bits are not the committed ones."""
    expected = json.loads(FILE.read_text())
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        return [
            f"{title(case)}, stored as {storage}"
            for case, (storage, store) in itertools.product(cases(), STORAGES.items())
            if by_estimator(case, backend, store) != expected.get(title(case))
        ]


def check(names):
    """Print a line for each engine named, or each that this CPU runs, and return whether all agree."""
    machine, agree = importlib.import_module("perceptron_ext._core.compiled.machine"), True
    print(f"{Path(machine.__file__).parent} on {platform.machine()}, with NumPy {np.__version__}")
    for name in names or [*machine.engines(), "numpy"]:
        if name != "numpy":
            machine.use(name)
        found = differences("numpy" if name == "numpy" else "cython")
        total = len(list(cases())) * len(STORAGES)
        print(f"{name}: other bits in {len(found)} of {total} fits" if found else f"{name}: same bits in {total} fits")
        print("".join(f"    {fit}\n" for fit in found[:3]), end="", flush=True)
        agree = agree and not found
    return agree


def reference_digests():
    return {title(case): by_reference(case) for case in cases()}


if __name__ == "__main__":
    if sys.argv[1:] == ["--write"]:
        FILE.write_text(json.dumps(reference_digests(), indent=1) + "\n")
    else:
        sys.exit(not check(sys.argv[1:]))
