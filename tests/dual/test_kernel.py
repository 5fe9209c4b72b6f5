"""What users of KernelPerceptron rely on."""

import dataclasses
import pickle

import numpy as np
import pytest
from support import CLASSIC, LI_HANG, XOR, assert_same_model, ended_by_ctrl_c, noisy, peak_bytes, quietly, separable

from perceptron_ext import ConvergenceWarning, InputError, KernelPerceptron, NotFittedError, Perceptron

pytestmark = [quietly, pytest.mark.usefixtures("backend")]
LEARNED = ("dual_coef_", "intercept_", "errors_", "n_updates_", "converged_")
KERNELS = ["rbf", "poly", "linear", "precomputed"]


def rings(n=300, seed=0):
    X = np.random.default_rng(seed).normal(size=(n, 2))
    return X, np.digitize(np.hypot(*X.T), [0.9, 1.5])


def input_for(kernel, X, training=None):
    return X @ (X if training is None else training).T if kernel == "precomputed" else X


def test_li_hangs_example():
    model = KernelPerceptron.classic(kernel="linear").fit(*LI_HANG)
    assert model.alpha_.tolist() == [2, 0, 5] and model.intercept_.tolist() == [-3]
    assert model.support_.tolist() == [0, 2] and model.dual_coef_.tolist() == [[2, -5]]
    assert model.errors_ == [2, 1, 1, 2, 1, 0] and model.converged_
    gram = [[18, 21, 6], [21, 25, 7], [6, 7, 2]]
    assert_same_model(KernelPerceptron.classic(kernel="precomputed").fit(gram, LI_HANG[1]), model, LEARNED)


@pytest.mark.parametrize("make", [KernelPerceptron, KernelPerceptron.classic])
@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_xor(make, kernel):
    model = make(kernel=kernel).fit(*XOR)
    assert model.converged_ and model.predict(XOR[0]).tolist() == XOR[1]


def test_the_linear_kernel_cannot_learn_xor_and_says_so():
    with pytest.warns(ConvergenceWarning, match="max_iter=20"):
        assert not KernelPerceptron.classic(kernel="linear", max_iter=20).fit(*XOR).converged_


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "params", [{}, {"multiclass": "joint", "shuffle": True, "margin": 0.3}, {"class_weight": {0: 2.0, 1: 0.5}}]
)
def test_the_linear_kernel_makes_the_primal_forms_updates(n_classes, params):
    X, y = noisy(60, 4, n_classes)
    X, params = np.round(3 * X), CLASSIC | params | {"max_iter": 6, "tol": None}
    dual, primal = KernelPerceptron("linear", **params).fit(X, y), Perceptron(**params).fit(X, y)
    assert_same_model(dual, primal, ("intercept_", "errors_", "n_updates_"))
    np.testing.assert_array_equal(dual.dual_coef_ @ X[dual.support_], primal.coef_)
    np.testing.assert_array_equal(dual.decision_function(X), primal.decision_function(X))


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_scores_follow_the_textbooks_formula(kernel):
    X, y = rings()
    model = KernelPerceptron(kernel, gamma=0.7, coef0=0.5, scale=False).fit(X, y)
    values = np.exp(-0.7 * ((X[:, None] - X) ** 2).sum(axis=2)) if kernel == "rbf" else (0.7 * X @ X.T + 0.5) ** 3
    signs = np.where(y == np.arange(3)[:, None], 1, -1)
    np.testing.assert_allclose(
        model.decision_function(X), values @ (model.alpha_ * signs).T + model.intercept_, atol=1e-9
    )
    assert model.support_.tolist() == np.flatnonzero(model.alpha_.any(axis=0)).tolist()
    assert len(model.support_) < len(X)


@pytest.mark.parametrize(("scale", "units"), [(True, [1e6, 1e-3]), (False, 1)])
def test_the_columns_units_and_offsets_do_no_harm(scale, units):
    (X, y), (new, truth) = rings(), rings(seed=1)
    plain = KernelPerceptron(scale=scale).fit(X, y).score(new, truth)
    X, new = (np.column_stack([rows * units + [1e9, 0], np.full(len(rows), 1e12)]) for rows in (X, new))
    assert plain > 0.9 and KernelPerceptron(scale=scale).fit(X, y).score(new, truth) == pytest.approx(plain, abs=0.01)


@pytest.mark.parametrize("backend", ["cython"], indirect=True)  # NumPy gives the same bits, much later
def test_letter(shared_data):
    table = np.loadtxt(shared_data / "letter-recognition.data", str, delimiter=",")
    X, y = table[:, 1:].astype(float), table[:, 0]
    assert KernelPerceptron().fit(X[:15_000], y[:15_000]).score(X[15_000:], y[15_000:]) >= 0.955


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("early_stopping", [False, True])
def test_a_weight_of_zero_is_dropping_the_row(kernel, early_stopping):
    X, y = rings(90)
    weights = np.random.default_rng(0).integers(3, size=90)
    kept, X = np.flatnonzero(weights), np.round(8 * X)
    if kernel != "precomputed":
        X[weights == 0] = np.nan
    weighted = KernelPerceptron(kernel, early_stopping=early_stopping).fit(input_for(kernel, X), y, weights)
    dropped = KernelPerceptron(kernel, early_stopping=early_stopping)
    assert_same_model(weighted, dropped.fit(input_for(kernel, X[kept]), y[kept], weights[kept]), LEARNED)
    assert weighted.support_.tolist() == kept[dropped.support_].tolist() and weighted.alpha_.shape == (3, 90)


