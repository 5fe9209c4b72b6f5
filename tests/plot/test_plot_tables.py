"""The plots of a `TablePerceptron` speak of the user's columns, and agree with `explain`."""

import io

import numpy as np
import pytest
from pictures import classes_shaded_at, legend_of, matplotlib, names_on, pixels, plot, pyplot, tidy  # noqa: F401

from perceptron_ext import InputError, KernelPerceptron, NotFittedError, Perceptron, TablePerceptron

pa = pytest.importorskip("pyarrow")
N, RNG = 900, np.random.default_rng(0)
TABLE = {
    "id": np.arange(N),
    "age": np.where(np.arange(N) % 30, RNG.uniform(20, 80, N), np.nan),
    "$pay$": RNG.normal(50, 10, N),
    "plan": RNG.choice(["$5 to $6", "yearly", "family", ""], N, p=[0.4, 0.3, 0.2, 0.1]),
    "note": [f"it was {word} on the day {i % 7}" for i, word in enumerate(RNG.choice(["awful", "fine", "lovely"], N))],
    "when": np.datetime64("2020-01-01", "s") + RNG.integers(10**8, size=N),
}
SCORE = (
    (np.nan_to_num(TABLE["age"], nan=70) - 50) / 8
    + (TABLE["$pay$"] - 50) / 10
    + (TABLE["plan"] == "yearly")
    + [("lovely" in note) - ("awful" in note) for note in TABLE["note"]]
)
Y = np.where(SCORE > 0, "stay", "leave")
TOPICS = {"fruit": "pear", "metal": "iron", "tree": "oak", "$dog$": "collie", "fish": "cod"}


@pytest.fixture(scope="module")
def model():
    return TablePerceptron().fit(TABLE, Y)


def shares(model, column, values):
    """What `explain` gives the column in rows that have these values."""
    rows = {name: np.asarray(cells)[: len(values)] for name, cells in TABLE.items()} | {column: values}
    return model.explain(rows)[:, list(TABLE).index(column)]


def widths(ax):
    return [bar.get_width() for bar in ax.patches]


def test_weights_rank_the_columns_that_are_used(model):
    ax = plot.plot_weights(model)
    names = names_on(ax.yaxis)
    assert names[0] == "age" and set(names) == set(TABLE) - {"id"}
    assert widths(ax) == [model.feature_importances_[list(TABLE).index(name)] for name in names]
    assert legend_of(ax) == ["number", "category", "text", "date"]
    assert plot.plot_weights(model, top=2).get_title() == "The 2 most influential of 5 columns"


def test_a_numbers_curve_and_its_missing_value(model):
    ax = plot.plot_effect(model, "age")
    curve, missing = ax.lines[:2]
    ages = np.linspace(21, 79, 30)
    np.testing.assert_allclose(np.interp(ages, *curve.get_data()), shares(model, "age", ages), atol=1e-6)
    assert missing.get_ydata()[0] == pytest.approx(shares(model, "age", [np.nan])[0])
    assert (ax.get_xlabel(), legend_of(ax)) == ("age", ["(missing)"])
    assert [text.get_text() for text in ax.texts] == ["↓ towards leave", "↑ towards stay"]


def test_a_long_tail_gets_a_logarithmic_axis_on_which_the_curve_is_still_true():
    income = np.exp(2 * SCORE)[:, None]
    skewed = TablePerceptron().fit(income, Y)
    ax = plot.plot_effect(skewed, 0)
    x, effect = ax.lines[0].get_data()
    assert ax.get_xscale() == "symlog" and len(x) > 40 and ax.get_xlim()[0] > -x[16]
    np.testing.assert_allclose(effect, skewed.explain(x[:, None])[:, 0], atol=1e-4)


def test_a_categorys_bars_fall_from_the_top_and_end_with_the_missing_value(model):
    ax = plot.plot_effect(model, "plan")
    *names, last = names_on(ax.yaxis)
    assert (names[0], last) == ("yearly", "(missing)")
    assert widths(ax) == pytest.approx(shares(model, "plan", [*names, ""]))
    ax = plot.plot_effect(model, "plan", top=1)
    assert (names_on(ax.yaxis)[0], ax.get_title()) == ("$5 to $6", "plan: the 1 commonest of 3 values")


