"""The inner loops of a table's encoders, from the backend that trains on the table."""

import functools
import importlib
from typing import Any


def table_loops(backend: str, module: str) -> Any:
    """The module "features" or "terms", for an estimator's `backend` setting."""
    return _imported("fallback", module)


@functools.cache
def _imported(folder: str, module: str) -> Any:
    return importlib.import_module(f".{folder}.table.{module}", __package__)
