"""`KernelPerceptron()` on raw columns against `SVC()` on standardised ones: accuracy, speed and memory.

Run `python -m benchmarks.kernel [NAME ...]`, with names of data sets or "memory". SVC's times leave out the scaling.
"""

import subprocess
import sys

import numpy as np
from scipy import sparse
from sklearn.datasets import make_hastie_10_2, make_moons
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from perceptron_ext import KernelPerceptron

from . import data
from .timing import duration, seconds

SYNTHETIC = {
    "moons": lambda: make_moons(600, noise=0.25, random_state=0),
    "hastie": lambda: make_hastie_10_2(12_000, random_state=0),
    "wide": lambda: data.dense(2_000, 1_000, 4),
}
#: Linux reports the peak in kilobytes, and macOS in bytes.
MEMORY = """
import resource, sys, time
import numpy as np
from perceptron_ext import KernelPerceptron
rng = np.random.default_rng(0)
X = rng.standard_normal((100_000, 16))
y = ((X * X).sum(axis=1) > 15.3) ^ (rng.random(len(X)) < 0.05)
start = time.perf_counter()
model = KernelPerceptron().fit(X, y)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
print(f"100,000 × 16, 5% label noise: {time.perf_counter() - start:.1f} s, {len(model.support_):,} support rows, "
      f"and the process peaked at {peak:.0f} MB.")
"""


def split(name):
    """Letter's first 15,000 rows against the rest; elsewhere a stratified 75/25 split."""
    X, y = SYNTHETIC[name]() if name in SYNTHETIC else data.real(name)
    if name == "letter":
        return X[:15_000], X[15_000:], y[:15_000], y[15_000:]
    return train_test_split(X, y, test_size=0.25, stratify=y, random_state=0)


def measure(model, X, held_out, y, truth):
    """The accuracy, and the seconds that fit and predict take."""
    predicted = []
    fit = seconds(lambda: model.fit(X, y))
    predict = seconds(lambda: predicted.append(model.predict(held_out)))
    return np.mean(predicted[-1] == truth), fit, predict


def compare(name):
    X, held_out, y, truth = split(name)
    scaler = StandardScaler(with_mean=not sparse.issparse(X)).fit(X)
    ours = measure(KernelPerceptron(), X, held_out, y, truth)
    theirs = measure(SVC(), scaler.transform(X), scaler.transform(held_out), y, truth)
    times = " | ".join(f"{duration(a)} | {b / a:.1f}×" for a, b in zip(ours[1:], theirs[1:], strict=True))
    print(f"| {name} | {X.shape[0]:,} × {X.shape[1]:,} | {ours[0]:.1%} | {theirs[0]:.1%} | {times} |", flush=True)


def main(names):
    names = names or [*data.REAL, *SYNTHETIC, "memory"]
    print("| Set | Rows × columns | Accuracy | SVC's | Fit | Ratio | Predict | Ratio |\n|---|" + "--:|" * 7)
    for name in names:
        if name != "memory":
            compare(name)
    if "memory" in names:
        print(flush=True)
        subprocess.run([sys.executable, "-c", MEMORY], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
