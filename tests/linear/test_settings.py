"""The settings that come from scikit-learn: weights, penalties, starting points, early stopping, seeds and progress."""

import sys

import numpy as np
import pytest
from support import LI_HANG, assert_same_model, noisy, quietly

from perceptron_ext import InputError, Perceptron

pytestmark = quietly
X, Y = noisy(120, 5, 3)
WEIGHTS = np.random.default_rng(0).random(120) * 3


def theirs(**params):
    return pytest.importorskip("sklearn.linear_model").Perceptron(**params)


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"class_weight": "balanced"},
        {"early_stopping": True},
        {"keep": "best"},
        {"penalty": "l1", "multiclass": "ovr"},
    ],
)
def test_a_weight_of_zero_drops_the_row_whatever_it_holds(backend, params):
    kept = np.arange(120) % 4 > 0
    rows, labels = np.where(kept[:, None], X, np.nan), np.where(kept, Y, [np.nan, 9.5, 7] * 40)
    model = Perceptron(**params).fit(rows, labels, sample_weight=WEIGHTS * kept)
    assert_same_model(model, Perceptron(**params).fit(X[kept], Y[kept], sample_weight=WEIGHTS[kept]))
    assert model.classes_.tolist() == [0, 1, 2]


def test_a_class_of_weight_zero_is_never_predicted(backend):
    model, dropped = Perceptron(class_weight={1: 0}).fit(X, Y), Perceptron().fit(X[Y != 1], Y[Y != 1])
    assert model.classes_.tolist() == [0, 1, 2] and model.errors_ == dropped.errors_
    np.testing.assert_array_equal(model.predict(X), dropped.predict(X))


def test_the_size_of_the_weights_does_not_matter(backend):
    assert Perceptron().fit(X, Y, sample_weight=2.0**-30).errors_ == Perceptron().fit(X, Y).errors_


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.where(np.arange(120) == 4, -1, 1), "not negative, but is -1.0 at row 4"),
        (np.where(np.arange(120) == 4, np.inf, 1), "inf at row 4"),
        (np.ma.masked_equal(np.arange(120), 4), "nan at row 4"),
        (WEIGHTS[1:], "each of 120 rows"),
        (["heavy"] * 120, "must hold numbers"),
        (0 * WEIGHTS, "Every row has the weight zero"),
    ],
)
def test_bad_weights_are_refused(backend, weights, message):
    with pytest.raises(InputError, match=message):
        Perceptron().fit(X, Y, sample_weight=weights)


@pytest.mark.parametrize("y", [Y % 2, Y], ids=["two classes", "three"])
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("class_weight", [None, {0: 0.3}, {0: 2, 1: 5}, "balanced"], ids=str)
def test_weighted_classic_fits_agree_with_scikit_learns(backend, y, weights, class_weight):
    params = {"class_weight": class_weight, "max_iter": 4}
    expected = theirs(shuffle=False, tol=None, **params).fit(X, y, sample_weight=weights)
    model = Perceptron.classic(**params).fit(X, y, sample_weight=weights)
    np.testing.assert_allclose(model.coef_, expected.coef_, rtol=0, atol=1e-9)
    np.testing.assert_allclose(model.intercept_, expected.intercept_, rtol=0, atol=1e-9)


def test_balanced_weights_find_more_of_a_rare_class(backend):
    rng = np.random.default_rng(0)
    y = rng.random(1500) < 0.05
    rows = rng.normal(size=(1500, 2)) + y[:, None]
    plain, balanced = (Perceptron(class_weight=c).fit(rows, y).predict(rows[y]).mean() for c in (None, "balanced"))
    assert plain < 0.3 and balanced > 0.6


@pytest.mark.parametrize(
    ("by_class", "message"), [({"1": 2}, "names '1'"), ({0: -1}, "negative"), ({0: "a"}, "numbers")]
)
def test_bad_class_weights_are_refused(backend, by_class, message):
    with pytest.raises(InputError, match=message):
        Perceptron(class_weight=by_class).fit(X, Y)


