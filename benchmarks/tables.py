"""TablePerceptron on raw tables, against LightGBM and logistic regression. Every timing is a whole call.

python -m benchmarks.tables [accuracy] [large]

`benchmarks.speed` runs the timings on the public tables.
"""

import subprocess
import sys
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from perceptron_ext import TablePerceptron

from .data import FOLDER
from .timing import Case, report


class LightGbm:
    """LightGBM's defaults, with the least that a raw table needs: strings as categories, and dates as numbers."""

    def _typed(self, X):
        strings, dates = (X.select_dtypes(kinds).columns for kinds in (["object", "string"], "datetime"))
        types = dict.fromkeys(strings, "category") | dict.fromkeys(dates, "int64")
        return X.astype(types) if types else X

    def fit(self, X, y):
        self.model = LGBMClassifier(verbose=-1).fit(self._typed(X), y)
        return self

    def predict(self, X):
        return self.model.predict(self._typed(X))

    def predict_proba(self, X):
        return self.model.predict_proba(self._typed(X))

    def explain(self, X):
        return self.model.predict(self._typed(X), pred_contrib=True)


def logistic_regression():
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=OneHotEncoder(handle_unknown="ignore")
    )
    return make_pipeline(encoder, LogisticRegression(max_iter=1000))


def names():
    return sorted(path.name.removesuffix(".csv.gz") for path in (FOLDER / "tables").glob("*.csv.gz"))


@cache
def splits(name):
    """Stratified 75/25 splits, fewer of a larger table, with at most 15,000 rows to train on."""
    X = pd.read_csv(FOLDER / "tables" / f"{name}.csv.gz")
    y = X.pop("target")
    seeds = range(5 if len(X) < 2000 else 2 if len(X) < 12_000 else 1)
    found = (train_test_split(X, y, test_size=0.25, stratify=y, random_state=seed) for seed in seeds)
    return [(train[:15_000], test, y_train[:15_000], y_test) for train, test, y_train, y_test in found]


def quality(make, name):
    """Accuracy and ROC AUC in points, and log loss, as means over the splits. AUC is NaN with over two classes."""
    figures = []
    for X, X_test, y, y_test in splits(name):
        model = make().fit(X, y)
        chances = model.predict_proba(X_test)
        auc = roc_auc_score(y_test, chances[:, 1]) if chances.shape[1] == 2 else np.nan
        figures.append([100 * np.mean(model.predict(X_test) == y_test), 100 * auc, log_loss(y_test, chances)])
    return np.mean(figures, axis=0)


MODELS = {"Ours": TablePerceptron, "LightGBM": LightGbm, "Logistic regression": logistic_regression}


def accuracy():
    print(f"\n### Accuracy / ROC AUC / log loss\n\n| Table | {' | '.join(MODELS)} |\n|---|--:|--:|--:|")
    figures = {name: [quality(make, name) for make in MODELS.values()] for name in names()}
    for name, row in [*figures.items(), ("**Mean**", np.nanmean(list(figures.values()), axis=0))]:
        cells = (f"{right:.1f} / {auc:.1f} / {loss:.3f}".replace("nan", "–") for right, auc, loss in row)
        print(f"| {name} | {' | '.join(cells)} |")
    worst = np.nanmax([row[2][:2] - row[0][:2] for row in figures.values()], axis=0)
    print(f"\nFurthest below logistic regression: {worst[0]:.1f} points of accuracy, {worst[1]:.1f} of AUC.")


def mixed(n_rows, seed=0):
    """Twelve numbers, some skewed, whole or missing; seven categories of 2 to 1,000 values; and a date."""
    rng = np.random.default_rng(seed)
    columns, score = {}, rng.logistic(size=n_rows)
    for j in range(12):
        z = rng.standard_normal(n_rows)
        score += [z, np.abs(z) - 0.8, np.tanh(2 * z), 0 * z][j % 4] / 2
        z = [z, np.exp(z), np.rint(10 * z + 40).astype(int)][j % 3]
        columns[f"number {j}"] = np.where(rng.random(n_rows) < 0.05, np.nan, z) if j in (0, 7) else z
    for j, size in enumerate([2, 3, 5, 8, 20, 100, 1000]):
        codes = (size * rng.random(n_rows) ** 2).astype(int)
        score += np.random.default_rng(j).standard_normal(size)[codes] / 2
        columns[f"category {j}"] = pd.array([f"value_{code}" for code in range(size)], "string").take(codes)
    seconds = rng.integers(0, 10**8, n_rows)
    columns["date"] = np.datetime64("2020-01-01", "s") + seconds
    score += (seconds // 3600 % 24 < 6) - 0.25
    return pd.DataFrame(columns, copy=False), (score > 0).astype(int)


def _cases(method, tables):
    for name, (X, X_test, y, _) in tables:
        X_test = X_test[:500] if method == "explain" else X_test  # LightGBM takes a millisecond for a row
        if method == "fit":
            ours, theirs = (partial(make().fit, X, y) for make in (TablePerceptron, LightGbm))
        else:
            ours, theirs = (partial(getattr(make().fit(X, y), method), X_test) for make in (TablePerceptron, LightGbm))
        yield Case(f"{name}, {len(X if method == 'fit' else X_test):,} × {X.shape[1]}", ours, {"LightGBM": theirs})


def _public(wanted, step=1):
    return ((name, splits(name)[0]) for name in names()[::step] if wanted(name))


def table_fit(wanted):
    """Raw tables: fit"""
    return _cases("fit", _public(wanted))


def table_predict(wanted):
    """Raw tables: predict"""
    return _cases("predict", _public(wanted))


def table_others(wanted):
    """Raw tables: predict_proba and explain"""
    for method in ("predict_proba", "explain"):
        yield from (case._replace(name=f"{method}, {case.name}") for case in _cases(method, _public(wanted, step=4)))


_MEMORY = """
import re, sys
from benchmarks.tables import MODELS, mixed
def status(field):
    return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
MODELS[sys.argv[1]]().fit(*mixed(1000))
X, y = mixed(int(sys.argv[2]))
open("/proc/self/clear_refs", "w").write("5")
before = status("VmRSS")
MODELS[sys.argv[1]]().fit(X, y)
print((status("VmHWM") - before) / 1024)
"""


def peak_memory(model, n_rows):
    """The MiB by which `fit` raises a fresh process's resident memory, on Linux."""
    return float(subprocess.check_output([sys.executable, "-c", _MEMORY, model, str(n_rows)]))


def large():
    tables = []
    for n_rows in (100_000, 1_000_000):
        (X, y), (X_test, y_test) = mixed(n_rows), mixed(n_rows, seed=1)
        tables.append(("mixed", (X, X_test, y, y_test)))
    for method in ("fit", "predict"):
        report(f"Large mixed tables: {method}", _cases(method, tables))
    print(f"\n| {len(X):,} rows | Accuracy | Memory of fit |\n|---|--:|--:|")
    for name in ("Ours", "LightGBM"):
        right = np.mean(MODELS[name]().fit(X, y).predict(X_test) == y_test)
        print(f"| {name} | {100 * right:.1f} | {peak_memory(name, len(X)):.0f} MiB |")


PARTS = {"accuracy": accuracy, "large": large}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
