"""An estimator's parameters, by scikit-learn's conventions."""

import functools
import inspect
from typing import Any, Self

from ..exceptions import InputError


class HasParameters:
    """The parameters are the constructor's arguments, stored as given."""

    @classmethod
    @functools.cache
    def _defaults(cls) -> dict[str, Any]:
        return {name: parameter.default for name, parameter in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters by name. With `deep`, also those of an estimator among them, such as `classifier__eta0`."""
        params = {}
        for name in self._defaults():
            params[name] = value = getattr(self, name)
            if deep and _is_estimator(value):
                params |= {f"{name}__{inner}": item for inner, item in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters by name; an unknown name changes nothing. The values are checked when training starts."""
        own: dict[str, Any] = {}
        nested: dict[str, dict[str, Any]] = {}
        for key, value in params.items():
            name, is_nested, inner = key.partition("__")
            if name not in self._defaults():
                raise InputError(
                    f"Invalid parameter {name!r} for {type(self).__name__}. It has: {', '.join(self._defaults())}."
                )
            if is_nested:
                nested.setdefault(name, {})[inner] = value
            else:
                own[name] = value
        for name, inner_params in nested.items():
            estimator = own.get(name, getattr(self, name))
            if not _is_estimator(estimator):
                raise InputError(
                    f"Invalid parameter '{name}__{next(iter(inner_params))}': {name} is {estimator!r}, which has no "
                    f"parameters. To tune an estimator, pass one, as in {name}=Perceptron()."
                )
            estimator.set_params(**inner_params)
        for name, value in own.items():
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = self._defaults()
        changed = [f"{k}={v!r}" for k, v in self.get_params(deep=False).items() if repr(v) != repr(defaults[k])]
        return f"{type(self).__name__}({', '.join(changed)})"


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)
