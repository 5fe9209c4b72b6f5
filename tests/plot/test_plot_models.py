from types import SimpleNamespace

import numpy as np
import pytest
from pictures import Rule, legend_of, names_on, pixels, plot, pyplot, tidy  # noqa: F401

from perceptron_ext import InputError, Perceptron
from perceptron_ext.datasets import IRIS_FEATURES, load_iris
from perceptron_ext.textbook import GradientPerceptron, PocketPerceptron, RosenblattPerceptron

X, Y = load_iris()
SIGNS = np.repeat([-1, 1], 50)


def bars_of(ax):
    return dict(zip(names_on(ax.yaxis), (bar.get_width() for bar in ax.patches), strict=True))


def test_errors_are_drawn_from_epoch_one():
    ax = plot.plot_errors(RosenblattPerceptron(0.1, 10).fit(X[:100, [0, 2]], SIGNS))
    assert ax.lines[0].get_xydata().T.tolist() == [list(range(1, 11)), [1, 3, 3, 2, 1, 0, 0, 0, 0, 0]]
    assert names_on(ax.xaxis) == [str(epoch) for epoch in range(1, 11)]


@pytest.mark.parametrize("n", [1, 2, 23, 1000, 1001, 275_227])
def test_epochs_have_whole_labels_from_one_that_do_not_touch(n):
    ax = plot.plot_errors(SimpleNamespace(errors_=[0] * n))
    pixels(ax)
    labels = [
        label for label in ax.get_xticklabels() if ax.get_xlim()[0] <= label.get_position()[0] <= ax.get_xlim()[1]
    ]
    assert labels[0].get_text() == "1"
    assert all(int(label.get_text().replace(",", "")) == label.get_position()[0] for label in labels)
    assert (np.diff(np.ravel([label.get_window_extent().intervalx for label in labels])) > 0).all()


def test_a_long_run_keeps_its_spike_and_its_end_in_few_points():
    errors = np.full(275_227, 5)
    errors[[123_456, -1]] = 90, 0
    ax = plot.plot_errors(SimpleNamespace(errors_=errors))
    assert len(ax.lines[0].get_xdata()) <= 300
    assert ax.lines[0].get_xydata()[[0, -1]].tolist() == [[1, 5], [275_227, 0]]
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == 90 < ax.get_ylim()[1]
    assert "0 in epoch 275,227" in legend_of(ax)


def test_a_pocket_is_drawn_update_by_update_beside_its_running_weights():
    model = PocketPerceptron(200).fit(X[50:], Y[50:])
    running, pocket = (line.get_ydata().tolist() for line in plot.plot_errors(model).lines)
    assert running == model.running_errors_.tolist() != pocket == model.pocket_errors_.tolist()


def test_two_models_share_axes():
    ax = plot.plot_errors(SimpleNamespace(errors_=[40] * 30))
    assert plot.plot_errors(SimpleNamespace(errors_=[2, 0]), ax=ax) is ax
    assert ax.get_xlim()[1] > 30 and ax.get_ylim()[1] > 40
    assert ax.lines[0].get_color() != ax.lines[1].get_color()


@pytest.mark.parametrize("with_rows", [False, True])
def test_influence_does_not_depend_on_units(with_rows, backend):
    def bars(rows):
        model = Perceptron().fit(rows, Y[50:])
        return bars_of(plot.plot_weights(model, rows if with_rows else None, feature_names=IRIS_FEATURES))

    plain, rescaled = bars(X[50:]), bars(X[50:] * (2.0**-20, 1, 2.0**20, 1))
    assert list(plain) == list(rescaled)
    assert next(iter(plain)).startswith("petal")
    assert plain == pytest.approx(rescaled)


def test_textbook_variants_show_their_weights_without_the_bias():
    rows = X[:100, 2:]
    rosenblatt = plot.plot_weights(RosenblattPerceptron(0.1, 10).fit(rows, SIGNS))
    assert bars_of(rosenblatt) == pytest.approx({"X[:, 1]": 0.15471828, "X[:, 0]": 0.09388244})
    assert "own units" in rosenblatt.get_xlabel()
    gradient = plot.plot_weights(GradientPerceptron().fit(rows, SIGNS), rows + 1e9)
    assert bars_of(gradient) == pytest.approx({"X[:, 1]": 0.824 * rows[:, 1].std(), "X[:, 0]": 0.07 * rows[:, 0].std()})


def test_the_strongest_of_many_weights_are_coloured_by_the_class_they_favour():
    weights = np.zeros(2**18)
    weights[[7, 99_999, 5]] = 2, -3, 1
    ax = plot.plot_weights(SimpleNamespace(coef_=weights, classes_=["ham", "spam"]), top=2)
    assert list(bars_of(ax).items()) == [("X[:, 99999]", -3), ("X[:, 7]", 2)]
    assert legend_of(ax) == ["towards ham", "towards spam"]
    assert [bar.get_facecolor() for bar in ax.patches] == [key.get_facecolor() for key in ax.get_legend().get_patches()]
    assert ax.get_title() == "The 2 most influential of 262,144 features"


def test_many_classes_rank_a_feature_by_its_largest_weight():
    weights = np.tile([1.0, 2.0, 0.0], (26, 1))
    weights[20, 2] = -9
    ax = plot.plot_weights(SimpleNamespace(coef_=weights, feature_names_in_=np.array(["a", "b", "c"])))
    assert names_on(ax.yaxis) == ["c", "b", "a"]
    np.testing.assert_array_equal(ax.collections[0].get_array(), weights.T[::-1])


def test_what_has_no_weight_per_feature_and_class_is_refused():
    svm = pytest.importorskip("sklearn.svm")
    with pytest.raises(InputError, match="no weight for each feature"):
        plot.plot_weights(svm.SVC().fit(X, Y))
    with pytest.raises(InputError, match="pair of classes"):
        plot.plot_weights(svm.SVC(kernel="linear").fit(X, Y))


def test_rows_that_do_not_match_the_weights_are_refused():
    frame = pytest.importorskip("pandas").DataFrame(X, columns=IRIS_FEATURES)
    model = Perceptron().fit(frame, Y)
    for rows, message in [(X[:, :2], "4 numeric"), (frame.iloc[:, ::-1], "same names"), (X * np.nan, "NaN")]:
        with pytest.raises(InputError, match=message):
            plot.plot_weights(model, rows)


def test_confusion_has_true_classes_in_rows_and_shades_by_their_share():
    _, ax = pyplot.subplots()
    assert plot.plot_confusion(Rule(lambda texts: list("aabbc")), ["any"] * 5, list("aaabb"), ax=ax) is ax
    assert names_on(ax.xaxis) == names_on(ax.yaxis) == ["a", "b", "c"]
    counts = {text.get_position(): text.get_text() for text in ax.texts if text.get_text() != "0"}
    assert counts == {(0, 0): "2", (1, 0): "1", (1, 1): "1", (2, 1): "1"}
    np.testing.assert_allclose(ax.collections[0].get_array(), [[2 / 3, 1 / 3, 0], [0, 0.5, 0.5], [0, 0, 0]])
    assert ax.get_title() == "Accuracy 60.0% (3 of 5)"


def test_one_mistake_is_never_rounded_to_perfect():
    y = np.arange(100_000) % 2
    ax = plot.plot_confusion(Rule(lambda rows: np.r_[1, y[1:]]), y[:, None], y)
    assert ax.get_title() == "Accuracy 99.9% (99,999 of 100,000)"