def test_a_texts_strongest_terms_come_from_both_ends(model):
    ax = plot.plot_effect(model, "note", top=6)
    terms = names_on(ax.yaxis)
    assert "lovely" in terms[0] and "awful" in terms[-1]
    assert np.sign(widths(ax)).tolist() == [1, 1, 1, -1, -1, -1]


def test_with_many_classes_each_gets_a_term_and_a_lone_text_stands_in_for_the_weights():
    texts = [f"look at the {word} number {i}" for word in TOPICS.values() for i in range(20)]
    ax = plot.plot_weights(TablePerceptron().fit(texts, np.repeat(list(TOPICS), 20)), top=5)
    pixels(ax)
    favoured = [name.removeprefix("towards ") for name in names_on(ax.child_axes[0].yaxis)]
    assert favoured == sorted(TOPICS)
    assert all(TOPICS[name] in term for name, term in zip(favoured, names_on(ax.yaxis), strict=True))


def test_a_date_has_a_panel_for_each_part_within_the_given_axes(model):
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(16, 3))
    assert plot.plot_effect(model, "when", ax=left) is left
    panels = [ax for ax in figure.axes if ax is not right]
    assert [ax.get_xlabel() for ax in panels] == [f"when: {part}" for part in ("trend", "month", "weekday", "hour")]
    assert max(ax.get_position().x1 for ax in panels) < right.get_position().x0
    assert names_on(panels[2].xaxis)[0] == "Mon"
    for ax, effect in zip(panels, model.effects("when"), strict=True):
        np.testing.assert_array_equal(ax.lines[0].get_ydata(), effect.shares)


def test_of_many_classes_a_curve_shows_the_most_affected():
    x = np.linspace(0, 10, 600, endpoint=False)
    ax = plot.plot_effect(TablePerceptron().fit(x[:, None], x.astype(np.int64)), 0)
    assert (len(legend_of(ax)), ax.get_title(), ax.get_xlabel()) == (7, "The 7 most affected of 10 classes", "X[:, 0]")


@pytest.mark.parametrize(("column", "typed"), [("$pay$", "$pay$"), ("plan", "$5 to $6"), (None, "$pay$")])
def test_dollars_are_drawn_as_typed(model, column, typed):
    ax, svg = plot.plot_effect(model, column) if column else plot.plot_weights(model), io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    assert f">{typed}</text>" in svg.getvalue()


@pytest.mark.parametrize(
    "form", [dict, pa.table, lambda table: pa.table(table).to_pylist()], ids=["dict", "arrow", "rows"]
)
def test_regions_and_confusion_take_the_table_as_the_model_does(model, form):
    table = form(dict(reversed(TABLE.items())) | {"label": Y})
    ax = plot.plot_decision_regions(table, Y, model, 2.0)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("age", "$pay$")
    assert legend_of(ax)[-1].endswith("missing value (30)")
    assert classes_shaded_at(ax, [(25, 40), (75, 60)], ["leave", "stay"]) == ["leave", "stay"]
    right = np.count_nonzero(model.predict(TABLE) == Y)
    assert plot.plot_confusion(model, table, Y).get_title().endswith(f"({right} of 900)")


def test_what_has_no_effect_to_draw_is_named_and_leaves_no_figure(model):
    kernel = TablePerceptron(KernelPerceptron(max_iter=9)).fit([[0.5, 1.5], [1.5, 0.5]], [0, 1])
    for call, error, message in [
        (lambda: plot.plot_effect(model, "id"), InputError, "does not use the column 'id': an identifier"),
        (lambda: plot.plot_effect(model, "Age"), InputError, "no column 'Age'"),
        (lambda: plot.plot_effect(model, "age", top=0), InputError, "top must be"),
        (lambda: plot.plot_effect(Perceptron(), 0), InputError, "takes a TablePerceptron"),
        (lambda: plot.plot_effect(kernel, 0), InputError, "Kernel"),
        (lambda: plot.plot_weights(kernel), InputError, "kernel"),
        (lambda: plot.plot_effect(TablePerceptron(), 0), NotFittedError, "fit"),
        (lambda: plot.plot_weights(TablePerceptron()), NotFittedError, "fit"),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert not pyplot.get_fignums()
