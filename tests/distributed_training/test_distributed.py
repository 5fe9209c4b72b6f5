import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from support import assert_same_model, noisy, quietly, separable

pytest.importorskip("distributed")

import dask
import dask.array as da
from dask.distributed import Client, LocalCluster
from dask.sizeof import sizeof
from scipy import sparse

from perceptron_ext import InputError, Perceptron, distributed, load
from perceptron_ext.distributed import _fit, _routing
from perceptron_ext.textbook import GradientPerceptron

pytestmark = quietly


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def blocks(*parts):
    """A Dask array of these row blocks, whose lengths it does not know."""
    like = np.empty((0,) * parts[0].ndim, parts[0].dtype)
    name = f"given-{os.urandom(8).hex()}"
    graph = {(name, i, *[0] * (part.ndim - 1)): part for i, part in enumerate(parts)}
    return da.Array(graph, name, ((np.nan,) * len(parts), *((n,) for n in parts[0].shape[1:])), meta=like)


def cut(X, n_blocks=4):
    return da.from_array(X, chunks=(-(-len(X) // n_blocks), -1))


def mixed(X, y, **params):
    return distributed.fit(Perceptron(**{"max_iter": 3, **params}), X, y)


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"keep": "best", "multiclass": "ovr", "class_weight": {1: 3.0}},
        {"penalty": "elasticnet", "alpha": 0.01, "class_weight": "balanced"},
        {"scale": False, "margin": 0.0, "shuffle": False, "fit_intercept": False, "keep": "last"},
    ],
    ids=str,
)
def test_one_block_is_plain_fit(backend, params):
    X, y = noisy(n_classes=3)
    assert_same_model(mixed(cut(X + 2, 1), y, **params), Perceptron(max_iter=3, **params).fit(X + 2, y))


def awkward(kind):
    """Data on which one of the capped step's remedies acts."""
    rng = np.random.default_rng(0)
    if kind == "rare class":
        Z = rng.normal(size=(6000, 4))
        return np.exp(2 * Z), rng.random(6000) < 1 / (1 + np.exp(6 - 0.7 * Z.sum(axis=1)))
    if kind == "rare among three":
        Z = rng.normal(size=(6000, 4))
        is_rare = Z.sum(axis=1) / 2 + rng.logistic(size=6000) > 4.5
        return Z, np.where(is_rare, 1, 2 * (Z[:, 0] - Z[:, 1] + rng.logistic(size=6000) > 0))
    X, y = noisy(120, 60) if kind == "wide" else noisy(1200, 20)
    if kind == "typo":
        X[5] = 1e6
    return X / np.linalg.norm(X, axis=1, keepdims=True) if kind == "unit rows" else X, y


@pytest.mark.parametrize("kind", ["rare class", "rare among three", "wide", "typo", "unit rows"])
def test_one_block_is_plain_fit_on_awkward_data_too(kind):
    X, y = awkward(kind)
    names = ("coef_", "intercept_", "errors_", "scale_", "temperature_")
    assert_same_model(distributed.fit(Perceptron(), cut(X, 1), y), Perceptron().fit(X, y), names)


@pytest.mark.parametrize("kind", ["rare class", "rare among three", "typo", "unit rows"])
def test_several_blocks_rank_and_calibrate_awkward_data_as_fit_does(kind):
    metrics = pytest.importorskip("sklearn.metrics")
    X, y = awkward(kind)
    ours, plain = (
        m.predict_proba(X)[:, 1] for m in (distributed.fit(Perceptron(), cut(X, 3), y), Perceptron().fit(X, y))
    )
    assert metrics.roc_auc_score(y == 1, ours) > max(0.7, metrics.roc_auc_score(y == 1, plain) - 0.03)
    assert metrics.log_loss(y == 1, ours) < 1.2 * metrics.log_loss(y == 1, plain)


