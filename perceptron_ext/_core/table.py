"""The inner loops of a table's encoders, from the backend that trains on the table."""

import functools
import importlib
from typing import Any

from . import backend_for, compiled_backend


def table_loops(backend: str, module: str) -> Any:
    """The module "features" or "terms", for an estimator's `backend` setting."""
    return _imported("compiled" if backend_for(backend) is compiled_backend() else "fallback", module)


@functools.cache
def _imported(folder: str, module: str) -> Any:
    return importlib.import_module(f".{folder}.table.{module}", __package__)
