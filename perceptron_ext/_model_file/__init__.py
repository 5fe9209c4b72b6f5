"""The model file, which docs/model-file.md specifies. Its parts are imported on first use, as zipfile is slow to."""

import os
from typing import Any


def write(path: str | os.PathLike[str], model: Any, extra: dict[str, Any] | None = None) -> None:
    """Save a fitted estimator, whole or not at all. `extra` is plain JSON data that `read` gives back."""
    from . import archive, layout

    archive.write(path, *layout.describe(model, extra))


def read(path: str | os.PathLike[str]) -> tuple[Any, dict[str, Any] | None]:
    """The estimator in a file, and the `extra` that was saved with it."""
    from . import archive, layout

    with archive.opened(path) as contents:
        return layout.restore(contents)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` or the command line wrote. No code in the file is ever run.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    The estimator that was saved. It predicts the same bits, and `partial_fit` goes on where it left off.

    Raises
    ------
    ModelFileError
        If the file is damaged, is no model file, is past the size limits, or needs a later release.
    """
    return read(path)[0]
