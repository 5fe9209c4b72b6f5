"""Small tables whose labels follow known rules."""

import numpy as np
import pandas as pd

from perceptron_ext import TablePerceptron

PRAISE, BLAME = ["great", "lovely", "sturdy", "quiet"], ["broken", "awful", "leaky", "noisy"]


def reviews(labels, seed=0, telling=0.9):
    """Eight filler words each, and in this share of the texts a word that tells the label."""
    rng = np.random.default_rng(seed)
    filler = (400 ** rng.random((len(labels), 8))).astype(int)
    hints = [rng.choice(PRAISE if label else BLAME) if rng.random() < telling else "so" for label in labels]
    return [" ".join([*(f"w{k}" for k in row), hint]) for row, hint in zip(filler, hints, strict=True)]


def customers(n=300, seed=0, n_classes=2):
    """A table with each kind of column, and gaps. Age, plan and the review tell the label."""
    rng = np.random.default_rng(seed)
    age, plan = rng.integers(18, 80, n), rng.choice(["basic", "plus", "pro"], n)
    score = (age - 49) / 12 + 2.0 * (plan == "pro") + rng.logistic(size=n) / 2
    y = np.digitize(score, np.quantile(score, np.arange(1, n_classes) / n_classes))
    X = pd.DataFrame(
        {
            "CustomerId": rng.permutation(10 * n)[:n],
            "age": age,
            "spend": np.where(rng.random(n) < 0.1, np.nan, np.exp(rng.standard_normal(n)).round(2)),
            "plan": np.where(rng.random(n) < 0.05, None, plan),
            "member": rng.random(n) < 0.3,
            "joined": np.datetime64("2020-01-01", "s") + rng.integers(0, 10**8, n),
            "review": reviews(y > 0, seed, telling=0.5),
        }
    )
    return X, y


def scores_of(X, y, **params):
    return TablePerceptron(**params).fit(X, y).decision_function(X)


def role_of(cells, name="c"):
    """The role and the reason of a column that stands beside a number."""
    X = {name: cells, "other": np.arange(len(cells)) % 2}
    return TablePerceptron().fit(X, X["other"]).roles_[name]
