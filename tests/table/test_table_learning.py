"""What the defaults learn from awkward, ordinary tables, and how training goes on."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score
from table_support import customers, reviews, scores_of

from perceptron_ext import InputError, KernelPerceptron, NotFittedError, Perceptron, TablePerceptron

pytestmark = pytest.mark.filterwarnings("ignore::perceptron_ext.ConvergenceWarning")


def held_out_auc(X, y, **params):
    half = len(y) // 2
    model = TablePerceptron(**params).fit(X[:half], y[:half])
    return roc_auc_score(y[half:], model.decision_function(X[half:]))


def noisy_numbers(n=4000, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((n, 4)), columns=list("abcd"))
    return X, (X["a"] + X["b"] + rng.logistic(size=n) > 0).to_numpy()


def test_a_curve_learns_what_a_line_cannot(backend):
    x = np.random.default_rng(0).uniform(-2, 2, (600, 1))
    y = np.abs(x[:, 0]) < 1
    assert held_out_auc(x, y) > 0.99 and held_out_auc(x, y, curves=False) < 0.6


def test_a_curve_is_level_past_its_range_and_a_line_goes_on(backend):
    X, y = {"x": np.arange(20)}, np.arange(20) >= 10
    curved, straight = (
        TablePerceptron(curves=c).fit(X, y).decision_function({"x": [18, 19, 20]}) for c in (True, False)
    )
    assert curved[0] < curved[1] == curved[2]
    assert_allclose(straight[2] - straight[1], straight[1] - straight[0], rtol=1e-5)


@pytest.mark.parametrize("curves", [True, False])
@pytest.mark.parametrize("n", [400, 6000])
def test_a_typo_does_not_disable_a_column(curves, n):
    X, y = noisy_numbers(n)
    clean = held_out_auc(X, y, curves=curves)
    X.loc[3, "a"], X.loc[5, "b"] = 999999, -1e300
    assert held_out_auc(X, y, curves=curves) > clean - 0.01


@pytest.mark.parametrize("usual", [0, np.nan])
def test_a_column_that_is_nearly_always_the_same_still_counts(usual):
    rng = np.random.default_rng(0)
    y = rng.random(8000) < 0.01
    x = np.where(y, np.exp(3 * rng.standard_normal(8000)), usual)
    assert held_out_auc(x[:, None], y) > 0.95


def test_a_missing_number_takes_the_median_and_a_flag(backend):
    X, y = {"x": [1.0, 2, 3, 4, 50] * 6}, [0, 0, 1, 1, 1] * 6
    assert len(set(TablePerceptron().fit(X, y).decision_function({"x": [3, None]}))) == 1
    model = TablePerceptron().fit({"x": [1.0, 2, 3, None] * 20}, [0, 0, 0, 1] * 20)
    assert model.predict({"x": [2, None]}).tolist() == [0, 1]


@pytest.mark.parametrize(("factor", "offset"), [(1e-200, 0), (1e300, 0), (1, 1e12)])
def test_the_unit_of_a_number_does_not_matter(factor, offset):
    X, y = noisy_numbers(600)
    assert abs(held_out_auc(X * factor + offset, y) - held_out_auc(X, y)) < 0.005


@pytest.mark.parametrize("seed", range(3))
def test_surnames_and_idle_texts_cost_nearly_nothing(seed):
    X, y = noisy_numbers(seed=seed)
    names = np.random.default_rng(seed).integers(0, 600, (len(y), 2))
    for cells in [[f"S{i}" for i, _ in names], [f"S{i} F{j}" for i, j in names], reviews(y, seed, telling=0)]:
        assert held_out_auc(X.assign(extra=cells), y) > held_out_auc(X, y) - 0.01


def test_a_telling_text_helps_numbers_and_is_not_drowned_by_idle_ones():
    X, y = noisy_numbers()
    text = pd.DataFrame({"review": reviews(y, telling=0.5)})
    alone = held_out_auc(text, y)
    assert held_out_auc(X.join(text), y) > max(alone, held_out_auc(X, y)) + 0.02
    idle = pd.DataFrame(np.random.default_rng(1).standard_normal((len(y), 40))).add_prefix("x")
    assert held_out_auc(idle.join(text), y) > alone - 0.02


@pytest.mark.parametrize("X", [[[0], [1]], [["a"], ["b"]], ["a b", "c d"], [["2020-01-01"], ["2021-05-05"]]])
def test_two_rows_are_enough(backend, X):
    assert TablePerceptron().fit(X, ["no", "yes"]).predict(X).tolist() == ["no", "yes"]


@pytest.mark.parametrize("make", [Perceptron.classic, KernelPerceptron.classic, KernelPerceptron])
def test_without_curves_plain_numbers_reach_such_a_classifier_as_they_are(backend, make):
    X, y = noisy_numbers(60)
    X = (X * [1, 1e9, 0, 1]).to_numpy()
    template = make(max_iter=5)
    assert_array_equal(
        scores_of(X, y, classifier=template, curves=False), make(max_iter=5).fit(X, y).decision_function(X)
    )
    assert not hasattr(template, "classes_")


def test_a_given_classifier_changes_only_its_own_settings():
    X, y = customers()
    for table in (X, X["review"]):
        assert_array_equal(scores_of(table, y, classifier=Perceptron()), scores_of(table, y))
    model = TablePerceptron(Perceptron(margin=0.5, max_iter=2)).fit(X["review"], y)
    assert model.classifier_.margin == 0.5 and model.n_iter_ == 2


def test_a_weight_of_zero_drops_the_row_and_others_tilt_the_model(backend):
    X, y = customers(120)
    kept = np.arange(120) % 3 > 0
    model = TablePerceptron().fit(X, y, sample_weight=kept)
    assert_array_equal(model.decision_function(X), TablePerceptron().fit(X[kept], y[kept]).decision_function(X))
    tilted = TablePerceptron().fit(X[["spend"]], y, sample_weight=1 + 9 * y)
    assert tilted.predict(X).mean() > 0.9


def test_partial_fit_keeps_the_first_encoding_and_batches_do_not_matter(backend):
    X, y = customers(200)
    whole, pieces = (TablePerceptron().partial_fit(X[:80], y[:80], classes=[0, 1]) for _ in range(2))
    before, width = whole.decision_function(X), whole.classifier_.n_features_in_
    whole.partial_fit(X[80:].assign(plan="new"), y[80:])
    for rows in [slice(80, 81), slice(81, 150), slice(150, 200)]:
        pieces.partial_fit(X[rows].assign(plan="new"), y[rows])
    assert_array_equal(pieces.decision_function(X), whole.decision_function(X))
    assert whole.classifier_.n_features_in_ == width and (whole.decision_function(X) != before).all()


def test_a_first_batch_of_one_row_is_refused():
    with pytest.raises(InputError, match="first batch sets the encoding"):
        TablePerceptron().partial_fit([{"x": 1}], [0], classes=[0, 1])


def test_a_failed_call_leaves_the_model_as_it_was():
    X, y = customers()
    model = TablePerceptron().fit(X, y)
    before = model.decision_function(X)
    for call in [lambda: model.fit(X[["age"]], y * 0), lambda: model.partial_fit(X.assign(age="old"), y)]:
        with pytest.raises(InputError):
            call()
        assert_array_equal(model.decision_function(X), before)
    with pytest.raises(NotFittedError):
        TablePerceptron().predict(X)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_probabilities_agree_with_predictions(backend, n_classes):
    X, y = customers(150, n_classes=n_classes)
    model = TablePerceptron().fit(X, y)
    chances = model.predict_proba(X)
    assert_allclose(chances.sum(axis=1), 1)
    assert_allclose(np.exp(model.predict_log_proba(X)), chances)
    assert_array_equal(chances.argmax(axis=1), model.predict(X))


def test_a_method_exists_only_if_the_classifier_has_it():
    assert not hasattr(TablePerceptron(Perceptron.classic()), "predict_proba")
    assert not hasattr(TablePerceptron(KernelPerceptron()), "partial_fit")


@pytest.mark.parametrize(("name", "least"), [("trec", 0.89), ("mr", 0.77), ("waimai", 0.895)])
def test_public_texts(shared_data, name, least):
    train, test = (pd.read_csv(shared_data / "text" / f"{name}-{part}.csv.gz") for part in ("train", "test"))
    assert TablePerceptron().fit(train[["text"]], train["target"]).score(test, test["target"]) > least


def test_a_category_with_many_values_counts_if_it_tells():
    rng = np.random.default_rng(0)
    shops = rng.integers(0, 300, 4000)
    X = noisy_numbers()[0].assign(shop=[f"s{shop}" for shop in shops])
    assert held_out_auc(X, X["a"] + 3 * rng.standard_normal(300)[shops] > 0) > 0.96


def test_a_long_table_is_learned_in_blocks_as_well_as_whole(monkeypatch):
    X, y = noisy_numbers(9000)
    X, y = X.iloc[np.argsort(y, kind="stable")], np.sort(y).astype(int)
    y[17], weights = 2, 1 + np.arange(9000) % 2  # a class that only one block is dealt
    new, labels = noisy_numbers(seed=1)
    whole = TablePerceptron().fit(X, y, weights)
    monkeypatch.setattr("perceptron_ext._table.mixing.BLOCK_ROWS", 1000)
    one, two = (TablePerceptron(Perceptron(n_jobs=n_jobs)).fit(X, y, weights) for n_jobs in (1, 2))
    assert_array_equal(one.predict_proba(new), two.predict_proba(new))
    assert one.n_updates_ != whole.n_updates_ and one.errors_[0] == pytest.approx(whole.errors_[0], rel=0.1)
    assert one.score(new, labels) > whole.score(new, labels) - 0.005
    assert (one.partial_fit(new[:100], labels[:100] * 1).predict(new) == two.predict(new)).mean() > 0.995


def test_a_table_with_too_few_rows_for_its_numbers_gets_straight_lines(backend):
    X = np.random.default_rng(0).standard_normal((60, 150))
    assert_array_equal(scores_of(X, X[:, 0] > 0), scores_of(X, X[:, 0] > 0, curves=False))
