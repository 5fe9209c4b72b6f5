"""What scikit-learn and notebooks ask of a classifier. scikit-learn is imported only when they ask."""

from typing import Any, ClassVar, Self

from ..exceptions import InputError


class ScikitLearnProtocol:
    """Tags, metadata routing and the diagram."""

    #: The arguments that scikit-learn's metadata routing may pass to each method.
    _routed: ClassVar[dict[str, tuple[str, ...]]] = {"fit": ("sample_weight",), "score": ("sample_weight",)}

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(sparse=True),
        )

    def _repr_html_(self) -> str | None:
        """scikit-learn's diagram. Given None, a notebook shows the plain `repr`."""
        try:
            from sklearn import get_config
            from sklearn.utils import estimator_html_repr
        except ImportError:
            return None
        return estimator_html_repr(self) if get_config()["display"] == "diagram" else None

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

    def _renew_request(self) -> None:
        """Make an unpickled request anew. It is scikit-learn's object, whose private fields change between releases."""
        if (stored := vars(self).pop("_metadata_request", None)) is not None:
            request = self.get_metadata_routing()
            for method in self._routed:
                for name, alias in getattr(stored, method).requests.items():
                    getattr(request, method).add_request(param=name, alias=alias)
            vars(self)["_metadata_request"] = request

    def _request(self, method: str, aliases: dict[str, Any]) -> Self:
        from sklearn import get_config
        from sklearn.utils.metadata_routing import UNCHANGED

        if not get_config()["enable_metadata_routing"]:
            raise InputError("This needs metadata routing: call sklearn.set_config(enable_metadata_routing=True).")
        request = self.get_metadata_routing()
        for name, alias in aliases.items():
            if name not in (known := self._routed.get(method, ())):
                raise InputError(f"{method} takes no metadata {name!r}. It takes: {', '.join(known) or 'none'}.")
            if alias != UNCHANGED:
                getattr(request, method).add_request(param=name, alias=alias)
        self._metadata_request: Any = request  # scikit-learn's `clone` copies the attribute of this name
        return self

    def set_fit_request(self, **aliases: bool | str | None) -> Self:
        """Say which metadata scikit-learn's meta-estimators pass to `fit`."""
        return self._request("fit", aliases)

    def set_score_request(self, **aliases: bool | str | None) -> Self:
        """Say which metadata scikit-learn's meta-estimators pass to `score`."""
        return self._request("score", aliases)
