"""An estimator as plain values and arrays, which model files, pickles and copies all share.

A stored estimator names only its public class, so the private modules may change without breaking it.
"""

import copy
import importlib
import os
from typing import Any, ClassVar, Self

import numpy as np

from .._core import compiled_backend
from .._model_file import old_pickles, short_form
from .._model_file.contents import VERSION, Contents, Fault, Parts, expect, expect_readable
from ..exceptions import InputError, ModelFileError
from .parameters import HasParameters

#: The public module of each estimator, by the name that stands for it in a model file.
PUBLIC_MODULES = {
    **dict.fromkeys(["Perceptron", "KernelPerceptron", "TablePerceptron"], "perceptron_ext"),
    **dict.fromkeys(
        ["RosenblattPerceptron", "GradientPerceptron", "PocketPerceptron", "VotedPerceptron"], "perceptron_ext.textbook"
    ),
}


class Storable(HasParameters):
    """An estimator that keeps all that it learns in `_model`, and stores it through `_describe` and `_restore`."""

    _model: Any = None
    #: The parameters that format version 1 lacks, with the values that give the behaviour of that time.
    _version_1_parameters: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("perceptron_ext."):  # pickle and skops name a class by this attribute
            cls.__module__ = PUBLIC_MODULES.get(cls.__name__, cls.__module__)

    def _describe(self) -> Parts:
        """All that training has learned, as plain values and arrays."""
        raise NotImplementedError

    def _restore(self, contents: Contents) -> None:
        """Take on the model that `_describe` gave, after checking every part of it. The arrays may be read-only."""
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the trained model to a file, whole or not at all. `perceptron_ext.load` reads it."""
        self._save(path, None)

    def _save(self, path: str | os.PathLike[str], extra: dict[str, Any] | None) -> None:
        """Save with `extra` in the metadata. The parts pass the reader's checks first, so the file will load."""
        from .._model_file import archive

        try:
            metadata, arrays = _to_parts(self)
            from_contents(Contents(metadata, arrays))
            archive.write(path, metadata | {"extra": extra}, arrays)
        except Fault as fault:
            raise InputError(f"The model cannot be saved: {fault}.") from None

    def __getstate__(self) -> dict[str, Any]:
        state = {**vars(self), "_format_version": VERSION, "_model": None}
        if self._model is not None:
            metadata, arrays = self._describe()
            members, shapes = short_form.shorten(arrays)
            state["_model"] = {"metadata": metadata, "arrays": members, "sparse": shapes}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        attributes = dict(state)
        version, model = attributes.pop("_format_version", 1), attributes.pop("_model", None)
        vars(self).update(self._lacking_in(version) | attributes)
        if isinstance(model, old_pickles.Model):
            model = model.version_1_state()
        try:
            expect_readable(version)
            if isinstance(model, dict):
                arrays = short_form.gather(model["arrays"], model["sparse"])
                self._restore(Contents(model["metadata"], arrays, version, strict=False))
            else:  # None, or the live model if a subclass pickles its own `__dict__`
                self._model = model
        except Fault as fault:
            raise ModelFileError(f"Cannot unpickle this {type(self).__name__}: {fault}.") from None

    def __copy__(self) -> Self:
        """A copy that shares its parameters and no part of its model, since `partial_fit` writes to that in place."""
        state = self.__getstate__()
        twin = type(self).__new__(type(self))
        twin.__setstate__(state | {"_model": _own_copy(state["_model"])})
        return twin

    @classmethod
    def _lacking_in(cls, version: int) -> dict[str, Any]:
        return cls._version_1_parameters if version == 1 else {}


def _own_copy(part: Any) -> Any:
    """A copy of nested dicts, their arrays and their estimators. The labels inside an array stay the same objects."""
    return {key: _own_copy(value) for key, value in part.items()} if isinstance(part, dict) else copy.copy(part)


def _to_parts(estimator: Storable) -> Parts:
    """A fitted estimator as JSON data and arrays. The arrays of a nested one are named `its field/its array`."""
    from .._model_file.values import pack_array

    metadata = _to_parameters(estimator)
    fields, arrays = estimator._describe()
    arrays = {name: array for name, array in arrays.items() if array is not None}
    for name, value in fields.items():
        if isinstance(value, Storable):
            metadata[name], inner = _to_parts(value)
            arrays |= {f"{name}/{key}": array for key, array in inner.items()}
        else:
            metadata[name] = pack_array(value) if isinstance(value, np.ndarray) else value
    return metadata, arrays


def _to_parameters(estimator: Storable) -> dict[str, Any]:
    from .._model_file.values import pack

    name = type(estimator).__name__
    ours = PUBLIC_MODULES.get(name) == type(estimator).__module__
    expect(ours, f"a model file holds our own estimators, and {name} is another class. Pickle it instead")
    params = estimator.get_params(deep=False).items()
    return {
        "estimator": name,
        "parameters": {key: _to_parameters(v) if isinstance(v, Storable) else pack(v) for key, v in params},
    }


def from_contents(contents: Contents) -> Any:
    """The fitted estimator that a model file holds."""
    estimator = _from_parameters(contents)
    nested = {name: from_contents(contents.part(name)) for name in _estimators_among(contents.metadata)}
    estimator._restore(contents.with_metadata(contents.metadata | nested))
    return estimator


def _from_parameters(contents: Contents) -> Any:
    from .._model_file.values import unpack

    name, stored = contents.field("estimator", str), contents.field("parameters", dict)
    expect(
        name in PUBLIC_MODULES, f"it holds a {name[:50]!r}, which this release does not know. Upgrade perceptron-ext"
    )
    kind = getattr(importlib.import_module(PUBLIC_MODULES[name]), name)
    nested = {key: _from_parameters(contents.with_metadata(stored[key])) for key in _estimators_among(stored)}
    params = {key: nested[key] if key in nested else unpack(value) for key, value in stored.items()}
    if params.get("backend") == "cython" and compiled_backend() is None:
        params["backend"] = "auto"
    return kind().set_params(**kind._lacking_in(contents.version) | params)


def _estimators_among(fields: dict[str, Any]) -> list[str]:
    return [name for name, value in fields.items() if type(value) is dict and {"estimator", "parameters"} <= set(value)]
