import string

import numpy as np
import pytest
from pictures import Rule, classes_shaded_at, legend_of, pixels, plot, points_of, pyplot, tidy  # noqa: F401

from perceptron_ext import InputError, NotFittedError, Perceptron
from perceptron_ext.datasets import IRIS_FEATURES, load_iris
from perceptron_ext.textbook import GradientPerceptron, RosenblattPerceptron

X, Y = load_iris()
PETALS, SPECIES = X[:, 2:], ["setosa", "versicolor", "virginica"]


def by_length(rows):
    return np.array(SPECIES)[np.digitize(np.asarray(rows)[:, 0], [2.45, 4.85])]


def test_each_class_has_its_own_points_colour_and_marker():
    _, ax = pyplot.subplots()
    assert plot.plot_data(PETALS, Y, ax=ax) is ax
    assert legend_of(ax) == SPECIES
    for name in SPECIES:
        np.testing.assert_array_equal(points_of(ax, name).get_offsets(), PETALS[name == Y])
    assert len({points.get_facecolor().tobytes() for points in ax.collections}) == 3
    assert len({points.get_paths()[0].vertices.tobytes() for points in ax.collections}) == 3


def test_a_crowd_keeps_every_point_and_no_class_buries_another():
    rows, y = np.random.default_rng(0).uniform(size=(100_000, 2)), np.arange(100_000) % 2
    ax = plot.plot_data(rows, y)
    assert sum(len(points.get_offsets()) for points in ax.collections) == len(y)
    red, _, blue = pixels(ax)[100:300, 150:400].T
    assert 0.3 < (blue > red).mean() < 0.7