@pytest.mark.parametrize("penalty", ["l2", "l1", "elasticnet"])
@pytest.mark.parametrize("alpha", [1e-5, 1e-4, 1e-3, 1e-2])
def test_a_penalty_is_at_least_as_accurate_as_scikit_learns(penalty, alpha):
    rows, y = noisy(3000, 30)
    params = {"penalty": penalty, "alpha": alpha}
    ours, other = (
        m.fit(rows[:2000], y[:2000]).score(rows[2000:], y[2000:]) for m in (Perceptron(**params), theirs(**params))
    )
    assert ours >= other


@pytest.mark.parametrize("keep", ["average", "last", "best"])
def test_l1_gives_exact_zeros_on_useless_columns_and_l2_shrinks(backend, keep):
    rows = noisy(400, 20)[0] + 3
    y = rows[:, 0] > rows[:, 1]
    plain, l1, l2 = (Perceptron(keep=keep, penalty=p, alpha=0.01, max_iter=8).fit(rows, y) for p in (None, "l1", "l2"))
    assert plain.coef_.all() and l1.coef_[0, :2].all() and np.count_nonzero(l1.coef_) <= 6 and l1.score(rows, y) > 0.95
    assert np.linalg.norm(l2.coef_) < 0.7 * np.linalg.norm(plain.coef_)


def test_elasticnet_runs_from_l2_to_l1_and_alpha_zero_is_no_penalty(backend):
    for params, same in [({"l1_ratio": 0}, "l2"), ({"l1_ratio": 1}, "l1"), ({"alpha": 0}, None)]:
        assert_same_model(Perceptron(penalty="elasticnet", **params).fit(X, Y), Perceptron(penalty=same).fit(X, Y))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_starting_weights_are_used_as_by_scikit_learn_and_never_written_to(backend, n_classes):
    k = 1 if n_classes == 2 else 3
    coef, intercept, y = X[:k].copy(), WEIGHTS[:k].copy(), Y % n_classes
    model = Perceptron.classic(max_iter=2).fit(X, y, coef, intercept)
    np.testing.assert_equal((coef, intercept), (X[:k], WEIGHTS[:k]))
    assert_same_model(
        model, theirs(shuffle=False, tol=None, max_iter=2).fit(X, y, coef, intercept), ("coef_", "intercept_")
    )


def test_starting_weights_are_in_raw_units(backend):
    model = Perceptron(margin=0.0).fit(*LI_HANG, coef_init=[1, 1], intercept_init=-3)
    assert (model.coef_.tolist(), model.errors_) == ([[1, 1]], [0])


@pytest.mark.parametrize(
    ("value", "message"), [(np.ones((5, 3)), "shape"), (np.full((3, 5), np.nan), "NaN"), ("a", "real")]
)
def test_bad_weights_to_start_from_or_assign_are_refused(backend, value, message):
    model = Perceptron().fit(X, Y)
    with pytest.raises(InputError, match=f"coef_init .*{message}"):
        model.fit(X, Y, coef_init=value)
    with pytest.raises(InputError, match=f"coef_ .*{message}"):
        model.coef_ = value
    assert_same_model(model, Perceptron().fit(X, Y))


def test_warm_starts_add_up_to_one_fit_and_need_the_same_problem(backend):
    model = Perceptron.classic(max_iter=2, warm_start=True).fit(X, Y).fit(X, Y)
    assert_same_model(model, Perceptron.classic(max_iter=4).fit(X, Y), ("coef_", "intercept_"))
    for rows, y, message in ((X, Y + 1, "classes of the last fit"), (X[:, 1:], Y, "4 features")):
        with pytest.raises(InputError, match=message):
            model.fit(rows, y)
    assert_same_model(model.set_params(warm_start=False).fit(X, Y), Perceptron.classic(max_iter=2).fit(X, Y))