@pytest.mark.parametrize("n_blocks", [2, 11])
@pytest.mark.parametrize("keep", ["last", "average"])
def test_mixing_is_a_naive_loop_over_dealt_blocks(backend, keep, n_blocks):
    X, y = noisy(110)
    targets = _routing._address(X, 0, n_blocks).targets
    assert (np.sort(targets.reshape(-1, n_blocks)) == np.arange(n_blocks)).all()  # a row each, in every round
    signed = np.column_stack([X, np.ones(len(X))]) * (2 * y - 1)[:, None]
    common, path, errors = np.zeros(7), [], [0, 0, 0]
    for epoch in range(3):
        ends = []
        for block in range(n_blocks):
            w = common
            for row in signed[targets == block]:
                if row @ w <= 0:
                    w, errors[epoch] = w + row, errors[epoch] + 1
                path.append(w)
            ends.append(w)
        common = np.mean(ends, axis=0)
    model = distributed.fit(Perceptron.classic(max_iter=3, keep=keep), cut(X, n_blocks), y)
    expected = common if keep == "last" else np.mean(path, axis=0)
    np.testing.assert_allclose(np.append(model.coef_, model.intercept_), expected)
    assert model.errors_ == errors


def test_the_scales_are_those_of_all_rows():
    X, y = noisy(300, density=0.6)
    X[:, 0] += 1e9
    X[:-1, 1] = 0
    X[:, 2] = 5
    np.testing.assert_allclose(mixed(cut(X, 20), y).scale_, Perceptron(max_iter=1).fit(X, y).scale_, rtol=1e-10)


def test_only_the_rows_and_the_number_of_blocks_matter(backend):
    X, y = noisy(n_classes=3, density=0.5)
    X = (X * 10).round()
    expected = mixed(cut(X), y, backend="cython")
    ragged = np.split(X, [0, 1, 1, 90, 199])
    duplicates = sparse.coo_array(sparse.vstack([sparse.coo_array(X[:50] / 2)] * 2))
    duplicates = sparse.coo_array((duplicates.data, (duplicates.row % 50, duplicates.col)), (50, 6))
    for other_X, other_y in [
        (cut(X), da.from_array(y, chunks=7)),
        (cut(np.asfortranarray(X, np.int16)), list(y)),
        (da.from_array(X, chunks=(50, 4)), da.from_array(y[:, None], chunks=50)),
        (da.from_array(X, chunks=(50, 4)).map_blocks(sparse.csc_matrix), y),
        (blocks(*ragged), blocks(*np.split(y, [3, 3]))),
        (blocks(*map(sparse.csr_array, ragged)), y),
        (blocks(duplicates, X[50:60].astype(np.float32), sparse.csr_matrix(X[60:99]), X[99:]), y),
    ]:
        assert_same_model(mixed(other_X, other_y), expected)


def test_the_scheduler_does_not_matter():
    X, y = noisy()
    expected = mixed(cut(X), y, max_iter=1)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for options in ({"scheduler": "threads"}, {"scheduler": "processes", "pool": pool}):
            with dask.config.set(options):
                assert_same_model(mixed(cut(X), y, max_iter=1), expected)


@pytest.mark.filterwarnings("ignore:Dask currently has limited support")
def test_a_dataframe_gives_its_names():
    pd, dd = pytest.importorskip("pandas"), pytest.importorskip("dask.dataframe", exc_type=ImportError)
    X, y = noisy()
    frame = dd.from_pandas(pd.DataFrame(X, columns=list("abcdef")).assign(y=np.where(y, "yes", "no")), npartitions=4)
    model = mixed(frame.drop(columns="y"), frame["y"])
    assert_same_model(model, mixed(cut(X), y))
    assert model.feature_names_in_.tolist() == list("abcdef") and model.classes_.tolist() == ["no", "yes"]


def shuffled_frame(how):
    """A Dask DataFrame whose label is the sign of column a, after a step that keeps no order of the rows."""
    pd, dd = pytest.importorskip("pandas"), pytest.importorskip("dask.dataframe", exc_type=ImportError)
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"a": rng.normal(size=4000), "b": rng.normal(size=4000), "key": rng.integers(50, size=4000)})
    frame = dd.from_pandas(rows.assign(y=rows["a"] > 0), npartitions=6)
    if how == "merge":
        return frame.merge(dd.from_pandas(pd.DataFrame({"key": range(50), "c": 1.0}), npartitions=5), on="key")
    return getattr(frame, how)("key")


