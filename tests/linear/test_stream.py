"""`partial_fit`: batches leave no trace, a refused one changes nothing, and a sparse row costs its non-zeros."""

import copy
import itertools
import pickle

import numpy as np
import pytest
import reference
import reference_runs
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_same_model, noisy, peak_bytes, quietly

from perceptron_ext import InputError, NotFittedError, Perceptron

try:
    from scipy.sparse import csr_array
except ImportError:
    csr_array = np.asfortranarray

pytestmark = quietly
any_settings = st.fixed_dictionaries(
    {
        "scale": st.booleans(),
        "margin": st.sampled_from([0.0, 1.0]),
        "keep": st.sampled_from(["average", "last"]),
        "multiclass": st.sampled_from(["joint", "ovr"]),
        "eta0": st.sampled_from([1.0, 0.1]),
        "fit_intercept": st.booleans(),
        "penalty": st.sampled_from([None, "l2", "l1", "elasticnet"]),
        "alpha": st.sampled_from([1e-4, 0.02]),
        "class_weight": st.sampled_from([None, None, {0: 2.5}, {1: 0}]),
    }
)
STORAGES = [np.asarray, csr_array, np.asfortranarray, np.float32, np.ndarray.tolist, lambda X: X.astype(">f8")]
SOME_SETTINGS = [{}, {"penalty": "l1"}, {"scale": False, "margin": 0.0, "keep": "last"}]


def assert_same_future(model, other, X, y):
    """The same weights now, and after more rows, which shows that the hidden state is the same too."""
    for _ in range(2):
        assert_same_model(model, other, ("classes_", "coef_", "intercept_", "errors_", "n_updates_", "converged_"))
        model, other = model.partial_fit(X, y), other.partial_fit(X, y)


@settings(max_examples=2 * settings().max_examples)
@given(st.integers(0, 2**32), any_settings, st.sampled_from([2, 3, 5]), st.sampled_from([1, 4, 50]), st.booleans())
def test_cuts_storage_pickling_reading_and_backend_never_change_a_stream(seed, params, n_classes, d, told):
    rng = np.random.default_rng(seed)
    X, y = noisy(70, d, n_classes, seed=seed, density=rng.choice([0.1, 0.7, 1.0], d))
    X = (X + rng.choice([3, 300]) * (X != 0)) * rng.choice([1, 30, 1e4], X.shape, p=[0.96, 0.02, 0.02])
    X = np.float32(X * (rng.random(X.shape) > 0.02) * 10.0 ** rng.integers(-3, 4, d)).astype(float)
    y = y[np.argsort(rng.permutation(n_classes)[y] * rng.random(70))]  # classes arrive late, and in any order
    weights = rng.choice([0, 1, 0.3], 70) if rng.random() < 0.5 else None
    classes = list(range(n_classes)) if told else None
    whole = Perceptron(**params, backend="numpy").partial_fit(X, y, classes, weights)
    for backend in ("cython", "numpy"):
        model = Perceptron(**params, backend=backend)
        cuts = [0, *np.sort(rng.integers(0, 71, rng.choice([2, 40]))), 70]
        for number, part in enumerate(itertools.starmap(slice, itertools.pairwise(cuts))):
            told_now = classes if number == 0 or rng.random() < 0.3 else None
            batch = STORAGES[rng.integers(6)](X[part])
            model.partial_fit(batch, y[part], told_now, None if weights is None else weights[part])
            if hasattr(model, "classes_") and rng.random() < 0.3:
                few = model.decision_function(STORAGES[rng.integers(2)](X[:1]))  # from the running state
                np.testing.assert_array_equal(few, model.decision_function(X)[:1])  # from a snapshot
            if hasattr(model, "classes_") and rng.random() < 0.3:
                assert model.coef_.shape[1] == d
            if rng.random() < 0.2:
                model = pickle.loads(pickle.dumps(model))
        assert_same_future(model, copy.deepcopy(whole), X, y)


