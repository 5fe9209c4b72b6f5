"""The cases of the speed suite. Each function yields one table's; a case's data is made only when its turn comes."""

import itertools
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import linear_model, model_selection, pipeline, preprocessing, svm
from sklearn.feature_extraction import text

import perceptron_ext
from perceptron_ext import KernelPerceptron, Perceptron, textbook

from . import data
from .timing import Case

SHAPES = [(100, 2, 2), (10_000, 20, 2), (1_000_000, 20, 2), (100_000, 100, 2), (10_000, 1_000, 2)]
SHAPES += [(20_000, 16, 26), (30_000, 784, 10)]
OTHER_SHAPES = [(20, 3, 2), (3_000, 7, 3), (50_000, 33, 5), (200_000, 3, 2), (500, 20_001, 2), (20_000, 131, 3)]
OTHER_SHAPES += [(10_000, 50, 100), (5_000, 64, 1_000), (10_000_000, 20, 2)]
# No loop was tuned on these.
FRESH_SHAPES = [(250, 6, 2), (4_000, 37, 2), (60_000, 11, 2), (400_000, 45, 2), (15_000, 260, 2), (8_000, 22, 6)]
FRESH_SHAPES += [(12_000, 350, 12)]
SPARSE = {
    "SMS, hashed to 2¹⁸": lambda: data.real("sms"),
    "a9a": lambda: data.real("a9a"),
    "200,000 rows of 50 in 2¹⁸": lambda: data.zipf(200_000, 50, 2**18),
    "50,000 rows of 100 in 2¹⁷, 20 classes": lambda: data.zipf(50_000, 100, 2**17, 20),
}
TEN_EPOCHS = {"max_iter": 10, "tol": None}


def named(n, d, n_classes):
    return f"{n:,} × {d:,}" + (f", {n_classes:,} classes" if n_classes > 2 else "")


def synthetic(shapes, wanted):
    for shape in shapes:
        if wanted(named(*shape)):
            yield named(*shape), *data.dense(*shape)


def loaded(makers, wanted):
    for name, make in makers.items():
        if wanted(name):
            yield name, *make()


def scikit_fits(X, y, sample_weight=None, **params):
    """A second job can help only where there are several classifiers."""
    return {
        "" if n_jobs == 1 else "(2 jobs)": partial(
            linear_model.Perceptron(n_jobs=n_jobs, **params).fit, X, y, sample_weight=sample_weight
        )
        for n_jobs in ((1, 2) if len(np.unique(y)) > 2 else (1,))
    }


def classic_fit(name, X, y, sample_weight=None, **params):
    params = TEN_EPOCHS | {"shuffle": False} | params
    ours = partial(Perceptron.classic(**params).fit, X, y, sample_weight=sample_weight)
    params["max_iter"] = ours().n_iter_  # on separable data the peer gets no more epochs than we need
    reads = (X, params["max_iter"]) if isinstance(X, np.ndarray) else None
    return Case(name, ours, scikit_fits(X, y, sample_weight, **params), reads)


def scoring(name, X, y, method="predict", exempt=False):
    few = slice(2_000) if len(np.unique(y[:2_000])) == len(np.unique(y)) else slice(None)
    ours, theirs = (kind(max_iter=1, tol=None).fit(X[few], y[few]) for kind in (Perceptron, linear_model.Perceptron))
    reads = (X, 1) if isinstance(X, np.ndarray) else None
    return Case(name, partial(getattr(ours, method), X), {"": partial(getattr(theirs, method), X)}, reads, exempt)


def classic(wanted):
    """Classic fit, 10 epochs"""
    for name, X, y in synthetic(SHAPES, wanted):
        yield classic_fit(f"{name}, in order", X, y)
        yield classic_fit(f"{name}, shuffled", X, y, shuffle=True)


def fresh(wanted):
    """Classic fit, 10 epochs, on shapes that nothing was tuned to"""
    for name, X, y in synthetic(FRESH_SHAPES, wanted):
        yield classic_fit(f"{name}, in order", X, y)
        yield classic_fit(f"{name}, shuffled", X, y, shuffle=True)


def predict(wanted):
    """Batch predict"""
    return (scoring(*case) for case in synthetic(SHAPES, wanted))


def default(wanted):
    """Default against default, whole fits"""
    real = {name: partial(data.real, name) for name in data.REAL}
    for name, X, y in itertools.chain(loaded(real, wanted), synthetic(SHAPES, wanted)):
        yield Case(name, partial(Perceptron().fit, X, y), scikit_fits(X, y))


def _logistic_regression(X):
    return pipeline.make_pipeline(
        preprocessing.StandardScaler(with_mean=not sparse.issparse(X)), linear_model.LogisticRegression(max_iter=1000)
    )


def logistic(wanted):
    """Default fit, against a standardised LogisticRegression"""
    for name, X, y in loaded({name: partial(data.real, name) for name in data.REAL}, wanted):
        yield Case(name, partial(Perceptron().fit, X, y), {"": partial(_logistic_regression(X).fit, X, y)})


