"""TablePerceptron on raw texts, against TF-IDF with LinearSVC. Every timing is a whole call.

python -m benchmarks.texts [accuracy] [growth]

`benchmarks.speed` runs the timings on the public texts.
"""

import sys
import tracemalloc
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from perceptron_ext import TablePerceptron

from .data import FOLDER
from .tables import mixed
from .timing import Case, duration, seconds

NAMES = ("banking77", "mr", "newsgroups", "trec", "waimai")


def pipeline(name):
    analyzer = "char" if name == "waimai" else "word"
    return make_pipeline(TfidfVectorizer(analyzer=analyzer, ngram_range=(1, 2), sublinear_tf=True), LinearSVC())


@cache
def texts(name, part):
    table = pd.read_csv(FOLDER / "text" / f"{name}-{part}.csv.gz", keep_default_na=False)
    return table["text"].tolist(), table["target"].to_numpy()


@cache
def fitted(name):
    return TablePerceptron().fit(*texts(name, "train")), pipeline(name).fit(*texts(name, "train"))


def accuracy():
    print("\n### Accuracy on raw texts\n\n| Set | Ours | TF-IDF and LinearSVC |\n|---|--:|--:|")
    figures = {name: [100 * model.score(*texts(name, "test")) for model in fitted(name)] for name in NAMES}
    for name, (ours, theirs) in [*figures.items(), ("**Mean**", np.mean(list(figures.values()), axis=0))]:
        print(f"| {name} | {ours:.1f} | {theirs:.1f} |")


def text_fit(wanted):
    """Raw texts: fit"""
    for name in filter(wanted, NAMES):
        X, y = texts(name, "train")
        peers = {"TF-IDF, LinearSVC": partial(pipeline(name).fit, X, y)}
        yield Case(f"{name}, {len(X):,} texts", partial(TablePerceptron().fit, X, y), peers)


def _call(title, name, X, ours="predict", theirs="predict"):
    model, peer = fitted(name)
    return Case(title, partial(getattr(model, ours), X), {"TF-IDF, LinearSVC": partial(getattr(peer, theirs), X)})


def text_predict(wanted):
    """Raw texts: predict"""
    for name in filter(wanted, NAMES):
        X = texts(name, "test")[0]
        yield _call(f"{name}, {len(X):,} texts", name, X)
        yield _call(f"{name}, one short text", name, [X[0][:100]])._replace(exempt=True)


def text_others(wanted):
    """Raw texts: predict_proba and explain, against decision_function, since LinearSVC has neither"""
    for method in ("predict_proba", "explain"):
        for name in filter(wanted, NAMES):
            yield _call(f"{method}, {name}", name, texts(name, "test")[0], method, "decision_function")


def zipf_texts(n_texts, n_words, seed=0):
    """Words whose frequencies follow Zipf's law. The label says whether more of a text's words have an odd rank."""
    ranks = (50_000 ** np.random.default_rng(seed).random((n_texts, n_words))).astype(int)
    words = np.array([f"w{rank}" for rank in range(50_000)], object)
    odd = (ranks % 2).mean(axis=1)
    return [" ".join(row) for row in words[ranks].tolist()], odd > np.median(odd)


def _cost(X, y):
    fit = partial(TablePerceptron().fit, X, y)
    tracemalloc.start()
    fit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds(fit, 1), peak


def growth():
    print("\n### Ten times the input\n\n| fit on | Time | Ten times: time | Ten times: memory |\n|---|--:|--:|--:|")
    for title, small, big in [
        ("10,000 mixed rows", mixed(10_000), mixed(100_000)),
        ("100,000 mixed rows", mixed(100_000), mixed(1_000_000)),
        ("10,000 texts of 20 words: more texts", zipf_texts(10_000, 20), zipf_texts(100_000, 20)),
        ("10,000 texts of 20 words: longer texts", zipf_texts(10_000, 20), zipf_texts(10_000, 200)),
    ]:
        (time, memory), (more_time, more_memory) = _cost(*small), _cost(*big)
        print(f"| {title} | {duration(time)} | {more_time / time:.1f}× | {more_memory / memory:.1f}× |", flush=True)


PARTS = {"accuracy": accuracy, "growth": growth}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
