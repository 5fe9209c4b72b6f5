"""The demo command: the classic perceptron learns to tell two species of iris apart."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from .. import Perceptron, get_backend
from .._files import atomic_write
from ..datasets import IRIS_FEATURES, load_iris
from ..exceptions import require

COLUMNS = [0, 2]  # the lengths of the sepal and the petal


class _Script(NamedTuple):
    species: tuple[str, str]
    columns: list[str]
    report: str
    titles: tuple[str, str, str]


_SCRIPTS = {
    "en": _Script(
        ("setosa", "versicolor"),
        [IRIS_FEATURES[j] for j in COLUMNS],
        "Backend: {backend}\n"
        "Data: {rows} of Fisher's irises, setosa and versicolor, by sepal length and petal length\n"
        "Mistakes per epoch: {errors}\n"
        "Accuracy: {accuracy:.0%} of the training rows",
        ("Two species of iris", "Mistakes per epoch", "What the perceptron learned"),
    ),
    "zh": _Script(
        ("山鸢尾", "变色鸢尾"),
        ["花萼长度（cm）", "花瓣长度（cm）"],
        "后端：{backend}\n"
        "数据：Fisher 的 {rows} 朵鸢尾花（山鸢尾与变色鸢尾），特征为花萼长度和花瓣长度\n"
        "每轮误分类次数：{errors}\n"
        "训练集准确率：{accuracy:.0%}",
        ("两种鸢尾花", "每轮误分类次数", "感知机学到的决策区域"),
    ),
}


def run(out: str | None, lang: Literal["en", "zh"]) -> int:
    """Train and report; with `out`, also write three pictures to that folder."""
    script = _SCRIPTS[lang]
    X, species = load_iris()
    X, y = X[:100, COLUMNS], np.where(species[:100] == "setosa", *script.species)
    model = Perceptron.classic().fit(X, y)
    print(script.report.format(backend=get_backend(), rows=len(y), errors=model.errors_, accuracy=model.score(X, y)))
    if out is not None:
        _draw(Path(out).expanduser(), model, X, y, lang)
    return 0


def _draw(folder: Path, model: Perceptron, X: Any, y: Any, lang: Literal["en", "zh"]) -> None:
    new_figure = require("matplotlib.figure", "plot").Figure  # without pyplot, so no display is needed
    from .. import plot

    names = _SCRIPTS[lang].columns
    pictures = {
        "data": lambda ax: plot.plot_data(X, y, feature_names=names, ax=ax),
        "mistakes": lambda ax: plot.plot_errors(model, lang=lang, ax=ax),
        "regions": lambda ax: plot.plot_decision_regions(X, y, model, feature_names=names, lang=lang, ax=ax),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for (name, draw), title in zip(pictures.items(), _SCRIPTS[lang].titles, strict=True):
        figure, path = new_figure(figsize=(6.4, 4.6), layout="constrained"), folder / f"iris-{name}.png"
        draw(figure.add_subplot()).set_title(title)
        with atomic_write(path) as file:
            figure.savefig(file, format="png", dpi=150)
        print(path)
