"""Threads and forks never hang, and the number of threads never changes a bit."""

import multiprocessing
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import assert_same_model, noisy, quietly

from perceptron_ext import InputError, Perceptron, _threads

pytestmark = quietly
X, Y = noisy(150, 45, 3, density=0.5)
LARGE = np.tile(X, (600, 1))  # enough work for several threads


@pytest.fixture
def together():
    """Runs the calls at once, with the interpreter switching between them as often as it can."""

    def run(calls):
        start = threading.Barrier(len(calls))
        with ThreadPoolExecutor(len(calls)) as pool:
            futures = [pool.submit(lambda call=call: (start.wait(), call())[1]) for call in calls]
            return [future.result(60) for future in futures]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield run
    sys.setswitchinterval(interval)


@pytest.fixture
def started(monkeypatch):
    """The threads that have been started, with none waiting beforehand."""
    _threads.stop_threads()
    threads, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda thread: threads.append(thread) or start(thread))
    return threads


def test_fits_in_several_threads_equal_the_same_fits_in_turn(backend, together):
    calls = [lambda seed=seed: Perceptron(random_state=seed, max_iter=3).fit(X, Y) for seed in range(4)]
    for model, call in zip(together(calls), calls, strict=True):
        assert_same_model(model, call())


@pytest.mark.parametrize("params", [{}, {"penalty": "l1"}])
def test_many_threads_predict_at_once_even_on_a_stream_that_nobody_has_read(backend, together, params):
    expected = Perceptron(**params).partial_fit(X, Y).decision_function(X)
    for _ in range(10):
        model = Perceptron(**params).partial_fit(X, Y)
        calls = [lambda n=n, m=model: [m.decision_function(X[:n]) for _ in range(5)] for n in (1, 3, 20, 150)]
        for results in together(calls):
            assert all(np.array_equal(scores, expected[: len(scores)]) for scores in results)


@pytest.mark.parametrize("params", [{}, {"penalty": "l1"}])
def test_threads_that_train_one_model_at_once_leave_a_sound_one(backend, together, params, tmp_path):
    """Rows may be lost, since nothing orders the calls. But none fails, and the model stays whole."""
    model = Perceptron(max_iter=1, **params).fit(X, Y)
    rounds = range(120 if backend == "cython" else 20)

    def learn(size, labels):
        for i in rounds:
            model.partial_fit(X[i : i + size], labels[i : i + size])

    def predict():
        for i in rounds:
            assert set(model.predict(X[: 1 + i % 30]).tolist()) <= set(range(8)) and model.coef_.shape[1] == 45

    many = np.arange(150) % 8  # new classes change the tables' shape
    together([lambda: learn(1, Y), lambda: learn(9, many), predict, lambda: [model.fit(X, Y) for _ in range(5)]])
    model.save(tmp_path / "model.npz")  # which checks that its parts agree
    assert np.isfinite(model.partial_fit(X, Y).decision_function(X)).all()
    assert_same_model(model.fit(X, Y), Perceptron(max_iter=1, **params).fit(X, Y))


@pytest.mark.parametrize("params", [{}, {"penalty": "l1"}])
def test_predicting_never_disturbs_a_stream_in_another_thread(backend, together, params):
    model, done = Perceptron(**params).partial_fit(X[:5], Y[:5]), threading.Event()

    def learn():
        try:
            for i in range(5, 150, 5):
                model.partial_fit(X[i : i + 5], Y[i : i + 5])
        finally:
            done.set()

    def serve(n):
        while not done.is_set():
            model.predict(X[:n])

    together([lambda: serve(1), lambda: serve(20), learn])
    expected = Perceptron(**params).partial_fit(X, Y)
    for n in (1, 20):
        np.testing.assert_array_equal(model.decision_function(X[:n]), expected.decision_function(X[:n]))
    assert_same_model(model, expected)


def test_n_jobs_never_changes_a_bit(backend, started):
    one = Perceptron(n_jobs=1, max_iter=2).fit(X, Y)
    scores, classes = one.decision_function(LARGE), one.predict(LARGE)
    assert not started
    for n_jobs in (None, -1, 3):
        model = Perceptron(n_jobs=n_jobs, max_iter=2).fit(X, Y)
        assert_same_model(model, one)
        np.testing.assert_array_equal(model.decision_function(LARGE), scores)
        np.testing.assert_array_equal(model.predict(LARGE), classes)
    assert started