ODD_COLUMNS = {
    "an outlier": lambda i, noise: np.where(i == 1100, 1e4, noise),
    "a tiny first value": lambda i, noise: np.select([i < 1050, i == 1050], [0, 1e-8], noise * (noise > 0.5)),
    "nearly constant at first": lambda i, noise: 1 + noise * np.where(i < 1100, 1e-12, 1),
    "a gap among timestamps": lambda i, noise: np.where(i == 1100, 0, 1.7e9 + noise),
    "a heavy tail": lambda i, noise: np.exp(4 * noise),
}


@pytest.mark.parametrize("odd", ODD_COLUMNS)
def test_a_value_far_beyond_its_columns_scale_does_not_wreck_a_stream(backend, odd):
    X, y = noisy(3000, 4, noise=0.05)
    X = np.column_stack([X, ODD_COLUMNS[odd](np.arange(3000), np.random.default_rng(1).normal(size=3000))])
    dense, sparse = (Perceptron().partial_fit(stored(X[:2000]), y[:2000]) for stored in STORAGES[:2])
    without = Perceptron().partial_fit(X[:2000, :4], y[:2000])
    assert dense.score(X[2000:], y[2000:]) > without.score(X[2000:, :4], y[2000:]) - 0.03
    assert_same_model(sparse, dense)
    expected = reference_runs.partial_fit(
        X[1000:1200].tolist(), y[1000:1200].tolist(), None, dense.get_params(), [0, 1]
    )
    assert_same_model(Perceptron().partial_fit(X[1000:1200], y[1000:1200], [0, 1]), expected)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("class_weight", [None, {1: 3.0}])
def test_a_classic_stream_is_one_epoch_of_fit(backend, n_classes, class_weight):
    X, y = noisy(n_classes=n_classes)
    model = Perceptron.classic(class_weight=class_weight)
    for i in range(len(y)):
        model.partial_fit(X[i : i + 1], y[i : i + 1], classes=range(n_classes))
    assert_same_model(model, Perceptron.classic(max_iter=1, class_weight=class_weight).fit(X, y))


def test_the_average_and_the_joint_rule_follow_the_naive_loop(backend):
    X, y = noisy(n_classes=3)
    params = {"scale": False, "margin": 0.0, "penalty": "elasticnet", "alpha": 0.01}
    model = Perceptron(**params).partial_fit(X, y, classes=[0, 1, 2])
    assert_same_model(model, reference.fit(X.tolist(), y.tolist(), **params, shuffle=False, max_iter=1))


def test_a_stream_continues_after_fit_as_one_more_epoch(backend):
    X, y = noisy(n_classes=3)
    model = Perceptron.classic(max_iter=3).fit(X, y).partial_fit(X[:50], y[:50]).partial_fit(X[50:], y[50:])
    assert_same_model(model, Perceptron.classic(max_iter=4).fit(X, y))


@pytest.mark.parametrize("params", [{}, {"keep": "best"}, {"early_stopping": True}])
def test_a_stream_goes_on_from_the_weights_that_fit_returned(backend, params):
    X, y = noisy(300)
    model = Perceptron(**params).fit(X, y)
    before = model.decision_function(X)
    model.set_params(keep="average", early_stopping=False).partial_fit(X[[np.argmax(before * (2 * y - 1))]], [1])
    assert np.abs(model.decision_function(X) - before).max() < 0.02 * np.abs(before).max()
    assert not model.converged_


def test_a_new_class_joins_at_its_first_row(backend):
    model = Perceptron.classic().partial_fit([[1, 0]], ["m"])
    assert model.predict([[5, 5], [-5, -5]]).tolist() == ["m", "m"]
    model.partial_fit([[0, 1]], ["a"])  # "m" becomes the positive class: (1, 0; 1) less (0, 1; 1)
    assert (model.coef_.tolist(), model.intercept_.tolist()) == ([[1, -1]], [0])
    model.partial_fit([[-2, -2]], ["kiwi"])  # every score is 0, so each class's classifier errs
    assert model.classes_.tolist() == ["a", "kiwi", "m"]
    assert (model.coef_.tolist(), model.intercept_.tolist()) == ([[1, 3], [-2, -2], [3, 1]], [-1, 1, -1])


