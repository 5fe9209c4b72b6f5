"""A fit as Dask graphs. The arithmetic is the engine's: see `_linear/mixing.py`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import numpy as np
from dask import delayed

from .._core import backend_for
from .._core.types import Array, Examples, Floats
from .._linear.mixing import Perceptron, Tasks, fit_blocks, mixing_settings
from .._training.sampling import ScoredSample
from ..exceptions import InputTypeError
from ._reading import read
from ._routing import redistribute, reduce_in_order


def fit(model: Perceptron, X: Any, y: Any) -> Perceptron:
    """Train a `Perceptron` on Dask arrays, with the current Dask scheduler or client.

    In each epoch, every block trains from the common weights, and the results are averaged. The model depends on the
    rows and the number of blocks, never on the workers. If training fails, the model stays as it was.

    Parameters
    ----------
    model : Perceptron
        `early_stopping` and a class weight of zero are refused.
    X : Dask array or DataFrame
        Its blocks may be NumPy arrays or SciPy sparse matrices.
    y : Dask array or Series, or labels in memory

    Returns
    -------
    Perceptron
        `model`, fitted.
    """
    if not isinstance(model, Perceptron):
        raise InputTypeError(f"distributed.fit trains a Perceptron, not a {type(model).__name__}.")
    backend = mixing_settings(model).backend
    outline, blocks = read(X, y, backend)
    samples = redistribute(blocks, backend)
    del blocks  # frees the workers' copies of the rows as they came
    fit_blocks(model, outline, partial(_DaskTrainer, samples))
    return model


class _DaskTrainer:
    """The blocks and the common state are Dask values that stay on the workers."""

    def __init__(self, blocks: list[Any], tasks: Tasks, examples: Examples, initial: Floats | None) -> None:
        self.tasks, self.examples, self.backend = tasks, examples, backend_for(tasks.settings.backend)
        self.penalised, self.width = tasks.settings.penalty_strength > 0, tasks.n_columns
        self.blocks = dask.persist(*(_task(tasks.weigh, block) for block in blocks))
        self.factors: Floats | None = None
        self.probe = survey = totals = None
        if tasks.settings.needs_statistics:
            survey = _task(tasks.survey, self.blocks[0])
            totals = reduce_in_order(tasks.pool, self._on_each_block(tasks.measure, survey))
        self.state = _task(tasks.start, survey, totals, initial=initial)

    def _on_each_block(self, function: Callable[..., Any], *inputs: Any) -> list[Any]:
        return [_task(function, block, *inputs) for block in self.blocks]

    def _total(self, function: Callable[..., Any], *inputs: Any) -> Any:
        return np.add.accumulate(dask.compute(*self._on_each_block(function, *inputs)))[-1].tolist()

    def train(self, first_epoch: int, most: int) -> list[tuple[int, int]]:
        passes = [
            _task(self.tasks.train, block, self.state, number=number, epoch=first_epoch, factors=self.factors)
            for number, block in enumerate(self.blocks)
        ]
        total = reduce_in_order(self.tasks.add, passes)
        self.state, tally, probe = dask.persist(_task(self.tasks.mix, self.state, total), total.tally, total.probe)
        if first_epoch == 0:
            self.probe = probe
        return [tally.compute()]

    def restart_mean(self) -> None:
        self.state = _task(self.tasks.restart_mean, self.state)

    def reweigh(self, factors: Floats) -> None:
        self.factors = factors

    def weights(self, average: bool) -> Floats:
        return _task(self.tasks.weights, self.state, average=average).compute()

    def errors(self, weights: Floats, examples: Examples) -> float:
        return self._total(self.tasks.errors, delayed(weights))

    def separates(self, weights: Floats, examples: Examples) -> bool:
        return all(dask.compute(*self._on_each_block(self.tasks.separates, delayed(weights))))

    def class_totals(self) -> list[float]:
        return list(self._total(self.tasks.class_totals))

    def scored_sample(self, weights: Floats, is_rare: Array, size: int) -> ScoredSample:
        task = partial(self.tasks.scored_sample, is_rare=is_rare, size=size)
        parts = dask.compute(*self._on_each_block(task, delayed(weights)))
        return ScoredSample._make(map(np.concatenate, zip(*parts, strict=True)))

    def margin(self) -> float:
        return _task(self.tasks.margin, self.state).compute()

    def temperature(self, weights: Floats, errors: list[int]) -> float:
        return _task(self.tasks.temperature, self.blocks[0], weights, self.probe, errors=errors).compute()

    def final_state(self) -> Any:
        return self.state.compute()


def _task(function: Callable[..., Any], *inputs: Any, **constants: Any) -> Any:
    """A delayed call. Dask does not look into the constants, which it would take apart and rebuild."""
    return delayed(partial(function, **constants))(*inputs)
