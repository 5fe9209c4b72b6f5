"""The default on tables, texts and awkward data: accuracy, ranking and probabilities, beside the usual choices."""

import itertools
from functools import cache

import numpy as np
from sklearn import calibration, decomposition, linear_model, metrics, model_selection, pipeline, preprocessing, svm
from sklearn.feature_extraction.text import TfidfVectorizer

from perceptron_ext import KernelPerceptron, Perceptron

from . import awkward, data

TEXTS = ["banking77", "mr", "newsgroups", "trec", "waimai", "sms", "sms, 10% wrong labels"]
SVC_COLUMNS = ["Accuracy", "Worst of 10 seeds", "`LinearSVC`", "Log loss", "Log loss, calibrated `LinearSVC`"]


def show(title, columns, rows, digits=1, mean=True):
    """Print a Markdown table of named rows of figures, and their means. NaN is a figure that does not apply."""

    def line(name, figures, mark=""):
        places = np.broadcast_to(digits, len(columns))
        cells = ["" if np.isnan(x) else f"{mark}{x:.{n}f}{mark}" for x, n in zip(figures, places, strict=True)]
        print(f"| {mark}{name}{mark} | " + " | ".join(cells) + " |", flush=True)

    print(f"\n| {title} | " + " | ".join(columns) + " |\n|---" + "|--:" * len(columns) + "|")
    seen = []
    for name, figures in rows:
        seen.append(figures)
        line(name, figures)
    if mean:
        line("Mean", np.nanmean(seen, axis=0), "**")


def logistic():
    return pipeline.make_pipeline(preprocessing.StandardScaler(), linear_model.LogisticRegression(max_iter=1000))


def percent(model, X, y):
    return 100 * model.score(X, y)


def auc(model, X, y):
    return 100 * metrics.roc_auc_score(y, model.decision_function(X)) if len(model.classes_) == 2 else np.nan


def log_loss(model, X, y):
    return metrics.log_loss(y, model.predict_proba(X), labels=model.classes_)


@cache
def table_splits(name):
    """Stratified 75/25 splits, fewer for the larger tables, with at most 15,000 rows to train."""
    X, y = data.table(name)
    seeds = range(5 if len(y) < 2_000 else 2 if len(y) < 12_000 else 1)
    splits = [model_selection.train_test_split(X, y, test_size=0.25, stratify=y, random_state=s) for s in seeds]
    return [(X[:15_000], y[:15_000], X_test, y_test) for X, X_test, y, y_test in splits]


def over_tables(figures):
    """Each table's name, and the mean over its splits of `figures(X, y, X_test, y_test)`."""
    for name in data.names("tables", ".csv.gz"):
        yield name, np.mean([figures(*split) for split in table_splits(name)], axis=0)


def against_logistic(X, y, *test):
    models = Perceptron().fit(X, y), logistic().fit(X, y)
    return [measure(model, *test) for measure in (percent, auc, log_loss) for model in models]


def tables():
    columns = [f"{what}{whose}" for what in ("Accuracy", "AUC", "Log loss") for whose in ("", ", logistic")]
    show("Table", columns, over_tables(against_logistic), [1, 1, 1, 1, 3, 3])


def _fitted_streamed_and_logistic(X, y):
    return Perceptron().fit(X, y), Perceptron().partial_fit(X, y), logistic().fit(X, y)


def rare():
    def row(exponent, offset):
        test = awkward.skewed(200_000, exponent, offset, 99)
        sets = (awkward.skewed(100_000, exponent, offset, seed) for seed in range(3))
        found = np.array([[auc(model, *test) for model in _fitted_streamed_and_logistic(*each)] for each in sets])
        return f"{exponent}, {test[1].mean():.1%}", [*found.mean(axis=0), *(found[:, :2] - found[:, 2:]).min(axis=0)]

    rows = (row(exponent, offset) for exponent in (1, 1.5, 2, 2.5) for offset in (8.3, 6, 4.1))
    show("Exponent, positives", ["`fit`", "One pass", "Logistic", "Worst gap, `fit`", "Worst gap, one pass"], rows)


