"""Accuracy, precision, recall, F1 and the confusion matrix."""

import unicodedata
from typing import Any

import numpy as np

from .readers.wording import printable

MAX_CONFUSION_CLASSES = 1000


def measure(known: list[str], unseen: list[str], truth: np.ndarray, predicted: np.ndarray) -> dict[str, Any]:
    """`truth` and `predicted` are places in `known + unseen`. A ratio of nothing to nothing is 0."""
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
    parts = [
        f"Accuracy {result['accuracy']:.2%} ({result['correct']:,} of {result['rows']:,})",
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