@pytest.mark.parametrize("form", ["dense", "Fortran", "sparse"])
@pytest.mark.parametrize(
    "params",
    [
        {"scale": False, "margin": 0.0, "keep": "last", "shuffle": False},
        {"penalty": "elasticnet", "class_weight": {1: 3, 20: 0.5}},
        {"keep": "best", "class_weight": "balanced"},
        {"early_stopping": True},
    ],
)
def test_threads_that_share_out_the_classes_never_change_a_bit(started, form, params):
    store = {"dense": np.asarray, "Fortran": np.asfortranarray}.get(form) or pytest.importorskip(
        "scipy.sparse"
    ).csr_array
    rows, y = store(LARGE[:6000]), np.arange(6000) % 25
    params = params | {"multiclass": "ovr", "max_iter": 2, "backend": "cython"}
    one, three = (Perceptron(n_jobs=n, **params).fit(rows, y, sample_weight=np.arange(6000) % 7) for n in (1, 3))
    assert started
    assert_same_model(three, one)
    assert_same_model(
        *(m.set_params(keep="last", early_stopping=False, class_weight=None).partial_fit(X, Y) for m in (one, three))
    )


def test_an_error_in_any_thread_names_the_first_bad_value(backend):
    spoilt = LARGE.copy()
    spoilt[[40_000, 80_000], 3] = np.nan
    with pytest.raises(InputError, match="row 40000, column 3"):
        Perceptron(n_jobs=3, max_iter=1).fit(X, Y).predict(spoilt)


@pytest.mark.parametrize(
    ("cores", "limit", "n_jobs", "threaded"),
    [(4, "", None, True), (4, "1", None, False), (4, "1,4", None, False), (4, "x", None, True), (4, "1", 2, True),
     (1, "", None, False), (1, "8", None, False), (1, "", -1, False), (2, "", -2, False)],
)  # fmt: skip
def test_threads_respect_omp_num_threads_and_affinity(monkeypatch, started, cores, limit, n_jobs, threaded):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(cores)), raising=False)
    monkeypatch.setattr(_threads, "_cpu_quota", lambda: None)
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    model = Perceptron(n_jobs=n_jobs, max_iter=1).fit(X, Y)
    model.predict(X)
    assert not started  # small work never pays for one
    model.predict(LARGE)
    assert bool(started) == threaded


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "9000000 100000"}, 64),
        ("0::/pod/job", {"pod/cpu.max": "300000 100000", "pod/job/cpu.max": "800000 100000"}, 3),
        ("0::/pod/job", {"pod/cpu.max": "max 100000", "pod/job/cpu.max": "20000 100000"}, 1),
        ("5:cpuset:/\n4:cpu,cpuacct:/box", {"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
        (None, {}, 64),
    ],
)
def test_the_count_respects_a_containers_quota(monkeypatch, tmp_path, membership, files, expected):
    for name, text in (files | {"cgroup": membership} if membership else {}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    quota = _threads._cpu_quota(str(tmp_path / "cgroup"), str(tmp_path))
    monkeypatch.setattr(_threads, "_cpu_quota", lambda: quota)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(64)), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert [_threads.thread_count(n_jobs) for n_jobs in (None, -1, 99)] == [expected, expected, 99]


def test_all_work_is_done_where_no_thread_can_start(backend, monkeypatch):
    expected = fit_and_predict()
    _threads.stop_threads()

    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    np.testing.assert_array_equal(fit_and_predict(), expected)


def test_each_piece_is_done_once_when_calls_are_nested_and_the_pool_is_stopped_meanwhile(together):
    def run():
        done = []
        _threads.for_each(lambda i: _threads.for_each(done.append, range(50 * i, 50 * i + 50), 3), range(40), 4)
        return sorted(done)

    *results, _ = together([run, run, run, lambda: [_threads.stop_threads() for _ in range(5)]])
    assert results == [list(range(2000))] * 3


def fit_and_predict():
    return Perceptron(n_jobs=2, max_iter=2).fit(X, Y).decision_function(LARGE)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_trains_and_predicts_after_the_parent_used_threads(backend):
    expected = fit_and_predict()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(fit_and_predict).get(60), expected)
