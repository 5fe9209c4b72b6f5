import string
from types import SimpleNamespace

import numpy as np
import pytest
from pictures import Rule, classes_shaded_at, legend_of, pixels, plot, points_of, pyplot, tidy  # noqa: F401
from support import LI_HANG

from perceptron_ext import InputError, NotFittedError, Perceptron
from perceptron_ext.datasets import IRIS_FEATURES, load_iris
from perceptron_ext.textbook import GradientPerceptron, RosenblattPerceptron

X, Y = load_iris()
PETALS, SPECIES = X[:, 2:], ["setosa", "versicolor", "virginica"]


def on_the_plane(petals):
    """Whole rows of iris, with the sepals that least squares gives to these petals."""
    fit = np.linalg.lstsq(np.column_stack([PETALS, np.ones(150)]), X, rcond=None)[0]
    return petals @ fit[:2] + fit[2]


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


def test_hidden_columns_follow_the_two_that_are_drawn():
    asked, model = [], Perceptron.classic().fit(X[:100], Y[:100])
    spy = SimpleNamespace(coef_=model.coef_, predict=lambda rows: asked.append(rows) or by_length(rows[:, 2:]))
    ax = plot.plot_decision_regions(X, Y, spy, features=["petal width (cm)", 2], feature_names=IRIS_FEATURES)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("petal width (cm)", "petal length (cm)")
    np.testing.assert_allclose(asked[1], on_the_plane(asked[1][:, 2:]))
    assert "hidden columns (2) follow these two" in ax.texts[0].get_text()
    assert "Every point lies in the region of its predicted class" in ax.texts[0].get_text()
    assert classes_shaded_at(ax, [(1, 1), (1, 4), (1, 6)], SPECIES) == SPECIES


def test_the_slice_of_iris_has_setosa_in_its_own_region_and_counts_the_points_that_it_misplaces():
    model = Perceptron().fit(X, Y)
    ax = plot.plot_decision_regions(X, Y, model, features=(2, 3))
    misplaced = np.count_nonzero(model.predict(on_the_plane(PETALS)) != model.predict(X))
    assert 0 < misplaced < 15 and f"{misplaced} of 150 points lie outside" in ax.texts[0].get_text()
    assert classes_shaded_at(ax, PETALS[:50], SPECIES) == ["setosa"] * 50


def test_a_model_of_unknown_kind_gets_hidden_values_of_the_kind_that_it_has_seen():
    asked, rows = [], np.column_stack([X, np.repeat([10, 20, 70], 50)])
    plot.plot_decision_regions(rows, Y, Rule(lambda r: asked.append(r) or by_length(r[:, 2:])), features=(2, 3))
    assert set(asked[1][:, 4]) == {10, 20, 70}
    assert asked[1][:, 0].min() == X[:, 0].min() and len(set(asked[1][:, 0])) > 1000


def test_a_wide_sparse_slice_fills_only_its_fullest_columns():
    sparse, asked = pytest.importorskip("scipy.sparse"), []
    rows = sparse.hstack([sparse.csr_array(PETALS), sparse.eye(150, 100_000)])
    rule = Rule(lambda r: asked.append(r.nnz / r.shape[0]) or by_length(r[:, :1].toarray()))
    ax = plot.plot_decision_regions(rows, Y, rule, 0.5)
    assert max(asked) == 500 and "(99,502) are held at zero" in ax.texts[0].get_text()


def test_rows_with_a_gap_are_left_out_and_counted():
    rows = PETALS.copy()
    rows[[0, 60], [0, 1]] = np.nan
    ax = plot.plot_data(rows, Y)
    assert legend_of(ax) == [*SPECIES, "not drawn, for a\nmissing value (2)"]
    np.testing.assert_array_equal(points_of(ax, "versicolor").get_offsets(), np.delete(PETALS[50:100], 10, axis=0))


def test_labels_may_be_fractions():
    assert legend_of(plot.plot_data(PETALS, np.repeat([0.5, 1, 1.5], 50))) == ["0.5", "1.0", "1.5"]


def test_the_weight_vector_stands_at_a_right_angle_and_the_margin_touches_the_nearest_row():
    ax = plot.plot_decision_regions(*LI_HANG, Perceptron.classic().fit(*LI_HANG), geometry=True)  # x + y - 3
    assert legend_of(ax) == ["-1", "1", "direction of w", "margin 0.7071"]
    assert [set(line.get_xydata().sum(axis=1).round(9)) for line in ax.lines] == [{4}, {2}]
    pixels(ax)
    foot, tip = ax.patches[-1].get_path().vertices[[0, 2]]
    across, up = np.diff(ax.transData.transform([foot, tip]), axis=0)[0]
    assert foot.sum() == pytest.approx(3) and across == pytest.approx(up) and up > 20


def test_a_line_that_misclassifies_a_row_has_no_margin():
    ax = plot.plot_decision_regions(PETALS[50:], Y[50:], Perceptron().fit(PETALS[50:], Y[50:]), geometry=True)
    assert legend_of(ax)[-1] == "no margin" and not any(len(line.get_xdata()) for line in ax.lines)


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


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_a_category_column_reaches_the_model_in_its_own_type(library):
    pa = pytest.importorskip("pyarrow")
    table = pa.table({"soil": pa.array(["clay", "sand", "sand"] * 50).dictionary_encode(), "a": X[:, 2], "b": X[:, 3]})
    frame, asked = table if library == "pyarrow" else pytest.importorskip(library).from_arrow(table), []
    plot.plot_decision_regions(frame, Y, Rule(lambda r: asked.append(r) or by_length(r["a"].to_numpy()[:, None])))
    assert asked[1].schema == frame.schema and set(np.asarray(asked[1]["soil"])) == {"sand"}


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
        ({"X": X[:, 0]}, r"shape is \(150,\)"),
        ({"X": np.where(PETALS == 6.9, np.inf, PETALS)}, r"inf in row 118 .* X\[:, 0\]"),
        ({"X": [["a", "b"]] * 150}, "where a number must stand"),
        ({"y": Y[:5]}, "150 rows, but y has 5"),
        ({"y": [*Y[:149], float("nan")]}, "missing label .* row 149"),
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
        ({"X": PETALS * (1, np.nan)}, "No row has a value in both"),
        ({"geometry": True}, "two columns and two classes"),
        ({"X": PETALS[50:], "y": Y[50:], "geometry": True}, "linear model"),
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