def test_early_stopping_keeps_rows_out_of_the_model():
    X = np.random.default_rng(0).normal(size=(100, 30))
    y = np.arange(100) % 2
    model = KernelPerceptron(margin=50, early_stopping=True, validation_fraction=0.3).fit(X, y)
    assert len(model.support_) == 70


def test_a_class_weight_moves_the_boundary():
    X, y = noisy(300, 2, noise=0.6)
    shares = [KernelPerceptron(class_weight={1: weight}).fit(X, y).predict(X).mean() for weight in (0.1, 1, 10)]
    assert shares[0] + 0.1 < shares[1] < shares[2] - 0.1


def test_data_frames_and_text_labels():
    pd = pytest.importorskip("pandas")
    X, y = rings()
    frame, labels = pd.DataFrame(X, columns=["a", "b"]), np.array(["in", "mid", "out"])
    model = KernelPerceptron().fit(frame, pd.Series(labels[y]))
    assert model.feature_names_in_.tolist() == ["a", "b"]
    assert model.predict(frame).tolist() == labels[KernelPerceptron().fit(X, y).predict(X)].tolist()
    with pytest.raises(InputError, match="another order"):
        model.predict(frame[["b", "a"]])


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("dtype", [">f8", np.int16, np.float16, bool])
def test_memory_maps_of_any_type(kernel, dtype, tmp_path):
    X, y = rings(40)
    X = input_for(kernel, np.round(2 * X)).astype(dtype)
    np.save(tmp_path / "X.npy", np.asfortranarray(X))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    model, expected = (KernelPerceptron(kernel).fit(rows, y) for rows in (mapped, X.astype(float)))
    np.testing.assert_array_equal(model.decision_function(mapped), expected.decision_function(X.astype(float)))


@pytest.mark.parametrize("kernel", KERNELS)
def test_no_rows_and_one_row(kernel):
    X, y = rings(40)
    X = input_for(kernel, X)
    model = KernelPerceptron(kernel).fit(X, y)
    assert model.predict(X[:0]).shape == (0,) and model.decision_function(X[:0]).shape == (0, 3)
    assert model.decision_function(X[7:8]).tolist() == model.decision_function(X)[7:8].tolist()


@pytest.mark.parametrize("kernel", KERNELS)
def test_rows_that_are_all_zero(kernel):
    model = KernelPerceptron(kernel).fit(np.zeros((6, 6)), [0, 1, 1, 1, 1, 1])
    assert model.predict(np.zeros((1, 6))).tolist() == [1] and not model.converged_


@pytest.mark.parametrize("kernel", KERNELS)
def test_nothing_done_after_fit_changes_the_model(kernel):
    X, y = rings(60)
    X = input_for(kernel, X)
    given = X.copy()
    model = KernelPerceptron(kernel, scale=False).fit(given, y)
    np.testing.assert_array_equal(given, X)
    scores = pickle.loads(pickle.dumps(model)).decision_function(X)
    for array in (given, model.alpha_, model.support_, model.dual_coef_, model.intercept_):
        array[...] = 10**6
    model.set_params(kernel="poly" if kernel == "rbf" else "rbf", gamma=9.0, degree=7, coef0=-1.0, scale=True)
    np.testing.assert_array_equal(model.decision_function(X), scores)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).decision_function(X), scores)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("kernel", value) for value in ("sigmoid", len)],
        *[("gamma", value) for value in (0, -1.0, np.inf, "wide", None, [1])],
        *[("degree", value) for value in (0, 2.5, 101)],
        ("coef0", np.nan),
        ("cache_size", -1),
        ("margin", -1),
        ("tol", 1),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(InputError, match=f"{name} must be"):
        KernelPerceptron(**{name: value}).fit(*XOR)


def test_use_before_fit():
    for use in (lambda model: model.predict([[1]]), lambda model: model.alpha_, lambda model: model.support_):
        with pytest.raises(NotFittedError):
            use(KernelPerceptron())


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_value_that_is_not_finite_is_named_and_the_old_model_stays(kernel, scale, value, word):
    X, y = rings(50)
    X = input_for(kernel, np.column_stack([X, np.zeros(50)]))  # the scaled model ignores the column that goes bad
    model = KernelPerceptron(kernel, scale=scale).fit(X, y)
    scores, bad = model.decision_function(X), X.copy()
    bad[41, 2] = value
    for call in (lambda: model.fit(bad, y), lambda: model.predict(bad), lambda: model.decision_function(bad)):
        with pytest.raises(InputError, match=f"{word} at row 41, column 2"):
            call()
    np.testing.assert_array_equal(model.decision_function(X), scores)