def test_large_whole_labels_join_unrounded(backend):
    labels, model = [2**63 + 1, 5, 2**63 + 2], Perceptron()
    for label in labels:
        model.partial_fit([[1.0]], [label])
    assert model.classes_.tolist() == sorted(labels)


@pytest.mark.parametrize("params", SOME_SETTINGS)
@pytest.mark.parametrize("n", [3, 5000])
@pytest.mark.parametrize(
    ("value", "label", "weight", "message"),
    [
        (np.nan, 0, 1, "NaN at row 2, column 1"),
        (-np.inf, 0, 1, "infinity at row 2, column 1"),
        (1e300, 0, 1e300, "overflow"),
        (1, 7, 1, "7.*not among classes"),
        (1, np.nan, 1, "missing label"),
        (1, 0.5, 1, "continuous"),
        (1, 0, -1, "not negative"),
    ],
)
def test_a_refused_batch_changes_nothing(backend, params, n, value, label, weight, message):
    X, y = noisy(40, 3, 3)
    model, untouched = (Perceptron(**params).partial_fit(X, y, classes=[0, 1, 2]) for _ in range(2))
    batch, labels, weights = np.ones((n, 3)), np.zeros(n), np.where(np.arange(n) < 3, 1.0, 0.0)
    batch[2, 1], labels[2], weights[2] = value, label, weight
    if message == "overflow":
        labels[2] = model.decision_function([[0, 1e9, 0]]).argmin()
    for stored in (batch, csr_array(batch)):
        with pytest.raises(InputError, match=message):
            model.partial_fit(stored, labels, sample_weight=weights)
    assert_same_future(model, untouched, X, y)


@pytest.mark.parametrize("params", [{}, {"scale": False}])
def test_a_value_that_would_overflow_at_the_next_refresh_is_refused_at_once(backend, params):
    X, y = noisy(20, 3)
    X[:5, 2] = 0
    model = Perceptron(**params).partial_fit(X[:5], y[:5])
    with pytest.raises(InputError, match="overflow"):
        model.partial_fit([[0, 0, 1e200]], [0])
    assert_same_model(model.partial_fit(X[5:], y[5:]), Perceptron(**params).partial_fit(X, y))


def test_a_refused_first_batch_leaves_the_model_unfitted_and_free(backend):
    model = Perceptron()
    with pytest.raises(InputError, match="NaN"):
        model.partial_fit([[1, 2], [np.nan, 0]], [0, 1], classes=[0, 1])
    with pytest.raises(NotFittedError):
        model.predict([[1, 2]])
    assert model.partial_fit([[1], [2]], ["a", "b"]).classes_.tolist() == ["a", "b"]


def test_other_columns_classes_or_kinds_of_label_are_refused(backend):
    X, y = noisy(40, 3)
    model, untouched = (Perceptron().partial_fit(X, y) for _ in range(2))
    for arguments, message in [
        ((X[:, :2], y), "2 features.*expecting 3"),
        ((X, y[1:]), "40 rows.*39 labels"),
        ((X, y, [0, 1, 2]), "not the same as the model's"),
        ((X[:1], ["a"]), "'a' is of another kind"),
    ]:
        with pytest.raises(InputError, match=message):
            model.partial_fit(*arguments)
    assert_same_future(model, untouched, X, y)
    with pytest.raises(InputError, match="at least two"):
        Perceptron().partial_fit(X, y, classes=[0])
    with pytest.raises(InputError, match="class_weight names '1'"):
        Perceptron(class_weight={"1": 2}).partial_fit(X, y, classes=[0, 1])


@pytest.mark.parametrize(("name", "value"), [("keep", "best"), ("early_stopping", True), ("class_weight", "balanced")])
def test_settings_that_need_all_the_data_are_refused_by_name(backend, name, value):
    X, y = noisy()
    for model in (Perceptron(), Perceptron().partial_fit(X, y)):
        with pytest.raises(InputError, match=f"{name}={value!r} needs all the data"):
            model.set_params(**{name: value}).partial_fit(X, y)