@pytest.mark.parametrize("how", ["merge", "shuffle", "set_index"])
def test_rows_keep_their_labels_through_a_shuffle(backend, how):
    frame = shuffled_frame(how)
    with dask.config.set(scheduler="threads", num_workers=4):
        model = mixed(frame[["a", "b"]], frame["y"])
    rows = frame.compute()
    assert model.score(rows[["a", "b"]], rows["y"]) > 0.97


def test_arrays_from_separate_runs_of_a_shuffle_are_refused_unless_it_is_persisted():
    def separately(frame):
        X = frame[["a", "b"]]
        return [(X.to_dask_array(), frame["y"].to_dask_array()), (X, frame["y"].compute())]

    for X, y in separately(shuffled_frame("merge")):
        with pytest.raises(InputError, match="same run of a Dask shuffle"):
            mixed(X, y)
    for X, y in separately(shuffled_frame("shuffle").persist()):
        assert mixed(X, y).errors_[-1] < 200


@pytest.mark.parametrize("order", ["sorted", "alternating"])
def test_the_order_of_the_classes_costs_no_accuracy(order):
    X, y = noisy(6000, n_classes=4, noise=0.05)
    rows = np.column_stack([np.flatnonzero(y[:4000] == k)[:400] for k in range(4)])
    rows = rows.T.ravel() if order == "sorted" else rows.ravel()
    labels = np.array(["a", "bb", "ccc", "d"])[y]
    model = distributed.fit(Perceptron(), cut(X[rows], 8), da.from_array(labels[rows], chunks=200))
    expected = Perceptron().fit(X[rows], labels[rows]).score(X[4000:], labels[4000:])
    assert model.score(X[4000:], labels[4000:]) > expected - 0.01


@pytest.mark.parametrize("name", ["a9a", "letter"])
def test_real_data_sorted_by_class_is_within_a_point_of_fit(shared_data, name):
    pytest.importorskip("sklearn")
    from benchmarks.distributed import accuracies

    plain, in_blocks, _ = accuracies(name, seed=0, by_class=True)
    assert in_blocks > plain - 1


def test_separable_data_converges():
    X, y, _ = separable()
    model = distributed.fit(Perceptron.classic(), cut(X), y)
    assert model.converged_ and model.errors_[-1] == 0 and model.score(X, y) == 1


def test_the_result_saves_and_goes_on_learning(backend, tmp_path):
    X, y = noisy(n_classes=3)
    model = mixed(cut(X), y, penalty="l1", random_state=np.random.default_rng(0))
    before = model.coef_
    model.save(tmp_path / "model")
    assert_same_model(load(tmp_path / "model").partial_fit(X, y), model.partial_fit(X, y))
    assert model.n_iter_ == 4 and not np.array_equal(model.coef_, before) and model.score(X, y) > 0.8


def test_warm_start_goes_on_from_the_weights():
    X, y = noisy()
    model = Perceptron.classic(max_iter=2, warm_start=True)
    for _ in range(2):
        distributed.fit(model, cut(X), y)
    assert_same_model(model, distributed.fit(Perceptron.classic(max_iter=4), cut(X), y), ("coef_", "intercept_"))


