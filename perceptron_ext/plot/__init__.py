"""Pictures of data, of training and of fitted models, on matplotlib.

Each function draws on ``ax=``, or on a new figure. None calls ``show`` or changes ``rcParams``.
"""

from ..exceptions import require

require("matplotlib", "plot")

from ._animation import animate  # noqa: E402
from ._confusion import plot_confusion  # noqa: E402
from ._effect import plot_effect  # noqa: E402
from ._errors import plot_errors  # noqa: E402
from ._playback import Playback  # noqa: E402
from ._scatter import plot_data, plot_decision_regions  # noqa: E402
from ._weights import plot_weights  # noqa: E402

__all__ = [
    "Playback",
    "animate",
    "plot_confusion",
    "plot_data",
    "plot_decision_regions",
    "plot_effect",
    "plot_errors",
    "plot_weights",
]
