"""Opening a model file, whichever estimator it holds."""

import importlib
import os
from typing import Any

from ._core import compiled
from ._model_file.contents import expect

#: For each name in a file, the public module that has the estimator.
_MODULES = {
    "Perceptron": "perceptron_ext",
    "KernelPerceptron": "perceptron_ext",
    "RosenblattPerceptron": "perceptron_ext.textbook",
    "GradientPerceptron": "perceptron_ext.textbook",
}


def read(path: str | os.PathLike[str]) -> tuple[Any, dict[str, Any] | None]:
    """The estimator in a file, and the `extra` that was saved with it."""
    from ._model_file import archive
    from ._model_file.values import unpack

    with archive.opened(path) as contents:
        name = contents.field("estimator", str)
        expect(name in _MODULES, f"it holds a {name[:50]!r}, which this release does not know. Upgrade perceptron-ext")
        estimator = getattr(importlib.import_module(_MODULES[name]), name)()
        estimator.set_params(**{key: unpack(value) for key, value in contents.field("parameters", dict).items()})
        if estimator.backend == "cython" and compiled() is None:
            estimator.backend = "auto"
        estimator._restore(contents)
        return estimator, contents.field("extra", dict, type(None))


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