@pytest.mark.parametrize("resolution", [None, 0.05])
def test_26_regions_have_the_colours_of_their_points(resolution):
    centres = np.random.default_rng(0).permutation([(i % 6, i // 6) for i in range(26)]).astype(float)
    names = list(string.ascii_uppercase)
    nearest = Rule(lambda rows: np.array(names)[np.linalg.norm(rows[:, None] - centres, axis=2).argmin(axis=1)])
    ax = plot.plot_decision_regions(centres, names, nearest, resolution)
    assert sorted(text.get_text() for text in ax.texts) == names
    assert all(nearest.predict(np.array([text.get_position()])) == text.get_text() for text in ax.texts)
    assert classes_shaded_at(ax, centres, names) == names


def test_a_class_with_no_region_or_no_points_shifts_no_colour():
    never_first = Rule(lambda rows: np.where(rows[:, 0] > 4.85, "virginica", "versicolor"))
    ax = plot.plot_decision_regions(PETALS, Y, never_first)
    assert classes_shaded_at(ax, [(1, 1), (6, 1)], SPECIES) == SPECIES[1:]
    model = Perceptron().fit(PETALS, Y)
    whole, part = (plot.plot_decision_regions(PETALS[start:], Y[start:], model) for start in (0, 50))
    assert (points_of(whole, "virginica").get_facecolor() == points_of(part, "virginica").get_facecolor()).all()


@pytest.mark.parametrize(("scale", "offset"), [(1e200, 0), (1e-200, 0), ([1e9, 1e-9], 0), (1e-3, 1.7e9)])
def test_the_grid_fits_any_units(scale, offset):
    ax = plot.plot_decision_regions(PETALS * scale + offset, Y, Rule(lambda rows: by_length((rows - offset) / scale)))
    places = np.array([(2.4, 1), (2.5, 1), (4.8, 1), (4.9, 1)]) * scale + offset
    assert classes_shaded_at(ax, places, SPECIES) == ["setosa", "versicolor", "versicolor", "virginica"]


@pytest.mark.parametrize("value", [0, -7, 1e18, 1e-300])
def test_a_constant_column_is_drawn(value):
    ax = plot.plot_decision_regions(np.column_stack([X[:, 2], np.full(150, value)]), Y, Rule(by_length))
    assert classes_shaded_at(ax, [(1, value), (4, value), (6, value)], SPECIES) == SPECIES


def test_an_island_smaller_than_the_coarse_grid_is_found_around_its_point():
    rows = np.array([(0, 0), (1, 1), (0.506, 0.506)])
    ax = plot.plot_decision_regions(rows, [0, 0, 1], Rule(lambda r: (np.abs(r - rows[2]).max(axis=1) < 0.004) * 1))
    assert [patch.get_path().contains_point(rows[2]) for patch in ax.patches][1]


def test_a_straight_border_is_one_straight_line():
    ax = plot.plot_decision_regions(PETALS, Y == "setosa", Rule(lambda rows: rows @ [1, 1.7] < 4))
    assert max(len(patch.get_path()) for patch in ax.patches) < 10


def test_resolution_is_the_grid_step():
    asked = []
    plot.plot_decision_regions(PETALS, Y, Rule(lambda rows: asked.append(rows) or by_length(rows)), 0.25)
    for column in asked[-1].T:
        np.testing.assert_allclose(np.diff(np.unique(column)), 0.25)


def test_a_coarse_grid_leaves_no_gap_between_regions():
    ax = plot.plot_decision_regions(PETALS, Y == "setosa", Rule(lambda rows: rows @ [1, 1.7] < 6), 0.5)
    places = np.random.default_rng(0).uniform((1, 0), (7, 2.5), (2000, 2))
    assert (sum(patch.get_path().contains_points(places) for patch in ax.patches) == 1).all()


@pytest.mark.parametrize("copies", [1, 100])
def test_the_misclassified_rows_are_ringed(copies):
    rows, y = np.tile(PETALS, (copies, 1)), np.tile(Y, copies)
    ax, wrong = plot.plot_decision_regions(rows, y, Rule(by_length)), rows[by_length(rows) != y]
    np.testing.assert_array_equal(points_of(ax, f"misclassified ({7 * copies})").get_offsets(), wrong)


@pytest.mark.parametrize("model", [RosenblattPerceptron(0.1, 10), GradientPerceptron(), Perceptron()], ids=repr)
def test_every_model_of_the_package_is_drawn(model, backend):
    y = np.repeat([-1, 1], 50)
    ax = plot.plot_decision_regions(PETALS[:100].tolist(), y.tolist(), classifier=model.fit(PETALS[:100], y))
    assert legend_of(ax) == ["-1", "1"]
    assert classes_shaded_at(ax, [(1, 0.1), (5, 1.7)], ["-1", "1"]) == ["-1", "1"]


def test_other_columns_are_held_at_their_medians_and_the_plot_says_so():
    asked = []
    rule = Rule(lambda rows: asked.append(rows) or by_length(rows[:, 2:]))
    ax = plot.plot_decision_regions(X, Y, rule, features=["petal width (cm)", 2], feature_names=IRIS_FEATURES)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("petal width (cm)", "petal length (cm)")
    assert (asked[-1][:, :2] == (5.8, 3.0)).all()
    assert "median: sepal length (cm) = 5.8, sepal width (cm) = 3\n" in ax.texts[0].get_text()
    assert classes_shaded_at(ax, [(1, 1), (1, 4), (1, 6)], SPECIES) == SPECIES


def test_a_slice_without_rings_says_that_the_whole_rows_are_right():
    ax = plot.plot_decision_regions(
        X[:100], Y[:100], Rule(lambda rows: by_length(rows[:, 2:].clip(0, 4))), features=(0, 1)
    )
    assert ax.texts[0].get_text().endswith("With all 4 columns, no row is misclassified")


def test_the_default_columns_separate_the_classes_best_whatever_their_units():
    ax = plot.plot_data(np.column_stack([np.ones(150), X * (1e200, 1, 1e-200, 1) + (0, 0, 0, 1e9)]), Y)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("X[:, 3]", "X[:, 4]")


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_dataframe_names_the_axes_and_reaches_the_model_as_a_dataframe(library):
    frame = pytest.importorskip(library).DataFrame(dict(zip(IRIS_FEATURES, X.T, strict=True)))
    rule = Rule(lambda rows: by_length(rows[["petal length (cm)"]].to_numpy()))
    ax = plot.plot_decision_regions(frame, Y, rule)
    assert [ax.get_xlabel(), ax.get_ylabel()] == IRIS_FEATURES[2:]
    assert classes_shaded_at(ax, [(1, 1), (4, 1), (6, 1)], SPECIES) == SPECIES


def test_a_scikit_learn_pipeline_with_a_category_column():
    pandas, compose = pytest.importorskip("pandas"), pytest.importorskip("sklearn.compose")
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder
    from sklearn.svm import SVC

    frame = pandas.DataFrame({"soil": ["clay", "sand", "sand"] * 50, "length": X[:, 2], "width": X[:, 3]})
    encoder = compose.make_column_transformer((OneHotEncoder(), ["soil"]), remainder="passthrough")
    ax = plot.plot_decision_regions(
        frame, pandas.Series(Y, dtype="category"), make_pipeline(encoder, SVC()).fit(frame, Y)
    )
    assert "commonest" in ax.texts[0].get_text()
    assert classes_shaded_at(ax, [(1.5, 0.2), (4, 1.2), (6, 2)], SPECIES) == SPECIES
    with pytest.raises(InputError, match="'soil' is not numeric"):
        plot.plot_data(frame, Y, features=["soil", "width"])


def test_sparse_rows_give_the_picture_of_dense_ones():
    sparse = pytest.importorskip("scipy.sparse")
    rows = np.column_stack([np.arange(150) % 7 == 0, X, np.zeros(150)])
    model = Perceptron().fit(rows, Y)
    dense, other = (pixels(plot.plot_decision_regions(form, Y, model)) for form in (rows, sparse.coo_array(rows)))
    np.testing.assert_array_equal(dense, other)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": X[:, :1]}, "two numeric columns, and X has 1"),
        ({"X": X[:, 0]}, r"has shape \(150,\)"),
        ({"X": np.where(PETALS == 6.9, np.nan, PETALS)}, r"nan in row 118 .* X\[:, 0\]"),
        ({"X": [["a", "b"]] * 150}, "table of numbers"),
        ({"y": Y[:5]}, "each of the 150 rows"),
        ({"y": [*Y[:149], float("nan")]}, "missing label in row 149"),
        ({"y": np.arange(150) / 7}, "150 distinct labels"),
        ({"y": np.arange(150) // 50}, "different kinds"),
        ({"y": np.arange(150) // 50, "classifier": Perceptron().fit(PETALS, Y)}, "model knows 'setosa'"),
        ({"classifier": Perceptron().fit(X, Y)}, "trained on 4"),
        ({"classifier": object()}, "predict method"),
        ({"classifier": Rule(lambda rows: rows.sum(axis=1))}, "Is it a classifier"),
        ({"resolution": 0}, "positive grid step"),
        ({"resolution": 1e-6}, "limit is 25,000,000"),
        ({"resolution": 1e-320}, "limit is 25,000,000"),
        ({"features": (0, 2)}, "no column 2"),
        ({"features": (1, -1)}, "two different columns"),
        ({"features": "ab"}, "two column names"),
        ({"feature_names": IRIS_FEATURES}, "4 names for 2 columns"),
        ({"lang": "fr"}, "'en' or 'zh'"),
    ],
)
def test_bad_input_is_named_and_leaves_no_figure(change, message):
    with pytest.raises(InputError, match=message):
        plot.plot_decision_regions(**{"X": PETALS, "y": Y, "classifier": Rule(by_length), **change})
    assert not pyplot.get_fignums()


def test_an_unfitted_model_is_named():
    for draw in (lambda model: plot.plot_decision_regions(X, Y, model), plot.plot_errors, plot.plot_weights):
        with pytest.raises(NotFittedError):
            draw(Perceptron())