def test_an_empty_or_weightless_batch_does_nothing(backend):
    X, y = noisy(40, 3)
    nothing = [(X[:0], y[:0]), ([], []), (csr_array(X[:0]), []), (X, y, None, 0), (X * np.nan, y + 9, None, 0 * y)]
    for start in (lambda: Perceptron().fit(X, y), lambda: Perceptron().partial_fit(X, y)):
        model, new = start(), Perceptron()
        for arguments in nothing:
            model.partial_fit(*arguments)
            assert not hasattr(new.partial_fit(*arguments), "coef_")
        assert_same_future(model, start(), X, y)


def test_classes_that_come_with_an_empty_first_batch_hold(backend):
    X, y = noisy(40, 3)
    model = Perceptron().partial_fit([], [], classes=[0, 1, 2]).partial_fit(X, y)
    assert_same_model(model, Perceptron().partial_fit(X, y, classes=[0, 1, 2]))


def test_the_learning_rate_and_class_weights_may_change_between_calls(backend):
    X, y = noisy(60)
    by_class, w = {0: 1.0}, np.zeros(7)
    model = Perceptron.classic(class_weight=by_class)
    for i, (x, label) in enumerate(zip(X, y, strict=True)):
        by_class[0], sign = 1.0 + i // 20, 2 * label - 1
        model.set_params(eta0=2.0 ** -(i // 7)).partial_fit([x], [label], classes=[0, 1])
        if sign * reference.score(w, x) <= 0:
            w += sign * model.eta0 * by_class.get(label, 1) * np.append(x, 1)
    assert [*model.coef_[0], *model.intercept_] == w.tolist()


@pytest.mark.parametrize(
    "change",
    [{"keep": "last"}, {"margin": 0.0}, {"scale": False}, {"multiclass": "ovr"}, {"penalty": "l2"}, {"penalty": "l1"}],
)
def test_a_change_of_rule_keeps_what_was_learned(backend, change):
    X, y = noisy(600, 4, 3, noise=0)
    model = Perceptron().partial_fit(X + 1, y).set_params(**change)
    assert_same_future(pickle.loads(pickle.dumps(model)), model, X[:5] + 1, y[:5])
    assert model.score(X + 1, y) > 0.8


def test_an_l1_penalty_that_starts_or_changes_midway_acts_only_from_then_on(backend):
    idle = np.zeros((64, 1)), np.zeros(64)  # rows that leave the weight to the penalty
    model = Perceptron.classic(penalty=None).partial_fit([[100], *idle[0][1:]], [1, *idle[1][1:]])
    for params, expected in [({"penalty": "l1", "alpha": 1 / 64}, 99), ({"alpha": 8 / 64}, 91), ({"eta0": 0.25}, 89)]:
        assert model.set_params(**params).partial_fit(*idle).coef_.item() == expected


def test_switching_the_intercept_off_freezes_it(backend):
    X, y = noisy(100)
    model = Perceptron(keep="last").partial_fit(X[:20] + 5, y[:20]).set_params(fit_intercept=False)
    before = model.intercept_
    np.testing.assert_array_equal(model.partial_fit(X + 5, y).intercept_, before)


def test_switching_scaling_on_midway_is_refused(backend):
    X, y = noisy()
    model, untouched = (Perceptron.classic(max_iter=2).fit(X, y) for _ in range(2))
    with pytest.raises(InputError, match="scale=True cannot start midway"):
        model.set_params(scale=True).partial_fit(X[:1], y[:1])
    assert_same_future(model.set_params(scale=False), untouched, X, y)


def test_a_bad_parameter_is_noticed_midway(backend):
    model = Perceptron().partial_fit(*noisy())
    with pytest.raises(InputError, match="eta0 must be"):
        model.set_params(eta0=-1).partial_fit(*noisy())


@pytest.mark.parametrize("params", SOME_SETTINGS)
def test_an_array_taken_from_coef_never_changes(backend, params):
    X, y = noisy(60, 3, 3)
    model, taken = Perceptron(**params).fit(X, y), []
    for i in range(60):
        taken += [(array, array.copy()) for array in (model.coef_, model.intercept_, model.errors_, model.scale_)]
        model.partial_fit(X[i : i + 1], y[i : i + 1])
    model.coef_ = np.zeros((3, 3))
    model.set_params(warm_start=True).fit(X, y)
    assert all(np.array_equal(*pair) for pair in taken)


@pytest.mark.parametrize("keep", ["last", "average"])
@pytest.mark.parametrize("in_place", [True, False])
def test_predictions_and_learning_follow_an_edit_of_coef(backend, keep, in_place):
    model = Perceptron.classic(keep=keep).partial_fit([[1, 0], [0, 1], [1, 1]], [0, 1, 1])
    model.predict([[1, 1]])
    if in_place:
        model.coef_[0], model.intercept_[0] = [10, 20], 5
    else:
        model.coef_, model.intercept_ = [10, 20], 5
    assert model.decision_function([[1, 1]]).tolist() == [35]
    model.partial_fit([[4, 8]], [0])  # the update counts for one step in four in the mean
    assert model.coef_.tolist() == ([[6, 12]] if keep == "last" else [[9, 18]])


@pytest.mark.parametrize("params", SOME_SETTINGS)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_model_in_read_only_memory_goes_on_learning(backend, tmp_path, params, method):
    joblib = pytest.importorskip("joblib")
    X, y = noisy(60, 3, 3)
    model = getattr(Perceptron(**params), method)(X, y)
    joblib.dump(model, tmp_path / "model")
    loaded = joblib.load(tmp_path / "model", mmap_mode="r")
    np.testing.assert_array_equal(loaded.predict(X[:1]), model.predict(X[:1]))
    assert_same_future(loaded, model, X, y)
    warm = joblib.load(tmp_path / "model", mmap_mode="r").set_params(warm_start=True)
    assert warm.fit(X, y).score(X, y) > 0.5


@pytest.mark.parametrize("params", [{}, {"penalty": "l1"}, {"class_weight": {0: 2}}])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_sparse_row_allocates_nothing_of_the_models_width(backend, params, n_classes):
    sparse = pytest.importorskip("scipy.sparse")
    d, rng = 2**18, np.random.default_rng(0)
    columns = np.sort(rng.choice(d, (120, 10), replace=False))
    X, y = (
        sparse.csr_array((rng.random(1200), columns.ravel(), np.arange(121) * 10), (120, d)),
        np.arange(120) % n_classes,
    )
    model = Perceptron(**params).partial_fit(X[:64], y[:64], classes=range(n_classes))
    rows = [X[i : i + 1] for i in range(64, 120)]  # the next refresh is after row 128
    model.predict(rows[0])
    stream = enumerate(rows)

    def go_on():
        for i, row in itertools.islice(stream, len(rows) // 2):
            model.predict(row), model.decision_function(row)
            model.partial_fit(row, y[i : i + 1], range(n_classes) if i % 2 else None, [i % 3] if i % 5 else None)

    assert peak_bytes(go_on) < d // 2  # less than even one byte for each column


@pytest.mark.parametrize("first", [1e-25, 1e-139, 1e-300, 1e60])
def test_no_first_value_and_no_change_of_rate_makes_later_rows_cost_the_models_width(backend, first):
    sparse = pytest.importorskip("scipy.sparse")
    d, values = 2**18, np.where(np.arange(120) % 60, 1.0, [first] + [1e-30] * 119)
    X, y = sparse.csr_array((values, np.arange(120) * 1000, np.arange(121)), (120, d)), np.arange(120) % 2
    X.data[100] = 1e-25
    model, rows = Perceptron().partial_fit(X[:64], y[:64]), iter([(X[i : i + 1], y[i : i + 1]) for i in range(64, 120)])

    def go_on():
        for number, (row, label) in enumerate(itertools.islice(rows, 28), 1):
            model.set_params(eta0=1 / number, margin=1 + number % 2).partial_fit(row, label)

    assert peak_bytes(go_on) < d // 2
    assert np.isfinite(model.coef_).all() and np.count_nonzero(model.coef_) > 60


@pytest.mark.parametrize("params", SOME_SETTINGS)
def test_a_change_of_rate_between_rows_is_the_same_in_place_as_on_a_copy(backend, params):
    X, y = noisy(40, 3, 3)
    in_place, copied = Perceptron(**params), Perceptron(**params)
    for i in range(40):
        change = {"eta0": 1 / (1 + i // 3), "class_weight": {0: 1 + i % 2}, "fit_intercept": i < 30}
        for model in (in_place, copied := copy.deepcopy(copied)):
            model.set_params(**change).partial_fit(X[i : i + 1], y[i : i + 1])
    assert_same_future(in_place, copied, X, y)


def test_a_shallow_copy_stays_as_it_was_when_the_original_learns(backend):
    X, y = noisy(60, 3)
    model, untouched = (Perceptron().partial_fit(X[:40], y[:40]) for _ in range(2))
    twin = copy.copy(model)
    model.partial_fit(X[40:], y[40:])
    assert_same_future(twin, untouched, X, y)


def test_nan_in_a_sparse_row_is_named_by_its_own_column(backend):
    X, y = noisy(40, 30, density=0.1)
    row = np.where(np.arange(30) == 17, np.nan, 0)[None]
    with pytest.raises(InputError, match="NaN at row 0, column 17"):
        Perceptron(penalty="l1").partial_fit(X, y).predict(csr_array(row))


def test_units_and_offsets_do_a_stream_no_harm(backend):
    X, y = noisy(3000, 6, noise=0.05, density=np.array([1, 1, 1, 0.3, 0.05, 0.3]))
    X[:700, 5] = 0  # first seen between two refreshes

    def held_out(X):
        return Perceptron().partial_fit(X[:2000], y[:2000]).score(X[2000:], y[2000:])

    plain, clock = held_out(X), 1.7e9 + np.arange(3000.0)[::-1] % 1000
    assert plain > 0.9
    for changed in (X * 1e6, X * [1, 1, 1, 1, 1e-6, 1e6], X + np.eye(6)[0] * 1e9):
        assert abs(held_out(changed) - plain) < 0.01
    assert held_out(np.column_stack([X, clock, np.full(3000, 7.0)])) > plain - 0.02


@pytest.mark.parametrize("name", ["spambase", "a9a", "sms"])
def test_one_pass_comes_within_a_point_and_a_half_of_fit(shared_data, name):
    X, y = pytest.importorskip("benchmarks.data").real(name)
    gaps = []
    for seed in range(5):
        train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) * 3 // 4])
        fitted = Perceptron().fit(X[train], y[train]).score(X[test], y[test])
        streams = [
            Perceptron().partial_fit(X[train] * unit, y[train]).score(X[test] * unit, y[test]) for unit in (1, 1000)
        ]
        gaps.append(fitted - min(streams))
    assert np.mean(gaps) < 0.015


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_model_unpickled_at_odd_addresses_predicts_follows_edits_and_learns(backend, method):
    X, y = noisy(n_classes=3)
    model, buffers = getattr(Perceptron(), method)(X, y), []
    pickled = pickle.dumps(model, protocol=5, buffer_callback=buffers.append)
    moved = pickle.loads(pickled, buffers=[memoryview(bytearray(b"x" + bytes(each.raw())))[1:] for each in buffers])
    for rows in (X[:2], X):
        np.testing.assert_array_equal(moved.decision_function(rows), model.decision_function(rows))
    for each in (model, moved):
        each.coef_[0, 0] = 7
    np.testing.assert_array_equal(moved.decision_function(X), model.decision_function(X))
    assert_same_model(moved.partial_fit(X, y), model.partial_fit(X, y))