def probabilities(wanted):
    """predict_proba, against LogisticRegression's"""
    sets = itertools.chain(synthetic(FRESH_SHAPES[::2], wanted), loaded({"SMS": lambda: data.real("sms")}, wanted))
    for name, X, y in sets:
        ours, theirs = (kind().fit(X[:2_000], y[:2_000]) for kind in (Perceptron, linear_model.LogisticRegression))
        yield Case(name, partial(ours.predict_proba, X), {"": partial(theirs.predict_proba, X)})


def vectorised_text(wanted):
    """Text as scikit-learn's vectorisers leave it"""
    for name in filter(wanted, ("mr", "trec")):
        frame = pd.read_csv(data.FOLDER / "text" / f"{name}-train.csv.gz").sample(frac=1, random_state=0)[:8_000]
        y = pd.factorize(frame["target"])[0]
        X = text.HashingVectorizer(n_features=2**19).transform(frame["text"])
        yield Case(f"default fit, {name}, hashed to 2¹⁹", partial(Perceptron().fit, X, y), scikit_fits(X, y))
        X = text.TfidfVectorizer().fit_transform(frame["text"])  # its rows are not sorted by column
        yield Case(f"default fit, {name}, TF-IDF", partial(Perceptron().fit, X, y), scikit_fits(X, y))
        for method in ("predict", "decision_function"):
            yield scoring(f"{method}, {name}, TF-IDF", X, y, method)


def wide_predict(wanted):
    """predict on 60,000 × 130"""
    X, y = data.dense(60_000, 130)
    kinds = {"float32": lambda: (X.astype(np.float32), y), "float64": lambda: (X, y)}
    kinds["DataFrame"] = lambda: (pd.DataFrame(X).add_prefix("x"), y)
    return (scoring(*case) for case in loaded(kinds, wanted))


def sparse_fit(wanted):
    """Sparse classic fit, 10 shuffled epochs"""
    return (classic_fit(*case, shuffle=True) for case in loaded(SPARSE, wanted))


def sparse_predict(wanted):
    """Sparse batch predict"""
    return (scoring(*case) for case in loaded(SPARSE, wanted))


def shapes(wanted):
    """Other shapes"""
    for name, X, y in synthetic(OTHER_SHAPES, wanted):
        yield classic_fit(f"fit, {name}", X, y, max_iter=3 if X.size > 10**8 or y.max() > 500 else 10)
        yield scoring(f"predict, {name}", X, y)


def _unsorted(X):
    """Columns in the order that scikit-learn's CountVectorizer leaves them."""
    columns = np.random.default_rng(0).permutation(X.shape[1]).astype(np.int32)[X.indices]
    return sparse.csr_matrix((X.data, columns, X.indptr), X.shape)


def inputs(wanted):
    """Other kinds of input"""

    def frame(X):
        return pd.DataFrame(X).add_prefix("x")

    def words(y):
        return np.array([f"class {k}" for k in range(y.max() + 1)])[y]

    kinds = {
        "DataFrame, text labels": lambda X, y: (frame(X), pd.Series(words(y))),
        "Fortran order": lambda X, y: (np.asfortranarray(X), y),
        "float32": lambda X, y: (X.astype(np.float32), y),
        "uint8": lambda X, y: ((X * 30 + 128).clip(0, 255).astype(np.uint8), y),
        "int64": lambda X, y: ((X * 30).astype(np.int64), y),
    }
    for name, X, y in synthetic([(150, 4, 3), (100_000, 21, 2), (20_000, 300, 4)], lambda _: True):
        for kind, make in kinds.items():
            if wanted(f"{name}, {kind}") and (len(X) > 150 or kind.startswith("DataFrame")):
                yield classic_fit(f"fit, {name}, {kind}", *make(X, y))
                yield scoring(f"predict, {name}, {kind}", *make(X, y))
    others = {
        "2,000 × 10, lists": lambda: [part.tolist() for part in data.dense(2_000, 10)],
        "100,000 × 21, separable": lambda: data.separable(100_000, 21),
        "SMS, unsorted indices": lambda: (_unsorted(data.real("sms")[0]), data.real("sms")[1]),
    }
    for name, X, y in loaded(others, wanted):
        yield classic_fit(f"fit, {name}", X, y, shuffle=True)
        yield scoring(f"predict, {name}", X, y)
        if sparse.issparse(X):
            yield scoring(f"decision_function, {name}", X, y, "decision_function")