def test_bad_input_is_named_and_leaves_the_model_as_it_was(backend):
    X, y = noisy()
    holed, broken = X.copy(), sparse.csr_array(X)
    holed[103, 4], broken.indices[5] = np.nan, 99
    model = Perceptron(max_iter=2).fit(X, y)
    for params, bad_X, bad_y, cause in [
        ({}, da.from_array(holed, chunks=(50, 3)), y, r"X.blocks\[2\]: X contains NaN at row 3, column 4"),
        ({}, cut(holed).map_blocks(sparse.csr_array), y, "NaN at row 3, column 4"),
        ({}, blocks(broken), y, "index 99 is out of range"),
        ({}, cut(X * 1e300), y, "overflow"),
        ({"scale": False, "margin": 0.0}, cut(X * 1e300), y, "overflow"),
        ({}, blocks(X[:9], X[9:, :4]), y, "the same columns"),
        ({}, blocks(X[:0]), y[:0], "no rows"),
        ({}, cut(X)[:, 0], y, "two dimensions"),
        ({}, X, y, "must be a Dask array"),
        ({}, cut(X), y[1:], "200 rows, but y has 199"),
        ({}, cut(X), cut(X), "1d array"),
        ({}, cut(X), 0 * y, "only one class"),
        ({}, cut(X), da.from_array(holed[:, 4].round(), chunks=50), r"y.blocks\[2\]: y has a missing label"),
        ({"early_stopping": True}, cut(X), y, "early_stopping"),
        ({"class_weight": {0: 0}}, cut(X), y, "class_weight"),
        ({"eta0": -1}, cut(X), y, "eta0"),
    ]:
        with pytest.raises(InputError, match=cause):
            distributed.fit(model.set_params(**Perceptron(**params).get_params()), bad_X, bad_y)
    assert_same_model(model, Perceptron(max_iter=2).fit(X, y))
    with pytest.raises(InputError, match="not a GradientPerceptron"):
        distributed.fit(GradientPerceptron(), cut(X), y)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    # Dask keeps calling a stopped worker until this runs out, which is 30 s by default.
    impatient = dask.config.set({"distributed.comm.timeouts.connect": "3s"})
    with impatient, LocalCluster(**options) as cluster, Client(cluster) as client:
        yield client


def made_on_the_workers():
    X = da.random.default_rng(0).standard_normal((24_000, 10), chunks=(4000, 10))
    return X, X[:, :3].argmax(axis=1)


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_a_cluster_gives_the_same_model_and_sends_no_rows_back(client, storage, monkeypatch):
    X, y = made_on_the_workers()
    expected, gather, sizes = mixed(X, y), client.gather, []

    def measured(*args, **kwargs):
        sizes.append(sizeof(result := gather(*args, **kwargs)))
        return result

    monkeypatch.setattr(client, "gather", measured)
    with dask.config.set(scheduler="distributed"):
        model = mixed(X.map_blocks(storage), y)
    assert_same_model(model, expected)
    assert 0 < sum(sizes) < 4000 * 4  # less than the labels of one block
    model.coef_[0, 0] = 0  # the result is the caller's to change


@pytest.mark.parametrize("how", ["merge", "shuffle"])
def test_rows_keep_their_labels_through_a_shuffle_on_a_cluster(client, how):
    with dask.config.set(scheduler="distributed"):
        frame = shuffled_frame(how)
        assert mixed(frame[["a", "b"]], frame["y"], max_iter=2).errors_[-1] < 200
        with pytest.raises(InputError, match="same run of a Dask shuffle"):
            mixed(frame[["a", "b"]].to_dask_array(), frame["y"].to_dask_array())


def test_an_error_on_a_worker_reaches_the_caller(client):
    X, y = made_on_the_workers()
    with dask.config.set(scheduler="distributed"), pytest.raises(InputError, match="NaN at row"):
        mixed(da.where(X > 4, np.nan, X), y)


def test_losing_a_worker_midway_gives_the_same_model(client, monkeypatch):
    X, y = made_on_the_workers()
    expected, train, stopped = mixed(X, y, max_iter=4), _fit._DaskTrainer.train, []

    def train_after_a_loss(self, epoch, most):
        if epoch == 2:
            client.compute(self.state).result()
            worker = client.who_has(self.state)[self.state.key][0]
            os.kill(client.run(os.getpid, workers=[worker])[worker], signal.SIGTERM)
            stopped.append(worker)
        return train(self, epoch, most)

    monkeypatch.setattr(_fit._DaskTrainer, "train", train_after_a_loss)
    with dask.config.set(scheduler="distributed"):
        assert_same_model(mixed(X, y, max_iter=4), expected)
    assert stopped[0] not in client.nthreads()
    client.wait_for_workers(2, timeout=30)  # its replacement must not be starting when the cluster closes
