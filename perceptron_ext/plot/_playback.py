"""An animation that plays in a notebook and saves itself whole or not at all."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes

from .._files import atomic_write


class Playback(FuncAnimation):
    """What `animate` returns: a matplotlib animation that plays in a notebook and saves a GIF with no other program.

    Attributes
    ----------
    ax : matplotlib.axes.Axes
        The axes that it plays on.
    """

    def __init__(self, ax: Axes, show: Callable[[int], Any], frames: list[int], interval: int) -> None:
        self.ax, self.figure, self._saving = ax, ax.figure.figure, False
        super().__init__(self.figure, show, frames, interval=interval, cache_frame_data=False)
        self._draw_was_started = True  # an animation that is never played is no cause for a warning

    def save(self, filename: str | os.PathLike[str], writer: Any = None, *args: Any, **kwargs: Any) -> None:
        """Write the animation, as `matplotlib.animation.Animation.save` does. A ``.gif`` needs no `writer`."""
        # The layout is found once, so the axes stand still and each frame is drawn once.
        engine = self.figure.get_layout_engine()
        self.figure.draw_without_rendering()
        self.figure.set_layout_engine(None if engine is None else "none")
        self._saving = True
        try:
            if Path(filename).suffix.lower() == ".gif":
                # An interrupted writer still writes the frames that it has, so it writes to a draft.
                with atomic_write(filename) as file, tempfile.TemporaryDirectory() as folder:
                    draft = Path(folder, "draft.gif")
                    super().save(draft, writer or "pillow", *args, **kwargs)
                    file.write(draft.read_bytes())
            else:
                super().save(os.fspath(filename), writer, *args, **kwargs)
        finally:
            self._saving = False
            self.figure.set_layout_engine(engine)

    def _post_draw(self, framedata: Any, blit: bool) -> None:
        if not self._saving:
            self.figure.canvas.draw_idle()

    def _repr_html_(self) -> str:
        from matplotlib import pyplot

        pyplot.close(self.figure)  # or the notebook shows a still of it too
        return self.to_jshtml()
