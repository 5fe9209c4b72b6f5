"""Opening a stored model, whichever estimator it holds."""

import os
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, overload

from ._dual import KernelPerceptron
from ._estimator import Estimator
from ._estimator.storage import from_contents
from ._linear.estimator import Perceptron
from ._model_file import old_pickles
from ._model_file.contents import expect

if TYPE_CHECKING:
    from ._table import TablePerceptron
    from .textbook import GradientPerceptron, PocketPerceptron, RosenblattPerceptron, VotedPerceptron

    _Textbook: TypeAlias = RosenblattPerceptron | GradientPerceptron | PocketPerceptron | VotedPerceptron
    AnyEstimator: TypeAlias = Perceptron | KernelPerceptron | TablePerceptron | _Textbook

_Kind = TypeVar("_Kind", bound=Estimator)


def read(path: str | os.PathLike[str], kind: type = Estimator) -> tuple[Any, dict[str, Any] | None]:
    """The estimator in a file, and the `extra` that was saved with it."""
    from ._model_file import archive

    with archive.opened(path) as contents:
        estimator = from_contents(contents)
        expect(isinstance(estimator, kind), f"it holds a {type(estimator).__name__}, not a {kind.__name__}")
        return estimator, contents.field("extra", dict, type(None))


@overload
def load(path: str | os.PathLike[str]) -> "AnyEstimator": ...
@overload
def load(path: str | os.PathLike[str], kind: type[_Kind]) -> _Kind: ...
def load(path: str | os.PathLike[str], kind: type = Estimator) -> Any:
    """Read a model that `save` or the command line wrote. No code in the file is ever run.

    Parameters
    ----------
    path : str or path
    kind : class, optional
        The estimator that the file must hold, such as `Perceptron`. A type checker then knows the result's type.

    Returns
    -------
    The estimator that was saved. It predicts the same bits, and `partial_fit` goes on where it left off.

    Raises
    ------
    ModelFileError
        If the file is damaged, is no model file, is past the size limits, needs a later release, or holds another kind.
    """
    return read(path, kind)[0]


def _provide_old_modules() -> None:
    """Let pickle find the classes that pickles of format version 1 name."""
    classes = {kind.__name__: kind for kind in (Perceptron, KernelPerceptron, *old_pickles.CLASSES)}
    for name in old_pickles.MODULES:
        module = ModuleType(f"{__package__}.{name}")
        vars(module).update(classes)
        sys.modules[module.__name__] = module


_provide_old_modules()
