"""scikit-learn's protocol for a classifier, without importing scikit-learn."""

import functools
import inspect
import os
from typing import Any, ClassVar, Self

import numpy as np

from ._core import backend_for
from ._core.types import Array
from ._model_file.contents import Contents, Fault, Parts, expect
from ._validation.labels import as_labels, check_sample_weight, encode, weighted_rows
from .exceptions import InputError, NotFittedError, interoperable


class Estimator:
    """Parameters are the constructor's arguments, stored as given. All that training learns is in `_model`."""

    _model: Any = None
    backend: str
    #: The arguments that scikit-learn's metadata routing may pass to each method.
    _routed: ClassVar[dict[str, tuple[str, ...]]] = {"fit": ("sample_weight",), "score": ("sample_weight",)}

    @classmethod
    @functools.cache
    def _defaults(cls) -> dict[str, Any]:
        return {name: parameter.default for name, parameter in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, by name."""
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **params: Any) -> Self:
        """Set parameters by name. Their values are checked when training starts."""
        for name in params:
            if name not in self._defaults():
                raise InputError(
                    f"Invalid parameter {name!r} for {type(self).__name__}. It has: {', '.join(self._defaults())}."
                )
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = self._defaults()
        changed = [f"{k}={v!r}" for k, v in self.get_params().items() if repr(v) != repr(defaults[k])]
        return f"{type(self).__name__}({', '.join(changed)})"

    def _fitted(self) -> Any:
        if self._model is None:
            raise interoperable(NotFittedError, f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._model

    def predict(self, X: Any) -> Array:
        raise NotImplementedError

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows that are predicted correctly, weighted if weights are given."""
        predicted = np.atleast_1d(self.predict(X))
        y, weights = as_labels(y, len(predicted)), check_sample_weight(sample_weight, len(predicted))
        if not (len(y) if weights is None else weights.any()):
            raise InputError("There are no rows to score, or all have the weight zero.")
        rows = weighted_rows(weights)
        if y.dtype.kind not in "iubUS":
            encode(y, backend_for(self.backend), rows)  # a missing or continuous label is an error, not a wrong answer
        if rows is not None and weights is not None:
            y, predicted, weights = y[rows], predicted[rows], weights[rows]
        if any(isinstance(y.item(0), kind) != isinstance(predicted.item(0), kind) for kind in (str, bytes)):
            raise InputError(f"y holds labels such as {y.item(0)!r}, but the model's are like {predicted.item(0)!r}.")
        right = predicted == y
        return int(np.count_nonzero(right)) / len(y) if weights is None else float(np.average(right, weights=weights))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the trained model to a file, whole or not at all. `perceptron_ext.load` reads it."""
        self._save(path, None)

    def _save(self, path: str | os.PathLike[str], extra: dict[str, Any] | None) -> None:
        """What is saved passes the reader's checks first, so it will load."""
        from ._model_file import archive
        from ._model_file.values import pack, pack_array

        name = type(self).__name__
        try:
            known = type(self).__module__.startswith("perceptron_ext.")
            expect(known, f"a model file holds our own estimators, and {name} is another class. Pickle it instead")
            metadata, arrays = self._describe()
            metadata = {
                "estimator": name,
                "parameters": {key: pack(value) for key, value in self.get_params().items()},
                **{
                    key: pack_array(value) if isinstance(value, np.ndarray) else value
                    for key, value in metadata.items()
                },
                "extra": extra,
            }
            arrays = {key: array for key, array in arrays.items() if array is not None}
            type(self)()._restore(Contents(metadata, arrays))
        except Fault as fault:
            raise InputError(f"The model cannot be saved: {fault}.") from None
        archive.write(path, metadata, arrays)

    def _describe(self) -> Parts:
        """All that training has learned, as plain values and arrays."""
        raise NotImplementedError

    def _restore(self, contents: Contents) -> None:
        """Take on the model that `_describe` gave, after checking every part of it."""
        raise NotImplementedError

    # Only scikit-learn, and code written for it, calls what follows.

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(sparse=True),
        )

    def get_metadata_routing(self) -> Any:
        """The metadata that this estimator asks scikit-learn's meta-estimators for."""
        from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

        if hasattr(self, "_metadata_request"):
            return get_routing_for_object(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method, names in self._routed.items():
            for name in names:
                getattr(request, method).add_request(param=name, alias=None)
        return request

    def _request(self, method: str, aliases: dict[str, Any]) -> Self:
        from sklearn import get_config

        if not get_config()["enable_metadata_routing"]:
            raise InputError("This needs metadata routing: call sklearn.set_config(enable_metadata_routing=True).")
        request = self.get_metadata_routing()
        for name, alias in aliases.items():
            if name not in (known := self._routed.get(method, ())):
                raise InputError(f"{method} takes no metadata {name!r}. It takes: {', '.join(known) or 'none'}.")
            getattr(request, method).add_request(param=name, alias=alias)
        self._metadata_request: Any = request  # the name that scikit-learn's `clone` copies
        return self

    def set_fit_request(self, **aliases: bool | str | None) -> Self:
        """Say which metadata scikit-learn's meta-estimators pass to `fit`."""
        return self._request("fit", aliases)

    def set_score_request(self, **aliases: bool | str | None) -> Self:
        """Say which metadata scikit-learn's meta-estimators pass to `score`."""
        return self._request("score", aliases)


class Classifier(Estimator):
    """An estimator whose `_model` keeps the record of its training."""

    @property
    def classes_(self) -> Array:
        """The labels, sorted."""
        return self._fitted().classes

    @property
    def n_features_in_(self) -> int:
        return self._fitted().n_columns

    @property
    def feature_names_in_(self) -> Array:
        """The column names, if the training data had any."""
        if self._fitted().names is None:
            raise AttributeError("feature_names_in_ is set only by training on a table with named columns.")
        return self._model.names

    @property
    def errors_(self) -> list[int]:
        """For each epoch, the rows on which any classifier made a mistake. A stream counts as one epoch."""
        return list(self._fitted().errors)

    @property
    def n_iter_(self) -> int:
        """The number of epochs."""
        return len(self._fitted().errors)

    @property
    def n_updates_(self) -> int:
        """The updates, summed over classifiers. The joint rule is one classifier."""
        return self._fitted().n_updates

    @property
    def converged_(self) -> bool:
        """Whether `fit` returned weights that classify every training row correctly."""
        return self._fitted().converged
