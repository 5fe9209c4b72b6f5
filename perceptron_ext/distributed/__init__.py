"""Training on Dask arrays, across the cores of one machine or the workers of a cluster."""

from ..exceptions import require

require("dask.array", "dask")

from ._fit import fit  # noqa: E402

__all__ = ["fit"]