def test_early_stopping_holds_out_a_share_of_each_class_and_returns_the_best_weights(backend):
    rows, y = noisy(200, 3, noise=0.4, seed=1)
    params = {"early_stopping": True, "validation_fraction": 0.25}
    probe = Perceptron.classic(max_iter=1, fit_intercept=False, **params).fit(np.eye(200), y)
    held = probe.coef_[0] == 0  # a row that is trained on moves its own column
    assert np.abs(np.bincount(y[held]) - np.bincount(y) / 4).max() <= 0.5
    model = Perceptron.classic(tol=0.01, n_iter_no_change=6, **params).fit(rows, y)
    epochs = [Perceptron.classic(max_iter=n + 1).fit(rows[~held], y[~held]) for n in range(model.n_iter_)]
    scores = [epoch.score(rows[held], y[held]) for epoch in epochs]
    assert model.score(rows[held], y[held]) == max(scores) > scores[-1]
    assert model.n_iter_ == np.argmax(scores) + 1 + 6


def test_random_state_of_every_kind(backend):
    for make in (np.int64, np.random.RandomState, np.random.default_rng):
        first, again, other = (Perceptron(random_state=make(seed), max_iter=2).fit(X, Y) for seed in (1, 1, 2))
        assert_same_model(first, again)
        assert not np.array_equal(first.coef_, other.coef_)
    for state in (None, np.random.default_rng(0)):
        assert not np.array_equal(*(Perceptron(random_state=state, max_iter=2).fit(X, Y).coef_ for _ in range(2)))


def test_verbose_prints_a_line_for_each_epoch_without_tqdm(backend, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm.auto", None)
    quiet = Perceptron().fit(X, Y)
    assert capsys.readouterr() == ("", "")
    assert_same_model(Perceptron(verbose=1).fit(X, Y), quiet)
    assert capsys.readouterr().err.splitlines() == [f"Epoch {n}: {e} mistakes" for n, e in enumerate(quiet.errors_, 1)]


def test_verbose_shows_a_tqdm_bar_that_ends_full(backend, capsys):
    pytest.importorskip("tqdm")
    Perceptron.classic(verbose=True).fit(*LI_HANG)
    assert "6/6" in capsys.readouterr().err


BAD = {
    "scale": [1, "yes"], "margin": [-1, np.nan, True], "keep": ["mean", None], "multiclass": ["ovo", ["ovr"]],
    "eta0": [0, np.float32("inf"), "1"], "max_iter": [0, 1.5, None], "tol": [-1, 1, np.ones(2)],
    "step": ["mira"], "probability": [1], "n_iter_no_change": [0], "shuffle": [None],
    "random_state": [-1, 2**64, "seed"], "fit_intercept": ["False"], "penalty": ["L2", "none"],
    "alpha": [-1], "l1_ratio": [2], "class_weight": ["auto", [1, 2]], "early_stopping": ["auto"],
    "validation_fraction": [0, 1], "warm_start": [None], "n_jobs": [0, 1.0], "verbose": [-1], "backend": ["Cython"],
}  # fmt: skip


@pytest.mark.parametrize("name", Perceptron().get_params())
def test_a_bad_parameter_is_named_with_its_value(name):
    for value in BAD[name]:
        for method in ("fit", "partial_fit"):
            with pytest.raises(InputError, match=f"^{name} must be") as caught:
                getattr(Perceptron(**{name: value}), method)(X, Y)
            assert str(caught.value).endswith(f"not {value!r}.")


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_numpys_scalars_serve_as_parameters(backend):
    params = {"eta0": np.float32(0.5), "max_iter": np.int8(100), "scale": np.False_, "keep": np.str_("last")}
    assert_same_model(Perceptron(**params).fit(X, Y), Perceptron(**{k: v.item() for k, v in params.items()}).fit(X, Y))


def test_set_params_refuses_an_unknown_name_and_sets_nothing():
    model = Perceptron()
    with pytest.raises(InputError, match="Invalid parameter 'eta'"):
        model.set_params(margin=2.0, eta=1)
    assert repr(model) == "Perceptron()" and repr(model.set_params(margin=2.0)) == "Perceptron(margin=2.0)"
