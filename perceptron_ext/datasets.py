"""The bundled sample data."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

__all__ = ["IRIS_FEATURES", "Dataset", "load_iris"]

#: The names of the columns of ``load_iris().X``. A list, so that ``frame[IRIS_FEATURES]`` selects columns.
IRIS_FEATURES = ["sepal length (cm)", "sepal width (cm)", "petal length (cm)", "petal width (cm)"]


class Dataset(NamedTuple):
    """Rows and their labels. Unpacks as ``X, y``, and answers to scikit-learn's names too."""

    X: NDArray[np.float64]
    y: NDArray[np.str_]

    @property
    def data(self) -> NDArray[np.float64]:
        """The same array as `X`."""
        return self.X

    @property
    def target(self) -> NDArray[np.str_]:
        """The same array as `y`."""
        return self.y


def load_iris() -> Dataset:
    """Fisher's iris measurements: 50 flowers of each of three species.

    The figures are those of R. A. Fisher, "The use of multiple measurements in taxonomic problems" (1936), as in
    scikit-learn's copy. The UCI file ``iris.data`` differs from them in two rows.

    Returns
    -------
    X : ndarray of shape (150, 4)
        Centimetres, in the order of `IRIS_FEATURES`.
    y : ndarray of shape (150,)
        ``"setosa"``, then ``"versicolor"``, then ``"virginica"``.

    Examples
    --------
    >>> X, y = load_iris()
    >>> X[0].tolist(), str(y[0])
    ([5.1, 3.5, 1.4, 0.2], 'setosa')
    """
    lines = Path(__file__).with_name("iris.csv").read_text(encoding="ascii").splitlines()
    rows = [line.split(",") for line in lines[1:]]
    return Dataset(np.array([row[:-1] for row in rows], dtype=np.float64), np.array([row[-1] for row in rows]))
