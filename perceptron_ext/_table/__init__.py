"""`TablePerceptron` and the encoders of its columns.

Data flows from `tables` (any table as columns) through `cells` (one column in a plain form) and `roles` (what it
becomes) to `encoding` (rows of features), on which `training` runs a `Perceptron` or a `KernelPerceptron`.
"""

from .estimator import TablePerceptron
from .roles import Role
from .shares import Effect

__all__ = ["Effect", "Role", "TablePerceptron"]
