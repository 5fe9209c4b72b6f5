"""What the pocket and the voted perceptron share. Both watch the classic rule, and keep weights that it passes."""

from typing import Any, ClassVar

import numpy as np

from .._core.types import Array, Floats
from .._linear import hook
from .._model_file.contents import Parts
from .._validation.settings import Seed, checked


def class_numbers(scores: Floats) -> Array:
    """The class of each row of scores. A single score of zero, or a tie, gives the first class."""
    scores = scores[:, None] if scores.ndim == 1 else scores
    return (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)


class Watcher(hook.LinearClassifier):
    """The classic rule on labels of any kind. With many classes it raises the true one and lowers its best rival."""

    _routed: ClassVar = {"score": ("sample_weight",)}
    shuffle: bool
    random_state: Seed
    _kept: dict[str, Array]  # what a fit keeps beside the model, under the names that it has in a model file

    def _plan_for(self, X: Any, y: Any, max_iter: int) -> hook.Plan:
        order = {name: checked(name, getattr(self, name)) for name in ("shuffle", "random_state")}
        return hook.classic_plan(X, y, backend=self.backend, multiclass="joint", max_iter=max_iter, **order)

    def _describe(self) -> Parts:
        metadata, arrays = super()._describe()
        return metadata, arrays | self._kept

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_kept"}

    def decision_function(self, X: Any) -> Floats:
        """The scores: one for each row with two classes, else one for each row and class."""
        return self._scores(X)

    def predict(self, X: Any) -> Array:
        """The class of each row. A score of zero gives `classes_[0]`, and equal scores give the first class."""
        numbers = class_numbers(self.decision_function(X))
        return self.classes_[numbers]