def settings(wanted):
    """Other settings and methods"""
    import mlpack

    sets = itertools.chain(
        synthetic([(300, 5, 2), (50_000, 40, 2), (20_000, 16, 26), (10_000, 500, 10)], wanted),
        loaded({"SMS": lambda: data.real("sms")}, wanted),
    )
    for name, X, y in sets:
        yield classic_fit(f"weighted, {name}", X, y, np.linspace(0.5, 2, len(y)), shuffle=True)
        yield classic_fit(f"balanced, {name}", X, y, class_weight="balanced", shuffle=True)
        for penalty in ("l2", "elasticnet"):
            yield classic_fit(f"{penalty}, {name}", X, y, penalty=penalty, shuffle=True)
        early = {"early_stopping": True}
        yield Case(f"early stopping, {name}", partial(Perceptron(**early).fit, X, y), scikit_fits(X, y, **early))
        if y.max() > 1:
            ours = partial(Perceptron.classic(multiclass="joint", max_iter=10).fit, X, y)
            theirs = partial(mlpack.perceptron, training=X, labels=y, max_iterations=10, copy_all_inputs=True)
            yield Case(
                f"joint rule, {name}", ours, {"(mlpack)": theirs} | scikit_fits(X, y, shuffle=False, **TEN_EPOCHS)
            )
        models = [kind().partial_fit(X, y, np.unique(y)) for kind in (Perceptron, linear_model.Perceptron)]
        ours, theirs = (partial(model.partial_fit, X[:1000], y[:1000]) for model in models)
        yield Case(f"partial_fit of up to 1,000 rows, {name}", ours, {"": theirs})
        is_product = isinstance(X, np.ndarray) and y.max() > 1  # the peer's time is then one matrix product
        yield scoring(f"decision_function, {name}", X, y, "decision_function", exempt=is_product)


def large_batches(wanted):
    """partial_fit of all the rows at once"""
    real = {name: partial(data.real, name) for name in ("adult", "a9a", "sms")}
    shapes = [(100_000, 20, 2), (10_000, 200, 2), (10_000, 20, 3), (20_000, 16, 26)]
    for name, X, y in itertools.chain(synthetic(shapes, wanted), loaded(real, wanted)):
        models = (kind().partial_fit(X, y, np.unique(y)) for kind in (Perceptron, linear_model.Perceptron))
        ours, theirs = (partial(model.partial_fit, X, y) for model in models)
        yield Case(name, ours, {"": theirs})


def kernel(wanted):
    """The kernel form on raw columns, against SVC on standardised ones"""
    for name, X, y in loaded({name: partial(data.real, name) for name in ("sonar", "spambase", "letter")}, wanted):
        X, new, y, _ = model_selection.train_test_split(X, y, test_size=0.25, random_state=0)
        scaler, ours, theirs = preprocessing.StandardScaler().fit(X), KernelPerceptron(), svm.SVC()
        yield Case(f"fit, {name}", partial(ours.fit, X, y), {"": partial(theirs.fit, scaler.transform(X), y)})
        yield Case(f"predict, {name}", partial(ours.predict, new), {"": partial(theirs.predict, scaler.transform(new))})


def textbook_variants(wanted):
    """Textbook variants, 10 epochs; and sonar to convergence"""
    for name, X, y in synthetic([(100, 2, 2), (10_000, 20, 2)], wanted):
        peers = scikit_fits(X, 2 * y - 1, shuffle=False, **TEN_EPOCHS)
        for kind in (textbook.RosenblattPerceptron, textbook.GradientPerceptron):
            yield Case(f"{kind.__name__}, {name}", partial(kind(0.1, 10).fit, X, 2 * y - 1), peers)
    if wanted("sonar"):
        yield classic_fit("sonar, 275,227 epochs", *data.real("sonar"), max_iter=300_000)


def files(wanted):
    """Import, save and load"""
    import joblib

    def importing(statement):
        return partial(subprocess.run, [sys.executable, "-c", statement], check=True)

    if wanted("import"):
        yield Case("import", importing("import perceptron_ext"), {"": importing("import sklearn.linear_model")})
    with tempfile.TemporaryDirectory() as folder:
        mine, other = Path(folder, "ours.npz"), Path(folder, "theirs.joblib")
        for name, X, y in loaded({name: partial(data.real, name) for name in ("letter", "sms")}, wanted):
            ours, theirs = Perceptron().fit(X, y), linear_model.Perceptron().fit(X, y)
            saves = partial(ours.save, mine), {"(joblib)": partial(joblib.dump, theirs, other)}
            loads = partial(perceptron_ext.load, mine), {"(joblib)": partial(joblib.load, other)}
            yield Case(f"save, {name}", *saves, exempt=True)
            yield Case(f"load, {name}", *loads, exempt=True)


def _row_by_row(X, signs, n_epochs):
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(n_epochs):
        for x, sign in zip(X, signs, strict=True):
            if sign * (x @ w + b) <= 0:
                w += sign * x
                b += sign
    return w, b


def fallback(wanted):
    """The NumPy fallback against a per-row NumPy loop, classic fit"""
    for d, kind in itertools.product((20, 100), ("noisy", "separable")):
        if wanted(name := f"{named(10_000, d, 2)}, {kind}"):
            X, y = data.dense(10_000, d, noise=0.05) if kind == "noisy" else data.separable(10_000, d)
            ours = partial(Perceptron.classic(max_iter=10, backend="numpy").fit, X, y)
            yield Case(name, ours, {"": partial(_row_by_row, X, (2.0 * y - 1).tolist(), ours().n_iter_)})
