"""The data of the benchmarks: synthetic sets, and the public ones in ../shared/data with their raw columns."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import datasets
from sklearn.feature_extraction.text import HashingVectorizer

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data"


def _labels(X, n_classes, noise, rng):
    scores = X @ rng.normal(size=(X.shape[1], n_classes))
    y = (scores - scores.mean(axis=0) if sparse.issparse(X) else scores).argmax(axis=1)
    return np.where(rng.random(len(y)) < noise, (y + rng.integers(1, n_classes, len(y))) % n_classes, y)


def dense(n, d, n_classes=2, noise=0.05, seed=0):
    """Standard normal rows, labelled by a random linear model; the share `noise` gets another label."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, d))
    return X, _labels(X, n_classes, noise, rng)


def separable(n, d, gap=0.05, seed=0):
    """Standard normal rows, none of them closer than `gap` to the plane that labels them."""
    rng = np.random.default_rng(seed)
    X, normal = rng.standard_normal((2 * n, d)), rng.standard_normal(d)
    X = X[np.abs(X @ normal) >= gap * np.linalg.norm(normal)][:n]
    return X, (X @ normal > 0).astype(int)


def zipf(n, per_row, d, n_classes=2, noise=0.05, seed=0):
    """Sparse rows of `per_row` non-zeros each, in columns whose frequencies follow Zipf's law, as words' do."""
    rng = np.random.default_rng(seed)
    ranks = (d ** rng.random((n, 2 * per_row))).astype(np.int32)  # the chance of a rank falls as 1 / rank
    ranks.sort(axis=1)
    luck = rng.random(ranks.shape, np.float32)
    luck[:, 1:] += ranks[:, 1:] == ranks[:, :-1]  # repeats go last
    ranks = np.take_along_axis(ranks, luck.argsort(axis=1)[:, :per_row], axis=1)
    columns, starts = rng.permutation(d).astype(np.int32)[ranks - 1].ravel(), np.arange(n + 1, dtype=np.int32) * per_row
    X = sparse.csr_matrix((rng.random(n * per_row), columns, starts), (n, d))
    X.sum_duplicates()
    return X, _labels(X, n_classes, noise, rng)


def _table(name, target=-1, drop=(), **options):
    """Categories are one-hot encoded, and missing numbers take the median."""
    frame = pd.read_csv(FOLDER / name, na_values="?", skipinitialspace=True, **options)
    y = frame.pop(frame.columns[target])
    frame = pd.get_dummies(frame.drop(columns=list(drop))).astype(float)
    return np.ascontiguousarray(frame.fillna(frame.median())), pd.factorize(y, sort=True)[0]


def names(folder, ending):
    """The sets in the folder `tables` or `text`."""
    return sorted(path.name.removesuffix(ending) for path in (FOLDER / folder).glob(f"*{ending}"))


def table(name):
    """One of the sets in `tables`, one-hot encoded."""
    return _table(f"tables/{name}.csv.gz")


def texts(name, part):
    """The texts and the labels of the part "train" or "test" of a set in `text`."""
    frame = pd.read_csv(FOLDER / "text" / f"{name}-{part}.csv.gz", keep_default_na=False)
    return frame["text"].tolist(), frame["target"].to_numpy()


def _libsvm(name):
    X, y = datasets.load_svmlight_file(FOLDER / "libsvm" / name)
    return sparse.csr_matrix((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape), y.astype(int)


def sms_texts():
    lines = [line.split("\t", 1) for line in (FOLDER / "sms.tsv").read_text(encoding="utf-8").splitlines()]
    return [text for _, text in lines], np.array([label == "spam" for label, _ in lines], int)


def sms(n_columns=2**18):
    texts, y = sms_texts()
    return HashingVectorizer(n_features=n_columns, alternate_sign=False, norm=None).transform(texts), y


REAL = {
    "iris": lambda: _table("iris.data", header=None),
    "sonar": lambda: _table("sonar.csv", header=None),
    "ionosphere": lambda: _table("ionosphere.csv", header=None),
    "banknote": lambda: _table("banknote_authentication.csv", header=None),
    "spambase": lambda: _table("spambase.data"),
    "heart": lambda: _libsvm("heart_scale"),
    "a9a": lambda: _libsvm("a9a"),
    "agaricus": lambda: _libsvm("agaricus.txt.train"),
    "penguins": lambda: _table("penguins.csv", 0),
    "titanic": lambda: _table("titanic.csv", 0, drop=["alive"]),
    "red wine": lambda: _table("winequality-red.csv", sep=";"),
    "letter": lambda: _table("letter-recognition.data", 0),
    "adult": lambda: _table("adult-train.csv", header=None),
    "breast cancer": lambda: _table("breast-cancer-wisconsin.data", drop=[0], header=None),
    "digits": lambda: datasets.load_digits(return_X_y=True),
    "wine": lambda: datasets.load_wine(return_X_y=True),
    "sms": sms,
}


@cache
def real(name):
    return REAL[name]()
