import numpy as np
import pytest
from pictures import classes_shaded_at, plot, points_of, pyplot, tidy  # noqa: F401

from perceptron_ext import InputError, KernelPerceptron, Perceptron
from perceptron_ext.datasets import load_iris
from perceptron_ext.textbook import GradientPerceptron, RosenblattPerceptron, trace

Image = pytest.importorskip("PIL.Image")
X, Y = load_iris()
BOOK = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]  # Li Hang, example 2.1


def frames(playback):
    """Step through the distinct frames, yielding the axes."""
    for frame in dict.fromkeys(playback.new_frame_seq()):
        playback._func(frame)
        yield playback.ax


def test_the_line_and_the_ring_follow_the_book(backend):
    rows = [0, 2, 2, 2, 0, 2, 2]
    states = [(3, 3, 1), (2, 2, 0), (1, 1, -1), (0, 0, -2), (3, 3, -1), (2, 2, -2), (1, 1, -3)]
    played = frames(plot.animate(Perceptron.classic(), *BOOK))
    assert next(played).get_title() == "Before the first update\nw = (0, 0),  b = 0"
    for ax, row, (*w, b) in zip(played, rows, states, strict=True):
        assert points_of(ax, "caused the update").get_offsets().tolist() == [BOOK[0][row]]
        assert f"row {row + 1}\n" in ax.get_title()
        ends = ax.lines[1].get_xydata()
        assert len(ends) == (2 if any(w) else 0)
        np.testing.assert_allclose(ends @ w + b, 0, atol=1e-12)
    assert classes_shaded_at(ax, [(1, 1), (3, 3)], ["-1", "1"]) == ["-1", "1"]


@pytest.mark.parametrize("model", [RosenblattPerceptron(0.1, 10), GradientPerceptron()], ids=repr)
def test_the_last_frame_is_the_fitted_model(model):
    rows, y = X[:100, 2:], np.repeat([-1, 1], 50)
    *_, ax = frames(plot.animate(model, rows, y))
    np.testing.assert_allclose(model.fit(rows, y).decision_function(ax.lines[1].get_xydata()), [0, 0], atol=1e-12)


def test_many_classes_and_columns_show_the_slice_of_the_running_weights():
    *_, ax = frames(plot.animate(Perceptron(), X, Y, max_updates=60))
    last, names = trace(Perceptron(), X, Y, max_updates=60)[-1], ["setosa", "versicolor", "virginica"]
    places = np.array([(1, 0.1), (4, 1.2), (6.8, 2.4)])
    fit = np.linalg.lstsq(np.column_stack([X[:, 2:], np.ones(150)]), X, rcond=None)[0]
    winners = ((places @ fit[:2] + fit[2]) @ last.weights.T + last.bias).argmax(axis=1)
    assert len(set(winners)) > 1
    assert classes_shaded_at(ax, places, names) == [names[k] for k in winners]


@pytest.mark.parametrize("columns", [[0, 2], [2, 3], [0, 1]])
def test_iris_fills_the_axes(columns):
    rows = X[:100, columns]
    ax = plot.animate(Perceptron.classic(), rows, Y[:100]).ax
    assert (np.ptp(rows, axis=0) > 0.8 * np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1)).all()


def test_a_line_that_is_out_of_view_is_said_to_be():
    titles = [ax.get_title() for ax in frames(plot.animate(Perceptron.classic(), X[:100, [0, 2]], Y[:100]))]
    assert "out of view" in titles[1] and "out of view" not in titles[-1]


def test_the_arrow_follows_the_weights_and_the_margin_appears_once_the_rows_are_separated():
    steps = trace(Perceptron.classic(), *BOOK, coef_init=[1, -2])
    played = frames(plot.animate(Perceptron.classic(), *BOOK, coef_init=[1, -2], geometry=True))
    assert "w = (1, −2)" in next(played).get_title()
    for ax, step in zip(played, steps, strict=True):
        foot, tip = next(patch for patch in ax.patches if hasattr(patch, "set_positions"))._posA_posB
        direction, length = np.subtract(tip, foot), np.hypot(*step.weights)
        np.testing.assert_allclose(direction / np.hypot(*direction), step.weights / length, atol=1e-12)
        margin = min(BOOK[1] * (BOOK[0] @ step.weights + step.bias)) / length
        assert (f"margin {margin:.4g}" in ax.get_title()) == (step is steps[-1])
    assert ax.get_aspect() == 1


def test_thousands_of_updates_show_the_first_ones_and_the_last():
    playback = plot.animate(Perceptron.classic(max_iter=10**6), X[50:, 2:], Y[50:], max_updates=2000, max_frames=40)
    titles = [ax.get_title() for ax in frames(playback)]
    assert len(titles) == 40
    assert [title.split()[1] for title in titles[1:8]] == list("1234567")
    assert titles[-1].startswith("Update 2,000 of the first 2,000")


def test_a_gif_has_a_frame_for_each_update_and_rests_on_the_last(tmp_path):
    plot.animate(Perceptron.classic(), *BOOK).save(tmp_path / "book.gif", dpi=40)
    with Image.open(tmp_path / "book.gif") as gif:
        first = gif.info["duration"]
        gif.seek(7)
        assert (gif.n_frames, gif.info["duration"]) == (8, 4 * first)


def test_an_interrupted_save_keeps_the_old_file(tmp_path):
    def interrupt(frame, total):
        if frame == 2:
            raise KeyboardInterrupt

    path = tmp_path / "book.gif"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        plot.animate(Perceptron.classic(), *BOOK).save(path, dpi=40, progress_callback=interrupt)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_notebook_gets_a_player_and_no_still():
    html = plot.animate(Perceptron.classic(), *BOOK, max_frames=2)._repr_html_()
    assert html.count("data:image/png;base64") >= 2
    assert not pyplot.get_fignums()


def test_bad_settings_are_named():
    with pytest.raises(InputError, match="max_frames"):
        plot.animate(Perceptron(), *BOOK, max_frames=1)
    for model in (object(), KernelPerceptron()):
        with pytest.raises(InputError, match="Perceptron or a textbook variant"):
            plot.animate(model, *BOOK)
