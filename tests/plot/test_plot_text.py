import io
import pickle
import warnings

import numpy as np
import pytest
from pictures import matplotlib, pixels, plot, pyplot, tidy  # noqa: F401

from perceptron_ext import Perceptron
from perceptron_ext.plot import _text

X = np.array([(-2, -1), (-1, -2), (1, 2), (2, 1)], dtype=float)
PLOTS = {
    "data": lambda y, names: plot.plot_data(X, y, feature_names=names),
    "regions": lambda y, names: plot.plot_decision_regions(X, y, Perceptron().fit(X, y), feature_names=names),
    "weights": lambda y, names: plot.plot_weights(Perceptron().fit(X, y), feature_names=names),
    "confusion": lambda y, names: plot.plot_confusion(Perceptron().fit(X, y), X, y),
    "animation": lambda y, names: plot.animate(Perceptron(), X, y, feature_names=names).ax,
}
CHINESE = ["山鸢尾", "山鸢尾", "变色鸢尾", "变色鸢尾"], ["花瓣长度（cm）", "花瓣宽度（cm）"]
each_plot = pytest.mark.parametrize("draw", PLOTS.values(), ids=PLOTS)


@pytest.fixture
def cjk_font():
    if _text._search(frozenset("山"), -1)[1]:
        pytest.skip("no CJK font is installed (Debian: fonts-wqy-microhei)")


@pytest.fixture
def only_bundled_fonts_listed(monkeypatch):
    def forget():
        for cache in (_text._search, _text._regular_files, _text._register_new_fonts):
            cache.cache_clear()

    manager = matplotlib.font_manager.fontManager
    bundled = [font for font in manager.ttflist if font.fname.startswith(matplotlib.get_data_path())]
    monkeypatch.setattr(manager, "ttflist", bundled)
    forget()
    yield
    forget()


def assert_has_glyphs(ax):
    """matplotlib warns of each missing glyph, which fails the test, unless the font of placeholders is named."""
    for kind in ("png", "svg"):
        ax.figure.savefig(io.BytesIO(), format=kind, bbox_inches="tight")
    assert not [text for text in ax.figure.findobj(matplotlib.text.Text) if _text.PLACEHOLDERS in text.get_family()]


@each_plot
def test_chinese_labels_have_glyphs_when_saved(draw, cjk_font):
    assert_has_glyphs(draw(*CHINESE))


def test_the_plots_own_chinese_words_have_glyphs(cjk_font):
    model = Perceptron().fit(X, [0, 0, 1, 1])
    assert_has_glyphs(plot.plot_confusion(model, X, [0, 1, 1, 1], lang="zh"))
    assert plot.plot_errors(model, lang="zh").get_xlabel() == "训练轮次"
    assert_has_glyphs(pyplot.gca())


def test_text_added_afterwards_has_glyphs_too(cjk_font):
    ax = pickle.loads(pickle.dumps(plot.plot_data(X, CHINESE[0])))
    ax.set(title="鸢尾花", xlabel="长度")
    ax.legend(loc="upper left", title="种类")
    ax.text(0, 0, "原点")
    assert_has_glyphs(ax)


def test_minus_signs_survive_a_default_font_without_one():
    with matplotlib.rc_context({"font.family": "cmss10"}):
        ax = plot.plot_data(X, [0, 0, 1, 1])
    assert_has_glyphs(ax)
    assert ax.get_xticklabels()[0].get_text().startswith("−")


def test_a_font_installed_after_matplotlib_made_its_list_is_found(cjk_font, only_bundled_fonts_listed):
    assert_has_glyphs(plot.plot_data(X, CHINESE[0], feature_names=CHINESE[1]))


@each_plot
def test_without_a_font_one_warning_says_what_to_install(draw, only_bundled_fonts_listed, monkeypatch):
    monkeypatch.setattr(matplotlib.font_manager, "findSystemFonts", list)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if matplotlib.__version_info__ < (3, 11):
            warnings.filterwarnings("ignore", "Glyph")
        pixels(draw(*CHINESE))
    assert ["fonts-wqy-microhei" in str(warning.message) for warning in caught] == [True]


@each_plot
def test_dollars_and_underscores_are_drawn_as_typed(draw):
    ax, svg = draw(["_low", "_low", r"$\bad{$", r"$\bad{$"], ["$5 to $6", r"_a\$"]), io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    expected = ["_low", r"$\bad{$"] + ["$5 to $6", r"_a\$"] * (draw is not PLOTS["confusion"])
    assert [text for text in expected if f"{text}</text>" not in svg.getvalue()] == []


def test_a_label_set_afterwards_may_be_mathematics():
    ax = plot.plot_data(X, [0, 0, 1, 1])
    ax.set_xlabel("$x_1$")
    pixels(ax)
    assert ax.xaxis.label.get_parse_math()


@each_plot
def test_long_labels_stay_inside_the_figure(draw):
    ax = draw(["a" * 60, "a" * 60, "b", "b"], ["column " * 6, "y"])
    pixels(ax)
    box, figure = ax.get_tightbbox(), ax.figure.bbox
    assert figure.contains(*box.min) and figure.contains(*box.max)