def test_a_nan_in_a_precomputed_row_that_training_never_reads():
    X, y = noisy(700, 2, noise=0.2)
    gram = X @ X.T
    row = np.setdiff1d(np.arange(1, 700), KernelPerceptron("precomputed").fit(gram, y).support_)[-1]
    gram[row, 0] = np.nan
    with pytest.raises(InputError, match=f"NaN at row {row}, column 0"):
        KernelPerceptron("precomputed").fit(gram, y)


@pytest.mark.parametrize("kernel", ["linear", "precomputed"])
@pytest.mark.parametrize("contradiction", [False, True])
def test_converged_is_true_of_every_row_of_a_large_set(kernel, contradiction):
    X, y, _ = separable(700, 3, gap=0.3)
    X[5], y[5] = X[0], y[1 if contradiction else 0]
    X = input_for(kernel, X)
    model = KernelPerceptron(kernel, tol=None, max_iter=40).fit(X, y)
    assert model.converged_ == (model.score(X, y) == 1) == (not contradiction)


def test_overflow():
    X, y = rings(50)
    for model in (KernelPerceptron("poly", gamma=1e200), KernelPerceptron(eta0=1e308)):
        with pytest.raises(InputError, match="overflow"):
            model.fit(X, y)
    with pytest.raises(InputError, match="overflow"):
        KernelPerceptron("poly").fit(X, y).predict([[1e120, 1.0]])


def test_a_matrix_that_is_no_kernels_is_refused():
    X, y = noisy(200, 200)
    with pytest.raises(InputError, match=r"square.*\(200, 5\)"):
        KernelPerceptron("precomputed").fit(X[:, :5], y)
    with pytest.raises(InputError, match="symmetric"):
        KernelPerceptron("precomputed").fit(X, y)
    with pytest.raises(InputError, match="symmetric"):
        KernelPerceptron("precomputed").fit(pytest.importorskip("scipy.sparse").csr_array(X), y)


def test_too_many_rows_times_classes_are_refused_at_once():
    with pytest.raises(InputError, match="limit"):
        KernelPerceptron().fit(np.zeros((30_000, 1)), np.arange(30_000))


def test_ctrl_c_ends_a_fit_that_would_run_for_hours_and_leaves_the_old_model():
    model = KernelPerceptron().fit(*XOR)
    with ended_by_ctrl_c(0.3):
        model.set_params(tol=None, max_iter=10**6).fit(*noisy(60_000, 4, noise=1))
    assert model.predict(XOR[0]).tolist() == XOR[1]


def peak_megabytes(call):
    return peak_bytes(call) / 2**20


def test_memory_follows_the_cache_size_and_not_the_gram_matrix():
    X, y = noisy(1500, 3, noise=1)  # the Gram matrix would take 17 MB
    small, large = (peak_megabytes(lambda s=s: KernelPerceptron(cache_size=s, max_iter=1).fit(X, y)) for s in (1, 6))
    assert small < 2 and 5 < large < 7


def test_a_sparse_matrix_that_would_fill_gigabytes_stays_sparse():
    sparse = pytest.importorskip("scipy.sparse")
    rng, y = np.random.default_rng(0), np.arange(2000) % 2
    columns = np.column_stack([y, 2 + rng.integers(99_998, size=(2000, 3))]).ravel()
    X, model = sparse.csr_array((np.ones(8000), columns, np.arange(0, 8001, 4)), (2000, 100_000)), KernelPerceptron()
    assert peak_megabytes(lambda: model.set_params(n_jobs=1).fit(X, y).predict(X)) < 60
    assert model.score(X, y) == 1


def damages(model):
    yield from [("kernel", "cubic"), ("gamma", 0.0), ("gamma", "scale"), ("degree", 0), ("degree", 10**9)]
    yield from [("coef0", np.nan), ("n_columns", 3), ("n_rows", 1), ("n_rows", 2**40), ("errors", [-1])]
    yield from [("converged", 1), ("names", np.array(["a"])), ("classes", np.arange(2)), ("kernel", "precomputed")]
    for name in ("centre", "factor", "support", "coefficients", "intercept", "values", "columns", "starts"):
        array = getattr(model, name)
        yield from [(name, None), (name, array[1:]), (name, array.astype(np.float32)), (name, array[None])]
        yield name, array.repeat(2, axis=0)[::2]
        for place in (0, 1, -1):
            for value in (np.nan, np.inf) if array.dtype.kind == "f" else (-1, 2**31 - 1):
                changed = array.copy()
                changed[place] = value
                yield name, changed
    yield "values", model.values * 1e200


def test_a_damaged_model_fails_its_check():
    model = KernelPerceptron().fit(*rings(40))._model
    model.check()
    for name, value in damages(model):
        with pytest.raises(ValueError, match="inconsistent"):
            dataclasses.replace(model, **{name: value}).check()