def rare_among_three():
    def figures(model, X, y):
        return 100 * metrics.roc_auc_score(y == 2, model.predict_log_proba(X)[:, 2]), log_loss(model, X, y)

    def row(n_rare, exponent, offset):
        test = awkward.skewed_among_three(200_000, exponent, offset, 98, n_rare)
        sets = (awkward.skewed_among_three(100_000, exponent, offset, seed, n_rare) for seed in range(40, 43))
        found = np.mean([[figures(m, *test) for m in _fitted_streamed_and_logistic(*each)] for each in sets], axis=0)
        return f"{n_rare}, {exponent}, {np.mean(test[1] == 2):.1%}", found.T.ravel()

    rows = itertools.starmap(row, itertools.product((1, 2), (1, 2.5), (8.3, 6)))
    columns = [f"{what}, {whose}" for what in ("AUC", "Log loss") for whose in ("`fit`", "one pass", "logistic")]
    show("Rare classes, exponent, share", columns, rows, [1, 1, 1, 3, 3, 3])


def typos():
    ways = {
        "`fit`": (lambda X, y: Perceptron().fit(X, y), None),
        "One pass": (lambda X, y: Perceptron().partial_fit(X, y), None),
        "One pass, typos in the first 5 rows": (lambda X, y: Perceptron().partial_fit(X, y), 5),
        "`KernelPerceptron`": (lambda X, y: KernelPerceptron().fit(X, y), None),
        "Logistic regression": (lambda X, y: logistic().fit(X, y), None),
    }

    def row(train, first_rows):
        def figures(X, y, *test):
            return [percent(train(rows, y), *test) for rows in (X, awkward.with_typos(X, y[:20].sum(), first_rows))]

        clean, spoilt = np.mean([found for _, found in over_tables(figures)], axis=0)
        return clean, spoilt, clean - spoilt

    rows = ((name, row(*way)) for name, way in ways.items())
    show("Mean accuracy on the tables", ["Clean", "With typos", "Loss"], rows, [1, 1, 2], mean=False)


def _texts(name):
    if not name.startswith("sms"):
        return *data.texts(name, "train"), *data.texts(name, "test")
    texts, y = data.sms_texts()
    train, test, y, y_test = model_selection.train_test_split(texts, y, test_size=0.25, stratify=y, random_state=0)
    return train, y if name == "sms" else awkward.with_wrong_labels(y, 0.1, 0), test, y_test


def tf_idf(name):
    """The training and test rows, each with its labels: words and word pairs, or for Chinese characters and pairs."""
    train, y, test, y_test = _texts(name)
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, analyzer="char" if name == "waimai" else "word")
    return words.fit_transform(train).sorted_indices(), y, words.transform(test), y_test


def against_svc(X, y, *test):
    scores, losses = np.transpose(
        [(percent(m, *test), log_loss(m, *test)) for m in (Perceptron(random_state=s).fit(X, y) for s in range(10))]
    )
    svc = svm.LinearSVC(random_state=0)
    calibrated = calibration.CalibratedClassifierCV(svc).fit(X, y)
    return scores.mean(), scores.min(), percent(svc.fit(X, y), *test), losses.mean(), log_loss(calibrated, *test)


def text():
    show("TF-IDF", SVC_COLUMNS, ((name, against_svc(*tf_idf(name))) for name in TEXTS), [1, 1, 1, 3, 3])


def embeddings():
    def row(X, y, X_test, y_test):
        embed = pipeline.make_pipeline(decomposition.TruncatedSVD(200, random_state=0), preprocessing.Normalizer())
        return against_svc(embed.fit_transform(X), y, embed.transform(X_test), y_test)

    rows = ((name, row(*tf_idf(name))) for name in ("mr", "trec", "waimai", "sms"))
    show("200 latent dimensions", SVC_COLUMNS, rows, [1, 1, 1, 3, 3])
