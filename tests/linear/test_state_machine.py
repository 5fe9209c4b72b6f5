"""Any sequence of calls, good and bad, gives the same on both backends, and what is refused changes nothing.

The compiled model is pickled, saved and read along the way, and gets its rows in any storage. The NumPy one is left
alone and gets plain arrays, so a trace that any of this leaves shows as a difference too.
"""

import copy
import pickle
import tempfile
import warnings
from pathlib import Path

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from support import assert_same_model, noisy

from perceptron_ext import Perceptron, PerceptronError, load

try:
    from scipy.sparse import csr_array
except ImportError:
    csr_array = np.asfortranarray

CHOICES = {
    "scale": [True, False], "margin": [0.0, 1.0], "keep": ["average", "last", "best"], "multiclass": ["joint", "ovr"],
    "eta0": [1.0, 0.1, 1e25, -1], "shuffle": [True, False], "fit_intercept": [True, False], "alpha": [0, 1e-4, 0.05],
    "penalty": [None, "l1", "l2", "elasticnet"], "class_weight": [None, {0: 3}, {1: 0}, "balanced"],
    "early_stopping": [False, True], "warm_start": [False, True],
}  # fmt: skip
changes = st.lists(st.sampled_from([(k, v) for k, values in CHOICES.items() for v in values]), max_size=3).map(dict)
storages = st.sampled_from([np.asarray, csr_array, np.asfortranarray, np.ndarray.tolist])
faults = st.sampled_from([None] * 14 + [np.nan, np.inf, 1e300, 1e150, 1e-200, "width", "label", "weight"])
batches = st.tuples(st.integers(0, 2**16), st.sampled_from([1, 1, 5, 20, 40]), st.sampled_from([2, 3, 5]), faults)
fitted = precondition(lambda self: hasattr(self.slow, "classes_"))


def outcome(call, model, X):
    try:
        with warnings.catch_warnings(action="error"):
            warnings.filterwarnings("ignore", "Training reached max_iter")
            result = call(model, X)
    except PerceptronError as error:
        return error
    return None if result is model else result


class TwoBackends(RuleBasedStateMachine):
    @initialize(d=st.sampled_from([1, 3, 9, 45]), params=changes)
    def start(self, d, params):
        self.d = d
        self.fast, self.slow = (Perceptron(max_iter=2, backend=b, **params) for b in ("cython", "numpy"))

    def batch(self, seed, n, n_classes, fault):
        rng = np.random.default_rng(seed)
        X, y = (a[-n:] for a in noisy(n + 5, self.d + (fault == "width"), n_classes, seed=seed, density=0.6))
        weights = rng.choice([0, 1, 0.3], n) if seed % 3 == 0 or fault == "weight" else None
        if isinstance(fault, float):
            X[rng.integers(n), rng.integers(self.d)] = fault
        elif fault == "weight":
            weights[-1] = rng.choice([-1, 1e300])
        return X, y + 0.5 if fault == "label" else y, weights

    def on_both(self, call, X=None, store=lambda X: X):
        before = copy.deepcopy(self.slow)
        fast, slow = outcome(call, self.fast, store(X)), outcome(call, self.slow, X)
        if isinstance(slow, PerceptronError):
            assert repr(fast) == repr(slow)
            self.slow = before  # so the invariant shows it if the other model changed
        else:
            np.testing.assert_array_equal(fast, slow)

    @rule(batch=batches, store=storages)
    def fit(self, batch, store):
        X, y, weights = self.batch(*batch)
        self.on_both(lambda model, rows: model.fit(rows, y, sample_weight=weights), X, store)

    @rule(
        some=st.lists(batches, min_size=1, max_size=3), store=storages, classes=st.sampled_from([None] * 5 + [range(3)])
    )
    def partial_fit(self, some, store, classes):
        for X, y, weights in (self.batch(*batch) for batch in some):
            self.on_both(
                lambda model, rows, y=y, weights=weights: model.partial_fit(rows, y, classes, weights), X, store
            )

    @rule(params=changes)
    def set_params(self, params):
        self.on_both(lambda model, _: model.set_params(**params))

    @fitted
    @rule(batch=batches, store=storages, method=st.sampled_from(["predict", "decision_function"]))
    def predict(self, batch, store, method):
        self.on_both(lambda model, rows: getattr(model, method)(rows), self.batch(*batch)[0], store)

    @fitted
    @rule(name=st.sampled_from(["coef_", "intercept_"]), value=st.sampled_from([0.0, -2.5, 1e250, np.nan, [[1], [2]]]))
    def assign(self, name, value):
        shape = getattr(copy.deepcopy(self.slow), name).shape
        self.on_both(lambda model, _: setattr(model, name, value if isinstance(value, list) else np.full(shape, value)))

    @fitted
    @rule()
    def edit_in_place(self):
        self.fast.coef_[-1, 0] = self.slow.coef_[-1, 0] = 7

    @fitted
    @rule()
    def read(self):
        assert self.fast.coef_.shape[1] == self.fast.n_features_in_

    @rule()
    def pickle(self):
        self.fast = pickle.loads(pickle.dumps(self.fast))

    @fitted
    @rule()
    def save_and_load(self):
        with tempfile.TemporaryDirectory() as folder:
            self.fast.save(Path(folder) / "model.npz")
            self.fast = load(Path(folder) / "model.npz")

    @invariant()
    def the_models_are_the_same(self):
        assert hasattr(self.fast, "classes_") == hasattr(self.slow, "classes_")
        if hasattr(self.slow, "classes_"):
            fast, slow = copy.deepcopy((self.fast, self.slow))  # reading coef_ is a step of its own
            assert fast.classes_.tolist() == slow.classes_.tolist() and np.isfinite(fast.coef_).all()
            assert_same_model(fast, slow)


TestTwoBackends = TwoBackends.TestCase
TestTwoBackends.settings = settings(stateful_step_count=25)
