"""The choice of backend, life without the compiled core or any other library, and `verify`."""

import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest
from support import LI_HANG, assert_same_model, noisy

from perceptron_ext import InputError, Perceptron, _core, get_backend, verify
from perceptron_ext._core import fallback
from perceptron_ext.exceptions import FallbackWarning, MissingDependencyError
from perceptron_ext.textbook import RosenblattPerceptron


@pytest.fixture
def unbuilt(monkeypatch):
    """As in a new process where the extension was never compiled."""
    monkeypatch.delenv("PERCEPTRON_EXT_BACKEND", raising=False)
    monkeypatch.setitem(sys.modules, "perceptron_ext._core.compiled", None)
    _core.compiled_backend.cache_clear(), _core._warn_once.cache_clear()
    yield
    _core.compiled_backend.cache_clear()


@pytest.fixture
def numpy_calls(monkeypatch):
    """Grows whenever the NumPy loops train."""
    calls, train = [], fallback.Learner.train
    monkeypatch.setattr(fallback.Learner, "train", lambda *arguments: calls.append(1) or train(*arguments))
    return calls


@pytest.mark.parametrize("forced", ["", "auto", "cython", "numpy"])
@pytest.mark.parametrize("setting", ["auto", "cython", "numpy"])
def test_the_setting_beats_the_environment_which_beats_the_compiled_default(monkeypatch, numpy_calls, forced, setting):
    monkeypatch.setenv("PERCEPTRON_EXT_BACKEND", forced)
    assert get_backend() == ("numpy" if forced == "numpy" else "cython")
    with warnings.catch_warnings(action="error"):
        Perceptron(backend=setting).fit(*LI_HANG)
    assert bool(numpy_calls) == ((forced if setting == "auto" else setting) == "numpy")


def test_a_misspelt_backend_is_an_error(monkeypatch):
    model = Perceptron().fit(*LI_HANG)
    with pytest.raises(InputError, match="not 'nunpy'"):
        model.set_params(backend="nunpy").predict([[1, 1]])
    monkeypatch.setenv("PERCEPTRON_EXT_BACKEND", "cyton")
    for call in (get_backend, lambda: Perceptron().fit(*LI_HANG), lambda: Perceptron().partial_fit(*LI_HANG)):
        with pytest.raises(InputError, match="PERCEPTRON_EXT_BACKEND is 'cyton'"):
            call()


def test_a_forced_backend_that_is_missing_is_an_error(unbuilt, monkeypatch):
    for call in (Perceptron(backend="cython").fit, RosenblattPerceptron(backend="cython").fit, verify):
        with pytest.raises(MissingDependencyError, match=r"not built.*pip install"):
            call(*LI_HANG)
    monkeypatch.setenv("PERCEPTRON_EXT_BACKEND", "cython")
    with pytest.raises(MissingDependencyError):
        get_backend()


def test_the_first_fit_on_the_fallback_warns_once_unless_it_was_chosen(unbuilt):
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert get_backend() == "numpy"
        Perceptron(backend="numpy").fit(*LI_HANG)
        assert not caught
        for _ in range(2):
            assert Perceptron().fit(*LI_HANG).partial_fit(*LI_HANG).predict(LI_HANG[0]).tolist() == LI_HANG[1]
    assert [(w.category, w.filename) for w in caught] == [(FallbackWarning, __file__)]
    assert "Install a C compiler" in str(caught[0].message)


@pytest.mark.filterwarnings("ignore::perceptron_ext.exceptions.FallbackWarning")
def test_a_pickle_from_the_compiled_core_works_without_it(monkeypatch, request):
    monkeypatch.setenv("PERCEPTRON_EXT_BACKEND", "cython")
    X, y = noisy()
    model = Perceptron().partial_fit(X, y)
    model.predict(X[:1])
    pickled = pickle.dumps(model)
    model.partial_fit(X, y)
    request.getfixturevalue("unbuilt")
    assert_same_model(pickle.loads(pickled).partial_fit(X, y), model)


def test_importing_training_and_predicting_load_no_library_but_numpy(backend):
    script = """
import sys, numpy.random
before = set(sys.modules)
import perceptron_ext, perceptron_ext.textbook
X, y = [[0, 1], [1, 0]], [-1, 1]
perceptron_ext.Perceptron().fit(X, y).partial_fit(X, y).score(X, y)
perceptron_ext.textbook.RosenblattPerceptron().fit(X, y)
loaded = {name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names
print(*sorted(name for name in loaded if "cython" not in name and name != "numpy"))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["perceptron_ext"]


@pytest.mark.parametrize(
    "params", [{}, {"random_state": None}, {"random_state": np.random.RandomState(0), "max_iter": 1}]
)
def test_verify_runs_both_backends_and_finds_them_identical(backend, numpy_calls, params):
    with warnings.catch_warnings(action="error"):
        report = verify(*noisy(n_classes=3), **params)
    assert report and report.identical and report.differences == () and "identical" in str(report)
    assert numpy_calls and min(report.cython_seconds, report.numpy_seconds) > 0


def test_verify_finds_a_difference_of_one_bit_in_a_weight_or_a_score(monkeypatch):
    scores, train = fallback.Scorer.scores, fallback.Learner.train

    def off_in_a_score(self, X, rows, per_step, out):
        scores(self, X, rows, per_step, out)
        out[-1] = np.nextafter(out[-1], np.inf)

    def off_in_a_weight(self, examples, step):
        tally = train(self, examples, step)
        self.parameters.weights[0] = np.nextafter(self.parameters.weights[0], np.inf)
        return tally

    monkeypatch.setattr(fallback.Scorer, "scores", off_in_a_score)
    assert verify(*noisy()).differences == ("decision_function",)
    monkeypatch.setattr(fallback.Learner, "train", off_in_a_weight)
    report = verify(*noisy(), keep="last", max_iter=1)
    assert not report and not report.identical and "differ in coef_, decision_function" in str(report)


def test_verify_refuses_a_backend_and_an_unknown_parameter():
    with pytest.raises(InputError, match="takes no backend"):
        verify(*LI_HANG, backend="numpy")
    with pytest.raises(InputError, match="Invalid parameter 'epochs'"):
        verify(*LI_HANG, epochs=3)
