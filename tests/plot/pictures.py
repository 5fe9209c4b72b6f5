"""Reading a plot as a viewer does: its pixels and its words."""

import warnings

import numpy as np
import pytest

matplotlib = pytest.importorskip("matplotlib")
matplotlib.use("agg")
pyplot = pytest.importorskip("matplotlib.pyplot")
plot = pytest.importorskip("perceptron_ext.plot")


class Rule:
    """A classifier that has nothing but predict."""

    def __init__(self, predict):
        self.predict = predict


def pixels(ax):
    ax.figure.canvas.draw()
    return np.array(ax.figure.canvas.buffer_rgba())[..., :3]


def colours_at(ax, points):
    image = pixels(ax)
    x, y = ax.transData.transform(points).astype(int).T
    return image[len(image) - 1 - y, x] / 255


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def names_on(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def points_of(ax, label):
    return next(collection for collection in ax.collections if collection.get_label() == label)


def classes_shaded_at(ax, points, names):
    """For each place, the class of `names` whose markers' colour, paled, is the colour of the region there."""
    tints = np.array([0.78 + 0.22 * points_of(ax, name).get_facecolor()[0, :3] for name in names])
    for artist in [*ax.collections, *ax.texts, *ax.lines]:
        artist.set_visible(False)
    distances = np.abs(colours_at(ax, points)[:, None] - tints).max(axis=2)
    return [names[row.argmin()] if row.min() < 0.01 else None for row in distances]


@pytest.fixture(autouse=True)
def tidy(caplog):
    """Any warning fails the test, as does a complaint in matplotlib's log or a change to its settings."""
    settings = dict(matplotlib.rcParams)
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        warnings.simplefilter("error", RuntimeWarning)
        warnings.simplefilter("ignore", DeprecationWarning)  # between matplotlib and its own dependencies
        yield
    pyplot.close("all")
    assert dict(matplotlib.rcParams) == settings
    assert not [record.message for record in caplog.get_records("call") if "font cache" not in record.message]
