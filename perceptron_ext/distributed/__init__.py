"""Training on Dask arrays, across the cores of one machine or the workers of a cluster."""

from ..exceptions import require

require("dask.array", "dask")

from ._mixing import fit  # noqa: E402

__all__ = ["fit"]
