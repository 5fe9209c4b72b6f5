"""Classes that are trained against the rest are independent, so threads can share them out."""

import itertools
from typing import TYPE_CHECKING

import numpy as np

from .._core.types import Csr, Examples, Matrix, Parameters, Rule, Scaling
from .._threads import for_each, thread_count
from .._training.chunks import n_visits

if TYPE_CHECKING:
    from .._core.interface import Backend


def threads_for_classes(X: Matrix, n_classifiers: int, rule: Rule, backend: "Backend", n_jobs: int | None) -> int:
    """How many threads help. Each reads all of X, so each needs enough classes to be worth that."""
    least = 4 if not isinstance(X, Csr) and X.shape[1] >= 64 else 8
    if rule.joint or n_classifiers < 2 * least or not hasattr(backend.Learner, "train_share"):
        return 1
    return min(thread_count(n_jobs), n_classifiers // least)


class ParallelOneVsRest:
    """Stands in for a Learner. Each thread trains a copy of its classes' parameters; `gather` brings them back."""

    def __init__(
        self, parameters: Parameters, scaling: Scaling | None, rule: Rule, backend: "Backend", n_threads: int
    ) -> None:
        bounds = [parameters.weights.shape[1] * thread // n_threads for thread in range(n_threads + 1)]
        self.parameters, self.shares = parameters, list(itertools.starmap(slice, itertools.pairwise(bounds)))
        self.copies = [
            Parameters._make(None if array is None else array[:, share].copy() for array in parameters)
            for share in self.shares
        ]
        self.learners = [backend.Learner(copy, scaling, rule) for copy in self.copies]
        # A thread takes four bytes a row for its order, and one more for each epoch of a call. A fit has 18 to spare.
        self.most_epochs = max(0, 18 // n_threads - 4)

    def train(self, examples: Examples, step: int) -> tuple[int, int]:
        return self.train_epochs(examples, step, None, 0, 1)[0]

    def train_epochs(
        self, examples: Examples, step: int, seed: int | None, first_epoch: int, n_epochs: int
    ) -> list[tuple[int, int]]:
        size = len(self.shares)
        wrong, updates = np.zeros((size, n_epochs, n_visits(examples)), bool), np.zeros((size, n_epochs), np.int64)
        lengths = [0] * size  # a share ends early once its classes are all right, and they then stay so

        def work(thread: int) -> None:
            learner, first_class = self.learners[thread], self.shares[thread].start
            tallies = learner.train_share(examples, step, seed, first_epoch, n_epochs, first_class, wrong[thread])
            updates[thread, : len(tallies)], lengths[thread] = [count for _, count in tallies], len(tallies)

        for_each(work, range(size), size)
        for own in wrong[1:]:
            wrong[0] |= own
        mistakes = [int(np.count_nonzero(epoch)) for epoch in wrong[0, : max(lengths)]]
        return list(zip(mistakes, updates.sum(axis=0).tolist(), strict=False))

    def restart_mean(self, step: int) -> None:
        for learner, copy in zip(self.learners, self.copies, strict=True):
            learner.mean_start = step
            if copy.sums is not None:
                copy.sums.fill(0.0)

    def gather(self) -> None:
        for share, copy in zip(self.shares, self.copies, strict=True):
            for array, part in zip(self.parameters, copy, strict=True):
                if array is not None:
                    array[:, share] = part
