"""Accuracy and its baseline, ROC AUC, precision, recall, F1 and the confusion matrix."""

import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .trained import Trained
from .wording import printable, quoted

MAX_CONFUSION_CLASSES = 1000


class Predictions(NamedTuple):
    codes: np.ndarray  # places among the classes
    scores: np.ndarray  # with two classes, a higher one speaks for the second; with more, they are zeros


def predictions_of(trained: Trained, X: Any) -> Predictions:
    if len(trained.labels) == 2:
        scores = trained.model.decision_function(X)
        return Predictions((scores > 0).astype(np.int64), scores)
    codes = trained.predict_codes(X)
    return Predictions(codes, np.zeros(len(codes)))


def roc_auc(truth: np.ndarray, scores: np.ndarray) -> float | None:
    """The chance that a row of class 1 outscores a row of class 0, a tie counting half. None if either has no row."""
    negative, positive = np.sort(scores[truth == 0]), np.sort(scores[truth == 1])
    if not len(negative) or not len(positive):
        return None
    twice_the_wins = sum(int(negative.searchsorted(positive, side).sum(dtype=np.int64)) for side in ("left", "right"))
    return twice_the_wins / (2 * len(negative) * len(positive))


def measure(known: list[str], unseen: list[str], tests: Sequence[tuple[np.ndarray, Predictions]]) -> dict[str, Any]:
    """Each test has the true places in `known + unseen`, and one model's predictions. A ratio of 0 to 0 is 0.

    Counts are summed over the tests. ROC AUC is averaged, since the scores of two models cannot be compared.
    """
    truth = np.concatenate([truth for truth, _ in tests]).astype(np.int64)
    predicted = np.concatenate([predictions.codes for _, predictions in tests])
    areas = [roc_auc(truth, predictions.scores) for truth, predictions in tests if len(known) == 2]
    found = [area for area in areas if area is not None]
    labels = known + unseen
    n = len(labels)
    right, actual, called = (np.bincount(c, minlength=n) for c in (truth[truth == predicted], truth, predicted))
    by_class = {
        "precision": right / np.maximum(called, 1),
        "recall": right / np.maximum(actual, 1),
        "f1": 2 * right / np.maximum(actual + called, 1),
        "support": actual,
    }
    confusion = np.bincount(truth * n + predicted, minlength=n * n) if n <= MAX_CONFUSION_CLASSES else None
    return {
        "accuracy": int(right.sum()) / len(truth),
        "baseline": int(actual.max()) / len(truth),
        "roc_auc": sum(found) / len(found) if found else None,
        "rows": len(truth),
        "correct": int(right.sum()),
        "labels": labels,
        "unseen_labels": unseen,
        "classes": {label: {key: each[i].item() for key, each in by_class.items()} for i, label in enumerate(labels)},
        "confusion_matrix": None if confusion is None else confusion.reshape(n, n).tolist(),
    }


def as_text(result: dict[str, Any]) -> str:
    names = [printable(label) for label in result["labels"]]
    by_class = [
        [name, *(f"{each[key]:.4f}" for key in ("precision", "recall", "f1")), str(each["support"])]
        for name, each in zip(names, result["classes"].values(), strict=True)
    ]
    commonest = max(result["labels"], key=lambda label: result["classes"][label]["support"])
    summary = [
        f"Accuracy {result['accuracy']:.2%} ({result['correct']:,} of {result['rows']:,})",
        f"Baseline {result['baseline']:.2%} (always answering {quoted(commonest)})",
    ]
    if result["roc_auc"] is not None:
        summary.append(f"ROC AUC  {result['roc_auc']:.4f} (0.5 is chance)")
    parts = [
        "\n".join(summary),
        _aligned([["class", "precision", "recall", "F1", "rows"], *by_class]),
    ]
    if result["confusion_matrix"]:
        counts = [[name, *map(str, row)] for name, row in zip(names, result["confusion_matrix"], strict=True)]
        parts.append("Confusion matrix (rows: true, columns: predicted)\n" + _aligned([["", *names], *counts]))
    return "\n\n".join(parts)


def _width(text: str) -> int:
    """Chinese characters take two places on a terminal."""
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join([row[0] + gaps[0], *map(str.__add__, gaps[1:], row[1:])]))
    return "\n".join(lines)
